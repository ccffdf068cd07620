//! What can go wrong in a correct program.

#![forbid(unsafe_code)]

use std::borrow::Cow;
use std::{fmt, io};

use harrow_kernels::LevelError;

use super::macros::debug;
use super::names::short_name;
use crate::id::{ComponentId, Entity, StableId};
use crate::memory::Exhausted;

/// Why a world refused an operation. The world is as it was.
///
/// A later release may add variants, here and in the other errors, but no fields to a variant.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The entity is dead.
    #[error("entity {0} is not alive: it was despawned, or this world never made it")]
    NoSuchEntity(Entity),
    /// The entity lacks a component.
    #[error("entity {entity} has no `{component}`; insert one first")]
    MissingComponent { entity: Entity, component: Cow<'static, str> },
    /// A bundle names one type twice.
    #[error("`{component}` is in the bundle twice; an entity holds one of each type")]
    DuplicateComponent { component: Cow<'static, str> },
    /// The entity is alive, but a query leaves it out.
    #[error(
        "entity {entity} doesn't match the query for `{terms}`: it lacks a component, or fails a filter"
    )]
    NoMatch { entity: Entity, terms: &'static str },
    /// One entity was asked for twice at once.
    #[error("entity {0} is listed twice; it can be borrowed only once at a time")]
    DuplicateEntity(Entity),
    /// A query was to match just one entity.
    #[error("the query for `{terms}` matches {count} entities, not one")]
    NotSingle { terms: &'static str, count: usize },
    /// The world has no resource of this type.
    #[error("there is no resource `{resource}`; insert one first")]
    MissingResource { resource: &'static str },
    /// The id is not one of this world's.
    #[error("{0:?} is not registered in this world; an id belongs to the world that gave it")]
    NoSuchComponent(ComponentId),
    /// No type has this size and alignment.
    #[error(
        "`{name}` can't have size {size} and alignment {align}: the alignment must be a power of two up to 2 MiB, and the size a multiple of it"
    )]
    BadLayout { name: String, size: usize, align: usize },
    /// Another component has this name, and is a Rust type or has another layout.
    #[error(
        "the name `{name}` is taken by another component, of size {size} and alignment {align}; choose another"
    )]
    NameTaken { name: String, size: usize, align: usize },
    /// Some bytes are not one value of a component.
    #[error("a `{component}` is {size} bytes, but {given} were given")]
    WrongSize { component: Cow<'static, str>, size: usize, given: usize },
    /// The world knows of no `Clone` for a component.
    #[error(
        "`{component}` can't be cloned; derive `Clone` or, if it is generic, call `World::register_clone`"
    )]
    NotClone { component: Cow<'static, str> },
    /// The world knows of no `Default` for a component.
    #[error(
        "`{component}` has no default; derive `Default` or, if it is generic, call `World::register_default`"
    )]
    NoDefault { component: Cow<'static, str> },
    /// A component has no view as bytes.
    #[error(
        "`{component}` can't be used as bytes; it must not be shared, and must derive `bytemuck::Pod` or, if it is generic, be given to `World::register_pod`"
    )]
    NotPod { component: Cow<'static, str> },
    /// A component has no scalar field with this path.
    #[error(
        "`{component}` has no field `{field}`; `ComponentInfo::fields` lists those of a component with lanes"
    )]
    NoSuchField { component: Cow<'static, str>, field: String },
    /// Some text is not a value of a field, which is given after its component's name.
    #[error("`{field}` must be {wanted}")]
    BadField { field: String, wanted: String },
    /// A runtime query names one component twice.
    #[error("the query fetches `{component}` twice; keep one term for it")]
    DuplicateTerm { component: Cow<'static, str> },
    /// A byte column was fetched only to be read.
    #[error(
        "`{component}` was fetched to be read; use `RuntimeTerm::Write`, and `chunks` in place of `chunks_ref`"
    )]
    ReadOnlyColumn { component: Cow<'static, str> },
    /// A split column is not one slice.
    #[error(
        "`{component}` is split, so it has a slice for each field; use `fields` or `fields_mut`"
    )]
    SplitColumn { component: Cow<'static, str> },
    /// The matches don't fit the caller's buffer, which holds the first of them.
    #[error("the buffer has room for {capacity} values, but {needed} were extracted")]
    BufferTooSmall { needed: usize, capacity: usize },
    /// The columns of a batch differ in length.
    #[error("the column of `{component}` has {len} values, but the first column has {expected}")]
    UnevenColumns { component: Cow<'static, str>, len: usize, expected: usize },
    /// An entity would be its own ancestor.
    #[error(
        "{child} can't go below {parent} in `{}`, because it would be its own ancestor; choose a parent that is neither it nor below it",
        short_name(relation)
    )]
    Cycle { child: Entity, parent: Entity, relation: Cow<'static, str> },
    /// A symmetric relation was given one entity twice.
    #[error(
        "`{}` is symmetric, so it can't link {entity} to itself; give two entities",
        short_name(relation)
    )]
    LinkToSelf { entity: Entity, relation: Cow<'static, str> },
    /// No transform keeps an entity where it is.
    #[error(
        "no transform keeps {child} in place, since its old or its new parent has a scale of zero, or a transform is not finite; use `set_parent`"
    )]
    Flattened { child: Entity },
    /// A place among some children is past their end.
    #[error(
        "{parent} has {len} other children, so there is no place {index}; give one from 0 to {len}"
    )]
    ChildIndex { parent: Entity, index: usize, len: usize },
    /// A new order is not of just the children that there are.
    #[error(
        "the new order of the children of {parent} is wrong about {child}; list each child once, and nothing else"
    )]
    NotTheChildren { parent: Entity, child: Entity },
    /// An id is not that of one of an entity's instances.
    #[error(
        "entity {owner} has no `{component}` with the id {id}; it was removed, or is another's"
    )]
    NoSuchInstance { owner: Entity, id: Entity, component: Cow<'static, str> },
    /// A kind of relation holds 2³¹ − 1 edges.
    #[error("`{relation}` has no room for more edges; spread them over more kinds")]
    TooManyEdges { relation: Cow<'static, str> },
    /// Another entity has the stable id.
    #[error("entity {holder} has the stable id {id} already; give each entity its own")]
    StableIdTaken { id: StableId, holder: Entity },
    /// The world's schema has no name for a component.
    #[error("the world's schema has no name for `{component}`; declare it with `Type::component`")]
    Unnamed { component: Cow<'static, str> },
    /// Some text is not a stable id.
    #[error("{text:?} is not a stable id; one is 32 hex digits")]
    BadStableId { text: String },
    /// A buffer for a single playback was played again.
    #[error("this command buffer has been played; clear it, or make it with `Replay::Many`")]
    AlreadyPlayed,
    /// A buffer was recorded into after its playback.
    #[error("this command buffer has been played, so it takes no more commands; clear it first")]
    RecordedAfterPlayback,
    /// The commands of observers kept triggering observers. Those that were left were dropped.
    #[error(
        "observers triggered one another {depth} times over, and were stopped: {observers:?}; break the cycle"
    )]
    ObserverLoop { depth: usize, observers: Vec<String> },
    /// A background job panicked while it held its producer.
    #[error(
        "a job panicked before it had finished with its producer, so none of its commands is played"
    )]
    ProducerPanicked,
    /// Too many events or removals waited for a system whose condition is false.
    #[error(
        "over {limit} {what} waited behind a `run_if` that stays false, so the oldest {lost} were dropped; use `in_state`, which lets them pass, or test the condition inside the system"
    )]
    Backlog { what: String, limit: usize, lost: usize },
    /// A clone holds an id that only serde reaches, in a value that serde can't write and read again.
    #[error(
        "can't replace the ids in a clone's `{component}` ({cause}); derive `MapEntities` for the types in it"
    )]
    NotRemapped { component: &'static str, cause: String },
    /// The thread's float mode changed in the middle of a frame.
    #[error(
        "a system set its thread to flush subnormals, or to round another way, so the systems after it gave other bits; call such code from an exclusive system, or outside the schedule"
    )]
    FloatModeChanged,
    /// The system gave no random bytes.
    #[error("can't draw a seed ({cause}); give one with `Config::seed`")]
    NoEntropy { cause: String },
    /// The system gave no threads.
    #[error("can't start {count} threads ({cause}); ask for fewer")]
    NoThreads { count: usize, cause: String },
    /// A world has 2³² − 1 slots, and 2³² rows in all its slabs.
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

/// The message, since `unwrap` and a `?` in `main` print this form.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    pub(crate) fn missing<T>(entity: Entity) -> Error {
        Error::MissingComponent { entity, component: std::any::type_name::<T>().into() }
    }

    pub(crate) fn heap_is_full<T>(count: usize) -> Error {
        Error::OutOfMemory {
            bytes: count.saturating_mul(size_of::<T>()),
            cause: io::ErrorKind::OutOfMemory,
        }
    }

    pub(crate) fn exhausted(why: Exhausted) -> Error {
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

debug!([T] Refused<T>, |it| error: it.error);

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
pub(crate) use or_refuse;
