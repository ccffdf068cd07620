//! Brings world transforms up to date, where something above them changed.
//!
//! The entities at or below a change are *stale*. First the *frame*, or world transform, of each of their parents is
//! worked out. Then no stale entity depends on another. There is a way for a few of them, and one for many.
//!
//! What makes a query is `#[inline]`, so that only a program that uses transforms compiles it.

#![forbid(unsafe_code)]

mod few;
mod many;
mod scene;

use std::marker::PhantomData;
use std::sync::Arc;

use super::kind::kind;
use super::{ChildOf, Transform, WorldTransform};
use crate::change::Removals;
use crate::query::condition::{Condition, Fact, Name};
use crate::query::filter::Asks;
use crate::query::tasks::Split;
use crate::query::{Filter, IncludeDisabled};
use crate::schedule::IntoSystem;
use crate::{Cursor, Entity, System, World};
use few::Few;
use many::Many;

/// The way for many looks at every row and every branch, so it is used if one in this many is stale.
const DENSE: usize = 8;

/// As `Changed`, but also if `T` is disabled.
struct Touched<T>(PhantomData<T>);

impl<T: 'static> Filter for Touched<T> {}

impl<T: 'static> Asks for Touched<T> {
    fn condition() -> Condition {
        Condition::Is(Fact::Changed(Name::of::<T>()))
    }
}

/// The resource that says how far the changes have been propagated. A rollback takes it back.
#[derive(Clone, Default)]
pub(crate) struct Propagated(Cursor);

/// The rest of what a world keeps between runs.
pub(crate) struct Propagation {
    /// What the hierarchy's journal knows it by.
    reader: Arc<()>,
    removals: Removals<Transform>,
    changed: Vec<Entity>,
    few: Few,
    many: Many,
}

impl Propagation {
    #[inline]
    fn run(&mut self, world: &mut World) {
        let mut cursor: Cursor = world.resource_or_default::<Propagated>().0.clone();
        self.find_changes(world, &mut cursor);
        if let changed @ [_, ..] = &self.changed[..] {
            let graph = world.graph::<ChildOf>();
            let rows = world.query_ref::<IncludeDisabled<&WorldTransform>>().count();
            let most = rows.max(graph.len()) / DENSE;
            let are_many = changed.len() > most || self.many.reach(graph, changed) > most;
            if are_many || !self.few.place(world, changed, most) {
                match Split::wanted(world, rows) {
                    1 => self.many.place(world, changed),
                    _ => world.threads.clone().enter(|| self.many.place(world, changed)),
                }
            }
        }
        // Its own writes are no changes to the next run.
        cursor.advance_own(world);
        world.resource_or_default::<Propagated>().0 = cursor;
    }

    /// Lists the live entities whose own part in a product may have changed, some more than once.
    #[inline]
    fn find_changes(&mut self, world: &mut World, cursor: &mut Cursor) {
        self.changed.clear();
        world
            .store
            .graphs
            .get_or_add(kind::<ChildOf>())
            .read_sources(&self.reader, &mut self.changed);
        self.changed.retain_mut(|id: &mut Entity| {
            world.store.entities.in_slot_of(*id).map(|live: Entity| *id = live).is_some()
        });
        self.changed.extend(
            self.removals.read().iter().filter(|entity: &&Entity| world.contains(**entity)),
        );
        // Apart, since the rows of one column are scanned faster than those of either of two.
        let placed = world.query_ref::<Entity>().filter::<Touched<WorldTransform>>();
        placed.since_own(&mut cursor.clone()).iter().for_each(|entity| self.changed.push(entity));
        let local = world.query_ref::<Entity>().filter::<Touched<Transform>>();
        local.since_own(cursor).iter().for_each(|entity| self.changed.push(entity));
    }
}

impl World {
    /// Brings each [`WorldTransform`] up to date with the [`Transform`]s and the hierarchy. It recomputes
    /// only the entities at or below a change, and gives the same bits at every level and on any threads.
    ///
    /// ```
    /// # use harrow_ecs::{glam::Vec3, prelude::*};
    /// let mut world = World::new();
    /// let mirror = Transform { scale: Vec3::new(-2.0, 1.0, 1.0), ..Transform::from_translation(Vec3::Y) };
    /// let arm = world.spawn(mirror);
    /// let hand = world.spawn(Transform::from_translation(Vec3::X));
    /// world.set_parent(hand, arm)?;
    /// world.propagate_transforms();
    /// assert_eq!(world.get::<WorldTransform>(hand)?.0.translation, Vec3::new(-2.0, 1.0, 0.0));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline]
    pub fn propagate_transforms(&mut self) {
        if self.resource::<Propagation>().is_err() {
            let removals: Removals<Transform> = self.removals();
            self.insert_resource(Propagation {
                reader: Arc::default(),
                removals,
                changed: Vec::new(),
                few: Few::default(),
                many: Many::default(),
            });
        }
        let _floats = harrow_kernels::__private::StandardFloats::enter();
        self.with_resource(|world: &mut World, state: &mut Propagation| state.run(world))
            .expect("it was just inserted");
    }
}

impl<H> System<H> {
    /// A system named `propagate_transforms` that calls [`World::propagate_transforms`]. It is exclusive,
    /// and sees the commands of the sync points before it.
    #[inline]
    pub fn propagate_transforms() -> Self {
        World::propagate_transforms.into_system()
    }
}
