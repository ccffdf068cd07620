//! A world as a value: random histories that are rolled back and saved, and then one file for each thing
//! that a snapshot holds or that finds a desync.
#![cfg(all(feature = "save", feature = "glam"))]

mod counted;
mod dump;
mod game;
mod history;
#[allow(dead_code)]
#[path = "../relations/kinds.rs"]
mod kinds;
mod model;
mod samples;
mod scenarios;
mod systems;
