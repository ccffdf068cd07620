//! How a run ended, as text and as JSON.

use std::fmt;
use std::time::Duration;

use harrow_ecs::Error;
use harrow_ecs::kernels::Level;
use harrow_ecs::prelude::*;
use serde_json::{Value, json};

use super::check;
use super::forest::Forest;

pub struct Report {
    pub seed: u64,
    pub level: Level,
    pub threads: usize,
    pub nodes: usize,
    pub trees: usize,
    /// The most nodes from a root to a leaf.
    pub depth: usize,
    /// For a whole step, with both the bending and the propagation, unless there were no steps.
    pub ns_per_node: Option<f64>,
    pub max_error: f64,
    pub checksum: u64,
}

impl Report {
    pub fn of(world: &World, forest: &Forest, steps: u32, time: Duration) -> Result<Report, Error> {
        let roots: Vec<Entity> =
            world.query_ref::<Entity>().filter::<WithoutTarget<ChildOf>>().iter().collect();
        let deepest: Option<usize> = roots
            .iter()
            .flat_map(|root: &Entity| world.hierarchy().descendants(*root))
            .map(|(_, depth): (Entity, usize)| depth)
            .max();
        let updates: f64 = f64::from(steps) * world.len() as f64;
        Ok(Report {
            seed: world.seed(),
            level: world.cpu().level(),
            threads: world.threads(),
            nodes: world.len(),
            trees: roots.len(),
            depth: 1 + deepest.unwrap_or(0),
            ns_per_node: (steps > 0).then(|| time.as_nanos() as f64 / updates),
            max_error: check::max_error(world, forest)?,
            checksum: check::checksum(world, forest)?,
        })
    }

    /// The seed and the checksum are strings, because many readers of JSON round a 64-bit number.
    pub fn to_json(&self) -> Value {
        json!({
            "seed": self.seed.to_string(),
            "level": self.level.name(),
            "threads": self.threads,
            "nodes": self.nodes,
            "trees": self.trees,
            "depth": self.depth,
            "ns_per_node": self.ns_per_node,
            "max_error": self.max_error,
            "checksum": format!("{:016x}", self.checksum),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "seed       {}", self.seed)?;
        writeln!(f, "level      {}", self.level.name())?;
        writeln!(f, "threads    {}", self.threads)?;
        writeln!(f, "nodes      {}", self.nodes)?;
        writeln!(f, "trees      {}", self.trees)?;
        writeln!(f, "depth      {}", self.depth)?;
        if let Some(ns) = self.ns_per_node {
            writeln!(f, "time       {ns:.1} ns for each node in each step")?;
        }
        writeln!(f, "max error  {:.1e} of the size of the scene", self.max_error)?;
        write!(f, "checksum   {:016x}", self.checksum)
    }
}
