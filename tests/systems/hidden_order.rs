//! A system can't reach, by a side door, what depends on threads, levels or fusion.

use std::sync::Arc;
use std::time::Duration;

use harrow_ecs::Kernel;
use harrow_ecs::prelude::*;
use harrow_ecs::storage::Removals;

use crate::common::{Tag, panic_of};

fn eager(threads: usize) -> World {
    World::with_config(Config::new().threads(threads).parallel_rows(1)).unwrap()
}

fn schedule<const N: usize>(world: &mut World, systems: [System; N]) -> Schedule {
    Schedule::builder().add_all(Phase::SIMULATION, systems).build(world).unwrap()
}

#[test]
fn a_kernel_leaves_alone_a_row_of_its_block_that_another_parameter_borrows() {
    #[kernel(With<Tag>)]
    fn bump(value: &mut u32, #[act] other: Mut<u32>) {
        other.each(value.ge(0), *value, |other, _| **other += 1);
    }
    fn make(others: Query<&mut u32, Without<Tag>>) -> impl Kernel {
        bump(others.single().unwrap())
    }
    let mut world = eager(1);
    let tagged = world.spawn_n(4, |_| (0_u32, Tag)).unwrap();
    let other = world.spawn(0_u32);
    let mut schedule = schedule(&mut world, [System::kernel("bump", make)]);
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!(world.get::<u32>(other), Ok(&4));

    world.despawn(other).unwrap();
    world.set_enabled::<Tag>(tagged[1], false).unwrap();
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!(world.get::<u32>(tagged[1]), Ok(&3));
}

#[test]
fn a_parallel_loop_goes_in_order_if_another_query_sees_its_switches() {
    #[derive(Component)]
    struct Before(Entity);

    fn topple(dominoes: Query<(&mut Enabled<Tag>, &Before)>, standing: Lookup<(), With<Tag>>) {
        dominoes.par_for_each(|(mut up, before)| up.set(standing.contains(before.0)));
    }
    let mut world = eager(4);
    let mut before = Entity::DANGLING;
    for _ in 0..20_000 {
        before = world.spawn((Tag, Before(before)));
    }
    schedule(&mut world, [System::new("topple", topple)]).run(&mut world, Duration::ZERO);
    assert_eq!(world.query_ref::<&Tag>().count(), 0);
}

#[test]
fn a_system_waits_for_the_writer_of_a_component_that_only_its_filter_names() {
    let mut world = eager(2);
    let write = System::new("write", |_: Query<&mut u8>| {});
    let ask = System::for_each_chunk::<&u32, With<u8>, ()>("ask", |_, ()| {});
    let plan = schedule(&mut world, [write, ask]).explain();
    assert!(plan.contains("wave 2: ask"), "{plan}");
}

#[test]
fn systems_that_a_panic_cuts_short_see_their_changes_and_events_again() {
    for (fusion, threads) in [(false, 1), (true, 1), (false, 2), (true, 2)] {
        let mut world = eager(threads);
        world.spawn_n(10, |_| 0_u32).unwrap();
        let first = System::for_each::<&u32, Added<u32>, Commands>("first", |_, mut commands| {
            commands.spawn(1_u8);
        });
        let boom =
            System::for_each::<&u32, (), Res<Time>>("boom", |_, time| assert!(time.frame() > 1));
        let last = System::for_each::<&u32, Added<u32>, (EventReader<i16>, Commands)>(
            "last",
            |_, (events, mut commands)| events.iter().for_each(|event| _ = commands.spawn(*event)),
        );
        let builder = Schedule::builder().fusion(fusion);
        let builder = [first, boom, last]
            .into_iter()
            .fold(builder, |all, one| all.add(Phase::SIMULATION, one));
        let mut schedule = builder.build(&mut world).unwrap();
        world.event_writer().send(7_i16);
        assert!(panic_of(|| schedule.run(&mut world, Duration::ZERO).len()).contains("`boom`"));
        for _ in 0..2 {
            schedule.run(&mut world, Duration::ZERO);
            assert_eq!(
                (world.query_ref::<&u8>().count(), world.query_ref::<&i16>().count()),
                (10, 10)
            );
        }
    }
}

#[test]
fn events_pass_by_the_condition_of_a_system_whose_state_is_off() {
    let mut world = eager(1);
    let system = System::new("react", |mut commands: Commands| _ = commands.spawn(Tag));
    let system = system.run_if(|events: EventReader<Arc<()>>| !events.is_empty()).in_state(true);
    let builder = Schedule::builder().add_state(false).add(Phase::SIMULATION, system);
    let mut schedule = builder.build(&mut world).unwrap();
    let event = Arc::new(());
    for _ in 0..100 {
        world.event_writer().send(Arc::clone(&event));
        schedule.run(&mut world, Duration::ZERO);
    }
    assert_eq!(Arc::strong_count(&event), 2);
    world.resource_mut::<State<bool>>().unwrap().set(true);
    schedule.run(&mut world, Duration::ZERO);
    assert!(world.is_empty());
}

#[test]
fn a_system_reads_each_removal_once() {
    let mut world = eager(1);
    let entity = world.spawn(Tag);
    world.insert_resource(Vec::<Entity>::new());
    let note = |gone: &mut Removals<Tag>, mut seen: ResMut<Vec<Entity>>| seen.extend(gone.read());
    let mut schedule = schedule(&mut world, [System::new("note", note)]);
    world.despawn(entity).unwrap();
    for _ in 0..2 {
        schedule.run(&mut world, Duration::ZERO);
        assert_eq!(world.resource(), Ok(&vec![entity]));
    }
}

#[test]
fn a_slice_leaves_out_the_rows_that_a_kernel_looks_up() {
    #[kernel]
    fn peek(me: Entity, others: Lookup<&u32, Without<Tag>>, #[act] _slice: &mut [u32]) {
        others.get(me);
    }
    fn make(tagged: Query<&mut u32, With<Tag>>) -> impl Kernel {
        let slice = tagged.chunks().next().unwrap().into_columns();
        slice.fill(7);
        peek(slice)
    }
    let mut world = eager(1);
    let tagged = world.spawn_n(4, |_| (0_u32, Tag)).unwrap();
    world.set_enabled::<Tag>(tagged[1], false).unwrap();
    let mut schedule = schedule(&mut world, [System::kernel("peek", make)]);
    schedule.run(&mut world, Duration::ZERO);
    assert!(tagged.iter().map(|id| *world.get::<u32>(*id).unwrap()).eq([7, 0, 0, 0]));
}

#[test]
fn rows_stay_on_one_thread_if_another_query_can_ask_for_their_versions() {
    let mut world = eager(4);
    world.spawn_n(20_000, |_| 0_u32).unwrap();
    let caller = std::thread::current().id();
    let system =
        System::for_each::<&mut u32, (), Query<Entity, With<u32>>>("write", move |mut value, _| {
            *value = u32::from(std::thread::current().id() == caller);
        });
    schedule(&mut world, [system]).run(&mut world, Duration::ZERO);
    assert_eq!(world.query_ref::<&u32>().iter().sum::<u32>(), 20_000);
}

#[test]
fn a_panic_loses_neither_removals_nor_the_event_that_a_condition_saw() {
    let mut world = eager(1);
    let entity = world.spawn(Tag);
    let note = |gone: &mut Removals<Tag>, time: Res<Time>, mut commands: Commands| {
        gone.read().iter().for_each(|entity| _ = commands.spawn(entity.to_bits()));
        assert!(time.frame() > 1);
    };
    let system = System::new("note", note).run_if(|events: EventReader<u8>| !events.is_empty());
    let mut schedule = schedule(&mut world, [system]);
    world.despawn(entity).unwrap();
    world.event_writer().send(0_u8);
    panic_of(|| schedule.run(&mut world, Duration::ZERO).len());
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!(world.query_ref::<&u64>().single(), Ok(&entity.to_bits()));
}

#[test]
fn a_chunk_tells_a_system_only_of_the_components_that_its_query_names() {
    fn ask(chunk: harrow_ecs::query::QueryChunk<'_, &u32>) {
        assert!(chunk.changed::<u32>() && chunk.enabled::<Tag>().is_some());
    }
    fn systems<F: harrow_ecs::query::Filter>() -> [System; 3] {
        [
            System::new("chunks", |all: Query<&u32, F>| all.chunks().for_each(ask)),
            System::new("parallel", |all: Query<&u32, F>| all.par_chunks(ask)),
            System::for_each_chunk::<&u32, F, ()>("each", |chunk, ()| ask(chunk)),
        ]
    }
    let run = |system| {
        let mut world = World::new();
        world.spawn((1_u32, Tag));
        let builder = Schedule::builder().add(Phase::SIMULATION, system);
        builder.build(&mut world).unwrap().run(&mut world, Default::default());
    };
    systems::<With<Tag>>().into_iter().for_each(run);
    for system in systems::<()>() {
        let message = panic_of(|| run(system));
        assert!(message.contains("Tag`, which its query doesn't name"), "{message}");
    }
}
