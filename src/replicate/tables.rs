//! Counts the memory of the tables that a tick may make in a viewer's world. Each new set of components, and
//! each new shared value, takes few bytes on the wire and a whole table.

use std::collections::HashSet;
use std::hash::BuildHasher;

use crate::save::allowance::spend;
use crate::save::error::Problem;
use crate::storage::{ComponentInfo, RawChunk};
use crate::{Entity, World};

/// About what a table takes besides its rows.
const TABLE_BYTES: usize = 2 << 10;
/// The rows that a new table has room for, unless the viewer's own `Config` asks for more.
const FIRST_ROWS: usize = 16;

/// What a tick does to one component.
pub(super) enum Edit<'a> {
    Remove,
    Write(&'a [u8]),
}

/// A hash of each way from a table, through some edits, to another.
#[derive(Default)]
pub(super) struct Moves(HashSet<u64, foldhash::quality::RandomState>);

impl Moves {
    /// Pays for each table that an entity passes through, unless another entity has gone the same way.
    pub(super) fn pay<'a>(
        &mut self,
        world: &World,
        entity: Entity,
        edits: impl Iterator<Item = (&'a ComponentInfo, Edit<'a>)>,
    ) -> Result<(), Problem> {
        let table = world.row(entity).map(RawChunk::table).ok();
        let (mut way, mut added) =
            (table.map_or(0, |table| std::ptr::from_ref(table).addr() as u64), 0);
        for (info, edit) in edits {
            let has = table.is_some_and(|table| table.column_by_id(info.id()).is_some());
            let shared_value = match edit {
                Edit::Write(value) if info.is_shared() => Some(value),
                Edit::Write(_) if !has => None,
                Edit::Remove if has => None,
                _ => continue,
            };
            way = self.0.hasher().hash_one((way, info.id(), shared_value));
            added += if has { 0 } else { info.size() };
            if self.0.insert(way) {
                let old =
                    table.iter().flat_map(|table| table.components()).map(ComponentInfo::size);
                let row = size_of::<Entity>() + old.sum::<usize>() + added;
                spend(TABLE_BYTES + row * FIRST_ROWS)?;
            }
        }
        Ok(())
    }
}
