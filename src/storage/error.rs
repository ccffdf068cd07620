//! What can go wrong in a correct program.

#![forbid(unsafe_code)]

use std::{fmt, io};

use harrow_kernels::LevelError;

use super::Entity;
use crate::memory::Exhausted;

/// Why a world refused an operation. The world is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The entity is dead.
    #[error("entity {0} is not alive: it was despawned, or this world never made it")]
    NoSuchEntity(Entity),
    /// The entity lacks a component.
    #[error("entity {entity} has no `{component}`; insert one first")]
    MissingComponent { entity: Entity, component: &'static str },
    /// A bundle names one type twice.
    #[error("`{component}` is in the bundle twice; an entity holds one of each type")]
    DuplicateComponent { component: &'static str },
    /// The columns of a batch differ in length.
    #[error("the column of `{component}` has {len} values, but the first column has {expected}")]
    UnevenColumns { component: &'static str, len: usize, expected: usize },
    /// A world has 2³² − 1 slots.
    #[error("can't spawn {requested} entities: this world has ids left for {available}")]
    TooManyEntities { requested: usize, available: usize },
    /// A table holds 16,384 slabs, which is about 32 GiB.
    #[error(
        "a table can't grow past {rows} rows of this size; spread the entities over more archetypes"
    )]
    TableFull { rows: usize },
    /// The slabs would pass [`Config::memory_limit`](crate::Config::memory_limit).
    #[error(
        "{bytes} more bytes would pass the world's memory limit of {limit}; despawn and shrink, or raise the limit"
    )]
    MemoryLimit { bytes: usize, limit: usize },
    /// The system gave no memory.
    #[error("the system refused {bytes} bytes ({cause}); free some memory, or ask for less")]
    OutOfMemory { bytes: usize, cause: io::ErrorKind },
    /// A setting is out of range.
    #[error("`{setting}` is {value}, but must be from {least} to {most}")]
    BadConfig { setting: &'static str, value: usize, least: usize, most: usize },
    /// The level can't be used.
    #[error(transparent)]
    Level(#[from] LevelError),
}

impl Error {
    pub(super) fn heap_is_full<T>(count: usize) -> Error {
        Error::OutOfMemory {
            bytes: count.saturating_mul(size_of::<T>()),
            cause: io::ErrorKind::OutOfMemory,
        }
    }

    pub(super) fn exhausted(why: Exhausted) -> Error {
        match why {
            Exhausted::Limit { bytes, limit } => Error::MemoryLimit { bytes, limit },
            Exhausted::System { bytes, cause } => Error::OutOfMemory { bytes, cause: cause.kind() },
        }
    }
}

/// An [`Error`] with the value that the call had in hand, so that nothing is lost. `?` turns it into
/// the plain error.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let refused = world.insert(Entity::DANGLING, String::from("Ada")).unwrap_err();
/// assert_eq!(refused.value, "Ada");
/// ```
#[non_exhaustive]
pub struct Refused<T> {
    /// What went wrong.
    pub error: Error,
    /// What the call gives back.
    pub value: T,
}

impl<T> fmt::Debug for Refused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Refused").field("error", &self.error).finish_non_exhaustive()
    }
}

impl<T> fmt::Display for Refused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.error.fmt(f)
    }
}

impl<T> std::error::Error for Refused<T> {}

impl<T> From<Refused<T>> for Error {
    fn from(refused: Refused<T>) -> Error {
        refused.error
    }
}

/// As `?`, but the error gives `$value` back.
macro_rules! or_refuse {
    ($result:expr, $value:expr) => {
        match $result {
            Ok(success) => success,
            Err(error) => return Err(Refused { error, value: $value }),
        }
    };
}
pub(super) use or_refuse;
