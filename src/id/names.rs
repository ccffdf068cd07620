//! The ids of components, and those of entities in other worlds.

use std::fmt;

/// A name for an entity that means the same in other worlds: 128 random bits, written as 32 hex digits.
/// [`World::assign_stable_id`](crate::World::assign_stable_id) has an example.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StableId([u64; 2]);

impl StableId {
    /// The id with these bits, such as those of a UUID.
    pub const fn from_bits(bits: u128) -> StableId {
        StableId([(bits >> 64) as u64, bits as u64])
    }

    /// Its bits.
    pub const fn to_bits(self) -> u128 {
        (self.0[0] as u128) << 64 | self.0[1] as u128
    }
}

impl fmt::Display for StableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.to_bits())
    }
}

impl fmt::Debug for StableId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A component's number in one world. They count up in the order of registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(pub(crate) u32);

impl ComponentId {
    /// Its place among the [components](crate::World::components) of its world.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
