//! Levels, lanes, maths and random numbers, each at every level that can run here.

#[macro_use]
#[path = "../common/mod.rs"]
mod common;
// It names `simd128` as a level that is lacking.
#[cfg(not(target_family = "wasm"))]
mod dispatch;
mod fields;
mod geometry;
mod lane_operations;
mod maths;
mod random;
mod random_statistics;
mod slice_kernels;
#[cfg(feature = "pulp")]
mod tokens;
