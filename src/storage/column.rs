//! A table's columns, and finding one by its type.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::ComponentInfo;
use super::shared::SharedValue;

/// A component and, if it is shared, its value. A table is a set of these.
#[derive(Clone)]
pub struct Member {
    pub(super) info: Arc<ComponentInfo>,
    pub(super) shared: Option<SharedValue>,
}

impl PartialEq for Member {
    fn eq(&self, other: &Member) -> bool {
        self.info.id() == other.info.id() && self.shared == other.shared
    }
}

impl Eq for Member {}

impl Hash for Member {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.info.id(), &self.shared).hash(state);
    }
}

/// Where a column is in its table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    pub(super) column: u32,
    /// The first strip of its values.
    pub(crate) strip: u32,
}

pub(super) struct Column {
    pub(super) member: Member,
    pub(super) slot: Slot,
    /// If the component is switchable, a bit for each row that is disabled. Each chunk has whole
    /// words, and the bits of the rows past the end are clear.
    pub(super) disabled: Option<Vec<AtomicU64>>,
}

impl Column {
    #[inline]
    pub(super) fn info(&self) -> &ComponentInfo {
        &self.member.info
    }
}

/// The slots of a table's Rust types. It is open-addressed and at most half full, and a type's hash is
/// a constant, so a search is a few instructions where a general map takes forty.
pub(super) struct Slots(Box<[(TypeId, Slot)]>);

/// Marks a free entry. It is not a component.
enum Free {}

impl Slots {
    pub(super) fn new(columns: &[Column]) -> Slots {
        let free: (TypeId, Slot) = (TypeId::of::<Free>(), Slot::default());
        let mut slots: Slots = Slots(vec![free; (2 * columns.len()).next_power_of_two()].into());
        for column in columns {
            if let Some(type_id) = column.info().type_id
                && let Err(index) = slots.search(type_id)
            {
                slots.0[index] = (type_id, column.slot);
            }
        }
        slots
    }

    #[inline(always)]
    pub(super) fn get(&self, type_id: TypeId) -> Option<Slot> {
        self.search(type_id).ok()
    }

    /// The slot, or else the index of the entry that it would have.
    #[inline(always)]
    fn search(&self, type_id: TypeId) -> Result<Slot, usize> {
        let mut index: usize = hash_of(type_id) as usize;
        loop {
            index &= self.0.len() - 1;
            match self.0[index] {
                (found, slot) if found == type_id => return Ok(slot),
                (found, _) if found == TypeId::of::<Free>() => return Err(index),
                _ => index += 1,
            }
        }
    }
}

/// For a type that is known, it is a constant.
#[inline(always)]
pub(super) fn hash_of(type_id: TypeId) -> u64 {
    Unchanged(0).hash_one(type_id)
}

/// Takes the bits of a `TypeId`, which are a hash already.
#[derive(Clone, Copy)]
struct Unchanged(u64);

impl BuildHasher for Unchanged {
    type Hasher = Unchanged;

    #[inline(always)]
    fn build_hasher(&self) -> Unchanged {
        *self
    }
}

impl Hasher for Unchanged {
    #[inline(always)]
    fn finish(&self) -> u64 {
        self.0
    }

    #[inline(always)]
    fn write_u64(&mut self, bits: u64) {
        self.0 ^= bits;
    }

    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes {
            self.0 = self.0.rotate_left(8) ^ u64::from(*byte);
        }
    }
}
