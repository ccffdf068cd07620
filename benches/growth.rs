//! The memory that a world takes, and what each operation costs as the world grows.
//!
//! ```sh
//! cargo bench --bench growth
//! ```

mod bodies;
#[path = "race/clock.rs"]
mod clock;

use std::hint::black_box;
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use glam::Vec3;
use harrow_ecs::prelude::*;

use bodies::{Position, Velocity};
use clock::time;

const MILLION: usize = 1_000_000;
const ROUNDS: usize = 5;

#[derive(Component)]
struct Bit<const N: u32>;

const BODY: (Position, Velocity) = (Position(Vec3::ZERO), Velocity(Vec3::ONE));

#[kernel]
fn advance(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0;
}

/// Spawns `rows` in each of `tables` tables, one at a time.
fn fill(world: &mut World, tables: usize, rows: usize, mut spawned: impl FnMut(Entity)) {
    for table in 0..tables {
        for _ in 0..rows {
            let entity: Entity = world.spawn(BODY);
            macro_rules! tag {
                ($($bit:literal)*) => {$(
                    if table >> $bit & 1 == 1 {
                        world.insert(entity, Bit::<$bit>).unwrap();
                    }
                )*};
            }
            tag!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14);
            spawned(entity);
        }
    }
}

const OPERATIONS: [&str; 4] = ["spawn", "kernel", "insert", "despawn"];

fn one_round(tables: usize, rows: usize) -> [Duration; 4] {
    let mut world: World = World::new();
    // Written once, so that its pages aren't charged to the spawns.
    let mut ids: Vec<Entity> = vec![Entity::DANGLING; tables * rows];
    black_box(&mut ids).clear();
    [
        time(|| fill(&mut world, tables, rows, |entity: Entity| ids.push(entity))),
        (0..ROUNDS).map(|_: usize| time(|| world.run(advance()))).min().unwrap(),
        time(|| ids.iter().for_each(|id: &Entity| world.insert(*id, 1.0_f32).unwrap())),
        time(|| ids.iter().for_each(|id: &Entity| world.despawn(*id).unwrap())),
    ]
}

fn print_costs() {
    println!("ns for one entity, in the fastest of {ROUNDS} rounds");
    for (tables, rows) in [(1, MILLION), (1, 10 * MILLION), (1000, 10), (10_000, 10)] {
        let rounds: [[Duration; 4]; ROUNDS] =
            std::array::from_fn(|_: usize| one_round(tables, rows));
        print!("  {tables:>6} x {rows:<9}");
        for (index, name) in OPERATIONS.iter().enumerate() {
            let best: Duration = rounds.iter().map(|all: &[Duration; 4]| all[index]).min().unwrap();
            print!("  {name} {:>6.2}", best.as_nanos() as f64 / (tables * rows) as f64);
        }
        println!();
    }
}

/// A stall of the world's own comes at the same spawn in every round, and one of the machine's doesn't.
fn print_longest_spawn() {
    let mut least: Vec<Duration> = vec![Duration::MAX; 10 * MILLION];
    for _ in 0..ROUNDS {
        let mut world: World = World::new();
        for least in &mut least {
            *least = time(|| _ = world.spawn(BODY)).min(*least);
        }
    }
    for count in [MILLION, 10 * MILLION] {
        println!("the longest of {count} spawns: {:.1?}", least[..count].iter().max().unwrap());
    }
}

/// Each despawn empties a table, which the query must then leave out.
fn print_catching_up(tables: usize) {
    let (mut world, mut ids) = (World::new(), Vec::new());
    fill(&mut world, tables, 1, |entity: Entity| ids.push(entity));
    let taken: Duration = time(|| {
        for id in ids {
            assert!(world.query::<&Position>().iter().next().is_some());
            world.despawn(id).unwrap();
        }
    });
    println!("a query and a despawn in turn, until {tables} tables are empty: {taken:.1?}");
}

/// The process's resident bytes, but for those of its files.
fn resident() -> Option<usize> {
    let totals: String = fs::read_to_string("/proc/self/smaps_rollup").ok()?;
    let line: &str = totals.lines().find(|line: &&str| line.starts_with("Anonymous:"))?;
    Some(line.split_whitespace().nth(1)?.parse::<usize>().ok()? << 10)
}

fn print_resident(tables: usize, rows: usize) {
    let Some(before) = resident() else {
        return println!("skipped, it needs Linux: resident memory");
    };
    let mut world: World = World::new();
    fill(&mut world, tables, rows, |_: Entity| {});
    let bytes: usize = resident().unwrap() - before;
    print!("resident, {tables} x {rows}: {} KiB", bytes >> 10);
    match black_box(&world).len() {
        0 | 1 => println!(),
        count => println!(", {:.1} bytes for one entity", bytes as f64 / count as f64),
    }
}

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [flag, tables, rows] = &arguments[..]
        && flag == "--resident"
    {
        return print_resident(tables.parse().unwrap(), rows.parse().unwrap());
    }
    // Cargo leaves this flag out when it runs a benchmark as a test.
    if arguments.iter().any(|argument: &String| argument == "--bench") {
        // Each in a process of its own, whose heap has nothing to reuse.
        for size in [["0", "0"], ["1", "1"], ["1", "1000000"], ["1000", "10"]] {
            let mut again: Command = Command::new(env::current_exe().unwrap());
            assert!(again.arg("--resident").args(size).status().unwrap().success());
        }
        print_costs();
        print_longest_spawn();
        print_catching_up(30_000);
    }
}
