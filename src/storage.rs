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
//! assert_eq!(table.chunks().map(|chunk| chunk.len()).collect::<Vec<_>>(), [100]);
//! # Ok::<(), harrow_ecs::Error>(())
//! ```
//!
//! Those chunks are the safe layer. Under it, and under Harrow's queries and kernels, is the [`RawChunk`], on
//! which you can build a query layer of your own:
//!
//! ```
//! use harrow_ecs::{Mutable, prelude::*};
//!
//! fn each<A: Mutable, B: Component>(world: &mut World, mut work: impl FnMut(&mut A, &B)) {
//!     for table in world.tables() {
//!         let (Some(a), Some(b)) = (table.column::<A>(), table.column::<B>()) else { continue };
//!         assert_ne!(a, b);
//!         for chunk in table.slabs().flat_map(|slab| slab.chunks()) {
//!             // SAFETY: they are two columns of this table, and the world is borrowed mutably.
//!             unsafe {
//!                 let (a, b) = (chunk.column_mut::<A>(a, world.now()), chunk.column::<B>(b));
//!                 (0..chunk.len()).for_each(|row| work(&mut a.get_mut(row), &b.get(row)));
//!             }
//!         }
//!     }
//! }
//!
//! let mut world = World::new();
//! let ball = world.spawn((1.0_f32, 2_u8));
//! each(&mut world, |place: &mut f32, speed: &u8| *place += f32::from(*speed));
//! assert_eq!(*world.get::<f32>(ball)?, 3.0);
//! # Ok::<(), harrow_ecs::Error>(())
//! ```

pub use crate::base::{Config, Error, Refused};
pub use crate::change::Removals;
pub use crate::chunk::{
    Bits, BitsMut, ByteColumn, Chunk, ChunkMut, Mut, RawChunk, RawColumn, RawColumnMut, Switch,
};
pub use crate::component::{
    Borrowed, Component, ComponentInfo, Layout, Mutable, Ref, Shared, Slices, SlicesMut, Split,
    Whole,
};
pub use crate::edit::{Bundle, Columns};
pub use crate::entity::Version;
pub use crate::id::{ComponentId, Entity, EntityLanes, MapEntities, StableId};
pub use crate::table::{ColumnId, Table};
