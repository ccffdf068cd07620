//! Replication: random histories against a naive filter, and then one file for each promise.
#![cfg(all(feature = "replicate", feature = "glam"))]

mod aliases;
mod arena;
mod blobs;
mod budgets;
#[path = "../common/mod.rs"]
mod common;
mod decoding;
mod deltas;
mod edits;
mod encryption;
mod fuzz;
mod game;
mod guards;
mod interest;
mod joins;
mod leaks;
mod mirror;
mod model;
mod naive;
mod network;
mod pair;
mod relay;
mod requests;
mod required;
mod room;
mod scenarios;
mod sharing;
mod sharing_guards;
mod sharing_tcp;
mod tcp;
mod types;
mod values;
mod wire;
