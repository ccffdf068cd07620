//! Moves one entity to another table, for an insert or a removal, under the rules of `store`.

use super::directory::Location;
use super::dropping::Unwind;
use super::edge::{Change, Edge, Kept};
use super::error::or_refuse;
use super::rows::{Row, by_size};
use super::{Bundle, Entity, Error, Refused, Store, Strips, Table, TableId, Version};

impl Store {
    /// Finds the entity and the edge, and makes room at the other end.
    #[inline(always)]
    pub(super) fn prepare_move(
        &mut self,
        entity: Entity,
        edge: impl FnOnce(&mut Store, TableId) -> Result<usize, Error>,
    ) -> Result<(Location, usize), Error> {
        let from: Location = self.locate(entity)?;
        let edge: usize = edge(self, from.table)?;
        let target: TableId = self.edges.all[edge].target;
        if target != from.table {
            self.tables[target].reserve(1, &mut self.space)?;
        }
        Ok((from, edge))
    }

    /// A value that it replaces keeps its enable bit, unless `enable`.
    #[inline]
    pub(crate) fn insert<B: Bundle>(
        &mut self,
        entity: Entity,
        bundle: B,
        enable: bool,
    ) -> Result<(), Refused<B>> {
        let edge = |store: &mut Store, from: TableId| store.edge_for(&bundle, Change::Insert(from));
        let (from, edge): (Location, usize) = or_refuse!(self.prepare_move(entity, edge), bundle);
        let mut unwind: Unwind = Unwind::default();
        // SAFETY: the move was prepared. It brings every old value along, as the parts expect, and
        // nothing looks at the row before the bundle and the marks have filled the rest.
        unsafe {
            let to: Location = self.move_row(entity, from, edge);
            let ptrs: B::Ptrs = self.bundle_at::<B>(to, edge);
            bundle.replace(ptrs, 0, &mut self.edges.all[edge].parts.iter(), &mut unwind);
            self.inserted(to, 1, edge, enable);
        }
        self.finish(unwind);
        Ok(())
    }

    /// Marks the parts of an edge as written, in `count` rows of one chunk.
    #[inline(always)]
    pub(super) fn inserted(&self, at: Location, count: usize, edge: usize, enable: bool) {
        if self.tables[at.table].needs_marks(self.clock.now()) {
            self.mark_parts(at, count, edge, enable);
        }
    }

    #[inline(never)]
    fn mark_parts(&self, at: Location, count: usize, edge: usize, enable: bool) {
        let (table, now): (&Table, Version) = (&self.tables[at.table], self.clock.now());
        for part in &self.edges.all[edge].parts {
            table.mark_inserted(at.position, count, part.slot, !part.occupied, now);
            if enable && table.has_row_marks {
                table.mark_enabled(at.position, count, part.slot);
            }
        }
    }

    #[inline(always)]
    fn prepare_removal<B: Bundle>(&mut self, entity: Entity) -> Result<(Location, usize), Error> {
        self.prepare_move(entity, |store: &mut Store, from: TableId| {
            store.edge::<B>(Change::Remove(from), entity)
        })
    }

    /// Does all of `remove` that can fail.
    #[cold]
    pub(crate) fn reserve_removal<B: Bundle>(&mut self, entity: Entity) -> Result<(), Error> {
        self.prepare_removal::<B>(entity).map(|_: (Location, usize)| ())
    }

    #[inline]
    pub(crate) fn remove<B: Bundle>(&mut self, entity: Entity) -> Result<B, Error> {
        let (from, edge): (Location, usize) = self.prepare_removal::<B>(entity)?;
        // SAFETY: the move was prepared, so the row has the bundle, and those are just the values
        // that the move forgets. The clones, which can panic, are made before any is taken.
        unsafe {
            let ptrs: B::Ptrs = self.bundle_at::<B>(from, edge);
            let bundle: B = B::read(ptrs, B::clone_shared(ptrs));
            self.removed(&[entity], from.table, edge);
            self.move_row(entity, from, edge);
            Ok(bundle)
        }
    }

    /// Tells the readers of removals that the entities are going along an edge.
    #[inline]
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
    /// `prepare_move` has just given `from` and `edge`. The caller has taken the values that are
    /// left behind, and writes and marks those that are missing before the row is used.
    pub(super) unsafe fn move_row(
        &mut self,
        entity: Entity,
        from: Location,
        edge: usize,
    ) -> Location {
        let edge: &Edge = &self.edges.all[edge];
        let ends: [usize; 2] = [from.table as usize, edge.target as usize];
        let Ok([source, target]) = self.tables.all.get_disjoint_mut(ends) else { return from };
        let (to, new): (Location, Row) = (target.next_location(), target.next_row());
        let now: Version = self.clock.now();
        if target.needs_marks(now) {
            target.mark_entered(to.position, (source, from.position), 1, &edge.carried, now);
        }
        let hole: Row =
            Row { strips: source.strips(from.position.slab()), index: from.position.row() };
        let last: Row = source.pop(from.position, now);
        // SAFETY: the hole and the last row are live and the new row was reserved, in two tables that
        // have the kept strips. Those, the lost ones and the ids are all that the source has, and the
        // caller sees to the target's others.
        let moved: Entity = unsafe {
            for &Kept { from, to, size } in &edge.kept {
                by_size!(size, {
                    let (hole, last): (*mut u8, *mut u8) =
                        (hole.cell(from, size), last.cell(from, size));
                    new.cell(to, size).copy_from_nonoverlapping(hole, size);
                    hole.copy_from(last, size);
                });
            }
            for &(strip, size) in &edge.lost {
                by_size!(size, hole.cell(strip, size).copy_from(last.cell(strip, size), size));
            }
            let moved: Entity = *last.id();
            hole.id().write(moved);
            new.id().write(entity);
            target.commit(1);
            moved
        };
        // In this order, because they may be the same entity.
        self.entities.relocate(moved, from.address);
        self.entities.relocate(entity, to.address);
        if target.len() == 1 || source.is_empty() {
            self.tables.resized(to.table);
            self.tables.resized(from.table);
        }
        to
    }
}
