//! Checks every invariant of the storage, for tests to call after each operation.

use super::directory::Location;
use super::rows::Position;
use super::{Entity, Found, Store, Table, TableId, geometry};

impl Store {
    pub(crate) fn check(&self) {
        self.space.arena.check();
        self.entities.check();
        self.check_stable_ids();
        for (_, graph) in self.graphs.iter() {
            graph.check(|entity: Entity| self.locate(entity).is_ok());
        }
        let order: Vec<TableId> = self.tables.since(0).collect();
        assert!(
            order.is_sorted_by_key(|id: &TableId| self.tables.stamp(*id)),
            "the tables are out of order"
        );
        assert_eq!(
            order.len() + self.tables.empty().count(),
            self.tables.all.len(),
            "a table is not listed"
        );
        assert_eq!(
            self.tables.occupied().map(Table::len).sum::<usize>(),
            self.len(),
            "rows and entities differ"
        );
        assert_eq!(
            self.tables.all.iter().map(Table::bytes).sum::<usize>(),
            self.space.arena.used(),
            "a slab is lost"
        );
        for (id, table) in (0..).zip(&self.tables.all) {
            assert_eq!(
                table.is_empty(),
                self.tables.stamp(id) == 0,
                "{table:?} has the wrong stamp"
            );
            table.check();
            table.check_marks(self.clock.now());
            assert_eq!(table.id, id);
            self.check_rows(table);
        }
    }

    fn check_rows(&self, table: &Table) {
        for (slab, span) in table.slab_spans().enumerate() {
            for (row, entity) in span.entities().iter().enumerate() {
                let location: Location = table.location(Position::new(slab, row));
                assert_eq!(
                    self.locate(*entity),
                    Ok(location),
                    "{entity} is not where its slot says"
                );
                assert_eq!(
                    self.find(*entity).map(|found: Found<'_>| found.in_slab().0.strips.0),
                    Ok(span.strips.0)
                );
            }
        }
        assert_eq!(table.chunk_spans().count(), table.chunk_count());
        for chunk in table.chunk_spans() {
            for (strip, element) in (0..).zip(&table.elements) {
                // SAFETY: the table has the strip.
                let start: usize = unsafe { chunk.strips.get(strip) }.addr();
                let address: usize = start + chunk.start * element.size();
                assert!(
                    element.size() == 0 || address.is_multiple_of(geometry::alignment(&[*element])),
                    "{table:?} is misaligned"
                );
            }
        }
    }
}
