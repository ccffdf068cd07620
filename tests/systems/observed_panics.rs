//! Observers hear of every change that survives a panic, and their commands are played.

use harrow_ecs::prelude::*;

use crate::common::{Drops, Tag, Tracked, panic_of};

/// A world in which each such change of a `T` spawns a `Tag`.
fn watching<T: Component>(on: On) -> World {
    let mut world = World::new();
    world.observe::<T>(on, "count", |_, _, mut commands| _ = commands.spawn(Tag));
    world
}

fn told(world: &World) -> usize {
    world.query_ref::<&Tag>().count()
}

#[test]
fn the_entities_of_a_batch_that_was_cut_short_are_told_of() {
    let mut world = watching::<u16>(On::Add);
    world.spawn(0_u16);
    panic_of(|| world.spawn_n(100, |index| (index < 40).then_some(1_u16).expect("no more")));
    assert_eq!((world.query_ref::<&u16>().count(), told(&world)), (41, 41));
}

#[test]
fn a_change_whose_drop_panics_is_told_of_before_the_panic_goes_on() {
    let drops = Drops::default();
    let mut world = watching::<u16>(On::Add);
    let entity = world.spawn(drops.track::<0>(1, true));
    let message = panic_of(|| world.insert(entity, (drops.track::<0>(2, false), 1_u16)));
    assert_eq!((message.as_str(), told(&world)), ("drop of 1", 1));

    let changes: [fn(&mut World, Entity); 4] = [
        |world, entity| world.despawn(entity).unwrap(),
        |world, _| _ = world.query::<&Tracked<0>>().despawn(),
        |world, _| _ = world.query::<()>().remove::<Tracked<0>>(),
        |world, _| world.clear(),
    ];
    for change in changes {
        let mut world = watching::<Tracked<0>>(On::Remove);
        let entity = world.spawn(drops.track::<0>(3, true));
        assert_eq!(panic_of(|| change(&mut world, entity)), "drop of 3");
        assert_eq!(told(&world), 1);
    }
}
