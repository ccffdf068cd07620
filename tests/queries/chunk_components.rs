//! A chunk component is right or missing, never stale, and only what changed is worked out again.

use std::sync::Arc;

use harrow_ecs::prelude::*;
use harrow_ecs::query::{OfChunk, QueryChunk};

use crate::common::{Tag, levels, panic_of};

/// All that it came from, so that any stale value shows.
#[derive(Debug, PartialEq)]
struct Digest(Vec<(Entity, u32)>);

fn digest(mut chunk: QueryChunk<'_, &u32>) -> Digest {
    let entities = chunk.entities();
    let (mask, values) = chunk.masked_columns();
    Digest(mask.rows().map(|row| (entities[row], values[row])).collect())
}

fn update(world: &mut World) -> usize {
    world.query::<&u32>().update_chunk_component(digest)
}

/// Checks the values that are there, and counts the chunks that have none.
fn missing(world: &World) -> usize {
    let stored = world.query_ref::<OfChunk<Digest>>().filter::<With<u32>>().whole_chunks();
    let mut count = 0;
    for (stored, chunk) in stored.zip(world.query_ref::<&u32>().whole_chunks()) {
        match stored.into_columns() {
            Some(stored) => assert_eq!(*stored, digest(chunk)),
            None => count += 1,
        }
    }
    count
}

#[kernel]
fn raise(value: &mut u32) {
    *value += 1;
}

#[test]
fn no_history_leaves_a_stale_value_or_skips_a_chunk_that_matters() {
    for (seed, cpu) in (0..).zip(levels()) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let config = Config::new().chunk_bytes(1024).level(cpu.level());
        let mut world = World::with_config(config).unwrap();
        for _ in 0..600 {
            let any = rng.choice(Vec::from_iter(world.query_ref::<Entity>()));
            match (rng.u8(..40), any) {
                (0..3, _) | (_, None) => _ = world.spawn_n(rng.usize(..150), |_| rng.u32(..1000)),
                (3..5, _) => _ = world.spawn(rng.u32(..1000)),
                (5..9, Some(entity)) => world.despawn(entity).unwrap(),
                (9..13, Some(entity)) => world.insert(entity, Tag).unwrap(),
                (13..15, Some(entity)) => _ = world.remove::<Tag>(entity),
                (15..18, Some(entity)) => *world.get_mut::<u32>(entity).unwrap() += 500,
                (18..20, Some(entity)) => world.insert(entity, 990_u32).unwrap(),
                (20..26, Some(entity)) => world.set_enabled::<u32>(entity, rng.bool()).unwrap(),
                (26..28, Some(entity)) => _ = world.spawn_clones(entity, 20),
                (28..30, _) => _ = world.query::<()>().filter::<Disabled<u32>>().despawn(),
                (30..32, _) => _ = world.query::<()>().filter::<Disabled<u32>>().insert(Tag),
                (32..34, _) => _ = world.query::<&u32>().remove::<Tag>(),
                (34..37, _) => world.query().filter::<With<Tag>>().run(raise()),
                (37..39, _) => world.shrink(),
                _ => world.clear(),
            }
            let stale = missing(&world);
            let high = |row: &(Entity, &u32)| *row.1 >= 990;
            let query = || world.query_ref::<(Entity, &u32)>();
            let low = |digest: &Digest| digest.0.iter().all(|row| row.1 < 990);
            assert!(query().skip_chunks(low).iter().filter(high).eq(query().iter().filter(high)));
            if rng.bool() {
                assert_eq!((update(&mut world), missing(&world)), (stale, 0));
            }
        }
    }
}

#[test]
fn a_value_is_out_of_date_only_in_the_chunk_whose_sources_changed() {
    let mut world = World::new();
    let ids = world.spawn_n(5000, |i| (i as u32, 0_u8)).unwrap();
    assert_eq!(update(&mut world), world.query_ref::<()>().chunks().count());

    world.query::<&mut u8>().iter().for_each(|mut other| *other += 1);
    world.set_enabled::<u8>(ids[9], false).unwrap();
    world.query::<&mut u32>().iter().for_each(drop);
    world.spawn(0_u8);
    world.shrink();
    assert_eq!(update(&mut world), 0);

    *world.get_mut::<u32>(ids[3000]).unwrap() = 0;
    assert_eq!(update(&mut world), 1);
    world.despawn(ids[0]).unwrap();
    assert_eq!(update(&mut world), 2);
}

#[test]
fn a_skipped_chunk_is_skipped_in_every_way() {
    let mut world = World::new();
    let ids = world.spawn_n(5000, |i| i as u32).unwrap();
    update(&mut world);
    let skip = |digest: &Digest| digest.0.iter().all(|row| row.0 != ids[3000]);
    let query = || world.query_ref::<Entity>().skip_chunks(skip);
    let kept = query().chunks().next().unwrap().entities().to_vec();
    assert!(kept.contains(&ids[3000]));
    assert_eq!((Vec::from_iter(query()), query().count()), (kept.clone(), kept.len()));
    assert!(query().get(ids[3000]).is_ok() && query().get(ids[0]).is_err());

    world.query().skip_chunks(skip).run(raise());
    let raised = world.query_ref::<(Entity, &u32)>().iter().filter(|row| row.0.index() != *row.1);
    assert_eq!(Vec::from_iter(raised.map(|row| row.0)), kept);
    assert_eq!(world.query::<()>().skip_chunks(skip).despawn(), kept.len());
}

#[test]
fn a_query_with_other_sources_works_every_value_out_again() {
    let mut world = World::new();
    let entity = world.spawn((1_u32, 2_u8));
    world.query::<&u32>().update_chunk_component(|chunk| chunk.into_columns()[0]);
    world.query::<&u8>().update_chunk_component(|chunk| u32::from(chunk.into_columns()[0]));
    assert_eq!(world.query_ref::<OfChunk<u32>>().single(), Ok(Some(&2)));
    *world.get_mut::<u8>(entity).unwrap() = 3;
    assert_eq!(world.query_ref::<OfChunk<u32>>().single(), Ok(None));
}

#[test]
fn values_are_dropped_after_a_panic_a_removal_and_the_end_of_their_table() {
    let (mut world, owner) = (World::new(), Arc::new(()));
    world.spawn_n(3000, |i| i as u32).unwrap();
    let update_until = |world: &mut World, last| {
        world.query::<&u32>().update_chunk_component(|chunk| {
            assert!(!chunk.into_columns().contains(&last), "it can't be worked out");
            owner.clone()
        })
    };
    panic_of(|| update_until(&mut world, 2999));
    assert_eq!(Arc::strong_count(&owner), 1);

    let count = update_until(&mut world, u32::MAX);
    assert_eq!(Arc::strong_count(&owner), count + 1);
    world.remove_chunk_component::<Arc<()>>();
    assert_eq!(Arc::strong_count(&owner), 1);

    assert_eq!(update_until(&mut world, u32::MAX), count);
    world.clear();
    world.shrink();
    assert_eq!(Arc::strong_count(&owner), 1);
}

#[test]
fn a_chunk_component_cannot_come_from_another() {
    let mut world = World::new();
    let message =
        crate::common::panic_of(|| world.query::<OfChunk<u8>>().update_chunk_component(|_| 0_u16));
    assert!(message.contains("`u16` can't come from another"), "{message}");
}
