//! Random changes to a world of samples. Equal worlds that take the same step stay equal.

use fastrand::Rng;
use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::save::Load;

use crate::counted::Counted;
use crate::dump::entities;
use crate::kinds::KINDS;
use crate::samples::*;

#[kernel]
fn advance(plain: &mut Plain, split: &mut Split) {
    plain.0 += 1;
    split.count += 3;
}

#[kernel]
fn advance_some(plain: &mut Plain) {
    plain.0 ^= 0x55;
}

/// Takes the step that `seed` stands for, and returns the ids that it was handed. It may load `file`.
pub fn step(world: &mut World, seed: u64, file: &[u8]) -> Vec<Entity> {
    let (rng, all) = (&mut Rng::with_seed(seed), entities(world));
    match rng.u8(..100) {
        _ if all.len() > 700 => {
            let doomed = Vec::from_iter(all.into_iter().filter(|_| rng.bool()));
            world.despawn_batch(&doomed).unwrap();
        }
        _ if all.len() < 8 => return spawn(world, rng),
        0..14 => return spawn(world, rng),
        14..18 => return world.spawn_clones(pick(&all, rng), rng.usize(1..9)).unwrap_or_default(),
        18..21 => {
            return vec![world.add_instance(pick(&all, rng), Counted::from(rng.u32(..))).unwrap()];
        }
        21..25 => return churn(world, rng),
        25..55 => (0..rng.u8(1..6)).for_each(|_| change_one(world, &all, rng)),
        55..72 => relate(world, &all, rng),
        72..90 => change_many(world, rng),
        90..93 => _ = world.insert_resource(Score(rng.u32(..).into())),
        93..94 => _ = world.remove_resource::<Score>(),
        94..98 => world.shrink(),
        98..99 => world.clear(),
        _ if file.is_empty() => {}
        _ => return world.load(file, Load::world()).unwrap().entities().to_vec(),
    }
    Vec::new()
}

/// A world after some steps.
pub fn random_world(seed: u64, steps: usize) -> World {
    let (mut world, mut rng) = (world_with(small().seed(seed), &schema()), Rng::with_seed(seed));
    (0..steps).for_each(|_| _ = step(&mut world, rng.u64(..), &[]));
    world
}

fn pick(all: &[Entity], rng: &mut Rng) -> Entity {
    all[rng.usize(..all.len())]
}

fn spawn(world: &mut World, rng: &mut Rng) -> Vec<Entity> {
    let (sort, count) = (rng.u8(..7), rng.usize(1..200));
    let mut n = || rng.u32(1..1 << 30);
    match sort {
        0 => vec![world.spawn(())],
        1 => vec![world.spawn((Plain(n()), Wide(n())))],
        2 => world.spawn_n(count, |_| Plain(n())).unwrap(),
        3 => world.spawn_n(count, |_| (Plain(n()), Split::new(n()), Exact(n()))).unwrap(),
        4 => world.spawn_n(count, |_| (Counted::new(n()), Wide(n()), Cloned::new(n()))).unwrap(),
        5 => world.spawn_n(count, |_| (Plain(n()), Handle::new(n()), Counted::new(n()))).unwrap(),
        _ => world
            .spawn_batch(Vec::from_iter((0..count).map(|_| (Team::new(n()), Exact(n())))))
            .unwrap(),
    }
}

/// Takes many ids and frees them in another order, which rewrites the top of a long free list.
fn churn(world: &mut World, rng: &mut Rng) -> Vec<Entity> {
    let count = [1023, 1024, 1025, rng.usize(..600), rng.usize(..5000), 5000][rng.usize(..6)];
    let mut ids = world.spawn_n(count, |_| ()).unwrap();
    rng.shuffle(&mut ids);
    world.despawn_batch(&ids).unwrap();
    ids
}

fn change_one(world: &mut World, all: &[Entity], rng: &mut Rng) {
    let (entity, number) = (pick(all, rng), rng.u32(1..1 << 30));
    let column = &COLUMNS[rng.usize(..COLUMNS.len())];
    match rng.u8(..20) {
        _ if !world.contains(entity) => {}
        0..4 => (column.insert)(world, entity, number),
        4..6 => COLUMNS.iter().filter(|_| rng.bool()).for_each(|it| (it.remove)(world, entity)),
        6..10 => {
            let on = rng.u8(..3) == 0;
            COLUMNS.iter().filter(|_| rng.bool()).for_each(|it| (it.set_enabled)(world, entity, on))
        }
        10..12 => world.despawn(entity).unwrap(),
        12 => _ = world.get_mut::<Plain>(entity).map(|mut it| it.0 = number),
        13 => _ = world.get_mut::<Split>(entity).map(|mut it| it.small = number as u8),
        14 => _ = world.get_mut::<Exact>(entity).map(|mut it| it.0 = number),
        15 => _ = world.get_mut::<Counted>(entity).map(|mut it| *it.number = number),
        16 => _ = world.get_mut::<Handle>(entity).map(|mut it| *it.0.number = number),
        17 => world.insert(entity, Aim(pick(all, rng))).unwrap(),
        18 => _ = world.assign_stable_id(entity).unwrap(),
        _ => _ = world.set_stable_id(entity, StableId::from_bits(rng.u128(..9))),
    }
}

/// Among a few entities, so that they have several edges whose order can go wrong.
fn relate(world: &mut World, all: &[Entity], rng: &mut Rng) {
    let few =
        Vec::from_iter(all.iter().copied().filter(|entity| entity.index() % 16 == 0).take(10));
    let few = if few.is_empty() { all } else { &few };
    let kind = &KINDS[rng.usize(..KINDS.len())];
    for _ in 0..rng.u8(1..14) {
        let (source, target) = (pick(few, rng), pick(few, rng));
        match rng.u8(..12) {
            0..8 => _ = (kind.relate)(world, source, target),
            8 => _ = (kind.unrelate)(world, source, target),
            9 => _ = (kind.unrelate_all)(world, source),
            10 => _ = world.set_parent_at(source, target, 0),
            _ => {
                let mut children = Vec::from_iter(world.hierarchy().children(target));
                rng.shuffle(&mut children);
                world.reorder_children(target, &children).unwrap();
            }
        }
    }
}

fn change_many(world: &mut World, rng: &mut Rng) {
    let number = rng.u32(1..1 << 30);
    match rng.u8(..12) {
        0 | 1 => world.run(advance()),
        2 => world.run(advance_some()),
        3 => world.query::<&mut Wide>().for_each(|mut it| it.0 ^= number),
        4 => world.query::<&mut Counted>().for_each(|mut it| *it.number ^= number),
        5 => world.query::<(&mut Cloned, &Wide)>().for_each(|(mut it, wide)| it.0 ^= wide.0 as u16),
        6 => world.query::<&mut Exact>().for_each(|mut it| {
            if it.0 % 64 == number % 64 {
                it.0 += 1;
            }
        }),
        7 => _ = world.query::<&Plain>().insert(Marker).unwrap(),
        8 => _ = world.query::<&Split>().insert_with(|it| Handle::new(it.count)).unwrap(),
        9 => _ = world.query::<&Exact>().insert(Team::new(number)).unwrap(),
        10 => _ = world.query::<&Counted>().remove::<(Marker, Handle, Wide)>().unwrap(),
        _ => _ = world.query::<&Marker>().despawn(),
    }
}
