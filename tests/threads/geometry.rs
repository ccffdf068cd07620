//! Results don't depend on how rows fall into chunks, slabs and tasks.
#![cfg(feature = "threads")]

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::Kernel;
use harrow_ecs::kernels::Sum;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{Lazy, QueryChunk};

use crate::common::{Tag, levels};

#[derive(Component)]
struct Ballast(#[allow(dead_code)] [u8; 100]);

/// Two tables, with some of each component disabled if `has_gaps`.
fn populate(config: Config, rows: usize, is_wide: bool, has_gaps: bool) -> World {
    let (mut world, mut rng) =
        (World::with_config(config.parallel_rows(1)).unwrap(), Rng::with_seed(1));
    let mut row = |index| ((rng.f32() - 0.5) * (1 << rng.u8(..24)) as f32, index as u32, Tag);
    let mut ids = world.spawn_n(rows, &mut row).unwrap();
    ids.extend(world.spawn_n(77, |index| (row(index).0, 0_u32)).unwrap());
    if is_wide {
        world.query::<()>().insert_with(|()| Ballast([0; 100])).unwrap();
    }
    for (index, id) in ids.into_iter().enumerate().filter(|_| has_gaps) {
        world.set_enabled::<f32>(id, index / 200 % 7 != 1 && rng.u8(..9) > 0).unwrap();
        world.set_enabled::<u32>(id, rng.u8(..5) > 0).unwrap();
    }
    world
}

#[kernel]
fn weigh(mass: &f32, #[reduce] total: &mut Sum<f32>) {
    total.add(*mass);
}

/// Its lazy term makes it go chunk by chunk.
#[kernel]
fn weigh_lazily(mass: Lazy<&mut f32>, #[reduce] total: &mut Sum<f32>) {
    total.add(mass.load());
}

fn weighing(total: ResMut<Sum<f32>>) -> impl Kernel {
    weigh(total.into_inner())
}

fn sums(world: &mut World) -> [u32; 6] {
    let mut sums = [Sum::new(); 6];
    world.run(weigh(&mut sums[0]));
    world.query().par_run(weigh(&mut sums[1]));
    world.run(weigh_lazily(&mut sums[2]));
    world.query().par_run(weigh_lazily(&mut sums[3]));
    for fusion in [false, true] {
        world.insert_resource(Sum::<f32>::new());
        let touch = System::for_each::<&mut f32, (), ()>("touch", |mut mass, ()| *mass *= 1.0);
        let systems = [touch, System::kernel("weigh", weighing)];
        let builder = Schedule::builder().fusion(fusion).add_all(Phase::SIMULATION, systems);
        builder.build(world).unwrap().run(world, Duration::ZERO);
        sums[4 + usize::from(fusion)] = world.remove_resource().unwrap();
    }
    sums.map(|sum| sum.value().to_bits())
}

#[test]
fn a_float_sum_has_the_same_bits_for_the_same_rows_however_they_are_stored_and_run() {
    let shapes =
        [(1024, 1, 1), (1024, 40, 3), (4096, 5000, 2), (1 << 20, 16, 3), (1 << 16, 9000, 1)];
    for has_gaps in [false, true] {
        let expected = sums(&mut populate(Config::new().threads(1), 9001, false, has_gaps))[0];
        for (index, ((bytes, first, threads), cpu)) in
            shapes.into_iter().zip(levels().iter().cycle()).enumerate()
        {
            let config = Config::new().chunk_bytes(bytes).first_capacity(first).threads(threads);
            let mut world = populate(config.level(cpu.level()), 9001, index % 2 == 1, has_gaps);
            assert_eq!(sums(&mut world), [expected; 6], "shape {index}, gaps: {has_gaps}");
        }
    }
}

#[test]
fn every_chunk_driver_gives_what_for_each_gives() {
    type Terms = (Entity, &'static f32, Option<&'static u32>, Option<&'static Tag>);

    for (bytes, is_wide) in [(1024, true), (1024, false), (1 << 16, false)] {
        let mut world = populate(Config::new().chunk_bytes(bytes).threads(3), 700, is_wide, true);
        let mut expected = Vec::new();
        world.query::<Terms>().for_each(|(id, mass, key, tag)| {
            expected.push((id, *mass, key.copied(), tag.is_some()));
        });
        expected.sort_by_key(|row| row.0);
        let found = Arc::new(Mutex::new(Vec::new()));
        let list = found.clone();
        let note = move |chunk: QueryChunk<'_, Terms>| {
            let (ids, masses, keys, tags) = chunk.into_columns();
            let row =
                |row: usize| (ids[row], masses[row], keys.map(|keys| keys[row]), tags.is_some());
            list.lock().unwrap().extend((0..ids.len()).map(row));
        };
        let check = |driver| {
            let mut found = std::mem::take(&mut *found.lock().unwrap());
            found.sort_by_key(|row| row.0);
            assert!(found == expected, "{driver}, in chunks of {bytes} bytes");
        };
        world.query().chunks().for_each(&note);
        check("chunks");
        world.query().par_chunks(&note);
        check("par_chunks");
        let system = System::for_each_chunk::<Terms, (), ()>("note", move |chunk, ()| note(chunk));
        let schedule = Schedule::builder().add(Phase::SIMULATION, system).build(&mut world);
        schedule.unwrap().run(&mut world, Duration::ZERO);
        check("for_each_chunk");
    }
}

#[kernel]
fn flip(_mass: &f32, on: &mut Enabled<u32>) {
    *on = !*on;
}

#[test]
fn threads_switch_bits_in_chunks_that_share_their_words() {
    for (is_wide, cpu) in [true, false].into_iter().cycle().zip(levels().iter().cycle().take(4)) {
        let config = Config::new().chunk_bytes(1024).threads(4).level(cpu.level());
        let mut world = populate(config, 600, is_wide, true);
        let bits = |world: &World| {
            let rows = world.query_ref::<(Option<&f32>, &Enabled<u32>)>().iter();
            Vec::from_iter(rows.map(|(mass, on)| (mass.is_some(), on)))
        };
        let flipped = Vec::from_iter(bits(&world).iter().map(|&(has, on)| (has, on ^ has)));
        for _ in 0..5 {
            world.query().par_run(flip());
            world
                .query::<(&f32, &mut Enabled<u32>)>()
                .par_for_each(|(_, mut on)| on.set(!on.get()));
            world.query::<(&f32, &mut Enabled<u32>)>().par_chunks(|chunk| {
                let (masses, mut on) = chunk.into_columns();
                (0..masses.len()).for_each(|row| on.set(row, !on.bits().get(row)));
            });
        }
        assert_eq!(bits(&world), flipped);
    }
}
