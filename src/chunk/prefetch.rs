//! Asks the cache for scattered rows before they are needed.

#[cfg(feature = "glam")]
use super::RawChunk;
use super::RawColumn;
use crate::component::Component;
#[cfg(feature = "glam")]
use crate::component::RawLayout;

#[cfg(feature = "glam")]
impl RawChunk<'_> {
    /// Asks for the `T` of its first row, if it has that, with the row's version.
    pub(crate) fn prefetch<T: Component>(self) {
        let Some(column) = self.table.column::<T>() else { return };
        for strip in
            column.strip - u32::from(T::ROW_VERSIONS)..column.strip + T::Layout::width() as u32
        {
            let size = self.table.elements[strip as usize].size();
            // SAFETY: the table has the strip, or that index would have panicked.
            let value = unsafe { self.first().cell(strip, size) };
            prefetch_line(value);
            if !size.is_power_of_two() {
                prefetch_line(value.wrapping_add(size));
            }
        }
    }
}

#[inline(always)]
pub(crate) fn prefetch_line(_address: *const u8) {
    // SAFETY: every x86-64 CPU has the instruction, and no address makes it fault.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address.cast());
    }
}

impl<T: Component> RawColumn<T> {
    /// Asks for the first row, if it is in one piece.
    #[inline(always)]
    pub(crate) fn prefetch(self) {
        if size_of_val(&self.0) == size_of::<*const u8>() {
            // SAFETY: the pointers of one strip are one pointer.
            prefetch_line(unsafe { std::mem::transmute_copy(&self.0) });
        }
    }
}
