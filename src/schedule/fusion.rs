//! How the systems of a fused group take turns on their rows. That changes no result.
//!
//! Each turn costs a start for each system, and saves loading its rows from further away. So its size goes by the
//! bytes that the group uses, however wide the tables are.

#![forbid(unsafe_code)]

use crate::World;
use crate::query::condition::Name;
use crate::query::tasks::Piece;
use crate::table::{Table, TableId};

/// The most bytes of a turn, in multiples of `Config::chunk_bytes`. So many stay in the second-level cache, and each
/// column's share is long enough for the hardware to prefetch.
const TURN_CHUNKS: usize = 32;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Turns {
    /// Each system goes through all its rows at once.
    #[default]
    None,
    Long,
    /// A chunk at a time, for a world that asks for all work to be cut up, however little it is.
    Chunk,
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
        } else if chunks < TURN_CHUNKS.max(tables.len()) {
            Turns::None
        } else {
            Turns::Long
        }
    }

    /// The rows of each turn on a piece.
    #[inline]
    pub(super) fn parts(
        self,
        world: &World,
        piece: Piece,
        columns: &[Name],
    ) -> impl Iterator<Item = Piece> {
        let table = &world.store.tables[piece.table];
        let chunks = if self == Turns::Chunk { 0 } else { TURN_CHUNKS };
        let most = chunks * world.store.config.chunk_bytes / row_bytes(table, columns).max(1);
        piece.parts(table.chunk_capacity().max(1 << most.max(1).ilog2()))
    }
}
