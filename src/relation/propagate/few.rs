//! Places a few stale entities. A walk down from each change finds them, and then each is looked up.

#![forbid(unsafe_code)]

use std::hint::black_box;

use glam::Affine3;

use super::scene::{ORIGIN, Scene, or_identity, slot};
use crate::chunk::RawChunk;
use crate::graph::{Graph, Side};
use crate::relation::{Transform, WorldTransform};
use crate::{Entity, Lookup, World};

/// The marks that aren't the index of a frame.
const UNMARKED: u32 = u32::MAX;
/// It has changed, and its descendants are still to be found.
const PENDING: u32 = u32::MAX - 1;
/// Neither it nor an ancestor has changed.
const FRESH: u32 = u32::MAX - 2;

/// The rows that are fetched at a time. Each has a dozen cache lines.
const BATCH: usize = 32;

/// Between runs, every slot is unmarked and every list is empty.
#[derive(Default)]
pub(super) struct Few {
    frames: Vec<Affine3>,
    /// By slot: for an entity that has children, its own frame or one of the other marks.
    own: Vec<u32>,
    /// The entities that have one of those.
    branches: Vec<Entity>,
    /// Each with the frame of its parent. A leaf may be here twice.
    stale: Vec<(Entity, u32)>,
    climbed: Vec<Entity>,
}

impl Few {
    /// Does nothing, and returns false, if it finds more than `most`.
    #[inline]
    pub(super) fn place(&mut self, world: &mut World, changed: &[Entity], most: usize) -> bool {
        self.own.resize(world.store.entities.slots(), UNMARKED);
        self.frames.push(Affine3::IDENTITY);
        let scene = Scene::of(world);
        self.warm(world, scene.graph, changed);
        let are_few = self.search(&scene, changed, most).is_some();
        if are_few {
            self.stale.chunks(BATCH).for_each(|batch| place_batch(world, batch, &self.frames));
        }
        self.stale.clear();
        self.branches.drain(..).for_each(|branch| self.own[slot(branch)] = UNMARKED);
        self.frames.clear();
        are_few
    }

    fn search(&mut self, scene: &Scene<'_>, changed: &[Entity], most: usize) -> Option<()> {
        let is_branch = |entity: &&Entity| scene.graph.has(**entity, Side::Sources);
        changed.iter().filter(is_branch).for_each(|branch| self.mark(*branch, PENDING));
        for index in 0..self.branches.len() {
            let entity = self.branches[index];
            if self.own[slot(entity)] == PENDING {
                let top = self.highest_pending(scene.graph, entity);
                self.add_top(scene, top);
                self.descend(scene, most)?;
            }
        }
        changed.iter().filter(|it| !is_branch(it)).for_each(|leaf| self.add_top(scene, *leaf));
        Some(())
    }

    /// Scattered changes each wait for a chain of cache misses. In short loops, one for each link of that
    /// chain, the misses of many overlap.
    fn warm(&mut self, world: &World, graph: &Graph, changed: &[Entity]) {
        self.climbed.extend(changed.iter().filter_map(|entity| graph.target(*entity)));
        let marks = self.climbed.iter().map(|parent| self.own[slot(*parent)]);
        let slots = self.climbed.iter().chain(changed).map(|it| u32::from(world.contains(*it)));
        black_box(marks.chain(slots).fold(0, u32::wrapping_add));
        let parents = self.climbed.iter().filter_map(|parent| world.row(*parent).ok());
        parents.for_each(RawChunk::prefetch::<WorldTransform>);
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

    /// Lists an entity whose stale ancestors have their frames.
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
        self.stale.push((top, frame));
    }

    /// Lists all that is below the last stale entity, a depth at a time.
    fn descend(&mut self, scene: &Scene<'_>, most: usize) -> Option<()> {
        let mut done = self.stale.len() - 1;
        while let Some(&(entity, above)) = self.stale.get(done) {
            if scene.graph.has(entity, Side::Sources) {
                let frame = self.work_out(scene, entity, above);
                for child in scene.graph.neighbours(entity, Side::Sources) {
                    (self.stale.len() < most).then(|| self.stale.push((child, frame)))?;
                }
            }
            done += 1;
        }
        Some(())
    }

    #[inline(always)]
    fn work_out(&mut self, scene: &Scene<'_>, entity: Entity, above: u32) -> u32 {
        self.add_frame(entity, scene.frame(entity, &self.frames[above as usize]))
    }

    #[inline(always)]
    fn add_frame(&mut self, entity: Entity, frame: Affine3) -> u32 {
        let index: u32 = self.frames.len() as u32;
        self.frames.push(frame);
        self.mark(entity, index);
        index
    }
}

#[inline]
fn place_batch(world: &mut World, stale: &[(Entity, u32)], frames: &[Affine3]) {
    for row in stale.iter().filter_map(|(entity, _)| world.row(*entity).ok()) {
        row.prefetch::<Transform>();
        row.prefetch::<WorldTransform>();
    }
    let mut rows: Lookup<'_, (Option<&Transform>, &mut WorldTransform)> = world.query().lookup();
    for &(entity, frame) in stale {
        if let Ok((local, mut placed)) = rows.get_mut(entity) {
            placed.0 = or_identity(local).within(&frames[frame as usize]);
        }
    }
}
