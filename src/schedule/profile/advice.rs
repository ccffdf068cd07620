//! What the figures of a profile suggest. It speaks only of what would gain much.

use harrow_kernels::{Cpu, Level};

use super::figures::SystemProfile;
use crate::World;
use crate::base::short_name;
use crate::query::condition::Name;

/// A system with a smaller share than this, or with fewer entities, is not worth changing.
const LEAST_SHARE: f64 = 0.1;
const LEAST_ENTITIES: f64 = 1000.0;
/// A kernel that takes longer for each entity is busy with more than loading and storing.
const STREAMING_NS: f64 = 10.0;
/// A table with fewer rows fills no wide register, and this many of those cost a query noticeably.
const FEW_ROWS: usize = 8;
const MANY_TABLES: usize = 100;

pub(super) fn on_system(system: &SystemProfile, columns: &[Name], world: &World) -> Vec<String> {
    let mut advice = Vec::new();
    if system.share < LEAST_SHARE || system.entities < LEAST_ENTITIES {
        return advice;
    }
    let share = format!("It takes {:.0}% of the systems' time", system.share * 100.0);
    match system.level {
        None => advice.push(format!("{share} and is not a kernel. As a `#[kernel]` it would run on several entities at once.")),
        Some(Level::Scalar) if world.cpu().level() != Level::Scalar => advice.push(format!(
            "{share} and runs without lanes, because it shares chunks with another of its own queries. Make it two systems."
        )),
        Some(_) if 2.0 * system.lone_entities > system.entities => advice.push(format!(
            "{share}, and runs mostly without lanes, because few entities take its costly branch at once. Give those a \
             component of their own, and filter by it."
        )),
        Some(_) if system.ns_per_entity() < Some(STREAMING_NS) => {
            let infos = columns.iter().filter_map(|name| match name {
                Name::Type(id) => world.store.components.of_type(*id),
                Name::Id(_) => None,
            });
            for info in infos.filter(|it| !it.is_split() && !it.is_shared() && it.fields().len() > 1) {
                advice.push(format!(
                    "{share}, and streams `{}`, whose {} fields are stored together. With `#[harrow(split)]` it loads them \
                     without shuffling.",
                    short_name(info.name()),
                    info.fields().len()
                ));
            }
        }
        Some(_) => {}
    }
    advice
}

pub(super) fn on_world(world: &World) -> Vec<String> {
    let mut advice = Vec::new();
    let small = world.tables().map(|table| table.len()).filter(|rows| *rows < FEW_ROWS);
    let (tables, rows) = small.fold((0, 0), |(tables, rows), more| (tables + 1, rows + more));
    if tables >= MANY_TABLES {
        advice.push(format!(
            "{tables} tables hold {:.1} rows each, and a query pays for each table. Use enable bits in place of markers, \
             and fewer shared values.",
            rows as f64 / tables as f64
        ));
    }
    if let Some(best) =
        Cpu::all().last().map(Cpu::level).filter(|best| *best != world.cpu().level())
    {
        advice
            .push(format!("Kernels run at `{}`, and this CPU has `{best}`.", world.cpu().level()));
    }
    advice
}
