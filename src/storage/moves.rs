//! Moves one entity to another table, for an insert or a removal, under the rules of `store`.

use super::dropping::Unwind;
use super::edge::{Change, Edge, Kept};
use super::entities::Location;
use super::error::or_refuse;
use super::rows::copy_value;
use super::{Bundle, Entity, Error, Refused, Store, Strips, Table, TableId, Version};

impl Store {
    /// Finds the entity and the edge, and makes room at the other end.
    #[inline]
    pub(super) fn prepare_move(
        &mut self,
        entity: Entity,
        edge: impl FnOnce(&mut Store, TableId) -> Result<usize, Error>,
    ) -> Result<(Location, usize), Error> {
        let from: Location = self.entities.locate(entity)?;
        let edge: usize = edge(self, from.table)?;
        let target: TableId = self.edges.all[edge].target;
        if target != from.table {
            self.tables[target].reserve(1, &mut self.arena)?;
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
    #[inline]
    pub(super) fn inserted(&self, at: Location, count: usize, edge: usize, enable: bool) {
        let (table, now): (&Table, Version) = (&self.tables[at.table], self.clock.now());
        if table.needs_marks(now) {
            for part in &self.edges.all[edge].parts {
                table.mark_inserted(at.position, count, part.slot, !part.occupied, now);
                if enable {
                    table.mark_enabled(at.position, count, part.slot);
                }
            }
        }
    }

    #[inline]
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
    #[inline]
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
        if edge.target == from.table {
            return from;
        }
        let (source, target): (&Table, &Table) =
            (&self.tables[from.table], &self.tables[edge.target]);
        let to: Location = Location { table: edge.target, position: target.end() };
        let now: Version = self.clock.now();
        if target.needs_marks(now) {
            target.mark_entered(to.position, (source, from.position), 1, &edge.carried, now);
        }
        let source: Strips = source.strips(from.position.slab());
        let target: Strips = target.strips(to.position.slab());
        // SAFETY: the source row is live and the target row was reserved, in two tables that have
        // the kept strips. The caller sees to the other strips.
        let moved: Option<Entity> = unsafe {
            for &Kept { from: old, to: new, size } in &edge.kept {
                let value: *mut u8 = source.get(old).add(from.position.row() * size);
                copy_value(value, target.get(new).add(to.position.row() * size), size);
            }
            self.tables[to.table].commit(1);
            self.tables[from.table].swap_remove::<false>(from.position, now)
        };
        self.entities.relocate(entity, to);
        self.tables.resized(to.table);
        self.vacated(from, moved);
        to
    }
}
