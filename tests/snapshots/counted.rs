//! A value that knows how many of its kind exist on this thread, and that can be told to panic.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use harrow_ecs::prelude::*;
use serde::{Deserialize, Serialize, Serializer};

thread_local! {
    static MADE: Cell<u64> = const { Cell::new(0) };
    static LIVE: RefCell<HashSet<u64>> = RefCell::default();
    pub static CLONES: Cell<usize> = const { Cell::new(0) };
    /// How many more clones succeed before one panics.
    pub static CLONE_FUSE: Cell<Option<usize>> = const { Cell::new(None) };
    /// The same for drops.
    pub static DROP_FUSE: Cell<Option<usize>> = const { Cell::new(None) };
}

pub fn live() -> usize {
    LIVE.with_borrow(HashSet::len)
}

/// Whether it has just run out.
fn burn(fuse: &Cell<Option<usize>>) -> bool {
    fuse.replace(fuse.get().and_then(|left| left.checked_sub(1))) == Some(0)
}

#[derive(Component, Debug, Deserialize)]
#[serde(from = "u32")]
pub struct Counted {
    pub number: Box<u32>,
    serial: u64,
}

impl From<u32> for Counted {
    fn from(number: u32) -> Counted {
        let serial = MADE.replace(MADE.get() + 1);
        LIVE.with_borrow_mut(|live| live.insert(serial));
        Counted { number: Box::new(number), serial }
    }
}

impl Default for Counted {
    fn default() -> Counted {
        Counted::from(0)
    }
}

impl Clone for Counted {
    fn clone(&self) -> Counted {
        assert!(!CLONE_FUSE.with(burn), "a clone panics");
        CLONES.set(CLONES.get() + 1);
        Counted::from(*self.number)
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        assert!(LIVE.with_borrow_mut(|live| live.remove(&self.serial)), "it is dropped twice");
        assert!(!DROP_FUSE.with(burn), "a drop panics");
    }
}

impl Serialize for Counted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.number.serialize(serializer)
    }
}
