//! A query that has run once allocates nothing, whatever it masks.

use harrow_ecs::PreparedQuery;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{Extractor, OneOf, RuntimeFilter, RuntimeQuery, RuntimeTerm};

use crate::common::heap::ALLOCATIONS;

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u8);

#[derive(Component)]
#[harrow(row_versions)]
struct Exact(u32);

#[kernel(OneOf<(u8, u16)>)]
fn step(me: Entity, value: &mut u32, others: Lookup<&u8>, #[extract] out: &mut Extractor<u32>) {
    *value += others.get(me).0 as u32;
    out.push(*value);
}

#[test]
fn a_warm_masked_query_allocates_nothing() {
    let mut world = World::new();
    let ids = world.spawn_n(3000, |i| (0_u32, 1_u8, 1_u16, Exact(0), Team(i as u8 % 2))).unwrap();
    ids.iter().step_by(3).for_each(|entity| world.set_enabled::<u8>(*entity, false).unwrap());
    world.query::<&u8>().update_chunk_component(|chunk| chunk.len());
    let id = world.register::<u8>();
    let mut runtime = RuntimeQuery::new(
        &world,
        &[RuntimeTerm::OptionalWrite(id)],
        &[RuntimeFilter::Disabled(id)],
    )
    .unwrap();
    let mut prepared = PreparedQuery::<&Exact, Changed<Exact>>::new(&world);
    let mut buffer = vec![0; 3000];

    let mut frame = || {
        let before = ALLOCATIONS.get();
        world.query::<(&mut Exact, &u8)>().for_each(|(mut exact, _)| exact.0 += 1);
        assert!(prepared.query_ref(&world).iter().count() >= 2000);
        for _ in world.query_ref::<&u8>().iter().take(2) {
            assert_eq!(world.query_ref::<&u8>().with_shared(Team(1)).count(), 1000);
        }
        let chunks = world.query::<&mut u8>().skip_chunks(|len: &usize| *len == 0).chunks();
        assert_eq!(chunks.map(|chunk| chunk.mask().count()).sum::<usize>(), 2000);
        let masks = runtime.chunks(&mut world).map(|mut chunk| chunk.columns().0.count());
        assert_eq!(masks.sum::<usize>(), 1000);
        assert!(world.query::<&mut u8>().get_many([ids[1], ids[2]]).is_ok());
        assert!(world.query_ref::<&u8>().get(ids[0]).is_err());
        world.run(step(&mut Extractor::new(&mut buffer)));
        assert_eq!(world.query::<&u8>().update_chunk_component(|chunk| chunk.len()), 0);
        ALLOCATIONS.get() - before
    };
    // To a new cursor everything has changed, so the second frame is the first with every mask.
    assert!(frame() + frame() > 0);
    assert_eq!([frame(), frame()], [0, 0]);
}
