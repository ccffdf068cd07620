//! Queries, and the three ways through one: per entity, per chunk, and with a kernel.
//!
//! ```
//! use harrow_ecs::kernels::slices;
//! use harrow_ecs::prelude::*;
//!
//! #[derive(Component, Lanes, Clone, Copy)]
//! #[harrow(split)]
//! struct Life(f32);
//! #[derive(Component, Lanes, Clone, Copy)]
//! #[harrow(split)]
//! struct Decay(f32);
//!
//! let mut world = World::new();
//! let spark = world.spawn((Life(10.0), Decay(2.0)));
//!
//! world.query::<(&mut Life, &Decay)>().for_each(|(mut life, decay)| life.0 -= decay.0 * 0.5);
//!
//! let cpu = world.cpu();
//! for mut chunk in world.query::<(&mut Life, &Decay)>().chunks() {
//!     let (life, decay) = chunk.columns();
//!     slices::add_scaled(cpu, life.0, decay.0, -0.5);
//! }
//!
//! #[kernel]
//! fn fade(life: &mut Life, decay: &Decay, #[uniform] dt: f32) {
//!     life.0 -= decay.0 * dt;
//! }
//! world.run(fade(0.5));
//!
//! assert_eq!(world.get::<Life>(spark)?.0, 7.0);
//! # Ok::<(), harrow_ecs::Error>(())
//! ```

mod chunks;
pub(crate) mod compare;
mod entities;
mod filter;
pub(crate) mod kernel;
pub(crate) mod plan;
mod terms;
mod view;

pub use chunks::QueryChunk;
pub use entities::Iter;
pub use filter::{Filter, With, Without};
pub use kernel::Kernel;
pub use terms::{ChunkItem, Item, ReadOnly, Terms};
pub use view::{PreparedQuery, Query};
