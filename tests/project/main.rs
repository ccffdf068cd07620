//! Checks of the source, and of programs that depend on it. They run the compiler, so they are for the
//! host alone.

mod generated;
mod import_order;
mod lane_names;
mod misuse;
mod public_api;
mod renamed;
mod rustc;
