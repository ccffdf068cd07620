//! A kernel's reads of other entities.

use std::any::{TypeId, type_name};
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use harrow_kernels::__private::flow::note_if_sparse;
use harrow_kernels::__private::{
    MAX_LANES, active_bits, all_lanes, from_lanes, from_whole, inlined, mask_from_bits, to_array,
    zeros,
};
use harrow_kernels::{Active, Block, Lanes, Mask, Simd, Vector};

use crate::base::{ones, seldom};
use crate::chunk::RawColumn;
use crate::entity::Version;
use crate::id::for_tuples;
use crate::query::access::Access;
use crate::query::condition::{Condition, Fact};
use crate::query::grant::Grant;
use crate::query::matches::Matches;
use crate::query::plan::{Plan, condition_of};
use crate::query::reader::Window;
use crate::query::seeker::Seeker;
use crate::query::terms::Fetch;
use crate::query::{Filter, Lookup, Terms};
use crate::{Component, Entity, EntityLanes, World};

/// What a kernel gets for a parameter `Lookup<&T>` or `Lookup<&T, Filter>`. For `Lookup<(&A, &B)>`, which finds
/// the entity once, `T` is `(A, B)`.
///
/// If the kernel writes `T`, or switches a component that the lookup names, the two filters must prove
/// that no entity matches both. Otherwise a result would depend on which lanes ran first, and running
/// the kernel panics.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Position(f32);
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Target(Entity);
///
/// #[kernel]
/// fn chase(position: &mut Position, target: &Target, others: Lookup<&Position, Without<Target>>) {
///     if let Ok(goal) = others.get(target.0) {
///         position.0 = (position.0 + goal.0) * 0.5;
///     }
/// }
///
/// let mut world = World::new();
/// let prey = world.spawn(Position(8.0));
/// let hunter = world.spawn((Position(0.0), Target(prey)));
/// world.run(chase());
/// world.despawn(prey)?;
/// world.run(chase());
/// assert_eq!(world.get::<Position>(hunter)?.0, 4.0);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct LookupLanes<'a, S: Simd, T: Gathered> {
    opened: &'a Opened<'a, T>,
    active: Active<S>,
}

impl<S: Simd, T: Gathered> LookupLanes<'_, S, T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn __under(&self, running: Mask<S>) -> Self {
        Self { active: self.active.only(running), ..*self }
    }

    /// The component of each lane's entity, and the active lanes whose entity is alive and matches.
    /// The other lanes hold zeros.
    #[inline(always)]
    pub fn get(&self, entities: EntityLanes<S>) -> (T::Of<S>, Mask<S>) {
        note_if_sparse(self.active.__lanes());
        // All the lanes are found before any is read, so that their cache misses overlap.
        let (ids, mut rows) = (to_array(entities.to_bits()), [MaybeUninit::uninit(); MAX_LANES]);
        let (mut found, mut missed) = (active_bits(self.active), 0);
        for lane in 0..S::LANES {
            match self.opened.seeker.by_index(ids[lane]) {
                Some(row) => _ = rows[lane].write(row),
                None => {
                    seldom();
                    missed |= 1 << lane;
                }
            }
        }
        if self.opened.is_filtered {
            missed |= self.opened.doubtful(&{ ids }[..S::LANES]);
        }
        if missed != 0 {
            found = self.opened.find_missed(&{ ids }, &mut rows, found, missed);
        }
        // SAFETY: if any was found, each lane has a row. A kernel holds no reference into a table.
        (
            unsafe {
                T::gather::<S>(
                    found,
                    #[inline(always)]
                    |lane| rows[lane].assume_init(),
                )
            },
            mask_from_bits(found),
        )
    }
}

impl<S: Simd, T: Gathered> fmt::Debug for LookupLanes<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LookupLanes<{}>", type_name::<T>())
    }
}

/// A component that has lanes, or a tuple of those.
#[doc(hidden)]
pub trait Gathered: 'static {
    type Terms: Terms + 'static;
    type Of<S: Simd>;

    fn prefetch(row: <Self::Terms as Fetch>::Ptrs);

    /// # Safety
    /// Unless no lane is `found`, `row` gives each a row that can be read.
    unsafe fn gather<S: Simd>(
        found: u32,
        row: impl Fn(usize) -> <Self::Terms as Fetch>::Ptrs,
    ) -> Self::Of<S>;
}

/// The terms of one of those.
#[doc(hidden)]
pub trait Gathers: Terms + 'static {
    type Values: Gathered<Terms = Self>;
}

impl<T: Component + Lanes> Gathers for &'static T {
    type Values = T;
}

impl<T: Component + Lanes> Gathered for T {
    type Terms = &'static T;
    type Of<S: Simd> = <T as Lanes>::Of<S>;

    #[inline(always)]
    fn prefetch(row: RawColumn<T>) {
        row.prefetch();
    }

    #[inline(always)]
    unsafe fn gather<S: Simd>(
        found: u32,
        row: impl Fn(usize) -> RawColumn<T>,
    ) -> <T as Lanes>::Of<S> {
        if found == 0 {
            return zeros::<T, S>();
        }
        let value = inlined(
            // SAFETY: the caller's promise.
            #[inline(always)]
            |lane| *unsafe { row(lane).get(0) },
        );
        let values = match RawColumn::<T>::IS_STAGED {
            true => from_lanes::<S, T>(value),
            false => from_whole::<S, T>(value),
        };
        if found == all_lanes::<S>() {
            values
        } else {
            Vector::blend(mask_from_bits::<S>(found), values, zeros::<T, S>())
        }
    }
}

macro_rules! tuple {
    () => {};
    ($($name:ident $index:tt)*) => {
        impl<$($name: Gathers),*> Gathers for ($($name,)*) {
            type Values = ($($name::Values,)*);
        }

        impl<$($name: Gathered),*> Gathered for ($($name,)*) {
            type Terms = ($($name::Terms,)*);
            type Of<S: Simd> = ($($name::Of<S>,)*);

            #[inline(always)]
            fn prefetch(row: <Self::Terms as Fetch>::Ptrs) {
                $($name::prefetch(row.$index);)*
            }

            #[inline(always)]
            unsafe fn gather<S: Simd>(found: u32, row: impl Fn(usize) -> <Self::Terms as Fetch>::Ptrs) -> Self::Of<S> {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::gather::<S>(found, #[inline(always)] |lane| row(lane).$index),)*) }
            }
        }
    };
}
for_tuples!(tuple);

/// One lookup, for one run of a kernel. It stays on the kernel's thread: a block's store rewrites the
/// disabled rows in it, which may be among those that are looked up.
pub struct Opened<'w, T: Gathered> {
    pub(super) seeker: Seeker<'w, T::Terms, (), ()>,
    /// Whether the world is too large for the second-level cache.
    pub(super) is_far: bool,
    /// The seeker's indexes know nothing of a filter, so then each row that they give must be checked.
    is_filtered: bool,
    thread: PhantomData<*mut ()>,
}

const MOST_NEAR_ENTITIES: usize = 1 << 15;

impl<T: Gathered> Opened<'_, T> {
    /// The lanes that may fail the filter.
    #[inline(never)]
    fn doubtful(&self, ids: &[u64]) -> u32 {
        ids.iter()
            .rev()
            .fold(0, |lanes, id| lanes << 1 | u32::from(!self.seeker.surely_matches(*id)))
    }

    /// Gives a row to the lanes that were `missed`, and returns those `active` ones that have their
    /// own. The others get the row of one of those, if there are any.
    #[inline(never)]
    fn find_missed(
        &self,
        ids: &[u64; MAX_LANES],
        rows: &mut [MaybeUninit<<T::Terms as Fetch>::Ptrs>; MAX_LANES],
        active: u32,
        missed: u32,
    ) -> u32 {
        let mut found = active & !missed;
        for lane in ones(active & missed) {
            if let Some(row) = Entity::from_bits(ids[lane]).and_then(|id| self.seeker.by_key(id)) {
                T::prefetch(row);
                rows[lane].write(row);
                found |= 1 << lane;
            }
        }
        if let Some(first) = ones(found).next() {
            ones(missed & !found).for_each(|lane| rows[lane] = rows[first]);
        }
        found
    }

    #[inline(always)]
    pub fn at<S: Simd>(&self, block: Block<S>) -> LookupLanes<'_, S, T> {
        LookupLanes { opened: self, active: block.active() }
    }
}

/// The `Lookup` parameters of a kernel.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel can't make these lookups: `{Self}`",
    note = "each is `Lookup<&T>` or `Lookup<&T, Filter>`, of a component that has lanes; or has a tuple of such terms"
)]
pub trait Lookups: 'static {
    type Open<'w>;

    /// Lists the accesses and the condition of each.
    fn declare(_list: &mut Vec<(Vec<Access>, Condition)>) {}

    /// Whether one of them reads a component of which `accesses` write the values or the bits.
    fn reads_any(accesses: &[Access]) -> bool {
        let mut list: Vec<(Vec<Access>, Condition)> = Vec::new();
        Self::declare(&mut list);
        let mut facts =
            list.iter().flat_map(|(_, condition): &(Vec<Access>, Condition)| condition.leaves());
        facts.any(|fact: Fact| {
            accesses.iter().any(|access: &Access| access.writes && Some(access.name) == fact.name())
        })
    }

    /// For a kernel with the terms `Q` and the filter `F`. The result is used only while that runs.
    unsafe fn open<Q: Terms, F: Filter>(world: &World) -> Self::Open<'_>;
}

impl Lookups for () {
    type Open<'w> = ();

    #[inline(always)]
    unsafe fn open<Q: Terms, F: Filter>(_: &World) {}
}

impl<T: Gathers, G: Filter, Rest: Lookups> Lookups for (Lookup<'static, T, G>, Rest) {
    type Open<'w> = (Opened<'w, T::Values>, Rest::Open<'w>);

    fn declare(list: &mut Vec<(Vec<Access>, Condition)>) {
        list.push((T::all_accesses(), condition_of::<T, G>()));
        Rest::declare(list);
    }

    #[inline]
    unsafe fn open<Q: Terms, F: Filter>(world: &World) -> Self::Open<'_> {
        let plan = Plan::cached::<(Q::Static, F, T, G)>(world, |store| {
            let plan = Plan::of::<T, G>(store);
            refuse_overlap(
                (&plan.matches, &T::all_accesses()),
                &Q::all_accesses(),
                &condition_of::<Q, F>(),
            );
            plan
        });
        let grant = Grant {
            world,
            plan,
            window: Window { since: Version::default(), now: world.now() },
            tests: (),
        };
        let (is_far, is_filtered) =
            (world.len() > MOST_NEAR_ENTITIES, TypeId::of::<G>() != TypeId::of::<()>());
        // SAFETY: the same contract.
        (Opened { seeker: grant.seeker_for(), is_far, is_filtered, thread: PhantomData }, unsafe {
            Rest::open::<Q, F>(world)
        })
    }
}

fn refuse_overlap((lookup, reads): (&Matches, &[Access]), accesses: &[Access], kernel: &Condition) {
    let label = Vec::from_iter(reads.iter().map(|read| read.label)).join("`, `");
    assert!(
        !lookup.needs_cursor,
        "a kernel's lookup of `{label}` can't filter by changes; put that filter on the kernel"
    );
    let mut written = accesses.iter().filter(|access| access.writes);
    let switched =
        Vec::from_iter(written.clone().filter(|access| access.bits).map(|access| access.name));
    let is_seen = |access: &&Access| match access.bits {
        true => lookup.names.contains(&access.name),
        false => reads.iter().any(|read| read.name == access.name),
    };
    if let Some(access) = written.find(is_seen) {
        assert!(
            !kernel.overlaps(&lookup.condition, &switched),
            "a kernel {} `{}` and looks up `{label}` in entities that it may be running on; keep them apart, with `With` on one side and `Without` on the other",
            if access.bits { "switches" } else { "writes" },
            access.label
        );
    }
}
