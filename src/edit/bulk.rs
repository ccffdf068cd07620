//! Structural changes to many rows at once, a stretch of a column at a time.
//!
//! The rows are first copied to the ends of their new tables, in order, or dropped. Then each table
//! closes its gaps: the survivors past its new end fill them, in order. So the result doesn't depend
//! on where chunks end.

use std::ops::Range;

use super::required::Defaults;
use super::{Bundle, Change, Edge, Store};
use crate::base::{Error, Refused, Unwind, or_refuse};
use crate::chunk::RawChunk;
use crate::component::Row;
use crate::entity::Entities;
use crate::id::Entity;
use crate::table::{Pair, RowCopy, TableId, Tables};

/// Some neighbouring rows of one chunk, by their numbers in the table. In a list, those of one table
/// are together and in order, and no row is there twice.
#[derive(Clone)]
pub(crate) struct Rows {
    pub(crate) table: TableId,
    pub(crate) range: Range<usize>,
}

impl Tables {
    pub(crate) fn rows_of(&self, rows: &Rows) -> RawChunk<'_> {
        self[rows.table].rows_from(rows.range.clone())
    }
}

/// Each unsafe function needs a list of live rows, as `Rows` describes it.
impl Store {
    /// Does all of `remove_from_rows` that can fail, and returns the edge of each stretch that moves.
    pub(crate) fn prepare_removals<B: Bundle>(
        &mut self,
        list: &[Rows],
    ) -> Result<Vec<(Rows, usize)>, Error> {
        let edge = |rows: &Rows| {
            Ok((rows.clone(), self.edge::<B>(Change::Discard(rows.table), Entity::DANGLING)?))
        };
        let mut moves = list.iter().map(edge).collect::<Result<Vec<_>, Error>>()?;
        moves.retain(|(rows, edge)| self.edges.all[*edge].target != rows.table);
        self.prepare_moves(&moves).map(|_| moves)
    }

    /// It despawns the entities of `then` after them.
    pub(crate) unsafe fn despawn_rows(&mut self, list: &[Rows], then: &[Entity]) {
        let mut unwind = Unwind::default();
        for rows in list {
            if self.keeps_aside() {
                self.drop_aside(rows.table, &Vec::from(self.tables.rows_of(rows).entities()));
            }
            let rows = self.tables.rows_of(rows);
            rows.entities().iter().for_each(|entity| self.entities.release(entity.index()));
            // SAFETY: the rows are live, no drop unwinds, and the gaps are closed below.
            unsafe { rows.table.drop_rows(rows.first(), rows.len, None, &mut unwind) };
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
        let (moves, mut unwind) = (self.prepare_removals::<B>(list)?, Unwind::default());
        for (rows, edge) in &moves {
            let (from, to) =
                (self.tables.rows_of(rows), &self.tables[self.edges.all[*edge].target]);
            self.history.watchers.report(from.entities(), from.table, Some(to));
            // SAFETY: the move was prepared, and forgets just the values that are dropped here. The
            // target has no column that the source lacks.
            unsafe {
                from.table.drop_rows(
                    from.first(),
                    from.len,
                    Some(&|id| to.column_by_id(id).is_some()),
                    &mut unwind,
                );
                self.copy_rows(rows, *edge, |_, _| {});
            }
        }
        let leaving = Vec::from_iter(moves.into_iter().map(|(rows, _)| rows));
        // SAFETY: their values have moved or gone.
        unsafe { self.close_gaps(&leaving) };
        self.finish(unwind);
        Ok(leaving.iter().map(|rows| rows.range.len()).sum())
    }

    /// There is one bundle for each row.
    pub(crate) unsafe fn insert_on_rows<B: Bundle>(
        &mut self,
        list: &[Rows],
        bundles: Vec<B>,
    ) -> Result<(), Refused<Vec<B>>> {
        let moves = or_refuse!(self.insert_edges(list, &bundles), bundles);
        let leaving = or_refuse!(self.prepare_moves(&moves), bundles);
        let (mut bundles, mut unwind) = (bundles.into_iter(), Unwind::default());
        let (mut defaults, mut written) = (Vec::new(), Vec::new());
        for (rows, edge) in moves.iter().filter(|_| B::REQUIRES) {
            defaults.push(Defaults::new(&self.edges.all[*edge].missing, rows.range.len()));
        }
        for (stretch, (rows, edge)) in moves.into_iter().enumerate() {
            let mut write = |store: &mut Store, rows: &Rows| {
                let (rows, parts) = (store.tables.rows_of(rows), &store.edges.all[edge].parts);
                // SAFETY: the rows are in the target of this edge, with every old value, as the parts
                // expect. `insert_edges` counted a bundle for each, and each has its defaults.
                unsafe {
                    if B::REQUIRES {
                        defaults[stretch].move_next(rows.first(), rows.len);
                    }
                    let ptrs = B::ptrs(rows.first(), &mut parts.iter());
                    for (row, bundle) in (0..rows.len).zip(&mut bundles) {
                        bundle.replace(ptrs, row, &mut parts.iter(), &mut unwind);
                    }
                }
                store.history.written((rows.table, parts), rows.start, rows.entities(), true);
                if B::DISABLES {
                    written.extend_from_slice(rows.entities());
                }
            };
            if self.edges.all[edge].target == rows.table {
                write(self, &rows);
            } else {
                // SAFETY: the move was prepared, and `write` fills the new columns.
                unsafe { self.copy_rows(&rows, edge, write) };
            }
        }
        // SAFETY: their values have moved.
        unsafe { self.close_gaps(&leaving) };
        self.disable::<B>(&written);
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
        mut finish: impl FnMut(&mut Store, &Rows),
    ) {
        let mut from = rows.range.start;
        while from < rows.range.end {
            let Edge { target: id, kept, carried, .. } = &self.edges.all[edge];
            let (source, target) = (&self.tables[rows.table], &self.tables[*id]);
            let (to, count) =
                (target.len(), target.room_in_chunk(target.len()).min(rows.range.end - from));

            // SAFETY: both tables have the kept strips, and the caller sees to the others.
            unsafe {
                target.mark_entered(to, (source, from), count, carried, self.now());
                copy_strips(source.row(from), target.row(to), count, kept);
                self.tables[*id].extend(count);
            }
            let new = Rows { table: *id, range: to..to + count };
            self.tables.resized(new.table);
            relocate(&mut self.entities, self.tables.rows_of(&new));
            finish(self, &new);
            from += count;
        }
    }

    /// The values of the rows have moved or gone, and no slot points to them.
    unsafe fn close_gaps(&mut self, list: &[Rows]) {
        let now = self.now();
        for gaps in list.chunk_by(|a, b| a.table == b.table) {
            let table = &mut self.tables[gaps[0].table];
            let len = table.len() - gaps.iter().map(|gap| gap.range.len()).sum::<usize>();
            // The gaps that reach past the new end, and the next row there that may be a survivor.
            let (mut later, mut survivor) =
                (&gaps[gaps.partition_point(|gap| gap.range.end <= len)..], len);
            for gap in gaps {
                let mut hole = gap.range.start..gap.range.end.min(len);
                while !hole.is_empty() {
                    while let [next, rest @ ..] = later
                        && next.range.start <= survivor
                    {
                        (survivor, later) = (next.range.end, rest);
                    }
                    let end = later.first().map_or(table.len(), |next| next.range.start);
                    let count = hole.len().min(end - survivor).min(table.room_in_chunk(survivor));
                    table.mark_filled(hole.start, survivor, count, now);
                    // SAFETY: the holes are below the new end and the survivors are past it, where
                    // they are forgotten.
                    unsafe {
                        copy_strips(
                            table.row(survivor),
                            table.row(hole.start),
                            count,
                            &table.whole_row,
                        )
                    };
                    relocate(&mut self.entities, table.rows_from(hole.start..hole.start + count));
                    (hole.start, survivor) = (hole.start + count, survivor + count);
                }
            }
            table.truncate(len, now, None);
            self.tables.resized(gaps[0].table);
        }
    }
}

fn relocate(entities: &mut Entities, rows: RawChunk<'_>) {
    let first = rows.table.address(rows.start);
    rows.entities()
        .iter()
        .enumerate()
        .for_each(|(row, entity)| entities.relocate(*entity, first.add(row)));
}

/// # Safety
/// Each side is `count` rows of one slab that has those strips, and they don't overlap.
unsafe fn copy_strips(source: Row, target: Row, count: usize, strips: &RowCopy) {
    for &Pair { from, to, size } in
        [Pair { from: 0, to: 0, size: size_of::<Entity>() }].iter().chain(strips.pairs())
    {
        // SAFETY: the caller's promise.
        unsafe {
            source.cell(from, size).copy_to_nonoverlapping(target.cell(to, size), count * size)
        };
    }
}
