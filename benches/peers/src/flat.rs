//! The floor's memory: flat arrays of floats, placed as well as arrays can be.
//!
//! Each starts on a cache line, in a cache set of its own, and on huge pages where the system gives
//! them. With less, Harrow's slabs would beat the floor by their placement alone.

use std::array;

use memmap2::MmapMut;

const HUGE_PAGE: usize = 2 << 20;
/// The floats in a page of 4 KiB.
const PAGE: usize = 1024;
/// Five cache lines, in floats.
const STAGGER: usize = 80;

/// `N` arrays of one length.
pub struct Flat<const N: usize> {
    memory: MmapMut,
    len: usize,
}

impl<const N: usize> Flat<N> {
    /// Arrays that take one value each from every row.
    pub fn new(len: usize, row: impl Fn(usize) -> [f32; N]) -> Flat<N> {
        let bytes: usize = (N * stride(len) * size_of::<f32>()).next_multiple_of(HUGE_PAGE);
        let memory: MmapMut =
            MmapMut::map_anon(bytes + HUGE_PAGE).expect("the arrays fit in memory");
        // Without huge pages the arrays still work, and Harrow has none either.
        #[cfg(target_os = "linux")]
        memory.advise(memmap2::Advice::HugePage).ok();

        let mut flat: Flat<N> = Flat { memory, len };
        let mut arrays: [&mut [f32]; N] = flat.arrays();
        for index in 0..len {
            for (array, value) in arrays.iter_mut().zip(row(index)) {
                array[index] = value;
            }
        }
        flat
    }

    pub fn arrays(&mut self) -> [&mut [f32]; N] {
        let start: usize = self.memory.as_ptr().align_offset(HUGE_PAGE);
        let floats: &mut [f32] = bytemuck::cast_slice_mut(&mut self.memory[start..]);
        let mut strides: std::slice::ChunksExactMut<'_, f32> =
            floats.chunks_exact_mut(stride(self.len));
        array::from_fn(|_: usize| &mut strides.next().expect("`new` mapped them all")[..self.len])
    }
}

fn stride(len: usize) -> usize {
    len.next_multiple_of(PAGE) + STAGGER
}
