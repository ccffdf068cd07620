//! Replication: random histories against a naive filter, and then one file for each promise.
#![cfg(all(feature = "replicate", feature = "glam"))]

mod blobs;
mod deltas;
mod edits;
mod game;
mod mirror;
mod naive;
mod requests;
mod scenarios;
mod types;
mod wire;
