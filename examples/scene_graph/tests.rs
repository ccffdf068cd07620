//! What the example promises: the shape that was asked for, and one right result however it is run.

use clap::Parser;
use glam::Vec3;
use harrow_ecs::kernels::Cpu;
use harrow_ecs::prelude::*;
use serde_json::Value;

use super::check::{checksum, max_error};
use super::forest::Forest;
use super::report::Report;
use super::{Flags, simulate};

fn flags(line: &str) -> Result<Flags, clap::Error> {
    Flags::try_parse_from(["scene_graph"].into_iter().chain(line.split_whitespace()))
}

fn run(line: &str, config: Config) -> (World, Report) {
    simulate(&flags(line).unwrap(), config).unwrap()
}

fn report(line: &str) -> Report {
    run(line, Config::new()).1
}

#[test]
fn the_checksum_is_the_same_on_any_threads_and_at_every_level() {
    for level in Cpu::all().map(Cpu::level) {
        for threads in [1, 2, 8] {
            // Small chunks let even this forest be cut into many tasks.
            let config: Config = Config::new().chunk_bytes(1 << 11).parallel_rows(16).level(level);
            let line: String =
                format!("--nodes 1001 --depth 5 --steps 9 --seed 7 --threads {threads}");
            // The same on every architecture and system.
            assert_eq!(
                run(&line, config).1.checksum,
                0x2e50_0678_3a82_cb25,
                "{level:?}, {threads} threads"
            );
        }
    }
}

#[test]
fn the_json_of_the_default_forest_has_a_time_and_a_small_error() {
    let json: Value = report("--seed 1 --steps 2").to_json();
    assert_eq!((&json["nodes"], &json["depth"]), (&100_000.into(), &7.into()));
    assert!(json["ns_per_node"].as_f64().unwrap() > 0.0, "{json}");
    assert!((1e-9..1e-4).contains(&json["max_error"].as_f64().unwrap()), "{json}");
}

#[test]
fn the_forest_has_just_the_nodes_and_the_depth_that_were_asked_for() {
    for nodes in (1..=24).chain([85, 86, 5_461, 5_462, 6_000]) {
        for depth in
            (1..=9).chain([nodes - 1, nodes]).filter(|depth: &usize| (1..=nodes).contains(depth))
        {
            let line: String =
                format!("--nodes {nodes} --depth {depth} --steps 0 --seed 1 --threads 1");
            let found: Report = report(&line);
            assert_eq!((found.nodes, found.depth, found.ns_per_node), (nodes, depth, None));
            assert!(found.max_error < 1e-3, "{line}: {found}");
        }
    }
    assert_eq!(report("--nodes 3 --steps 0").depth, 3);
}

#[test]
fn one_long_chain_stays_finite() {
    let found: Report = report("--nodes 200000 --depth 200000 --steps 2 --seed 1");
    assert_eq!((found.trees, found.depth), (1, 200_000));
    assert!(found.max_error < 1e-2, "{found}");
}

#[test]
fn some_limbs_are_mirrored_and_some_are_sheared() {
    let (world, _): (World, Report) = run("--nodes 100 --steps 0 --seed 1", Config::new());
    let any = |test: fn(&WorldTransform) -> bool| -> bool {
        world.query_ref::<&WorldTransform>().iter().any(test)
    };
    assert!(any(|place: &WorldTransform| place.0.matrix3.determinant() < 0.0));
    assert!(
        any(|place: &WorldTransform| place.0.matrix3.x_axis.dot(place.0.matrix3.y_axis) > 0.01)
    );
}

#[test]
fn the_steps_and_the_seed_change_the_result_and_the_printed_seed_repeats_it() {
    let first: Report = report("--nodes 50 --steps 5");
    let again = |steps: u32| -> u64 {
        report(&format!("--nodes 50 --steps {steps} --seed {}", first.seed)).checksum
    };
    assert_eq!(again(5), first.checksum);
    assert_ne!(again(6), first.checksum);
    assert_ne!(report("--nodes 50 --steps 5").checksum, first.checksum);
}

#[test]
fn the_checks_see_one_wrong_transform() {
    let mut world: World = World::with_config(Config::new().seed(1)).unwrap();
    let forest: Forest = Forest::plant(&mut world, 21, 3).unwrap();
    world.propagate_transforms();
    let right: u64 = checksum(&world, &forest).unwrap();
    let limb: Entity = forest.nodes[9].entity;

    world.get_mut::<WorldTransform>(limb).unwrap().0.matrix3.z_axis += Vec3::X;
    assert!(max_error(&world, &forest).unwrap() > 0.1);
    assert_ne!(checksum(&world, &forest).unwrap(), right);
    world.get_mut::<WorldTransform>(limb).unwrap().0.translation = Vec3::NAN;
    assert!(max_error(&world, &forest).unwrap().is_nan());
}

#[test]
fn bad_flags_are_refused_by_name() {
    for line in [
        "--nodes 0",
        "--nodes -1",
        "--nodes 4000000000",
        "--depth 0",
        "--depth 11 --nodes 10",
        "--steps many",
        "--seed 1.5",
        "--threads 0",
        "--wind 1",
    ] {
        let error: String = match flags(line) {
            Ok(flags) => simulate(&flags, Config::new()).err().unwrap().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(error.contains(line.split(' ').next().unwrap()), "{error}");
    }
}
