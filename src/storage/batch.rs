//! Spawns many entities, a slab at a time.

use std::collections::TryReserveError;
use std::mem::ManuallyDrop;

use super::batch_columns::Bundles;
use super::bundle::Parts;
use super::directory::Location;
use super::dropping::Unwind;
use super::error::or_refuse;
use super::shared::{SharedValue, SharedValues};
use super::transition::Change;
use super::{Bundle, Columns, Entity, Error, Refused, Store, Table, TableId, Version};

/// The free rows at the end of a table, all in one slab and all with room for an id. Dropping it,
/// in a panic too, takes in those that have been filled, and lists their ids.
pub(super) struct Fill<'a> {
    pub(super) store: &'a mut Store,
    pub(super) start: Location,
    pub(super) room: usize,
    /// The first so many rows have all their values.
    filled: usize,
    ids: &'a mut Vec<Entity>,
}

/// The most rows of one fill. Their ids are still in the cache when they are copied to the table.
const FILL_ROWS: usize = 2048;

impl<'a> Fill<'a> {
    /// Makes room for at least one row.
    pub(super) fn new(
        store: &'a mut Store,
        target: TableId,
        ids: &'a mut Vec<Entity>,
    ) -> Result<Self, Error> {
        store.filling = target;
        let id_room: usize = store.entities.reserve(1)?;
        ids.try_reserve(1)
            .map_err(|_: TryReserveError| Error::heap_is_full::<Entity>(ids.len()))?;
        let table: &mut Table = &mut store.tables[target];
        table.reserve(1, &mut store.space)?;
        let room: usize = table.room_at_end().min(id_room).min(ids.capacity() - ids.len());
        Ok(Self { start: table.next_location(), room: room.min(FILL_ROWS), store, ids, filled: 0 })
    }

    /// # Safety
    /// The values of that many rows have been written, and they are within the room.
    pub(super) unsafe fn finish(mut self, rows: usize) {
        self.filled = rows;
    }
}

impl Drop for Fill<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `filled` counts only such rows.
        unsafe { self.store.adopt(self.start, self.filled, self.ids) }
    }
}

/// # Safety
/// As for `Parts::write`. With no shared value, nothing is dropped.
#[inline(always)]
unsafe fn write_unshared<B: Bundle>(bundle: B, values: B::Ptrs, row: usize) {
    // SAFETY: the same contract.
    unsafe { bundle.write(values, row, &mut ManuallyDrop::new(Unwind::default())) }
}

/// Writes bundles until `filled` is `room`, or else until they end.
///
/// The iterator drives the loop. From `next`, a bundle would come through the stack, in pieces that stall
/// the loads after them.
///
/// # Safety
/// As for `write_unshared`, on those rows.
#[inline(never)]
unsafe fn write_rows<B: Bundle>(
    bundles: &mut impl Iterator<Item = B>,
    values: B::Ptrs,
    filled: &mut usize,
    room: usize,
) {
    bundles.take(room - *filled).for_each(|bundle: B| {
        assert!(*filled < room, "the iterator gave more than was taken from it");
        // SAFETY: the caller's promise.
        unsafe { write_unshared(bundle, values, *filled) };
        *filled += 1;
    });
}

/// The ids that a batch made before an error, and the bundles that it had taken but not spawned.
pub(crate) type Unfinished<B> = (Vec<Entity>, Vec<B>);

impl Store {
    /// Makes entities of the `count` rows at the end of a table, and adds their ids to `ids`.
    ///
    /// # Safety
    /// They start at `start`, are in one slab, and have all their values. There is room for the ids.
    unsafe fn adopt(&mut self, start: Location, count: usize, ids: &mut Vec<Entity>) {
        let (table, now): (&mut Table, Version) = (&mut self.tables[start.table], self.clock.now());
        let before: usize = ids.len();
        self.entities.allocate_many(start.address, count, ids);
        // SAFETY: with their ids the rows are whole, but for the marks.
        unsafe {
            table.next_row().id().copy_from_nonoverlapping(ids[before..].as_ptr(), count);
            table.commit(count);
        }
        if table.needs_marks(now) {
            table.mark_spawned(start.position, count, now);
        }
        self.tables.resized(start.table);
    }

    /// Makes room for more rows in some tables, which may be listed more than once. On an error it
    /// makes none.
    pub(super) fn reserve_rows(&mut self, mut needs: Vec<(TableId, usize)>) -> Result<(), Error> {
        needs.sort_unstable();
        let mut before: Vec<(TableId, usize)> = Vec::new();
        for same in needs.chunk_by(|a: &(TableId, usize), b: &(TableId, usize)| a.0 == b.0) {
            let table: &mut Table = &mut self.tables[same[0].0];
            before.push((same[0].0, table.capacity()));
            let count: usize = same.iter().map(|need: &(TableId, usize)| need.1).sum();
            if let Err(error) = table.reserve(count, &mut self.space) {
                for (id, capacity) in before {
                    self.tables[id].trim(capacity, &mut self.space);
                }
                self.space.arena.release_unused();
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
        match self.fill_from(edge, bundles, &mut ids) {
            Ok(()) => Ok(ids),
            Err(Refused { error, value }) => Err(Refused { error, value: (ids, vec![value]) }),
        }
    }

    /// `edge` is that of spawning a `B`, which has no shared component.
    #[inline]
    fn fill_from<B: Bundle>(
        &mut self,
        edge: usize,
        bundles: &mut impl Iterator<Item = B>,
        ids: &mut Vec<Entity>,
    ) -> Result<(), Refused<B>> {
        let target: TableId = self.edges.all[edge].target;
        while let Some(first) = bundles.next() {
            let mut fill: Fill<'_> = or_refuse!(Fill::new(self, target, ids), first);
            // SAFETY: the edge is that of `B` to this table, and the fill's slab exists. It has room for
            // at least one.
            unsafe {
                let values: B::Ptrs = fill.store.bundle_at::<B>(fill.start, edge);
                write_unshared(first, values, 0);
                fill.filled = 1;
                write_rows(bundles, values, &mut fill.filled, fill.room);
            }
            if fill.filled < fill.room {
                break;
            }
        }
        Ok(())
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
                let done: usize = ids.len();
                let fill: Fill<'_> =
                    Fill::new(self, target, &mut ids).expect("there is room for the whole batch");
                let count: usize = fill.room.min(end - done);
                // SAFETY: every column has a value for each row, each is moved once, and the rows
                // have room in the table of the edge.
                unsafe {
                    let values: <C::Row as Parts>::Ptrs =
                        fill.store.bundle_at::<C::Row>(fill.start, edge);
                    columns.move_to(done, count, values, &mut unwind);
                    fill.finish(count);
                }
            }
        }
        ManuallyDrop::into_inner(columns).forget();
        self.finish(unwind);
        Ok(ids)
    }
}
