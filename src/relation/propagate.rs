//! Brings world transforms up to date, where something above them changed.
//!
//! First a walk down from each changed entity finds the *stale* ones, and works out the *frame*, or
//! world transform, of each of their parents. Then no stale entity depends on another. If they are many,
//! a kernel does them in the order of the rows, and otherwise each is looked up.

#![forbid(unsafe_code)]

use std::marker::PhantomData;

use glam::Affine3;

use super::kind::kind;
use super::{ChildOf, Transform, TransformLanes, WorldTransform, WorldTransformLanes};
use crate::kernels::geometry::Affine3Lanes;
use crate::kernels::{Active, Mask, U32};
use crate::query::condition::{Condition, Fact, Name};
use crate::query::filter::Asks;
use crate::query::{Filter, IncludeDisabled, Lazy, Lookup, Or};

use crate::storage::{Graph, Removals, Side};
use crate::{Cursor, Entity, Ref, System, World, kernel};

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

/// A number for each slot, of which few may be set.
#[derive(Default)]
struct Marks {
    values: Vec<u32>,
    marked: Vec<Entity>,
}

/// The marks that aren't the index of a frame.
const UNMARKED: u32 = u32::MAX;
/// It has changed, and its descendants are still to be found.
const PENDING: u32 = u32::MAX - 1;
/// Neither it nor an ancestor has changed.
const FRESH: u32 = u32::MAX - 2;
/// The frame that roots are in.
const ORIGIN: u32 = 0;

impl Marks {
    fn reset(&mut self, slots: usize) {
        if self.marked.len() > self.values.len() / DENSE {
            self.values.clear();
        } else {
            self.marked
                .iter()
                .for_each(|entity: &Entity| self.values[entity.index() as usize] = UNMARKED);
        }
        self.marked.clear();
        self.values.resize(slots, UNMARKED);
    }

    #[inline(always)]
    fn get(&self, entity: Entity) -> u32 {
        self.values[entity.index() as usize]
    }

    #[inline(always)]
    fn set(&mut self, entity: Entity, value: u32) {
        if std::mem::replace(&mut self.values[entity.index() as usize], value) == UNMARKED {
            self.marked.push(entity);
        }
    }
}

/// The resource that says how far the changes have been propagated. A rollback takes it back.
#[derive(Clone, Default)]
pub(crate) struct Propagated(Cursor);

/// The rest of what a world keeps between runs.
pub(crate) struct Propagation {
    removals: Removals<Transform>,
    changed: Vec<Entity>,
    search: Search,
}

#[derive(Default)]
struct Search {
    frames: Vec<Affine3>,
    /// For each stale entity, the frame of its parent.
    stale: Marks,
    /// For an entity that has children, its own frame or one of the other marks.
    branches: Marks,
    stack: Vec<Entity>,
}

/// What the search reads.
struct Scene<'w> {
    graph: &'w Graph,
    locals: Lookup<'w, &'static Transform>,
    placed: Lookup<'w, &'static WorldTransform>,
}

impl Search {
    fn run(&mut self, scene: &Scene<'_>, changed: &[Entity]) {
        for &entity in changed {
            if scene.graph.has(entity, Side::Sources) {
                self.branches.set(entity, PENDING);
            }
        }
        for index in 0..self.branches.marked.len() {
            let entity: Entity = self.branches.marked[index];
            if self.branches.get(entity) == PENDING {
                let top: Entity = self.highest_pending(scene.graph, entity);
                self.descend(scene, top);
            }
        }
        for &entity in changed {
            if self.stale.get(entity) == UNMARKED {
                let frame: u32 = self.frame_above(scene, entity);
                self.stale.set(entity, frame);
            }
        }
    }

    /// It marks the ancestors of the result, so that no later climb passes them again.
    fn highest_pending(&mut self, graph: &Graph, mut top: Entity) -> Entity {
        for ancestor in graph.ancestors(top) {
            match self.branches.get(ancestor) {
                PENDING => top = ancestor,
                UNMARKED => {}
                _ => break,
            }
        }
        for ancestor in graph.ancestors(top) {
            if self.branches.get(ancestor) != UNMARKED {
                break;
            }
            self.branches.set(ancestor, FRESH);
        }
        top
    }

    /// Marks `top` and all below it as stale.
    fn descend(&mut self, scene: &Scene<'_>, top: Entity) {
        let above: u32 = self.frame_above(scene, top);
        self.stale.set(top, above);
        self.stack.push(top);
        while let Some(parent) = self.stack.pop() {
            let frame: u32 = self.work_out(scene, parent, self.stale.get(parent));
            for child in scene.graph.neighbours(parent, Side::Sources) {
                self.stale.set(child, frame);
                if scene.graph.has(child, Side::Sources) {
                    self.stack.push(child);
                }
            }
        }
    }

    /// The frame of the parent of `entity`, none of whose ancestors is stale.
    fn frame_above(&mut self, scene: &Scene<'_>, entity: Entity) -> u32 {
        let mut frame: u32 = ORIGIN;
        for ancestor in scene.graph.ancestors(entity) {
            if self.branches.get(ancestor) < FRESH {
                frame = self.branches.get(ancestor);
                break;
            }
            if let Ok(placed) = scene.placed.get(ancestor) {
                frame = self.add_frame(ancestor, placed.0);
                break;
            }
            self.stack.push(ancestor);
        }
        while let Some(ancestor) = self.stack.pop() {
            frame = self.work_out(scene, ancestor, frame);
        }
        frame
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
        self.branches.set(entity, index);
        index
    }
}

#[inline(always)]
fn or_identity(local: Option<Ref<'_, Transform>>) -> Transform {
    local.map_or(Transform::IDENTITY, |local: Ref<'_, Transform>| *local)
}

#[kernel]
fn place(
    entity: Entity,
    local: Option<&Transform>,
    placed: Lazy<&mut WorldTransform>,
    #[uniform] stale: &[u32],
    #[uniform] frames: &[Affine3],
    active: Active,
) {
    let frame: U32<S> = active.gather(stale, entity.index());
    let is_stale: Mask<S> = frame.ne(UNMARKED);
    if active.any(is_stale) {
        let TransformLanes { translation, rotation, scale }: TransformLanes<S> =
            local.unwrap_or(Transform::IDENTITY);
        let parent: Affine3Lanes<S> = active.gather(frames, is_stale.select(frame, ORIGIN));
        let own: Affine3Lanes<S> =
            Affine3Lanes::from_scale_rotation_translation(scale, rotation, translation);
        placed.store_where(is_stale, WorldTransformLanes(parent * own));
    }
}

impl Propagation {
    fn run(&mut self, world: &mut World) {
        let mut cursor: Cursor = world.resource_or_default::<Propagated>().0.clone();
        self.find_changes(world, &mut cursor);
        let search: &mut Search = &mut self.search;
        search.stale.reset(world.store.slots());
        search.branches.reset(world.store.slots());
        search.frames.clear();
        search.frames.push(Affine3::IDENTITY);
        let scene: Scene<'_> = Scene {
            graph: world.graph::<ChildOf>(),
            locals: world.query_ref().lookup(),
            placed: world.query_ref().lookup(),
        };
        search.run(&scene, &self.changed);

        let Search { frames, stale, .. }: &Search = search;
        if stale.marked.len()
            > world.query_ref::<IncludeDisabled<&WorldTransform>>().count() / DENSE
        {
            world.query().par_run(place(&stale.values, frames));
        } else {
            let mut rows: Lookup<'_, (Option<&Transform>, &mut WorldTransform)> =
                world.query().lookup();
            for &entity in &stale.marked {
                if let Ok((local, mut placed)) = rows.get_mut(entity) {
                    placed.0 = or_identity(local).within(&frames[stale.get(entity) as usize]);
                }
            }
        }
        // Its own writes are no changes to the next run.
        cursor.advance(world);
        world.resource_or_default::<Propagated>().0 = cursor;
    }

    /// Lists the live entities whose own part in a product may have changed.
    fn find_changes(&mut self, world: &mut World, cursor: &mut Cursor) {
        self.changed.clear();
        world.store.graphs.get_or_add(kind::<ChildOf>()).read_journal(&mut self.changed);
        self.changed.retain_mut(|id: &mut Entity| {
            world.store.in_slot_of(*id).map(|live: Entity| *id = live).is_some()
        });
        self.changed.extend(
            self.removals.read().iter().filter(|entity: &&Entity| world.contains(**entity)),
        );
        let touched = world
            .query_ref::<Entity>()
            .filter::<Or<(Touched<Transform>, Touched<WorldTransform>)>>();
        touched.since(cursor).iter().for_each(|entity: Entity| self.changed.push(entity));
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
    /// let hand = world.spawn((Transform::from_translation(Vec3::X), WorldTransform::default()));
    /// world.set_parent(hand, arm)?;
    /// world.propagate_transforms();
    /// assert_eq!(world.get::<WorldTransform>(hand)?.0.translation, Vec3::new(-2.0, 1.0, 0.0));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn propagate_transforms(&mut self) {
        if self.resource::<Propagation>().is_err() {
            let removals: Removals<Transform> = self.removals();
            self.insert_resource(Propagation {
                removals,
                changed: Vec::new(),
                search: Search::default(),
            });
        }
        self.with_resource(|world: &mut World, state: &mut Propagation| state.run(world))
            .expect("it was just inserted");
    }
}

impl<H> System<H> {
    /// A system named `propagate_transforms` that calls [`World::propagate_transforms`]. It is exclusive,
    /// and sees the commands of the sync points before it.
    pub fn propagate_transforms() -> Self {
        System::exclusive("propagate_transforms", |world: &mut World, _: &mut H| {
            world.propagate_transforms()
        })
    }
}
