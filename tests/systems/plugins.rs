//! Sets and plugins.

use harrow_ecs::prelude::*;
use harrow_ecs::schedule::{ScheduleError, SyncPoint};

use crate::common::seeds;

const A: SystemSet = SystemSet::new("A");
const B: SystemSet = SystemSet::new("B");
const C: SystemSet = SystemSet::new("C");
const TICK: Phase = Phase::SIMULATION;

fn say<const LETTER: char>(mut log: ResMut<String>) {
    log.push(LETTER);
}

fn frames(builder: ScheduleBuilder, count: usize) -> String {
    let mut world = World::with_config(Config::new().threads(2).parallel_rows(1)).unwrap();
    let mut schedule = builder.add_resource(String::new()).build(&mut world).unwrap();
    (0..count).for_each(|_| _ = schedule.run(&mut world, Default::default()));
    world.remove_resource().unwrap()
}

#[test]
fn systems_run_where_their_set_is_whenever_they_were_added() {
    let builder =
        Schedule::builder().add(B, say::<'c'>).add(C, say::<'d'>).add(TICK, (A, say::<'b'>, B));
    assert_eq!(frames(builder.add(B, (C, say::<'e'>)).add(A, say::<'a'>), 1), "abcde");
}

#[test]
fn an_order_of_sets_holds_for_all_their_systems_even_through_an_empty_one() {
    let builder = Schedule::builder().add(TICK, (C.after(B), say::<'z'>, B, A.before(B)));
    let builder = builder.add(A, (say::<'a'>, say::<'b'>)).add(C, say::<'d'>);
    assert_eq!(frames(builder.add(TICK, say::<'c'>.after(A).before(say::<'d'>)), 1), "abcdz");
}

#[test]
fn what_is_brought_forward_keeps_its_place_in_its_tuple_its_set_and_among_the_sets() {
    let first = |system: System| Schedule::builder().add(TICK, system).add(A, say::<'a'>);
    assert_eq!(
        frames(first(say::<'c'>.after(B)).add(TICK, A).add(TICK, B).add(B, say::<'b'>), 1),
        "abc"
    );
    let builder =
        first(say::<'d'>.after(say::<'c'>)).add(TICK, (A, say::<'b'>, say::<'c'>, say::<'e'>));
    assert_eq!(frames(builder, 1), "abcde");
    assert_eq!(
        frames(first(say::<'c'>.after(say::<'b'>)).add(TICK, A).add(A, say::<'b'>), 1),
        "abc"
    );
}

#[test]
fn a_game_overrides_the_resources_and_states_of_its_plugins_in_either_order() {
    let own = |builder: ScheduleBuilder| builder.add_resource(7_u32).add_state(7_u32);
    for builder in [
        own(Schedule::builder()).add_plugin(Extra(1)),
        own(Schedule::builder().add_plugin(Extra(1))),
    ] {
        let mut world = World::new();
        builder.build(&mut world).unwrap();
        assert_eq!(
            (world.resource(), world.resource::<State<u32>>().unwrap().get()),
            (Ok(&7_u32), &7)
        );
    }
}

#[test]
fn random_orders_of_nested_sets_all_hold_or_are_a_cycle() {
    let mut built = 0;
    for seed in seeds(0..400) {
        let mut random = fastrand::Rng::with_seed(seed);
        // Item 0 to 2 are the sets, each in the phase or in an earlier set, and the rest are systems.
        let (sets, names) = ([A, B, C], ["A", "B", "C", "d", "e", "f", "g", "h"]);
        let homes =
            Vec::from_iter((0..8).map(|item: usize| random.usize(..=item.min(3)).checked_sub(1)));
        let rules = [(); 2].map(|()| (random.usize(..8), random.usize(..8)));
        let mut builder = Schedule::builder();
        for (item, name) in names.into_iter().enumerate() {
            let speak = (move |mut log: ResMut<String>| log.push_str(name)).named(name);
            let mut system = sets.get(item).map_or(speak, |set| set.into_system());
            for (_, later) in rules.iter().filter(|rule| rule.0 == item) {
                system = system.before(names[*later]);
            }
            builder = match homes[item] {
                Some(set) => builder.add(sets[set], system),
                None => builder.add(TICK, system),
            };
        }
        let mut world = World::new();
        match builder.add_resource(String::new()).build(&mut world) {
            Ok(mut schedule) => _ = schedule.run(&mut world, Default::default()),
            Err(ScheduleError::Cycle { .. }) => continue,
            Err(error) => panic!("{error}"),
        }
        let log = world.resource::<String>().unwrap();
        let places = |top: usize| {
            let is_inside = |item: &usize| {
                std::iter::successors(Some(*item), |it| homes[*it]).any(|it| it == top)
            };
            Vec::from_iter((3..8).filter(is_inside).map(|item| log.find(names[item]).unwrap()))
        };
        for (first, later) in rules {
            assert!(
                places(first).iter().all(|a| places(later).iter().all(|b| a < b)),
                "seed {seed}: {log}"
            );
        }
        built += usize::from(log.len() == 5);
    }
    assert!(built > 0);
}

#[test]
fn the_conditions_of_a_group_are_asked_once_and_hold_for_all_of_it() {
    let every_other = |mut calls: Local<u32>| {
        *calls += 1;
        *calls % 2 == 1
    };
    let is_short = |log: Res<String>| log.len() < 2;
    let builder = Schedule::builder().add(TICK, (A.run_if(every_other), say::<'.'>));
    let builder = builder
        .add(A, ((say::<'a'>, say::<'b'>, say::<'c'>).run_if(is_short), B.run_if(every_other)));
    let exclusive = |world: &mut World| world.resource_mut::<String>().unwrap().push('x');
    assert_eq!(frames(builder.add(B, exclusive.named("x")), 5), "abcx....x.");
}

#[test]
fn a_state_and_a_sync_point_of_a_group_are_those_of_each_system() {
    fn spawn(mut commands: Commands) {
        commands.spawn(1_u8);
    }
    fn count(all: Query<&u8>, mut log: ResMut<String>, mut state: ResMut<State<bool>>) {
        *log += &all.count().to_string();
        state.set(log.len() < 4);
    }

    let builder = Schedule::builder().add_state(true).on_enter(true, (say::<'a'>, say::<'b'>));
    let builder =
        builder.add(TICK, A.in_state(true).run_if(|| true).play_at(SyncPoint::BEGIN_SIMULATION));
    let builder = builder.add(A, spawn).add(Phase::PRESENTATION, count);
    assert_eq!(frames(builder, 4), "ab0122");
}

#[test]
fn mistakes_with_sets_are_errors_that_name_them() {
    let error = |builder: ScheduleBuilder| builder.build(&mut World::new()).unwrap_err();
    let unplaced = error(Schedule::builder().add(A, say::<'a'>));
    assert_eq!(unplaced, ScheduleError::UnplacedSet { set: "A", system: "say<'a'>".into() });
    assert!(matches!(
        error(Schedule::builder().add(A, B).add(B, A)),
        ScheduleError::UnplacedSet { .. }
    ));
    assert_eq!(
        error(Schedule::builder().add(TICK, (A, A))),
        ScheduleError::DuplicateName("A".into())
    );
    let cycle = error(Schedule::builder().add(TICK, (A.after(B), B.after(A))));
    assert_eq!(cycle, ScheduleError::Cycle { systems: vec!["A".into(), "B".into()] });
    assert!(matches!(
        error(Schedule::builder().add(TICK, A.in_state(1))),
        ScheduleError::MissingState { .. }
    ));
}

struct Base;

impl<H> Plugin<H> for Base {
    const NAME: &str = "base";

    fn build(self, builder: ScheduleBuilder<H>) -> ScheduleBuilder<H> {
        builder.add(TICK, (A, say::<'b'>.named("speak"))).add_setup(|world| {
            world.observe::<u8>(On::Add, "copy", |_, _, mut commands| _ = commands.spawn(1_u16));
        })
    }
}

struct Extra(u32);

impl Plugin for Extra {
    const NAME: &str = "extra";

    fn build(self, builder: ScheduleBuilder) -> ScheduleBuilder {
        let systems = (say::<'e'>.named("speak"), say::<'f'>.before("speak").after("base::speak"));
        builder
            .add_plugin(Base)
            .add_resource(self.0)
            .add_state(self.0)
            .add(TICK, systems)
            .add(A, say::<'a'>)
    }
}

#[test]
fn plugins_share_what_they_need_and_keep_their_names_apart() {
    let builder = || {
        Schedule::builder()
            .add_plugin(Extra(1))
            .add_plugin(Base)
            .add(TICK, say::<'m'>.named("speak"))
    };
    assert_eq!(frames(builder(), 1), "abfem");
    let plan = builder().build(&mut World::new()).unwrap().explain();
    let line =
        |name: &str| plan.lines().find(|it| it.contains(&format!("`{name}` was"))).expect(&plan);
    assert!(
        line("extra::say<'a'>").contains(file!()) && line("extra::say<'a'>").ends_with(", in `A`")
    );
    assert!(line("extra::say<'f'>").ends_with("brought forward to come before `extra::speak`"));
    assert!(plan.contains("waits for `base::speak`: one of them writes `String`"), "{plan}");

    let twice = builder().add_plugin(Extra(2)).build(&mut World::new());
    assert!(matches!(twice, Err(ScheduleError::DuplicatePlugin { plugin: "extra", .. })));
}

#[test]
fn a_rebuild_keeps_the_resources_and_adds_no_observer_twice() {
    let mut world = World::new();
    for value in [1, 2] {
        let each = (0..=value)
            .fold(Schedule::builder(), |all, _| all.add_setup(|world| _ = world.spawn(true)));
        each.add_plugin(Extra(value)).build(&mut world).unwrap();
    }
    world.spawn(1_u8);
    let counts = [world.query_ref::<&u16>().count(), world.query_ref::<&bool>().count()];
    assert_eq!((world.resource::<u32>(), counts), (Ok(&1), [1, 2]));
}

#[test]
fn a_build_that_is_refused_runs_no_setup_and_a_setup_that_fails_says_where_it_was_added() {
    let mut world = World::new();
    assert!(Schedule::builder().add_resource(1_u32).add(A, say::<'a'>).build(&mut world).is_err());
    let failed =
        Schedule::builder().add_setup(|world| world.resource::<u32>().map(drop)).build(&mut world);
    let error = failed.unwrap_err().to_string();
    assert!(error.contains(file!()) && error.contains("no resource `u32`"), "{error}");
}
