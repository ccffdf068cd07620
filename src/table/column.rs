//! A table's columns, and finding one by its type.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::component::{ComponentInfo, SharedValue};

/// A component and, if it is shared, its value. A table is a set of these.
#[derive(Clone)]
pub struct Member {
    pub(crate) info: Arc<ComponentInfo>,
    pub(crate) shared: Option<SharedValue>,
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

/// Where a column is in one table, from [`Table::column`](super::Table::column). It means nothing in another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ColumnId {
    pub(crate) index: u32,
    /// The first strip of its values.
    pub(crate) strip: u32,
}

pub(crate) struct Column {
    pub(crate) member: Member,
    pub(crate) id: ColumnId,
    /// If the component is switchable, a bit for each row that is disabled. Those of the rows past
    /// the end are clear.
    pub(crate) disabled: Option<Vec<AtomicU64>>,
}

impl Column {
    #[inline]
    pub(crate) fn info(&self) -> &ComponentInfo {
        &self.member.info
    }
}

/// The columns of a table's Rust types. It is open-addressed and at most half full, and a type's hash is
/// a constant, so a search is a few instructions where a general map takes forty.
pub(crate) struct ByType {
    entries: Box<[(TypeId, ColumnId)]>,
    /// The turn of the hashes with which the fewest collide, which is nearly always none.
    turn: u32,
}

/// Marks a free entry. It is not a component.
enum Free {}

impl ByType {
    pub(crate) fn new(columns: &[Column]) -> ByType {
        let free: (TypeId, ColumnId) = (TypeId::of::<Free>(), ColumnId::default());
        let len = (2 * columns.len()).next_power_of_two();
        let mut best = (usize::MAX, 0);
        for turn in 0..u64::BITS {
            let types = columns.iter().filter_map(|column| column.info().type_id);
            let places = types.map(|id| hash_of(id).rotate_right(turn) as usize & (len - 1));
            let mut taken = 0_u128;
            let collisions = places.filter(|place| {
                let with = taken | 1 << (place % 128);
                std::mem::replace(&mut taken, with) == with
            });
            best = best.min((collisions.count(), turn));
            if best.0 == 0 {
                break;
            }
        }
        let mut all = ByType { entries: vec![free; len].into(), turn: best.1 };
        for column in columns {
            if let Some(type_id) = column.info().type_id
                && let Err(index) = all.search(type_id)
            {
                all.entries[index] = (type_id, column.id);
            }
        }
        all
    }

    #[inline(always)]
    pub(crate) fn get(&self, type_id: TypeId) -> Option<ColumnId> {
        self.search(type_id).ok()
    }

    /// The column, or else the index of the entry that it would have.
    #[inline(always)]
    fn search(&self, type_id: TypeId) -> Result<ColumnId, usize> {
        let mut index: usize = hash_of(type_id).rotate_right(self.turn) as usize;
        loop {
            index &= self.entries.len() - 1;
            match self.entries[index] {
                (found, column) if found == type_id => return Ok(column),
                (found, _) if found == TypeId::of::<Free>() => return Err(index),
                _ => index += 1,
            }
        }
    }
}

/// Two bits for each of some types.
#[derive(Clone, Copy)]
pub(crate) struct Sketch(u128);

impl Sketch {
    pub(crate) fn of(types: impl Iterator<Item = TypeId>) -> Sketch {
        let bits = |hash: u64| 1 << (hash % 128) | 1 << (hash / 128 % 128);
        Sketch(types.map(hash_of).fold(0, |all, hash| all | bits(hash)))
    }

    /// It does if it has all the other's types, and seldom otherwise.
    #[inline]
    pub(super) fn covers(self, other: Sketch) -> bool {
        self.0 & other.0 == other.0
    }
}

/// For a type that is known, it is a constant.
#[inline(always)]
pub(crate) fn hash_of(type_id: TypeId) -> u64 {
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
