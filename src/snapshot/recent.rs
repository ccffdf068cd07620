//! What the systems had not yet seen at a snapshot, so that after a restore they see just that again.
//!
//! Time never goes back, because other readers must see what a restore rewrites. So a restore moves the
//! systems' bookmarks on, past all that it has done, and gives what they had not seen new times among them,
//! in the old order.

#![forbid(unsafe_code)]

use std::sync::atomic::Ordering::Relaxed;

use crate::change::{Bookmarks, History, Need};
use crate::chunk::RawChunk;
use crate::component::{Components, Watch};
use crate::entity::{Stamps, Version};
use crate::table::{ColumnId, TableId, Tables, Track};

pub(super) struct Recent {
    bookmarks: Bookmarks,
    /// By the table's place in the order of iteration.
    chunks: Vec<(usize, usize, Track, Version)>,
    /// The same, with the first row of each.
    rows: Vec<(usize, usize, ColumnId, Vec<Version>)>,
    births: Vec<(u32, Version)>,
    /// For each component: its inserts, and its disables.
    stamps: Vec<[Vec<(u32, Version)>; 2]>,
}

impl Recent {
    pub(super) fn of(history: &History, tables: &Tables, components: &Components) -> Recent {
        let bookmarks = history.clock.bookmarks();
        let oldest = bookmarks.iter().map(|(_, seen)| *seen).min().unwrap_or(Version(u64::MAX));
        let stamps = components.iter().map(|info| {
            let inserts =
                history.inserts.get(info.id().0 as usize).filter(|_| info.is_watched(Watch::Gains));
            [inserts.map_or(Vec::new(), |it| it.after(oldest)), info.disables().after(oldest)]
        });
        let (mut chunks, mut rows) = (Vec::new(), Vec::new());
        for (place, table) in tables.occupied().enumerate().filter(|_| !bookmarks.is_empty()) {
            let own = [(Track::GAINS, Need::Births), (Track::ROWS, Need::Rows)];
            let own = own
                .into_iter()
                .filter(|(_, need)| history.clock.needs(*need))
                .map(|(track, _)| (track, None));
            let watched =
                table.columns.iter().filter(|column| column.info().is_watched(Watch::Writes));
            for (track, column) in
                own.chain(watched.map(|column| (Track::of(column.id), Some(column.id))))
            {
                for chunk in
                    table.slabs().flat_map(RawChunk::chunks).filter(|it| it.version(track) > oldest)
                {
                    chunks.push((place, chunk.chunk(), track, chunk.version(track)));
                    if let Some((column, versions)) =
                        column.and_then(|it| Some((it, chunk.row_versions(it)?)))
                    {
                        rows.push((
                            place,
                            chunk.start,
                            column,
                            versions.iter().map(|it| Version(it.load(Relaxed))).collect(),
                        ));
                    }
                }
            }
        }
        Recent {
            chunks,
            rows,
            births: history.births.after(oldest),
            stamps: stamps.collect(),
            bookmarks,
        }
    }

    /// The rows are as they were then, and `order` has the ids of their tables.
    pub(super) fn replay(
        &self,
        history: &mut History,
        (tables, order): (&Tables, &[TableId]),
        components: &Components,
    ) {
        let mut seen = Vec::from_iter(self.bookmarks.iter().map(|(_, seen)| *seen));
        seen.sort_unstable();
        let base = history.clock.now();
        (0..=seen.len()).for_each(|_| _ = history.clock.tick());
        // What all had seen keeps its time, which is `base` at the most.
        let anew = |old: Version| {
            Some(seen.partition_point(|seen| *seen < old) as u64)
                .filter(|rank| *rank > 0)
                .map(|rank| Version(base.0 + rank))
        };
        let moved = |(bookmark, old): &(_, Version)| {
            (std::sync::Weak::clone(bookmark), anew(*old).unwrap_or(base))
        };
        history.clock.set_bookmarks(self.bookmarks.iter().map(moved).collect());
        for &(place, chunk, track, old) in &self.chunks {
            tables[order[place]].versions.set(track, chunk, anew(old).unwrap_or(base));
        }
        for (place, first, column, old) in &self.rows {
            let versions =
                tables[order[*place]].row_versions(*column, *first, old.len()).unwrap_or_default();
            let pairs =
                versions.iter().zip(old).filter_map(|(version, old)| Some((version, anew(*old)?)));
            pairs.for_each(|(version, new)| version.store(new.0, Relaxed));
        }
        let put = |stamps: &mut Stamps, old: &[(u32, Version)]| {
            old.iter().for_each(|(slot, old)| stamps.set(*slot, anew(*old).unwrap_or(base)));
        };
        put(&mut history.births, &self.births);
        for (info, [inserts, disables]) in components.iter().zip(&self.stamps) {
            put(history.inserts_of(info.id()), inserts);
            put(&mut info.disables(), disables);
        }
    }
}
