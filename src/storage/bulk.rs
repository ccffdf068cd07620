//! Structural changes to many rows at once, a stretch of a column at a time.
//!
//! The rows are first copied to the ends of their new tables, in order, or dropped. Then each table
//! closes its gaps: the survivors past its new end fill them, in order. So the result doesn't depend
//! on where chunks end. As in `store`, all that can fail comes first.

use std::ops::Range;
use std::vec;

use super::directory::Location;
use super::dropping::Unwind;
use super::error::or_refuse;
use super::row_copy::{Pair, RowCopy};
use super::rows::Position;
use super::transition::{Change, Edge};
use super::{
    Bundle, ComponentId, Entity, Error, Refused, Span, Store, Strips, Table, TableId, Version,
};

/// Some neighbouring rows of one chunk, by their numbers in the table. In a list, those of one table
/// are together and in order, and no row is there twice.
#[derive(Clone)]
pub(crate) struct Rows {
    pub(crate) table: TableId,
    pub(crate) range: Range<usize>,
}

/// Each unsafe function needs a list of live rows, as `Rows` describes it.
impl Store {
    fn start_of(&self, rows: &Rows) -> Location {
        let table: &Table = &self.tables[rows.table];
        table.location(table.position_of(rows.range.start))
    }

    pub(crate) fn entities_of(&self, rows: &Rows) -> &[Entity] {
        self.tables[rows.table].entities_at(self.start_of(rows).position, rows.range.len())
    }

    /// The edge that each stretch of rows takes to lose the components of `B`.
    fn removal_edges<B: Bundle>(&mut self, list: &[Rows]) -> Result<Vec<(Rows, usize)>, Error> {
        let edge = |rows: &Rows| {
            Ok((rows.clone(), self.edge::<B>(Change::Discard(rows.table), Entity::DANGLING)?))
        };
        list.iter().map(edge).collect()
    }

    /// Does all of `remove_from_rows` that can fail.
    pub(crate) fn reserve_removals<B: Bundle>(&mut self, list: &[Rows]) -> Result<(), Error> {
        let moves: Vec<(Rows, usize)> = self.removal_edges::<B>(list)?;
        self.prepare_moves(&moves).map(|_: Vec<Rows>| ())
    }

    /// It despawns the entities of `then` after them.
    pub(crate) unsafe fn despawn_rows(&mut self, list: &[Rows], then: &[Entity]) {
        let mut unwind: Unwind = Unwind::default();
        for rows in list {
            if self.keeps_aside() {
                (0..rows.range.len())
                    .for_each(|row: usize| self.drop_aside(self.entities_of(rows)[row]));
            }
            let (table, at): (&Table, Position) =
                (&self.tables[rows.table], self.start_of(rows).position);
            let entities: &[Entity] = table.entities_at(at, rows.range.len());
            self.watchers.report(entities, table, None);

            entities.iter().for_each(|entity: &Entity| self.entities.release(entity.index()));
            // SAFETY: the rows are live, no drop unwinds, and the gaps are closed below.
            unsafe { table.drop_rows(at, entities.len(), |_: ComponentId| true, &mut unwind) };
        }
        // SAFETY: their values are gone.
        unsafe { self.close_gaps(list) };
        self.despawn_live(then, &mut unwind);
        self.finish(unwind);
    }

    /// Drops those of the components of `B` that the rows have, and returns how many rows had any.
    pub(crate) unsafe fn remove_from_rows<B: Bundle>(
        &mut self,
        list: &[Rows],
    ) -> Result<usize, Error> {
        let moves: Vec<(Rows, usize)> = self.removal_edges::<B>(list)?;
        let leaving: Vec<Rows> = self.prepare_moves(&moves)?;
        let mut unwind: Unwind = Unwind::default();
        for (rows, edge) in moves {
            let target: TableId = self.edges.all[edge].target;
            if target == rows.table {
                continue;
            }
            let (from, to): (&Table, &Table) = (&self.tables[rows.table], &self.tables[target]);
            let at: Position = from.position_of(rows.range.start);
            self.watchers.report(from.entities_at(at, rows.range.len()), from, Some(to));
            // SAFETY: the move was prepared, and forgets just the values that are dropped here. The
            // target has no column that the source lacks.
            unsafe {
                let lost = |id: ComponentId| -> bool { to.slot(id).is_none() };
                from.drop_rows(at, rows.range.len(), lost, &mut unwind);
                self.copy_rows(&rows, edge, |_: &Store, _: Location, _: usize| {});
            }
        }
        // SAFETY: their values have moved or gone.
        unsafe { self.close_gaps(&leaving) };
        self.finish(unwind);
        Ok(leaving.iter().map(|rows: &Rows| rows.range.len()).sum())
    }

    /// There is one bundle for each row.
    pub(crate) unsafe fn insert_on_rows<B: Bundle>(
        &mut self,
        list: &[Rows],
        bundles: Vec<B>,
    ) -> Result<(), Refused<Vec<B>>> {
        let moves: Vec<(Rows, usize)> = or_refuse!(self.insert_edges(list, &bundles), bundles);
        let leaving: Vec<Rows> = or_refuse!(self.prepare_moves(&moves), bundles);
        let mut bundles: vec::IntoIter<B> = bundles.into_iter();
        let mut unwind: Unwind = Unwind::default();
        for (rows, edge) in moves {
            let mut write = |store: &Store, at: Location, count: usize| {
                // SAFETY: the rows are in the target of this edge, with every old value, as the parts
                // expect. `insert_edges` counted a bundle for each.
                unsafe {
                    let ptrs: B::Ptrs = store.bundle_at::<B>(at, edge);
                    for (row, bundle) in (0..count).zip(&mut bundles) {
                        bundle.replace(
                            ptrs,
                            row,
                            &mut store.edges.all[edge].parts.iter(),
                            &mut unwind,
                        );
                    }
                }
                store.inserted(at, count, edge, true);
            };
            if self.edges.all[edge].target == rows.table {
                write(self, self.start_of(&rows), rows.range.len());
            } else {
                // SAFETY: the move was prepared, and `write` fills the new columns.
                unsafe { self.copy_rows(&rows, edge, write) };
            }
        }
        // SAFETY: their values have moved.
        unsafe { self.close_gaps(&leaving) };
        self.finish(unwind);
        Ok(())
    }

    /// The edge that each stretch of rows takes. Shared values can part neighbours.
    fn insert_edges<B: Bundle>(
        &mut self,
        list: &[Rows],
        mut bundles: &[B],
    ) -> Result<Vec<(Rows, usize)>, Error> {
        let mut moves: Vec<(Rows, usize)> = Vec::new();
        for rows in list {
            let own: &[B] = bundles.split_off(..rows.range.len()).expect("each row has a bundle");
            let step: usize = if B::SHARES { 1 } else { own.len() };
            let first: usize = moves.len();
            for (row, bundle) in rows.range.clone().zip(own).step_by(step) {
                let edge: usize = self.edge_for(bundle, Change::Insert(rows.table))?;
                match moves[first..].last_mut() {
                    Some((last, same)) if *same == edge => last.range.end += step,
                    _ => moves.push((Rows { table: rows.table, range: row..row + step }, edge)),
                }
            }
        }
        Ok(moves)
    }

    /// Makes room at the ends of the edges, and returns the rows that leave their table.
    fn prepare_moves(&mut self, moves: &[(Rows, usize)]) -> Result<Vec<Rows>, Error> {
        let (mut needs, mut leaving): (Vec<(TableId, usize)>, Vec<Rows>) = (Vec::new(), Vec::new());
        for (rows, edge) in moves {
            let target: TableId = self.edges.all[*edge].target;
            if target != rows.table {
                match needs.last_mut() {
                    Some((last, count)) if *last == target => *count += rows.range.len(),
                    _ => needs.push((target, rows.range.len())),
                }
                leaving.push(rows.clone());
            }
        }
        self.reserve_rows(needs)?;
        Ok(leaving)
    }

    /// Copies rows to the end of another table, and calls `finish` on each chunk's part of them.
    ///
    /// # Safety
    /// The rows are live, the edge leaves their table, and its target has room. `finish` writes and
    /// marks the columns that are missing, and doesn't unwind. The caller closes the gap.
    unsafe fn copy_rows(
        &mut self,
        rows: &Rows,
        edge: usize,
        mut finish: impl FnMut(&Store, Location, usize),
    ) {
        let now: Version = self.clock.now();
        let (mut from, mut left): (Position, usize) =
            (self.start_of(rows).position, rows.range.len());
        while left > 0 {
            let Edge { target: id, kept, carried, .. }: &Edge = &self.edges.all[edge];
            let (source, target): (&Table, &Table) = (&self.tables[rows.table], &self.tables[*id]);
            let to: Location = target.next_location();
            let in_chunk: usize = target.chunk_capacity() - target.place(to.position).row;
            let count: usize = left.min(target.room_at_end()).min(in_chunk);
            target.mark_entered(to.position, (source, from), count, carried, now);
            // SAFETY: both tables have the kept strips, and the caller sees to the others.
            unsafe {
                copy_strips((source, from), (target, to.position), count, kept);
                self.tables[to.table].commit(count);
            }
            self.tables.resized(to.table);
            self.relocate_rows(to, count);
            finish(self, to, count);
            (from, left) = (from.add(count), left - count);
        }
    }

    fn relocate_rows(&mut self, at: Location, count: usize) {
        for (row, entity) in
            self.tables[at.table].entities_at(at.position, count).iter().enumerate()
        {
            self.entities.relocate(*entity, at.address.add(row));
        }
    }

    /// The values of the rows have moved or gone, and no slot points to them.
    unsafe fn close_gaps(&mut self, list: &[Rows]) {
        let now: Version = self.clock.now();
        for gaps in list.chunk_by(|a: &Rows, b: &Rows| a.table == b.table) {
            let (id, old_len): (TableId, usize) = (gaps[0].table, self.tables[gaps[0].table].len());
            let len: usize = old_len - gaps.iter().map(|gap: &Rows| gap.range.len()).sum::<usize>();
            // The gaps that reach past the new end, and the next row there that may be a survivor.
            let mut later: &[Rows] =
                &gaps[gaps.partition_point(|gap: &Rows| gap.range.end <= len)..];
            let mut survivor: usize = len;
            for gap in gaps {
                let mut hole: Range<usize> = gap.range.start..gap.range.end.min(len);
                while !hole.is_empty() {
                    while let [next, rest @ ..] = later
                        && next.range.start <= survivor
                    {
                        (survivor, later) = (next.range.end, rest);
                    }
                    let table: &Table = &self.tables[id];
                    let (from, in_chunk): (Position, usize) = table.rest_of_chunk(survivor);
                    let end: usize = later.first().map_or(old_len, |next: &Rows| next.range.start);
                    let count: usize = hole.len().min(end - survivor).min(in_chunk);
                    let to: Position = table.position_of(hole.start);
                    table.mark_filled(to, from, count, now);
                    // SAFETY: the holes are below the new end and the survivors are past it, where
                    // they are forgotten.
                    unsafe { copy_strips((table, from), (table, to), count, &table.whole_row) };
                    self.relocate_rows(table.location(to), count);
                    hole.start += count;
                    survivor += count;
                }
            }
            self.tables[id].truncate(len, now);
            self.tables.resized(id);
        }
    }
}

impl Table {
    /// The ids of `count` live rows of one slab.
    fn entities_at(&self, at: Position, count: usize) -> &[Entity] {
        let slab: Span<'_> = self.slab_span(at.slab());
        &slab.entities()[at.row()..at.row() + count]
    }
}

/// # Safety
/// Each side is `count` rows of one slab that has those strips, and they don't overlap.
unsafe fn copy_strips(
    (source, from): (&Table, Position),
    (target, to): (&Table, Position),
    count: usize,
    strips: &RowCopy,
) {
    let (source, target): (Strips, Strips) = (source.strips(from.slab()), target.strips(to.slab()));
    for &Pair { from: old, to: new, size } in strips.pairs() {
        // SAFETY: the caller's promise.
        unsafe {
            let values: *mut u8 = source.get(old).add(from.row() * size);
            values.copy_to_nonoverlapping(target.get(new).add(to.row() * size), count * size);
        }
    }
}
