//! Relations: random histories against a naive graph, and then one file for each thing built on them.

mod cloning;
#[path = "../common/mod.rs"]
mod common;
mod filters;
mod handles;
mod instances;
mod kind_order;
mod kinds;
mod model;
mod naive;
mod operations;
mod panics;
mod reads;
mod scenarios;
mod systems;
mod transforms;
