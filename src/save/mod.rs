//! A world as a value: snapshots for rollback, JSON and binary files, and the tools that find desyncs.
//!
//! ```
//! use harrow_ecs::prelude::*;
//! use harrow_ecs::save::{Load, Schema, Type};
//!
//! #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
//! struct Health(u32);
//!
//! let schema = Schema::new().with(Type::<Health>::component("health"));
//! let mut world = World::new();
//! world.set_schema(&schema)?;
//! let hero = world.spawn(Health(10));
//!
//! let (snapshot, json) = (world.snapshot()?, world.to_json()?);
//! world.despawn(hero)?;
//! world.restore(&snapshot)?;
//! assert_eq!(world.get::<Health>(hero)?.0, 10);
//!
//! let mut other = World::new();
//! other.set_schema(&schema)?;
//! other.load(json.as_bytes(), Load::world())?;
//! assert_eq!(other.checksum()?, world.checksum()?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub(crate) mod allowance;
mod binary;
mod clones;
pub(crate) mod codec;
mod decode;
pub(crate) mod desync;
#[cfg(feature = "replicate")]
mod digest;
mod disk;
mod document;
pub(crate) mod error;
mod file;
mod fingerprint;
mod form;
pub(crate) mod hidden;
pub(crate) mod ids;
mod inspect;
mod json;
mod load;
pub(crate) mod maps;
mod numbering;
mod outline;
pub(crate) mod plain;
mod plugins;
mod progress;
mod ring;
mod rollback;
pub(crate) mod schema;
mod snapshot;
pub(crate) mod source;
mod undeclared;
pub(crate) mod value;
pub(crate) mod wire;

pub use decode::LeftOut;
pub use error::{Difference, Place, SaveError};
pub use fingerprint::Fingerprint;
pub use load::{Load, Loaded};
pub use ring::SnapshotRing;
pub use schema::{Schema, Type};
pub use snapshot::Snapshot;
