//! Spawns many entities, a slab at a time.

use std::collections::TryReserveError;
use std::mem::ManuallyDrop;

use super::required::Defaults;
use super::{Bundle, Bundles, Change, Columns, Parts, Store};
use crate::base::{Error, Refused, Unwind, or_refuse};
use crate::component::{Row, SharedValue, SharedValues};
use crate::id::Entity;
use crate::table::TableId;

/// The free rows at the end of a table, all in one slab and all with room for an id. Dropping it,
/// in a panic too, takes in those that have been filled, and lists their ids.
pub(crate) struct Fill<'a> {
    pub(super) store: &'a mut Store,
    target: TableId,
    pub(super) start: Row,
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
        let id_room = store.entities.reserve(1)?;
        ids.try_reserve(1).map_err(|_| Error::heap_is_full::<Entity>(ids.len()))?;
        let table = &mut store.tables[target];
        store.space.reserve(table, 1)?;
        let room = (table.slab_of(table.len()).end - table.len())
            .min(id_room)
            .min(ids.capacity() - ids.len());
        Ok(Self {
            start: table.row(table.len()),
            target,
            room: room.min(FILL_ROWS),
            store,
            ids,
            filled: 0,
        })
    }

    /// # Safety
    /// The edge is one of `B`, and leads to its table.
    #[inline(always)]
    unsafe fn ptrs<B: Bundle>(&self, edge: usize) -> B::Ptrs {
        // SAFETY: the caller's promise, and the slab exists.
        unsafe { B::ptrs(self.start, &mut self.store.edges.all[edge].parts.iter()) }
    }

    /// # Safety
    /// The values of that many rows have been written, and they are within the room.
    pub(crate) unsafe fn finish(mut self, rows: usize) {
        self.filled = rows;
    }
}

impl Drop for Fill<'_> {
    fn drop(&mut self) {
        let Store { tables, entities, history, .. } = &mut *self.store;
        let (table, before) = (&mut tables[self.target], self.ids.len());
        entities.allocate_many(table.address(self.start.index), self.filled, self.ids);
        // SAFETY: `filled` counts only rows that have their values, so with their ids they are whole, but
        // for the marks.
        unsafe {
            self.start.id().copy_from_nonoverlapping(self.ids[before..].as_ptr(), self.filled);
            table.extend(self.filled);
        }
        if self.filled > 0 && history.follows(table) {
            history.spawned(table, self.start.index, &self.ids[before..]);
        }
        tables.resized(self.target);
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
    /// The last `count` entities that a batch made in its last table.
    pub(crate) fn last_filled(&self, count: usize) -> Vec<Entity> {
        let Some(table) = self.tables.all.get(self.filling as usize) else { return Vec::new() };
        table.entities().skip(table.len().saturating_sub(count)).collect()
    }

    /// Makes room for more rows in some tables, which may be listed more than once. On an error it
    /// makes none.
    pub(crate) fn reserve_rows(&mut self, mut needs: Vec<(TableId, usize)>) -> Result<(), Error> {
        needs.sort_unstable();
        let mut planned = Vec::new();
        for same in needs.chunk_by(|a, b| a.0 == b.0) {
            match self.space.plan(&self.tables[same[0].0], same.iter().map(|need| need.1).sum()) {
                Ok(growth) => planned.push((same[0].0, growth)),
                Err(error) => {
                    planned
                        .into_iter()
                        .for_each(|(id, growth)| self.space.cancel(&self.tables[id], growth));
                    return Err(error);
                }
            }
        }
        planned.into_iter().for_each(|(id, growth)| self.space.grow(&mut self.tables[id], growth));
        Ok(())
    }

    /// Makes room for new entities in some tables and for the list of their ids, or else changes
    /// nothing.
    pub(crate) fn prepare_batch(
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
        if B::SHARES || B::DISABLES {
            return self.spawn_collected(bundles);
        }
        let edge: usize =
            or_refuse!(self.edge::<B>(Change::Spawn, Entity::DANGLING), Default::default());
        if B::REQUIRES && !self.edges.all[edge].missing.is_empty() {
            return self.spawn_collected(bundles);
        }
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

    /// `edge` is that of spawning a `B`, which has no shared component and lacks no required one.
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
                let values = fill.ptrs::<B>(edge);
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

    /// Takes all the bundles first, since only they can say which tables need room, or how many defaults.
    fn spawn_collected<B: Bundle>(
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
            match (self.router().shared::<C::Row>(Change::Spawn, share)?, stretches.last_mut()) {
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
        let mut defaults = Vec::new();
        if C::Row::REQUIRES {
            let of =
                |&(edge, rows): &(usize, _)| Defaults::new(&self.edges.all[edge].missing, rows);
            defaults.extend(stretches.iter().map(of));
        }
        // From here the values belong to the tables, whatever happens.
        let columns: ManuallyDrop<C> = ManuallyDrop::new(columns);
        let mut unwind: Unwind = Unwind::default();
        for (stretch, (edge, count)) in stretches.into_iter().enumerate() {
            let (target, end): (TableId, usize) = (self.edges.all[edge].target, ids.len() + count);
            while ids.len() < end {
                let done: usize = ids.len();
                let fill: Fill<'_> =
                    Fill::new(self, target, &mut ids).expect("there is room for the whole batch");
                let count: usize = fill.room.min(end - done);
                // SAFETY: every column has a value or a default for each row, each is moved once, and the
                // rows have room in the table of the edge.
                unsafe {
                    if C::Row::REQUIRES {
                        defaults[stretch].move_next(fill.start, count);
                    }
                    columns.move_to(done, count, fill.ptrs::<C::Row>(edge), &mut unwind);
                    fill.finish(count);
                }
            }
        }
        ManuallyDrop::into_inner(columns).forget();
        self.disable::<C::Row>(&ids);
        self.finish(unwind);
        Ok(ids)
    }
}
