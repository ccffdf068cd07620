//! A world as a value: random histories that are rolled back and saved, and then one file for each thing
//! that a snapshot holds or that finds a desync.
#![cfg(all(feature = "save", feature = "glam"))]

mod checksums;
mod clones;
#[path = "../common/mod.rs"]
mod common;
mod counted;
mod desyncs;
mod dump;
mod edges;
mod failures;
mod game;
mod history;
mod inspector;
#[allow(dead_code)]
#[path = "../relations/kinds.rs"]
mod kinds;
mod loans;
mod model;
mod progress;
mod recent;
mod rings;
mod samples;
mod scenarios;
mod stable_ids;
mod systems;
mod transfer;
