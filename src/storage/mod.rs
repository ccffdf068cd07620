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
//! strip, and a split column has one for each scalar field.

mod batch;
mod bundle;
mod check;
mod chunk;
mod component;
mod config;
mod dropping;
mod edge;
mod entities;
mod entity;
mod error;
mod geometry;
mod guard;
mod layout;
mod rows;
mod store;
mod table;
mod tables;

pub use batch::Columns;
pub use bundle::Bundle;
pub use chunk::{Chunk, ChunkMut};
pub use component::{Component, ComponentId, ComponentInfo};
pub use config::Config;
pub use entity::{Entity, EntityLanes};
pub use error::{Error, Refused};
pub use guard::{Mut, Ref};
pub use layout::{Layout, Shared, Slices, SlicesMut, Split, Whole};
pub use table::Table;

pub(crate) use layout::{Ptrs, RawLayout};
pub(crate) use rows::{Span, Strips};
pub(crate) use store::Store;
pub(crate) use table::Spans;
pub(crate) use tables::{TableId, Tables};

/// A map that is only looked up. Its order must never show.
pub(crate) type Map<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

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
