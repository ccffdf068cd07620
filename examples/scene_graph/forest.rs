//! Grows trees with a given number of nodes and a given depth.
//!
//! A tree is a chain of trunk segments, the last of which forks into a crown. Depth that the crown
//! doesn't need goes into the trunk, whose segments don't scale each other. So no product of scales
//! overflows or vanishes, however deep the tree.

use std::f32::consts::TAU;

use glam::Vec3;
use harrow_ecs::Error;
use harrow_ecs::kernels::random::{Draws, Stream};
use harrow_ecs::prelude::*;

use super::wind::Sway;

/// The most levels in a crown, with the segment that it grows from.
pub const CROWN_DEPTH: u32 = 7;
const FORKS: u32 = 4;

/// What is drawn for a node: wood from its origin up its own y axis, and perhaps a leaf on that.
#[derive(Component, Clone, Copy)]
pub struct Limb {
    pub length: f32,
    /// The leaf's place in the palette, from 0 to 1.
    pub leaf: Option<f32>,
}

pub struct Node {
    pub entity: Entity,
    /// Its place in the list, which is before this node's.
    pub parent: Option<usize>,
}

/// A record of what was planted, so that the check needn't trust the world's hierarchy.
pub struct Forest {
    pub nodes: Vec<Node>,
}

/// The nodes in a full crown of this many levels.
fn crown_size(levels: u32) -> u32 {
    (FORKS.pow(levels) - 1) / (FORKS - 1)
}

impl Forest {
    /// All trees but the last are full. `depth` must be from 1 to `nodes`.
    pub fn plant(world: &mut World, nodes: u32, depth: u32) -> Result<Forest, Error> {
        let levels: u32 = depth.min(CROWN_DEPTH);
        let full: u32 = depth - levels + crown_size(levels);
        let mut forest: Forest = Forest { nodes: Vec::with_capacity(nodes as usize) };
        for tree in 0..nodes.div_ceil(full) {
            let size: u32 = full.min(nodes - tree * full);
            forest.grow(world, tree, size, depth.min(size))?;
        }
        Ok(forest)
    }

    fn grow(&mut self, world: &mut World, tree: u32, size: u32, depth: u32) -> Result<(), Error> {
        let levels: u32 = (1..CROWN_DEPTH)
            .find(|levels: &u32| depth - levels + crown_size(*levels) >= size)
            .unwrap_or(CROWN_DEPTH);
        let segments: u32 = depth - levels + 1;
        let segment: f32 = 1.0 / segments as f32;
        // Systems start at tick 1, so none of them has this stream.
        let random: Stream = Stream::new(world.seed(), 0, 0);
        let first: usize = self.nodes.len();
        let season: f32 = random.of(first as u64).uniform(10);

        for index in 0..size {
            let draws: Draws = random.of(self.nodes.len() as u64);
            let (parent, (transform, sway)): (Option<u32>, Pose) = match index.checked_sub(segments)
            {
                None if index == 0 => (None, root(tree, draws)),
                None => (Some(index - 1), trunk(segment, draws)),
                Some(fork) => {
                    let length: f32 = if fork < FORKS { segment } else { 1.0 };
                    (Some(segments - 1 + fork / FORKS), branch(fork % FORKS, length, draws))
                }
            };
            let forks: bool =
                index + 1 < segments || segments + (index + 1 - segments) * FORKS < size;
            let limb: Limb = Limb {
                length: if index < segments { segment } else { 1.0 },
                leaf: (!forks).then(|| 0.75 * season + 0.25 * draws.uniform(11)),
            };
            let entity: Entity = world.spawn((transform, WorldTransform::default(), sway, limb));
            let parent: Option<usize> = parent.map(|parent: u32| first + parent as usize);
            if let Some(parent) = parent {
                world.set_parent(entity, self.nodes[parent].entity)?;
            }
            self.nodes.push(Node { entity, parent });
        }
        Ok(())
    }
}

type Pose = (Transform, Sway);

/// About `size`, but different on each axis, and half of the time mirrored. It uses draws 0 to 3.
fn uneven(size: f32, draws: Draws) -> Vec3 {
    let mirror: f32 = if draws.uniform(3) < 0.5 { -1.0 } else { 1.0 };
    let factor = |index: u32| -> f32 { size * draws.range(index, 0.88, 1.12) };
    Vec3::new(factor(0) * mirror, factor(1), factor(2))
}

/// It uses draws 4 and 5.
fn swing(heading: f32, lean: f32, reach: f32, draws: Draws) -> Sway {
    Sway { heading, lean, reach, rate: draws.range(4, 0.2, 0.5), phase: draws.uniform(5) }
}

/// The trees fill a wedge in front of the origin evenly, from near to far.
fn root(tree: u32, draws: Draws) -> Pose {
    /// 2³² over the golden ratio, whose multiples keep apart.
    const GOLDEN: u32 = 0x9e37_79b9;
    let across: f32 = tree.wrapping_mul(GOLDEN).wrapping_add(GOLDEN / 2) as f32 / u32::MAX as f32;
    let distance: f32 = (36.0 + 34.0 * tree as f32).sqrt();
    let transform: Transform = Transform {
        scale: uneven(draws.range(6, 1.0, 1.2), draws),
        ..Transform::from_translation(Vec3::new(1.5 * (across - 0.5), 0.0, 1.0) * distance)
    };
    (transform, swing(draws.range(7, 0.0, TAU), 0.0, 0.04, draws))
}

/// The shorter the segments, the less each bends.
fn trunk(length: f32, draws: Draws) -> Pose {
    (Transform::from_translation(Vec3::Y * length), swing(0.0, 0.15 * length, 0.2 * length, draws))
}

/// The first branch of a fork leads on from the tip, and the others spread around it.
fn branch(place: u32, parent_length: f32, draws: Draws) -> Pose {
    let (below_tip, size, lean): (f32, f32, f32) = match place {
        0 => (0.0, 0.72, draws.range(6, 0.1, 0.3)),
        _ => (draws.range(7, 0.0, 0.3), 0.63, draws.range(6, 0.6, 1.0)),
    };
    let heading: f32 = (place as f32 + draws.range(8, 0.0, 0.5)) * (TAU / (FORKS - 1) as f32);
    let transform: Transform = Transform {
        scale: uneven(size, draws),
        ..Transform::from_translation(Vec3::Y * (parent_length - below_tip))
    };
    (transform, swing(heading, lean, 0.08, draws))
}
