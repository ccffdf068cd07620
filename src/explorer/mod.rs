//! A page in the browser that shows a running world: where its time goes, its tables, its entities and a map of them.
//!
//! ```no_run
//! # use harrow_ecs::{explorer::Explorer, prelude::*};
//! # let mut world = World::new();
//! let mut schedule = Schedule::builder().build(&mut world)?;
//! Explorer::open(0)?.attach(&mut schedule); // prints the page's address
//! loop {
//!     schedule.run(&mut world, std::time::Duration::from_millis(16));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A thread of its own speaks HTTP, and never touches the world. It queues the page's questions, which the schedule
//! answers before its next frame.

#![forbid(unsafe_code)]

mod ask;
mod clock;
mod entities;
mod guard;
mod handle;
mod map;
mod overview;
mod server;
mod session;

pub use handle::Explorer;
