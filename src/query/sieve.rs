//! Finds the chunks and the rows of one table that pass what is left of a condition there.

#![forbid(unsafe_code)]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::condition::Check;
use super::condition::Condition::{self, All, Always, Any, Is, Not, One};
use crate::base::bits_at;
use crate::chunk::RawChunk;
use crate::edit::Store;
use crate::entity::Version;
use crate::table::{Table, Track};

impl Check {
    /// The version of a chunk that must be after the cursor.
    pub(super) fn track(self) -> Option<Track> {
        match self {
            Check::Changed(column) | Check::Switched(column) => Some(Track::of(column)),
            Check::Added(_) => Some(Track::GAINS),
            Check::Rows => Some(Track::ROWS),
            Check::Enabled(_) | Check::Related(..) => None,
        }
    }

    fn exclude(self, rows: RawChunk<'_>, store: &Store, since: Version, off: &mut [AtomicU64]) {
        let gained = |column, row: usize| {
            store.history.gained(rows.entities()[row], rows.table.info(column).id()) > since
        };
        match self {
            _ if self.track().is_some_and(|track| rows.version(track) <= since) => {
                merge(off, |_| u64::MAX)
            }
            Check::Enabled(column) => match rows.table.disabled(column).get(rows.start / 64..) {
                Some(words) if rows.start.is_multiple_of(64) => {
                    off.iter_mut()
                        .zip(words)
                        .for_each(|(off, word)| *off.get_mut() |= word.load(Relaxed));
                }
                _ => merge(off, |index| {
                    bits_at(rows.table.disabled(column), rows.start + 64 * index)
                }),
            },
            Check::Related(kind, side) => {
                let graph = store.graphs.get(kind);
                keep(off, rows.len, |row| graph.has(rows.entities()[row], side));
            }
            _ if since == Version::default() => {}
            Check::Changed(column) => {
                let words = rows
                    .row_versions(column)
                    .into_iter()
                    .flat_map(|own| own[..rows.len].chunks(64));
                off.iter_mut()
                    .zip(words)
                    .for_each(|(off, own)| *off.get_mut() |= not_after(own, since));
            }
            Check::Added(column) => keep(off, rows.len, |row| gained(column, row)),
            Check::Switched(column)
                if since.0 >= rows.table.info(column).disables_from.load(Relaxed) =>
            {
                let disables = rows.table.info(column).disables();
                keep(off, rows.len, |row| {
                    disables.get(rows.entities()[row].index()) > since || gained(column, row)
                });
            }
            Check::Switched(_) | Check::Rows => {}
        }
    }
}

fn merge(off: &mut [AtomicU64], word: impl Fn(usize) -> u64) {
    off.iter_mut().enumerate().for_each(|(index, off)| *off.get_mut() |= word(index));
}

/// A bit for each of up to 64 versions. Whole bytes go apart, so that they don't wait for one another.
#[inline(always)]
fn not_after(versions: &[AtomicU64], since: Version) -> u64 {
    let bits = |versions: &[AtomicU64]| {
        let all = versions.iter().rev();
        all.fold(0, |bits, version| bits + bits + u64::from(version.load(Relaxed) <= since.0))
    };
    let (bytes, rest) = versions.as_chunks::<8>();
    bytes.iter().rev().fold(bits(rest), |all, byte| all << 8 | bits(byte))
}

/// Leaves out each of `len` rows that is still in and doesn't pass.
#[inline(always)]
fn keep(off: &mut [AtomicU64], len: usize, passes: impl Fn(usize) -> bool) {
    for (first, word) in
        (0..).step_by(64).zip(off).filter(|(_, word)| word.load(Relaxed) != u64::MAX)
    {
        *word.get_mut() |= (first..len.min(first + 64))
            .rev()
            .fold(0, |bits, row| bits + bits + u64::from(!passes(row)));
    }
}

impl Condition<Check> {
    /// A version without whose change no row passes.
    pub(super) fn gate(&self) -> Option<Track> {
        match self {
            Is(check) => check.track(),
            All(members) => members.iter().find_map(Condition::gate),
            _ => None,
        }
    }

    /// A bit for each of the 64 chunks from `first`, which is clear if its versions rule it out.
    pub(super) fn candidates(&self, table: &Table, first: usize, since: Version) -> u64 {
        let of = |member: &Self| member.candidates(table, first, since);
        match self {
            Is(check) => {
                check.track().map_or(u64::MAX, |track| table.versions.after(track, first, since))
            }
            All(members) => members.iter().map(of).fold(u64::MAX, |a, b| a & b),
            Any(members) => members.iter().map(of).fold(0, |a, b| a | b),
            _ => u64::MAX,
        }
    }

    /// Sets the bit of each row that fails, in up to `N` words. Those past the end mean nothing. If it asks
    /// about versions, the rows are in one chunk.
    pub(super) fn exclude<const N: usize>(
        &self,
        rows: RawChunk<'_>,
        store: &Store,
        since: Version,
        off: &mut [AtomicU64],
    ) {
        let members = match self {
            Always(passes) => return merge(off, |_| if *passes { 0 } else { u64::MAX }),
            Is(check) => return check.exclude(rows, store, since, off),
            All(members) => {
                return members
                    .iter()
                    .for_each(|member| member.exclude::<N>(rows, store, since, off));
            }
            Not(inner) => std::slice::from_ref(&**inner),
            Any(members) | One(members) => members,
        };
        let (mut some, mut several) = ([0_u64; N], [0_u64; N]);
        for member in members {
            let mut own = [const { AtomicU64::new(0) }; N];
            member.exclude::<N>(rows, store, since, &mut own[..off.len()]);
            for (index, word) in own[..off.len()].iter_mut().enumerate() {
                several[index] |= some[index] & !*word.get_mut();
                some[index] |= !*word.get_mut();
            }
        }
        merge(off, |index| match self {
            Not(_) => some[index],
            One(_) => !some[index] | several[index],
            _ => !some[index],
        });
    }
}
