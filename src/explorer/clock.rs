//! The tick that the world is at, and going back from it.

use serde_json::{Value, json};

use super::ask::Refusal;
use crate::kernels::Cpu;
use crate::save::{Snapshot, SnapshotRing};
use crate::schedule::Time;
use crate::{Schedule, World};

/// How many steps can be taken back.
const STEPS: usize = 64;

pub(super) struct Clock {
    /// The world before each step since the pause.
    steps: SnapshotRing,
    /// Why the last of those could not be kept.
    refusal: Option<String>,
}

impl Default for Clock {
    fn default() -> Clock {
        Clock { steps: SnapshotRing::new(STEPS), refusal: None }
    }
}

fn tick(world: &World) -> u64 {
    world.resource().map_or(0, Time::tick)
}

impl Clock {
    pub(super) fn remember(&mut self, world: &mut World) {
        self.refusal = self.steps.save(world, tick(world)).err().map(|error| error.to_string());
    }

    /// A snapshot of the tick before: its own, or one from the game's ring.
    fn earlier<'a>(&'a self, world: &'a World) -> Result<&'a Snapshot, &'a str> {
        let mut rings = [Some(&self.steps), world.resource().ok()].into_iter().flatten();
        let found = tick(world).checked_sub(1).and_then(|key| rings.find_map(|ring| ring.get(key)));
        found.ok_or(
            self.refusal
                .as_deref()
                .unwrap_or("there is no snapshot of the tick before; step forward first"),
        )
    }

    pub(super) fn go_back(&self, world: &mut World) -> Result<(), Refusal> {
        let snapshot = self.earlier(world)?.clone();
        Ok(world.restore(&snapshot)?)
    }

    pub(super) fn show<H>(&self, schedule: &Schedule<H>, world: &World) -> Value {
        json!({
            "tick": tick(world),
            "paused": schedule.is_paused(),
            "whyNotBack": self.earlier(world).err(),
            "entities": world.len(),
            "threads": world.threads(),
            "level": world.cpu().level().name(),
            "levels": Vec::from_iter(Cpu::all().map(|cpu| cpu.level().name())),
        })
    }
}
