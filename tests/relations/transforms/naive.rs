//! What a world's transforms should be, and random ones to give it.

use std::collections::BTreeMap;

use fastrand::Rng;
use harrow_ecs::Cursor;
use harrow_ecs::glam::{DAffine3, Quat, Vec3};
use harrow_ecs::prelude::*;

/// Its scale is non-uniform, and often negative.
pub fn random_transform(rng: &mut Rng) -> Transform {
    let mut signed = |least: f32, most: f32| {
        (least + rng.f32() * (most - least)) * if rng.bool() { 1.0 } else { -1.0 }
    };
    Transform {
        translation: Vec3::from_array([(); 3].map(|()| signed(0.0, 5.0))),
        rotation: Quat::from_array([(); 4].map(|()| signed(0.1, 1.0))).normalize(),
        scale: Vec3::from_array([(); 3].map(|()| signed(0.7, 1.3))),
    }
}

fn local(world: &World, entity: Entity) -> Option<Transform> {
    world.query_ref::<&Transform>().get(entity).ok().map(|local| *local)
}

/// Each enabled world transform is close to the product in `f64`.
#[track_caller]
pub fn assert_placed(world: &World) {
    for (entity, placed) in world.query_ref::<(Entity, &WorldTransform)>() {
        let path = [entity].into_iter().chain(world.hierarchy().ancestors(entity));
        let product =
            path.filter_map(|node| local(world, node)).fold(DAffine3::IDENTITY, |below, local| {
                let Transform { translation, rotation, scale } = local;
                DAffine3::from_scale_rotation_translation(
                    scale.as_dvec3(),
                    rotation.as_dquat(),
                    translation.as_dvec3(),
                ) * below
            });
        let (expected, actual) = (product.to_cols_array(), placed.0.to_cols_array());
        let size = expected.iter().fold(1.0, |size, value| value.abs().max(size));
        let is_close =
            expected.iter().zip(actual).all(|(a, b)| (a - f64::from(b)).abs() < 1e-4 * size);
        assert!(is_close, "{entity} is at {actual:?}, not {expected:?}");
    }
}

pub type Bits = BTreeMap<Entity, [u32; 12]>;

pub fn bits(world: &World) -> Bits {
    let rows = world.query_ref::<(Entity, &WorldTransform)>().iter();
    rows.map(|(entity, placed)| (entity, placed.0.to_cols_array().map(f32::to_bits))).collect()
}

/// The [`bits`] that the first pass gives in a new world with the same scene.
pub fn bits_of_a_full_pass(world: &World) -> Bits {
    let mut fresh = World::with_config(Config::new().threads(1)).unwrap();
    let mut twins = BTreeMap::new();
    for entity in world.query_ref::<Entity>() {
        let twin = match local(world, entity) {
            Some(local) => fresh.spawn((local, WorldTransform::default())),
            None => fresh.spawn(WorldTransform::default()),
        };
        twins.insert(entity, twin);
    }
    for (entity, twin) in &twins {
        if let Some(parent) = world.hierarchy().parent(*entity) {
            fresh.set_parent(*twin, twins[&parent]).unwrap();
        }
    }
    fresh.propagate_transforms();
    let all = bits(&fresh);
    bits(world).into_keys().map(|entity| (entity, all[&twins[&entity]])).collect()
}

/// The entities whose world transform has been written since the cursor's last use, sorted.
pub fn changed(world: &World, cursor: &mut Cursor) -> Vec<Entity> {
    let query = world.query_ref::<Entity>().filter::<Changed<WorldTransform>>();
    let mut entities = Vec::from_iter(query.since(cursor).iter());
    entities.sort();
    entities
}
