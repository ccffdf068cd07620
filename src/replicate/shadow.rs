//! The plain columns of the chunks that get written, as they were in the last tick. They are in the order of the rows, so
//! finding those that differ streams through memory, where the ledger would have to be looked up.

use super::synced::Key;
use crate::Entity;
use crate::save::maps::Map;
use crate::storage::Table;

/// So many rows are first compared at once.
const BLOCK: usize = 16;

/// One chunk. A column that is not here is unknown.
#[derive(Default)]
pub(super) struct Shadow {
    entities: Vec<Entity>,
    columns: Vec<(Key, Vec<u8>)>,
    /// The rows that have got another entity in this tick.
    moved: Vec<u32>,
}

/// By the address of each table. One that is used again does no harm, since a row counts only with its entity.
#[derive(Default)]
pub(super) struct Shadows {
    old: Map<usize, Vec<Shadow>>,
    new: Map<usize, Vec<Shadow>>,
}

impl Shadows {
    /// Starts a tick. The tables that weren't asked for in the last one are forgotten.
    pub(super) fn turn(&mut self) {
        std::mem::swap(&mut self.old, &mut self.new);
        self.new.clear();
    }

    /// One for each chunk.
    pub(super) fn of(&mut self, table: &Table) -> &mut [Shadow] {
        let address = std::ptr::from_ref(table).addr();
        let own = self.new.entry(address).or_insert(self.old.remove(&address).unwrap_or_default());
        own.resize_with(table.chunks().count(), Shadow::default);
        own
    }
}

impl Shadow {
    /// Starts on a chunk of which the columns that are `written` will be compared or forgotten.
    pub(super) fn begin(&mut self, entities: &[Entity], is_written: impl Fn(Key) -> bool) {
        self.moved.clear();
        if self.entities != entities {
            let rows = (0..)
                .zip(entities)
                .filter(|(row, entity)| self.entities.get(*row as usize) != Some(entity));
            self.moved.extend(rows.map(|it| it.0));
            entities.clone_into(&mut self.entities);
            self.columns.retain(|it| is_written(it.0));
        }
    }

    pub(super) fn forget(&mut self, key: Key) {
        self.columns.retain(|it| it.0 != key);
    }

    /// Lists the rows of `size` bytes that may differ, and remembers the new ones. A row may be listed twice.
    #[inline(always)]
    pub(super) fn compare(&mut self, key: Key, size: usize, new: &[u8], rows: &mut Vec<u32>) {
        let len = self.entities.len();
        rows.clear();
        let Some((_, old)) = self.columns.iter_mut().find(|it| it.0 == key) else {
            self.columns.push((key, new.to_vec()));
            return rows.extend(0..len as u32);
        };
        old.resize(new.len(), 0);
        rows.resize(len, 0);
        let (mut count, size) = (0, size.max(1));
        for (block, (old, new)) in
            old.chunks_mut(BLOCK * size).zip(new.chunks(BLOCK * size)).enumerate()
        {
            if old != new {
                for (place, (old, new)) in
                    old.chunks_exact(size).zip(new.chunks_exact(size)).enumerate()
                {
                    rows[count] = (block * BLOCK + place) as u32;
                    count += usize::from(old != new);
                }
                old.copy_from_slice(new);
            }
        }
        rows.truncate(count);
        rows.extend(&self.moved);
    }
}
