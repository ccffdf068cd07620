//! The copies of components that an index keeps, in the order of its ranks.

use harrow_kernels::__private::flow::Blend;
use harrow_kernels::{Lanes, Simd};

use super::ranks::Ranks;
use super::tasks::share;
use crate::chunk::RawChunk;
use crate::entity::Version;
use crate::id::{Tuple, for_tuples};
use crate::query::condition::Name;
use crate::query::matches::Matches;
use crate::query::runs::{Cut, Runs};
use crate::{Component, World};

/// What a [`Near`](super::Near) copies from each entity: a component that is `Copy`, or a tuple of those. For a
/// kernel they need lanes.
#[diagnostic::on_unimplemented(
    message = "a spatial index can't carry `{Self}`",
    note = "it takes components that are `Copy`, without `&`, as in `Near<Position, (Velocity, Team)>`; each neighbour comes with its id anyway"
)]
pub trait Carried: Copied {}

impl<T: Copied> Carried for T {}

/// The workings of [`Carried`], which also seal it.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a spatial index can't carry `{Self}`",
    note = "it takes components that are `Copy`, without `&`, as in `Near<Position, (Velocity, Team)>`; each neighbour comes with its id anyway"
)]
pub trait Copied: Copy + Send + Sync + 'static {
    type Columns: Default + Send + Sync;

    fn names(list: &mut Vec<Name>);
    /// Gives each column the value of every row in `order`.
    fn copy(columns: &mut Self::Columns, rows: Rows<'_>, order: &[u32]);

    /// # Safety
    /// The rank is a place in the `order` of the last `copy`.
    unsafe fn get(columns: &Self::Columns, rank: usize) -> Self;
}

/// Those that a kernel can read.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel can't read `{Self}` from its neighbours",
    note = "each component that the index carries needs `#[derive(Lanes)]`"
)]
pub trait CopiedLanes: Copied {
    type Of<S: Simd>: Blend<S>;

    /// # Safety
    /// As for `get`, for the rank of each lane.
    unsafe fn gather<S: Simd>(columns: &Self::Columns, ranks: Ranks<'_>) -> Self::Of<S>;
}

/// The entities of an index, in a world that nothing writes. The matches are fresh.
#[derive(Clone, Copy)]
pub struct Rows<'w> {
    pub(super) world: &'w World,
    pub(super) matches: &'w Matches,
}

impl<'w> Rows<'w> {
    pub(super) fn stretches(self) -> impl Iterator<Item = RawChunk<'w>> {
        let mut runs = Runs::new(&self.world.store, self.matches, Version::default(), None);
        std::iter::from_fn(move || runs.stretch(Cut::Slab, None, RawChunk::len))
    }

    /// Lists something of each row's `T`.
    pub(super) fn list<T: Component, U>(self, list: &mut Vec<U>, part: impl Fn(&T) -> U) {
        list.clear();
        for rows in self.stretches() {
            let column = rows.table().column::<T>().expect("the condition needs each column");
            // SAFETY: the column is that of `T` in this table, the rows are the stretch's, and nothing writes.
            unsafe {
                let values = rows.column::<T>(column);
                list.extend((0..rows.len()).map(|row| part(&values.get(row))));
            }
        }
    }
}

/// One value of each entity.
pub struct Column<T> {
    pub(super) by_row: Vec<T>,
    by_rank: Vec<T>,
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Column { by_row: Vec::new(), by_rank: Vec::new() }
    }
}

impl<T: Copy + Send + Sync> Column<T> {
    pub(super) fn arrange(&mut self, world: &World, order: &[u32]) {
        let (Column { by_row, by_rank }, step) = (self, share(world, order.len()));
        by_rank.truncate(order.len());
        by_row.first().inspect(|any| by_rank.resize(order.len(), **any));
        assert_eq!(by_rank.len(), order.len());
        let by_row = &by_row[..];
        world.threads.spread(
            order.chunks(step).zip(by_rank.chunks_mut(step)),
            |(order, values)| {
                values
                    .iter_mut()
                    .zip(order)
                    .for_each(|(value, row)| *value = by_row[*row as usize]);
            },
        );
    }

    /// # Safety
    /// The rank is a place in the `order` of the last `arrange`.
    #[inline(always)]
    pub(super) unsafe fn get(&self, rank: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { *self.by_rank.get_unchecked(rank) }
    }

    /// # Safety
    /// As for `get`, for each lane.
    #[inline(always)]
    pub(super) unsafe fn gather<S: Simd>(&self, ranks: Ranks<'_>) -> T::Of<S>
    where
        T: Lanes,
    {
        // SAFETY: the caller's promise.
        unsafe { ranks.gather::<S, T>(&self.by_rank) }
    }
}

impl<T: Component + Copy> Copied for T {
    type Columns = Column<T>;

    fn names(list: &mut Vec<Name>) {
        list.push(Name::of::<T>());
    }

    fn copy(column: &mut Column<T>, rows: Rows<'_>, order: &[u32]) {
        rows.list(&mut column.by_row, |value: &T| *value);
        column.arrange(rows.world, order);
    }

    #[inline(always)]
    unsafe fn get(column: &Column<T>, rank: usize) -> T {
        // SAFETY: the same contract.
        unsafe { column.get(rank) }
    }
}

impl<T: Component + Lanes> CopiedLanes for T {
    type Of<S: Simd> = <T as Lanes>::Of<S>;

    #[inline(always)]
    unsafe fn gather<S: Simd>(column: &Column<T>, ranks: Ranks<'_>) -> <T as Lanes>::Of<S> {
        // SAFETY: the same contract.
        unsafe { column.gather::<S>(ranks) }
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: Copied),*> Copied for ($($name,)*) {
            type Columns = Tuple<($($name::Columns,)*)>;

            fn names(list: &mut Vec<Name>) {
                $($name::names(list);)*
            }

            fn copy(columns: &mut Self::Columns, rows: Rows<'_>, order: &[u32]) {
                $($name::copy(&mut columns.0.$index, rows, order);)*
            }

            #[inline(always)]
            unsafe fn get(columns: &Self::Columns, rank: usize) -> Self {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::get(&columns.0.$index, rank),)*) }
            }
        }
    };
}
for_tuples!(tuple);

/// A kernel's variable is a tuple of up to eight.
macro_rules! lanes_tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: CopiedLanes),*> CopiedLanes for ($($name,)*) {
            type Of<S: Simd> = ($($name::Of<S>,)*);

            #[inline(always)]
            unsafe fn gather<S: Simd>(columns: &Self::Columns, ranks: Ranks<'_>) -> Self::Of<S> {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::gather::<S>(&columns.0.$index, ranks),)*) }
            }
        }
    };
}
for_tuples!(lanes_tuple [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7);
