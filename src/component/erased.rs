//! What the world can do with a Rust type's values without knowing the type.

use std::any::Any;
use std::sync::OnceLock;

use super::RawLayout;
use super::{Cell, Component, Staged};
use crate::id::Entity;

/// The functions of `T` that have been found.
pub(super) struct Functions<T> {
    pub(super) clone: OnceLock<fn(&T) -> T>,
    pub(super) default: OnceLock<fn() -> T>,
}

/// Each unsafe function needs its rows to be in one slab, in a column of the type, and those that it reads to
/// be live.
pub(crate) trait Erased: Any + Send + Sync {
    fn can_clone(&self) -> bool;
    fn defaults(&self, count: usize) -> Option<Staged>;
    /// Makes a default, calls `then`, and writes the default to a cell that holds no value. The type has one,
    /// and is not shared.
    unsafe fn write_default(&self, to: Cell, then: &dyn Fn());
    /// Clones of `count` rows that are `step` apart. The type can be cloned.
    unsafe fn clones(&self, from: Cell, step: usize, count: usize) -> Staged;
    /// A clone of what `clones` gave.
    fn duplicate(&self, values: &Staged) -> Staged;
    /// Replaces the ids in a value that can be written. A shared one stays, and what differs is returned.
    unsafe fn remap(&self, at: Cell, map: &mut dyn FnMut(Entity) -> Entity) -> Option<Staged>;
}

impl<T: Component> Erased for Functions<T> {
    fn can_clone(&self) -> bool {
        self.clone.get().is_some()
    }

    fn defaults(&self, count: usize) -> Option<Staged> {
        let default = self.default.get()?;
        Some(Staged::new((0..count).map(|_| default()).collect()))
    }

    unsafe fn write_default(&self, to: Cell, then: &dyn Fn()) {
        let value = self.default.get().expect("it has a default")();
        then();
        // SAFETY: the caller's promise.
        unsafe { T::Layout::write(to.ptrs::<T>(), 0, value) }
    }

    unsafe fn clones(&self, from: Cell, step: usize, count: usize) -> Staged {
        let clone = self.clone.get().expect("the caller asked");
        // SAFETY: the caller's promise.
        let value = |index| unsafe { T::Layout::borrow(from.ptrs::<T>(), index * step) };
        Staged::new((0..count).map(|index| clone(&value(index))).collect())
    }

    fn duplicate(&self, values: &Staged) -> Staged {
        Staged::new(
            values.as_slice().iter().map(self.clone.get().expect("it was cloned before")).collect(),
        )
    }

    unsafe fn remap(&self, at: Cell, map: &mut dyn FnMut(Entity) -> Entity) -> Option<Staged> {
        // SAFETY: the caller's promise.
        let other = unsafe { T::Layout::edit(at.ptrs::<T>(), |value| _ = value.map_ids(map)) };
        Some(Staged::new(vec![other?]))
    }
}
