//! A stable id finds its entity, and only that, whatever happens to the world.

use std::collections::HashSet;

use harrow_ecs::prelude::*;
use harrow_ecs::{Error, StableId};

use crate::samples::*;

#[test]
fn each_entity_keeps_an_id_of_its_own_that_finds_it() {
    let mut world = world();
    let all = world.spawn_n(2000, |_| Plain(0)).unwrap();
    assert_eq!(world.stable_id(all[0]), None);
    let ids = Vec::from_iter(all.iter().map(|entity| world.assign_stable_id(*entity).unwrap()));
    assert_eq!(HashSet::<_>::from_iter(&ids).len(), all.len());
    world.query::<&Plain>().insert(Marker).unwrap();
    for (entity, id) in all.into_iter().zip(ids) {
        assert_eq!((world.stable_id(entity), world.find_stable_id(id)), (Some(id), Some(entity)));
        assert_eq!(world.assign_stable_id(entity), Ok(id));
    }
}

#[test]
fn an_id_is_drawn_from_the_seed_and_never_one_that_is_taken() {
    let draw = |seed, taken: Option<StableId>| {
        let mut world = world_with(small().seed(seed), &schema());
        let [entity, other] = [(); 2].map(|()| world.spawn(()));
        taken.into_iter().for_each(|id| world.set_stable_id(other, id).unwrap());
        world.assign_stable_id(entity).unwrap()
    };
    let id = draw(1, None);
    assert_eq!(
        [draw(1, None), draw(2, None), draw(1, Some(id))].map(|it| it == id),
        [true, false, false]
    );
}

#[test]
fn setting_an_id_frees_the_old_one_and_refuses_that_of_another() {
    let mut world = world();
    let ([a, b], [one, two]) = ([(); 2].map(|()| world.spawn(())), [1, 2].map(StableId::from_bits));
    for id in [one, two, two] {
        world.set_stable_id(a, id).unwrap();
    }
    assert_eq!([one, two].map(|id| world.find_stable_id(id)), [None, Some(a)]);
    world.set_stable_id(b, one).unwrap();
    assert_eq!(world.set_stable_id(b, two), Err(Error::StableIdTaken { id: two, holder: a }));
    assert_eq!(world.stable_id(b), Some(one));
}

#[test]
fn every_kind_of_despawn_frees_the_id_and_a_rollback_brings_it_back() {
    let despawns: [fn(&mut World, Entity); 6] = [
        |world, entity| world.despawn(entity).unwrap(),
        |world, entity| world.despawn_batch(&[entity]).unwrap(),
        |world, _| _ = world.query::<&Plain>().despawn(),
        |world, _| world.clear(),
        |world, _| _ = world.query::<&Marker>().despawn(),
        |world, entity| {
            let owner = world.query_ref::<Entity>().filter::<With<Marker>>().single().unwrap();
            world.remove_instance::<Plain>(owner, entity).unwrap();
        },
    ];
    for despawn in despawns {
        let mut world = world();
        let owner = world.spawn(Marker);
        let entity = world.add_instance(owner, Plain(1)).unwrap();
        let id = world.assign_stable_id(entity).unwrap();
        let snapshot = world.snapshot().unwrap();
        despawn(&mut world, entity);
        let heirs = world.spawn_n(2, |_| ()).unwrap();
        assert_eq!(world.find_stable_id(id), None);
        assert_eq!([entity, heirs[0], heirs[1]].map(|it| world.stable_id(it)), [None; 3]);
        assert_eq!(world.assign_stable_id(entity), Err(Error::NoSuchEntity(entity)));
        assert_eq!(world.set_stable_id(entity, id), Err(Error::NoSuchEntity(entity)));

        world.set_stable_id(heirs[0], id).unwrap();
        world.restore(&snapshot).unwrap();
        assert_eq!((world.stable_id(entity), world.find_stable_id(id)), (Some(id), Some(entity)));
    }
}

#[test]
fn a_clone_and_its_parts_have_no_id() {
    let mut world = world();
    let [body, arm] = [1, 2].map(|n| world.spawn(Plain(n)));
    world.set_parent(arm, body).unwrap();
    let ids = [body, arm].map(|entity| world.assign_stable_id(entity).unwrap());
    let clone = world.spawn_clone(body).unwrap();
    let part = world.hierarchy().children(clone).next().unwrap();
    assert_eq!([clone, part].map(|entity| world.stable_id(entity)), [None; 2]);
    assert_eq!(ids.map(|id| world.find_stable_id(id)), [Some(body), Some(arm)]);
}

#[test]
fn a_rollback_forgets_an_id_and_draws_it_again() {
    let mut world = world();
    let entity = world.spawn(());
    let snapshot = world.snapshot().unwrap();
    let id = world.assign_stable_id(entity).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!((world.stable_id(entity), world.find_stable_id(id)), (None, None));
    assert_eq!(world.assign_stable_id(entity), Ok(id));
}

#[test]
fn an_id_is_written_and_read_as_just_32_hex_digits() {
    let (id, text) = (StableId::from_bits(0xab << 64 | 1), "00000000000000ab0000000000000001");
    assert_eq!((id.to_string(), id.to_bits()), (text.to_owned(), 0xab << 64 | 1));
    assert_eq!((text.parse(), text.to_uppercase().parse()), (Ok(id), Ok(id)));
    for bad in
        ["", &text[1..], &format!("0{text}"), &text.replacen('0', "+", 1), &text.replace('a', "g")]
    {
        assert_eq!(bad.parse::<StableId>(), Err(Error::BadStableId { text: bad.to_owned() }));
    }
}
