//! The defaults that an edge gives to the required components that a bundle lacks.
//!
//! All of them are made before any is written, so a `Default` that panics changes nothing and leaks nothing.

use std::sync::Arc;

use crate::component::{Cell, ComponentInfo, Row, Staged};

/// A column of an edge's target that neither its source nor its bundle fills. Its component is a Rust type that
/// has a default, and is not shared.
pub(crate) struct Missing {
    pub(super) info: Arc<ComponentInfo>,
    pub(super) strip: u32,
}

/// # Safety
/// The row is a free one of the edge's target, in a slab that exists.
#[inline(never)]
pub(super) unsafe fn write_defaults(missing: &[Missing], row: Row) {
    if let [Missing { info, strip }, rest @ ..] = missing {
        let erased = info.erased.as_ref().expect("it is a Rust type");
        // SAFETY: the caller's promise, and that of `Missing`.
        unsafe { erased.write_default(Cell { row, strip: *strip }, &|| write_defaults(rest, row)) }
    }
}

/// The defaults for many rows of an edge's target.
pub(super) struct Defaults(Vec<(u32, Staged)>);

impl Defaults {
    pub(super) fn new(missing: &[Missing], rows: usize) -> Defaults {
        let stage = |it: &Missing| (it.strip, it.info.defaults(rows).expect("it has a default"));
        Defaults(missing.iter().map(stage).collect())
    }

    /// It runs no user code.
    ///
    /// # Safety
    /// That many are left. The rows are in one slab of the edge's target, and lack those values.
    pub(super) unsafe fn move_next(&mut self, row: Row, count: usize) {
        for (strip, values) in &mut self.0 {
            // SAFETY: the caller's promise, and they were made for that column.
            unsafe { values.move_next(Cell { row, strip: *strip }, count) }
        }
    }
}
