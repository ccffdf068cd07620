//! What every later folder uses: errors, the config, held panics, collections and macros.

mod bits;
mod collections;
mod config;
mod error;
mod hint;
mod macros;
mod names;
mod unwind;

pub(crate) use bits::*;
pub(crate) use collections::*;
pub use config::*;
pub use error::*;
pub(crate) use hint::{HAS_CLOCK, seldom};
pub(crate) use macros::{debug, forward};
pub(crate) use names::short_name;
pub use unwind::*;
