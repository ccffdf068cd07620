//! Takes a store back to an image of it, rewriting only what has changed since.
//!
//! All that can fail or panic comes first: the room, and the clones.

use std::sync::Arc;

use super::{ChunkImage, Copied, Image, TableImage};
use crate::base::{Error, Unwind, bits_at, copy_bits};
use crate::change::Need;
use crate::chunk::Finder;
use crate::component::{Cell, Staged, Watch};
use crate::edit::Store;
use crate::entity::Version;
use crate::table::{Table, TableId, Track};

/// One chunk that differs.
struct Rewrite<'i> {
    table: TableId,
    first: usize,
    image: &'i ChunkImage,
    /// Whether its rows differ, and so all its columns do.
    rows: bool,
    /// The index of each column that differs, with its values unless those are bytes.
    columns: Vec<(usize, Option<Staged>)>,
}

fn plan<'i>(table: &Table, image: &'i TableImage, time: Version, list: &mut Vec<Rewrite<'i>>) {
    for (chunk, image) in image.chunks.iter().enumerate() {
        let (rows, mut columns) = (!table.is_same(Track::ROWS, chunk, time), Vec::new());
        for (index, column) in table.columns.iter().enumerate() {
            if rows || !table.is_same(Track::of(column.id), chunk, time) {
                let staged = match (&image.columns[index].values, &column.info().erased) {
                    (Copied::Clones(values), Some(erased)) => Some(erased.duplicate(values)),
                    (Copied::Skipped, Some(erased)) if rows => {
                        Some(erased.defaults(image.ids.len()).expect("it had a default"))
                    }
                    _ => None,
                };
                assert!(staged.iter().all(|staged| column.info().fits(staged, image.ids.len())));
                columns.push((index, staged));
            }
        }
        if rows || !columns.is_empty() {
            list.push(Rewrite {
                table: table.id,
                first: chunk * table.chunk_capacity(),
                image,
                rows,
                columns,
            });
        }
    }
}

impl Store {
    /// The image is one of this store. It returns the panics of the drops, for the caller to go on with.
    pub(crate) fn restore(&mut self, image: &Arc<Image>) -> Result<Unwind, Error> {
        let order = Vec::from_iter(
            image
                .tables
                .iter()
                .map(|old| self.tables.find_or_add(old.members.clone(), &self.config)),
        );
        let pairs = || order.iter().copied().zip(&image.tables);
        self.entities.reserve_slots(image.free.slots)?;
        self.reserve_rows(
            pairs().map(|(id, old)| (id, old.len.saturating_sub(self.tables[id].len()))).collect(),
        )?;
        let (mut rewrites, mut lens) = (Vec::new(), vec![0; self.tables.all.len()]);
        for (id, old) in pairs() {
            plan(&self.tables[id], old, image.time, &mut rewrites);
            lens[id as usize] = old.len;
        }
        // Dropping it may run user code, so it is kept to the end.
        let (base, mut unwind) = (self.last_image(), Unwind::default());
        rewrites.iter().for_each(|rewrite| self.note_gains(rewrite));
        self.drop_rows(|id| lens[id as usize], &mut unwind);
        self.entities.rewind(&image.free, base.as_ref().map(|base| &base.free));
        for rewrite in rewrites {
            // SAFETY: it was planned for these tables, which have room. The chunks before it are whole,
            // and no table has more rows than its image.
            unsafe { self.rewrite(rewrite, &mut unwind) };
        }
        self.tables.reorder(&order);
        for (kind, graph) in self.graphs.kinds_mut() {
            match image.graphs.iter().find(|(other, _)| *other == kind) {
                Some((_, old)) => graph.rewind(old),
                None => graph.clear(),
            }
        }
        self.stable_ids = Arc::clone(&image.stable_ids);
        self.has_stable_ids = !self.stable_ids.is_empty();
        self.history.watchers.rewind(&image.removals);
        image.recent.replay(&mut self.history, (&self.tables, &order), &self.components);
        self.last_image = Some(Arc::<Image>::downgrade(image));
        self.upheavals += 1;
        unwind.discard(base);
        Ok(unwind)
    }

    /// To a reader that isn't taken back, an entity gains or disables what it will differ in.
    fn note_gains(&mut self, Rewrite { table, first, image, rows, columns }: &Rewrite<'_>) {
        let (table, now) = (&self.tables[*table], self.now());
        if !self.history.clock.needs(Need::Births) {
            return;
        }
        let watched = columns
            .iter()
            .map(|it| it.0)
            .filter(|index| table.columns[*index].info().is_watched(Watch::Disables));
        let watched = Vec::from_iter(watched);
        for (row, &entity) in image.ids.iter().enumerate().filter(|_| *rows || !watched.is_empty())
        {
            let finder = Finder { leaves: &self.space.directory.leaves, tables: &self.tables.all };
            // SAFETY: it is alive, and nothing has been changed yet.
            let Some((id, old)) = self.entities.address(entity).map(|at| unsafe { finder.row(at) })
            else {
                self.history.births.set(entity.index(), now);
                continue;
            };
            for column in if id == table.id { &[] } else { &table.columns[..] } {
                if old.table.column_by_id(column.info().id()).is_none() {
                    self.history.inserted((table, column.id), first + row, &[entity]);
                }
            }
            for index in &watched {
                let info = table.columns[*index].info();
                let is_on =
                    old.table.column_by_id(info.id()).is_some_and(|it| old.enabled(it).get(0));
                if is_on && bits_at(&image.columns[*index].disabled, row) & 1 != 0 {
                    info.disables().set(entity.index(), now);
                }
            }
        }
    }

    /// # Safety
    /// As the one caller says.
    unsafe fn rewrite(
        &mut self,
        Rewrite { table, first, image, rows, mut columns }: Rewrite<'_>,
        unwind: &mut Unwind,
    ) {
        let (now, table, len) = (self.now(), &mut self.tables[table], image.ids.len());
        let (row, live) = (table.row(first), (table.len() - first).min(len));
        for (index, staged) in &mut columns {
            let column = &table.columns[*index];
            // SAFETY: the first `live` rows hold values, and the chunk has room for `len`, which is what
            // the staged values and the bytes are for. A column that is bytes needs no drop.
            unsafe {
                if let Some(staged) = staged {
                    table.drop_rows(row, live, Some(&|other| other != column.info().id()), unwind);
                    staged.move_next(Cell { row, strip: column.id.strip }, len);
                } else if let Copied::Bytes(bytes) = &image.columns[*index].values {
                    let mut from: *const u8 = bytes.as_ptr().cast();
                    for (to, count) in table.stretches(column.id, first, len) {
                        to.copy_from_nonoverlapping(from, count);
                        from = from.add(count);
                    }
                }
            }
        }
        if rows {
            // SAFETY: every column was written above, and the marks are below.
            unsafe {
                row.id().copy_from_nonoverlapping(image.ids.as_ptr(), len);
                table.extend(len - live);
            }
            table.mark_new(first, len, now);
            let address = table.address(first);
            image
                .ids
                .iter()
                .enumerate()
                .for_each(|(row, entity)| self.entities.revive(*entity, address.add(row)));
        }
        for (index, _) in columns {
            let column = table.columns[index].id;
            table.mark_written(column, first, len, now);
            copy_bits(&image.columns[index].disabled, 0, table.disabled(column), first, len);
        }
    }
}
