//! Relations: random histories against a naive graph, and then one file for each thing built on them.

#[path = "../common/mod.rs"]
mod common;
mod filters;
mod kinds;
mod model;
mod naive;
mod operations;
mod reads;
