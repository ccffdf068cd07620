//! Queries and kernels over a world: what they match, what they mark, and on which threads.

mod allocations;
mod by_value;
mod changes;
mod chunk_components;
#[path = "../common/mod.rs"]
mod common;
mod cursors;
mod extraction;
mod filters;
mod kernel_terms;
mod kernels;
mod lookups;
mod named_terms;
mod own_layer;
mod own_simd;
mod plain_kernels;
mod query_model;
mod readers;
mod spatial;
