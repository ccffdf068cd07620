//! The JSON and binary formats, as `docs/formats.md` specifies them.
#![cfg(all(feature = "save", feature = "glam"))]

mod changing_types;
#[path = "../common/mod.rs"]
mod common;
mod damage;
mod editing;
mod fixtures;
mod fuzz;
mod helpers;
mod parts;
mod paths;
mod sample;
mod scenes;
mod values;
