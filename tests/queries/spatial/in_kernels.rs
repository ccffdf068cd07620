//! A kernel's searches give what the same text gives as plain code, at every level.

use fastrand::Rng;
use harrow_ecs::prelude::*;

use super::scene;
use crate::common::worlds;

#[derive(Component, Lanes, Place, Clone, Copy, Debug, PartialEq)]
#[harrow(split)]
struct Body {
    radius: f32,
    position: [f32; 3],
    number: u32,
}

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
struct Team(u8);

type Bodies = Near<Body, (Body, Team)>;
type Log = Vec<(Entity, Entity)>;

/// Runs one body as a kernel and as a plain loop. Both must leave the same bodies, and log the same.
macro_rules! same_as_plain {
    (|$me:ident, $own:ident, $near:ident, $log:ident| $text:block) => {{
        #[allow(unused_variables)]
        #[kernel]
        fn lanes($me: Entity, $own: &mut Body, #[uniform] $near: &Bodies, #[act] $log: &mut Log) $text

        #[allow(unused_variables, clippy::all)]
        fn plain($me: Entity, $own: &mut Body, $near: &Bodies, $log: &mut Log) $text

        compare(|world, near, log| world.run(lanes(near, log)), plain);
    }};
}

fn compare(
    lanes: fn(&mut World, &Bodies, &mut Log),
    plain: fn(Entity, &mut Body, &Bodies, &mut Log),
) {
    let mut logged = 0;
    // Even, with ties, with a crowd, with odd positions, and with none that can be found.
    for (kind, count) in [(0, 85), (1, 70), (4, 150), (5, 60), (5, 1), (0, 0)] {
        let points = scene::<3>(kind, count, &mut Rng::with_seed(kind));
        let mut expected = None;
        for mut world in worlds() {
            let row = |index: usize| {
                let radius = [5.0, 0.5, 9.0, 50.0, -1.0, 3.0, f32::INFINITY][index % 7];
                (
                    Body { radius, position: points[index], number: index as u32 },
                    Team(index as u8 % 5),
                )
            };
            let ids = world.spawn_n(count, row).unwrap();
            ids.iter()
                .skip(3)
                .step_by(11)
                .for_each(|id| world.set_enabled::<Body>(*id, false).unwrap());
            let (near, mut log) = (world.near(), Log::new());
            let bodies = |world: &World| {
                Vec::from_iter(world.query_ref::<(Entity, &Body)>().iter().map(|it| (it.0, *it.1)))
            };
            let expected = expected.get_or_insert_with(|| {
                let (mut bodies, mut log) = (bodies(&world), Log::new());
                bodies.iter_mut().for_each(|(me, body)| plain(*me, body, &near, &mut log));
                (format!("{bodies:?}"), log)
            });
            lanes(&mut world, &near, &mut log);
            logged += log.len();
            let found = (format!("{:?}", bodies(&world)), log);
            assert!(found == *expected, "scene {kind} at {}", world.cpu().level());
        }
    }
    assert!(logged > 0);
}

#[test]
fn a_loop_meets_the_neighbours_in_order_as_they_were_before_the_pass() {
    same_as_plain!(|me, own, near, log| {
        if own.number % 13 == 2 {
            return;
        }
        let mut seen = 0;
        for other in near.within(own.position, own.radius) {
            let (body, team) = other.components;
            if other.entity == me {
                continue;
            }
            own.position[0] += (other.position[1] - own.position[0]) * 0.125;
            own.number = own.number.wrapping_mul(31).wrapping_add(body.number);
            seen += 1;
            if team.0 == 3 {
                log.push((me, other.entity));
            }
            if seen == 80 || body.number + 1 == me.index() {
                break;
            }
        }
    });
}

#[helper]
fn is_lonely(at: [f32; 3], #[uniform] near: &Bodies) -> bool {
    !near.within(at, 2.0).any(|other| other.position != at)
}

#[test]
fn searches_nest_and_work_in_helpers() {
    same_as_plain!(|me, own, near, log| {
        'friends: for friend in near.within(own.position, 3.0) {
            for other in near.within(friend.position, own.radius) {
                own.number ^= other.components.0.number << (friend.components.1.0 as u32);
                if other.components.1.0 == 4 && own.number % 4 == 1 {
                    break 'friends;
                } else if other.components.1.0 == 2 {
                    continue 'friends;
                }
            }
        }
        if is_lonely(own.position, near) {
            log.push((me, me));
        }
    });
}

#[test]
fn the_nearest_that_passes_a_test_is_that_of_plain_code() {
    same_as_plain!(|me, own, near, log| {
        let one_in = [1, 3, 40, 1000][own.number as usize % 4];
        let found = near.nearest(own.position, own.radius, |other| {
            other.entity != me && (other.components.0.number + 1) % one_in == 0
        });
        match found {
            Some(other) => log.push((me, other.entity)),
            None => own.number = 0,
        }
    });
}
