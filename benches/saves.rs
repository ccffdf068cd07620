//! What snapshots cost beside a `memcpy`, and how the time and the memory of files grow with a world.
//! Only the call is timed, and every turn checks its result.
//!
//! ```sh
//! cargo bench --features save --bench saves            # both
//! cargo bench --features save --bench saves -- ratios  # no benchmark has this name, which leaves the ratios
//! ```

mod heap;
mod race;

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use glam::Vec3;
use harrow_ecs::prelude::*;
use harrow_ecs::query::QueryChunk;
use harrow_ecs::save::{Load, Loaded, Schema, Snapshot, SnapshotRing, Type};
use serde::{Deserialize, Serialize};

use race::{Way, race, time};

const ENTITIES: usize = 1_000_000;
/// The snapshots in a ring.
const RING: u64 = 8;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Position(Vec3);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Velocity(Vec3);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
struct Life(f32);

type Row = (Position, Velocity, Life);

fn row(index: usize) -> Row {
    let point: Vec3 = Vec3::new(0.37, -1.13, 0.071) * index as f32;
    (Position(point), Velocity(point / 7.0), Life(index as f32))
}

fn empty() -> World {
    let schema: Schema = Schema::new()
        .with(Type::<Position>::component("position"))
        .with(Type::<Velocity>::component("velocity"))
        .with(Type::<Life>::component("life"));
    let mut world: World = World::with_config(Config::new().seed(1)).unwrap();
    world.set_schema(&schema).unwrap();
    world
}

fn filled(entities: usize) -> World {
    let mut world: World = empty();
    world.spawn_n(entities, row).unwrap();
    world
}

/// The first entity of each chunk.
fn heads(world: &World) -> Vec<Entity> {
    let head = |chunk: QueryChunk<'_, &Life>| -> Entity { chunk.entities()[0] };
    world.query_ref::<&Life>().chunks().map(head).collect()
}

/// The id and the values of the first row of each chunk. A checksum would empty the caches.
fn sample(world: &World) -> Vec<(Entity, Vec3, Vec3, f32)> {
    let read = |entity: Entity| -> (Entity, Vec3, Vec3, f32) {
        let (position, velocity, life): (&Position, &Velocity, &Life) =
            world.query_ref::<(&Position, &Velocity, &Life)>().get(entity).unwrap();
        (entity, position.0, velocity.0, life.0)
    };
    heads(world).into_iter().map(read).collect()
}

type Writes<'w> = (Mut<'w, Position>, Mut<'w, Velocity>, Mut<'w, Life>);

fn write((mut position, mut velocity, mut life): Writes<'_>) {
    position.0 += 1.0;
    velocity.0 += 1.0;
    life.0 += 1.0;
}

/// Writes every component of every entity. The ids stay as they are.
fn write_all(world: &mut World) {
    world.query::<(&mut Position, &mut Velocity, &mut Life)>().for_each(write);
}

/// Writes every column of one chunk in a hundred.
fn write_1_percent(world: &mut World) {
    for entity in heads(world).into_iter().step_by(100) {
        write(world.query::<(&mut Position, &mut Velocity, &mut Life)>().get(entity).unwrap());
    }
}

/// Writes every component, and replaces an entity of each chunk, so that the ids change too.
fn churn_all(world: &mut World) {
    write_all(world);
    let doomed: Vec<Entity> = heads(world);
    doomed.iter().for_each(|entity: &Entity| world.despawn(*entity).unwrap());
    world.spawn_n(doomed.len(), row).unwrap();
}

/// Copies as many bytes as the ids and the components have, into a buffer that has been written before.
fn memcpy() -> Way {
    let bytes: usize = ENTITIES * (size_of::<Entity>() + size_of::<Row>());
    let (mut from, mut to): (Vec<u8>, Vec<u8>) = (vec![1; bytes], vec![2; bytes]);
    Way::new("memcpy", move || {
        // The other ways, too, have just written their world.
        from.iter_mut().for_each(|byte: &mut u8| *byte = byte.wrapping_add(1));
        let taken: Duration = time(|| black_box(&mut to).copy_from_slice(black_box(&from)));
        assert_eq!(to[bytes - 1], from[bytes - 1]);
        taken
    })
}

/// Times a snapshot into a full ring after a change, with the eviction of the oldest.
fn snapshot_after(name: &str, change: fn(&mut World)) -> Way {
    let (mut world, mut ring): (World, SnapshotRing) =
        (filled(ENTITIES), SnapshotRing::new(RING as usize));
    for key in 0..RING {
        change(&mut world);
        ring.save(&mut world, key).unwrap();
    }
    let mut key: u64 = RING - 1;
    Way::new(name, move || {
        key += 1;
        change(&mut world);
        let taken: Duration = time(|| ring.save(&mut world, key).unwrap());
        assert!(ring.get(key).is_some() && ring.get(key - RING).is_none());
        taken
    })
}

/// Times the first snapshot of a new world, which has nothing to share or to reuse.
fn first_snapshot() -> Way {
    Way::new("first", || {
        let (mut world, mut ring): (World, SnapshotRing) = (filled(ENTITIES), SnapshotRing::new(1));
        let taken: Duration = time(|| ring.save(&mut world, 0).unwrap());
        assert!(ring.bytes() >= ENTITIES * (size_of::<Entity>() + size_of::<Row>()));
        taken
    })
}

/// Times going back to before a change.
fn restore_after(name: &str, change: fn(&mut World)) -> Way {
    let mut world: World = filled(ENTITIES);
    let snapshot: Snapshot = world.snapshot().unwrap();
    let expected: Vec<(Entity, Vec3, Vec3, f32)> = sample(&world);
    Way::new(name, move || {
        change(&mut world);
        let taken: Duration = time(|| world.restore(&snapshot).unwrap());
        assert!(sample(&world) == expected);
        taken
    })
}

/// Runs the call that is of interest, and measures it.
type Meter<'a> = &'a mut dyn FnMut(&mut dyn FnMut());
/// One turn, which hands its call to a meter.
type Turn = Box<dyn FnMut(Meter<'_>)>;

fn binary(world: &World) -> Vec<u8> {
    world.to_binary().unwrap()
}

fn json(world: &World) -> Vec<u8> {
    world.to_json().unwrap().into_bytes()
}

fn checksum(world: &World) -> Vec<u8> {
    world.checksum().unwrap().to_le_bytes().to_vec()
}

fn writing(world: World, encode: fn(&World) -> Vec<u8>) -> Turn {
    let expected: Vec<u8> = encode(&world);
    Box::new(move |meter: Meter<'_>| {
        let mut bytes: Vec<u8> = Vec::new();
        meter(&mut || bytes = encode(&world));
        assert!(bytes == expected);
    })
}

/// Loads into a new world.
fn loading(original: World, encode: fn(&World) -> Vec<u8>) -> Turn {
    let (bytes, expected): (Vec<u8>, u64) = (encode(&original), original.checksum().unwrap());
    Box::new(move |meter: Meter<'_>| {
        let (mut world, mut loaded): (World, Option<Loaded>) = (empty(), None);
        meter(&mut || loaded = Some(world.load(&bytes, Load::world()).unwrap()));
        assert_eq!(world.checksum().unwrap(), expected);
    })
}

/// Races a call on a world against the same on one of ten times the size, which should come to 1000%
/// of its time and of its heap.
fn scaling(criterion: &mut Criterion, name: &str, small: usize, turn_for: fn(World) -> Turn) {
    let mut peaks: Vec<usize> = Vec::new();
    println!("{name}: peak heap");
    let mut ways: [Way; 2] = [small, 10 * small].map(|entities: usize| {
        let label: String = format!("{}k", entities / 1_000);
        let mut turn: Turn = turn_for(filled(entities));
        turn(&mut |call: &mut dyn FnMut()| peaks.push(heap::kept_and_peak(call).1));
        let peak: f64 = peaks[peaks.len() - 1] as f64;
        println!("  {label:<12} {:>7.2}MB {:>7.2}%", peak / 1e6, 100.0 * peak / peaks[0] as f64);
        Way::new(&label, move || {
            let mut taken: Duration = Duration::ZERO;
            turn(&mut |call: &mut dyn FnMut()| taken = time(call));
            taken
        })
    });
    race(criterion, name, &mut ways);
}

fn races(criterion: &mut Criterion) {
    race(
        criterion,
        "snapshot",
        &mut [
            memcpy(),
            snapshot_after("all_written", write_all),
            snapshot_after("all_churned", churn_all),
            first_snapshot(),
            snapshot_after("1_percent", write_1_percent),
        ],
    );
    race(
        criterion,
        "restore",
        &mut [
            memcpy(),
            restore_after("all_written", write_all),
            restore_after("all_churned", churn_all),
        ],
    );
    scaling(criterion, "to_binary", 100_000, |world: World| writing(world, binary));
    scaling(criterion, "load_binary", 100_000, |world: World| loading(world, binary));
    scaling(criterion, "checksum", 100_000, |world: World| writing(world, checksum));
    scaling(criterion, "to_json", 10_000, |world: World| writing(world, json));
    scaling(criterion, "load_json", 10_000, |world: World| loading(world, json));
}

criterion_group!(benches, races);
criterion_main!(benches);
