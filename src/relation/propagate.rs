//! Brings world transforms up to date, where something above them changed.
//!
//! First a walk down from each changed entity finds the *stale* ones, and works out the *frame*, or
//! world transform, of each of their parents. Then no stale entity depends on another. If they are many,
//! a kernel does them in the order of the rows, and otherwise each is looked up.
//!
//! What makes a query is `#[inline]`, so that only a program that uses transforms compiles it.

#![forbid(unsafe_code)]

use std::hint::black_box;
use std::marker::PhantomData;
use std::sync::Arc;

use glam::Affine3;

use super::kind::kind;
use super::{ChildOf, Transform, WorldTransform, WorldTransformLanes};
use crate::kernels::geometry::Affine3Lanes;
use crate::kernels::{Active, Mask, U32};
use crate::query::condition::{Condition, Fact, Name};
use crate::query::filter::Asks;
use crate::query::{Filter, IncludeDisabled, Lazy, Lookup, Or, Without};

use crate::change::Removals;
use crate::chunk::RawChunk;
use crate::graph::{Graph, Side};
use crate::schedule::IntoSystem;
use crate::{Cursor, Entity, Mut, Ref, System, World, kernel};

/// The kernel looks at every row, so it is used if one in this many is stale.
const DENSE: usize = 8;

/// As `Changed`, but also if `T` is disabled.
struct Touched<T>(PhantomData<T>);

impl<T: 'static> Filter for Touched<T> {}

impl<T: 'static> Asks for Touched<T> {
    fn condition() -> Condition {
        Condition::Is(Fact::Changed(Name::of::<T>()))
    }
}

/// The marks that aren't the index of a frame.
const UNMARKED: u32 = u32::MAX;
/// It has changed, and its descendants are still to be found.
const PENDING: u32 = u32::MAX - 1;
/// Neither it nor an ancestor has changed.
const FRESH: u32 = u32::MAX - 2;
/// The frame that roots are in.
const ORIGIN: u32 = 0;

/// The resource that says how far the changes have been propagated. A rollback takes it back.
#[derive(Clone, Default)]
pub(crate) struct Propagated(Cursor);

/// The rest of what a world keeps between runs.
pub(crate) struct Propagation {
    /// What the hierarchy's journal knows it by.
    reader: Arc<()>,
    removals: Removals<Transform>,
    changed: Vec<Entity>,
    search: Search,
}

/// Between runs, every slot is unmarked and every list is empty.
#[derive(Default)]
struct Search {
    frames: Vec<Affine3>,
    /// By slot: for each stale entity, the frame of its parent.
    above: Vec<u32>,
    /// By slot: for an entity that has children, its own frame or one of the other marks.
    own: Vec<u32>,
    /// The entities that have one of those.
    branches: Vec<Entity>,
    /// The stale entities are these, and the children of `parents`.
    tops: Vec<Entity>,
    parents: Vec<Entity>,
    stale: usize,
    climbed: Vec<Entity>,
}

/// What the search reads.
struct Scene<'w> {
    graph: &'w Graph,
    locals: Lookup<'w, &'static Transform>,
    placed: Lookup<'w, &'static WorldTransform>,
}

#[inline(always)]
fn slot(entity: Entity) -> usize {
    entity.index() as usize
}

impl Search {
    fn run(&mut self, scene: &Scene<'_>, changed: &[Entity]) {
        for &entity in changed {
            if scene.graph.has(entity, Side::Sources) {
                self.mark(entity, PENDING);
            }
        }
        for index in 0..self.branches.len() {
            let entity: Entity = self.branches[index];
            if self.own[slot(entity)] == PENDING {
                let top: Entity = self.highest_pending(scene.graph, entity);
                self.add_top(scene, top);
                self.descend(scene, top);
            }
        }
        for &entity in changed {
            if self.above[slot(entity)] == UNMARKED {
                self.add_top(scene, entity);
            }
        }
    }

    /// Scattered changes each wait for a chain of cache misses. In short loops, one for each link of that
    /// chain, the misses of many overlap.
    fn warm(&mut self, world: &World, graph: &Graph, changed: &[Entity]) {
        self.climbed.extend(changed.iter().filter_map(|entity: &Entity| graph.target(*entity)));
        for (entities, marks) in [(changed, &self.above), (&self.climbed[..], &self.own)] {
            let touch = |entity: &Entity| marks[slot(*entity)] ^ u32::from(world.contains(*entity));
            black_box(entities.iter().map(touch).fold(0, u32::wrapping_add));
        }
        let rows = |entity: &Entity| world.row(*entity).ok();
        self.climbed
            .iter()
            .chain(changed)
            .filter_map(rows)
            .for_each(RawChunk::prefetch::<WorldTransform>);
        changed.iter().filter_map(rows).for_each(RawChunk::prefetch::<Transform>);
        self.climbed.clear();
    }

    #[inline(always)]
    fn mark(&mut self, branch: Entity, mark: u32) {
        if std::mem::replace(&mut self.own[slot(branch)], mark) == UNMARKED {
            self.branches.push(branch);
        }
    }

    /// It marks the ancestors of the result, so that no later climb passes them again.
    fn highest_pending(&mut self, graph: &Graph, mut top: Entity) -> Entity {
        for ancestor in graph.ancestors(top) {
            match self.own[slot(ancestor)] {
                PENDING => top = ancestor,
                UNMARKED => {}
                _ => break,
            }
        }
        for ancestor in graph.ancestors(top) {
            if self.own[slot(ancestor)] != UNMARKED {
                break;
            }
            self.mark(ancestor, FRESH);
        }
        top
    }

    /// Marks as stale an entity none of whose ancestors is.
    fn add_top(&mut self, scene: &Scene<'_>, top: Entity) {
        let mut frame: u32 = ORIGIN;
        for ancestor in scene.graph.ancestors(top) {
            if self.own[slot(ancestor)] < FRESH {
                frame = self.own[slot(ancestor)];
                break;
            }
            if let Ok(placed) = scene.placed.get(ancestor) {
                frame = self.add_frame(ancestor, placed.0);
                break;
            }
            self.climbed.push(ancestor);
        }
        while let Some(ancestor) = self.climbed.pop() {
            frame = self.work_out(scene, ancestor, frame);
        }
        self.above[slot(top)] = frame;
        self.tops.push(top);
        self.stale += 1;
    }

    /// Marks all that is below a stale entity, a depth at a time.
    fn descend(&mut self, scene: &Scene<'_>, top: Entity) {
        let mut done: usize = self.parents.len();
        self.parents.push(top);
        while let Some(&parent) = self.parents.get(done) {
            let frame: u32 = self.work_out(scene, parent, self.above[slot(parent)]);
            self.stale +=
                mark_children(scene.graph, parent, frame, &mut self.above, &mut self.parents);
            done += 1;
        }
    }

    #[inline(always)]
    fn work_out(&mut self, scene: &Scene<'_>, entity: Entity, above: u32) -> u32 {
        self.add_frame(
            entity,
            or_identity(scene.locals.get(entity).ok()).within(&self.frames[above as usize]),
        )
    }

    #[inline(always)]
    fn add_frame(&mut self, entity: Entity, frame: Affine3) -> u32 {
        let index: u32 = self.frames.len() as u32;
        self.frames.push(frame);
        self.mark(entity, index);
        index
    }

    /// Writes every stale entity, looking at each row.
    #[inline]
    fn place_many(&mut self, world: &mut World) {
        world.query().par_run(place(&self.above, &self.frames));
        let bare = world.query::<(Entity, &mut WorldTransform)>().filter::<Without<Transform>>();
        bare.for_each(|(entity, mut placed): (Entity, Mut<'_, WorldTransform>)| {
            if let Some(frame) = self.frames.get(self.above[slot(entity)] as usize) {
                placed.0 = Transform::IDENTITY.within(frame);
            }
        });
        self.above.fill(UNMARKED);
    }

    /// The same, looking each up.
    #[inline]
    fn place_few(&mut self, world: &mut World) {
        for parent in &self.parents {
            self.tops.extend(world.graph::<ChildOf>().neighbours(*parent, Side::Sources));
        }
        let mut rows: Lookup<'_, (Option<&Transform>, &mut WorldTransform)> =
            world.query().lookup();
        for &entity in &self.tops {
            let frame: u32 = std::mem::replace(&mut self.above[slot(entity)], UNMARKED);
            if let Ok((local, mut placed)) = rows.get_mut(entity) {
                placed.0 = or_identity(local).within(&self.frames[frame as usize]);
            }
        }
    }
}

/// Gives the children of `parent` its frame, lists those that are parents, and returns how many there
/// are. As arguments, the slices are known not to overlap.
#[inline(never)]
fn mark_children(
    graph: &Graph,
    parent: Entity,
    frame: u32,
    above: &mut [u32],
    parents: &mut Vec<Entity>,
) -> usize {
    let mut count: usize = 0;
    for child in graph.neighbours(parent, Side::Sources) {
        above[slot(child)] = frame;
        if graph.has(child, Side::Sources) {
            parents.push(child);
        }
        count += 1;
    }
    count
}

#[inline(always)]
fn or_identity(local: Option<Ref<'_, Transform>>) -> Transform {
    local.map_or(Transform::IDENTITY, |local: Ref<'_, Transform>| *local)
}

#[kernel]
fn place(
    entity: Entity,
    local: &Transform,
    placed: Lazy<&mut WorldTransform>,
    #[uniform] above: &[u32],
    #[uniform] frames: &[Affine3],
    active: Active,
) {
    let frame: U32<S> = active.gather(above, entity.index());
    let is_stale: Mask<S> = frame.ne(UNMARKED);
    if active.any(is_stale) {
        let parent: Affine3Lanes<S> = active.gather(frames, is_stale.select(frame, ORIGIN));
        let own: Affine3Lanes<S> = Affine3Lanes::from_scale_rotation_translation(
            local.scale,
            local.rotation,
            local.translation,
        );
        placed.store_where(is_stale, WorldTransformLanes(parent * own));
    }
}

impl Propagation {
    #[inline]
    fn run(&mut self, world: &mut World) {
        let mut cursor: Cursor = world.resource_or_default::<Propagated>().0.clone();
        self.find_changes(world, &mut cursor);
        let search: &mut Search = &mut self.search;
        search.above.resize(world.store.entities.slots(), UNMARKED);
        search.own.resize(world.store.entities.slots(), UNMARKED);
        search.frames.push(Affine3::IDENTITY);
        let scene: Scene<'_> = Scene {
            graph: world.graph::<ChildOf>(),
            locals: world.query_ref().lookup(),
            placed: world.query_ref().lookup(),
        };
        if self.changed.len() < world.store.entities.slots() / DENSE {
            search.warm(world, scene.graph, &self.changed);
        }
        search.run(&scene, &self.changed);
        let rows: usize = world.query_ref::<IncludeDisabled<&WorldTransform>>().count();
        match std::mem::take(&mut search.stale) > rows / DENSE {
            true => search.place_many(world),
            false => search.place_few(world),
        }
        search.branches.drain(..).for_each(|branch: Entity| search.own[slot(branch)] = UNMARKED);
        search.frames.clear();
        search.tops.clear();
        search.parents.clear();
        // Its own writes are no changes to the next run.
        cursor.advance_own(world);
        world.resource_or_default::<Propagated>().0 = cursor;
    }

    /// Lists the live entities whose own part in a product may have changed.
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
        let touched = world
            .query_ref::<Entity>()
            .filter::<Or<(Touched<Transform>, Touched<WorldTransform>)>>();
        touched.since_own(cursor).iter().for_each(|entity: Entity| self.changed.push(entity));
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
                search: Search::default(),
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
