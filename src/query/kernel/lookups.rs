//! A kernel's reads of other entities.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use harrow_kernels::__private::filter_map;
use harrow_kernels::{Active, Block, Lanes, Mask, Simd};

use crate::component::Borrowed;
use crate::entity::Version;
use crate::query::access::Access;
use crate::query::condition::{Condition, Fact, Name};
use crate::query::grant::Grant;
use crate::query::matches::Matches;
use crate::query::plan::{Plan, condition_of};
use crate::query::reader::Window;
use crate::query::seeker::Seeker;
use crate::query::terms::Fetch;
use crate::query::{Filter, Lookup, Terms};
use crate::table::ColumnId;
use crate::{Component, Entity, EntityLanes, World};

/// What a kernel gets for a parameter `Lookup<&T>` or `Lookup<&T, Filter>`.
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
///     let (goal, found) = others.get(target.0);
///     position.0 = found.select((position.0 + goal.0) * 0.5, position.0);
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
pub struct LookupLanes<'a, S: Simd, T: Component> {
    opened: &'a Opened<'a, T>,
    active: Active<S>,
}

impl<S: Simd, T: Component + Lanes> LookupLanes<'_, S, T> {
    /// The component of each lane's entity, and the active lanes whose entity is alive and matches.
    /// The other lanes hold zeros.
    #[inline(always)]
    pub fn get(&self, entities: EntityLanes<S>) -> (T::Of<S>, Mask<S>) {
        filter_map(
            self.active,
            entities,
            #[inline(always)]
            |entity: Entity| {
                // SAFETY: the value is copied at once, and a kernel holds no reference into a table.
                let found: Borrowed<'_, T> = unsafe { self.opened.0.item(entity) }.ok()?;
                Some(*found)
            },
        )
    }
}

impl<S: Simd, T: Component> fmt::Debug for LookupLanes<'_, S, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "LookupLanes<{}>", type_name::<T>())
    }
}

/// One lookup, for one run of a kernel. It stays on the kernel's thread: a block's store rewrites the
/// disabled rows in it, which may be among those that are looked up.
pub struct Opened<'w, T: Component>(Seeker<'w, &'static T, ()>, PhantomData<*mut ()>);

impl<T: Component> Opened<'_, T> {
    #[inline(always)]
    pub fn at<S: Simd>(&self, block: Block<S>) -> LookupLanes<'_, S, T> {
        LookupLanes { opened: self, active: block.active() }
    }
}

/// The `Lookup` parameters of a kernel.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel can't make these lookups: `{Self}`",
    note = "each is `Lookup<&T>` or `Lookup<&T, Filter>`, of one component that has lanes"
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

impl<T: Component + Lanes, G: Filter, Rest: Lookups> Lookups
    for (Lookup<'static, &'static T, G>, Rest)
{
    type Open<'w> = (Opened<'w, T>, Rest::Open<'w>);

    fn declare(list: &mut Vec<(Vec<Access>, Condition)>) {
        list.push((<&T>::all_accesses(), condition_of::<&T, G>()));
        Rest::declare(list);
    }

    #[inline]
    unsafe fn open<Q: Terms, F: Filter>(world: &World) -> Self::Open<'_> {
        let plan: &Plan<ColumnId> = Plan::cached::<(Q::Static, F, T, G)>(world, |store| {
            let plan: Plan<ColumnId> = Plan::of::<&T, G>(store);
            refuse_overlap(
                &plan.matches,
                type_name::<T>(),
                &Q::all_accesses(),
                &condition_of::<Q, F>(),
            );
            plan
        });
        let window: Window = Window { since: Version::default(), now: world.store.now() };
        // SAFETY: the same contract.
        let rest: Rest::Open<'_> = unsafe { Rest::open::<Q, F>(world) };
        (Opened(Grant { world, plan, window, tests: () }.seeker().indexed(), PhantomData), rest)
    }
}

fn refuse_overlap(lookup: &Matches, label: &str, accesses: &[Access], kernel: &Condition) {
    assert!(
        !lookup.needs_cursor,
        "a kernel's lookup of `{label}` can't filter by changes; put that filter on the kernel"
    );
    let written = accesses.iter().filter(|access: &&Access| access.writes);
    let switched: Vec<Name> = written
        .clone()
        .filter(|access: &&Access| access.bits)
        .map(|access: &Access| access.name)
        .collect();
    // The plan's first name is that of its term.
    let is_seen = |access: &&Access| match access.bits {
        true => lookup.names.contains(&access.name),
        false => lookup.names[0] == access.name,
    };
    if let Some(access) = written.clone().find(is_seen) {
        assert!(
            !kernel.overlaps(&lookup.condition, &switched),
            "a kernel {} `{}` and looks up `{label}` in entities that it may be running on; keep them apart, with `With` on one side and `Without` on the other",
            if access.bits { "switches" } else { "writes" },
            access.label
        );
    }
}
