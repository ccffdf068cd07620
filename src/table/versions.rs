//! When each chunk of a table last changed.
//!
//! Versions are atomic only so that rows of one chunk can be written from several threads, which all
//! stamp the same time. Whatever lets a reader borrow the world orders it after them.

#![forbid(unsafe_code)]

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::ColumnId;
use crate::entity::Version;

/// One of the things that a chunk has a version for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Track(pub(crate) u32);

impl Track {
    /// No chunk has this.
    pub(crate) const NONE: Track = Track(u32::MAX);
    /// An entity came, went or moved.
    pub(crate) const ROWS: Track = Track(0);
    /// An entity gained some component.
    pub(crate) const GAINS: Track = Track(1);

    /// A value or an enable bit of the column changed.
    #[inline(always)]
    pub(crate) fn of(column: ColumnId) -> Track {
        Track(2 + column.index)
    }
}

/// For each chunk in turn, the version of each track.
pub(crate) struct Versions {
    pub(crate) tracks: usize,
    pub(crate) values: Vec<AtomicU64>,
}

impl Versions {
    pub(crate) fn fit(&mut self, chunks: usize) {
        self.values.resize_with(chunks * self.tracks, || AtomicU64::new(Version::FIRST.0));
        self.values.shrink_to(2 * self.values.len());
    }

    #[inline(always)]
    pub(crate) fn of_chunk(&self, chunk: usize) -> &[AtomicU64] {
        &self.values[chunk * self.tracks..(chunk + 1) * self.tracks]
    }

    #[inline(always)]
    pub(crate) fn get(&self, track: Track, chunk: usize) -> Version {
        Version(self.of_chunk(chunk)[track.0 as usize].load(Relaxed))
    }

    #[inline(always)]
    pub(crate) fn set(&self, track: Track, chunk: usize, version: Version) {
        self.values[chunk * self.tracks + track.0 as usize].store(version.0, Relaxed);
    }

    /// A bit for each of up to 64 chunks from `first`, set if its version is after `since`.
    pub(crate) fn after(&self, track: Track, first: usize, since: Version) -> u64 {
        let (mut bits, mut index) = (0, first * self.tracks + track.0 as usize);
        for bit in 0..64 {
            let Some(version) = self.values.get(index) else { break };
            if version.load(Relaxed) > since.0 {
                bits |= 1 << bit;
            }
            index += self.tracks;
        }
        bits
    }
}
