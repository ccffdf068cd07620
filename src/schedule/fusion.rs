//! How the systems of a fused group take turns on their rows. That changes no result.
//!
//! Each turn costs a start for each system, and saves loading its rows from further away. So the sizes go by the
//! bytes that the group uses, in multiples of `Config::chunk_bytes`, however wide its tables are.

#![forbid(unsafe_code)]

use harrow_kernels::__private::MAX_LANES;

use crate::World;
use crate::chunk::Prefetch;
use crate::query::condition::Name;
use crate::query::tasks::Piece;
use crate::table::{Table, TableId};

fn knob(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |it| it.parse().unwrap())
}
/// Fewer chunks' worth stay in the second-level cache from one system to the next anyway.
static LEAST_FUSED: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| knob("K_LEAST", 32));
/// More than these come from memory.
static MOST_CACHED: std::sync::LazyLock<usize> =
    std::sync::LazyLock::new(|| knob("K_CACHED", 1024));
/// The chunks' worth in a turn that stays in the second-level cache.
static LONG_TURN: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| knob("K_LONG", 16));
static SHORT_TURN: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| knob("K_SHORT", 2));

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Turns {
    /// Each system goes through all its rows at once.
    #[default]
    None,
    Long,
    /// A chunk at a time, for a world that asks for all work to be cut up, however little it is.
    Chunk,
    /// Meanwhile the rows of the next turn are prefetched, so that memory is never idle.
    Short,
}

fn row_bytes(table: &Table, columns: &[Name]) -> usize {
    columns.iter().filter_map(|name| name.find(table)).map(|it| table.info(it).size()).sum()
}

impl Turns {
    /// What suits a group that uses these columns of these tables.
    pub(super) fn of(world: &World, tables: &[TableId], columns: &[Name]) -> Turns {
        let bytes = |table: &Table| row_bytes(table, columns).saturating_mul(table.len());
        let all = tables.iter().map(|id| bytes(&world.store.tables[*id]));
        let chunks = all.fold(0, usize::saturating_add) / world.store.config.chunk_bytes;
        if world.store.config.parallel_rows == 1 {
            Turns::Chunk
        } else if chunks < (*LEAST_FUSED).max(tables.len()) {
            Turns::None
        } else if chunks <= *MOST_CACHED {
            Turns::Long
        } else {
            Turns::Short
        }
    }

    /// Calls `turn` on each part of a piece, with each number below `systems`.
    #[inline]
    pub(super) fn take(
        self,
        world: &World,
        (piece, columns): (Piece, &[Name]),
        systems: usize,
        mut turn: impl FnMut(usize, &Piece),
    ) {
        let table = &world.store.tables[piece.table];
        let chunks = match self {
            Turns::Chunk => 0,
            Turns::Short => *SHORT_TURN,
            _ => *LONG_TURN,
        };
        let most = chunks * world.store.config.chunk_bytes / row_bytes(table, columns).max(1);
        let rows = table.chunk_capacity().max(1 << most.max(1).ilog2());
        let prefetch = (self == Turns::Short && piece.end - piece.start > rows)
            .then(|| Prefetch::new(table, columns.iter().filter_map(|name| name.find(table))));
        let share = rows.div_ceil(systems).next_multiple_of(MAX_LANES);
        for part in piece.parts(rows) {
            let next = (part.end < piece.end)
                .then(|| table.rows_from(part.end..piece.end.min(part.end + rows)));
            for number in 0..systems {
                if let (Some(prefetch), Some(next)) = (&prefetch, next) {
                    prefetch.rows(next, number * share..next.len().min((number + 1) * share));
                }
                turn(number, &part);
            }
        }
    }
}
