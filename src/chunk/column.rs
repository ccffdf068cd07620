//! One column of a raw chunk, by its type.

use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use harrow_kernels::__private::all_lanes;
use harrow_kernels::__private::flow::{AllMembers, Members};
use harrow_kernels::{Lanes, Simd};

use super::{Mark, Mut, RawChunk};
use crate::base::debug;
use crate::component::Writable;
use crate::component::{Borrowed, Component, Mutable, Ptrs, RawLayout, Slices, SlicesMut, Turn};
use crate::entity::Version;
use crate::table::{ColumnId, Track};

/// Where the values of `T` are in a [`RawChunk`]. Rows count from the chunk's first.
///
/// # Safety
/// Each method needs the world to be still borrowed, for as long as the result is used too, and the rows to
/// be the chunk's. Nothing may write them in that time.
pub struct RawColumn<T: Component>(pub(super) Ptrs<T>);

/// A [`RawColumn`] to be written, which marks what it gives out as changed.
///
/// # Safety
/// As for a `RawColumn`, but nothing else may use the rows. Except where a method says so, they must be in
/// the same chunk as the first, since only that chunk is marked.
pub struct RawColumnMut<T: Mutable> {
    values: Ptrs<T>,
    /// The version of the first chunk, and that of the first row if `T` has those.
    chunk: *const AtomicU64,
    rows: *const AtomicU64,
    now: Version,
}

/// The moves of what can't be copied aside: more than any driver would spend on a row.
pub(crate) const UNCOPIED: usize = 100;

/// Room for 16 rows of a column, on which a loop vectorises better.
pub(crate) type Stage<T> = <<T as Component>::Layout as RawLayout<T>>::Stage;

macro_rules! address {
    ($($name:ident: $bound:ident),*) => {$(
        impl<T: $bound> Copy for $name<T> {}

        impl<T: $bound> Clone for $name<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        // SAFETY: it is only an address, and components are `Send + Sync`.
        unsafe impl<T: $bound> Send for $name<T> {}
        // SAFETY: as above.
        unsafe impl<T: $bound> Sync for $name<T> {}

        debug!([T: $bound] $name<T>);
    )*};
}
address!(RawColumn: Component, RawColumnMut: Mutable);

impl RawChunk<'_> {
    /// A column, to be read.
    ///
    /// # Safety
    /// `column` is what [`Table::column`](crate::storage::Table::column) gives for `T` and this chunk's table.
    #[inline(always)]
    pub unsafe fn column<T: Component>(self, column: ColumnId) -> RawColumn<T> {
        debug_assert_eq!(self.table.column::<T>(), Some(column));
        // SAFETY: the caller's promise, and the row is live.
        RawColumn(unsafe { self.cell(column).ptrs::<T>() })
    }

    /// A column, to be written at the time `now`, which is [`World::now`](crate::World::now).
    ///
    /// # Safety
    /// As for [`column`](Self::column).
    #[inline(always)]
    pub unsafe fn column_mut<T: Mutable>(self, column: ColumnId, now: Version) -> RawColumnMut<T> {
        let versions = &self.table.versions;
        // SAFETY: the caller's promise. Each chunk has that version, and such a column has that strip.
        unsafe {
            RawColumnMut {
                values: self.column::<T>(column).0,
                chunk: versions
                    .values
                    .as_ptr()
                    .add(self.chunk() * versions.tracks + Track::of(column).0 as usize),
                rows: if T::ROW_VERSIONS {
                    self.first().cell(column.strip - 1, 8).cast()
                } else {
                    std::ptr::null()
                },
                now,
            }
        }
    }
}

#[allow(clippy::missing_safety_doc)]
impl<T: Component> RawColumn<T> {
    pub(crate) const IS_STAGED: bool = T::Layout::STAGED;
    /// About how many moves [`copy`](Self::copy) takes. For a shared component, which it can't copy, it is
    /// [`UNCOPIED`].
    pub(crate) const COPIES: usize = match T::Layout::SHARED {
        true => UNCOPIED,
        false => size_of::<T>().div_ceil(if Self::IS_STAGED { 4 } else { 32 }),
    };

    /// A column in no table, as `RawLayout::aside` gives it.
    #[inline(always)]
    pub(crate) unsafe fn aside((bytes, rows): (*mut u8, usize)) -> Self {
        // SAFETY: the same contract.
        RawColumn(unsafe { T::Layout::aside(bytes, rows) })
    }

    /// Copies one value to a column that the caller may write.
    #[inline(always)]
    pub(crate) unsafe fn copy(self, row: usize, to: Self, to_row: usize)
    where
        T: Copy,
    {
        // SAFETY: the type's contract, and the caller's promise.
        unsafe { T::Layout::write(to.0, to_row, T::Layout::read(self.0, row)) }
    }

    /// The value of one row.
    #[inline(always)]
    pub unsafe fn get<'a>(self, row: usize) -> Borrowed<'a, T> {
        // SAFETY: the type's contract.
        unsafe { T::Layout::borrow(self.0, row) }
    }

    /// The first `len` rows.
    #[inline(always)]
    pub unsafe fn slices<'a>(self, len: usize) -> Slices<'a, T> {
        // SAFETY: the type's contract.
        unsafe { T::Layout::slices(self.0, len) }
    }

    /// The lanes from `row`, whose number in the table is a multiple of theirs. All but the first may be past
    /// the chunk's end, in padding or in the table's next rows, and the contract holds for those too.
    #[inline(always)]
    pub unsafe fn load<S: Simd>(self, row: usize) -> T::Of<S>
    where
        T: Lanes,
    {
        // SAFETY: the type's contract, and a type that has lanes is padded to a multiple of them.
        unsafe { T::Layout::load::<S>(self.0, row) }
    }

    /// As `get`, for each row in turn from the first.
    #[inline(always)]
    pub(crate) unsafe fn next<'a>(&mut self, turn: Turn) -> Borrowed<'a, T> {
        let (ptrs, row) = T::Layout::step(&mut self.0, turn);
        // SAFETY: the type's contract.
        unsafe { T::Layout::borrow(ptrs, row) }
    }

    /// The 16 rows from `row`, as `RawLayout::stage` gives them.
    #[inline(always)]
    pub(crate) unsafe fn stage(self, row: usize, stage: &mut MaybeUninit<Stage<T>>) -> Self {
        // SAFETY: the type's contract.
        RawColumn(unsafe { T::Layout::stage(self.0, row, stage) })
    }
}

#[allow(clippy::missing_safety_doc)]
impl<T: Mutable> RawColumnMut<T> {
    /// The same column, to be read.
    #[inline(always)]
    pub fn read(self) -> RawColumn<T> {
        RawColumn(self.values)
    }

    /// A column in no table, which serves only to load and store lanes. `versions` gives zeroed room for as many `u64`.
    #[inline(always)]
    pub(crate) unsafe fn aside(room: (*mut u8, usize), versions: impl FnOnce() -> *mut u8) -> Self {
        // SAFETY: the same contract.
        let RawColumn(values) = unsafe { RawColumn::<T>::aside(room) };
        let rows = if T::ROW_VERSIONS { versions().cast() } else { std::ptr::null() };
        RawColumnMut { values, chunk: std::ptr::null(), rows, now: Version::default() }
    }

    /// Copies one value into any row of the slab. As for `store`, that marks the row but not its chunk.
    #[inline(always)]
    pub(crate) unsafe fn take(self, row: usize, from: RawColumn<T>, from_row: usize)
    where
        T: Copy,
    {
        // SAFETY: the type's contract.
        unsafe {
            from.copy(from_row, self.read(), row);
            if T::ROW_VERSIONS {
                (*self.rows.add(row)).store(self.now.0, Relaxed);
            }
        }
    }

    /// The value of one row, which marks itself when it is written.
    #[inline(always)]
    pub unsafe fn get_mut<'a>(self, row: usize) -> Mut<'a, T> {
        // SAFETY: the type's contract.
        unsafe { self.item((self.values, row), row) }
    }

    /// The first `len` rows, which are all marked.
    #[inline(always)]
    pub unsafe fn slices_mut<'a>(self, len: usize) -> SlicesMut<'a, T> {
        // SAFETY: the type's contract.
        unsafe { self.padded_mut(len, len) }
    }

    /// Stores all the lanes where [`RawColumn::load`] takes them, in any chunk of the slab. If `T` has row
    /// versions, it marks the lanes whose bit is set in `marked`, which must not be padding. It marks no chunk,
    /// so call [`RawChunk::mark_chunks`] too.
    #[inline(always)]
    pub unsafe fn store<S: Simd>(self, row: usize, lanes: T::Of<S>, marked: u32)
    where
        T: Lanes,
    {
        // SAFETY: the same contract.
        unsafe { self.store_members::<S, AllMembers>(row, lanes, marked, u64::MAX) }
    }

    /// The same, but it may leave the members that are not `written` as they are.
    #[inline(always)]
    pub(crate) unsafe fn store_members<S: Simd, W: Members>(
        self,
        row: usize,
        lanes: T::Of<S>,
        marked: u32,
        written: u64,
    ) where
        T: Lanes,
    {
        // SAFETY: as for `load`.
        unsafe {
            T::Layout::store::<S, W>(self.values, row, lanes, written);
            for lane in 0..if T::ROW_VERSIONS { S::LANES } else { 0 } {
                if marked == all_lanes::<S>() || marked >> lane & 1 != 0 {
                    (*self.rows.add(row + lane)).store(self.now.0, Relaxed);
                }
            }
        }
    }

    /// As `get_mut`, for each row in turn from the first.
    #[inline(always)]
    pub(crate) unsafe fn next<'a>(&mut self, turn: Turn) -> Mut<'a, T> {
        let value = T::Layout::step(&mut self.values, turn);
        // SAFETY: the type's contract.
        unsafe { self.item(value, turn.row) }
    }

    #[inline(always)]
    unsafe fn item<'a>(self, value: (Ptrs<T>, usize), row: usize) -> Mut<'a, T> {
        // SAFETY: the type's contract.
        unsafe {
            let mark = Mark {
                chunk: &*self.chunk,
                row: T::ROW_VERSIONS.then(|| &*self.rows.add(row)),
                now: self.now,
            };
            Mut { value: T::Layout::guard(value.0, value.1), mark }
        }
    }

    /// The `len` rows, with padding up to `padded` that holds valid values.
    #[inline(always)]
    pub(crate) unsafe fn padded_mut<'a>(self, len: usize, padded: usize) -> SlicesMut<'a, T> {
        // SAFETY: the type's contract.
        unsafe {
            self.mark_chunk();
            (0..if T::ROW_VERSIONS { len } else { 0 })
                .for_each(|row| (*self.rows.add(row)).store(self.now.0, Relaxed));
            T::Layout::slices_mut(self.values, padded)
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn mark_chunk(self) {
        // SAFETY: the type's contract.
        unsafe { &*self.chunk }.store(self.now.0, Relaxed);
    }

    /// The same, but with the chunk's mark going to `local`. The optimiser can keep that in a register, where
    /// a store to the real version would stop a loop from vectorising.
    #[inline(always)]
    pub(crate) fn through(self, local: &AtomicU64) -> Self {
        RawColumnMut { chunk: local, ..self }
    }

    #[inline(always)]
    pub(crate) unsafe fn stage(self, row: usize, stage: &mut MaybeUninit<Stage<T>>) -> Self {
        // SAFETY: the type's contract.
        let RawColumn(values) = unsafe { self.read().stage(row, stage) };
        RawColumnMut { values, rows: self.rows.wrapping_add(row), ..self }
    }

    /// Copies back what `stage` gave for `row`.
    #[inline(always)]
    pub(crate) unsafe fn unstage(self, row: usize, staged: Self) {
        // SAFETY: the type's contract.
        unsafe { T::Layout::unstage(staged.values, self.values, row) }
    }
}
