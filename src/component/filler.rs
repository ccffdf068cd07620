//! The bytes of padding.

/// What the padding of a strip holds: zeros, or a field's valid value in the low bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Filler(pub(super) u64);

impl Filler {
    pub(crate) const ZEROS: Filler = Filler(0);

    /// # Safety
    /// `to` is writable for `count` elements of `size` bytes, which is the size of its strip's.
    #[inline]
    pub(crate) unsafe fn write(self, to: *mut u8, size: usize, count: usize) {
        // SAFETY: the caller's promise. Only a field has other bits than zeros, and it has at most eight bytes.
        unsafe {
            if self.0 == 0 {
                return to.write_bytes(0, size * count);
            }
            let bytes = self.0.to_ne_bytes();
            let value =
                if cfg!(target_endian = "little") { &bytes[..size] } else { &bytes[8 - size..] };
            for element in 0..count {
                to.add(element * size).copy_from_nonoverlapping(value.as_ptr(), size);
            }
        }
    }
}
