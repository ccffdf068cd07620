//! Taking a world's state out and putting it back, for a file format, rollback or replication of your own.
//! Harrow's own saves and replication stand on this, and on the rest of the public API.
//!
//! | to | use |
//! |---|---|
//! | write a file | [`World::tables`], [`World::unused_ids`], [`World::stable_ids`], [`Graph`], [`World::backlog`] |
//! | read one | [`Import`] |
//! | roll back | [`Image`], [`Unread`] |
//! | find what has changed | [`Tracker`], [`World::removals_by_id`] |
//! | follow another world | [`Update`] |
//! | check that you left nothing out | [`ResourceType`], [`EventType`] |
//!
//! This copies a world that has only names and parents, with the same ids:
//!
//! ```
//! use harrow_ecs::prelude::*;
//! use harrow_ecs::transfer::{Column, Graph, Import, Kind, Side, Values};
//!
//! let mut world = World::new();
//! let (house, door) = (world.spawn("house"), world.spawn("door"));
//! world.set_parent(door, house)?;
//!
//! let (ids, names): (Vec<Entity>, Vec<&str>) =
//!     world.query_ref::<(Entity, &&str)>().iter().map(|(id, name)| (id, *name)).unzip();
//! let mut copy = World::new();
//! let mut import = Import::new(&copy, [ids], &world.unused_ids())?;
//! let graph = Graph::of(&world, Kind::of::<ChildOf>());
//! for parent in graph.owners(Side::Sources) {
//!     for child in graph.neighbours(parent, Side::Sources) {
//!         import.relate(graph.kind(), child, parent)?;
//!     }
//! }
//! let component = copy.register::<&str>();
//! let names = Column { component, values: Values::new(names), disabled: Vec::new() };
//! let (_, unwind) = import.replace(&mut copy, vec![vec![names]])?;
//! unwind.resume();
//!
//! assert_eq!((*copy.get::<&str>(door)?, copy.hierarchy().parent(door)), ("door", Some(house)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod buffer;
mod facts;
mod graph;
mod image;
mod import;
mod resources;
mod tracker;
mod update;

pub use buffer::buffer;
pub use graph::Graph;
pub use image::Image;
pub use import::{BadEdge, BadId, Import};
pub use resources::ResourceType;
pub use tracker::{Period, Tracker};
pub use update::Update;

#[cfg(doc)]
use crate::World;
pub use crate::base::Unwind;
pub use crate::command::queue::EventType;
pub use crate::command::unread::Unread;
pub use crate::graph::{Kind, Side};
pub use crate::snapshot::{Column, Values};
