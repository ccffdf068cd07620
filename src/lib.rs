#![doc = include_str!("../README.md")]

extern crate self as harrow_ecs;

mod base;
mod change;
mod chunk;
pub mod command;
mod component;
mod edit;
mod entity;
#[cfg(all(feature = "explorer", not(target_family = "wasm")))]
pub mod explorer;
mod graph;
mod id;
mod memory;
pub mod query;
pub mod relation;
#[cfg(feature = "replicate")]
pub mod replicate;
#[cfg(feature = "save")]
pub mod save;
pub mod schedule;
mod snapshot;
pub mod spatial;
pub mod storage;
mod table;
pub mod testing;
pub mod transfer;
mod world;

pub use command::{CommandBuffer, Commands, EventReader, EventWriter};
/// The version of glam whose types have lanes.
#[cfg(feature = "glam")]
pub use glam;
#[cfg(feature = "pulp")]
pub use harrow_kernels::pulp;
#[cfg(feature = "rand_core")]
pub use harrow_kernels::rand_core;
pub use harrow_macros::{Bundle, Component, MapEntities, Params, Terms, kernel};
pub use memory::{PageKind, Pages, Scratch, ScratchList};
pub use query::{Kernel, Lookup, PreparedQuery, Query};
pub use schedule::{Schedule, System};
pub use storage::{
    Bundle, Component, ComponentId, Config, Entity, EntityLanes, Error, MapEntities, Mut, Mutable,
    Ref, Refused, StableId,
};
pub use world::{
    Cursor, EntityHandle, EntityMut, EntityRef, Name, On, PageReport, Report, TableReport,
    Unspawned, World,
};

/// Levels, lanes, maths and random numbers: all of `harrow-kernels`.
pub mod kernels {
    pub use harrow_kernels::*;
    // These name this crate in the code that they generate, and hide their namesakes above.
    pub use harrow_macros::{Lanes, dispatch, helper};
}

/// What most programs need.
pub mod prelude {
    pub use crate::kernels::random::Stream;
    pub use crate::kernels::{Active, F32, F64, I32, I64, Lanes, Mask, Simd, U32, U64, helper};
    pub use crate::query::{Added, AnyOf, ByValue, Changed, Disabled, Enabled, Or, With, Without};
    pub use crate::relation::{ChildOf, Family, OfParent, Relations, WithTarget, WithoutTarget};
    #[cfg(feature = "glam")]
    pub use crate::relation::{Transform, WorldTransform};
    pub use crate::schedule::{
        Blend, Configure, DespawnOnExit, Fallible, IntoSystem, Local, Phase, Plugin, Previous, Res,
        ResMut, ScheduleBuilder, State, SystemSet, Time, Timer, Where,
    };
    pub use crate::spatial::{Near, Neighbour, Place};
    pub use crate::{
        Bundle, CommandBuffer, Commands, Component, Config, Entity, EventReader, EventWriter,
        Lookup, Mut, Name, On, Params, Query, Schedule, System, Terms, World, kernel,
    };
}

/// What the macros need. It is not part of the API and may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::base::{Error, Unwind};
    pub use crate::chunk::{Index, RawChunk};
    pub use crate::component::{
        Abilities, ComponentInfo, Components, Lacking, Requirements, Row, SharedValue,
        SharedValues, Turn,
    };
    pub use crate::edit::{Part, Parts, Store};
    pub use crate::entity::Address;
    pub use crate::id::{Entity, Field, Inside, NoEntities, ThroughLanes};
    pub use crate::query::access::Access;
    pub use crate::query::condition::Condition;
    pub use crate::query::kernel::{
        Acting, Arena, Extracting, Log, NoRoutes, Open, Out, Uniform, Work, bind, drive,
    };
    pub use crate::query::terms::{Fetch, NeverWrites, Visit};
    pub use crate::schedule::access::Setup;
    pub use crate::schedule::arguments::{Argument, OfEntity};
    pub use crate::schedule::params::{Moment, Provide};
    pub use crate::table::Table;
}

/// Runs the code in the manual.
#[cfg(doctest)]
#[cfg_attr(feature = "explorer", doc = include_str!("../docs/getting-started.md"))]
#[doc = include_str!("../docs/kernels.md")]
#[doc = include_str!("../docs/maths.md")]
#[doc = include_str!("../docs/lanes.md")]
#[cfg_attr(feature = "pulp", doc = include_str!("../docs/simd.md"))]
#[doc = include_str!("../docs/queries.md")]
#[doc = include_str!("../docs/neighbours.md")]
#[doc = include_str!("../docs/skipping.md")]
#[doc = include_str!("../docs/commands.md")]
#[doc = include_str!("../docs/entities.md")]
#[doc = include_str!("../docs/systems.md")]
#[doc = include_str!("../docs/schedule.md")]
#[doc = include_str!("../docs/relations.md")]
#[cfg_attr(feature = "save", doc = include_str!("../docs/saves.md"))]
#[cfg_attr(feature = "replicate", doc = include_str!("../docs/replication.md"))]
#[cfg_attr(feature = "replicate", doc = include_str!("../docs/blobs.md"))]
#[cfg_attr(feature = "explorer", doc = include_str!("../docs/explorer.md"))]
#[doc = include_str!("../docs/storage.md")]
#[doc = include_str!("../docs/determinism.md")]
struct Manual;
