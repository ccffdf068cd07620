//! What the example promises: late inputs cause rollbacks, and change nothing else.

use clap::Parser;
use harrow_ecs::Config;
use harrow_ecs::kernels::Cpu;
use serde_json::Value;

use super::game::{self, Game};
use super::input::Input;
use super::peer::Peer;
use super::report::Report;
use super::{Flags, compare};

fn flags(line: &str) -> Result<Flags, clap::Error> {
    Flags::try_parse_from(["rollback"].into_iter().chain(line.split_whitespace()))
}

fn report(line: &str) -> Report {
    compare(&flags(line).unwrap(), game::config()).unwrap()
}

#[test]
fn every_delay_ends_in_the_reference_world_and_any_above_0_rolls_back() {
    for (seed, entities, ticks) in [(1, 300, 80), (2, 7, 80), (3, 1, 13), (4, 0, 2), (5, 50, 1)] {
        for delay in [0, 1, 2, 12, 13, ticks - 1, ticks, ticks + 1, u32::MAX] {
            let line: String =
                format!("--entities {entities} --ticks {ticks} --delay {delay} --seed {seed}");
            let report: Report = report(&line);
            assert_eq!(report.checksum, report.reference_checksum, "{line}");
            assert_eq!(report.rollbacks > 0, delay > 0, "{line}");
        }
    }
}

#[test]
fn the_checksum_is_the_same_on_any_threads_and_at_every_level() {
    let flags: Flags = flags("--entities 301 --ticks 60 --seed 7").unwrap();
    for level in Cpu::all().map(Cpu::level) {
        for threads in [1, 4] {
            // Small chunks let even these armies be cut into many tasks.
            let config: Config = Config::new().chunk_bytes(1 << 10).parallel_rows(16);
            let report: Report = compare(&flags, config.level(level).threads(threads)).unwrap();
            // The same on every architecture and system.
            assert_eq!(report.checksum, 0xb005_be68_93c5_a493, "{level:?}, {threads} threads");
        }
    }
}

#[test]
fn a_wrong_guess_gives_another_world_until_it_is_corrected() {
    let new = || -> Game { Game::new(game::config().seed(1), 100).unwrap() };
    let (mut reference, mut peer): (Game, Peer) = (new(), Peer::new(new(), 0, 30));
    for tick in 0..30 {
        reference.tick([0, 1].map(|player: usize| Input::of(1, player, tick)));
        peer.advance(Input::of(1, 0, tick)).unwrap();
    }
    assert!(peer.game.world.diff(&reference.world).unwrap().is_some());

    (0..30).for_each(|tick: u32| peer.receive(Input::of(1, 1, tick)));
    peer.correct().unwrap();
    assert_eq!(peer.game.world.diff(&reference.world).unwrap(), None);
    assert_eq!((peer.rollbacks, peer.repeated_ticks), (1, 30));
}

#[test]
fn units_come_and_go_and_the_json_adds_up() {
    let json: Value = report("--ticks 100 --seed 1").to_json();
    let [population, spawned, despawned, rollbacks]: [u64; 4] =
        ["population", "spawned", "despawned", "rollbacks"]
            .map(|key: &str| json[key].as_u64().unwrap());
    assert!(spawned > 0 && despawned > 0 && rollbacks > 0, "{json}");
    assert_eq!(population, 2_000 + spawned - despawned);
    assert_eq!(json["checksum"].as_str().unwrap(), json["reference_checksum"]);
}

#[test]
fn runs_without_a_seed_differ_and_the_printed_seed_repeats_one() {
    let line: &str = "--entities 50 --ticks 20";
    let first: Value = report(line).to_json();
    assert_ne!(report(line).to_json()["checksum"], first["checksum"]);
    let seed: &str = first["seed"].as_str().unwrap();
    assert_eq!(report(&format!("{line} --seed {seed}")).to_json(), first);
}

#[test]
fn a_bad_flag_is_named_in_an_error() {
    for line in
        ["--entities 1000001", "--ticks 0", "--delay -1", "--delay 1.5", "--seed x", "--lag 1"]
    {
        let message: String = flags(line).err().expect(line).to_string();
        assert!(message.contains(line.split(' ').next().unwrap()), "{message}");
    }
}
