//! The optional and the lazy terms of a kernel, and what its body gets for them.

use std::fmt;
use std::marker::PhantomData;

use harrow_kernels::__private::flow::Members;
use harrow_kernels::__private::{mask_from_bits, mask_to_bits, zeros};
use harrow_kernels::{Lanes, Mask, Optional, Simd, Vector};

use super::mismatch::Record;
use super::terms::{At, KernelTerms};
use super::values::{LanesOf, Values, store_if_any};
use crate::base::forward;
use crate::query::Lazy;
use crate::{Component, Mutable, World};

/// What a kernel gets a reference to for `Option<&T>` or `Option<&mut T>`. Lanes of one block can
/// differ, because a disabled component is absent. A lane that has none starts as zeros, and is not stored.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Boost(f32);
///
/// #[kernel]
/// fn speed_up(speed: &mut f32, boost: Option<&Boost>) {
///     if let Some(boost) = boost {
///         *speed *= boost.0;
///     }
/// }
///
/// let mut world = World::new();
/// let (slow, fast) = (world.spawn(2.0_f32), world.spawn((2.0_f32, Boost(3.0))));
/// world.run(speed_up());
/// assert_eq!((world.get::<f32>(slow)?, world.get::<f32>(fast)?), (&2.0, &6.0));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub type OptionLanes<S, T> = Optional<<T as Lanes>::Of<S>, S>;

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
    #[doc(hidden)]
    #[inline(always)]
    pub fn __under(&self, running: Mask<S>) -> Self {
        Self { at: self.at.skipping::<S>(!mask_to_bits(running)), ..*self }
    }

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
        self.store_lanes(mask_to_bits(mask), value.into());
    }

    /// The same, with a bit for each lane.
    #[inline(always)]
    pub(crate) fn store_lanes(&self, lanes: u32, value: T::Of<S>) {
        let at: At = self.at.skipping::<S>(!lanes);
        // SAFETY: the driver holds this block of one chunk while the body runs, and nothing refers
        // to its values.
        unsafe { store_if_any::<&'static mut T, S>(self.ptrs, at, value) }
    }
}

impl<S: Simd, Q: Values> fmt::Debug for LazyLanes<'_, S, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.load().fmt(f)
    }
}

impl<Q: Values> KernelTerms for Option<Q> {
    /// With the lanes that were absent at the load. The body may switch them, or replace the rest.
    type Lanes<S: Simd> = (OptionLanes<S, Q::Component>, u32);
    type Param<'a, S: Simd> = Q::Ref<'a, OptionLanes<S, Q::Component>>;
    const CHUNKED: bool = Q::BY_CHUNK;

    fn record(world: &World, list: &mut Vec<Record>) {
        Q::record(world, list);
    }

    #[inline(always)]
    unsafe fn load<S: Simd>(ptrs: Self::Ptrs, at: At) -> Self::Lanes<S> {
        let zeros: LanesOf<Q, S> = zeros::<Q::Component, S>();
        let Some(ptrs) = ptrs else {
            return (Optional::new(zeros, false.into()), u32::MAX);
        };
        // SAFETY: the same contract.
        let (value, absent): (LanesOf<Q, S>, u32) = unsafe {
            (Q::load_values::<S>(ptrs.inner, at.row), ptrs.disabled_from::<Q>(at.row) as u32)
        };
        let present: Mask<S> = mask_from_bits(!absent);
        (Optional::new(Vector::blend(present, value, zeros), present), absent)
    }

    forward! {
        fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = Q::lend(&mut lanes.0);
    }

    #[inline(always)]
    unsafe fn store<S: Simd, W: Members>(
        ptrs: Self::Ptrs,
        at: At,
        (lanes, absent): Self::Lanes<S>,
        _: &[u64],
    ) {
        if let Some(ptrs) = ptrs {
            // SAFETY: the same contract, for fewer lanes.
            unsafe { store_if_any::<Q, S>(ptrs.inner, at.skipping::<S>(absent), lanes.value) }
        }
    }
}

macro_rules! lazy {
    ($([$bound:ident] $inner:ty, $chunked:literal;)*) => {$(
        impl<T: $bound + Lanes> KernelTerms for Lazy<$inner> {
            type Lanes<S: Simd> = (Self::Ptrs, At);
            type Param<'a, S: Simd> = LazyLanes<'a, S, $inner>;
            const CHUNKED: bool = $chunked;

            fn record(world: &World, list: &mut Vec<Record>) {
                <$inner>::record(world, list);
            }

            forward! {
                fn load<S: Simd>(ptrs: Self::Ptrs, at: At) -> Self::Lanes<S> = (ptrs, at);
                fn param<'a, S: Simd>(lanes: &'a mut Self::Lanes<S>) -> Self::Param<'a, S> = LazyLanes { ptrs: lanes.0, at: lanes.1, block: PhantomData };
            }
        }
    )*};
}

lazy! {
    [Component] &'static T, false;
    [Mutable] &'static mut T, true;
}
