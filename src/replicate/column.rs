//! One part of the entities in a ledger, by slot, with when each last changed.

use super::BlobId;
use super::layout::{Field, Layout};
use super::slots::{Slot, Stamp};
use crate::Entity;
use crate::save::maps::Map;

const PAGE: usize = 256;

/// The state of a cell. With neither of the first two, the entity lacks the part.
pub(super) const PACKED: u8 = 1;
pub(super) const BOXED: u8 = 2;
pub(super) const DISABLED: u8 = 4;

/// What has changed in a cell. The low bits are the fields of a packed value, or these two of a boxed one.
pub(super) const BYTES: u16 = 1;
pub(super) const REFERENCES: u16 = 2;
pub(super) const ENABLE_BIT: u16 = 1 << 14;
pub(super) const ALL: u16 = u16::MAX;

/// Loads some bytes in a loop so short that their cache misses overlap. The long loop that follows would wait for each.
#[inline]
pub(super) fn fetch(bytes: impl Iterator<Item = u8>) {
    std::hint::black_box(bytes.fold(0, |all, byte| all ^ byte));
}

/// It remembers just the last change, which is all that a viewer needs if it has had the one before.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    changed: Stamp,
    what: u16,
    /// The ticks since the change before, or fewer.
    gap: u8,
    pub(super) state: u8,
}

impl Mark {
    /// Returns whether this is its first change in the tick.
    #[inline]
    pub(super) fn note(&mut self, now: Stamp, what: u16) -> bool {
        let gap = now - std::mem::replace(&mut self.changed, now);
        match gap {
            0 => self.what |= what,
            _ => (self.what, self.gap) = (what, gap.min(255) as u8),
        }
        gap > 0
    }

    /// What may have changed after a tick.
    #[inline]
    pub(super) fn since(self, time: Stamp) -> u16 {
        match self.changed.saturating_sub(time) {
            0 => 0,
            behind if behind <= self.gap.into() => self.what,
            _ => ALL,
        }
    }
}

/// A value that is not small plain data.
#[derive(Default)]
pub(super) struct Boxed {
    pub(super) bytes: Vec<u8>,
    /// From the bytes that it had before, if those were large.
    pub(super) patch: Vec<u8>,
    pub(super) entities: Box<[Entity]>,
    pub(super) blobs: Box<[BlobId]>,
    pub(super) digest: Option<u64>,
    /// When it last changed in more than the entities that it refers to.
    pub(super) rewritten: Stamp,
    /// Why it has no bytes. That matters only to a viewer who may see it.
    pub(super) problem: Option<Box<str>>,
}

struct Page {
    cells: [Mark; PAGE],
    rows: Box<[u8]>,
}

pub(super) struct Column {
    pages: Vec<Option<Box<Page>>>,
    /// Of a packed value.
    size: usize,
    pub(super) boxed: Map<Slot, Boxed>,
}

impl Column {
    pub(super) fn new(size: usize) -> Column {
        Column { pages: Vec::new(), size, boxed: Map::default() }
    }

    #[inline]
    fn page(&self, slot: Slot) -> Option<&Page> {
        self.pages.get(slot as usize / PAGE)?.as_deref()
    }

    /// With its packed value, if it has one.
    #[inline]
    pub(super) fn get(&self, slot: Slot) -> (Mark, &[u8]) {
        let place = slot as usize % PAGE;
        self.page(slot).map_or_else(Default::default, |it| {
            (it.cells[place], &it.rows[place * self.size..][..self.size])
        })
    }

    #[cold]
    fn add_page(&mut self, index: usize) {
        self.pages.resize_with(self.pages.len().max(index + 1), || None);
        let rows = vec![0; PAGE * self.size].into();
        self.pages[index] = Some(Box::new(Page { cells: [Mark::default(); PAGE], rows }));
    }

    /// Gives a cell its state, and has `write` say what else has changed. It returns all that has.
    #[inline(always)]
    pub(super) fn set(
        &mut self,
        slot: Slot,
        state: u8,
        now: Stamp,
        write: impl FnOnce(&mut [u8]) -> u16,
    ) -> u16 {
        let (index, place) = (slot as usize / PAGE, slot as usize % PAGE);
        if self.page(slot).is_none() {
            self.add_page(index);
        }
        let page = self.pages[index].as_deref_mut().expect("it has just been added");
        let (cell, mut what) =
            (&mut page.cells[place], write(&mut page.rows[place * self.size..][..self.size]));
        if cell.state != state {
            what |= if cell.state ^ state == DISABLED { ENABLE_BIT } else { ALL };

            cell.state = state;
        }
        if what != 0 {
            cell.note(now, what);
        }
        what
    }

    #[inline(always)]
    pub(super) fn set_packed(
        &mut self,
        slot: Slot,
        layout: &Layout<impl AsRef<[Field]>>,
        row: &[u8],
        enabled: bool,
        now: Stamp,
    ) -> u16 {
        self.set(slot, if enabled { PACKED } else { PACKED | DISABLED }, now, |old| {
            layout.replace(old, row)
        })
    }
}
