//! Finds entities by where they are: within a radius or a box, the nearest, along a ray, or in pairs.
//!
//! ```
//! use harrow_ecs::prelude::*;
//!
//! #[derive(Component, Lanes, Place, Clone, Copy)]
//! struct Position([f32; 2]);
//!
//! #[kernel]
//! fn count(position: &Position, crowd: &mut u32, #[uniform] near: &Near<Position>) {
//!     for _ in near.within(position.0, 1.5) {
//!         *crowd += 1;
//!     }
//! }
//!
//! let mut world = World::new();
//! let ids = world.spawn_n(10, |index| (Position([index as f32, 0.0]), 0_u32))?;
//! let near = world.near();
//! world.run(count(&near));
//! assert_eq!(world.get::<u32>(ids[4])?, &3);
//! # Ok::<(), harrow_ecs::Error>(())
//! ```

mod balls;
mod carried;
mod closest;
mod frame;
mod grid;
mod index;
mod lanes;
mod listing;
mod near;
mod nearest;
mod neighbour;
mod overlaps;
mod param;
mod place;
mod ranks;
mod regions;
mod scanner;
mod search;
mod sight;
mod sort;
mod spheres;
mod tasks;
mod turns;

pub use carried::Carried;
pub use harrow_macros::Place;
pub use near::Near;
pub use neighbour::Neighbour;
pub use place::{Place, Point};
pub use spheres::Spheres;
