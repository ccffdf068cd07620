//! How a game ended, as text and as JSON.

use std::error::Error;
use std::fmt;

use harrow_ecs::World;
use harrow_ecs::kernels::Level;
use serde_json::{Value, json};

use super::battle::Armies;
use super::peer::Peer;

pub struct Report {
    pub seed: u64,
    pub level: Level,
    pub population: usize,
    pub spawned: u64,
    pub despawned: u64,
    /// Of both players together, as are the repeated ticks.
    pub rollbacks: u64,
    pub repeated_ticks: u64,
    /// Of the first player's world.
    pub checksum: u64,
    /// Of the game with no delay.
    pub reference_checksum: u64,
}

impl Report {
    pub fn of([first, second]: &[Peer; 2], reference: &World) -> Result<Report, Box<dyn Error>> {
        let world: &World = &first.game.world;
        let Armies([left, right]): &Armies = world.resource()?;
        Ok(Report {
            seed: world.seed(),
            level: world.cpu().level(),
            population: world.len(),
            spawned: left.recruited + right.recruited,
            despawned: left.fallen + right.fallen,
            rollbacks: first.rollbacks + second.rollbacks,
            repeated_ticks: first.repeated_ticks + second.repeated_ticks,
            checksum: world.checksum()?,
            reference_checksum: reference.checksum()?,
        })
    }

    /// The seed and the checksums are strings, because many readers of JSON round a 64-bit number.
    pub fn to_json(&self) -> Value {
        json!({
            "seed": self.seed.to_string(),
            "level": self.level.name(),
            "population": self.population,
            "spawned": self.spawned,
            "despawned": self.despawned,
            "rollbacks": self.rollbacks,
            "repeated_ticks": self.repeated_ticks,
            "checksum": format!("{:016x}", self.checksum),
            "reference_checksum": format!("{:016x}", self.reference_checksum),
        })
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "seed                {}", self.seed)?;
        writeln!(f, "level               {}", self.level.name())?;
        writeln!(f, "population          {}", self.population)?;
        writeln!(f, "spawned             {}", self.spawned)?;
        writeln!(f, "despawned           {}", self.despawned)?;
        writeln!(f, "rollbacks           {}", self.rollbacks)?;
        writeln!(f, "repeated ticks      {}", self.repeated_ticks)?;
        writeln!(f, "checksum            {:016x}", self.checksum)?;
        write!(f, "reference checksum  {:016x}", self.reference_checksum)
    }
}
