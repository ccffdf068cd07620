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

pub(crate) mod access;
pub(crate) mod borrow;
mod bulk;
mod by_value;
mod chunk_components;
mod chunks;
pub(crate) mod condition;
mod entities;
mod extract;
pub(crate) mod filter;
pub(crate) mod grant;
mod granted;
mod handle;
mod iter;
pub(crate) mod kernel;
mod lasting;
mod lookup;
mod mask;
pub(crate) mod matches;
mod narrow;
mod narrowing;
mod orders;
mod parallel;
pub(crate) mod plan;
mod prepared;
#[cfg(feature = "pulp")]
mod pulp;
mod query_chunk;
pub(crate) mod reader;
pub(crate) mod runs;
mod runtime;
mod seeker;
pub(crate) mod selection;
mod sieve;
#[cfg(feature = "inspect")]
pub(crate) mod tally;
pub(crate) mod tasks;
pub(crate) mod terms;
pub(crate) mod writer;

pub use borrow::Granted;
pub use by_value::{ByValue, Key};
pub use extract::{ExtractLanes, Extractor};
pub use filter::{
    Added, AnyOf, Changed, Filter, NewlyDisabled, OneOf, Or, RowsChanged, With, Without,
};
pub use handle::Query;
pub use iter::Iter;
pub use kernel::{ActLanes, Kernel, LazyLanes, LookupLanes, OptionLanes};
pub use lookup::Lookup;
pub use narrowing::Narrowing;
pub use prepared::PreparedQuery;
pub use query_chunk::QueryChunk;
pub use runtime::{RuntimeChunk, RuntimeFilter, RuntimeQuery, RuntimeTerm};
pub use terms::{
    ChunkItem, Enabled, IncludeDisabled, Item, Lazy, LazyColumn, OfChunk, ReadOnly, Terms,
};
pub use writer::{ParallelWriter, Writer};

pub use crate::edit::Disabled;
