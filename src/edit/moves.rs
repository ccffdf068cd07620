//! Moves one entity to another table, for an insert or a removal.

use super::required::write_defaults;
use super::{Bundle, Change, Edge, Location, Part, Store};
use crate::base::{Error, Refused, Unwind, copy_bits, or_refuse};
use crate::change::History;
use crate::component::Row;
use crate::id::Entity;
use crate::table::{Table, TableId};

/// A move for which all that can fail has been done. It holds until the store next changes.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    entity: Entity,
    pub(super) from: Location,
    /// It leaves the entity's table, and its target is open or the same.
    pub(super) edge: usize,
}

/// How values are put on an entity.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Put {
    /// They are enabled, and bring what they require.
    Insert,
    /// They are enabled, and come alone.
    Alone,
    /// They come alone, and keep the enable bits of those that they replace.
    Set,
}

impl Put {
    #[inline(always)]
    pub(super) fn change(self, from: TableId) -> Change {
        if self == Put::Insert { Change::Insert(from) } else { Change::Write(from) }
    }
}

impl History {
    /// Marks the parts of an edge as written, in the rows of one chunk from `first`. A value that is replaced
    /// keeps its enable bit, unless `enable`.
    #[inline(always)]
    pub(super) fn written(
        &mut self,
        (table, parts): (&Table, &[Part]),
        first: usize,
        entities: &[Entity],
        enable: bool,
    ) {
        for part in parts {
            table.mark_written(part.column, first, entities.len(), self.clock.now());
            if !part.occupied {
                self.inserted((table, part.column), first, entities);
            } else if enable && table.has_row_marks {
                copy_bits(&[], 0, table.disabled(part.column), first, entities.len());
            }
        }
    }

    #[inline(never)]
    fn replaced(&mut self, parts: (&Table, &[Part]), row: usize, entity: Entity, enable: bool) {
        self.written(parts, row, &[entity], enable);
    }

    /// An entity has gone along an edge, from a row of `source` to the end of `target`.
    #[inline(never)]
    fn moved(
        &mut self,
        (source, target): (&Table, &Table),
        from: usize,
        edge: &Edge,
        (entity, enable): (Entity, bool),
    ) {
        let (to, now) = (target.len() - 1, self.clock.now());
        if source.has_row_marks | target.has_row_marks {
            return self.moved_with_rows((source, target), from, edge, (entity, enable));
        }
        // SAFETY: the edge is between those tables.
        unsafe { target.mark_moved((source, from), &edge.tracks, now) };
        self.written((target, &edge.written), to, &[entity], false);
    }

    #[inline(never)]
    fn moved_with_rows(
        &mut self,
        (source, target): (&Table, &Table),
        from: usize,
        edge: &Edge,
        (entity, enable): (Entity, bool),
    ) {
        target.mark_entered(target.len() - 1, (source, from), 1, &edge.carried, self.clock.now());
        source.mark_filled(from, source.len(), 1, self.clock.now());
        self.written((target, &edge.written), target.len() - 1, &[entity], enable);
    }
}

impl Store {
    /// Finds the entity and the edge, and makes room at the other end.
    #[inline(always)]
    pub(super) fn prepare_move(
        &mut self,
        entity: Entity,
        edge: impl FnOnce(&mut Store, TableId) -> Result<usize, Error>,
    ) -> Result<Move, Error> {
        let from = self.locate(entity)?;
        let edge = edge(self, from.table)?;
        let id = self.edges.all[edge].target;
        if id != from.table && !self.tables[id].is_open() {
            self.space.open(&mut self.tables[id])?;
        }
        Ok(Move { entity, from, edge })
    }

    /// Writes what an edge's bundle lacks where its next row will be.
    ///
    /// # Safety
    /// The move still holds, and is made next.
    #[inline]
    pub(super) unsafe fn write_missing(&mut self, prepared: Move) {
        let Edge { missing, target, .. } = &self.edges.all[prepared.edge];
        if !missing.is_empty() {
            // SAFETY: the source lacks those, so the target is another table, which is open.
            unsafe { write_defaults(missing, self.tables[*target].next_row().0) }
        }
    }

    #[inline(always)]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
        put: Put,
    ) -> Result<(), Refused<B>> {
        // Where the ways are alike, they share an edge.
        let way = if B::REQUIRES { put } else { Put::Insert };
        let prepared =
            self.prepare_move(entity, |store, from| store.edge_for(&bundle, way.change(from)));
        let (prepared, mut unwind) = (or_refuse!(prepared, bundle), Unwind::default());
        // SAFETY: the move was prepared. It brings every old value along, as the parts expect, and
        // nothing looks at the row before the defaults and the bundle have filled the rest.
        unsafe {
            if B::REQUIRES {
                self.write_missing(prepared);
            }
            let row = self.move_row(prepared, put != Put::Set);
            let edge = self.edges.all.get_unchecked(prepared.edge);
            bundle.replace(
                B::ptrs(row, &mut edge.parts.iter()),
                0,
                &mut edge.parts.iter(),
                &mut unwind,
            );
        }
        self.disable::<B>(&[entity]);
        self.finish(unwind);
        Ok(())
    }

    /// Does all of `remove` that can fail.
    #[inline(always)]
    pub(crate) fn prepare_removal<B: Bundle>(&mut self, entity: Entity) -> Result<Move, Error> {
        self.prepare_move(entity, |store, from| store.edge::<B>(Change::Remove(from), entity))
    }

    #[inline(always)]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        let prepared = self.prepare_removal::<B>(entity)?;
        // SAFETY: the move was prepared, so the row has the bundle, and those are just the values
        // that the move forgets. The clones, which can panic, are made before any is taken.
        unsafe {
            let ptrs = B::ptrs(
                prepared.from.row,
                &mut self.edges.all.get_unchecked(prepared.edge).parts.iter(),
            );
            let bundle = B::read(ptrs, B::clone_shared(ptrs));
            self.report_removal(prepared);
            self.move_row(prepared, false);
            Ok(bundle)
        }
    }

    /// Tells the readers of removals.
    #[inline(always)]
    pub(super) fn report_removal(&mut self, Move { entity, from, edge }: Move) {
        if self.history.watchers.any() {
            let to = &self.tables[self.edges.all[edge].target];
            self.history.watchers.report(&[entity], &self.tables[from.table], Some(to));
        }
    }

    /// Moves the strips that both tables have, marks all that the edge changes, and returns the entity's new row.
    ///
    /// # Safety
    /// The move still holds. The caller has taken the values that are left behind, and writes those that are
    /// missing before the row is used.
    #[inline(always)]
    pub(super) unsafe fn move_row(
        &mut self,
        Move { entity, from, edge }: Move,
        enable: bool,
    ) -> Row {
        // SAFETY: preparing the move found the edge.
        let edge = unsafe { self.edges.all.get_unchecked(edge) };
        if edge.target == from.table {
            if self.history.follows(&self.tables[from.table]) {
                self.history.replaced(
                    (&self.tables[from.table], &edge.written),
                    from.row.index,
                    entity,
                    enable,
                );
            }
            return from.row;
        }
        let ends = [from.table as usize, edge.target as usize];
        // SAFETY: it found both tables too, and they differ.
        let [source, target] = unsafe { self.tables.all.get_disjoint_unchecked_mut(ends) };
        let (row, address) = target.next_row();
        // SAFETY: the old row is live and the target is open. Both have the kept strips, and the caller
        // sees to the others.
        let moved = unsafe {
            row.id().write(entity);
            target.push();
            source.fill(
                from.row,
                #[inline(always)]
                |_, last| {
                    edge.kept.shift(Some(row), from.row, last);
                    if let Some(lost) = &edge.lost {
                        lost.shift(None, from.row, last);
                    }
                },
            )
        };
        // In this order, because they may be the same entity.
        self.entities.relocate(moved, from.address);
        self.entities.relocate(entity, address);
        if self.history.follows(source) | target.has_row_marks {
            self.history.moved((source, target), from.row.index, edge, (entity, enable));
        }
        if row.index == 0 || source.is_empty() {
            self.tables.resized(edge.target);
            self.tables.resized(from.table);
        }
        row
    }
}
