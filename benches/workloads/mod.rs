//! The library's own paths, set up once for both the timings and the instruction counts.
//!
//! Each workload does its set-up and returns the work, which handles [`ENTITIES`] entities or values.

#[allow(dead_code)]
#[path = "../../examples/particles/fountain.rs"]
mod fountain;
#[allow(dead_code)]
#[path = "../../examples/particles/plain.rs"]
mod plain;

pub mod drivers;
mod own_layer;
pub mod relations;
pub mod searches;
mod selected;
pub mod stock;
pub mod structure;
pub mod styles;
pub mod systems;
mod tree;

pub const ENTITIES: usize = 10_000;

pub type Work = Box<dyn FnMut()>;
