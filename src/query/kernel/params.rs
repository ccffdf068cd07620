//! What a kernel's body gets for an optional term and for a lazy one.

use std::fmt;
use std::marker::PhantomData;

use harrow_kernels::__private::mask_to_bits;
use harrow_kernels::{Lanes, Mask, Simd, Vector};

use super::terms::At;
use super::values::{Values, store_if_any};
use crate::Mutable;

/// What a kernel gets a reference to for `Option<&T>` or `Option<&mut T>`. Lanes of one block can
/// differ, because a disabled component is absent.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Boost(f32);
///
/// #[kernel]
/// fn speed_up(speed: &mut f32, boost: Option<&Boost>) {
///     *speed *= boost.unwrap_or(Boost(1.0)).0;
/// }
///
/// let mut world = World::new();
/// let (slow, fast) = (world.spawn(2.0_f32), world.spawn((2.0_f32, Boost(3.0))));
/// world.run(speed_up());
/// assert_eq!((world.get::<f32>(slow)?, world.get::<f32>(fast)?), (&2.0, &6.0));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct OptionLanes<S: Simd, T: Lanes> {
    /// The component. A lane that has none starts as zeros, and is not stored.
    pub value: T::Of<S>,
    pub(crate) present: Mask<S>,
}

impl<S: Simd, T: Lanes> OptionLanes<S, T> {
    /// The lanes that have the component.
    #[inline(always)]
    pub fn is_some(&self) -> Mask<S> {
        self.present
    }

    /// The component, and `default` in the lanes that have none.
    #[inline(always)]
    pub fn unwrap_or(&self, default: impl Into<T::Of<S>>) -> T::Of<S> {
        Vector::blend(self.present, self.value, default.into())
    }
}

/// What a kernel gets for [`Lazy<&T>`](crate::query::Lazy) or `Lazy<&mut T>`. A chunk in which nothing
/// is stored is not marked as changed, and with row versions only the stored rows are.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// # use harrow_ecs::query::Lazy;
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Deaths(u32);
///
/// #[kernel]
/// fn tally(health: &f32, deaths: Lazy<&mut Deaths>, active: Active) {
///     let dead = health.le(0.0);
///     if active.any(dead) {
///         deaths.store_where(dead, DeathsLanes(deaths.load().0 + 1));
///     }
/// }
///
/// let mut world = World::new();
/// let ids = world.spawn_n(3, |index| (index as f32, Deaths(0)))?;
/// world.run(tally());
/// assert_eq!((world.get::<Deaths>(ids[0])?.0, world.get::<Deaths>(ids[1])?.0), (1, 0));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct LazyLanes<'a, S: Simd, Q: Values> {
    pub(super) ptrs: Q::Ptrs,
    pub(super) at: At,
    /// It lasts for one call of the body, on one thread.
    pub(super) block: PhantomData<(&'a (), *mut S)>,
}

impl<S: Simd, Q: Values> LazyLanes<'_, S, Q> {
    /// The component's lanes.
    #[inline(always)]
    pub fn load(&self) -> <Q::Component as Lanes>::Of<S> {
        // SAFETY: the driver holds this block while the body runs.
        unsafe { Q::load_values::<S>(self.ptrs, self.at.row) }
    }
}

impl<S: Simd, T: Mutable + Lanes> LazyLanes<'_, S, &'static mut T> {
    /// Writes the active lanes in which `mask` is set.
    #[inline(always)]
    pub fn store_where(&self, mask: Mask<S>, value: impl Into<T::Of<S>>) {
        let at: At = self.at.skipping::<S>(!mask_to_bits(mask));
        // SAFETY: the driver holds this block of one chunk while the body runs, and nothing refers
        // to its values.
        unsafe { store_if_any::<&'static mut T, S>(self.ptrs, at, value.into()) }
    }
}

impl<S: Simd, Q: Values> fmt::Debug for LazyLanes<'_, S, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load().fmt(f)
    }
}
