//! What a system's parameters give it, and what they keep from it.

use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::query::OfChunk;
use harrow_ecs::query::QueryChunk;
use harrow_ecs::{Cursor, Scratch};

use crate::common::{Tag, panic_of};

#[derive(Component, Lanes, Clone, Copy)]
struct Other(Entity);

/// Every third entity's tag is disabled, and the last hundred have none.
fn new_world() -> World {
    let config = Config::new().threads(4).parallel_rows(1).chunk_bytes(1024);
    let mut world = World::with_config(config).unwrap();
    let ids = world.spawn_n(900, |_| (1_u32, Tag)).unwrap();
    ids.iter().step_by(3).for_each(|entity| world.set_enabled::<Tag>(*entity, false).unwrap());
    world.spawn_n(100, |_| 1_u32).unwrap();
    world
}

fn build(world: &mut World, systems: impl IntoIterator<Item = System>) -> Schedule {
    let add = |builder: harrow_ecs::schedule::ScheduleBuilder, system| {
        builder.add(Phase::SIMULATION, system)
    };
    systems.into_iter().fold(Schedule::builder(), add).build(world).unwrap()
}

fn run(world: &mut World, system: System) {
    build(world, [system]).run(world, Duration::ZERO);
}

fn holding(world: &World, value: u32) -> usize {
    world.query_ref::<&u32>().iter().filter(|n| **n == value).count()
}

#[test]
fn each_local_starts_as_the_default_and_belongs_to_one_parameter() {
    let count = |mut ones: Local<u32>, mut tens: Local<u32>, mut log: ResMut<Vec<u32>>| {
        (*ones, *tens) = (*ones + 1, *tens + 10);
        log.push(*ones + *tens);
    };
    let mut world = new_world();
    world.insert_resource(Vec::<u32>::new());
    let mut schedule = build(&mut world, ["a", "b"].map(|name| System::new(name, count)));
    (0..2).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO));
    assert_eq!(world.resource::<Vec<u32>>().unwrap(), &[11, 11, 22, 22]);
}

#[test]
fn a_local_takes_rows_in_order_however_many_threads_there_are() {
    let mut world = new_world();
    let number = System::for_each::<&mut u32, (), Local<u32>>("number", |mut n, mut next| {
        *n = *next;
        *next += 1;
    });
    run(&mut world, number);
    assert!(world.query::<&u32>().iter().copied().eq(0..1000));
}

#[test]
fn scratch_is_empty_for_each_entity_and_can_be_reused_for_another_type() {
    let mut world = new_world();
    let system = System::for_each::<&mut u32, (), &mut Scratch>("lists", |mut n, scratch| {
        scratch.list().push(9_u8);
        let mut list = scratch.list();
        (0..4_u32).for_each(|item| list.push(item));
        *n = list.iter().sum();
    });
    run(&mut world, system);
    assert_eq!(holding(&world, 6), 1000);
}

#[test]
fn an_optional_resource_follows_the_world_and_a_missing_one_panics_with_both_names() {
    let copy = |from: Option<Res<u8>>, to: Option<ResMut<Option<u8>>>| {
        to.into_iter().for_each(|mut to| *to = from.map(|from| *from));
    };
    let mut world = new_world();
    let mut schedule = build(&mut world, [System::new("copy", copy)]);
    schedule.run(&mut world, Duration::ZERO);
    world.insert_resource(Some(0_u8));
    for value in [None, Some(1_u8), Some(2), None] {
        _ = world.remove_resource::<u8>();
        value.map(|value| world.insert_resource(value));
        schedule.run(&mut world, Duration::ZERO);
        assert_eq!(world.resource::<Option<u8>>(), Ok(&value));
    }
    let message = panic_of(|| run(&mut world, System::new("needy", |_: Res<i128>| {})));
    assert!(message.contains("`needy`") && message.contains("i128"), "{message}");
}

#[test]
fn a_resource_is_changed_only_by_a_system_that_writes_it() {
    let (mut world, mut cursor) = (new_world(), Cursor::new());
    world.insert_resource(0_u8);
    world.insert_resource(0_u16);
    cursor.advance(&world);
    run(&mut world, System::new("copy", |a: ResMut<u8>, mut b: ResMut<u16>| *b = u16::from(*a)));
    let since = cursor.advance(&world);
    assert!(!world.resource_changed::<u8>(since) && world.resource_changed::<u16>(since));
}

#[test]
fn each_reborrow_sees_the_same_changes_and_the_next_run_sees_none_of_its_own() {
    let twice = |mut query: Query<&mut u32, Changed<u32>>, mut log: ResMut<Vec<usize>>| {
        log.push(query.reborrow().count());
        query.reborrow().for_each(|mut n| *n += 1);
        log.push(query.count());
    };
    let mut world = new_world();
    world.insert_resource(Vec::<usize>::new());
    let mut schedule = build(&mut world, [System::new("twice", twice)]);
    (0..2).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO));
    assert_eq!(world.resource::<Vec<usize>>().unwrap(), &[1000, 1000, 0, 0]);
    assert_eq!(holding(&world, 2), 1000);
}

#[test]
fn two_queries_that_filters_keep_apart_can_be_written_at_once() {
    let swap = |on: Query<&mut u32, With<Tag>>, off: Query<&mut u32, Disabled<Tag>>| {
        on.iter().zip(off).for_each(|(mut on, mut off)| (*on, *off) = (2, 3));
    };
    let mut world = new_world();
    run(&mut world, System::new("swap", swap));
    assert_eq!([1, 2, 3].map(|value| holding(&world, value)), [400, 300, 300]);

    let sum =
        System::for_each::<&mut u32, With<Tag>, Query<&u32, Without<Tag>>>("sum", |mut n, rest| {
            *n = rest.iter().sum()
        });
    run(&mut world, sum);
    assert_eq!(holding(&world, 300 * 3 + 100), 600);
}

#[test]
fn two_queries_go_on_giving_chunks_once_only_an_enable_bit_parts_them() {
    let fill = |a: Query<&mut u32, With<u8>>, b: Query<&mut u32, Without<u8>>| {
        for (a, b) in a.chunks().zip(b.chunks()) {
            a.into_columns()[0] = b.into_columns()[0] + 6;
        }
    };
    let mut world = new_world();
    let ids = world.spawn_n(2, |_| (0_u32, 0_u8)).unwrap();
    let mut schedule = build(&mut world, [System::new("fill", fill)]);
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!(holding(&world, 7), 1);
    world.set_enabled::<u8>(ids[1], false).unwrap();
    *world.get_mut::<u32>(ids[0]).unwrap() = 0;
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!(world.get::<u32>(ids[0]), Ok(&7));
}

#[test]
fn every_way_to_slices_gives_just_its_own_rows_when_only_an_enable_bit_parts_two_queries() {
    type On<'a> = Query<'a, &'static mut u32, With<Tag>>;
    type Off<'a> = Query<'a, &'static u32, Disabled<Tag>>;
    let fill = |chunk: QueryChunk<&mut u32>| chunk.into_columns().fill(7);
    let rows = |off: Off| off.chunks().map(|chunk| chunk.len()).sum::<usize>();
    for system in [
        System::new("slices", move |mut on: On, _: Off| on.reborrow().chunks().for_each(fill)),
        System::new("slices", move |on: On, _: Off| on.par_chunks(fill)),
        System::new("slices", move |on: On, _: Off| {
            on.filter::<With<Tag>>().chunks().for_each(fill)
        }),
        System::for_each_chunk::<&mut u32, With<Tag>, Off>("slices", move |chunk, _| fill(chunk)),
        System::for_each::<&mut u32, With<Tag>, Off>("slices", move |mut n, off| {
            *n = if *n == 1 && rows(off) == 300 { 7 } else { 0 }
        }),
    ] {
        let mut world = new_world();
        run(&mut world, system);
        assert_eq!([1, 7].map(|value| holding(&world, value)), [400, 600]);
    }
}

#[test]
fn a_kernel_can_look_up_the_rows_that_an_enable_bit_keeps_it_from() {
    #[kernel(With<Tag>)]
    fn follow(leader: &Other, n: &mut u32, others: Lookup<&u32, Disabled<Tag>>) {
        *n += others.get(leader.0).0;
    }
    let mut world = new_world();
    let leader = world.query::<Entity>().filter::<Disabled<Tag>>().iter().next().unwrap();
    world.query::<&u32>().insert(Other(leader)).unwrap();
    run(&mut world, System::kernel("follow", follow));
    assert_eq!([1, 2].map(|value| holding(&world, value)), [400, 600]);
}

#[test]
fn a_kernel_can_act_on_rows_that_lie_in_its_own_blocks() {
    type Off<'a> = Lookup<'a, &'static mut u32, Disabled<Tag>>;
    #[kernel(With<Tag>)]
    fn pay(payee: &Other, n: &mut u32, #[act] others: Off) {
        others.each(n.gt(0), payee.0, |others, payee| *others.get_mut(payee).unwrap() += 1);
        *n -= 1;
    }
    let mut world = new_world();
    let payee = world.query::<Entity>().filter::<Disabled<Tag>>().iter().next().unwrap();
    world.query::<&u32>().insert(Other(payee)).unwrap();
    // Putting back the lanes that a block leaves out would undo payments.
    run(&mut world, System::kernel("pay", pay));
    assert_eq!((world.get::<u32>(payee), holding(&world, 0)), (Ok(&601), 600));
}

#[test]
fn a_filter_that_is_added_to_a_systems_query_may_ask_only_what_was_declared() {
    type HasTag = Or<(With<Tag>, Disabled<Tag>)>;
    let declared = |query: Query<&u32, HasTag>| {
        assert_eq!(query.filter::<Disabled<Tag>>().count(), 300);
    };
    run(&mut new_world(), System::new("declared", declared));
    for system in [
        System::new("nosy", |query: Query<&u32>| _ = query.filter::<With<Tag>>().count()),
        System::new("nosy", |query: Query<&u32>| _ = query.filter::<Changed<u32>>().iter()),
        System::new("nosy", |query: Query<&u32>| _ = query.filter::<With<u8>>().lookup()),
        System::new("nosy", |query: Query<&u32>| _ = query.filter::<With<u8>>().single()),
        System::new("nosy", |query: Query<&u32>| query.filter::<With<u8>>().par_for_each(|_| {})),
        System::new("nosy", |query: Query<&u32>| {
            _ = query.filter::<With<u8>>().get(Entity::DANGLING)
        }),
    ] {
        let message = panic_of(|| run(&mut new_world(), system));
        assert!(message.contains("`nosy`") && message.contains("more than this system declared"));
    }
}

#[test]
fn a_system_skips_chunks_only_by_a_chunk_component_that_it_declared() {
    let mut world = new_world();
    world.query::<&u32>().update_chunk_component(|chunk| chunk.enabled::<Tag>().is_some());
    let declared = |query: Query<(&u32, OfChunk<bool>)>| {
        assert_eq!(query.skip_chunks(|is_tagged: &bool| *is_tagged).count(), 100);
    };
    run(&mut world, System::new("declared", declared));
    let nosy = |query: Query<&u32>| _ = query.skip_chunks(|is_tagged: &bool| *is_tagged);
    assert!(panic_of(|| run(&mut world, System::new("nosy", nosy))).contains("`OfChunk<bool>`"));
}
