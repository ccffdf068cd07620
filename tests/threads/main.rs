//! Work on several threads gives what one thread would. ThreadSanitizer runs all of this.

#[path = "../common/mod.rs"]
mod common;
mod geometry;
mod parallel_queries;
mod parallel_writer;
mod schedule_model;
mod sharing;
