//! Two queries of one system that only a disabled component keeps apart each get just their own rows.

use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::query::QueryChunk;

use crate::common::{Tag, worlds};

type Others<'a> = Query<'a, &'static u32, Without<Tag>>;

/// Runs a system on numbered entities, of which some have `Tag` disabled and some `u8`. Those whose
/// `Tag` is enabled must gain 1,000. It returns each entity with whether it is one of those.
fn run(world: &mut World, system: System) -> Vec<(Entity, bool)> {
    let ids = world.spawn_n(700, |index| (index as u32, 0_u8, Tag)).unwrap();
    let mut schedule = Schedule::builder().add(Phase::SIMULATION, system).build(world).unwrap();
    let mut rng = Rng::with_seed(1);
    let tagged = Vec::from_iter((0..700).map(|row| (300..500).contains(&row) || rng.u8(..4) > 0));
    for (row, id) in ids.iter().enumerate() {
        world.set_enabled::<Tag>(*id, tagged[row]).unwrap();
        world.set_enabled::<u8>(*id, row % 3 == 0).unwrap();
    }
    schedule.run(world, Duration::ZERO);
    for (row, id) in ids.iter().enumerate() {
        assert_eq!(*world.get::<u32>(*id).unwrap(), row as u32 + 1000 * u32::from(tagged[row]));
    }
    ids.into_iter().zip(tagged).collect()
}

fn raise(mut chunk: QueryChunk<&mut u32>) {
    assert!(chunk.mask().all() && chunk.enabled::<Tag>().unwrap().all());
    chunk.columns().iter_mut().for_each(|number| *number += 1000);
}

#[test]
fn chunks_hold_no_row_of_the_other_query() {
    let plain = |own: Query<&mut u32, With<Tag>>, others: Others| {
        let held = Vec::from_iter(others.chunks().flat_map(QueryChunk::into_columns));
        own.chunks().for_each(raise);
        assert!(held.len() > 50 && held.iter().all(|number| **number < 1000));
    };
    let parallel = |own: Query<&mut u32, With<Tag>>, _: Others| own.par_chunks(raise);
    let by_chunk = System::for_each_chunk::<&mut u32, With<Tag>, Others>("c", |it, _| raise(it));
    for system in [System::new("a", plain), System::new("b", parallel), by_chunk] {
        run(&mut World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap(), system);
    }
}

#[test]
fn the_enable_bits_of_a_part_of_a_chunk_are_those_of_its_rows() {
    type Terms<'a> = (&'a mut u32, Option<&'a mut Enabled<u8>>, &'a Enabled<Tag>);
    let flip = |own: Query<Terms, With<Tag>>, _: Others| {
        for (numbers, switches, tags) in own.chunks().map(QueryChunk::into_columns) {
            let mut switches = switches.unwrap();
            let on = Vec::from_iter((0..numbers.len()).filter(|row| numbers[*row] % 3 == 0));
            assert_eq!(Vec::from_iter(switches.bits().rows()), on);
            assert_eq!((switches.bits().count(), tags.count()), (on.len(), numbers.len()));
            for (row, number) in numbers.iter_mut().enumerate() {
                switches.set(row, !switches.bits().get(row));
                *number += 1000;
            }
        }
    };
    let mut world = World::new();
    for (row, (id, tagged)) in run(&mut world, System::new("flip", flip)).into_iter().enumerate() {
        assert_eq!(world.is_enabled::<u8>(id), Ok((row % 3 == 0) != tagged));
    }
}

#[kernel(With<Tag>)]
fn add(number: &mut u32, #[uniform] amount: u32) {
    *number += amount;
}

#[test]
fn a_kernel_runs_beside_the_other_query_at_every_level() {
    for mut world in worlds() {
        let make = |others: Others| add(1000 * u32::from(others.count() > 0));
        run(&mut world, System::kernel("add", make));
    }
}
