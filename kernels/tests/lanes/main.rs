//! Levels, lanes, maths and random numbers, each at every level that can run here.

#[macro_use]
#[path = "../common/mod.rs"]
mod common;
mod dispatch;
mod fields;
mod geometry;
mod lane_operations;
mod maths;
mod random;
mod random_statistics;
mod slice_kernels;
