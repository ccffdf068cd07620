//! The JSON and binary formats, as `docs/formats.md` specifies them.
#![cfg(all(feature = "save", feature = "glam"))]

mod bulk;
mod changing_types;
#[path = "../common/mod.rs"]
mod common;
mod conversions;
mod damage;
mod editing;
mod fixtures;
mod fuzz;
mod hash_order;
mod helpers;
mod memory;
mod parts;
mod paths;
mod read_back;
mod required;
mod sample;
mod scenes;
mod values;
