//! Finds the chunks and the rows of one table that pass what is left of a condition there.

#![forbid(unsafe_code)]

use std::cell::RefCell;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::{array, mem};

use super::condition::Check;
use super::condition::Condition::{self, All, Always, Any, Is, Not, One};
use crate::storage::{Entity, Graph, Graphs, Span, Table, Version, low_bits, word_of};

/// The words that are worked out at once: a default chunk of 32-byte rows.
const WORDS: usize = 8;
type Words = [u64; WORDS];

/// What a check needs beside the chunk: the relations, and the time that changes are counted from.
pub(super) type Context<'a> = (&'a Graphs, Version);

fn zip(a: Words, b: Words, join: impl Fn(u64, u64) -> u64) -> Words {
    array::from_fn(|index: usize| join(a[index], b[index]))
}

impl Condition<Check> {
    /// A bit for each of the 64 chunks from `first`, which is clear if its versions rule it out.
    pub(super) fn candidates(&self, table: &Table, first: usize, since: Version) -> u64 {
        let of = |member: &Self| -> u64 { member.candidates(table, first, since) };
        match self {
            Is(Check::After(track)) => table.chunks_after(*track, first, since),
            All(members) => members.iter().map(of).fold(u64::MAX, |a: u64, b: u64| a & b),
            Any(members) => members.iter().map(of).fold(0, |a: u64, b: u64| a | b),
            _ => u64::MAX,
        }
    }

    /// Whether one row of a chunk passes.
    pub(super) fn holds(&self, chunk: Span<'_>, row: usize, (graphs, since): Context<'_>) -> bool {
        let holds = |member: &Self| -> bool { member.holds(chunk, row, (graphs, since)) };
        match self {
            Always(value) => *value,
            Is(Check::Enabled(slot)) => chunk.enabled(*slot).get(row),
            Is(Check::After(track)) => chunk.row_is_after(*track, row, since),
            Is(Check::Related(kind, side)) => graphs.get(*kind).has(chunk.entities()[row], *side),
            Not(inner) => !holds(inner),
            All(members) => members.iter().all(holds),
            Any(members) => members.iter().any(holds),
            One(members) => members.iter().filter(|member: &&Self| holds(member)).count() == 1,
        }
    }

    /// The rows of a chunk that pass, from word `first` on. The bits past its end mean nothing.
    fn words(&self, chunk: Span<'_>, first: usize, (graphs, since): Context<'_>) -> Words {
        let of = |member: &Self| -> Words { member.words(chunk, first, (graphs, since)) };
        let and = |a: Words, b: Words| -> Words { zip(a, b, |a: u64, b: u64| a & b) };
        let or = |a: Words, b: Words| -> Words { zip(a, b, |a: u64, b: u64| a | b) };
        let not = |a: Words| -> Words { a.map(|word: u64| !word) };
        let (none, all): (Words, Words) = ([0; WORDS], [u64::MAX; WORDS]);
        match self {
            Always(true) => all,
            Always(false) => none,
            Is(Check::Enabled(slot)) => {
                let off: &[AtomicU64] = chunk.enabled(*slot).off;
                array::from_fn(|index: usize| !word_of(off, first + index))
            }
            Is(Check::After(track)) if chunk.table.version(*track, chunk.chunk) <= since => none,
            Is(Check::After(track)) => match chunk.row_versions(*track) {
                Some(versions) => {
                    array::from_fn(|index: usize| since.bits_after(versions, first + index))
                }
                None => all,
            },
            Is(Check::Related(kind, side)) => {
                let graph: &Graph = graphs.get(*kind);
                let push =
                    |bits: u64, entity: &Entity| bits + bits + u64::from(graph.has(*entity, *side));
                let mut words = chunk.entities().chunks(64).skip(first);
                array::from_fn(|_: usize| {
                    words.next().unwrap_or_default().iter().rev().fold(0, push)
                })
            }
            Not(inner) => not(of(inner)),
            All(members) => members.iter().map(of).fold(all, and),
            Any(members) => members.iter().map(of).fold(none, or),
            One(members) => {
                let (mut some, mut several): (Words, Words) = (none, none);
                for member in members.iter().map(of) {
                    (some, several) = (or(some, member), or(several, and(some, member)));
                }
                and(some, not(several))
            }
        }
    }

    /// True only if every row of a chunk passes. It sees the usual case, in which none is disabled,
    /// for much less than `words` costs.
    fn plainly_holds(&self, chunk: Span<'_>) -> bool {
        let is_enabled = |member: &Self| -> bool {
            let Is(Check::Enabled(slot)) = member else { return false };
            chunk.enabled(*slot).off.iter().all(|word: &AtomicU64| word.load(Relaxed) == 0)
        };
        match self {
            All(members) => members.iter().all(is_enabled),
            _ => is_enabled(self),
        }
    }

    /// Sets `mask` for a chunk, and returns whether any row passes.
    pub(super) fn sift(
        &self,
        chunk: Span<'_>,
        (graphs, since): Context<'_>,
        mask: &mut RowMask,
    ) -> bool {
        mask.clear();
        if self.plainly_holds(chunk) {
            return true;
        }
        let mut any: u64 = 0;
        for first in (0..chunk.len.div_ceil(64)).step_by(WORDS) {
            let words: Words = self.words(chunk, first, (graphs, since));
            for (index, on) in (first..chunk.len.div_ceil(64)).zip(words) {
                let live: u64 = low_bits(chunk.len - 64 * index);
                any |= on & live;
                if !on & live != 0 {
                    mask.set(index, !on & live);
                }
            }
        }
        any != 0
    }
}

/// The rows of a chunk that a query leaves out, up to the last word that has any. So it is empty if
/// all rows match. Its buffers are reused, so that a query allocates nothing once a thread is warm.
#[derive(Default)]
pub(super) struct RowMask(Vec<AtomicU64>);

thread_local! {
    static SPARE: RefCell<Vec<Vec<AtomicU64>>> = const { RefCell::new(Vec::new()) };
}
const MOST_SPARES: usize = 16;

impl RowMask {
    #[inline(always)]
    pub(super) fn off(&self) -> &[AtomicU64] {
        &self.0
    }

    #[inline(always)]
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }

    /// Words are set in order.
    fn set(&mut self, index: usize, off: u64) {
        if self.0.capacity() == 0 {
            let pop = |spare: &RefCell<Vec<Vec<AtomicU64>>>| spare.borrow_mut().pop();
            self.0 = SPARE.try_with(pop).ok().flatten().unwrap_or_default();
        }
        self.0.resize_with(index, AtomicU64::default);
        self.0.push(AtomicU64::new(off));
    }
}

impl Drop for RowMask {
    #[inline(always)]
    fn drop(&mut self) {
        if self.0.capacity() != 0 {
            recycle(mem::take(&mut self.0));
        }
    }
}

#[inline(never)]
fn recycle(mut buffer: Vec<AtomicU64>) {
    buffer.clear();
    // A thread that is ending has no more use for it.
    let _ = SPARE.try_with(|spare: &RefCell<Vec<Vec<AtomicU64>>>| {
        if spare.borrow().len() < MOST_SPARES {
            spare.borrow_mut().push(buffer);
        }
    });
}
