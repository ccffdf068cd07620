//! Spawns many entities, a slab at a time.

use std::collections::TryReserveError;
use std::mem::ManuallyDrop;

use super::batch_columns::Bundles;
use super::bundle::Parts;
use super::dropping::Unwind;
use super::edge::Change;
use super::entities::Location;
use super::error::or_refuse;
use super::shared::{SharedValue, SharedValues};
use super::{Bundle, Columns, Entity, Error, Refused, Store, Table, TableId, Version};

/// The free rows at the end of a table, all in one slab and all with room for an id. Dropping it,
/// in a panic too, takes in those that have been given one.
pub(super) struct Fill<'a> {
    pub(super) store: &'a mut Store,
    pub(super) start: Location,
    ids: *mut Entity,
    pub(super) room: usize,
    filled: usize,
}

impl<'a> Fill<'a> {
    /// Makes room for at least one row.
    #[inline]
    pub(super) fn new(store: &'a mut Store, target: TableId) -> Result<Self, Error> {
        store.filling = target;
        let id_room: usize = store.entities.reserve(1)?;
        let table: &mut Table = &mut store.tables[target];
        table.reserve(1, &mut store.arena)?;
        let start: Location = Location { table: target, position: table.end() };
        // SAFETY: the row was just reserved.
        let ids: *mut Entity =
            unsafe { table.strips(start.position.slab()).ids(start.position.row()) };
        Ok(Self { room: table.room_at_end().min(id_room), store, start, ids, filled: 0 })
    }

    /// Gives the next row an id.
    ///
    /// # Safety
    /// `filled < room`, and the row's values have been written.
    #[inline(always)]
    pub(super) unsafe fn adopt(&mut self) -> Entity {
        let location: Location =
            Location { position: self.start.position.add(self.filled), ..self.start };
        let entity: Entity = self.store.entities.allocate(location);
        // SAFETY: the row is inside the slab.
        unsafe { self.ids.add(self.filled).write(entity) };
        self.filled += 1;
        entity
    }
}

impl Drop for Fill<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        let now: Version = self.store.clock.now();
        let table: &mut Table = &mut self.store.tables[self.start.table];
        // SAFETY: `adopt` counted only rows that are whole, but for the marks.
        unsafe { table.commit(self.filled) };
        if table.needs_marks(now) {
            table.mark_spawned(self.start.position, self.filled, now);
        }
        self.store.tables.resized(self.start.table);
    }
}

/// The ids that a batch made before an error, and the bundles that it had taken but not spawned.
pub(crate) type Unfinished<B> = (Vec<Entity>, Vec<B>);

impl Store {
    /// Makes room for more rows in some tables, which may be listed more than once. On an error it
    /// makes none.
    pub(super) fn reserve_rows(&mut self, mut needs: Vec<(TableId, usize)>) -> Result<(), Error> {
        needs.sort_unstable();
        let mut before: Vec<(TableId, usize)> = Vec::new();
        for same in needs.chunk_by(|a: &(TableId, usize), b: &(TableId, usize)| a.0 == b.0) {
            let table: &mut Table = &mut self.tables[same[0].0];
            before.push((same[0].0, table.capacity()));
            let count: usize = same.iter().map(|need: &(TableId, usize)| need.1).sum();
            if let Err(error) = table.reserve(count, &mut self.arena) {
                for (id, capacity) in before {
                    self.tables[id].trim(capacity, &mut self.arena);
                }
                self.arena.release_unused();
                return Err(error);
            }
        }
        Ok(())
    }

    /// Makes room for new entities in some tables and for the list of their ids, or else changes
    /// nothing.
    pub(super) fn prepare_batch(
        &mut self,
        needs: Vec<(TableId, usize)>,
    ) -> Result<Vec<Entity>, Error> {
        let count: usize = needs.iter().map(|need: &(TableId, usize)| need.1).sum();
        let mut ids: Vec<Entity> = Vec::new();
        self.entities.reserve(count)?;
        let listed: Result<(), Error> = ids
            .try_reserve_exact(count)
            .map_err(|_: TryReserveError| Error::heap_is_full::<Entity>(count));
        if let Err(error) = listed.and_then(|()| self.reserve_rows(needs)) {
            self.entities.shrink();
            return Err(error);
        }
        Ok(ids)
    }

    pub(crate) fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: &mut impl Iterator<Item = B>,
    ) -> Result<Vec<Entity>, Refused<Unfinished<B>>> {
        if B::SHARES {
            return self.spawn_shared(bundles);
        }
        let edge: usize =
            or_refuse!(self.edge::<B>(Change::Spawn, Entity::DANGLING), Default::default());
        let target: TableId = self.edges.all[edge].target;
        let mut ids: Vec<Entity> = or_refuse!(
            self.prepare_batch(vec![(target, bundles.size_hint().0)]),
            Default::default()
        );
        let mut next: Option<B> = bundles.next();
        while let Some(mut bundle) = next {
            let mut fill: Fill<'_> = or_refuse!(Fill::new(self, target), (ids, vec![bundle]));
            // SAFETY: the edge is that of `B` to this table, and the fill's slab exists.
            let values: B::Ptrs = unsafe { fill.store.bundle_at::<B>(fill.start, edge) };
            next = loop {
                // SAFETY: there is room for at least one, and the loop ends when there is no more.
                // With no shared value, nothing is dropped.
                ids.push(unsafe {
                    bundle.write(values, fill.filled, &mut ManuallyDrop::new(Unwind::default()));
                    fill.adopt()
                });
                match bundles.next() {
                    Some(following) if fill.filled < fill.room => bundle = following,
                    last => break last,
                }
            };
        }
        Ok(ids)
    }

    /// Only the bundles can say which tables need room, so all are taken first.
    fn spawn_shared<B: Bundle>(
        &mut self,
        bundles: &mut impl Iterator<Item = B>,
    ) -> Result<Vec<Entity>, Refused<Unfinished<B>>> {
        let (mut all, count): (Vec<B>, usize) = (Vec::new(), bundles.size_hint().0);
        or_refuse!(self.entities.check_room(count), Default::default());
        let full = |_: TryReserveError| -> Error { Error::heap_is_full::<B>(count) };
        or_refuse!(all.try_reserve_exact(count).map_err(full), Default::default());
        all.extend(bundles);
        self.spawn_columns(Bundles(all)).map_err(|refused: Refused<Bundles<B>>| Refused {
            error: refused.error,
            value: (Vec::new(), refused.value.0),
        })
    }

    /// The edge of each stretch of rows that go to one table, with its length.
    fn stretches<C: Columns>(&mut self, columns: &C) -> Result<Vec<(usize, usize)>, Error> {
        let mut len: Option<usize> = None;
        columns.measure(&mut len)?;
        let len: usize = len.unwrap_or(0);
        if !C::Row::SHARES {
            return Ok(vec![(self.edge::<C::Row>(Change::Spawn, Entity::DANGLING)?, len)]);
        }
        let mut stretches: Vec<(usize, usize)> = Vec::new();
        for row in 0..len {
            let share = |values: &mut SharedValues, list: &mut Vec<SharedValue>| {
                columns.share(row, values, list);
            };
            match (self.shared_edge::<C::Row>(Change::Spawn, share)?, stretches.last_mut()) {
                (edge, Some((last, count))) if edge == *last => *count += 1,
                (edge, _) => stretches.push((edge, 1)),
            }
        }
        Ok(stretches)
    }

    pub(crate) fn spawn_columns<C: Columns>(
        &mut self,
        columns: C,
    ) -> Result<Vec<Entity>, Refused<C>> {
        let stretches: Vec<(usize, usize)> = or_refuse!(self.stretches(&columns), columns);
        let need = |&(edge, count): &(usize, usize)| (self.edges.all[edge].target, count);
        let needs: Vec<(TableId, usize)> = stretches.iter().map(need).collect();
        let mut ids: Vec<Entity> = or_refuse!(self.prepare_batch(needs), columns);
        // From here the values belong to the tables, whatever happens.
        let columns: ManuallyDrop<C> = ManuallyDrop::new(columns);
        let mut unwind: Unwind = Unwind::default();
        for (edge, count) in stretches {
            let (target, end): (TableId, usize) = (self.edges.all[edge].target, ids.len() + count);
            while ids.len() < end {
                let mut fill: Fill<'_> =
                    Fill::new(self, target).expect("there is room for the whole batch");
                let count: usize = fill.room.min(end - ids.len());
                // SAFETY: every column has a value for each row, each is moved once, and the rows
                // have room in the table of the edge.
                unsafe {
                    let values: <C::Row as Parts>::Ptrs =
                        fill.store.bundle_at::<C::Row>(fill.start, edge);
                    columns.move_to(ids.len(), count, values, &mut unwind);
                    ids.extend((0..count).map(|_: usize| fill.adopt()));
                }
            }
        }
        ManuallyDrop::into_inner(columns).forget();
        self.finish(unwind);
        Ok(ids)
    }
}
