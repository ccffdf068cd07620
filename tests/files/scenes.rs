//! A file merged into a world that has entities.

use std::sync::{Arc, Mutex};

use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::save::{LeftOut, Load};
use harrow_ecs::testing::check_invariants;

use crate::common::heap::peak_of;
use crate::helpers::*;
use crate::sample::{self, Body, Likes, Note, Score};

#[test]
fn a_scene_loaded_twice_gives_two_copies_that_each_refer_to_themselves() {
    for file in files(&sample::world()) {
        let mut world = empty(&sample::schema());
        let natives = world.spawn_n(9, |_| "native".to_owned()).unwrap();
        world.despawn(natives[3]).unwrap();
        let copies = [(); 2].map(|()| world.load(&file, Load::scene()).unwrap());
        assert_eq!(world.len(), 8 + 2 * 5);
        let [first, second] =
            copies.map(|copy| sample::ids().map(|old| copy.resolve(old).unwrap()));
        assert!(first.iter().all(|new| !second.contains(new) && !natives.contains(new)));
        for [house, door, lamp, _, cat] in [first, second] {
            assert_eq!(world.get::<Body>(door), Ok(&sample::body(cat)));
            assert_eq!(world.is_enabled::<Body>(lamp), Ok(false));
            let note = sample::note(vec![door, cat, Entity::DANGLING, Entity::DANGLING]);
            assert_eq!(format!("{:?}", world.get::<Note>(cat).unwrap()), format!("{note:?}"));
            assert!(world.hierarchy().children(house).eq([lamp, door]));
            assert!(world.relations::<Likes>().targets(cat).eq([lamp, house]));
        }
        let stable = StableId::from_bits(sample::STABLE);
        assert_eq!(world.stable_id(first[0]), Some(stable));
        assert!(world.stable_id(second[0]).is_some_and(|other| other != stable));
        assert!(world.seed() == 1 && world.resource::<Score>().is_err());
        check_invariants(&world);
    }
}

#[test]
fn observers_see_a_whole_scene_with_its_new_ids() {
    for file in files(&sample::world()) {
        let (mut world, seen) = (sample::world(), Arc::new(Mutex::new(Vec::new())));
        let log = Arc::clone(&seen);
        world.observe::<Body>(On::Add, "log", move |world, entity, _| {
            let aim = world.get::<Body>(entity).unwrap().aim;
            assert!(world.contains(aim));
            log.lock().unwrap().push((entity, aim, world.hierarchy().parent(entity).unwrap()));
        });
        for _ in 0..2 {
            let copy = world.load(&file, Load::scene()).unwrap();
            let [house, door, lamp, _, cat] = sample::ids().map(|old| copy.resolve(old).unwrap());
            let calls = std::mem::take(&mut *seen.lock().unwrap());
            assert_eq!(calls, [(door, cat, house), (lamp, house, house)]);
        }
        world.load(&file, Load::world()).unwrap();
        assert!(seen.lock().unwrap().is_empty());
    }
}

#[test]
fn a_reference_to_an_entity_that_is_not_in_the_file_never_finds_a_stranger() {
    // A later life of a live slot, an entity that is gone, the next life of its slot, and a new slot.
    let absent = [id(0, 2), id(1, 1), id(1, 2), id(5, 1)];
    let mut source = holding(absent);
    let gone = source.spawn(());
    source.despawn(gone).unwrap();
    for file in files(&source) {
        for how in [Load::scene(), Load::world()] {
            let mut world = world_for::<[Entity; 4]>();
            world.spawn_n(8, |_| ()).unwrap();
            let holder = world.load(&file, how).unwrap().entities()[0];
            let references = world.get::<Held<[Entity; 4]>>(holder).unwrap().0;
            for _ in 0..3 {
                world.spawn_n(20, |_| ()).unwrap();
                assert!(references.iter().all(|reference| !world.contains(*reference)));
                world.clear();
            }
        }
    }
}

#[test]
fn a_scene_takes_memory_for_its_entities_and_not_for_their_numbers() {
    for slot in [60_000, 70_000, u32::MAX - 1] {
        let file = format!(r#"{{"harrow": 1, "entities": {{"{slot}v1": {{}}}}}}"#);
        let mut world = world_for::<u8>();
        world.spawn(());
        let (loaded, peak) = peak_of(|| world.load(file.as_bytes(), Load::scene()).unwrap());
        assert!(peak < 100_000, "it took {peak} bytes");
        assert_eq!(loaded.resolve(id(slot, 1)), Some(id(1, 1)));
    }
}

const FAR_APART: &str = r#"{"harrow": 1, "entities": {
    "500v3": {"components": {"it": "900000v1"}, "targets": {"harrow.child_of": "70000v1"}},
    "70000v1": {"stable_id": "000000000000000000000000000000aa"},
    "900000v1": {"components": {"it": "500v3"}, "targets": {"harrow.child_of": "70000v1"}}
}}"#;

#[test]
fn a_scene_whose_numbers_are_far_apart_keeps_its_references_edges_and_stable_ids() {
    let mut world = world_for::<Entity>();
    let loaded = world.load(FAR_APART.as_bytes(), Load::scene()).unwrap();
    let [door, house, lamp] =
        [id(500, 3), id(70_000, 1), id(900_000, 1)].map(|old| loaded.resolve(old).unwrap());
    assert_eq!([door, lamp].map(|it| world.get::<Held<Entity>>(it).unwrap().0), [lamp, door]);
    assert!(world.hierarchy().children(house).eq([door, lamp]));
    assert_eq!(world.find_stable_id(StableId::from_bits(0xaa)), Some(house));
    assert_eq!(loaded.left_out(), []);
    check_invariants(&world);
}

#[test]
fn an_error_in_a_scene_has_the_ids_of_the_file() {
    for (old, new, words) in [
        (r#""it": "500v3""#, r#""it": 5"#, "entity 900000v1, `it`"),
        (r#""it": "500v3""#, r#""other": 5"#, "entity 900000v1: the component"),
        (
            r#""70000v1": {"#,
            r#""70000v1": {"targets": {"harrow.child_of": "500v3"}, "#,
            "below 500v3",
        ),
        (r#""entities""#, r#""free": "70000v2", "entities""#, "entity 70000v2: it is listed"),
    ] {
        let file = FAR_APART.replace(old, new);
        assert_says(&refusal(&mut world_for::<Entity>(), file.as_bytes(), Load::scene()), words);
    }
}

#[test]
fn a_mistyped_reference_is_dead_and_is_listed_in_the_report() {
    let typos = [id(0, 2), id(10, 1)];
    for file in files(&holding([id(0, 1), Entity::DANGLING, typos[0], typos[1]])) {
        for how in [Load::scene(), Load::world()] {
            let mut world = world_for::<[Entity; 4]>();
            let loaded = world.load(&file, how).unwrap();
            let mut expected = typos.map(|target| LeftOut::Reference { name: "it".into(), target });
            expected.sort();
            assert_eq!(loaded.left_out(), expected);
            assert_eq!(held::<[Entity; 4]>(&world)[1..], [Entity::DANGLING; 3]);
        }
    }
}

#[test]
fn a_reference_that_the_scene_has_is_not_listed_beside_a_skipped_field() {
    #[derive(serde::Serialize, serde::Deserialize, Debug)]
    struct Aim {
        at: Entity,
    }
    let mut world = world_for::<Aim>();
    world.spawn(());
    let file = file_with(r#"{"at": "0v1", "old": 1}"#);
    let loaded = world.load(&file, Load::scene().skip_unknown()).unwrap();
    assert_eq!(loaded.left_out(), [LeftOut::Field { name: "it".into(), field: "old".into() }]);
}
