//! Random edits of a scene, few or many between one propagation and the next.

use std::collections::BTreeSet;

use fastrand::Rng;
use harrow_ecs::Cursor;
use harrow_ecs::glam::{Affine3, Vec3};
use harrow_ecs::prelude::*;
use harrow_ecs::testing::check_invariants;

use super::naive::{assert_placed, bits, bits_of_a_full_pass, changed, random_transform};
use crate::common::{levels, seeds};

const NODES: usize = 400;

struct Scene {
    world: World,
    rng: Rng,
    cursor: Cursor,
    /// Those whose `Transform` or parent has changed since the last propagation.
    moved: BTreeSet<Entity>,
    /// Those that have a `WorldTransform` which has been written or switched since then.
    written: BTreeSet<Entity>,
}

impl Scene {
    fn new(config: Config, seed: u64) -> Scene {
        let mut scene = Scene {
            world: World::with_config(config).unwrap(),
            rng: Rng::with_seed(seed),
            cursor: Cursor::new(),
            moved: BTreeSet::new(),
            written: BTreeSet::new(),
        };
        (0..NODES).for_each(|_| scene.spawn());
        scene
    }

    fn any(&mut self) -> Option<Entity> {
        let index = self.rng.usize(..self.world.len().max(1));
        self.world.query_ref::<Entity>().iter().nth(index)
    }

    fn spawn(&mut self) {
        let parent = self.any().filter(|_| self.rng.u8(..20) > 0);
        let (local, placed) = (random_transform(&mut self.rng), WorldTransform::default());
        let entity = match self.rng.u8(..10) {
            0 => self.world.spawn(()),
            1 => self.world.spawn(local),
            2 => self.world.spawn(placed),
            _ => self.world.spawn((local, placed)),
        };
        if let Some(parent) = parent {
            self.world.set_parent(entity, parent).unwrap();
        }
        self.note_new(entity);
    }

    fn note_new(&mut self, entity: Entity) {
        if self.world.has::<Transform>(entity) || self.world.hierarchy().parent(entity).is_some() {
            self.moved.insert(entity);
        }
        if self.world.has::<WorldTransform>(entity) {
            self.written.insert(entity);
        }
    }

    fn edit(&mut self) {
        let (entity, other) = (self.any().unwrap(), self.any().unwrap());
        let local = random_transform(&mut self.rng);
        let wrong = WorldTransform(Affine3::from_translation(Vec3::splat(99.0)));
        let world = &mut self.world;
        let (parent, below) =
            (world.hierarchy().parent(entity), world.hierarchy().descendants(entity).count());
        let (mut moved, mut written) = (false, false);
        match self.rng.u8(..20) {
            0..4 => moved = world.get_mut::<Transform>(entity).map(|mut old| *old = local).is_ok(),
            4 => moved = world.insert(entity, local).is_ok(),
            5 => moved = world.remove::<Transform>(entity).is_ok(),
            6 => moved = switch::<Transform>(world, entity),
            7..10 => moved = world.set_parent(entity, other).is_ok() && parent != Some(other),
            10 => moved = world.clear_parent(entity).unwrap().is_some(),
            11 => {
                written =
                    world.get_mut::<WorldTransform>(entity).map(|mut old| *old = wrong).is_ok()
            }
            12 => written = world.insert(entity, wrong).is_ok(),
            13 => written = switch::<WorldTransform>(world, entity),
            14 => {
                _ = world.remove::<WorldTransform>(entity);
                self.written.remove(&entity);
            }
            15 if below < 30 && world.len() > NODES / 2 => world.despawn(entity).unwrap(),
            16 if below < 30 && world.len() < NODES => {
                let clone = world.spawn_clone(entity).unwrap();
                let parts = Vec::from_iter(world.hierarchy().descendants(clone));
                self.note_new(clone);
                parts.into_iter().for_each(|(part, _)| self.note_new(part));
            }
            // Neither another table nor another place among its siblings is a change.
            17 => world.insert(entity, 0_u8).unwrap(),
            18 => parent
                .into_iter()
                .for_each(|parent| world.set_parent_at(entity, parent, 0).unwrap()),
            _ => self.spawn(),
        }
        self.moved.extend(moved.then_some(entity));
        self.written.extend(written.then_some(entity));
    }

    /// Propagates after some edits, and returns the entities that were to be recomputed.
    fn round(&mut self) -> Vec<Entity> {
        for _ in 0..[0, 1, 1, 2, 3, 5, 20, 80][self.rng.usize(..8)] {
            self.edit();
        }
        if self.rng.u8(..20) == 0 {
            self.world.shrink();
        }
        self.world.propagate_transforms();
        let changes = &std::mem::take(&mut self.moved) | &std::mem::take(&mut self.written);
        let is_stale = |entity: &Entity| {
            changes.contains(entity)
                || self.world.hierarchy().ancestors(*entity).any(|above| changes.contains(&above))
        };
        bits(&self.world).into_keys().filter(is_stale).collect()
    }
}

/// Flips the enable bit, and returns whether there is one.
fn switch<T: Component>(world: &mut World, entity: Entity) -> bool {
    world
        .is_enabled::<T>(entity)
        .and_then(|enabled| world.set_enabled::<T>(entity, !enabled))
        .is_ok()
}

#[test]
fn after_any_edits_the_transforms_are_those_of_a_naive_product_and_of_a_full_pass() {
    for seed in seeds(0..6) {
        let mut scene = Scene::new(Config::new().threads(1), seed);
        for round in 0..100 {
            scene.round();
            assert_placed(&scene.world);
            assert!(
                bits(&scene.world) == bits_of_a_full_pass(&scene.world),
                "seed {seed}, round {round}"
            );
        }
        check_invariants(&scene.world);
    }
}

#[test]
fn just_the_entities_at_or_below_a_change_are_marked_as_changed() {
    for seed in seeds(10..16) {
        let mut scene = Scene::new(Config::new().threads(1), seed);
        for round in 0..150 {
            let stale = scene.round();
            assert_eq!(
                changed(&scene.world, &mut scene.cursor),
                stale,
                "seed {seed}, round {round}"
            );
        }
    }
}

#[test]
fn every_level_and_thread_count_gives_the_same_bits_and_the_same_changes() {
    let history = |config: Config| {
        let mut scene = Scene::new(config.parallel_rows(1).chunk_bytes(4096), 20);
        Vec::from_iter((0..50).map(|_| {
            scene.round();
            (bits(&scene.world), changed(&scene.world, &mut scene.cursor))
        }))
    };
    let expected = history(Config::new().threads(1));
    for level in levels().iter().map(|cpu| cpu.level()) {
        for threads in [1, 2, 5] {
            assert!(
                history(Config::new().level(level).threads(threads)) == expected,
                "{level:?} on {threads}"
            );
        }
    }
}
