//! Replication: random histories against a naive filter, and then one file for each promise.
#![cfg(all(feature = "replicate", feature = "glam"))]

mod blobs;
mod deltas;
mod edits;
mod fuzz;
mod game;
mod guards;
mod leaks;
mod memory;
mod mirror;
mod model;
mod naive;
mod requests;
mod scenarios;
mod tcp;
mod types;
mod wire;
