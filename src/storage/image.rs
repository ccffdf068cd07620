//! A copy of a store, in pieces that it shares with the copy before wherever nothing has changed.
//!
//! The slots of live entities are not in it: they follow from the ids in the rows.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use super::abilities::Cell;
use super::column::{Column, Member};
use super::entities::FreeSlots;
use super::registry::Strip;
use super::removals::Unread;
use super::stable::StableIds;
use super::versions::Bookmarks;
use super::{ComponentInfo, Entity, Error, Graph, Map, Span, Staged, Store, Table, Track, Version};

/// Makes this many values of a component that is not copied.
pub(crate) type Remake = fn(usize) -> Staged;

pub(crate) struct Image {
    /// Whatever has changed since has a later version.
    pub(crate) time: Version,
    /// In the order of iteration.
    pub(super) tables: Vec<TableImage>,
    pub(super) free: FreeSlots,
    pub(super) graphs: Vec<(TypeId, Arc<Graph>)>,
    pub(super) stable_ids: Arc<StableIds>,
    pub(super) removals: Unread,
    pub(super) bookmarks: Bookmarks,
}

pub(super) struct TableImage {
    pub(super) members: Vec<Member>,
    pub(super) len: usize,
    pub(super) chunks: Vec<Arc<ChunkImage>>,
}

pub(super) struct ChunkImage {
    pub(super) ids: Arc<[Entity]>,
    pub(super) columns: Box<[Arc<ColumnImage>]>,
}

pub(super) struct ColumnImage {
    pub(super) values: Copied,
    pub(super) disabled: Box<[AtomicU64]>,
}

pub(super) enum Copied {
    /// Each strip in turn.
    Bytes(Box<[MaybeUninit<u8>]>),
    Clones(Staged),
    Skipped(Remake),
}

impl Table {
    /// Whether it has the chunk, and its rows have been the same since `time`.
    pub(super) fn has_same_rows(&self, chunk: usize, chunks: usize, time: Version) -> bool {
        chunk < chunks && self.version(Track::Rows, chunk) <= time
    }

    pub(super) fn has_same_values(&self, column: &Column, chunk: usize, time: Version) -> bool {
        self.version(Track::Changed(column.slot), chunk) <= time
    }
}

/// The start and the bytes of each strip of a column, for some rows.
///
/// # Safety
/// The cell is in a column of this component, and the rows from it are inside its slab.
pub(super) unsafe fn stretches(
    info: &ComponentInfo,
    at: Cell,
    rows: usize,
) -> impl Iterator<Item = (*mut u8, usize)> {
    (at.strip..).zip(&info.strips).map(move |(strip, part): (u32, &Strip)| {
        let size: usize = part.element.size();
        // SAFETY: the caller's promise.
        (unsafe { at.strips.get(strip).add(at.row * size) }, rows * size)
    })
}

/// The span is one chunk, of a store that is borrowed mutably.
fn copy_column(span: Span<'_>, column: &Column, remake: Option<Remake>) -> ColumnImage {
    let (info, at): (&ComponentInfo, Cell) =
        (column.info(), Cell { strips: span.strips, strip: column.slot.strip, row: span.start });
    // SAFETY: the rows are live in this column, and the strips fill the buffer.
    let values: Copied = unsafe {
        match (remake, info.clones.get()) {
            (Some(remake), _) => Copied::Skipped(remake),
            (None, Some(clones)) if !info.is_bytes() => {
                Copied::Clones((clones.gather)(at, span.len))
            }
            (None, _) => {
                let total: usize =
                    stretches(info, at, span.len).map(|(_, bytes): (*mut u8, usize)| bytes).sum();
                let mut copy: Box<[MaybeUninit<u8>]> = Box::new_uninit_slice(total);
                let mut to: *mut u8 = copy.as_mut_ptr().cast();
                for (from, bytes) in stretches(info, at, span.len) {
                    to.copy_from_nonoverlapping(from, bytes);
                    to = to.add(bytes);
                }
                Copied::Bytes(copy)
            }
        }
    };
    let words = span.enabled(column.slot).off.iter();
    ColumnImage {
        values,
        disabled: words.map(|word: &AtomicU64| AtomicU64::new(word.load(Relaxed))).collect(),
    }
}

fn copy_table(
    table: &Table,
    earlier: Option<(&TableImage, Version)>,
    remake: &dyn Fn(&ComponentInfo) -> Option<Remake>,
) -> Result<Vec<Arc<ChunkImage>>, Error> {
    let mut remakes: Vec<Option<Remake>> = Vec::new();
    for info in table.components() {
        remakes.push(match info.can_clone() {
            true => None,
            false => Some(remake(info).ok_or_else(|| Error::NotClone { component: info.label() })?),
        });
    }
    let copy_chunk = |span: Span<'_>| -> Arc<ChunkImage> {
        let old: Option<(&Arc<ChunkImage>, Version)> = earlier
            .filter(|(old, time): &(&TableImage, Version)| {
                table.has_same_rows(span.chunk, old.chunks.len(), *time)
            })
            .map(|(old, time): (&TableImage, Version)| (&old.chunks[span.chunk], time));
        let kept = |(index, column): (usize, &Column)| -> Option<&Arc<ColumnImage>> {
            let (old, time): (&Arc<ChunkImage>, Version) = old?;
            table.has_same_values(column, span.chunk, time).then(|| &old.columns[index])
        };
        let columns = || table.columns.iter().enumerate();
        if let Some((old, _)) = old
            && columns().all(|column: (usize, &Column)| kept(column).is_some())
        {
            return Arc::clone(old);
        }
        let copy = |(index, column): (usize, &Column)| -> Arc<ColumnImage> {
            kept((index, column))
                .cloned()
                .unwrap_or_else(|| Arc::new(copy_column(span, column, remakes[index])))
        };
        Arc::new(ChunkImage {
            ids: old.map_or_else(
                || span.entities().into(),
                |(old, _): (&Arc<ChunkImage>, Version)| Arc::clone(&old.ids),
            ),
            columns: columns().map(copy).collect(),
        })
    };
    let mut chunks: Vec<Arc<ChunkImage>> = Vec::with_capacity(table.chunk_count());
    chunks.extend(table.chunk_spans().map(copy_chunk));
    Ok(chunks)
}

impl Store {
    /// `remake` is asked about each component that can't be cloned.
    pub(crate) fn image(
        &mut self,
        remake: &dyn Fn(&ComponentInfo) -> Option<Remake>,
    ) -> Result<Arc<Image>, Error> {
        let base: Option<Arc<Image>> = self.last_image.upgrade();
        let base: Option<&Image> = base.as_deref();
        // A member is hashed by its id and its value's address, which never change.
        #[allow(clippy::mutable_key_type)]
        let mut earlier: Map<&[Member], (&TableImage, Version)> = Map::default();
        if let Some(base) = base {
            earlier.extend(
                base.tables.iter().map(|old: &TableImage| (&old.members[..], (old, base.time))),
            );
        }
        let mut tables: Vec<TableImage> = Vec::new();
        for table in self.tables.occupied() {
            let members: Vec<Member> = table.members().collect();
            let chunks: Vec<Arc<ChunkImage>> =
                copy_table(table, earlier.get(&members[..]).copied(), remake)?;
            tables.push(TableImage { members, len: table.len(), chunks });
        }
        let copy_graph = |(kind, graph): (TypeId, &Graph)| -> (TypeId, Arc<Graph>) {
            let mut old = base.into_iter().flat_map(|base: &Image| &base.graphs);
            let same: Option<&(TypeId, Arc<Graph>)> =
                old.find(|(other, old): &&(TypeId, Arc<Graph>)| {
                    *other == kind && old.edition == graph.edition
                });
            same.cloned().unwrap_or_else(|| (kind, Arc::new(graph.clone())))
        };
        let image: Arc<Image> = Arc::new(Image {
            tables,
            free: self.entities.free_slots(base.map(|base: &Image| &base.free)),
            graphs: self.graphs.iter().map(copy_graph).collect(),
            stable_ids: Arc::clone(&self.stable_ids),
            removals: self.watchers.unread(),
            bookmarks: self.clock.bookmarks(),
            time: self.clock.tick(),
        });
        self.last_image = Arc::downgrade(&image);
        Ok(image)
    }

    /// The ids no longer follow from those of any image.
    pub(super) fn forget_images(&mut self) {
        self.last_image = Weak::new();
        self.upheavals += 1;
    }
}

impl Image {
    /// The bytes of the rows of some images. What they share counts once.
    pub(crate) fn row_bytes(images: &[&Image]) -> usize {
        let mut seen: Map<usize, usize> = Map::default();
        for table in images.iter().flat_map(|image: &&Image| &image.tables) {
            for chunk in &table.chunks {
                seen.insert(chunk.ids.as_ptr().addr(), size_of_val(&*chunk.ids));
                for (member, column) in table.members.iter().zip(&chunk.columns) {
                    let bytes: usize = match &column.values {
                        Copied::Bytes(bytes) => bytes.len(),
                        Copied::Clones(_) => member.info.size() * chunk.ids.len(),
                        Copied::Skipped(_) => 0,
                    };
                    seen.insert(Arc::as_ptr(column).addr(), bytes);
                }
            }
        }
        seen.values().sum()
    }
}
