//! Enable bits, and the views of one bit for each row of a chunk.
//!
//! A component gets its bits, in every table, the first time that anything may disable it. Until then
//! no query or move spends anything on them. A set bit means disabled, so no words means none is.

use std::fmt;
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::column::Column;
use super::versions::Mark;
use super::{
    ComponentId, ComponentInfo, Entity, Error, Found, Marks, Slot, Span, Store, Table, Version,
};

/// One bit for each row of a chunk.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let ids = world.spawn_batch([1_u8, 2, 3])?;
/// world.set_enabled::<u8>(ids[1], false)?;
/// let chunk = world.query_ref::<&u8>().chunks().next().unwrap();
/// assert_eq!(chunk.mask().rows().collect::<Vec<_>>(), [0, 2]);
/// assert_eq!(chunk.mask().word(0), 0b101);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    /// The rows that are not set. Words that are missing are zeros.
    pub(crate) off: &'a [AtomicU64],
    pub(crate) len: usize,
    /// The bit of its first row, which is 0 for a whole chunk.
    pub(crate) first: usize,
}

impl<'a> Bits<'a> {
    #[inline(always)]
    pub(crate) fn new(off: &'a [AtomicU64], len: usize) -> Self {
        Bits { off, len, first: 0 }
    }

    /// Whether the bit of `row` is set.
    ///
    /// # Panics
    /// If the chunk has no such row.
    #[inline]
    #[track_caller]
    pub fn get(self, row: usize) -> bool {
        check_row(row, self.len);
        let row = self.first + row;
        word_of(self.off, row / 64) >> (row % 64) & 1 == 0
    }

    /// The bits of the 64 rows from `64 * index`, lowest first. Those past the end are clear.
    #[inline]
    pub fn word(self, index: usize) -> u64 {
        let (word, shift) = (index.saturating_add(self.first / 64), self.first % 64);
        let mut off = word_of(self.off, word) >> shift;
        if shift > 0 {
            off |= word_of(self.off, word.saturating_add(1)) << (64 - shift);
        }
        !off & low_bits(self.len.saturating_sub(index.saturating_mul(64)))
    }

    /// The number of bits that are set.
    pub fn count(self) -> usize {
        if self.off.is_empty() {
            return self.len;
        }
        (0..self.len.div_ceil(64)).map(|index: usize| self.word(index).count_ones() as usize).sum()
    }

    /// Whether every row's is set.
    #[inline]
    pub fn all(self) -> bool {
        self.off.is_empty() || self.count() == self.len
    }

    /// The rows whose bit is set, in order.
    pub fn rows(self) -> impl Iterator<Item = usize> + 'a {
        self.ranges().flatten()
    }

    /// The same rows, as the longest ranges that they form.
    pub fn ranges(self) -> impl Iterator<Item = std::ops::Range<usize>> + 'a {
        let mut end: usize = self.first;
        std::iter::from_fn(move || {
            let start: usize;
            (start, end) = next_range(self.off, end, self.first + self.len);
            (start < end).then(|| start - self.first..end - self.first)
        })
    }
}

impl fmt::Debug for Bits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.ranges()).finish()
    }
}

#[inline]
#[track_caller]
fn check_row(row: usize, len: usize) {
    assert!(row < len, "the chunk has {len} rows, so there is no row {row}");
}

#[inline(always)]
pub(crate) fn word_of(words: &[AtomicU64], index: usize) -> u64 {
    words.get(index).map_or(0, |word: &AtomicU64| word.load(Relaxed))
}

/// The lowest `count` bits, or all 64.
#[inline(always)]
pub(crate) fn low_bits(count: usize) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The start and the end of the next stretch of clear bits in `from..len`. Both are `len` if there
/// is none.
pub(crate) fn next_range(off: &[AtomicU64], from: usize, len: usize) -> (usize, usize) {
    let first_that_is = |flip: u64, mut row: usize| -> usize {
        while row < len {
            let wanted: u64 = (word_of(off, row / 64) ^ flip) >> (row % 64);
            if wanted != 0 {
                return len.min(row + wanted.trailing_zeros() as usize);
            }
            row = (row | 63) + 1;
        }
        len
    };
    let start: usize = first_that_is(u64::MAX, from);
    (start, first_that_is(0, start))
}

/// The enable bits of one column of a chunk, to be written.
pub struct BitsMut<'a> {
    off: &'a [AtomicU64],
    len: usize,
    /// If it has only a part of the chunk, the bit of its first row.
    pub(crate) first: Option<usize>,
    marks: Marks,
    borrow: PhantomData<&'a mut ()>,
}

impl<'a> BitsMut<'a> {
    /// # Safety
    /// `off` and `marks` are those of one column of one chunk of `len` rows, borrowed for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn new(off: &'a [AtomicU64], len: usize, marks: Marks) -> Self {
        BitsMut { off, len, first: None, marks, borrow: PhantomData }
    }

    /// The bits, to be read.
    #[inline]
    pub fn bits(&self) -> Bits<'_> {
        Bits { off: self.off, len: self.len, first: self.first.unwrap_or(0) }
    }

    /// Enables or disables the component of `row`.
    ///
    /// # Panics
    /// If the chunk has no such row.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, row: usize, enabled: bool) {
        check_row(row, self.len);
        // SAFETY: the row is in the chunk.
        let mark: Mark<'_> = unsafe { self.marks.row(row, true) };
        match self.first {
            None => Switch::new(self.off, row, mark).set_alone(enabled),
            Some(first) => Switch::new(self.off, first + row, mark).set(enabled),
        }
    }
}

impl fmt::Debug for BitsMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.bits().fmt(f)
    }
}

/// The enable bit of one entity's component, to be written.
pub struct Switch<'a> {
    word: &'a AtomicU64,
    bit: u64,
    mark: Mark<'a>,
}

impl<'a> Switch<'a> {
    #[inline(always)]
    pub(crate) fn new(off: &'a [AtomicU64], row: usize, mark: Mark<'a>) -> Self {
        Switch { word: &off[row / 64], bit: 1 << (row % 64), mark }
    }

    /// Whether the component is enabled.
    #[inline]
    pub fn get(&self) -> bool {
        self.word.load(Relaxed) & self.bit == 0
    }

    /// Enables or disables it.
    #[inline]
    pub fn set(&mut self, enabled: bool) {
        if self.get() != enabled {
            // The switches of its neighbours may be on other threads.
            self.word.fetch_xor(self.bit, Relaxed);
            self.mark.set();
        }
    }

    /// As `set`, when nothing else can write the chunk's bits.
    #[inline(always)]
    fn set_alone(self, enabled: bool) {
        if self.get() != enabled {
            self.word.store(self.word.load(Relaxed) ^ self.bit, Relaxed);
            self.mark.set();
        }
    }
}

impl fmt::Debug for Switch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

impl Table {
    #[inline(always)]
    pub(super) fn chunk_words(&self) -> usize {
        self.geometry.chunk_bits / 64
    }

    /// The words of one chunk of a column, or none if it isn't switchable.
    #[inline(always)]
    pub(crate) fn disabled(&self, slot: Slot, chunk: usize) -> &[AtomicU64] {
        match &self.columns[slot.column as usize].disabled {
            Some(words) => &words[chunk * self.chunk_words()..][..self.chunk_words()],
            None => &[],
        }
    }

    /// Gives each switchable column the bits for `chunks`.
    pub(super) fn fit_bits(&mut self, chunks: usize) {
        let words: usize = chunks * self.chunk_words();
        for column in &mut self.columns {
            if column.info().is_switchable() {
                let bits: &mut Vec<AtomicU64> = column.disabled.get_or_insert_default();
                bits.resize_with(words, AtomicU64::default);
                bits.shrink_to(2 * words);
            }
        }
        self.has_row_marks = self
            .columns
            .iter()
            .any(|column: &Column| column.disabled.is_some() || column.info().row_versions);
    }
}

impl<'t> Span<'t> {
    /// The span is one chunk.
    #[inline]
    pub(crate) fn enabled(self, slot: Slot) -> Bits<'t> {
        Bits::new(self.table.disabled(slot, self.chunk), self.len)
    }
}

impl Store {
    /// Gives a registered component its enable bits.
    #[inline]
    pub(crate) fn make_switchable(&mut self, id: ComponentId) {
        let info: &ComponentInfo = self.components.get(id).expect("it is registered");
        if !info.is_switchable() {
            info.set_switchable();
            for table in &mut self.tables.all {
                table.fit_bits(table.chunks_allocated());
            }
            self.tables.start_over();
        }
    }

    /// `find` gives the column in the entity's table, or the error if there is none.
    #[inline(always)]
    pub(crate) fn is_enabled(
        &self,
        entity: Entity,
        find: impl Fn(&Table) -> Result<Slot, Error>,
    ) -> Result<bool, Error> {
        let (span, row): (Span<'_>, usize) = self.chunk_of(entity)?;
        Ok(span.enabled(find(span.table)?).get(row))
    }

    /// `find` is as for `is_enabled`. The column has no row versions unless `may_have_rows`.
    #[inline(always)]
    pub(crate) fn set_enabled(
        &mut self,
        entity: Entity,
        find: impl Fn(&Table) -> Result<Slot, Error>,
        may_have_rows: bool,
        enabled: bool,
    ) -> Result<(), Error> {
        let found: Found<'_> = self.find(entity)?;
        let slot: Slot = find(found.table())?;
        match &found.table().columns[slot.column as usize] {
            column @ Column { disabled: Some(words), .. }
                if !(may_have_rows && column.info().row_versions) =>
            {
                set_bit(found, (slot, words), false, enabled, self.clock.now());
            }
            _ => self.set_enabled_slowly(entity, slot, enabled),
        }
        Ok(())
    }

    /// For a column that has row versions, or no bits yet. Inline, those cases would take the
    /// registers of the usual one.
    #[cold]
    #[inline(never)]
    fn set_enabled_slowly(&mut self, entity: Entity, slot: Slot, enabled: bool) {
        let found: Found<'_> = self.find(entity).expect("it is alive");
        let column: &Column = &found.table().columns[slot.column as usize];
        if let Some(words) = &column.disabled {
            set_bit(found, (slot, words), column.info().row_versions, enabled, self.clock.now());
        } else if !enabled {
            // That gives the column its bits.
            self.make_switchable(column.info().id());
            self.set_enabled_slowly(entity, slot, enabled);
        }
    }
}

/// The slot and the words are those of one column of the row's table, which has row versions if `rows`.
/// Nothing else is writing the store.
#[inline(always)]
fn set_bit(
    found: Found<'_>,
    (slot, words): (Slot, &[AtomicU64]),
    rows: bool,
    enabled: bool,
    now: Version,
) {
    let (span, row): (Span<'_>, usize) = found.in_chunk();
    // SAFETY: both callers have just found the column in that table, and the row is the span's.
    let mark: Mark<'_> = unsafe { Marks::new(span, slot, rows, now).row(row, rows) };
    Switch::new(words, span.chunk * span.table.geometry.chunk_bits + row, mark).set_alone(enabled);
}
