//! Propagation frame after frame.

use std::time::Duration;

use harrow_ecs::glam::Vec3;
use harrow_ecs::prelude::*;

use super::naive::assert_placed;
use crate::common::heap::ALLOCATIONS;

fn at(x: f32) -> (Transform, WorldTransform) {
    (Transform::from_translation(Vec3::X * x), WorldTransform::default())
}

#[test]
fn the_stock_system_sees_the_writes_and_the_commands_before_it() {
    let mut world = World::new();
    let root = world.spawn(at(0.0));
    let drive =
        System::for_each::<&mut Transform, WithoutTarget<ChildOf>, ()>("drive", |mut local, ()| {
            local.translation.x += 10.0;
        });
    let grow = System::new("grow", move |tree: Relations<ChildOf>, mut commands: Commands| {
        let child = commands.spawn(at(1.0));
        commands.set_parent(child, tree.descendants(root).last().map_or(root, |(last, _)| last));
    });
    let mut schedule = Schedule::builder()
        .add(Phase::SIMULATION, drive)
        .add(Phase::SIMULATION, grow)
        .add(Phase::PRESENTATION, System::propagate_transforms())
        .build(&mut world)
        .unwrap();
    assert!(schedule.explain().contains("exclusive: propagate_transforms"));

    (0..3).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO));
    let below = world.query_ref::<&WorldTransform>().hierarchy().descendants(root);
    assert_eq!(Vec::from_iter(below.map(|(placed, _)| placed.0.translation.x)), [31.0, 32.0, 33.0]);
}

#[test]
fn a_steady_propagation_on_one_thread_allocates_nothing() {
    let mut world = World::with_config(Config::new().threads(1)).unwrap();
    let all = world.spawn_n(5000, |_| at(1.0)).unwrap();
    (1..all.len()).for_each(|index| world.set_parent(all[index], all[(index - 1) / 10]).unwrap());
    // Everything moves, then a few leaves, then an edge, and then nothing.
    let frames = |world: &mut World| {
        for moved in [&all[..1], &all[4990..]] {
            moved
                .iter()
                .for_each(|node| world.get_mut::<Transform>(*node).unwrap().translation.y += 1.0);
            world.propagate_transforms();
        }
        for parent in [all[1], all[2]] {
            world.set_parent(all[100], parent).unwrap();
            world.propagate_transforms();
        }
        world.propagate_transforms();
    };
    (0..2).for_each(|_| frames(&mut world));

    let before = ALLOCATIONS.get();
    (0..3).for_each(|_| frames(&mut world));
    assert_eq!(ALLOCATIONS.get(), before);
    assert_placed(&world);
}
