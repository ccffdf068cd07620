//! The parts of a frame come in their order, and commands are played where they were meant to be.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::{Producers, ScheduleBuilder, SyncPoint};

use crate::common::panic_of;

const MS: Duration = Duration::from_millis(1);

type Log = Vec<String>;

fn new_world() -> World {
    let mut world = World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap();
    world.insert_resource(Log::new());
    world
}

fn frame(schedule: &mut Schedule, world: &mut World, elapsed: Duration) -> String {
    assert!(schedule.run(world, elapsed).is_empty());
    std::mem::take(world.resource_mut::<Log>().unwrap()).join(" ")
}

fn say(name: &'static str) -> System {
    System::new(name, move |mut log: ResMut<Log>| log.push(name.to_owned()))
}

/// Logs how many entities there are.
fn count(name: &'static str) -> System {
    System::new(name, |all: Query<Entity>, mut log: ResMut<Log>| log.push(all.count().to_string()))
}

fn spawn(name: &'static str) -> System {
    System::new(name, move |mut commands: Commands| _ = commands.spawn(name))
}

fn spawned(world: &World) -> Vec<&'static str> {
    world.query_ref::<&&str>().iter().copied().collect()
}

#[test]
fn phases_run_in_their_order_and_a_users_runs_once_straight_after_its_own() {
    let [input, late, later] = ["input", "late", "later"].map(Phase::new);
    let mut world = new_world();
    let mut schedule = Schedule::builder()
        .add(Phase::PRESENTATION, say("draw"))
        .add(later, say("c"))
        .add(late, say("b"))
        .add(Phase::SIMULATION, say("tick"))
        .add(input, say("a"))
        .add(Phase::INITIALIZATION, say("start"))
        .add_phase(input, Phase::INITIALIZATION)
        .add_phase(late, Phase::SIMULATION)
        .add_phase(later, late)
        .fixed_step(MS, 8)
        .build(&mut world)
        .unwrap();
    assert_eq!(frame(&mut schedule, &mut world, 2 * MS), "start a tick tick b c draw");
}

#[test]
fn a_system_that_must_come_earlier_is_brought_forward_and_no_other_moves() {
    let mut world = new_world();
    let systems =
        [say("a"), say("b").after("e"), say("c"), say("d").before("c"), say("e"), say("f")];
    let builder = systems
        .into_iter()
        .fold(Schedule::builder(), |builder, system| builder.add(Phase::SIMULATION, system));
    let mut schedule = builder.build(&mut world).unwrap();
    assert_eq!(frame(&mut schedule, &mut world, MS), "a e b d c f");
}

/// What a counter at the end of each stretch between sync points sees, in two frames of two ticks.
fn counts(phase: Phase, spawner: System) -> [String; 2] {
    let [between, beyond] = ["between", "beyond"].map(Phase::new);
    let mut world = new_world();
    let mut schedule = Schedule::builder()
        .add_phase(between, Phase::INITIALIZATION)
        .add_phase(beyond, Phase::SIMULATION)
        .add(phase, spawner.run_if(|mut asked: Local<bool>| !std::mem::replace(&mut *asked, true)))
        .add(Phase::INITIALIZATION, count("a"))
        .add(between, count("b"))
        .add(Phase::SIMULATION, count("c"))
        .add(beyond, count("d"))
        .add(Phase::PRESENTATION, count("e"))
        .fixed_step(MS, 2)
        .build(&mut world)
        .unwrap();
    [(); 2].map(|()| frame(&mut schedule, &mut world, 2 * MS).replace(' ', ""))
}

#[test]
fn commands_are_played_at_the_first_sync_point_after_their_system() {
    for (phase, first) in [
        (Phase::INITIALIZATION, "011111"),
        (Phase::new("between"), "001111"),
        (Phase::SIMULATION, "000111"),
        (Phase::new("beyond"), "000001"),
        (Phase::PRESENTATION, "000000"),
    ] {
        assert_eq!(counts(phase, spawn("x")), [first, "111111"], "{phase:?}");
    }
}

#[test]
fn a_system_can_pick_any_of_the_five_sync_points() {
    for (point, first) in [
        (SyncPoint::END_INITIALIZATION, "011111"),
        (SyncPoint::BEGIN_SIMULATION, "001111"),
        (SyncPoint::END_SIMULATION, "000111"),
        (SyncPoint::BEGIN_PRESENTATION, "000001"),
        (SyncPoint::BEGIN_INITIALIZATION, "000000"),
    ] {
        let seen = counts(Phase::INITIALIZATION, spawn("x").play_at(point));
        assert_eq!(seen, [first, "111111"], "{point:?}");
    }
    let passed = spawn("x").play_at(SyncPoint::END_INITIALIZATION);
    assert_eq!(counts(Phase::SIMULATION, passed), ["000000", "011111"]);
}

#[test]
fn a_users_sync_point_parts_a_phase_and_systems_can_be_ordered_around_it() {
    let (middle, mut world) = (SyncPoint::new("middle"), new_world());
    let mut schedule = Schedule::builder()
        .add(Phase::SIMULATION, spawn("slow").play_at(SyncPoint::END_SIMULATION))
        .add(Phase::SIMULATION, spawn("first"))
        .add(Phase::SIMULATION, count("a"))
        .add_sync_point(Phase::SIMULATION, middle)
        .add(Phase::SIMULATION, count("b"))
        .add(Phase::SIMULATION, spawn("last"))
        .add(Phase::SIMULATION, spawn("second").before(middle))
        .build(&mut world)
        .unwrap();
    assert_eq!(frame(&mut schedule, &mut world, MS), "0 2");
    assert_eq!(spawned(&world), ["first", "second", "slow", "last"]);
}

#[test]
fn a_frame_reports_its_own_skipped_commands_with_their_system() {
    let stray = |time: Res<Time>, mut commands: Commands| {
        commands.spawn(1_u8);
        if time.frame() == 1 {
            commands.despawn(Entity::DANGLING);
        }
    };
    let mut world = new_world();
    let mut schedule = Schedule::builder()
        .add(Phase::SIMULATION, System::new("stray", stray))
        .build(&mut world)
        .unwrap();
    let [skipped] = schedule.run(&mut world, MS) else { panic!("one command is bad") };
    assert_eq!((&*skipped.source, skipped.index, skipped.command), ("stray", 1, "despawn"));
    assert!(schedule.run(&mut world, MS).is_empty());
}

fn clocks(builder: ScheduleBuilder, world: &mut World) -> Schedule {
    let clock = |time: Res<Time>, mut log: ResMut<Log>| {
        log.push(format!("{}/{}/{}", time.frame(), time.tick(), time.delta_secs()));
    };
    builder
        .add(Phase::INITIALIZATION, System::new("a", clock))
        .add(Phase::SIMULATION, System::new("b", clock))
        .add(Phase::PRESENTATION, System::new("c", clock))
        .build(world)
        .unwrap()
}

#[test]
fn without_a_fixed_step_a_frame_is_one_tick_of_its_own_length() {
    let mut world = new_world();
    let mut schedule = clocks(Schedule::builder(), &mut world);
    assert_eq!(frame(&mut schedule, &mut world, 500 * MS), "1/0/0.5 1/1/0.5 1/1/0.5");
    assert_eq!(frame(&mut schedule, &mut world, Duration::ZERO), "2/1/0 2/2/0 2/2/0");
    assert_eq!(world.resource::<Time>().unwrap().overstep_fraction(), 0.0);
}

#[test]
fn a_fixed_step_keeps_the_remainder_and_drops_whole_steps_beyond_the_limit() {
    let mut world = new_world();
    let mut schedule = clocks(Schedule::builder().fixed_step(1000 * MS, 2), &mut world);
    for (elapsed, log, overstep) in [
        (750, "1/0/0.75 1/0/0.75", 0.75),
        (250, "2/0/0.25 2/1/1 2/1/0.25", 0.0),
        (2500, "3/1/2.5 3/2/1 3/3/1 3/3/2.5", 0.5),
        (9750, "4/3/9.75 4/4/1 4/5/1 4/5/9.75", 0.25),
        (0, "5/5/0 5/5/0", 0.25),
    ] {
        assert_eq!(frame(&mut schedule, &mut world, elapsed * MS), log);
        assert_eq!(world.resource::<Time>().unwrap().overstep_fraction(), overstep);
    }
    schedule.run(&mut world, Duration::MAX);
    assert_eq!(world.resource::<Time>().unwrap().tick(), 7);
}

#[test]
fn a_new_schedule_goes_on_from_the_worlds_time() {
    let mut world = new_world();
    for log in ["1/0/1.5 1/1/1 1/1/1.5", "2/1/1.5 2/2/1 2/3/1 2/3/1.5"] {
        let mut schedule = clocks(Schedule::builder().fixed_step(1000 * MS, 4), &mut world);
        assert_eq!(frame(&mut schedule, &mut world, 1500 * MS), log);
    }
}

#[test]
fn playback_waits_for_every_producer_and_plays_them_in_the_order_they_were_started() {
    let (go, wait) = mpsc::channel();
    let mut world = new_world();
    let mut schedule = Schedule::builder()
        .add(Phase::SIMULATION, spawn("system"))
        .add(Phase::SIMULATION, count("before"))
        .add(Phase::SIMULATION, System::exclusive("go", move |_, ()| _ = go.send(())))
        .add(Phase::PRESENTATION, count("after"))
        .build(&mut world)
        .unwrap();
    let [mut first, mut second] =
        [(); 2].map(|()| schedule.producer(SyncPoint::END_SIMULATION).unwrap());
    let job = thread::spawn(move || {
        wait.recv().unwrap();
        second.commands().spawn("second");
        drop(second);
        first.commands().spawn("first");
    });
    assert_eq!(frame(&mut schedule, &mut world, MS), "0 3");
    assert_eq!(spawned(&world), ["system", "first", "second"]);
    job.join().unwrap();
    assert_eq!(frame(&mut schedule, &mut world, MS), "3 4");
}

#[test]
fn a_systems_producers_are_played_at_its_sync_point() {
    let load = |mut producers: Producers| {
        let [mut first, mut second] = [producers.start(), producers.start()];
        second.commands().spawn("second");
        thread::spawn(move || first.commands().spawn("first"));
    };
    let mut world = new_world();
    let mut schedule = Schedule::builder()
        .add(
            Phase::INITIALIZATION,
            System::new("load", load).play_at(SyncPoint::BEGIN_PRESENTATION),
        )
        .add(Phase::SIMULATION, count("before"))
        .add(Phase::PRESENTATION, count("after"))
        .build(&mut world)
        .unwrap();
    assert_eq!(frame(&mut schedule, &mut world, MS), "0 2");
    assert_eq!(spawned(&world), ["first", "second"]);
}

#[test]
fn a_job_that_panics_is_reported_and_nothing_of_it_is_played() {
    let mut world = new_world();
    let mut schedule = Schedule::builder().build(&mut world).unwrap();
    let [mut bad, mut good] =
        [(); 2].map(|()| schedule.producer(SyncPoint::BEGIN_SIMULATION).unwrap());
    let job = thread::spawn(move || {
        bad.commands().spawn("bad");
        panic!("no such file");
    });
    good.commands().spawn("good");
    drop(good);
    let [skipped] = schedule.run(&mut world, MS) else { panic!("one job failed") };
    assert_eq!(skipped.error, Error::ProducerPanicked);
    assert!(job.join().is_err());
    assert_eq!(spawned(&world), ["good"]);

    // A job may outlive its schedule.
    let mut orphan = schedule.producer(SyncPoint::BEGIN_SIMULATION).unwrap();
    drop(schedule);
    orphan.commands().spawn("orphan");
}

#[test]
fn an_exclusive_system_runs_on_the_callers_thread_with_a_host_that_is_not_send() {
    let caller = thread::current().id();
    let read = move |world: &mut World, host: &mut Rc<Cell<u32>>| {
        assert_eq!(thread::current().id(), caller);
        host.set(host.get() + world.query::<&u32>().iter().sum::<u32>());
    };
    let add = |name| System::for_each::<&mut u32, (), ()>(name, |mut n, ()| *n += 1);
    let mut world = new_world();
    world.spawn_n(10_000, |_| 0_u32).unwrap();
    let mut schedule = ScheduleBuilder::default()
        .add(Phase::SIMULATION, add("before"))
        .add(Phase::SIMULATION, System::exclusive("read", read))
        .add(Phase::SIMULATION, System::exclusive("never", read).run_if(|| false))
        .add(Phase::SIMULATION, add("after"))
        .build(&mut world)
        .unwrap();
    let mut host = Rc::default();
    (0..2).for_each(|_| _ = schedule.run_with(&mut world, &mut host, MS));
    assert_eq!(host.get(), 10_000 + 30_000);
}

#[test]
fn a_schedule_refuses_any_world_but_its_own() {
    let mut world = new_world();
    let replace = System::exclusive("replace", |world, ()| *world = World::new());
    let mut schedule =
        Schedule::builder().add(Phase::SIMULATION, replace).build(&mut world).unwrap();
    assert!(panic_of(|| schedule.run(&mut World::new(), MS).len()).contains("another world"));
    let message = panic_of(|| schedule.run(&mut world, MS).len());
    assert!(message.contains("`replace`") && message.contains("replaced the world"), "{message}");
    assert!(panic_of(|| schedule.run(&mut world, MS).len()).contains("another world"));
}

#[test]
#[cfg(feature = "threads")]
fn a_frame_inside_a_pool_of_one_thread_ends_though_its_job_is_in_that_pool() {
    let load = |mut producers: Producers| {
        let mut producer = producers.start();
        rayon::spawn(move || _ = producer.commands().spawn("terrain"));
    };
    let mut world = World::new();
    let builder = Schedule::builder().add(Phase::SIMULATION, System::new("load", load));
    let mut schedule = builder.build(&mut world).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| assert!(schedule.run(&mut world, MS).is_empty()));
    assert_eq!(spawned(&world), ["terrain"]);
}
