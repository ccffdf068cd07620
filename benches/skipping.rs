//! What skipping work saves. Every turn checks its result. `HARROW_SIMD` picks the level.
//!
//! ```sh
//! cargo bench --bench skipping            # both
//! cargo bench --bench skipping -- ratios  # no benchmark has this name, which leaves the ratios
//! ```

mod bodies;
mod race;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use fastrand::Rng;
use glam::Vec3;
use harrow_ecs::prelude::*;
use harrow_ecs::{Cursor, Kernel};

use bodies::{Position, Velocity};
use race::{Way, race, time};

/// For passes over a world.
const MANY: usize = 1_000_000;
/// For changes to each entity.
const FEW: usize = 100_000;

#[derive(Component, Lanes, Clone, Copy)]
struct Age(u32);

#[derive(Component, Clone)]
struct Frozen;

#[kernel]
fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0;
}

#[kernel]
fn grow(age: &mut Age) {
    age.0 += 1;
}

fn populate(world: &mut World, count: usize) -> Vec<Entity> {
    world.spawn_n(count, |_: usize| (Position(Vec3::ZERO), Velocity(Vec3::ONE), Age(0))).unwrap()
}

fn world_of(count: usize) -> (World, Vec<Entity>) {
    let mut world: World = World::new();
    let entities: Vec<Entity> = populate(&mut world, count);
    (world, entities)
}

/// A kernel, and how to see that it ran.
trait Pass: 'static {
    /// The component that it waits for a change in, or is switched off by.
    type Input: Component;

    fn kernel() -> impl Kernel;
    /// Writes the input.
    fn touch(world: &mut World, entity: Entity);
    /// A value that each run of the kernel changes.
    fn output(world: &World, entity: Entity) -> u32;

    /// Whether `work` ran the kernel on each of the entities, and how long it took.
    fn watch<const N: usize>(
        world: &mut World,
        entities: [Entity; N],
        work: impl FnOnce(&mut World),
    ) -> ([bool; N], Duration) {
        let before: [u32; N] = entities.map(|entity: Entity| Self::output(world, entity));
        let taken: Duration = time(|| work(world));
        let ran = |index: usize| -> bool { Self::output(world, entities[index]) != before[index] };
        (std::array::from_fn(ran), taken)
    }
}

/// Six columns of floats, of which it writes three.
struct Advance;

impl Pass for Advance {
    type Input = Velocity;

    fn kernel() -> impl Kernel {
        advance()
    }

    fn touch(world: &mut World, entity: Entity) {
        world.get_mut::<Velocity>(entity).unwrap().0 = Vec3::ONE;
    }

    fn output(world: &World, entity: Entity) -> u32 {
        world.get::<Position>(entity).unwrap().0.z.to_bits()
    }
}

/// One column of words.
struct Grow;

impl Pass for Grow {
    type Input = Age;

    fn kernel() -> impl Kernel {
        grow()
    }

    fn touch(world: &mut World, entity: Entity) {
        world.get_mut::<Age>(entity).unwrap().0 = 0;
    }

    fn output(world: &World, entity: Entity) -> u32 {
        world.get::<Age>(entity).unwrap().0
    }
}

/// A pass after one write to a random entity, with or without the filter.
fn after_one_write<P: Pass>(name: &str, filtered: bool) -> Way {
    let (mut world, entities): (World, Vec<Entity>) = world_of(MANY);
    let (mut cursor, mut rng): (Cursor, Rng) = (Cursor::new(), Rng::with_seed(1));
    cursor.advance(&world);
    Way::new(name, move || {
        let index: usize = rng.usize(..MANY);
        let (written, far): (Entity, Entity) =
            (entities[index], entities[(index + MANY / 2) % MANY]);
        P::touch(&mut world, written);
        let (ran, taken): ([bool; 2], Duration) =
            P::watch(&mut world, [written, far], |world: &mut World| match filtered {
                true => {
                    world.query().filter::<Changed<P::Input>>().since(&mut cursor).run(P::kernel())
                }
                false => world.run(P::kernel()),
            });
        assert_eq!(ran, [true, !filtered]);
        taken
    })
}

fn changed<P: Pass>() -> [Way; 2] {
    [after_one_write::<P>("full", false), after_one_write::<P>("changed", true)]
}

/// A pass with a share of the rows disabled at random. With `None`, the component has no bits.
fn with_disabled<P: Pass>(name: &str, share: Option<f32>) -> Way {
    let (mut world, entities): (World, Vec<Entity>) = world_of(MANY);
    let mut rng: Rng = Rng::with_seed(2);
    let mut enabled: Vec<bool> = vec![true; MANY];
    if let Some(share) = share {
        for (entity, enabled) in entities.iter().zip(&mut enabled) {
            *enabled = rng.f32() >= share;
            world.set_enabled::<P::Input>(*entity, false).unwrap();
            world.set_enabled::<P::Input>(*entity, *enabled).unwrap();
        }
    }
    Way::new(name, move || {
        let sample: [usize; 256] = std::array::from_fn(|_: usize| rng.usize(..MANY));
        let watched: [Entity; 256] = sample.map(|index: usize| entities[index]);
        let (ran, taken): ([bool; 256], Duration) =
            P::watch(&mut world, watched, |world: &mut World| world.run(P::kernel()));
        assert_eq!(ran, sample.map(|index: usize| enabled[index]));
        taken
    })
}

fn disabled<P: Pass>() -> [Way; 4] {
    [("no_bits", None), ("none", Some(0.0)), ("1_percent", Some(0.01)), ("half", Some(0.5))]
        .map(|(name, share): (&str, Option<f32>)| with_disabled::<P>(name, share))
}

/// Times `change` on a world that is filled anew for each turn, and keeps its memory. `order` arranges
/// the entities, and `is_done` checks the result.
fn on_fresh_entities(
    name: &str,
    order: fn(&mut [Entity]),
    change: impl Fn(&mut World, &[Entity]) + 'static,
    is_done: fn(&World) -> bool,
) -> Way {
    let mut world: World = World::new();
    Way::new(name, move || {
        world.query::<Entity>().despawn();
        let mut entities: Vec<Entity> = populate(&mut world, FEW);
        order(&mut entities);
        assert!(!is_done(&world));
        assert_eq!(moving(&world), FEW);
        let taken: Duration = time(|| change(&mut world, &entities));
        assert!(is_done(&world));
        taken
    })
}

fn as_spawned(_: &mut [Entity]) {}

fn shuffled(entities: &mut [Entity]) {
    Rng::with_seed(3).shuffle(entities);
}

fn moving(world: &World) -> usize {
    world.query_ref::<&Velocity>().filter::<Without<Frozen>>().count()
}

fn all_stopped(world: &World) -> bool {
    moving(world) == 0 && world.len() == FEW
}

fn tag_each(world: &mut World, entities: &[Entity]) {
    for entity in entities {
        world.insert(*entity, Frozen).unwrap();
    }
}

/// Two ways to stop each entity. All are moving before and none after, so every call flips a bit.
fn toggle(order: fn(&mut [Entity])) -> [Way; 2] {
    let disable_each = |world: &mut World, entities: &[Entity]| {
        for entity in entities {
            world.set_enabled::<Velocity>(*entity, false).unwrap();
        }
    };
    [
        on_fresh_entities("insert_tag", order, tag_each, all_stopped),
        on_fresh_entities("enable_bit", order, disable_each, all_stopped),
    ]
}

fn insert() -> [Way; 2] {
    let tag_all = |world: &mut World, _: &[Entity]| {
        assert_eq!(world.query::<&Position>().insert(Frozen).unwrap(), FEW);
    };
    [
        on_fresh_entities("one_by_one", as_spawned, tag_each, all_stopped),
        on_fresh_entities("whole_query", as_spawned, tag_all, all_stopped),
    ]
}

fn despawn() -> [Way; 2] {
    let each = |world: &mut World, entities: &[Entity]| {
        for entity in entities {
            world.despawn(*entity).unwrap();
        }
    };
    let all =
        |world: &mut World, _: &[Entity]| assert_eq!(world.query::<&Position>().despawn(), FEW);
    [
        on_fresh_entities("one_by_one", as_spawned, each, World::is_empty),
        on_fresh_entities("whole_query", as_spawned, all, World::is_empty),
    ]
}

fn races(criterion: &mut Criterion) {
    race(criterion, "changed/advance", &mut changed::<Advance>());
    race(criterion, "changed/one_column", &mut changed::<Grow>());
    race(criterion, "toggle/in_order", &mut toggle(as_spawned));
    race(criterion, "toggle/shuffled", &mut toggle(shuffled));
    race(criterion, "insert", &mut insert());
    race(criterion, "despawn", &mut despawn());
    race(criterion, "disabled/advance", &mut disabled::<Advance>());
    race(criterion, "disabled/one_column", &mut disabled::<Grow>());
}

criterion_group!(benches, races);
criterion_main!(benches);
