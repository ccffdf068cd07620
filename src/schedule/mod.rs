//! Systems, and running them in order. Threads and fusion never change the result.
//!
//! ```
//! use std::time::Duration;
//!
//! use harrow_ecs::prelude::*;
//!
//! #[derive(Component, Lanes, Clone, Copy)]
//! struct Fuse(f32);
//! struct Bangs(u32);
//!
//! #[kernel]
//! fn burn(fuse: &mut Fuse, #[uniform] time: Res<Time>) {
//!     fuse.0 -= time.delta_secs();
//! }
//!
//! fn explode(fuses: Query<(Entity, &Fuse)>, mut bangs: ResMut<Bangs>, mut commands: Commands) {
//!     for (entity, _) in fuses.iter().filter(|(_, fuse)| fuse.0 <= 0.0) {
//!         bangs.0 += 1;
//!         commands.despawn(entity);
//!     }
//! }
//!
//! let mut world = World::new();
//! world.insert_resource(Bangs(0));
//! world.spawn_batch([Fuse(0.5), Fuse(9.0)])?;
//! let mut schedule = Schedule::builder().add(Phase::SIMULATION, (burn, explode)).build(&mut world)?;
//! schedule.run(&mut world, Duration::from_secs(1));
//! assert_eq!((world.resource::<Bangs>()?.0, world.len()), (1, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod access;
mod apart;
pub(crate) mod arguments;
mod blend;
mod bodies;
mod builder;
mod clocks;
mod convert;
mod error;
mod execute;
mod explain;
mod frame;
mod function;
mod fusion;
mod groups;
mod identity;
mod kinds;
mod leftovers;
mod mailbox;
mod naming;
mod order;
mod outcome;
mod pace;
pub(crate) mod params;
mod phase;
mod plan;
mod plugin;
mod preparations;
#[cfg(feature = "inspect")]
mod profile;
mod roster;
mod runnable;
#[cfg(feature = "save")]
pub(crate) mod saved;
mod state;
mod stopwatch;
mod system;
mod time;
mod timer;
mod timing;
mod tray;
pub(crate) mod upkeep;

pub use arguments::Where;
pub use blend::{Blend, Previous};
pub use builder::ScheduleBuilder;
pub use convert::{Configure, IntoSystem};
pub use error::ScheduleError;
pub use frame::Schedule;
pub use harrow_macros::Blend;
pub use outcome::Fallible;
pub use params::{Local, Param, Producer, Producers, Res, ResMut};
use phase::Label;
pub use phase::{Phase, SyncPoint, SystemSet};
pub use plugin::Plugin;
#[cfg(feature = "inspect")]
pub use profile::{FrameProfile, Profile, Span, SystemProfile};
pub use state::{DespawnOnExit, State};
pub use system::System;
pub use time::Time;
pub use timer::{Timer, TimerLanes};
