//! `explain` says what is fused, what runs at once and why, and a frame does as it says.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::schedule::{Param, ScheduleBuilder, SyncPoint};

fn new_world(threads: usize) -> World {
    World::with_config(Config::new().threads(threads).parallel_rows(1).chunk_bytes(1024)).unwrap()
}

fn of(systems: impl IntoIterator<Item = System>) -> ScheduleBuilder {
    let add = |builder: ScheduleBuilder, system| builder.add(Phase::SIMULATION, system);
    systems.into_iter().fold(Schedule::builder(), add)
}

fn writes<T: harrow_ecs::Mutable, P: Param>(name: &'static str) -> System {
    System::for_each::<&mut T, (), P>(name, |_, _| {})
}

/// Without the reasons for each system's place.
fn plan(builder: ScheduleBuilder, threads: usize) -> String {
    let plan = builder.build(&mut new_world(threads)).unwrap().explain();
    let is_reason = |line: &str| line.contains("was added") || line.contains("waits for");
    Vec::from_iter(plan.lines().filter(|line| !is_reason(line))).join("\n")
}

#[kernel]
fn double(n: &mut u32) {
    *n *= 2;
}

#[test]
fn a_plan_lists_phases_sync_points_waves_and_fused_groups() {
    let builder = of([
        writes::<u32, Commands>("a"),
        System::kernel("b", double),
        System::for_each_chunk::<&u32, (), ()>("c", |_, ()| {}),
        writes::<u8, ()>("d"),
        writes::<u16, ()>("e").after("d"),
        System::exclusive("f", |_, ()| {}),
        writes::<u16, Local<u8>>("g"),
    ]);
    let expected = "\
Initialization
  sync point BeginInitialization
  sync point EndInitialization
Simulation, once for each 20ms, up to 3 times
  sync point BeginSimulation
  wave 1: a + b + c
  wave 1: d
    not fused with `c`: they share no column
  wave 2: e
    not fused with `d`: they share no column
  exclusive: f
  wave 1: g
    `g` stays on one thread, for `Local`
  sync point EndSimulation, which plays a
Presentation
  sync point BeginPresentation";
    assert_eq!(plan(builder.fixed_step(Duration::from_millis(20), 3), 2), expected);
}

#[test]
fn a_plan_says_why_two_neighbours_are_not_fused() {
    let a = || writes::<u32, ()>("a");
    let looks_up = System::for_each::<&mut u8, (), Lookup<&u32>>("b", |_, _| {});
    let gated = writes::<u32, ()>("b").run_if(|_: Query<&u32>| true);
    for (builder, why) in [
        (of([a(), writes::<u32, ()>("b")]).fusion(false), "fusion is off"),
        (of([a(), System::new("b", |_: Query<&u32>| {})]), "`b` is a plain function"),
        (
            of([System::new("a", |_: Query<&mut u32>| {}), writes::<u32, ()>("b")]),
            "`a` is a plain function",
        ),
        (
            of([writes::<u32, ResMut<u8>>("a"), writes::<u32, Res<u8>>("b")]),
            "the resource or event `u8`",
        ),
        (
            of([writes::<u32, EventWriter<i8>>("a"), writes::<u32, EventReader<i8>>("b")]),
            "the resource or event `i8`",
        ),
        (of([a(), looks_up]), "one writes `u32` and one reaches that at random"),
        (of([a(), gated]), "one writes `u32` and one reaches that at random"),
    ] {
        let plan = plan(builder, 2);
        assert!(
            plan.contains("wave 2: b\n    not fused with `a`: ") && plan.contains(why),
            "{plan}"
        );
    }
}

#[test]
fn a_conflict_with_any_member_ends_a_fused_group() {
    let systems = [
        writes::<u32, Res<u8>>("a"),
        writes::<u32, Res<u8>>("b"),
        writes::<u32, ()>("c"),
        writes::<u32, ResMut<u8>>("d"),
    ];
    let plan = plan(of(systems), 1);
    assert!(plan.contains("a + b + c\n") && plan.contains("with `c`: it and `a` use"), "{plan}");
}

#[test]
fn nothing_is_fused_across_a_sync_point_or_a_phase() {
    let [first, second] = ["first", "second"].map(Phase::new);
    let builder = of([])
        .add_phase(first, Phase::SIMULATION)
        .add_phase(second, first)
        .add(first, writes::<u32, ()>("a"))
        .add_sync_point(first, SyncPoint::new("middle"))
        .add(first, writes::<u32, ()>("b"))
        .add(second, writes::<u32, ()>("c"));
    let plan = plan(builder, 1);
    let expected = "first\n  wave 1: a\n  sync point middle\n  wave 1: b\nsecond\n  wave 1: c\n";
    assert!(plan.contains(expected), "{plan}");
}

#[test]
#[cfg(feature = "threads")]
fn a_serial_system_is_fused_with_a_parallel_one_only_on_one_thread() {
    let serial: [(fn(_) -> System, _); 4] = [
        (writes::<u32, Local<u8>>, "`Local`"),
        (writes::<u32, ResMut<u8>>, "`ResMut`"),
        (writes::<u32, harrow_ecs::schedule::Producers>, "`Producers`"),
        (writes::<u32, Query<&mut u8>>, "a query that writes"),
    ];
    for (make, why) in serial {
        let [one, two] =
            [1, 2].map(|threads| plan(of([writes::<u32, ()>("a"), make("b")]), threads));
        assert!(one.contains("a + b"), "{one}");
        assert!(two.contains(&format!("{why} keeps only one of them on one thread")), "{two}");
        assert!(two.contains(&format!("`b` stays on one thread, for {why}")), "{two}");
    }
}

#[test]
fn fused_systems_take_turns_on_each_chunk() {
    for fusion in [true, false] {
        let log = Arc::new(Mutex::new(String::new()));
        let logger = |name| {
            let log = Arc::clone(&log);
            System::for_each_chunk::<&mut u32, (), ()>(name, move |_, ()| {
                log.lock().unwrap().push_str(name)
            })
        };
        let mut world = new_world(1);
        world.spawn_n(1000, |_| 0_u32).unwrap();
        let chunks = world.query::<&u32>().chunks().count();
        let builder = of([logger("a"), logger("-").run_if(|| false), logger("b")]).fusion(fusion);
        builder.build(&mut world).unwrap().run(&mut world, Duration::ZERO);
        let expected =
            if fusion { "ab".repeat(chunks) } else { "a".repeat(chunks) + &"b".repeat(chunks) };
        assert!(chunks > 2);
        assert_eq!(*log.lock().unwrap(), expected);
    }
}

#[cfg(feature = "threads")]
mod threads {
    use std::collections::HashSet;
    use std::sync::Condvar;
    use std::thread::{self, ThreadId};

    use super::*;

    /// Returns once two threads have come. The limit only turns a hang into a failure.
    fn meeting() -> impl Fn() + Clone + Send + Sync {
        let shared = Arc::new((Mutex::new(HashSet::<ThreadId>::new()), Condvar::new()));
        move || {
            let mut seen = shared.0.lock().unwrap();
            seen.insert(thread::current().id());
            shared.1.notify_all();
            let limit = Duration::from_secs(120);
            let (seen, _) =
                shared.1.wait_timeout_while(seen, limit, |seen| seen.len() < 2).unwrap();
            assert!(seen.len() >= 2, "no other thread came");
        }
    }

    #[test]
    fn the_systems_of_a_wave_run_at_once() {
        let (meet, mut world) = (meeting(), new_world(2));
        let systems = ["a", "b"].map(|name| System::new(name, meet.clone()));
        of(systems).build(&mut world).unwrap().run(&mut world, Duration::ZERO);
    }

    #[test]
    fn the_rows_of_a_system_or_a_fused_group_are_spread_over_threads() {
        for others in [vec![], vec![System::kernel("double", double)]] {
            let (meet, mut world) = (meeting(), new_world(2));
            world.spawn_n(1000, |_| 0_u32).unwrap();
            let system = System::for_each::<&u32, (), Commands>("meet", move |_, _| meet());
            let builder = of(others).add(Phase::SIMULATION, system);
            builder.build(&mut world).unwrap().run(&mut world, Duration::ZERO);
        }
    }

    #[test]
    fn few_rows_stay_on_the_callers_thread() {
        let mut world = World::with_config(Config::new().threads(2).chunk_bytes(1024)).unwrap();
        world.spawn_n(8191, |_| 0_u32).unwrap();
        let caller = thread::current().id();
        let system = System::for_each::<&u32, (), ()>("here", move |_, ()| {
            assert_eq!(thread::current().id(), caller)
        });
        of([system]).build(&mut world).unwrap().run(&mut world, Duration::ZERO);
    }
}
