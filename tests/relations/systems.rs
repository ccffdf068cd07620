//! Systems read edges freely, and read a target's component only where nothing writes it.

use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::relation::{Link, WithSource, WithoutSource};
use harrow_ecs::schedule::{ScheduleBuilder, ScheduleError};

use crate::common::{Tag, panic_of};

fn new_world(threads: usize) -> World {
    World::with_config(Config::new().threads(threads).parallel_rows(1).chunk_bytes(1024)).unwrap()
}

fn of(systems: impl IntoIterator<Item = System>) -> ScheduleBuilder {
    let add = |builder: ScheduleBuilder, system| builder.add(Phase::SIMULATION, system);
    systems.into_iter().fold(Schedule::builder(), add)
}

#[kernel]
fn add_own_parent(value: &mut u32, above: OfParent<u32>) {
    *value += above.unwrap_or(0_u32);
}

#[kernel]
fn inherit(copy: &mut i32, above: OfParent<u32>) {
    *copy = above.unwrap_or(0_u32).to_i32();
}

#[test]
fn a_query_that_writes_what_it_reads_of_the_parent_is_refused() {
    let mut world = World::new();
    for message in [
        panic_of(|| world.query::<(&mut u32, OfParent<u32>)>().iter().count()),
        panic_of(|| world.query::<(OfParent<u32>, Option<&mut u32>)>().chunks().count()),
        panic_of(|| world.query::<(OfParent<u32>, &mut Enabled<u32>)>().iter().count()),
        panic_of(|| _ = world.query::<(&mut u32, OfParent<u32>)>().hierarchy()),
        panic_of(|| world.run(add_own_parent())),
    ] {
        assert!(message.contains("u32"), "{message}");
    }
}

#[test]
fn a_system_that_writes_what_it_reads_of_the_parent_is_refused_whatever_the_filters() {
    type Above<'a, F> = Query<'a, OfParent<u32>, F>;
    type Writes<'a, F> = Query<'a, &'static mut u32, F>;
    for system in [
        System::new("greedy", |_: Query<(&mut u32, OfParent<u32>)>| {}),
        System::new("greedy", |_: Above<()>, _: Writes<()>| {}),
        System::new("greedy", |_: Above<With<Tag>>, _: Writes<Without<Tag>>| {}),
        System::new("greedy", |_: Writes<Without<Tag>>, _: Above<With<Tag>>| {}),
        System::new("greedy", |_: Above<Without<u32>>, _: Writes<()>| {}),
        System::new(
            "greedy",
            |_: Above<WithTarget<ChildOf>>, _: Writes<WithoutTarget<ChildOf>>| {},
        ),
        System::new("greedy", |_: Above<With<Tag>>, _: Query<&mut Enabled<u32>, Without<Tag>>| {}),
        System::new("greedy", |_: Lookup<OfParent<u32>>, _: Lookup<&mut u32>| {}),
        System::for_each::<&mut u32, With<Tag>, Query<OfParent<u32>, Without<Tag>>>(
            "greedy",
            |_, _| {},
        ),
        System::kernel("greedy", add_own_parent),
    ] {
        let expected = ScheduleError::Conflict { system: "greedy".into(), what: "u32".into() };
        assert_eq!(of([system]).build(&mut World::new()).unwrap_err(), expected);
    }
}

#[test]
fn a_reader_of_parents_is_not_fused_with_a_writer_and_does_not_run_beside_it() {
    let writer = || System::for_each::<(&mut u32, &i32), With<Tag>, ()>("writer", |_, ()| {});
    let reader = || System::for_each::<(OfParent<u32>, &i32), (), ()>("reader", |_, ()| {});
    let apart = || System::for_each::<OfParent<u32>, Without<Tag>, ()>("reader", |_, ()| {});
    for (systems, second) in [
        ([writer(), reader()], "reader"),
        ([reader(), writer()], "writer"),
        ([writer(), apart()], "reader"),
        ([apart(), writer()], "writer"),
        ([writer(), System::kernel("reader", inherit)], "reader"),
    ] {
        let plan = of(systems).build(&mut new_world(2)).unwrap().explain();
        assert!(plan.contains(&format!("wave 2: {second}\n")), "{plan}");
    }
}

#[test]
fn only_opposite_filters_on_one_side_of_one_kind_prove_two_queries_apart() {
    type Writes<'a, F> = Query<'a, &'static mut u32, F>;
    macro_rules! builds {
        ($first:ty, $second:ty) => {
            of([System::new("both", |_: Writes<$first>, _: Writes<$second>| {})])
                .build(&mut World::new())
                .is_ok()
        };
    }
    assert!(builds!(WithTarget<ChildOf>, WithoutTarget<ChildOf>));
    assert!(builds!(WithoutSource<ChildOf>, WithSource<ChildOf>));
    assert!(builds!(WithTarget<Link>, WithoutSource<Link>));
    assert!(!builds!(WithTarget<ChildOf>, WithoutSource<ChildOf>));
    assert!(!builds!(WithTarget<ChildOf>, WithoutTarget<Link>));
    assert!(!builds!(WithTarget<ChildOf>, WithTarget<ChildOf>));
}

#[test]
fn two_queries_that_an_edge_keeps_apart_write_their_own_rows_of_one_chunk() {
    let swap = |roots: Query<&mut u32, WithoutTarget<ChildOf>>,
                children: Query<&mut u32, WithTarget<ChildOf>>| {
        for (mut root, mut child) in roots.iter().zip(children) {
            std::mem::swap(&mut *root, &mut *child);
        }
    };
    let mut world = new_world(2);
    let all = world.spawn_n(1000, |index| index as u32).unwrap();
    all.chunks(2).for_each(|pair| world.set_parent(pair[1], pair[0]).unwrap());
    of([System::new("swap", swap)]).build(&mut world).unwrap().run(&mut world, Duration::ZERO);
    assert!(world.query_ref::<&u32>().iter().copied().eq((0..1000).map(|index| index ^ 1)));
}

#[test]
fn two_queries_that_an_edge_keeps_apart_get_only_their_own_rows_of_a_column() {
    let both = |roots: Query<&mut u32, WithoutTarget<ChildOf>>,
                _: Query<&mut u32, WithTarget<ChildOf>>| {
        roots.chunks().for_each(|chunk| chunk.into_columns().fill(7));
    };
    let mut world = new_world(1);
    let [parent, child] = [0_u32, 1].map(|number| world.spawn(number));
    world.set_parent(child, parent).unwrap();
    let mut schedule = of([System::new("both", both)]).build(&mut world).unwrap();
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!([parent, child].map(|id| *world.get::<u32>(id).unwrap()), [7, 1]);
}

#[test]
fn systems_that_walk_and_relate_give_the_expected_values_on_any_threads() {
    const COUNT: usize = 3000;
    let depth = |index: usize| (index + 1).ilog2();
    for threads in [1, 2, 4] {
        let mut world = new_world(threads);
        let all = world.spawn_n(COUNT, |_| (0_u32, 0_i32, 0_u64, 0_u8)).unwrap();
        (1..COUNT).for_each(|index| world.set_parent(all[index], all[(index - 1) / 2]).unwrap());
        let root = all[0];
        let systems = [
            System::new("by query", move |values: Query<&mut u32>| {
                values
                    .hierarchy()
                    .descendants(root)
                    .for_each(|(mut value, depth)| *value = depth as u32);
            }),
            System::new("by lookup", |tree: Relations<ChildOf>, mut values: Lookup<&mut u32>| {
                for root in tree.roots() {
                    values.hierarchy().breadth_first(root).for_each(|(mut value, _)| *value *= 10);
                }
            }),
            System::kernel("inherit", inherit),
            System::for_each::<(Entity, &mut u64), (), Lookup<&u32>>(
                "sum",
                |(entity, mut sum), mut values| {
                    *sum =
                        values.hierarchy().ancestors(entity).map(|value| u64::from(*value)).sum();
                },
            ),
            System::for_each::<(Entity, &mut u8), (), Relations<ChildOf>>(
                "count",
                |(entity, mut count), tree| {
                    *count = tree.children(entity).count() as u8;
                },
            ),
            System::for_each::<Entity, WithoutSource<ChildOf>, Commands>(
                "link",
                move |leaf, mut commands| {
                    commands.relate::<Link>(leaf, root);
                },
            ),
        ];
        of(systems).build(&mut world).unwrap().run(&mut world, Duration::ZERO);

        for (index, (value, copy, sum, count)) in
            world.query_ref::<(&u32, &i32, &u64, &u8)>().iter().enumerate()
        {
            let depth = depth(index);
            assert_eq!((*value, *copy as u32), (10 * depth, 10 * depth.saturating_sub(1)));
            assert_eq!(*sum, u64::from(10 * (0..depth).sum::<u32>()));
            assert_eq!(usize::from(*count), COUNT.saturating_sub(2 * index + 1).min(2));
        }
        assert_eq!(Vec::from_iter(world.relations::<Link>().targets(root)), all[COUNT / 2..]);
    }
}
