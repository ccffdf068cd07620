//! Conditions and states decide which systems run, and what those have missed.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleBuilder;

use crate::common::panic_of;

type Log = Vec<String>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Screen {
    Menu,
    Level,
    Credits,
}

fn start(builder: ScheduleBuilder) -> (Schedule, World) {
    let mut world = World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap();
    world.insert_resource(Log::new());
    (builder.build(&mut world).unwrap(), world)
}

fn frame(schedule: &mut Schedule, world: &mut World) -> String {
    schedule.run(world, Duration::ZERO);
    std::mem::take(world.resource_mut::<Log>().unwrap()).join(" ")
}

fn say(name: &'static str) -> System {
    System::new(name, move |mut log: ResMut<Log>| log.push(name.to_owned()))
}

fn go(world: &mut World, screen: Screen) {
    world.resource_mut::<State<Screen>>().unwrap().set(screen);
}

/// Logs the events and the number of changes that it has not seen.
fn catch_up() -> System {
    let log = |events: EventReader<u8>, changed: Query<(), Changed<u8>>, mut log: ResMut<Log>| {
        log.push(format!("{:?} {}", &*events, changed.count()));
    };
    System::new("catch up", log)
}

#[test]
fn conditions_are_asked_in_order_until_one_is_false() {
    let asked = Arc::new(AtomicU32::new(0));
    let counter = Arc::clone(&asked);
    let system = say("ran")
        .run_if(|time: Res<Time>| time.frame().is_multiple_of(2))
        .run_if(move || counter.fetch_add(1, Ordering::Relaxed) > 0);
    let (mut schedule, mut world) = start(Schedule::builder().add(Phase::SIMULATION, system));
    assert_eq!([(); 4].map(|()| frame(&mut schedule, &mut world)), ["", "", "", "ran"]);
    assert_eq!(asked.load(Ordering::Relaxed), 2);
}

#[test]
fn a_condition_sees_what_the_system_before_it_wrote() {
    let add = |name| System::for_each::<&mut u32, (), ()>(name, |mut n, ()| *n += 1);
    let all_odd = |all: Query<&u32>| all.iter().all(|n| n % 2 == 1);
    let builder = Schedule::builder()
        .add(Phase::SIMULATION, add("a"))
        .add(Phase::SIMULATION, add("b").run_if(all_odd));
    let (mut schedule, mut world) = start(builder);
    world.spawn_n(9000, |_| 0_u32).unwrap();
    frame(&mut schedule, &mut world);
    assert!(world.query::<&u32>().iter().all(|n| *n == 2));
}

#[test]
fn a_condition_has_changes_and_events_of_its_own() {
    let system = catch_up().run_if(|changed: Query<(), Changed<u8>>, events: EventReader<u8>| {
        changed.count() + events.len() > 0
    });
    let (mut schedule, mut world) = start(Schedule::builder().add(Phase::SIMULATION, system));
    world.spawn(0_u8);
    assert_eq!([(); 2].map(|()| frame(&mut schedule, &mut world)), ["[] 1", ""]);
    world.event_writer().send(7_u8);
    assert_eq!([(); 2].map(|()| frame(&mut schedule, &mut world)), ["[7] 0", ""]);
}

#[test]
fn changes_and_events_wait_for_a_system_whose_condition_is_false() {
    let system = catch_up().run_if(|time: Res<Time>| time.frame() != 2);
    let (mut schedule, mut world) = start(Schedule::builder().add(Phase::SIMULATION, system));
    assert_eq!(frame(&mut schedule, &mut world), "[] 0");
    world.spawn(0_u8);
    world.event_writer().send(7_u8);
    assert_eq!([(); 3].map(|()| frame(&mut schedule, &mut world)), ["", "[7] 1", "[] 0"]);
}

#[test]
fn events_pass_by_a_system_whose_state_is_off_even_behind_a_false_condition() {
    let system = catch_up().run_if(|time: Res<Time>| time.frame() > 1).in_state(Screen::Level);
    let builder = Schedule::builder().add_state(Screen::Menu).add(Phase::SIMULATION, system);
    let (mut schedule, mut world) = start(builder);
    world.spawn(0_u8);
    world.event_writer().send(1_u8);
    assert_eq!(frame(&mut schedule, &mut world), "");
    go(&mut world, Screen::Level);
    world.event_writer().send(2_u8);
    assert_eq!(frame(&mut schedule, &mut world), "[] 1");
    world.event_writer().send(3_u8);
    assert_eq!(frame(&mut schedule, &mut world), "[3] 0");
}

fn screens() -> ScheduleBuilder {
    Schedule::builder()
        .add(Phase::INITIALIZATION, say("menu").in_state(Screen::Menu))
        .add(Phase::PRESENTATION, say("level").in_state(Screen::Level))
        .on_enter(Screen::Level, say("+level"))
        .on_enter(Screen::Menu, say("+menu"))
        .on_exit(Screen::Level, say("-level"))
        .on_exit(Screen::Menu, say("-menu"))
        .add_state(Screen::Menu)
}

#[test]
fn a_change_of_state_exits_the_old_value_and_enters_the_new_one_once() {
    let (mut schedule, mut world) = start(screens());
    for (requests, log) in [
        (&[][..], "+menu menu"),
        (&[], "menu"),
        (&[Screen::Menu], "menu"),
        (&[Screen::Credits, Screen::Level], "-menu +level level"),
        (&[Screen::Menu, Screen::Level], "level"),
        (&[Screen::Credits], "-level"),
        (&[Screen::Menu], "+menu menu"),
    ] {
        requests.iter().for_each(|screen| go(&mut world, *screen));
        assert_eq!(frame(&mut schedule, &mut world), log);
    }
}

#[test]
fn a_request_waits_for_the_next_frame_even_if_an_enter_system_makes_it() {
    let skip = |mut screen: ResMut<State<Screen>>| screen.set(Screen::Level);
    let (mut schedule, mut world) =
        start(screens().on_enter(Screen::Menu, System::new("skip", skip)));
    assert_eq!(frame(&mut schedule, &mut world), "+menu menu");
    assert_eq!(frame(&mut schedule, &mut world), "-menu +level level");
}

#[test]
fn exit_and_enter_systems_see_their_own_value_and_the_commands_before_them() {
    let look = |screen: Res<State<Screen>>,
                all: Query<Entity>,
                mut log: ResMut<Log>,
                mut commands: Commands| {
        log.push(format!("{:?}:{}", screen.get(), all.count()));
        commands.spawn(0_u8);
    };
    let builder = Schedule::builder()
        .add_state(Screen::Menu)
        .add(Phase::INITIALIZATION, System::new("start", look).in_state(Screen::Level))
        .add(Phase::PRESENTATION, System::new("draw", look).in_state(Screen::Menu))
        .on_enter(Screen::Level, System::new("enter", look))
        .on_exit(Screen::Menu, System::new("exit", look));
    let (mut schedule, mut world) = start(builder);
    assert_eq!(frame(&mut schedule, &mut world), "Menu:0");
    go(&mut world, Screen::Level);
    assert_eq!(frame(&mut schedule, &mut world), "Menu:1 Level:2 Level:3");
}

#[test]
fn two_types_of_state_change_on_their_own() {
    let both = say("both").in_state(Screen::Menu).in_state(true);
    let builder =
        screens().add_state(false).on_enter(true, say("+true")).add(Phase::SIMULATION, both);
    let (mut schedule, mut world) = start(builder);
    assert_eq!(frame(&mut schedule, &mut world), "+menu menu");
    world.resource_mut::<State<bool>>().unwrap().set(true);
    assert_eq!(frame(&mut schedule, &mut world), "+true menu both");
    go(&mut world, Screen::Credits);
    assert_eq!(frame(&mut schedule, &mut world), "-menu");
}

#[test]
fn a_world_keeps_its_state_for_a_new_schedule() {
    let (mut schedule, mut world) = start(screens());
    frame(&mut schedule, &mut world);
    go(&mut world, Screen::Level);
    frame(&mut schedule, &mut world);
    let mut second = screens().build(&mut world).unwrap();
    assert_eq!(frame(&mut second, &mut world), "level");
}

#[test]
fn a_change_of_state_that_a_panic_cut_short_is_finished_by_the_next_frame() {
    let fail_once = |name| {
        System::new(name, |mut failed: Local<bool>| assert!(std::mem::replace(&mut *failed, true)))
    };
    let builder = screens()
        .on_exit(Screen::Menu, fail_once("leave").before("-menu"))
        .on_enter(Screen::Level, fail_once("load").before("+level"));
    let (mut schedule, mut world) = start(builder);
    frame(&mut schedule, &mut world);
    go(&mut world, Screen::Level);
    assert!(panic_of(|| frame(&mut schedule, &mut world)).contains("`leave`"));
    assert!(panic_of(|| frame(&mut schedule, &mut world)).contains("`load`"));
    assert_eq!(frame(&mut schedule, &mut world), "-menu +level level");
}
