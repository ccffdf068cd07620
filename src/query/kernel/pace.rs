//! Runs a kernel one entity at a time wherever its lanes are mostly idle.
//!
//! A gather for one or two lanes costs several times a plain load. So a loop of gathers that few entities run, or
//! that some run for far longer than others, is faster at the scalar level. Every level gives the same bits, so
//! the driver may change between them at any multiple of 16 rows.

use harrow_kernels::__private::flow::sparse_gathers;
use harrow_kernels::{Cpu, Level};

use super::drive::{Work, enter};
use super::terms::KernelTerms;
use crate::query::grant::{Run, Slabs};
#[cfg(feature = "inspect")]
use crate::query::tally;

/// The instructions that a sparse gather wastes.
const WASTE: usize = 20;
/// The rows that run in lanes to see whether that pays.
const SAMPLE: usize = 64;
/// The first stretch after a sample, and the longest. Each that confirms the last verdict is four times as long.
const STRETCHES: [usize; 2] = [512, 32_768];

/// Calls `run` for each stretch of the work, with a CPU if that is not the kernel's own. An entity that runs
/// alone takes about `cost` instructions outside its loops. With `u32::MAX` none ever does, and a stretch is a slab.
#[inline]
pub(super) fn paced<Q: KernelTerms>(
    work: &Work<'_, Q>,
    cost: u32,
    mut run: impl FnMut(&Work<'_, Q>, Option<Cpu>),
) {
    let (Run { mut ptrs, mut len, off }, mut rest) = (Run::<Q> { ..work.first }, work.rest.clone());
    let (visit, mut start) = (rest.visit, work.start);
    let (mut rows, mut is_alone, mut alone_rows) =
        (if cost == u32::MAX { usize::MAX / 2 } else { SAMPLE }, false, STRETCHES[0]);
    loop {
        let (end, before) = (len.min(start + rows), sparse_gathers());
        let stretch =
            Work { first: Run { ptrs, len: end, off }, rest: Slabs::none(visit), start, ..*work };
        run(&stretch, is_alone.then(|| Cpu::at(Level::Scalar).expect("every CPU has it")));
        let wasted = sparse_gathers().wrapping_sub(before) as usize * WASTE;
        if cost == u32::MAX {
            // It has no gathers to count.
        } else if is_alone {
            #[cfg(feature = "inspect")]
            tally::note(|| tally::Tally { alone: (end - start) as u64, ..Default::default() });
            (rows, is_alone, alone_rows) = (SAMPLE, false, STRETCHES[1].min(alone_rows * 4));
        } else if wasted > (end - start) * cost as usize {
            (rows, is_alone) = (alone_rows, true);
        } else {
            (rows, alone_rows) = ((rows * 4).clamp(STRETCHES[0], STRETCHES[1]), STRETCHES[0]);
        }
        start = end;
        if start == len {
            // SAFETY: the key is that of the slab's table, and the work gives the accesses of `Q` to each slab.
            let Some(next) = rest.next(|key, rows| unsafe { enter::<Q>(key, rows, visit) }) else {
                return;
            };
            ((ptrs, len), start) = (next, 0);
        }
    }
}
