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

/// Whether a world asks for all work to be cut up, however little it is. Then a turn is one chunk.
fn cuts_all(world: &World) -> bool {
    world.store.config.parallel_rows == 1
}

fn row_bytes(table: &Table, columns: &[Name]) -> usize {
    columns.iter().filter_map(|name| name.find(table)).map(|it| table.info(it).size()).sum()
}

/// Whether a group that uses these columns of these tables takes turns. If not, each system goes through all its
/// rows at once.
pub(super) fn takes_turns(world: &World, tables: &[TableId], columns: &[Name]) -> bool {
    let bytes = |table: &Table| row_bytes(table, columns).saturating_mul(table.len());
    let all = tables.iter().map(|id| bytes(&world.store.tables[*id]));
    let chunks = all.fold(0, usize::saturating_add) / world.store.config.chunk_bytes;
    cuts_all(world) || chunks >= TURN_CHUNKS.max(tables.len())
}

/// The rows of each turn on a piece.
#[inline]
pub(super) fn turns(world: &World, piece: Piece, columns: &[Name]) -> impl Iterator<Item = Piece> {
    let table = &world.store.tables[piece.table];
    let chunks = if cuts_all(world) { 0 } else { TURN_CHUNKS };
    let most = chunks * world.store.config.chunk_bytes / row_bytes(table, columns).max(1);
    piece.parts(table.chunk_capacity().max(1 << most.max(1).ilog2()))
}
