//! A copy of a store, in pieces that it shares with the copy before wherever nothing has changed.
//!
//! The slots of live entities are not in it: they follow from the ids in the rows.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;

use std::sync::Arc;

use super::recent::Recent;
use crate::base::{Error, Map, bits_at};
use crate::change::{Need, UnreadPlaces};
use crate::chunk::RawChunk;
use crate::component::{ComponentInfo, Staged};
use crate::edit::Store;
use crate::entity::{FreeSlots, StableIds, Version};
use crate::graph::{Graph, GraphImage};
use crate::id::Entity;
use crate::table::{Column, Member, Table, Track};

pub(crate) struct Image {
    /// Whatever has changed since has a later version.
    pub(crate) time: Version,
    /// In the order of iteration.
    pub(crate) tables: Vec<TableImage>,
    pub(crate) free: FreeSlots,
    pub(crate) graphs: Vec<(TypeId, Arc<GraphImage>)>,
    pub(crate) stable_ids: Arc<StableIds>,
    pub(crate) removals: UnreadPlaces,
    pub(super) recent: Recent,
}

pub(crate) struct TableImage {
    pub(crate) members: Vec<Member>,
    pub(crate) len: usize,
    pub(crate) chunks: Vec<Arc<ChunkImage>>,
}

pub(crate) struct ChunkImage {
    pub(crate) ids: Arc<[Entity]>,
    pub(crate) columns: Box<[Arc<ColumnImage>]>,
}

pub(crate) struct ColumnImage {
    pub(crate) values: Copied,
    pub(crate) disabled: Box<[AtomicU64]>,
}

pub(crate) enum Copied {
    /// Each strip in turn.
    Bytes(Box<[MaybeUninit<u8>]>),
    Clones(Staged),
    /// They come back as the default.
    Skipped,
}

impl Table {
    /// Whether it has the chunk, and a track of that has been the same since `time`.
    pub(super) fn is_same(&self, track: Track, chunk: usize, time: Version) -> bool {
        chunk < self.chunk_count() && self.versions.get(track, chunk) <= time
    }
}

/// The chunk is of a store that is borrowed mutably.
fn copy_column(chunk: RawChunk<'_>, column: &Column) -> ColumnImage {
    // SAFETY: the rows are live in this column, and the strips fill the buffer.
    let values = unsafe {
        match &column.info().erased {
            _ if !column.info().can_clone() => Copied::Skipped,
            Some(erased) if !column.info().is_bytes() => {
                Copied::Clones(erased.clones(chunk.cell(column.id), 1, chunk.len))
            }
            _ => {
                let mut copy =
                    Box::<[u8]>::new_uninit_slice(chunk.stretches(column.id).map(|it| it.1).sum());
                let mut to: *mut u8 = copy.as_mut_ptr().cast();
                for (from, bytes) in chunk.stretches(column.id) {
                    to.copy_from_nonoverlapping(from, bytes);
                    to = to.add(bytes);
                }
                Copied::Bytes(copy)
            }
        }
    };
    let words = column
        .disabled
        .iter()
        .flat_map(|bits| (0..chunk.len).step_by(64).map(|row| bits_at(bits, chunk.start + row)));
    ColumnImage { values, disabled: words.map(AtomicU64::new).collect() }
}

fn copy_table(
    table: &Table,
    earlier: Option<(&TableImage, Version)>,
    may_skip: &dyn Fn(&ComponentInfo) -> bool,
) -> Result<Vec<Arc<ChunkImage>>, Error> {
    for info in table.components().filter(|info| !info.can_clone()) {
        if !may_skip(info) {
            return Err(Error::NotClone { component: info.label() });
        }
        info.defaults(0)?;
    }
    let copy_chunk = |chunk: RawChunk<'_>| {
        let same = |track| {
            let (old, time) = earlier?;
            old.chunks
                .get(chunk.chunk())
                .filter(|_| chunk.version(track).max(chunk.rows_changed_at()) <= time)
        };
        if let Some(old) = same(Track::ROWS)
            .filter(|_| table.columns.iter().all(|it| same(Track::of(it.id)).is_some()))
        {
            return Arc::clone(old);
        }
        let copy = |(index, column): (usize, &Column)| match same(Track::of(column.id)) {
            Some(old) => Arc::clone(&old.columns[index]),
            None => Arc::new(copy_column(chunk, column)),
        };
        let ids =
            same(Track::ROWS).map_or_else(|| chunk.entities().into(), |old| Arc::clone(&old.ids));
        Arc::new(ChunkImage { ids, columns: table.columns.iter().enumerate().map(copy).collect() })
    };
    let mut chunks = Vec::with_capacity(table.chunk_count());
    chunks.extend(table.slabs().flat_map(RawChunk::chunks).map(copy_chunk));
    Ok(chunks)
}

impl Store {
    pub(super) fn last_image(&self) -> Option<Arc<Image>> {
        self.last_image.as_ref()?.upgrade()?.downcast().ok()
    }

    /// `may_skip` is asked about each component that can't be cloned.
    pub(crate) fn image(
        &mut self,
        may_skip: &dyn Fn(&ComponentInfo) -> bool,
    ) -> Result<Arc<Image>, Error> {
        self.history.clock.need(Need::Moves);
        let base = self.last_image();
        // A member is hashed by its id and its value's address, which never change.
        #[allow(clippy::mutable_key_type)]
        let earlier: Map<_, _> = base
            .iter()
            .flat_map(|base| base.tables.iter().map(|old| (&old.members[..], (old, base.time))))
            .collect();
        let mut tables = Vec::new();
        for table in self.tables.occupied() {
            let members = Vec::from_iter(table.members());
            let chunks = copy_table(table, earlier.get(&members[..]).copied(), may_skip)?;
            tables.push(TableImage { members, len: table.len(), chunks });
        }
        let copy_graph = |(kind, graph): (TypeId, &mut Graph)| match base
            .iter()
            .flat_map(|base| &base.graphs)
            .find(|(other, _)| *other == kind)
        {
            Some(same) if same.1.edition == graph.edition => same.clone(),
            old => (kind, Arc::new(graph.image(old.map(|(_, old)| &**old)))),
        };
        let image = Arc::new(Image {
            tables,
            free: self.entities.free_slots(base.as_ref().map(|base| &base.free)),
            graphs: self.graphs.kinds_mut().map(copy_graph).collect(),
            stable_ids: Arc::clone(&self.stable_ids),
            removals: self.history.watchers.unread(),
            recent: Recent::of(&self.history, &self.tables, &self.components),
            time: self.history.clock.tick(),
        });
        self.last_image = Some(Arc::<Image>::downgrade(&image));
        Ok(image)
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
                        Copied::Skipped => 0,
                    };
                    seen.insert(Arc::as_ptr(column).addr(), bytes);
                }
            }
        }
        seen.values().sum()
    }
}
