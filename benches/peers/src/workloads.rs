//! The rows: each one's name, its scene, its number of rounds, and which ways compete in it.

use crate::churn::Churn;
use crate::contenders::{self, Contender};
use crate::large_game::LargeGame;
use crate::near::battle::Battle;
use crate::near::swarm::Swarm;
use crate::programs::{Scouts, Units};
use crate::race::{Mismatch, Row, race};
use crate::replication::Shown;
use crate::scenes::{Bodies, Drops, Families, Hunt, Lookups, SmallSystems, Spheres, Tree};
use crate::spmd::{Calls, Picture};

const ROUNDS: usize = 30;
/// For the rows whose turns are long: a million entities to spawn, or as many systems to run.
const FEW_ROUNDS: usize = 8;
/// For the rows in which one round takes seconds.
const FEWEST_ROUNDS: usize = 3;
/// The entities of a structural row.
const STRUCTURAL: usize = 100_000;
/// The entities of a row on a tree, and the children of each parent.
const NODES: u32 = 100_000;
const FAN_OUT: u32 = 10;

pub struct Workload {
    pub name: &'static str,
    /// Builds the scene and runs the race, under the given name.
    pub run: fn(&'static str) -> Result<Row, Mismatch>,
}

impl Workload {
    /// Whether `--only` selects it.
    pub fn matches(&self, only: &[String]) -> bool {
        let family = self.name.split('/').next();
        only.is_empty() || only.iter().any(|name| name == self.name || family == Some(name))
    }
}

/// A macro, because it names a field and puts off building the scene.
macro_rules! workload {
    ($name:literal, $($ways:ident).+, $scene:expr, $rounds:expr) => {
        Workload {
            name: $name,
            run: |name: &'static str| {
                race(name, &$scene, $rounds, contenders::ALL, |of: &Contender| of.$($ways).+)
            },
        }
    };
}

pub const ALL: &[Workload] = &[
    workload!("battle/10k", near.battle, Battle::new(10_000), FEWEST_ROUNDS),
    workload!("battle/100k", near.battle, Battle::new(100_000), FEWEST_ROUNDS),
    workload!("flock/100k", near.flock, Swarm::new(100_000, 20.0), FEWEST_ROUNDS),
    workload!("nearest/100k", near.nearest, Swarm::new(100_000, 3.0), FEWEST_ROUNDS),
    workload!("pairs/100k", near.pairs, Swarm::new(100_000, 3.5), FEW_ROUNDS),
    workload!("move/10k", motion, Bodies::new(1, 10_000), ROUNDS),
    workload!("move/1m", motion, Bodies::new(1, 1_000_000), FEW_ROUNDS),
    workload!("move_each/10k", motion_each, Bodies::new(1, 10_000), ROUNDS),
    workload!("move_iter/10k", motion_iter, Bodies::new(1, 10_000), ROUNDS),
    workload!("fragmented/26x20", motion, Bodies::new(26, 20), ROUNDS),
    workload!("fragmented/1000x10", motion, Bodies::new(1_000, 10), ROUNDS),
    workload!("particles/10k", particles, Drops::new(10_000), ROUNDS),
    workload!("particles/1m", particles, Drops::new(1_000_000), FEW_ROUNDS),
    workload!("particles_respawn/10k", respawn, Drops::new(10_000), ROUNDS),
    workload!("cull/100k", cull, Spheres::new(100_000), ROUNDS),
    workload!("think/100k", think, Units::mixed(100_000), ROUNDS),
    workload!("think_sorted/100k", think, Units::sorted(100_000), ROUNDS),
    workload!("think_sparse/100k", search, Scouts::new(100_000), FEW_ROUNDS),
    workload!("spmd/mandelbrot", spmd.mandelbrot, Picture::new(384, 256), FEWEST_ROUNDS),
    workload!("spmd/black_scholes", spmd.black_scholes, Calls::new(100_000), FEW_ROUNDS),
    workload!("spmd/think", spmd.think, Units::mixed(100_000), ROUNDS),
    workload!("spmd/particles", spmd.particles, Drops::new(10_000), ROUNDS),
    workload!("spawn", spawn, Drops::new(STRUCTURAL), ROUNDS),
    workload!("spawn_batch", spawn_batch, Drops::new(STRUCTURAL), ROUNDS),
    workload!("spawn_columns", spawn_columns, Drops::new(STRUCTURAL), ROUNDS),
    workload!("despawn", despawn, Drops::new(STRUCTURAL), ROUNDS),
    workload!("insert_remove", insert_remove, Drops::new(STRUCTURAL), ROUNDS),
    workload!("get/10k", get, Lookups::new(10_000), ROUNDS),
    workload!("get/1m", get, Lookups::new(1_000_000), FEW_ROUNDS),
    workload!("world_get/10k", world_get, Lookups::new(10_000), ROUNDS),
    workload!("follow/100k", follow, Hunt::new(100_000), ROUNDS),
    workload!("of_parent/10k", of_parent, Families::new(10_000), ROUNDS),
    workload!("churn/100k", churn, Churn::new(100_000), ROUNDS),
    workload!("command_spawn", command_spawn, Drops::new(STRUCTURAL), ROUNDS),
    workload!("command_insert", command_insert, Drops::new(STRUCTURAL), ROUNDS),
    workload!("frame/100k", wide_frame, Drops::new(100_000), ROUNDS),
    workload!("frame/4m", frame, Drops::new(4_000_000), FEWEST_ROUNDS),
    workload!("schedule", schedule, SmallSystems::new(100, 4), FEW_ROUNDS),
    workload!("schedule/300", large_game, LargeGame { times_build: false }, FEWEST_ROUNDS),
    workload!("schedule/build", large_game, LargeGame { times_build: true }, FEW_ROUNDS),
    workload!("set_parent", set_parent, Tree::new(NODES, FAN_OUT), ROUNDS),
    workload!("walk", walk, Tree::new(NODES, FAN_OUT), ROUNDS),
    workload!("propagate", propagate, Tree::new(NODES, FAN_OUT), ROUNDS),
    workload!("save", save, Drops::new(1_000_000), FEW_ROUNDS),
    workload!("load", load, Drops::new(1_000_000), FEW_ROUNDS),
    workload!("replicate/1pct", replicate, Shown::new(100), FEWEST_ROUNDS),
    workload!("replicate/all", replicate, Shown::new(1), FEWEST_ROUNDS),
];

pub fn names() -> String {
    let names: Vec<&str> = ALL.iter().map(|workload: &Workload| workload.name).collect();
    names.join(", ")
}

/// Accepts a value of `--only` that selects something.
pub fn check_name(only: &str) -> Result<String, String> {
    if ALL.iter().any(|workload: &Workload| workload.matches(&[only.to_owned()])) {
        Ok(only.to_owned())
    } else {
        Err(format!("give one of these, or the part before a slash: {}", names()))
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;

    fn selected(only: &str) -> Vec<&'static str> {
        let only = crate::Arguments::parse_from(["peers", "--only", only]).only;
        ALL.iter()
            .filter(|workload: &&Workload| workload.matches(&only))
            .map(|workload: &Workload| workload.name)
            .collect()
    }

    #[test]
    fn only_takes_whole_names_or_the_parts_before_the_slash() {
        assert_eq!(selected("move"), ["move/10k", "move/1m"]);
        assert_eq!(selected("move/1m"), ["move/1m"]);
        assert_eq!(selected("spawn"), ["spawn"]);
        assert_eq!(selected("load,get"), ["get/10k", "get/1m", "load"]);
        for bad in ["", "mov", "move/", "10k"] {
            assert!(check_name(bad).is_err_and(|message: String| message.contains("get/1m")));
        }
    }
}
