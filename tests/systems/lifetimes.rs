//! Entities that end with a state, timers, and drawing between ticks.

use std::time::Duration;

use harrow_ecs::glam::{Quat, Vec3};
use harrow_ecs::prelude::*;

use crate::common::worlds;

#[test]
fn an_entity_of_a_state_goes_with_its_children_between_the_exit_and_the_enter_systems() {
    fn count<const N: u8>(all: Query<Entity>, mut counts: ResMut<Vec<usize>>) {
        counts.push(all.count());
    }

    let mut world = World::new();
    world.spawn_family(DespawnOnExit(1).with_child(DespawnOnExit(1)).with_child("label")).unwrap();
    world.spawn(DespawnOnExit(2));
    world.spawn(DespawnOnExit(1_u8));
    let builder = Schedule::builder().add_state(1).add_resource(Vec::<usize>::new());
    let mut schedule =
        builder.on_exit(1, count::<0>).on_enter(2, count::<1>).build(&mut world).unwrap();
    for next in [1, 1, 2] {
        world.resource_mut::<State<i32>>().unwrap().set(next);
        schedule.run(&mut world, Duration::ZERO);
    }
    assert_eq!(world.resource::<Vec<usize>>().unwrap(), &[5, 2]);
}

#[kernel]
fn ring(timer: &mut Timer, rings: &mut u32) {
    if timer.tick() {
        *rings += 1;
        if timer.is_done() && *rings == 1 {
            *timer = Timer::once(10);
        }
    }
}

#[test]
fn a_timer_ends_on_its_tick_at_every_level() {
    for mut world in worlds() {
        let ids = world
            .spawn_n(40, |n| ([Timer::once, Timer::every][n % 2](n as u32 / 2), 0_u32))
            .unwrap();
        for tick in 1..=30 {
            world.run(ring());
            for (n, id) in (0..).zip(&ids) {
                let rings = match (n % 2, n / 2) {
                    (0, 0) => 0,
                    (0, length) => u32::from(tick >= length) + u32::from(tick >= length + 10),
                    (_, length) => tick / length.max(1),
                };
                assert_eq!(world.get::<u32>(*id), Ok(&rings), "{n} at {tick}");
            }
        }
    }
}

#[test]
fn a_drawn_transform_moves_evenly_at_any_frame_rate_and_starts_where_it_was_spawned() {
    fn fly(transform: &mut Transform) {
        transform.translation.x += 10.0;
        transform.rotation *= Quat::from_rotation_z(0.1);
    }

    for frame in [3, 10, 26] {
        let mut world = World::new();
        let start = Transform {
            scale: Vec3::new(-2.0, 1.0, 3.0),
            ..Transform::from_translation(Vec3::X * 100.0)
        };
        world.spawn(start);
        let builder =
            Schedule::builder().add(Phase::SIMULATION, (fly, World::propagate_transforms));
        let builder = builder.interpolate::<WorldTransform>().interpolate::<WorldTransform>();
        let mut schedule =
            builder.fixed_step(Duration::from_millis(10), 5).build(&mut world).unwrap();
        for now in (frame..100).step_by(frame) {
            schedule.run(&mut world, Duration::from_millis(frame as u64));
            world.propagate_transforms();
            let (before, last) =
                world.query_ref::<(&Previous<WorldTransform>, &WorldTransform)>().single().unwrap();
            let drawn = before.toward(last, world.resource().unwrap()).0;
            let shown = now.saturating_sub(10) as f32;
            let nose =
                Vec3::X * (100.0 + shown) + Quat::from_rotation_z(shown / 100.0) * Vec3::X * -2.0;
            assert!(
                drawn.transform_point3(Vec3::X).abs_diff_eq(nose, 1e-3),
                "at {now} by {frame}: {drawn}"
            );
        }
    }
}
