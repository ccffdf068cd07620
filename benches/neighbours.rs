//! How searches of a spatial index grow with the entities, for several ways in which those can lie.
//!
//! ```sh
//! cargo bench --bench neighbours
//! ```

#[path = "race/clock.rs"]
mod clock;

use fastrand::Rng;
use glam::Vec2;
use harrow_ecs::prelude::*;

use clock::time;

/// A name, and the place of an entity from its number, the side of a square with room for all, and a point of the
/// unit square.
type Spread = (&'static str, fn(usize, f32, Vec2) -> Vec2);

const SPREADS: [Spread; 5] = [
    ("even", |_, side, unit| unit * side),
    ("1% at 1e9", |index, side, unit| unit * if index % 100 == 0 { 1e9 } else { side }),
    ("100 towns", |index, side, unit| {
        (Vec2::new((index % 10) as f32, (index / 10 % 10) as f32) * 100.0 + unit * 0.1) * side
    }),
    ("half in a crowd", |index, side, unit| unit * if index % 2 == 0 { 0.01 } else { side }),
    ("all in one spot", |_, _, _| Vec2::ONE),
];

#[kernel]
fn count_eight(position: &Vec2, result: &mut u32, #[uniform] near: &Near<Vec2>) {
    *result = 0;
    for _ in near.within(*position, 1.0) {
        *result += 1;
        if *result == 8 {
            break;
        }
    }
}

#[kernel]
fn find_nearest(entity: Entity, position: &Vec2, result: &mut u32, #[uniform] near: &Near<Vec2>) {
    let other = near.nearest(*position, f32::INFINITY, |other| other.entity != entity);
    *result = other.is_some() as u32;
}

fn main() {
    println!("{:<28}{:>8}{:>12}{:>9}", "ns for one entity", "build", "count to 8", "nearest");
    for ((name, place), count) in SPREADS.into_iter().flat_map(|it| [(it, 10_000), (it, 1_000_000)])
    {
        let (mut random, side) = (Rng::with_seed(1), (count as f32 / 3.0).sqrt());
        let mut world = World::with_config(Config::new().threads(1)).unwrap();
        let row = |index| (place(index, side, Vec2::new(random.f32(), random.f32())), 0_u32);
        world.spawn_n(count, row).unwrap();
        let mut least = |work: fn(&mut World)| {
            let turns = (0..3).map(|_| time(|| work(&mut world)));
            let ns = turns.min().unwrap().as_nanos() as f64 / count as f64;
            assert!(world.query_ref::<&u32>().iter().all(|result| *result > 0));
            ns
        };
        let capped = least(|world| world.run(count_eight(&world.near())));
        let nearest = least(|world| world.run(find_nearest(&world.near())));
        let build = least(|world| {
            world.query::<&mut Vec2>().chunks().for_each(|mut chunk| _ = chunk.columns());
            assert_eq!(world.near::<Vec2, (), ()>().len(), world.len());
        });
        println!("{name:<18}{count:>10}{build:>8.1}{capped:>12.1}{nearest:>9.1}");
    }
}
