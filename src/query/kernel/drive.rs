//! The loop of a kernel: loads lanes, calls the body, and stores what it may have written.

use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU64, Ordering};

use harrow_kernels::__private::all_lanes;
use harrow_kernels::__private::flow::Members;
use harrow_kernels::{Block, Simd};

use super::ahead::LookAhead;
use super::later::{Later, Postponed};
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
    /// The row of the first run to start from, a multiple of 16.
    pub(super) start: usize,
    /// Where to note the rows that are left for later, if any may be. Then the work is one stretch of those.
    pub(super) postponed: Option<&'a Postponed>,
}

impl<'a, Q: Terms> Work<'a, Q> {
    /// All of one run.
    #[inline(always)]
    pub(super) fn of(first: Run<'a, Q>, visit: Visit<'a>) -> Self {
        Work { first, rest: Slabs::none(visit), start: 0, postponed: None }
    }

    /// What a block of it may leave its lanes to.
    #[inline(always)]
    pub fn later<S: Simd>(&self, block: Block<S>) -> Later<'a, S> {
        Later(self.postponed, block)
    }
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

/// Calls `body` on every block of lanes in which an entity matches. For each term, it says which
/// [`Members`] it has written.
///
/// A long body has one call, so that it is compiled once, in a loop that stores every lane. Around a block that
/// leaves some out, their values are kept and put back. A `SHORT` one would spend its time on that branch, so
/// it gets a second loop for such runs, whose stores blend. Its work starts at row 0, and it goes on through the
/// rest of the slabs, which a long one leaves to its caller. One that `POSTPONES` is long, and the lanes that it
/// leaves for later keep their values.
#[inline(always)]
pub fn drive<
    S: Simd,
    Q: KernelTerms,
    R: Outputs,
    W: Members,
    const TERMS: usize,
    const SHORT: bool,
    const POSTPONES: bool,
>(
    work: &Work<'_, Q>,
    lookups: &impl LookAhead,
    Out(outputs): Out<'_, R>,
    body: impl Fn(Q::Param<'_, S>, Block<S>, R::Handles<'_, S>) -> [u64; TERMS],
) {
    let (Run { mut ptrs, len, off }, mut rest) = (Run::<Q> { ..work.first }, work.rest.clone());
    let (mut old, mut row) = (MaybeUninit::uninit(), if SHORT { 0 } else { work.start });
    // SAFETY: `Work` gives the accesses of `Q`, each key is that of its run's table, and a mask has a word for
    // each row. The lanes divide 16, so the rows past the end are padding, which a type with lanes has because
    // it is `Copy`. The body can't keep its parameters.
    unsafe {
        if SHORT && !off.is_empty() {
            for row in (0..len.div_ceil(S::LANES)).map(|block| block * S::LANES) {
                let at =
                    At { row, remaining: len - row, skipped: skipped::<S>(off, row), blends: true };
                if at.skipped != all_lanes::<S>() {
                    let mut lanes = Q::load::<S>(ptrs, at);
                    let written =
                        body(Q::param::<S>(&mut lanes), at.block(), outputs.at(at.block()));
                    Q::store::<S, W>(ptrs, at, lanes, &written);
                }
            }
            return;
        }
        let (mut end, mut skipped) = stretch::<S>(off, &mut row, len);
        while row < end {
            let first = At { row, remaining: end - row, skipped, blends: false };
            if skipped != 0 {
                old.write(Q::load::<S>(ptrs, first));
            }
            while row < end {
                let at = At { row, remaining: end - row, ..first };
                lookups.look_ahead::<S, Q>(ptrs, at);
                let (block, mut lanes) = (at.block(), Q::load::<S>(ptrs, at));
                let written = body(Q::param::<S>(&mut lanes), block, outputs.at(block));
                let at = match POSTPONES {
                    true => At { blends: true, ..at }
                        .skipping::<S>(work.postponed.map_or(0, |it| it.lanes::<S>(row))),
                    false => at,
                };
                Q::store::<S, W>(ptrs, at, lanes, &written);
                row += S::LANES;
            }
            let visit = rest.visit;
            if !off.is_empty() {
                if skipped != 0 {
                    Q::put_back::<S>(ptrs, first, old.assume_init_read());
                }
                (end, skipped) = stretch::<S>(off, &mut row, len);
            } else if const { SHORT && !Q::CHUNKED && !R::FOLDS }
                && let Some(next) = rest.next(
                    #[inline(always)]
                    |key, rows| enter::<Q>(key, rows, visit),
                )
            {
                ((ptrs, end), row) = (next, 0);
            }
        }
    }
}

/// Moves `row` to the next block that has a match. From there to the end that it returns are either
/// blocks that leave out no lane, or one block that leaves out those that it returns.
#[inline(always)]
fn stretch<S: Simd>(off: &[AtomicU64], row: &mut usize, len: usize) -> (usize, u32) {
    while let Some(word) = off.get(*row / 64) {
        let bits: u64 = word.load(Ordering::Relaxed) >> (*row % 64);
        let skipped: u32 = bits as u32 & all_lanes::<S>();
        if skipped == 0 {
            let clear: usize = (bits.trailing_zeros() as usize).min(64 - *row % 64);
            return (len.min(*row + clear / S::LANES * S::LANES), 0);
        } else if skipped != all_lanes::<S>() {
            return (len.min(*row + S::LANES), skipped);
        }
        *row += S::LANES;
    }
    (len, 0)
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
