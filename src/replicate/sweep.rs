//! Takes the chunks that have been written into a ledger.

use super::changes::Changes;
use super::column::{ENABLE_BIT, fetch};
use super::layout::{Field, Layout};
use super::ledger::Ledger;
use super::shadow::Shadow;
use super::slots::{Slot, slot_of};
use super::synced::{Key, Part, Synced};
use super::tick::FIELDS;
use crate::storage::{Bits, RawChunk};
use crate::{Entity, World};

/// Room to work in.
#[derive(Default)]
struct Lists {
    /// A chunk's column, packed.
    bytes: Vec<u8>,
    rows: Vec<u32>,
    /// The row, the slot and the changes of each tracked entity that may differ.
    open: Vec<(u32, Slot, u16)>,
}

/// One plain column of one chunk.
struct Strip<'a> {
    key: Key,
    entities: &'a [Entity],
    enabled: Bits<'a>,
    shadow: &'a mut Shadow,
    lists: &'a mut Lists,
}

impl Ledger {
    pub(super) fn read_chunks(&mut self, world: &World, synced: &Synced, changes: &Changes) {
        let (mut columns, mut lists, mut shadows) =
            (Vec::new(), Lists::default(), std::mem::take(&mut self.shadows));
        for table in world.tables() {
            columns.clear();
            columns.extend(table.components().filter_map(|it| {
                Some((*synced.keys.get(&it.id())?, table.column_by_id(it.id())?))
            }));
            if columns.is_empty() {
                continue;
            }
            columns.sort_unstable_by_key(|it| it.0);
            for ((raw, chunk), shadow) in
                table.slabs().flat_map(RawChunk::chunks).zip(table.chunks()).zip(shadows.of(table))
            {
                let written =
                    || columns.iter().copied().filter(|it| raw.changed_at(it.1) > changes.since);
                let entities = raw.entities();
                if written().next().is_none() && raw.rows_changed_at() <= changes.since {
                    continue;
                } else if !entities.iter().any(|it| self.tracked.contains(slot_of(*it))) {
                    *shadow = Shadow::default();
                    continue;
                }
                shadow.begin(entities, |key| written().any(|it| it.0 == key));
                for (key, column) in written() {
                    let Part::Component(id, codec) = &synced.parts[key].1 else { continue };
                    lists.bytes.clear();
                    if let Some(layout) = &synced.layouts[key]
                        && self.columns[key].boxed.is_empty()
                        && codec.pack_plain(world, chunk, *id, &mut lists.bytes).is_ok()
                    {
                        let strip = Strip {
                            key,
                            entities,
                            enabled: raw.enabled(column),
                            shadow,
                            lists: &mut lists,
                        };
                        match layout.words() {
                            Some(1) => self.compare_words::<1>(layout, strip),
                            Some(2) => self.compare_words::<2>(layout, strip),
                            Some(3) => self.compare_words::<3>(layout, strip),
                            Some(4) => self.compare_words::<4>(layout, strip),
                            _ => self.compare(layout, strip),
                        }
                        continue;
                    }
                    shadow.forget(key);
                    for (row, entity) in entities.iter().copied().enumerate() {
                        if self.tracked.contains(slot_of(entity))
                            && raw.row_changed(column, row, changes.since)
                        {
                            self.read(world, synced, entity, key);
                        }
                    }
                }
            }
        }
        self.shadows = shadows;
    }

    #[inline(never)]
    fn compare_words<const N: usize>(&mut self, layout: &Layout, strip: Strip<'_>) {
        self.compare(&layout.unrolled::<N>(), strip);
    }

    #[inline(always)]
    fn compare(
        &mut self,
        layout: &Layout<impl AsRef<[Field]>>,
        Strip { key, entities, enabled, shadow, lists }: Strip<'_>,
    ) {
        let (Lists { bytes, rows, open }, size, column) =
            (lists, layout.size, &mut self.columns[key]);
        // A shadow has no enable bits.
        let are_enabled = enabled.all();
        if are_enabled {
            shadow.compare(key, size, bytes, rows);
        } else {
            shadow.forget(key);
            rows.clear();
            rows.extend(0..entities.len() as u32);
        }
        // These lists are made without a branch, which would be wrong half the time.
        let mut count = 0;
        open.resize(rows.len(), (0, 0, 0));
        for row in rows.iter().copied() {
            open[count] = (row, slot_of(entities[row as usize]), 0);
            count += usize::from(self.tracked.contains(open[count].1));
        }
        open.truncate(std::mem::take(&mut count));
        fetch(
            open.iter()
                .map(|it| column.get(it.1))
                .map(|(cell, old)| cell.state ^ old.first().unwrap_or(&0)),
        );
        let is_enabled = |row: u32| are_enabled || enabled.get(row as usize);
        for place in 0..open.len() {
            let (row, slot, _) = open[place];
            let new = &mut bytes[row as usize * size..][..size];
            layout.round(new);
            let what = column.set_packed(slot, layout, new, is_enabled(row), self.now);
            open[count] = (row, slot, what);
            count += usize::from(what != 0);
        }
        fetch(open[..count].iter().map(|it| self.briefs[it.1 as usize].mark.state));
        for (row, slot, what) in open[..count].iter().copied() {
            let brief = &mut self.briefs[slot as usize];
            let code = (what & ENABLE_BIT == 0)
                .then_some(2 * (FIELDS + u64::from(what)) + u64::from(!is_enabled(row)));
            if brief.note(self.now, key, code) {
                self.changed.push(slot);
            }
            layout.put(&bytes[row as usize * size..][..size], what, brief);
        }
    }
}
