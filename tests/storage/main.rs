//! Entities, components and resources in a world: their memory, their failures and their panics.

mod bulk_failures;
mod bundles;
#[path = "../common/mod.rs"]
mod common;
mod layouts;
mod memory;
mod model;
mod nested_ids;
mod panics;
mod refusals;
mod replacing;
mod required;
mod resources;
mod runtime_components;
mod scratch;
mod shared_values;
