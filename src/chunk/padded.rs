//! Columns that are padded to whole registers.

use std::cell::Cell as Kept;
use std::mem::MaybeUninit;

use harrow_kernels::__private::MAX_LANES;
use harrow_kernels::Lanes;

use super::RawChunk;
use crate::component::{Row, Shared, Split, Strips, Whole};
use crate::table::{ColumnId, alignment};

/// A layout whose padding holds valid values of `T`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a column of `{T}` can't be padded",
    note = "make it `#[harrow(split)]`, or derive `Copy` and `bytemuck::Zeroable`"
)]
pub trait Pads<T> {}

impl<T: Copy + bytemuck::Zeroable> Pads<T> for Whole {}
impl<T: Lanes> Pads<T> for Split {}
impl<T> Pads<T> for Shared {}

/// Copies of some strips, and the start of every strip.
#[derive(Default)]
struct Copies {
    bytes: Vec<MaybeUninit<u8>>,
    starts: Vec<*mut u8>,
}

thread_local! {
    static SPARE: Kept<Copies> = Kept::default();
}

impl RawChunk<'_> {
    /// Gives `work` these rows, with some columns aligned and followed by padding. Unless they are so already,
    /// those are copies, and the ones that are paired with `true` are copied back.
    ///
    /// # Safety
    /// The columns are this table's, have no drop function, and are borrowed by the caller, mutably if they
    /// are copied back. Nothing that `work` gets from the chunk outlives it.
    #[inline(always)]
    pub(crate) unsafe fn padded<R>(
        self,
        columns: impl Iterator<Item = (ColumnId, bool)> + Clone,
        work: impl FnOnce(Self) -> R,
    ) -> R {
        let ends_well = self.rows().end == self.table.len() || self.len.is_multiple_of(MAX_LANES);
        let is_padded = ends_well && self.start.is_multiple_of(self.table.chunk_capacity());
        // SAFETY: the caller's promise.
        let copies =
            (!is_padded).then(|| unsafe { self.copy(&mut columns.clone().map(|it| it.0)) });
        let result = work(
            copies
                .as_ref()
                .map_or(self, |it| RawChunk { strips: Strips(it.starts.as_ptr()), ..self }),
        );
        if let Some(copies) = copies {
            // SAFETY: the caller's promise.
            unsafe { self.copy_back(&mut columns.filter(|it| it.1).map(|it| it.0), copies) };
        }
        result
    }

    /// # Safety
    /// The caller may read the columns.
    unsafe fn copy(self, columns: &mut dyn Iterator<Item = ColumnId>) -> Copies {
        let (Copies { mut bytes, mut starts }, table) =
            (SPARE.try_with(Kept::take).unwrap_or_default(), self.table);
        let (rows, align) = (self.len.next_multiple_of(MAX_LANES), alignment(&table.elements));
        bytes.reserve(table.elements.iter().map(|element| rows * element.size() + align).sum());
        let (own, mut next) = (&table.slab_of(self.start).starts, bytes.as_mut_ptr().cast::<u8>());
        own[..].clone_into(&mut starts);
        for (index, strip) in
            columns.flat_map(|column| (column.strip as usize..).zip(&table.info(column).strips))
        {
            let size = strip.element.size();
            if size > 0 && starts[index] == own[index] {
                // SAFETY: the buffer has that much for each strip, which is copied once.
                unsafe {
                    next = next.add(next.addr().wrapping_neg() % align);
                    next.copy_from_nonoverlapping(
                        self.first().cell(index as u32, size),
                        self.len * size,
                    );
                    strip.fill.write(next.add(self.len * size), size, rows - self.len);
                    starts[index] = next.wrapping_sub(self.start.wrapping_mul(size));
                    next = next.add(rows * size);
                }
            }
        }
        Copies { bytes, starts }
    }

    /// # Safety
    /// The caller may write the columns, and they were copied.
    unsafe fn copy_back(self, columns: &mut dyn Iterator<Item = ColumnId>, copies: Copies) {
        let first = Row { strips: Strips(copies.starts.as_ptr()), index: self.start };
        for (index, (own, len)) in
            columns.flat_map(|column| (column.strip..).zip(self.stretches(column)))
        {
            // SAFETY: the caller's promise.
            unsafe { own.copy_from_nonoverlapping(first.cell(index, len / self.len), len) };
        }
        _ = SPARE.try_with(|spare| spare.set(copies));
    }
}
