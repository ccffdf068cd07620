//! Single fields, rounded floats, and drawing between ticks.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::NetError;
use harrow_ecs::save::{Schema, Type};
use serde::{Deserialize, Serialize};

use crate::arena::{Arena, TICK};
use crate::common::panic_of;
use crate::pair::Pair;

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Ship {
    position: [f32; 2],
    position_error: f64,
    docked: bool,
    cargo: [u16; 20],
}

fn harbour(ty: Type<Ship>, count: usize) -> (Arena, Vec<Entity>) {
    let mut arena = Arena::with(Schema::new().with(ty.synced(true)));
    let all = arena.world.spawn_n(count, |_| Ship::default()).unwrap();
    arena.seat();
    arena.join();
    (arena, all)
}

#[test]
fn only_the_fields_that_differ_are_sent_wherever_their_row_is() {
    let (mut arena, all) = harbour(Type::component("ship"), 700);
    for (at, id) in all.iter().copied().enumerate().step_by(17) {
        let ship = arena.world.get_mut::<Ship>(id).map(|mut ship| {
            match at % 3 {
                0 => ship.position[1] = -0.0,
                1 => ship.docked = true,
                _ => ship.cargo[at % 20] = 7,
            }
            *ship
        });
        arena.tick();
        assert!((1..35).contains(&arena.seats[0].bytes.len()), "{:?}", arena.seats[0].bytes);
        assert_eq!(format!("{:?}", arena.shown::<Ship>(id)), format!("{:?}", ship.unwrap()));
        arena.world.set_enabled::<Ship>(id, false).unwrap();
        arena.tick();
        assert_eq!(arena.seats[0].world.is_enabled::<Ship>(arena.copy(id)), Ok(false));
    }
}

#[test]
fn a_quantised_field_is_rounded_and_a_change_within_a_step_is_not_sent() {
    let (mut arena, all) = harbour(Type::component("ship").quantised("position", 0.25), 1);
    let huge = 1e30;
    for (given, shown, is_sent) in [
        (0.1, 0.0, false),
        (0.2, 0.25, true),
        (0.3, 0.25, false),
        (-7.9, -8.0, true),
        (huge, huge, true),
        (f32::INFINITY, f32::INFINITY, true),
    ] {
        arena.world.get_mut::<Ship>(all[0]).unwrap().position[0] = given;
        arena.tick();
        assert_eq!(
            (arena.shown::<Ship>(all[0]).position[0], !arena.seats[0].bytes.is_empty()),
            (shown, is_sent)
        );
        assert_eq!(arena.world.get::<Ship>(all[0]).unwrap().position[0], given);
    }
    arena
        .world
        .set(all[0], Ship { position: [f32::NAN; 2], position_error: 0.1, ..Ship::default() })
        .unwrap();
    arena.tick();
    assert!(
        arena.shown::<Ship>(all[0]).position[1].is_nan()
            && arena.shown::<Ship>(all[0]).position_error == 0.1
    );
}

#[test]
fn a_step_that_fits_nothing_is_refused_and_both_sides_need_the_same() {
    let ship = || Type::<Ship>::component("ship").synced(true);
    assert!(
        panic_of(|| ship().quantised("docked", 1.0))
            .contains(r#"["position.0", "position.1", "position_error"]"#)
    );
    assert!(panic_of(|| ship().quantised("", 0.0)).contains("positive and finite"));
    assert!(
        panic_of(|| Type::<Vec<f32>>::component("list").quantised("", 1.0))
            .contains("only numbers")
    );

    let mut pair: Pair = Pair::new(&Schema::new().with(ship()), 1);
    pair.copy.set_schema(&Schema::new().with(ship().quantised("", 0.5))).unwrap();
    pair.viewer = harrow_ecs::replicate::Viewer::new(&mut pair.copy, "secret");
    pair.tick();
    assert!(
        matches!(pair.viewer.error(), Some(NetError::Types { viewer, .. }) if viewer.contains("steps of 0.5"))
    );
}

#[test]
fn of_a_written_chunk_only_the_rows_that_differ_are_encoded() {
    static ENCODED: AtomicUsize = AtomicUsize::new(0);

    fn count<S: serde::Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
        ENCODED.fetch_add(serializer.is_human_readable().into(), Relaxed);
        serializer.serialize_str(text)
    }

    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Sign(#[serde(serialize_with = "count")] String);

    let mut arena = Arena::with(Schema::new().with(Type::<Sign>::component("sign").synced(true)));
    let all = arena.world.spawn_n(100, |_| Sign("north".into())).unwrap();
    arena.seat();
    arena.join();
    ENCODED.store(0, Relaxed);
    arena.world.get_mut::<Sign>(all[50]).unwrap().0 = "south".into();
    arena.tick();
    assert_eq!((ENCODED.load(Relaxed), &*arena.shown::<Sign>(all[50]).0), (1, "south"));
}

#[test]
fn a_viewer_draws_between_two_ticks_and_an_early_tick_makes_no_jump() {
    let mut arena = Arena::with(Schema::new().with(Type::<f32>::component("x").synced(true)));
    let runner = arena.world.spawn(0.0_f32);
    arena.seat();
    arena.seats[0].viewer.interpolate::<f32>();
    let drawn = |arena: &mut Arena, elapsed| {
        let seat = &mut arena.seats[0];
        seat.viewer.update(&mut seat.world, elapsed);
        let (before, now) = seat.world.query_ref::<(&Previous<f32>, &f32)>().single().unwrap();
        before.at(now, seat.viewer.overstep_fraction())
    };
    arena.join();
    assert_eq!(drawn(&mut arena, TICK / 2), 0.0);
    arena.world.set(runner, 8.0_f32).unwrap();
    arena.tick();
    assert_eq!(
        [0, 1, 1, 9].map(|quarters| drawn(&mut arena, quarters * TICK / 4)),
        [0.0, 2.0, 4.0, 8.0]
    );

    // Each is twice as long on the host, with an idle update or without, and the second comes when half has been drawn.
    for (x, elapsed) in [(16.0_f32, 2 * TICK), (0.0, TICK)] {
        arena.world.set(runner, x).unwrap();
        arena.host.update(&mut arena.world, elapsed);
        arena.tick();
    }
    assert_eq!([0, 2].map(|quarters| drawn(&mut arena, quarters * TICK / 4)), [12.0, 9.0]);
}

#[test]
fn no_change_is_missed_while_rows_move_and_tables_empty() {
    let (mut arena, mut rng) = (Arena::new(), fastrand::Rng::with_seed(1));
    let mut all = arena.world.spawn_n(6, |_| (0_u32, [0.0_f32; 2])).unwrap();
    arena.seat();
    for _ in 0..crate::common::effort(2000) {
        for _ in 0..rng.usize(..4) {
            let (place, world) = (rng.usize(..all.len()), &mut arena.world);
            match (rng.u8(..12), all[place]) {
                (0, it) => {
                    world.despawn(it).unwrap();
                    all[place] = world.spawn((0_u32, [0.0_f32; 2]));
                }
                (1..3, it) if world.has::<u8>(it) => _ = world.remove::<u8>(it),
                (1..3, it) => world.insert(it, 0_u8).unwrap(),
                (3, it) => world.set_enabled::<u32>(it, rng.u8(..4) > 0).unwrap(),
                (4..8, it) => world.set(it, rng.u32(..2)).unwrap(),
                (_, it) => {
                    world.get_mut::<[f32; 2]>(it).unwrap()[rng.usize(..2)] = rng.u8(..2).into()
                }
            }
        }
        arena.tick();
        let facts = |world: &World, it| {
            (
                *world.get::<u32>(it).unwrap(),
                world.is_enabled::<u32>(it),
                *world.get::<[f32; 2]>(it).unwrap(),
            )
        };
        all.iter().for_each(|it| {
            assert_eq!(facts(&arena.seats[0].world, arena.copy(*it)), facts(&arena.world, *it))
        });
    }
}
