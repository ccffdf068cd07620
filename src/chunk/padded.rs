//! Columns that are padded to whole registers.

use std::cell::Cell as Kept;
use std::mem::MaybeUninit;

use harrow_kernels::__private::MAX_LANES;
use harrow_kernels::Lanes;

use super::RawChunk;
use crate::component::{Shared, Split, Strips, Whole};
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

thread_local! {
    static ROOM: Kept<(Vec<MaybeUninit<u8>>, Vec<*mut u8>)> = Kept::default();
}

impl RawChunk<'_> {
    /// Gives `work` these rows, with some columns aligned and followed by padding. Unless they are so already,
    /// those are copies, and the ones that are paired with `true` are copied back.
    ///
    /// # Safety
    /// The columns are this table's, have no drop function, and are borrowed by the caller, mutably if they
    /// are copied back. Nothing that `work` gets from the chunk outlives it.
    #[inline]
    pub(crate) unsafe fn padded<R>(
        self,
        columns: impl Iterator<Item = (ColumnId, bool)> + Clone,
        work: impl FnOnce(Self) -> R,
    ) -> R {
        let (table, is_last) = (self.table, self.rows().end == self.table.len());
        let is_padded = self.start.is_multiple_of(table.chunk_capacity())
            && (is_last || self.len.is_multiple_of(MAX_LANES));
        let strips = || {
            columns.clone().flat_map(|(column, writes)| {
                let all = (column.strip as usize..)
                    .zip(self.stretches(column))
                    .zip(&table.info(column).strips);
                all.filter(|(_, strip)| strip.element.size() > 0)
                    .map(move |((index, own), strip)| (index, own, *strip, writes))
            })
        };
        let copies = (!is_padded).then(|| {
            let (mut bytes, mut starts) = ROOM.try_with(Kept::take).unwrap_or_default();
            let (rows, align) = (self.len.next_multiple_of(MAX_LANES), alignment(&table.elements));
            bytes.reserve(
                strips().map(|(_, _, strip, _)| rows * strip.element.size() + align).sum(),
            );
            table.slab_of(self.start).starts[..].clone_into(&mut starts);
            let mut next: *mut u8 = bytes.as_mut_ptr().cast();
            for (index, (own, len), strip, _) in strips() {
                let size = strip.element.size();
                // SAFETY: the buffer has that much for each strip, and the caller may read the rows.
                unsafe {
                    next = next.add(next.addr().wrapping_neg() % align);
                    next.copy_from_nonoverlapping(own, len);
                    next.add(len).write_bytes(strip.fill, rows * size - len);
                    starts[index] = next.wrapping_sub(self.start.wrapping_mul(size));
                    next = next.add(rows * size);
                }
            }
            (bytes, starts)
        });
        let result = work(
            copies
                .as_ref()
                .map_or(self, |(_, starts)| RawChunk { strips: Strips(starts.as_ptr()), ..self }),
        );
        if let Some(room) = copies {
            for (index, (own, len), strip, _) in strips().filter(|strip| strip.3) {
                // SAFETY: the caller may write the rows, and those are their copies.
                unsafe {
                    own.copy_from_nonoverlapping(
                        room.1[index].wrapping_add(self.start.wrapping_mul(strip.element.size())),
                        len,
                    )
                };
            }
            _ = ROOM.try_with(|kept| kept.set(room));
        }
        result
    }
}
