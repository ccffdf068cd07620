//! Spawns many entities of one archetype, a slab at a time.

use std::any::type_name;
use std::collections::TryReserveError;

use super::bundle::Parts;
use super::entities::Location;
use super::error::or_refuse;
use super::rows::Position;
use super::{
    Bundle, Component, Entity, Error, Ptrs, RawLayout, Refused, Store, Table, TableId, for_tuples,
};

/// The values for a batch of entities: a `Vec<T>`, a `&[T]` of a `Copy` component, or a tuple of
/// those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a set of columns",
    note = "pass a `Vec` of components, a slice of `Copy` ones, or a tuple of those"
)]
pub trait Columns: RawColumns {}

impl<C: RawColumns> Columns for C {}

/// The workings of [`Columns`], which also seal it.
#[doc(hidden)]
pub trait RawColumns {
    type Row: Bundle;

    /// Checks each column against `len`, or sets `len` if this has the first.
    fn measure(&self, len: &mut Option<usize>) -> Result<(), Error>;

    /// Moves `count` values of each column, from `start`, to the first rows of `to`.
    ///
    /// # Safety
    /// Both ranges are in bounds, and the columns are then given to `forget`.
    unsafe fn move_to(&self, start: usize, count: usize, to: <Self::Row as Parts>::Ptrs);

    /// Frees the columns without dropping their values.
    fn forget(self);
}

macro_rules! column {
    ($([$($bounds:tt)*] $column:ty, |$this:ident| $forget:expr;)*) => {$(
        impl<T: $($bounds)*> RawColumns for $column {
            type Row = T;

            fn measure(&self, len: &mut Option<usize>) -> Result<(), Error> {
                match *len.get_or_insert(self.len()) {
                    expected if expected == self.len() => Ok(()),
                    expected => Err(Error::UnevenColumns { component: type_name::<T>(), len: self.len(), expected }),
                }
            }

            #[inline]
            unsafe fn move_to(&self, start: usize, count: usize, to: Ptrs<T>) {
                // SAFETY: the ranges are in bounds, and each value is `Copy` or never dropped here.
                unsafe { T::Layout::write_all(to, self.as_ptr().add(start), count) }
            }

            fn forget(self) {
                let $this: Self = self;
                $forget
            }
        }
    )*};
}

column! {
    [Component] Vec<T>, |values| values.into_iter().for_each(std::mem::forget);
    [Component + Copy] &[T], |_values| ();
    [Component + Copy] &Vec<T>, |_values| ();
}

macro_rules! tuple {
    () => {};
    ($($name:ident $index:tt)*) => {
        impl<$($name: RawColumns),*> RawColumns for ($($name,)*) {
            type Row = ($($name::Row,)*);

            fn measure(&self, len: &mut Option<usize>) -> Result<(), Error> {
                $(self.$index.measure(len)?;)*
                Ok(())
            }

            #[inline]
            unsafe fn move_to(&self, start: usize, count: usize, to: <Self::Row as Parts>::Ptrs) {
                // SAFETY: the same contract, for each member.
                unsafe { $(self.$index.move_to(start, count, to.$index);)* }
            }

            fn forget(self) {
                $(self.$index.forget();)*
            }
        }
    };
}
for_tuples!(tuple);

/// The free rows at the end of a table, all in one slab and all with room for an id. Dropping it,
/// in a panic too, takes in those that have been given one.
struct Fill<'a, B: Bundle> {
    store: &'a mut Store,
    start: Location,
    ids: *mut Entity,
    values: B::Ptrs,
    room: usize,
    filled: usize,
}

impl<'a, B: Bundle> Fill<'a, B> {
    /// Makes room for at least one row.
    #[inline]
    fn new(store: &'a mut Store) -> Result<Self, Error> {
        let edge: usize = store.prepare_spawn::<B>(1)?;
        let id_room: usize = store.entities.reserve(1)?;
        let target: TableId = store.edges.all[edge].target;
        let table: &Table = &store.tables[target];
        let start: Location = Location { table: target, position: table.end() };
        // SAFETY: the row was just reserved, in the table of the edge.
        let (ids, values): (*mut Entity, B::Ptrs) = unsafe {
            (
                table.strips(start.position.slab()).ids(start.position.row()),
                store.bundle_at::<B>(start, edge),
            )
        };
        Ok(Self { room: table.room_at_end().min(id_room), store, start, ids, values, filled: 0 })
    }

    /// Gives the next row an id.
    ///
    /// # Safety
    /// `filled < room`, and the row's values have been written.
    #[inline(always)]
    unsafe fn adopt(&mut self) -> Entity {
        let position: Position = Position(self.start.position.0 + self.filled as u32);
        let entity: Entity = self.store.entities.allocate(Location { position, ..self.start });
        // SAFETY: the row is inside the slab.
        unsafe { self.ids.add(self.filled).write(entity) };
        self.filled += 1;
        entity
    }
}

impl<B: Bundle> Drop for Fill<'_, B> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: `adopt` counted only rows that are whole.
        unsafe { self.store.tables[self.start.table].commit(self.filled) };
        self.store.tables.resized(self.start.table);
    }
}

impl Store {
    /// Makes room for `count` of `B` and for the list of their ids, or else changes nothing.
    fn prepare_batch<B: Bundle>(&mut self, count: usize) -> Result<Vec<Entity>, Error> {
        let mut ids: Vec<Entity> = Vec::new();
        self.entities.reserve(count)?;
        let listed: Result<(), Error> = ids
            .try_reserve_exact(count)
            .map_err(|_: TryReserveError| Error::heap_is_full::<Entity>(count));
        if let Err(error) = listed.and_then(|()| self.prepare_spawn::<B>(count)) {
            self.entities.shrink();
            return Err(error);
        }
        Ok(ids)
    }

    /// An error comes with the ids that were made.
    pub(crate) fn spawn_batch<B: Bundle>(
        &mut self,
        bundles: &mut impl Iterator<Item = B>,
    ) -> Result<Vec<Entity>, Refused<Vec<Entity>>> {
        let mut ids: Vec<Entity> =
            or_refuse!(self.prepare_batch::<B>(bundles.size_hint().0), Vec::new());
        loop {
            // Room is made before a bundle is taken, so that an error loses none; but not for an
            // iterator that says it is done, unless that turns out to be wrong.
            let mut taken: Option<B> = None;
            if bundles.size_hint().1 == Some(0) {
                let Some(bundle) = bundles.next() else { return Ok(ids) };
                taken = Some(bundle);
            }
            let mut fill: Fill<'_, B> = or_refuse!(Fill::new(self), ids);
            let room: usize = fill.room;
            let mut push = |bundle: B| {
                // SAFETY: the loops below call this no more than `room` times, which is at least 1.
                ids.push(unsafe {
                    bundle.write(fill.values, fill.filled);
                    fill.adopt()
                });
            };
            if let Some(bundle) = taken {
                push(bundle);
                continue;
            }
            for _ in 0..room {
                let Some(bundle) = bundles.next() else { return Ok(ids) };
                push(bundle);
            }
        }
    }

    pub(crate) fn spawn_columns<C: Columns>(
        &mut self,
        columns: C,
    ) -> Result<Vec<Entity>, Refused<C>> {
        let mut len: Option<usize> = None;
        or_refuse!(columns.measure(&mut len), columns);
        let len: usize = len.unwrap_or(0);
        let mut ids: Vec<Entity> = or_refuse!(self.prepare_batch::<C::Row>(len), columns);
        // From here the values belong to the table, whatever happens.
        let columns: std::mem::ManuallyDrop<C> = std::mem::ManuallyDrop::new(columns);
        while ids.len() < len {
            let mut fill: Fill<'_, C::Row> =
                Fill::new(self).expect("there is room for the whole batch");
            let count: usize = fill.room.min(len - ids.len());
            // SAFETY: every column has `len` values, each is moved once, and the rows have room.
            unsafe {
                columns.move_to(ids.len(), count, fill.values);
                ids.extend((0..count).map(|_: usize| fill.adopt()));
            }
        }
        std::mem::ManuallyDrop::into_inner(columns).forget();
        Ok(ids)
    }
}
