//! The loop of a kernel: loads lanes, calls the body, and stores what it may have written.

use std::sync::atomic::AtomicU64;

use harrow_kernels::__private::all_lanes;
use harrow_kernels::{Block, Simd};

use super::outputs::Outputs;
use super::terms::{At, KernelTerms};
use crate::chunk::RawChunk;
use crate::query::Terms;
use crate::query::grant::{Run, Slabs};
use crate::query::terms::Visit;

/// The right to use some rows as `Q` says, for one call.
pub struct Work<'a, Q: Terms> {
    pub(super) first: Run<'a, Q>,
    /// If there are any, the first run leaves out no row, and the kernel can't tell where a chunk ends.
    pub(super) rest: Slabs<'a, Q::Key>,
}

/// Starts a run, and marks it. It gives the pointers and the number of rows.
///
/// # Safety
/// As for `Fetch::ptrs`, with `CHUNKED` for `BY_CHUNK`.
#[inline(always)]
pub(super) unsafe fn enter<Q: KernelTerms>(
    key: Q::Key,
    rows: RawChunk<'_>,
    visit: Visit<'_>,
) -> (Q::Ptrs, usize) {
    Q::enter(key, rows, visit.now);
    // SAFETY: the caller's promise.
    (unsafe { Q::ptrs(key, rows, visit) }, rows.len)
}

/// A kernel's outputs, which only [`drive`] can reach. A forked one must not be moved out.
pub struct Out<'a, R>(pub(super) &'a mut R);

/// Calls `body` on every block of lanes in which an entity matches.
///
/// The body has one call, so that a long one is compiled once. The compiler gives a short one a loop for
/// each kind of run. Where rows are left out, each store blends their values back in, with no branch on them.
#[inline(always)]
pub fn drive<S: Simd, Q: KernelTerms, R: Outputs>(
    work: &Work<'_, Q>,
    Out(outputs): Out<'_, R>,
    body: impl Fn(Q::Param<'_, S>, Block<S>, R::Handles<'_, S>),
) {
    let (Run { mut ptrs, mut len, off }, mut rest) = (Run::<Q> { ..work.first }, work.rest.clone());
    // SAFETY: `Work` gives the accesses of `Q`, and each key is that of its run's table. The lanes divide 16,
    // so the rows past the end are padding, which a type with lanes has because it is `Copy`. The body can't
    // keep its parameters. A mask has a word for each row.
    unsafe {
        loop {
            let mut row = 0;
            while row < len {
                let skipped = if off.is_empty() { 0 } else { skipped::<S>(off, row) };
                if skipped != all_lanes::<S>() {
                    let at = At { row, remaining: len - row, skipped, blends: !off.is_empty() };
                    let mut lanes = Q::load::<S>(ptrs, at);
                    body(Q::param::<S>(&mut lanes), at.block(), outputs.at(at.block()));
                    Q::store::<S>(ptrs, at, lanes);
                }
                row += S::LANES;
            }
            if Q::CHUNKED || R::FOLDS {
                break;
            }
            let visit = rest.visit;
            let Some(next) = rest.next(
                #[inline(always)]
                |key, rows| enter::<Q>(key, rows, visit),
            ) else {
                break;
            };
            (ptrs, len) = next;
        }
    }
}

/// The lanes from `row` that a mask leaves out.
///
/// # Safety
/// It has a word for that row, and nothing writes it.
#[inline(always)]
unsafe fn skipped<S: Simd>(off: &[AtomicU64], row: usize) -> u32 {
    // SAFETY: the caller's promise. The lanes start at a multiple of their number, so they are in one byte, or
    // in one pair.
    unsafe {
        match S::LANES {
            8 if cfg!(target_endian = "little") => {
                off.as_ptr().cast::<u8>().add(row / 8).read().into()
            }
            16 if cfg!(target_endian = "little") => {
                off.as_ptr().cast::<u16>().add(row / 16).read().into()
            }
            _ => {
                (off.as_ptr().cast::<u64>().add(row / 64).read() >> (row % 64)) as u32
                    & all_lanes::<S>()
            }
        }
    }
}
