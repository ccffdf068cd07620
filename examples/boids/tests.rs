//! What the example promises: one result however it is run, and boids that flock.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread;

use clap::Parser;
use glam::Vec2;
use harrow_ecs::kernels::Cpu;
use harrow_ecs::prelude::*;

use super::boid::{CRUISING_SPEED, Life, Position, Velocity, View};
use super::checksum::checksum;
use super::report::Report;
use super::simulation::{self, STEP};
use super::{Flags, set_up};

fn advance(world: &mut World, schedule: &mut Schedule, steps: u32) {
    for _ in 0..steps {
        assert!(schedule.run(world, STEP).is_empty());
    }
}

fn flags(line: &str) -> Result<Flags, clap::Error> {
    Flags::try_parse_from(["boids"].into_iter().chain(line.split_whitespace()))
}

/// The world at the end of a run with this command line.
fn run(line: &str) -> World {
    let flags = flags(line).unwrap();
    let (mut world, mut schedule) = set_up(&flags).unwrap();
    advance(&mut world, &mut schedule, flags.steps);
    world
}

fn report(line: &str) -> Report {
    Report::of(&run(line)).unwrap()
}

#[test]
fn the_checksum_is_the_same_on_any_threads_at_every_level_and_with_or_without_fusion() {
    for level in Cpu::all().map(Cpu::level) {
        for threads in [1, 2, 8] {
            for fusion in [true, false] {
                // Small chunks let even this flock be cut into many tasks.
                let config = Config::new().chunk_bytes(1 << 10).parallel_rows(16);
                let config = config.seed(7).level(level).threads(threads);
                let mut world = simulation::world(config, 301).unwrap();
                let mut schedule = simulation::systems().fusion(fusion).build(&mut world).unwrap();
                advance(&mut world, &mut schedule, 30);
                let Report { checksum, census, .. } = Report::of(&world).unwrap();
                assert!(census.spawned > 5 && census.despawned > 5, "{census:?}");
                // The same on every architecture and system.
                assert_eq!(
                    checksum, 0x198f_b95e_903d_d690,
                    "{level:?}, {threads} threads, fusion {fusion}"
                );
            }
        }
    }
}

#[test]
fn runs_without_a_seed_differ_and_the_printed_seed_repeats_one() {
    let line = "--entities 50 --steps 5";
    let first = report(line).to_json();
    assert_ne!(report(line).to_json()["checksum"], first["checksum"]);
    let seed = first["seed"].as_str().unwrap();
    assert_eq!(report(&format!("{line} --seed {seed}")).to_json(), first);
}

#[test]
fn the_default_flock_has_births_and_deaths_at_once_and_the_json_adds_up() {
    let json = report("--seed 1 --steps 2").to_json();
    let [population, spawned, despawned] =
        ["population", "spawned", "despawned"].map(|key| json[key].as_u64().unwrap());
    assert!(spawned > 0 && despawned > 0, "{json}");
    assert_eq!(population, 10_000 + spawned - despawned);
}

#[test]
fn the_default_flock_goes_to_several_threads() {
    let mut world = simulation::world(simulation::config().threads(4), 10_000).unwrap();
    let threads = Arc::new(Mutex::new(HashSet::new()));
    let seen = Arc::clone(&threads);
    let spy = System::for_each_chunk::<&Velocity, (), ()>("spy", move |_, ()| {
        seen.lock().unwrap().insert(thread::current().id());
    });
    let mut schedule = simulation::systems()
        .add(Phase::SIMULATION, spy.after("separate").before("align"))
        .build(&mut world)
        .unwrap();
    let plan = schedule.explain();
    assert!(plan.contains("separate + spy") && !plan.contains("stays on one"), "{plan}");
    // On a busy machine, one thread may take every task of a step.
    assert!((0..200).any(|_| {
        advance(&mut world, &mut schedule, 1);
        threads.lock().unwrap().len() > 1
    }));
}

#[test]
fn the_steering_kernels_are_fused_unless_the_flag_says_not() {
    let plan = |line| set_up(&flags(line).unwrap()).unwrap().1.explain();
    assert!(plan("--entities 0").contains("separate + align + cohere + wander + cruise + fly"));
    assert!(!plan("--entities 0 --no-fusion").contains('+'));
}

#[test]
fn boids_come_to_fly_with_their_neighbours_and_their_number_holds_for_generations() {
    let (mut world, mut schedule) = set_up(&flags("--entities 100 --seed 1").unwrap()).unwrap();
    let discord = |world: &World| {
        let drifts = world.query_ref::<&View>().into_iter().map(|view| view.drift.length());
        drifts.sum::<f32>() / world.len() as f32 / CRUISING_SPEED
    };
    advance(&mut world, &mut schedule, 1);
    assert!(discord(&world) > 0.8);
    for _ in 0..15 {
        advance(&mut world, &mut schedule, 100);
        assert!((60..140).contains(&world.len()), "{}", world.len());
        assert!(discord(&world) < 0.2, "{}", discord(&world));
    }
}

#[test]
fn no_boids_a_few_boids_and_no_steps_all_work() {
    for (entities, steps) in [(0, 0), (0, 5), (1, 900), (2, 900), (17, 0)] {
        let Report { population, census, .. } =
            report(&format!("--entities {entities} --steps {steps} --seed 1 --threads 2"));
        assert_eq!(population as u64, entities + census.spawned - census.despawned);
    }
}

#[test]
fn the_checksum_sees_ids_and_values_but_not_which_nan() {
    let sum = |life: f32, burnt_ids: u32| {
        let mut world = World::new();
        for _ in 0..burnt_ids {
            world.spawn(0_u8);
        }
        let still = Velocity(Vec2::ZERO);
        world.spawn((Position(Vec2::ZERO), still, Life(life), View::default()));
        checksum(&world)
    };
    assert_ne!(sum(1.0, 0), sum(2.0, 0));
    assert_ne!(sum(1.0, 0), sum(1.0, 1));
    assert_eq!(sum(f32::NAN, 0), sum(f32::from_bits(0xffc0_0001), 0));
}

#[test]
fn bad_flags_are_refused_by_name() {
    for line in [
        "--entities -1",
        "--entities 4000000000",
        "--steps many",
        "--seed 1.5",
        "--threads 0",
        "--threads 1025",
        "--speed 1",
    ] {
        let error = flags(line).err().unwrap().to_string();
        assert!(error.contains(line.split(' ').next().unwrap()), "{error}");
    }
}
