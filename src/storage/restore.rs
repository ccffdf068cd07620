//! Takes a store back to an image of it, rewriting only what has changed since.
//!
//! As in `store`, all that can fail or panic comes first: the room, and the clones.

use std::any::TypeId;
use std::sync::Arc;

use super::abilities::Cell;
use super::column::Column;
use super::directory::Location;
use super::dropping::Unwind;
use super::image::{ChunkImage, ColumnImage, Copied, Image, TableImage, stretches};
use super::rows::Position;
use super::tracking::copy_bits;
use super::{ComponentId, Error, Graph, Staged, Store, Table, TableId, Version};

/// One chunk that differs.
struct Rewrite<'i> {
    table: TableId,
    chunk: usize,
    first_row: usize,
    image: &'i ChunkImage,
    /// Whether its rows differ, and so all its columns do.
    rows: bool,
    /// The index of each column that differs, with its values unless those are bytes.
    columns: Vec<(usize, Option<Staged>)>,
}

fn plan<'i>(
    id: TableId,
    table: &Table,
    image: &'i TableImage,
    time: Version,
    list: &mut Vec<Rewrite<'i>>,
) {
    let (chunks, mut first_row): (usize, usize) = (table.chunk_count(), 0);
    for (chunk, image) in image.chunks.iter().enumerate() {
        let rows: bool = !table.has_same_rows(chunk, chunks, time);
        let mut columns: Vec<(usize, Option<Staged>)> = Vec::new();
        for (index, column) in table.columns.iter().enumerate() {
            if rows || !table.has_same_values(column, chunk, time) {
                let staged: Option<Staged> = match &image.columns[index].values {
                    Copied::Clones(values) => {
                        Some((column.info().clones.get().expect("it was cloned before").duplicate)(
                            values,
                        ))
                    }
                    Copied::Skipped(remake) if rows => Some(remake(image.ids.len())),
                    Copied::Skipped(_) | Copied::Bytes(_) => None,
                };
                assert!(
                    staged
                        .as_ref()
                        .is_none_or(|staged: &Staged| staged.fits(column.info(), image.ids.len()))
                );
                columns.push((index, staged));
            }
        }
        if rows || !columns.is_empty() {
            list.push(Rewrite { table: id, chunk, first_row, image, rows, columns });
        }
        first_row += image.ids.len();
    }
}

impl Store {
    /// The image is one of this store. It returns the panics of the drops, for the caller to go on with.
    pub(crate) fn restore(&mut self, image: &Arc<Image>) -> Result<Unwind, Error> {
        let mut order: Vec<TableId> = Vec::new();
        let mut needs: Vec<(TableId, usize)> = Vec::new();
        for table in &image.tables {
            let id: TableId = self.tables.find_or_add(table.members.clone(), &self.config);
            order.push(id);
            needs.push((id, table.len.saturating_sub(self.tables[id].len())));
        }
        self.entities.reserve_slots(image.free.slots)?;
        self.reserve_rows(needs)?;
        let mut rewrites: Vec<Rewrite<'_>> = Vec::new();
        for (id, table) in order.iter().zip(&image.tables) {
            plan(*id, &self.tables[*id], table, image.time, &mut rewrites);
        }
        // Dropping it may run user code, so it is kept to the end.
        let base: Option<Arc<Image>> = self.last_image.upgrade();

        let mut unwind: Unwind = Unwind::default();
        let mut lens: Vec<usize> = vec![0; self.tables.all.len()];
        order
            .iter()
            .zip(&image.tables)
            .for_each(|(id, table): (&TableId, &TableImage)| lens[*id as usize] = table.len);
        let now: Version = self.clock.now();
        for id in self.tables.since(0).collect::<Vec<TableId>>() {
            self.tables[id].drop_from(lens[id as usize], now, &mut unwind);
        }
        self.entities.rewind(&image.free, base.as_ref().map(|base: &Arc<Image>| &base.free));
        for rewrite in rewrites {
            // SAFETY: it was planned for these tables, which have room. The chunks before it are whole,
            // and no table has more rows than its image.
            unsafe { self.rewrite(rewrite, now, &mut unwind) };
        }
        self.tables.reorder(&order);
        for (kind, graph) in self.graphs.kinds_mut() {
            let old: Option<&(TypeId, Arc<Graph>)> =
                image.graphs.iter().find(|(other, _): &&(TypeId, Arc<Graph>)| *other == kind);
            match old {
                Some((_, old)) => graph.rewind(old),
                None => graph.clear(),
            }
        }
        self.stable_ids = Arc::clone(&image.stable_ids);
        self.has_stable_ids = !self.stable_ids.is_empty();
        self.watchers.rewind(&image.removals);
        self.clock.rewind_bookmarks(&image.bookmarks);
        self.last_image = Arc::downgrade(image);
        self.upheavals += 1;
        unwind.discard(base);
        Ok(unwind)
    }

    /// # Safety
    /// As the one caller says.
    unsafe fn rewrite(&mut self, rewrite: Rewrite<'_>, now: Version, unwind: &mut Unwind) {
        let Rewrite { table: id, chunk, first_row, image, rows, columns }: Rewrite<'_> = rewrite;
        let table: &mut Table = &mut self.tables[id];
        let (at, len): (Position, usize) = (table.position_of(first_row), image.ids.len());
        let live: usize = (table.len() - first_row).min(len);
        let changed: Vec<usize> =
            columns.iter().map(|(index, _): &(usize, Option<Staged>)| *index).collect();
        for (index, staged) in columns {
            let column: &Column = &table.columns[index];
            let to: Cell =
                Cell { strips: table.strips(at.slab()), strip: column.slot.strip, row: at.row() };
            // SAFETY: the first `live` rows hold values, and the chunk has room for `len`, which is what
            // the staged values and the bytes are for. A column that is bytes needs no drop.
            unsafe {
                if let Some(mut staged) = staged {
                    table.drop_rows(
                        at,
                        live,
                        |other: ComponentId| other == column.info().id(),
                        unwind,
                    );
                    staged.move_next(to, len);
                } else if let Copied::Bytes(bytes) = &image.columns[index].values {
                    let mut from: *const u8 = bytes.as_ptr().cast();
                    for (to, count) in stretches(column.info(), to, len) {
                        to.copy_from_nonoverlapping(from, count);
                        from = from.add(count);
                    }
                }
            }
        }
        if rows {
            // SAFETY: every column was written above, and the marks are below.
            unsafe {
                table
                    .strips(at.slab())
                    .ids(at.row())
                    .copy_from_nonoverlapping(image.ids.as_ptr(), len);
                if len > live {
                    table.commit(len - live);
                }
            }
            table.mark_spawned(at, len, now);
            let first: Location = table.location(at);
            for (row, entity) in image.ids.iter().enumerate() {
                self.entities.revive(*entity, first.address.add(row));
            }
        }
        for index in changed {
            let (column, old): (&Column, &ColumnImage) =
                (&table.columns[index], &image.columns[index]);
            table.mark_inserted(at, len, column.slot, false, now);
            copy_bits(&old.disabled, 0, table.disabled(column.slot, chunk), 0, len);
        }
    }
}
