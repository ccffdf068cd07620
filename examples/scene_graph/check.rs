//! Judges the world transforms: how near they are to the truth, and one number for all their bits.

use glam::{DAffine3, DVec3};
use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use xxhash_rust::xxh3::Xxh3;

use super::forest::Forest;

/// Where these go settles an affine.
const PROBES: [DVec3; 4] = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z];

/// The furthest that any node puts a probe from where a plain product in `f64` does, over the
/// diagonal of the box around all probes. It is NaN if any transform is.
pub fn max_error(world: &World, forest: &Forest) -> Result<f64, Error> {
    let mut truths: Vec<DAffine3> = Vec::with_capacity(forest.nodes.len());
    let (mut low, mut high, mut worst): (DVec3, DVec3, f64) = (DVec3::MAX, DVec3::MIN, 0.0);
    for node in &forest.nodes {
        let local: Transform = *world.get::<Transform>(node.entity)?;
        let truth: DAffine3 =
            node.parent.map_or(DAffine3::IDENTITY, |parent: usize| truths[parent])
                * DAffine3::from_scale_rotation_translation(
                    local.scale.as_dvec3(),
                    local.rotation.as_dquat(),
                    local.translation.as_dvec3(),
                );
        let found: DAffine3 =
            DAffine3::from_cols_array(&floats(world, node.entity)?.map(f64::from));
        for probe in PROBES {
            let point: DVec3 = truth.transform_point3(probe);
            let error: f64 = point.distance(found.transform_point3(probe));
            (low, high) = (low.min(point), high.max(point));
            if error > worst || error.is_nan() {
                worst = error;
            }
        }
        truths.push(truth);
    }
    Ok(worst / low.distance(high))
}

pub fn checksum(world: &World, forest: &Forest) -> Result<u64, Error> {
    let mut hasher: Xxh3 = Xxh3::new();
    for node in &forest.nodes {
        hasher.update(floats(world, node.entity)?.map(f32::to_le_bytes).as_flattened());
    }
    Ok(hasher.digest())
}

fn floats(world: &World, entity: Entity) -> Result<[f32; 12], Error> {
    Ok(world.get::<WorldTransform>(entity)?.0.to_cols_array())
}
