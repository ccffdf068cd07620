//! A schedule that can't be run is refused when it is built, with the names of its systems.

use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::query::OneOf;
use harrow_ecs::schedule::{Producers, ScheduleBuilder, ScheduleError, SyncPoint};

fn idle(name: &'static str) -> System {
    System::new(name, || {})
}

fn of(systems: impl IntoIterator<Item = System>) -> ScheduleBuilder {
    let add = |builder: ScheduleBuilder, system| builder.add(Phase::SIMULATION, system);
    systems.into_iter().fold(Schedule::builder(), add)
}

/// The error, whose message has each of the names.
#[track_caller]
fn refusal(builder: ScheduleBuilder, names: &[&str]) -> ScheduleError {
    let mut world = World::new();
    let error = builder.build(&mut world).unwrap_err();
    assert!(names.iter().all(|name| error.to_string().contains(name)), "{error}");
    assert!(world.resource::<Time>().is_err());
    error
}

#[kernel]
fn copy(me: Entity, value: &mut u8, others: Lookup<&u8>) {
    *value = others.get(me).0;
}

#[test]
fn parameters_that_would_alias_are_refused() {
    type Tagged<'a> = Query<'a, &'static mut u8, With<u16>>;
    type Untagged<'a> = Query<'a, &'static mut u8, Without<u16>>;
    for (what, system) in [
        ("u8", System::new("greedy", |_: Query<(&mut u8, &u8)>| {})),
        ("u8", System::new("greedy", |_: Query<&mut u8>, _: Query<&u8>| {})),
        ("u8", System::new("greedy", |_: Lookup<&u8>, _: Query<Option<&mut u8>>| {})),
        ("u8", System::new("greedy", |_: Tagged, _: Query<&u8, With<u32>>| {})),
        ("u8", System::new("greedy", |_: Tagged, _: Untagged, _: Tagged| {})),
        // The switch could move a row from one query to the other.
        ("u8", System::new("greedy", |_: Tagged, _: Untagged, _: Query<&mut Enabled<u16>>| {})),
        ("u8", System::new("greedy", |_: Res<u8>, _: ResMut<u8>| {})),
        ("u8", System::new("greedy", |_: Option<ResMut<u8>>, (_,): (ResMut<u8>,)| {})),
        ("u8", System::new("greedy", |_: EventReader<u8>, _: EventWriter<u8>| {})),
        ("u8", System::new("greedy", |_: EventWriter<u8>, _: EventWriter<u8>| {})),
        ("Commands", System::new("greedy", |_: Commands, _: Commands| {})),
        ("Commands", System::new("greedy", |_: Commands, _: Producers, _: Commands| {})),
        ("u8", System::for_each::<&mut u8, (), Lookup<&u8>>("greedy", |_, _| {})),
        ("u8", System::for_each::<&u8, (), Query<&mut u8>>("greedy", |_, _| {})),
        ("u8", System::for_each::<&mut u8, (), Query<(), Changed<u8>>>("greedy", |_, _| {})),
        (
            "u8",
            System::for_each_chunk::<&mut Enabled<u8>, (), Query<(), With<u8>>>(
                "greedy",
                |_, _| {},
            ),
        ),
        ("u8", System::kernel("greedy", copy)),
    ] {
        let expected = ScheduleError::Conflict { system: "greedy".into(), what: what.into() };
        assert_eq!(refusal(of([idle("fine"), system]), &["greedy", what]), expected);
    }
}

#[test]
fn a_bit_that_the_system_switches_need_not_be_the_same_twice_in_one_filter() {
    // That rules out a `u32`, unless another thread switches the `u16` between the two looks at it.
    type First<'a> = Query<'a, &'static mut u8, (With<u16>, OneOf<(u16, u32)>)>;
    type Second<'a> = Query<'a, &'static mut u8, With<u32>>;
    of([System::new("apart", |_: First, _: Second| {})]).build(&mut World::new()).unwrap();
    let racy = System::new("racy", |_: First, _: Second, _: Query<&mut Enabled<u16>>| {});
    let expected = ScheduleError::Conflict { system: "racy".into(), what: "u8".into() };
    assert_eq!(refusal(of([racy]), &["racy", "u8"]), expected);
}

#[test]
fn parameters_that_cannot_alias_are_accepted() {
    let systems = [
        System::new("reads", |_: Query<&u8>, _: Lookup<&u8>, _: Res<u8>, _: Res<u8>| {}),
        System::new("kinds", |_: Query<&mut u8>, _: ResMut<u8>, _: EventWriter<u8>| {}),
        System::new("filter", |_: Query<&mut u8>, _: Query<Entity, Changed<u8>>| {}),
        System::new("apart", |_: Query<(&mut u8, &u16)>, _: Query<&mut u8, Without<u16>>| {}),
        System::new("gated", |_: ResMut<u8>| {}).run_if(|_: Res<u8>| true),
    ];
    of(systems).build(&mut World::new()).unwrap();
}

#[test]
fn a_condition_that_writes_or_records_is_refused() {
    let exclusive = System::exclusive("gated", |_, ()| {});
    for (what, system) in [
        ("u8", idle("gated").run_if(|_: ResMut<u8>| true)),
        ("u8", idle("gated").run_if(|| true).run_if(|_: Query<&mut u8>| true)),
        ("u8", idle("gated").run_if(|_: Query<&mut Enabled<u8>>| true)),
        ("u8", idle("gated").run_if(|_: EventWriter<u8>| true)),
        ("Producers", idle("gated").run_if(|_: Producers| true)),
        ("Commands", exclusive.run_if(|_: Commands| true)),
    ] {
        let expected = ScheduleError::ConditionWrites { system: "gated".into(), what: what.into() };
        assert_eq!(refusal(of([system]), &["gated", what]), expected);
    }
}

#[test]
fn a_cycle_is_refused_with_its_members_in_order_and_no_others() {
    let ring = [
        idle("tail").after("a"),
        idle("a").before("b"),
        idle("b"),
        idle("c").after("b").before("a"),
    ];
    let late = of([idle("a")]).add(Phase::PRESENTATION, idle("b").before("a"));
    for (builder, names) in [
        (of(ring), &["a", "b", "c"][..]),
        (of([idle("a").after("a")]), &["a"]),
        (late, &["a", "b"]),
        (of([idle("a").after(SyncPoint::END_SIMULATION)]), &["EndSimulation", "a"]),
        (of([idle("a").before(SyncPoint::BEGIN_SIMULATION)]), &["BeginSimulation", "a"]),
    ] {
        let ScheduleError::Cycle { mut systems } = refusal(builder, names) else { panic!() };
        let first = systems.iter().position(|name| name == names[0]).unwrap();
        systems.rotate_left(first);
        assert_eq!(systems, names);
    }
}

#[test]
fn a_name_that_is_used_twice_is_refused() {
    let own = Phase::new("twin");
    for (builder, name) in [
        (of([idle("twin")]).add(Phase::PRESENTATION, idle("twin")), "twin"),
        (of([idle("twin")]).add_sync_point(Phase::SIMULATION, SyncPoint::new("twin")), "twin"),
        (of([]).add_sync_point(Phase::SIMULATION, SyncPoint::END_SIMULATION), "EndSimulation"),
        (of([]).add_phase(own, Phase::SIMULATION).add_phase(own, Phase::PRESENTATION), "twin"),
        (of([]).add_phase(Phase::SIMULATION, Phase::PRESENTATION), "Simulation"),
    ] {
        assert_eq!(refusal(builder, &[name]), ScheduleError::DuplicateName(name.into()));
    }
}

#[test]
fn a_name_that_the_schedule_lacks_is_refused() {
    let (point, phase) = (SyncPoint::new("ghost"), Phase::new("ghost"));
    for builder in [
        of([idle("lost").before("ghost")]),
        of([idle("lost").after(point)]),
        of([idle("lost").play_at(point)]),
        of([]).add(phase, idle("lost")),
        of([]).add_sync_point(phase, SyncPoint::new("lost")),
        of([]).add_phase(Phase::new("lost"), phase),
    ] {
        let expected = ScheduleError::UnknownName { by: "lost".into(), name: "ghost".into() };
        assert_eq!(refusal(builder, &["lost", "ghost"]), expected);
    }
    let error = of([]).build(&mut World::new()).unwrap().producer(point).unwrap_err();
    assert!(matches!(error, ScheduleError::UnknownName { name, .. } if name == "ghost"));
}

#[test]
fn a_state_that_was_not_added_is_refused() {
    for builder in [
        of([idle("lost").in_state(1_u8)]),
        of([]).on_enter(1_u8, idle("lost")),
        of([]).add_state(1_u16).on_exit(1_u8, idle("lost")),
    ] {
        let expected = ScheduleError::MissingState { system: "lost".into(), state: "u8" };
        assert_eq!(refusal(builder, &["lost", "u8", "add_state"]), expected);
    }
}

#[test]
fn a_fixed_step_that_could_never_run_is_refused() {
    for (step, most) in [(Duration::ZERO, 1), (Duration::from_secs(1), 0)] {
        assert_eq!(refusal(of([]).fixed_step(step, most), &[]), ScheduleError::EmptyStep);
    }
}
