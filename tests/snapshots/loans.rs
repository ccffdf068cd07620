//! What is out of the world, or on its way into it, is never left out in silence.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use harrow_ecs::Cursor;
use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, SaveError, Schema, Type};

fn scored() -> World {
    let mut world = World::new();
    world.set_schema(&Schema::new().with(Type::<u32>::resource("score")).local::<bool>()).unwrap();
    world.insert_resource(5_u32);
    world.insert_resource(true);
    world
}

#[test]
fn a_lent_resource_is_an_error_unless_it_is_local() {
    let mut world = scored();
    let (snapshot, bytes) = (world.snapshot().unwrap(), world.to_binary().unwrap());
    let errors = |world: &mut World| {
        [
            world.snapshot().err(),
            world.to_json().err(),
            world.restore(&snapshot).err(),
            world.load(&bytes, Load::world()).err(),
        ]
    };
    let lent = world.with_resource(|world, _: &mut u32| errors(world)).unwrap();
    assert_eq!(lent, [const { Some(SaveError::Lent { name: "u32" }) }; 4]);
    assert_eq!(
        world.with_resource(|world, _: &mut bool| errors(world)).unwrap(),
        [const { None }; 4]
    );
    assert_eq!(world.resource::<u32>(), Ok(&5));
}

#[test]
fn a_restore_marks_only_the_resources_that_it_rewrote() {
    let (mut world, mut cursor) = (scored(), Cursor::new());
    let snapshot = world.snapshot().unwrap();
    for is_written in [false, true] {
        if is_written {
            *world.resource_mut::<u32>().unwrap() = 6;
        }
        cursor.advance(&world);
        world.restore(&snapshot).unwrap();
        assert_eq!(world.resource_changed::<u32>(cursor.advance(&world)), is_written);
        assert_eq!(world.resource::<u32>(), Ok(&5));
    }
}

#[test]
fn a_system_can_take_a_snapshot_only_while_no_commands_wait() {
    let (mut world, errors) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let saver = |name: &'static str| {
        let errors = Arc::clone(&errors);
        System::exclusive(name, move |world, ()| {
            errors.lock().unwrap().push(world.snapshot().err())
        })
    };
    let mut schedule = Schedule::builder()
        .add(Phase::SIMULATION, saver("before"))
        .add(
            Phase::SIMULATION,
            System::new("spawn", |mut commands: Commands| _ = commands.spawn(1_u8)),
        )
        .add(Phase::SIMULATION, saver("after"))
        .add(Phase::PRESENTATION, saver("played"))
        .build(&mut world)
        .unwrap();
    schedule.run(&mut world, Duration::ZERO);
    let waiting = SaveError::CommandsWaiting { system: "spawn".to_owned() };
    assert_eq!(*errors.lock().unwrap(), [None, Some(waiting), None]);
}
