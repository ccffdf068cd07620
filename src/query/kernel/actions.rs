//! A kernel's way to do something in plain code for the lanes of a mask.

use std::marker::PhantomData;

use harrow_kernels::{Active, Mask, Simd, Vector};

use crate::base::debug;

/// What a kernel that calls [`each`](Self::each) gets for a parameter `#[act] name: X`, where `X` is anything:
/// [`Commands`], an [`EventWriter`], `&mut Vec<Entity>`. That uses it up, so that actions are in the order of rows
/// at every level. Any other kernel uses the `X` itself, as plain code does.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[kernel]
/// fn reap(entity: Entity, life: &f32, #[act] commands: Commands) {
///     commands.each(life.le(0.0), entity, |commands, entity| commands.despawn(entity));
/// }
///
/// let mut world = World::new();
/// world.spawn_n(100, |index| index as f32 - 9.0)?;
/// let mut buffer = CommandBuffer::new();
/// world.run(reap(buffer.record()?));
/// buffer.play(&mut world)?;
/// assert_eq!(world.len(), 90);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
///
/// [`Commands`]: crate::Commands
/// [`EventWriter`]: crate::EventWriter
pub struct ActLanes<'a, S: Simd, X> {
    /// A `&'a mut X`, which as a type would need `X: 'a` for every `'a`.
    target: *mut X,
    active: Active<S>,
    borrow: PhantomData<&'a mut ()>,
}

impl<'a, S: Simd, X> ActLanes<'a, S, X> {
    #[inline(always)]
    pub(super) fn new(target: &'a mut X, active: Active<S>) -> Self {
        ActLanes { target, active, borrow: PhantomData }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __under(self, running: Mask<S>) -> Self {
        Self { active: self.active.only(running), ..self }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __target(self) -> &'a mut X {
        // SAFETY: `new` took the borrow for `'a`.
        unsafe { &mut *self.target }
    }

    /// Calls `action` with the plain value of each active lane in which `mask` is set, in order. To
    /// pass several values, put them in a struct that derives `Lanes`.
    #[inline(always)]
    pub fn each<V: Vector<Simd = S>>(
        self,
        mask: Mask<S>,
        values: V,
        mut action: impl FnMut(&mut X, V::Plain),
    ) {
        if self.active.any(mask) {
            let (active, target) = (self.active, self.__target());
            active.only(mask).map(values, |value: V::Plain| -> bool {
                action(target, value);
                true
            });
        }
    }
}

debug!([S: Simd, X] ActLanes<'_, S, X>);
