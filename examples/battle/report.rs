//! Runs a battle, and says how it went.

use std::time::{Duration, Instant};

use harrow_ecs::prelude::*;
use serde_json::{Map, Value, json};
use xxhash_rust::xxh3::Xxh3;

use super::rules::{Health, Position, Turret};

/// The seed and the checksum are strings, because many readers of JSON round a 64-bit number.
pub fn run(world: &mut World, mut schedule: Schedule, steps: u32) -> Value {
    // Everything has a position, or is a turret.
    let mut gone = (world.removals::<Position>(), world.removals::<Turret>());
    let (before, start, mut despawned) = (world.len(), Instant::now(), 0);
    for _ in 0..steps {
        schedule.run(world, Duration::ZERO);
        despawned += gone.0.read().len() + gone.1.read().len();
    }
    let each = |time: Duration| json!(time.as_secs_f64() * 1e3 / f64::from(steps.max(1)));
    json!({
        "ms_per_frame": each(start.elapsed()),
        "systems": Map::from_iter(schedule.times().map(|(name, time)| (name.into(), each(time)))),
        "seed": world.seed().to_string(),
        "level": world.cpu().level().name(),
        "threads": world.threads(),
        "spawned": world.len() + despawned - before,
        "despawned": despawned,
        "checksum": format!("{:016x}", checksum(world)),
    })
}

fn checksum(world: &World) -> u64 {
    let mut hasher = Xxh3::new();
    for (entity, position, health) in world.query_ref::<(Entity, &Position, Option<&Health>)>() {
        let [x, y] = position.0.to_array().map(f32::to_bits);
        let values = [x, y, health.map_or(0, |it| it.0 as u32)].map(u32::to_le_bytes);
        hasher.update(&entity.to_bits().to_le_bytes());
        hasher.update(values.as_flattened());
    }
    hasher.digest()
}

/// A line for each value, and then for the milliseconds of each system.
pub fn text(report: &Value) -> String {
    let all = [report, &report["systems"]].into_iter().filter_map(Value::as_object).flatten();
    let lines = all.filter_map(|(name, value)| match value {
        Value::String(text) => Some(format!("{name:<26}{text}")),
        Value::Number(ms) if ms.is_f64() => Some(format!("{name:<26}{:.3} ms", ms.as_f64()?)),
        Value::Number(count) => Some(format!("{name:<26}{count}")),
        _ => None,
    });
    Vec::from_iter(lines).join("\n")
}
