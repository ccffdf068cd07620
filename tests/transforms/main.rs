//! World transforms equal a naive recomputation, with the same bits however they were worked out.
#![cfg(feature = "glam")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/counting.rs"]
mod counting;
mod frames;
mod model;
mod naive;
mod scenarios;
