//! A copy of a graph for a snapshot, which shares with the copy before all the pages that haven't changed.

#![forbid(unsafe_code)]

use super::edges::{Graph, Half, Journal, NONE};
use super::paged::Pages;
use crate::id::Entity;

/// The fields are those of a graph. Its edges by their slots follow from the halves.
pub(crate) struct GraphImage {
    pub(crate) edition: u64,
    firsts: Pages<[u32; 2]>,
    targets: Pages<u32>,
    halves: Pages<Half>,
    first_free: u32,
    len: usize,
    journals: Vec<Journal>,
}

/// The source, the target and the source's half of each edge in a page, which starts with the half `first`.
fn edges(page: &[Half], first: usize) -> impl Iterator<Item = (Entity, Entity, u32)> {
    let all = page.as_chunks().0.iter().zip((first as u32..).step_by(2));
    all.filter(|([_, back], _)| back.previous != NONE)
        .map(|([forth, back], half)| (back.other, forth.other, half))
}

impl Graph {
    pub(crate) fn image(&mut self, earlier: Option<&GraphImage>) -> GraphImage {
        GraphImage {
            edition: self.edition,
            firsts: self.firsts.copy(earlier.map(|it| &it.firsts)),
            targets: self.targets.copy(earlier.map(|it| &it.targets)),
            halves: self.halves.copy(earlier.map(|it| &it.halves)),
            first_free: self.first_free,
            len: self.len,
            journals: self.journals.clone(),
        }
    }

    /// Goes back to an image of it.
    pub(crate) fn rewind(&mut self, old: &GraphImage) {
        if self.edition == old.edition {
            return;
        }
        if !self.rules.one_target {
            let pages = Vec::from_iter(self.halves.differences(&old.halves));
            for &(number, first) in &pages {
                for (source, target, _) in edges(self.halves.page(number), first) {
                    self.by_slots.remove(&self.key(source, target).0);
                }
            }
            for (number, first) in pages {
                for (source, target, half) in edges(old.halves.page(number), first) {
                    let (key, flip) = self.key(source, target);
                    self.by_slots.insert(key, half ^ flip);
                }
            }
        }
        self.firsts.rewind(&old.firsts);
        self.targets.rewind(&old.targets);
        self.halves.rewind(&old.halves);
        self.journals.clone_from(&old.journals);
        (self.first_free, self.len, self.edition) = (old.first_free, old.len, self.edition + 1);
    }
}
