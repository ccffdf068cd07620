//! A file merged into a world that has entities.

use std::sync::{Arc, Mutex};

use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::save::Load;
use harrow_ecs::testing::check_invariants;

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
