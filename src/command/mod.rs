//! Changes that wait: command buffers, observers and events.
//!
//! ```
//! use harrow_ecs::prelude::*;
//!
//! #[derive(Component)]
//! struct Owner(Entity);
//!
//! let mut world = World::new();
//! let mut buffer = CommandBuffer::new();
//! let mut commands = buffer.record()?;
//! let knight = commands.spawn("knight");
//! let sword = commands.spawn(("sword", Owner(knight)));
//! commands.despawn(Entity::DANGLING);
//!
//! let playback = buffer.play(&mut world)?;
//! let sword = playback.resolve(sword).unwrap();
//! assert_eq!(Some(world.get::<Owner>(sword)?.0), playback.resolve(knight));
//! assert_eq!(playback.skipped()[0].command, "despawn");
//! # Ok::<(), harrow_ecs::Error>(())
//! ```

mod buffer;
mod commands;
mod entity;
mod events;
pub(crate) mod failure;
pub(crate) mod list;
mod observers;
mod placeholders;
mod play;
mod playback;
pub(crate) mod queue;
mod stretch;
mod subject;
pub(crate) mod unread;

pub use buffer::{CommandBuffer, Replay};
pub use commands::Commands;
pub use entity::EntityCommands;
pub use events::{EventCursor, EventReader, EventWriter};
pub use failure::Failure;
pub use observers::ObserverId;
pub use playback::{Playback, Skipped};
pub(crate) use subject::Aimed;
pub use subject::{All, Subject, all};
