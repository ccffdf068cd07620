//! What a snapshot refuses, what opts out of one, and a restore that fails or panics.

use std::any::type_name;

use harrow_ecs::prelude::*;
use harrow_ecs::save::{SaveError, Type};
use harrow_ecs::{Error, Pages};

use crate::common::panic_of;
use crate::counted::{CLONE_FUSE, CLONES, Counted, DROP_FUSE, live};
use crate::dump::Dump;
use crate::samples::*;

#[derive(Component, Default, Debug, PartialEq)]
struct Socket(u32);

#[derive(Clone, Debug, PartialEq)]
struct Window(u32);

#[track_caller]
fn undeclared(world: &mut World) -> String {
    match world.snapshot() {
        Err(SaveError::Undeclared { name, .. }) => name,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_component_that_cannot_be_cloned_is_an_error_that_names_it_while_an_entity_has_it() {
    let mut world = world();
    let entity = world.spawn(Socket(1));
    let error = SaveError::World(Error::NotClone { component: type_name::<Socket>().into() });
    assert_eq!(world.snapshot().err(), Some(error));
    world.despawn(entity).unwrap();
    assert_eq!(world.snapshot().err(), None);
}

#[test]
fn a_derived_component_keeps_its_present_value_or_comes_back_as_the_default() {
    let mut world = world_with(small(), &schema().with(Type::<Socket>::derived("socket")));
    let ids = [1, 2, 3, 4, 5].map(|n| world.spawn(Socket(n)));
    let [_, written, moved, stripped, despawned] = ids;
    let snapshot = world.snapshot().unwrap();
    world.get_mut::<Socket>(written).unwrap().0 = 20;
    world.insert(moved, Marker).unwrap();
    world.remove::<Socket>(stripped).unwrap();
    world.despawn(despawned).unwrap();
    world.spawn(Socket(6));
    world.restore(&snapshot).unwrap();
    assert_eq!(ids.map(|entity| world.get::<Socket>(entity).unwrap().0), [1, 20, 3, 0, 0]);
}

#[test]
fn a_resource_must_be_declared_and_is_rolled_back_unless_it_is_local() {
    let mut world = world();
    world.insert_resource(Window(1));
    assert_eq!(undeclared(&mut world), type_name::<Window>());
    for (schema, expected) in
        [(schema().unsaved_resource::<Window>(), 1), (schema().local::<Window>(), 2)]
    {
        world.set_schema(&schema).unwrap();
        world.insert_resource(Window(1));
        let snapshot = world.snapshot().unwrap();
        world.insert_resource(Window(2));
        world.restore(&snapshot).unwrap();
        assert_eq!(world.resource(), Ok(&Window(expected)));
    }
}

#[test]
fn events_must_be_declared_and_are_rolled_back_unless_they_are_local() {
    let mut world = world();
    let mut cursor = world.event_cursor::<Window>();
    assert_eq!(undeclared(&mut world), type_name::<Window>());
    for (schema, expected) in [(schema().events::<Window>(), 1), (schema().local::<Window>(), 2)] {
        world.set_schema(&schema).unwrap();
        world.event_writer().send(Window(1));
        let snapshot = world.snapshot().unwrap();
        world.read_events(&mut cursor);
        world.event_writer().send(Window(2));
        world.restore(&snapshot).unwrap();
        assert_eq!(*world.read_events(&mut cursor), [Window(expected)]);
    }
}

#[test]
fn a_snapshot_of_another_world_is_refused_and_outlives_its_own() {
    let [mut ours, mut theirs] = [1, 2].map(|n| {
        let mut world = world();
        world.spawn((Counted::from(n), Team::new(n)));
        world
    });
    let (dump, snapshot) = (Dump::of(&ours), theirs.snapshot().unwrap());
    drop(theirs);
    assert_eq!(ours.restore(&snapshot), Err(SaveError::ForeignSnapshot));
    dump.check(&ours, "after the refusal");
    assert_eq!(live(), 2);
    drop(snapshot);
    assert_eq!(live(), 1);
}

#[test]
fn a_restore_beyond_the_memory_limit_changes_nothing_and_works_once_there_is_room() {
    let mut world = world_with(small().pages(Pages::Heap).memory_limit(200_000), &schema());
    while world.try_spawn((Wide(1), Counted::from(1))).is_ok() {}
    let (then, snapshot) = (Dump::of(&world), world.snapshot().unwrap());
    world.clear();
    world.shrink();
    world.insert_resource(Score(2.into()));
    let first = world.spawn((Wide(2), Handle::new(7)));
    while world.try_spawn((Wide(2), Handle::new(7))).is_ok() {}

    let (now, values) = (Dump::of(&world), live());
    let error = world.restore(&snapshot).unwrap_err();
    assert!(matches!(error, SaveError::World(Error::MemoryLimit { .. })), "{error}");
    now.check(&world, "after the refusal");
    assert_eq!((*world.get::<Handle>(first).unwrap().0.number, live()), (7, values));

    world.clear();
    world.shrink();
    world.restore(&snapshot).unwrap();
    then.check(&world, "with room");
}

/// Before and after changes of each sort, in several chunks and tables.
fn before() -> (World, Vec<Entity>) {
    let mut world = world();
    let mut ids = world.spawn_n(40, |n| (Counted::new(n as u32), Wide(1))).unwrap();
    ids.extend(world.spawn_n(10, |n| (Counted::new(n as u32), Handle::new(7))).unwrap());
    world.insert_resource(Score(1.into()));
    world.set_parent(ids[1], ids[0]).unwrap();
    (world, ids)
}

fn change(world: &mut World, ids: &[Entity]) {
    world.despawn_batch(&[ids[0], ids[41]]).unwrap();
    *world.get_mut::<Counted>(ids[20]).unwrap().number = 99;
    world.insert(ids[45], Marker).unwrap();
    world.spawn_n(5, |_| (Counted::new(5), Handle::new(7))).unwrap();
    world.insert_resource(Score(2.into()));
}

#[test]
fn a_clone_that_panics_in_a_restore_or_a_snapshot_changes_nothing() {
    let (mut world, ids) = before();
    let (then, snapshot) = (Dump::of(&world), world.snapshot().unwrap());
    change(&mut world, &ids);
    let (now, values) = (Dump::of(&world), live());
    for fuse in 0..30 {
        CLONE_FUSE.set(Some(fuse));
        assert_eq!(panic_of(|| world.restore(&snapshot)), "a clone panics");
        CLONE_FUSE.set(Some(fuse));
        assert_eq!(panic_of(|| world.snapshot()), "a clone panics");
        now.check(&world, &format!("after {fuse} clones"));
        assert!(world.query_ref::<&Handle>().iter().all(|handle| *handle.0.number == 7));
        assert_eq!(live(), values);
    }
    CLONES.take();
    let later = world.snapshot().unwrap();
    assert!(CLONES.take() >= 30);
    world.restore(&snapshot).unwrap();
    then.check(&world, "with no panic");
    world.restore(&later).unwrap();
    now.check(&world, "going forward");
}

#[test]
fn a_drop_that_panics_leaves_a_restore_whole() {
    for fuse in 0.. {
        let (mut world, ids) = before();
        let (then, snapshot, values) = (Dump::of(&world), world.snapshot().unwrap(), live());
        change(&mut world, &ids);
        DROP_FUSE.set(Some(fuse));
        let restore = std::panic::AssertUnwindSafe(|| world.restore(&snapshot).unwrap());
        let panicked = std::panic::catch_unwind(restore).is_err();
        assert_eq!(DROP_FUSE.take().is_none(), panicked);
        then.check(&world, &format!("after {fuse} drops"));
        assert_eq!((*world.get::<Handle>(ids[45]).unwrap().0.number, live()), (7, values));
        if !panicked {
            assert!(fuse > 30);
            break;
        }
    }
}
