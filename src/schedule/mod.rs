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
//! let mut schedule = Schedule::builder()
//!     .add(Phase::SIMULATION, System::kernel("burn", burn))
//!     .add(Phase::SIMULATION, System::new("explode", explode))
//!     .build(&mut world)?;
//! schedule.run(&mut world, Duration::from_secs(1));
//! assert_eq!((world.resource::<Bangs>()?.0, world.len()), (1, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub(crate) mod access;
mod apart;
mod bodies;
mod builder;
mod clocks;
mod error;
mod execute;
mod explain;
mod frame;
mod function;
mod fusion;
mod identity;
mod leftovers;
mod mailbox;
mod order;
pub(crate) mod params;
mod phase;
mod plan;
mod roster;
mod runnable;
#[cfg(feature = "save")]
pub(crate) mod saved;
mod state;
mod stopwatch;
mod system;
mod time;
mod timing;
pub(crate) mod upkeep;

pub use builder::ScheduleBuilder;
pub use error::ScheduleError;
pub use frame::Schedule;
pub use params::{Local, Param, Producer, Producers, Res, ResMut};
use phase::Label;
pub use phase::{Phase, SyncPoint};
pub use state::State;
pub use system::System;
pub use time::Time;
