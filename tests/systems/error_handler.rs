//! A command that fails reaches the error handler once, whoever recorded it.

use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use harrow_ecs::Error;
use harrow_ecs::command::{Failure, all};
use harrow_ecs::prelude::*;
use harrow_ecs::relation::ChildOf;
use harrow_ecs::schedule::{Producers, SyncPoint};

fn watched(config: Config) -> (World, Receiver<Failure>) {
    let (mut world, (log, failures)) = (World::with_config(config).unwrap(), mpsc::channel());
    world.set_error_handler(move |failure| _ = log.send(failure));
    (world, failures)
}

/// The source and the command of each.
fn heard(failures: &Receiver<Failure>) -> Vec<String> {
    failures.try_iter().map(|it| format!("{}/{}", it.source, it.command.unwrap())).collect()
}

/// One command that fails, and one whose subject is dead.
fn blunder(entity: Entity, mut commands: Commands) {
    commands.despawn(Entity::DANGLING);
    commands.remove::<u64>(entity);
}

#[test]
fn no_memory_a_cycle_and_a_missing_component_reach_the_handler_and_a_dead_subject_does_not() {
    let (mut world, failures) = watched(Config::new().memory_limit(1 << 20));
    let [parent, child, dead] = [(); 3].map(|()| world.spawn(0_u8));
    world.set_parent(child, parent).unwrap();
    world.despawn(dead).unwrap();
    let instance = world.add_instance(parent, 1_u16).unwrap();
    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.record().unwrap();
    commands.set_parent(parent, child);
    commands.set(child, 1_u32);
    commands.insert(dead, 1_u32);
    (0..2).for_each(|_| commands.remove_instance::<u16>(parent, instance));
    (0..300).for_each(|_| _ = commands.spawn([0_u8; 4096]));
    let skipped = buffer.play(&mut world).unwrap().skipped().len();

    let errors = Vec::from_iter(failures.try_iter().map(|it| *it.error.downcast().unwrap()));
    assert_eq!(errors.len(), skipped - 2);
    assert!(matches!(
        errors[..],
        [Error::Cycle { .. }, Error::MissingComponent { .. }, Error::MemoryLimit { .. }, ..]
    ));
}

#[test]
fn the_failures_of_systems_and_producers_come_with_their_names() {
    let (mut world, failures) = watched(Config::new());
    let entity = world.spawn(0_u8);
    let job = move |mut producers: Producers| blunder(entity, producers.start().commands());
    let system = move |commands: Commands| blunder(entity, commands);
    let mut schedule = Schedule::builder()
        .add(Phase::SIMULATION, System::new("system", system))
        .add(Phase::SIMULATION, System::new("job", job))
        .add(Phase::PRESENTATION, System::new("late", system))
        .build(&mut world)
        .unwrap();
    let producer = schedule.producer(SyncPoint::END_SIMULATION).unwrap();
    let lost = std::thread::spawn(move || panic!("{producer:?} is lost"));
    assert!(lost.join().is_err());
    assert_eq!(schedule.run(&mut world, Duration::ZERO).len(), 5);
    assert_eq!(
        heard(&failures),
        ["system/remove", "job/remove", "EndSimulation/all of a producer"]
    );
    schedule.flush(&mut world);
    assert_eq!(heard(&failures), ["late/remove"]);
}

#[test]
fn an_observers_failure_comes_once_after_a_direct_change_and_after_a_command() {
    let (mut world, failures) = watched(Config::new());
    world.observe::<u8>(On::Add, "outer", |_, entity, mut commands| commands.insert(entity, 0_u16));
    world.observe::<u16>(On::Add, "inner", |_, entity, commands| blunder(entity, commands));
    world.spawn(0_u8);
    assert_eq!(heard(&failures), ["inner/remove"]);
    assert_eq!(world.take_skipped().len(), 2);

    let mut buffer = CommandBuffer::new();
    buffer.record().unwrap().spawn(0_u8);
    buffer.play(&mut world).unwrap();
    assert_eq!(heard(&failures), ["inner/remove"]);

    world.observe::<u32>(On::Add, "loop", |_, _, mut commands| _ = commands.spawn(0_u32));
    world.spawn(0_u32);
    assert_eq!(heard(&failures), ["loop/all that were left"]);
}

#[test]
#[ignore = "another test runs it, to read what it prints"]
fn blunder_for_some_frames() {
    let mut world = World::new();
    world.spawn_n(20, |_| 0_u8).unwrap();
    let system = |name| {
        System::for_each::<Entity, (), Commands>(name, |entity, mut commands| {
            commands.remove::<u32>(entity);
            blunder(entity, commands);
        })
    };
    let builder = Schedule::builder().add_all(Phase::SIMULATION, ["a", "b"].map(system));
    let mut schedule = builder.build(&mut world).unwrap();
    (0..3).for_each(|_| assert_eq!(schedule.run(&mut world, Duration::ZERO).len(), 120));
}

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "an emulator may not start the program again")]
fn the_default_handler_prints_once_for_each_system_and_cause() {
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["blunder_for_some_frames", "--ignored", "--nocapture"])
        .output();
    let printed = String::from_utf8(child.unwrap().stderr).unwrap();
    let lines = Vec::from_iter(printed.lines().filter(|line| line.starts_with("harrow: ")));
    let expected = [["`a`", "`u32`"], ["`a`", "`u64`"], ["`b`", "`u32`"], ["`b`", "`u64`"]];
    assert_eq!(lines.len(), expected.len(), "{printed}");
    for (line, names) in lines.iter().zip(expected) {
        assert!(names.iter().all(|name| line.contains(name)), "{line}");
    }
}

#[test]
fn tying_a_live_entity_to_a_dead_one_is_a_failure() {
    let (mut world, failures) = watched(Config::new());
    let [live, dead] = [(); 2].map(|()| world.spawn(0_u8));
    world.despawn(dead).unwrap();
    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.record().unwrap();
    for (source, target) in [(live, dead), (dead, live), (dead, dead)] {
        commands.set_parent(source, target);
        commands.set_parent_at(source, target, 0);
        commands.relate::<ChildOf>(source, target);
        commands.unrelate::<ChildOf>(source, target);
    }
    commands.set_parent(all::<With<u8>>(), dead);
    assert_eq!(buffer.play(&mut world).unwrap().skipped().len(), 13);
    assert_eq!(heard(&failures), ["/set_parent", "/set_parent_at", "/relate", "/set_parent"]);
}
