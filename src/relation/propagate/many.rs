//! Places many stale entities, in the order of the rows.
//!
//! The *branches*, or entities that have children, are listed by depth, and the list is kept until the hierarchy
//! changes. Their frames are worked out a depth at a time, and then a kernel does the rows. Both use the world's threads.

#![forbid(unsafe_code)]

use glam::Affine3;
use harrow_kernels::__private::flow::Running;
use harrow_kernels::__private::{MAX_LANES, block_at, store_block};

use super::scene::{ORIGIN, Scene, slot};
use crate::graph::{Graph, Side};
use crate::kernels::geometry::Affine3Lanes;
use crate::kernels::{Simd, U32};
use crate::query::tasks::Split;
use crate::query::{Lazy, LazyLanes, Without};
use crate::relation::{ChildOf, Transform, TransformLanes, WorldTransform, WorldTransformLanes};
use crate::{Entity, World, kernel};

/// The bit of a slot whose entity has itself changed. No frame's number has it.
const CHANGED: u32 = 1 << 31;

/// What a run makes of a branch.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Idle = 0,
    /// It is at or below a change. Only this is odd.
    Stale = 1,
    /// It is above one.
    Needed = 2,
}

/// How many rows of a kernel take as long as a branch does.
const BRANCH_ROWS: usize = 8;

#[derive(Clone, Copy)]
struct Branch {
    entity: Entity,
    /// The number of its parent's frame.
    above: u32,
    /// How many descendants it has.
    below: u32,
}

#[derive(Default)]
pub(super) struct Many {
    /// That of the hierarchy when it was listed.
    edition: Option<u64>,
    /// By the numbers of their frames. The first stands for the origin.
    branches: Vec<Branch>,
    /// Where each depth ends.
    depths: Vec<usize>,
    /// By slot: the number of the parent's frame, and during a run perhaps `CHANGED`.
    above: Vec<u32>,
    states: Vec<State>,
    frames: Vec<Affine3>,
}

impl Many {
    /// No fewer than the entities below some changes, or 0 if the list is out of date.
    pub(super) fn reach(&self, graph: &Graph, changed: &[Entity]) -> usize {
        if self.edition != Some(graph.edition) {
            return 0;
        }
        let children = changed.iter().filter_map(|it| graph.neighbours(*it, Side::Sources).next());
        let below = |child| self.branches[self.above[slot(child)] as usize].below as usize;
        children.map(below).fold(0, usize::saturating_add)
    }

    #[inline]
    pub(super) fn place(&mut self, world: &mut World, changed: &[Entity]) {
        self.list(world.graph::<ChildOf>(), world.store.entities.slots());
        // A panic would leave marks.
        let edition = self.edition.take();
        self.mark(changed);
        self.work_out(world, &Scene::of(world));
        let parents = Parents { above: &self.above, states: &self.states, frames: &self.frames };
        world.query().par_run(place(parents));
        let bare = world.query::<(Entity, &mut WorldTransform)>().filter::<Without<Transform>>();
        bare.for_each(|(entity, mut placed)| {
            if let (frame, true) = parents.of(entity.index()) {
                placed.0 = Transform::IDENTITY.within(frame);
            }
        });
        changed.iter().for_each(|entity| self.above[slot(*entity)] &= !CHANGED);
        self.edition = edition;
    }

    fn list(&mut self, graph: &Graph, slots: usize) {
        let Many { branches, depths, above, .. } = self;
        if self.edition.replace(graph.edition) == Some(graph.edition) {
            return above.resize(slots, ORIGIN);
        }
        above.clear();
        above.resize(slots, ORIGIN);
        branches.clear();
        let tops = [Entity::DANGLING].into_iter().chain(graph.roots());
        branches.extend(tops.map(|entity| Branch { entity, above: ORIGIN, below: 0 }));
        depths.clear();
        depths.push(1);
        while let Some(&start) = depths.last().filter(|start| **start < branches.len()) {
            depths.push(branches.len());
            (start..branches.len())
                .for_each(|parent| list_children(graph, parent, above, branches));
        }
        for number in (1..branches.len()).rev() {
            let Branch { above, below, .. } = branches[number];
            branches[above as usize].below += below;
        }
        self.frames.resize(branches.len(), Affine3::IDENTITY);
    }

    fn mark(&mut self, changed: &[Entity]) {
        self.states.clear();
        self.states.resize(self.branches.len(), State::Idle);
        self.states[ORIGIN as usize] = State::Needed;
        for entity in changed {
            let mark = &mut self.above[slot(*entity)];
            let mut frame = (*mark & !CHANGED) as usize;
            *mark |= CHANGED;
            while self.states[frame] == State::Idle {
                (self.states[frame], frame) = (State::Needed, self.branches[frame].above as usize);
            }
        }
    }

    fn work_out(&mut self, world: &World, scene: &Scene<'_>) {
        for &[start, end] in self.depths.array_windows() {
            let (higher_states, states) = self.states[..end].split_at_mut(start);
            let (higher_frames, frames) = self.frames[..end].split_at_mut(start);
            let work =
                |(branches, (states, frames)): (&[Branch], (&mut [State], &mut [Affine3]))| {
                    for (branch, (state, frame)) in
                        branches.iter().zip(states.iter_mut().zip(frames))
                    {
                        let above = branch.above as usize;
                        if higher_states[above] == State::Stale
                            || self.above[slot(branch.entity)] & CHANGED != 0
                        {
                            *state = State::Stale;
                        }
                        if *state != State::Idle {
                            *frame = scene.frame(branch.entity, &higher_frames[above]);
                        }
                    }
                };
            let branches = &self.branches[start..end];
            match Split::wanted(world, branches.len() * BRANCH_ROWS) {
                1 => work((branches, (states, frames))),
                tasks => {
                    let step = branches.len().div_ceil(tasks);
                    let own = states.chunks_mut(step).zip(frames.chunks_mut(step));
                    world.threads.spread(branches.chunks(step).zip(own), work);
                }
            }
        }
    }
}

/// Gives the children of a branch its number, counts them, and lists those that are branches. As arguments, the lists
/// are known not to overlap.
#[inline(never)]
fn list_children(graph: &Graph, parent: usize, above: &mut [u32], branches: &mut Vec<Branch>) {
    let mut count = 0;
    for entity in graph.neighbours(branches[parent].entity, Side::Sources) {
        above[slot(entity)] = parent as u32;
        if graph.has(entity, Side::Sources) {
            branches.push(Branch { entity, above: parent as u32, below: 0 });
        }
        count += 1;
    }
    branches[parent].below = count;
}

/// The frames of one run, for the rows.
#[derive(Clone, Copy)]
struct Parents<'a> {
    above: &'a [u32],
    states: &'a [State],
    frames: &'a [Affine3],
}

impl<'a> Parents<'a> {
    /// The frame of the parent of the entity in a slot, and whether that entity is stale.
    #[inline(always)]
    fn of(self, slot: u32) -> (&'a Affine3, bool) {
        // Padding may have any slot.
        let mark = self.above.get(slot as usize).copied().unwrap_or(ORIGIN);
        let frame = (mark & !CHANGED) as usize;
        let state = self.states[..self.frames.len()][frame];
        (&self.frames[frame], (state as u32 | (mark / CHANGED)) & 1 == 1)
    }

    /// Places the stale entities of a block. It finds their parents lane by lane, since three gathers in a row
    /// would each wait for the last. With this name a kernel can call it, and its body stays as it is.
    #[inline(always)]
    fn __helper_place<S: Simd>(
        &self,
        _: impl Running<S>,
        slots: U32<S>,
        local: LazyLanes<'_, S, &'static Transform>,
        placed: LazyLanes<'_, S, &'static mut WorldTransform>,
    ) {
        let (mut each, mut frames, mut stale) =
            ([0; MAX_LANES], [&Affine3::IDENTITY; MAX_LANES], 0);
        store_block::<S, u32>(&mut each, 0, slots);
        for lane in 0..S::LANES {
            let (frame, is_stale) = self.of(each[lane]);
            (frames[lane], stale) = (frame, stale | u32::from(is_stale) << lane);
        }
        if stale != 0 {
            let mut copies = [Affine3::IDENTITY; MAX_LANES];
            (0..S::LANES).for_each(|lane| copies[lane] = *frames[lane]);
            let TransformLanes { translation, rotation, scale } = local.load();
            let own = Affine3Lanes::from_scale_rotation_translation(scale, rotation, translation);
            let parent = block_at::<S>(0, S::LANES as i32).load(&copies);
            placed.store_lanes(stale, WorldTransformLanes(parent * own));
        }
    }
}

#[kernel]
fn place(
    entity: Entity,
    local: Lazy<&Transform>,
    placed: Lazy<&mut WorldTransform>,
    #[uniform] parents: Parents<'_>,
) {
    parents.place(entity.index(), local, placed);
}
