//! The low-level chunk API: components, their layouts, and the tables and chunks that hold them.
//!
//! ```
//! use harrow_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Heat(f32);
//!
//! let mut world = World::new();
//! world.spawn_n(100, |index| Heat(index as f32))?;
//! for mut chunk in world.chunks_mut() {
//!     if let Some(heats) = chunk.column_mut::<Heat>() {
//!         assert_eq!(heats.as_ptr().addr() % 64, 0);
//!         heats.iter_mut().for_each(|heat| heat.0 *= 0.5);
//!     }
//! }
//! let table = world.tables().next().unwrap();
//! assert_eq!(table.chunks().map(|chunk| chunk.len()).collect::<Vec<_>>(), [16, 32, 52]);
//! # Ok::<(), harrow_ecs::Error>(())
//! ```
//!
//! Inside, a *strip* is one array of values in a slab. The ids are strip 0, a whole column is one
//! strip, and a split column has one for each scalar field. A shared column's strip has elements of
//! no size, and starts at the table's one value. Row versions are two strips before their column's.

mod abilities;
mod batch;
mod batch_columns;
mod bulk;
mod bundle;
mod bytes;
mod check;
mod chunk;
mod column;
mod component;
mod config;
mod copies;
mod derived;
mod directory;
mod dropping;
mod enable;
mod entities;
mod entity;
pub(crate) mod entity_map;
mod error;
mod finder;
mod geometry;
mod graph;
mod graph_walks;
mod graphs;
mod guard;
mod image;
mod import;
mod layout;
mod moves;
mod prefab;
mod prefetch;
mod registry;
mod remains;
mod removals;
mod restore;
mod row_copy;
mod rows;
mod shared;
mod slabs;
mod stable;
mod staged;
mod store;
mod table;
mod tables;
mod tracking;
mod transition;
mod versions;

pub use batch_columns::Columns;
pub use bundle::Bundle;
pub use bytes::ByteColumn;
pub use chunk::{Chunk, ChunkMut};
pub use component::{Component, Mutable};
pub use config::Config;
pub use enable::{Bits, BitsMut, Switch};
pub use entity::{Entity, EntityLanes};
pub use entity_map::MapEntities;
pub use error::{Error, Refused};
pub use guard::{Mut, Ref};
pub use layout::{Borrowed, Layout, Shared, Slices, SlicesMut, Split, Whole};
pub use registry::{ComponentId, ComponentInfo};
pub(crate) use remains::limit_remains;
pub(crate) use removals::RemovalQueue;
pub use removals::Removals;
pub use stable::StableId;
pub use table::Table;
pub use versions::Version;

pub(crate) use abilities::{Remap, edit_ids, probe};
pub(crate) use batch::Unfinished;
pub(crate) use bulk::Rows;
pub(crate) use column::Slot;
pub(crate) use derived::Derived;
pub(crate) use directory::Location;
pub(crate) use dropping::Unwind;
pub(crate) use enable::{low_bits, next_range, word_of};
pub(crate) use entities::Census;
pub(crate) use error::short_name;
pub(crate) use finder::{Finder, Found};
pub(crate) use graph::{Graph, Rules, Side};
pub(crate) use graph_walks::{BreadthFirst, DepthFirst};
pub(crate) use graphs::{Graphs, Kind, Members};
pub(crate) use image::{Image, Remake};
pub(crate) use import::Import;
pub(crate) use layout::{Ptrs, RawLayout, Writable};
pub(crate) use prefetch::Prefetch;
pub(crate) use rows::{Shortcut, Span, Strips};
pub(crate) use slabs::Walk;
pub(crate) use staged::Staged;
pub(crate) use store::Store;
pub(crate) use tables::{TableId, Tables};
pub(crate) use tracking::SavedMarks;
pub(crate) use versions::{Bookmark, Marks, Track};

/// A map that is only looked up. Its order must never show.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
/// The same, as a set.
pub(crate) type Set<T> = std::collections::HashSet<T, foldhash::fast::FixedState>;

/// Calls a macro for tuples of 0 to 16 members, with each member's type and index.
macro_rules! for_tuples {
    ($each:ident) => {
        $crate::storage::for_tuples!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
    };
    ($each:ident [$($done:tt)*]) => {
        $each!($($done)*);
    };
    ($each:ident [$($done:tt)*] $name:ident $index:tt $($rest:tt)*) => {
        $each!($($done)*);
        $crate::storage::for_tuples!($each [$($done)* $name $index] $($rest)*);
    };
}
pub(crate) use for_tuples;

/// A tuple that is `Default` at every length. A plain one is only up to 12.
#[doc(hidden)]
pub struct Tuple<T>(pub(crate) T);

macro_rules! default {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Default),*> Default for Tuple<($($name,)*)> {
            #[inline(always)]
            fn default() -> Self {
                Tuple(($($name::default(),)*))
            }
        }
    };
}
for_tuples!(default);
