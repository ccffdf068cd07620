//! The answers about the frame, and about the world as a whole.

use std::hash::Hasher;
use std::time::Duration;

use serde_json::{Value, json};
use twox_hash::XxHash3_64;

use super::ask::Refusal;
use crate::World;
use crate::schedule::{FrameProfile, Profile, SystemProfile, Time};
use crate::storage::ComponentInfo;

/// The frames whose spans are sent.
const DRAWN_FRAMES: usize = 3;
/// The tables that are listed. They are the largest.
const MOST_TABLES: usize = 500;

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

pub(super) fn frame(profile: &Profile, world: &World) -> Value {
    let system = |it: &SystemProfile| {
        json!({
            "name": it.name, "ms": ms(it.time), "share": it.share, "nsEach": it.ns_per_entity(),
            "entities": it.entities, "skippedEntities": it.skipped_entities, "loneEntities": it.lone_entities,
            "chunks": it.chunks, "skippedChunks": it.skipped_chunks, "level": it.level.map(|level| level.name()),
            "fusedWith": it.fused_with, "whyNotFused": it.why_not_fused, "advice": it.advice,
        })
    };
    let drawn = |frame: &FrameProfile| {
        let spans =
            frame.spans.iter().map(|it| (it.system, it.thread, ms(it.start), ms(it.length)));
        json!({"ms": ms(frame.length), "spans": Vec::from_iter(spans)})
    };
    json!({
        "ms": ms(profile.frame_time),
        "level": world.cpu().level().name(),
        "lengths": Vec::from_iter(profile.frames.iter().map(|frame| ms(frame.length))),
        "last": Vec::from_iter(profile.frames[profile.frames.len().saturating_sub(DRAWN_FRAMES)..].iter().map(drawn)),
        "systems": Vec::from_iter(profile.systems.iter().map(system)),
        "advice": profile.advice,
    })
}

pub(super) fn world(world: &World) -> Value {
    let mut entities = vec![0; world.components().len()];
    for table in world.tables() {
        table.components().for_each(|info| entities[info.id().index()] += table.len());
    }
    let component = |(info, entities): (&ComponentInfo, usize)| {
        let layout = if info.is_split() {
            "split"
        } else if info.is_shared() {
            "shared"
        } else {
            "whole"
        };
        json!({
            "name": info.short_name(), "path": info.name(), "size": info.size(), "layout": layout,
            "fields": Vec::from_iter(info.fields()), "entities": entities,
        })
    };
    let report = world.report();
    let mut tables = Vec::from_iter(report.tables.iter().zip(world.tables()));
    tables.sort_by_key(|(figures, _)| std::cmp::Reverse(figures.bytes));
    let listed = tables.iter().take(MOST_TABLES).map(|(it, table)| {
        let components = Vec::from_iter(table.components().map(|info| info.id().index()));
        json!({"components": components, "rows": it.rows, "capacity": it.capacity, "chunks": it.chunks, "bytes": it.bytes})
    });
    json!({
        "entities": report.entities, "edges": report.edges,
        "tableCount": tables.len(), "emptyTables": report.empty_tables, "slabBytes": report.slab_bytes,
        "pages": Vec::from_iter(report.pages.iter().map(|it| (it.kind.to_string(), it.bytes))),
        "tables": Vec::from_iter(listed),
        "components": Vec::from_iter(world.components().zip(entities).map(component)),
    })
}

/// Of the ids in their order and of every field that has lanes, as an `f64`. Unlike the world's own, it needs no schema.
pub(super) fn checksum(world: &World) -> Result<Value, Refusal> {
    let (mut hasher, mut bytes) = (XxHash3_64::new(), Vec::new());
    for table in world.tables() {
        table.entities().for_each(|entity| bytes.extend(entity.to_bits().to_le_bytes()));
        for info in table.components() {
            let column = table.column_by_id(info.id()).expect("the table has it");
            for field in info.fields() {
                let numbers = table
                    .numbers(column, field, 1)?
                    .map(|it| if it.is_nan() { f64::NAN } else { it });
                numbers.for_each(|number| bytes.extend(number.to_le_bytes()));
                hasher.write(&bytes);
                bytes.clear();
            }
        }
    }
    hasher.write(&bytes);
    Ok(
        json!({"tick": world.resource().map_or(0, Time::tick), "level": world.cpu().level().name(), "checksum": format!("{:016x}", hasher.finish())}),
    )
}
