//! What the example promises: one result however it is run, and a load that stays steady.

use clap::Parser;
use harrow_ecs::kernels::Cpu;
use harrow_ecs::prelude::*;

use super::game::{self, Army, Camera, Red};
use super::rules::{Burning, Kind, Number, Position, REACH, Shot, Turret, Unit, VIEW};
use super::{Flags, report};

#[test]
fn the_checksum_is_the_same_on_any_threads_at_every_level() {
    for (level, threads) in Cpu::all().map(Cpu::level).zip([1, 2, 8].into_iter().cycle()) {
        let (mut world, schedule) =
            game::start(Config::new().seed(7).level(level).threads(threads), 301).unwrap();
        let report = report::run(&mut world, schedule, 60);
        assert!(report["despawned"].as_u64() > Some(50), "{report}");
        // The same on every architecture and system.
        assert_eq!(report["checksum"], "212f7ba207509e3c", "{level:?}, {threads} threads");
    }
}

#[test]
fn the_fallen_are_replaced_and_the_load_is_the_stated_one() {
    let (mut world, schedule) = game::start(Config::new().seed(1), 1000).unwrap();
    let before = world.len() as u64;
    let report = report::run(&mut world, schedule, 150);
    let [spawned, despawned] = ["spawned", "despawned"].map(|key| report[key].as_u64().unwrap());
    assert_eq!(before + spawned - despawned, world.len() as u64);
    assert!(
        report["systems"]["battle::think"].as_f64() > Some(0.0)
            && report::text(&report).contains("think")
    );

    let numbers = Vec::from_iter(world.query_ref::<&Number>().iter().map(|number| number.0));
    assert!(numbers.len() == 1000 && numbers.iter().any(|number| *number >= 1000));
    let tanks = world.query_ref::<&Unit>().iter().filter(|unit| unit.kind == Kind::Tank).count();
    assert_eq!(world.query_ref::<&Turret>().count(), tanks);
    assert!(world.query_ref::<&Burning>().count() > 0);
    let shots = world.query_ref::<&Shot>().count();
    assert!((150..350).contains(&shots), "{shots}");

    let red: Army<Red> = world.near();
    let units = world.query_ref::<&Position>().filter::<(With<Red>, With<Number>)>();
    let friends: usize = units.iter().map(|it| red.within(it.0, REACH).count() - 1).sum();
    assert!((8..13).contains(&(friends / red.len())), "{}", friends / red.len());
    let units = world.query_ref::<&Position>().filter::<With<Number>>();
    let in_view = units.iter().filter(|it| it.0.abs().cmple(VIEW).all()).count();
    assert_eq!(world.resource::<Camera>().unwrap().sprites().len(), in_view);
}

#[test]
fn no_units_a_few_units_and_no_steps_all_work() {
    for (units, steps) in [(0, 0), (0, 5), (1, 50), (2, 200), (17, 0)] {
        let (mut world, schedule) = game::start(Config::new().seed(1), units).unwrap();
        assert!(report::run(&mut world, schedule, steps)["ms_per_frame"].is_f64());
        assert_eq!(world.query_ref::<&Number>().count(), units as usize);
    }
}

#[test]
fn bad_flags_are_refused_by_name() {
    for [flag, value] in [["--entities", "-1"], ["--entities", "4000000000"], ["--threads", "0"]] {
        let error = Flags::try_parse_from(["battle", flag, value]).err().unwrap().to_string();
        assert!(error.contains(flag), "{error}");
    }
}
