//! Moves one entity to another table, for an insert or a removal, under the rules of `store`.

use super::bundle::Part;
use super::dropping::Unwind;
use super::error::or_refuse;
use super::rows::Row;
use super::transition::{Change, Edge};
use super::{
    Bundle, Entity, Error, Found, Location, Refused, Store, Strips, Table, TableId, Version,
};

/// A move for which all that can fail has been done. It holds until the store next changes.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    entity: Entity,
    pub(super) from: Location,
    row: Row,
    /// It leaves the entity's table, and its target has room.
    pub(super) edge: usize,
}

impl Store {
    /// Finds the entity and the edge, and makes room at the other end.
    #[inline(always)]
    pub(super) fn prepare_move(
        &mut self,
        entity: Entity,
        edge: impl FnOnce(&mut Store, TableId) -> Result<usize, Error>,
    ) -> Result<Move, Error> {
        let found: Found<'_> = self.find(entity)?;
        let (from, row): (Location, Row) = (found.location(), found.row());
        let edge: usize = edge(self, from.table)?;
        let target: TableId = self.edges.all[edge].target;
        if target != from.table {
            self.tables[target].reserve(1, &mut self.space)?;
        }
        Ok(Move { entity, from, row, edge })
    }

    /// A value that it replaces keeps its enable bit, unless `enable`.
    #[inline(always)]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
        enable: bool,
    ) -> Result<(), Refused<B>> {
        let edge = |store: &mut Store, from: TableId| store.edge_for(&bundle, Change::Insert(from));
        let prepared: Move = or_refuse!(self.prepare_move(entity, edge), bundle);
        let mut unwind: Unwind = Unwind::default();
        // SAFETY: the move was prepared. It brings every old value along, as the parts expect, and
        // nothing looks at the row before the bundle and the marks have filled the rest.
        unsafe {
            let (to, row): (Location, Row) = self.move_row(prepared);
            let edge: &Edge = self.edges.all.get_unchecked(prepared.edge);
            let ptrs: B::Ptrs = B::ptrs(row.strips, &mut edge.parts.iter(), row.index);
            bundle.replace(ptrs, 0, &mut edge.parts.iter(), &mut unwind);
            if self.tables.all.get_unchecked(to.table as usize).needs_marks(self.clock.now()) {
                self.inserted(to, 1, prepared.edge, enable);
            }
        }
        self.finish(unwind);
        Ok(())
    }

    /// Marks the parts of an edge as written, in `count` rows of one chunk.
    #[inline(never)]
    pub(super) fn inserted(&self, at: Location, count: usize, edge: usize, enable: bool) {
        let (table, now): (&Table, Version) = (&self.tables[at.table], self.clock.now());
        for part in &self.edges.all[edge].parts {
            table.mark_inserted(at.position, count, part.slot, !part.occupied, now);
            if enable && table.has_row_marks {
                table.mark_enabled(at.position, count, part.slot);
            }
        }
    }

    #[inline(always)]
    fn prepare_removal<B: Bundle>(&mut self, entity: Entity) -> Result<Move, Error> {
        self.prepare_move(entity, |store: &mut Store, from: TableId| {
            store.edge::<B>(Change::Remove(from), entity)
        })
    }

    /// Does all of `remove` that can fail.
    #[cold]
    pub(crate) fn reserve_removal<B: Bundle>(&mut self, entity: Entity) -> Result<(), Error> {
        self.prepare_removal::<B>(entity).map(|_: Move| ())
    }

    #[inline(always)]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        let prepared: Move = self.prepare_removal::<B>(entity)?;
        let Move { from, row, edge, .. }: Move = prepared;
        // SAFETY: the move was prepared, so the row has the bundle, and those are just the values
        // that the move forgets. The clones, which can panic, are made before any is taken.
        unsafe {
            let parts: &[Part] = &self.edges.all.get_unchecked(edge).parts;
            let ptrs: B::Ptrs = B::ptrs(row.strips, &mut parts.iter(), row.index);
            let bundle: B = B::read(ptrs, B::clone_shared(ptrs));
            self.removed(&[entity], from.table, edge);
            self.move_row(prepared);
            Ok(bundle)
        }
    }

    /// Tells the readers of removals that the entities are going along an edge.
    #[inline(always)]
    pub(super) fn removed(&mut self, entities: &[Entity], from: TableId, edge: usize) {
        if self.watchers.any() {
            let to: &Table = &self.tables[self.edges.all[edge].target];
            self.watchers.report(entities, &self.tables[from], Some(to));
        }
    }

    /// # Safety
    /// The edge is one of `B`, its parts are for the table of `location`, and the slab exists.
    #[inline(always)]
    pub(super) unsafe fn bundle_at<B: Bundle>(&self, location: Location, edge: usize) -> B::Ptrs {
        let strips: Strips = self.tables[location.table].strips(location.position.slab());
        // SAFETY: the caller's promise.
        unsafe { B::ptrs(strips, &mut self.edges.all[edge].parts.iter(), location.position.row()) }
    }

    /// Moves the strips that both tables have, and returns where the entity is now.
    ///
    /// # Safety
    /// The move still holds. The caller has taken the values that are left behind, and writes and marks
    /// those that are missing before the row is used.
    #[inline(always)]
    pub(super) unsafe fn move_row(&mut self, prepared: Move) -> (Location, Row) {
        let Move { entity, from, row: hole, edge }: Move = prepared;
        // SAFETY: preparing the move found the edge.
        let edge: &Edge = unsafe { self.edges.all.get_unchecked(edge) };
        if edge.target == from.table {
            return (from, hole);
        }
        let ends: [usize; 2] = [from.table as usize, edge.target as usize];
        // SAFETY: it found both tables too, and they differ.
        let [source, target]: [&mut Table; 2] =
            unsafe { self.tables.all.get_disjoint_unchecked_mut(ends) };
        let (to, new): (Location, Row) = (target.next_location(), target.next_row());
        let now: Version = self.clock.now();
        if target.needs_marks(now) {
            target.mark_entered(to.position, (source, from.position), 1, &edge.carried, now);
        }
        // SAFETY: the hole is live and the new row was reserved, in two tables that have the kept strips,
        // and the caller sees to the others.
        let moved: Entity = unsafe {
            edge.kept.run(hole, new);
            target.commit(1);
            source.fill(hole, from.position, now)
        };
        // In this order, because they may be the same entity.
        self.entities.relocate(moved, from.address);
        self.entities.relocate(entity, to.address);
        if target.len() == 1 || source.is_empty() {
            self.tables.resized(to.table);
            self.tables.resized(from.table);
        }
        (to, new)
    }
}
