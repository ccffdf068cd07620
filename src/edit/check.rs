//! Checks every invariant of the storage, for tests to call after each operation.

#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use super::Store;
use crate::chunk::RawChunk;
use crate::entity::Version;
use crate::memory::CACHE_LINE;
use crate::table::Table;

impl Store {
    pub(crate) fn check(&self) {
        let is_alive = |entity| self.locate(entity).is_ok();
        self.space.arena.check();
        self.entities.check();
        assert!(self.has_stable_ids || self.stable_ids.is_empty());
        self.stable_ids.check(is_alive);
        self.graphs.iter().for_each(|(_, graph)| graph.check(is_alive));
        let (order, all) = (Vec::from_iter(self.tables.since(0)), &self.tables.all);
        assert!(order.is_sorted_by_key(|id| self.tables.stamp(*id)), "the tables are out of order");
        assert_eq!(order.len() + self.tables.empty().count(), all.len(), "a table is not listed");
        assert_eq!(
            all.iter().map(Table::len).sum::<usize>(),
            self.entities.len(),
            "rows and entities differ"
        );
        let slabs = all.iter().flat_map(|table| &table.slabs);
        assert_eq!(
            slabs.map(|slab| slab.memory.size).sum::<usize>(),
            self.space.arena.used(),
            "a slab is lost"
        );
        for (id, table) in (0..).zip(all) {
            assert_eq!(
                (table.id, table.is_empty()),
                (id, self.tables.stamp(id) == 0),
                "{table:?} has the wrong stamp"
            );
            table.check();
            check_marks(table, self.now());
            table.slabs().flat_map(RawChunk::chunks).for_each(|chunk| self.check_rows(chunk));
        }
    }

    fn check_rows(&self, chunk: RawChunk<'_>) {
        let (table, first) = (chunk.table, chunk.table.address(chunk.start));
        for (row, entity) in chunk.entities().iter().enumerate() {
            let found = self
                .locate(*entity)
                .map(|at| (at.table, at.row.strips.0, at.row.index, at.address));
            let expected = (table.id, chunk.first().strips.0, chunk.start + row, first.add(row));
            assert_eq!(found, Ok(expected), "{entity} is not where its slot says");
        }
        for column in &table.columns {
            let align = column.info().align().max(CACHE_LINE);
            let is_aligned = |(start, len): (*mut u8, usize)| {
                len == 0
                    || start.addr().is_multiple_of(if column.info().is_split() {
                        CACHE_LINE
                    } else {
                        align
                    })
            };
            assert!(chunk.stretches(column.id).all(is_aligned), "{table:?} is misaligned");
        }
    }
}

/// Panics unless the marks agree with the rows, and with each other.
fn check_marks(table: &Table, now: Version) {
    assert!(table.versions.values.iter().all(|version| version.load(Relaxed) <= now.0));
    for column in &table.columns {
        assert_eq!(column.disabled.is_some(), column.info().is_switchable());
        let mut live = 0;
        for chunk in table.slabs().flat_map(RawChunk::chunks) {
            live += chunk.len - chunk.enabled(column.id).count();
            let mut rows = chunk.row_versions(column.id).into_iter().flatten();
            let bound = 1..=chunk.changed_at(column.id).0;
            assert!(
                rows.all(|row| bound.contains(&row.load(Relaxed))),
                "a row of {table:?} is newer than its chunk"
            );
        }
        let all =
            table.disabled(column.id).iter().map(|word| word.load(Relaxed).count_ones() as usize);
        assert_eq!(all.sum::<usize>(), live, "{table:?} has a disabled row past its end");
    }
}
