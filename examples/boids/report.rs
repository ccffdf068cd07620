//! How a run ended, as text and as JSON.

use std::fmt;

use harrow_ecs::kernels::Level;
use harrow_ecs::{Error, World};
use serde_json::{Value, json};

use super::checksum::checksum;
use super::life::Census;

pub struct Report {
    pub seed: u64,
    pub level: Level,
    pub threads: usize,
    pub population: usize,
    pub census: Census,
    pub checksum: u64,
}

impl Report {
    pub fn of(world: &World) -> Result<Report, Error> {
        Ok(Report {
            seed: world.seed(),
            level: world.cpu().level(),
            threads: world.threads(),
            population: world.len(),
            census: *world.resource::<Census>()?,
            checksum: checksum(world),
        })
    }

    /// The seed and the checksum are strings, because many readers of JSON round a 64-bit number.
    pub fn to_json(&self) -> Value {
        json!({
            "seed": self.seed.to_string(),
            "level": self.level.name(),
            "threads": self.threads,
            "population": self.population,
            "spawned": self.census.spawned,
            "despawned": self.census.despawned,
            "checksum": format!("{:016x}", self.checksum),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "seed        {}", self.seed)?;
        writeln!(f, "level       {}", self.level.name())?;
        writeln!(f, "threads     {}", self.threads)?;
        writeln!(f, "population  {}", self.population)?;
        writeln!(f, "spawned     {}", self.census.spawned)?;
        writeln!(f, "despawned   {}", self.census.despawned)?;
        write!(f, "checksum    {:016x}", self.checksum)
    }
}
