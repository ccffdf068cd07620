//! What every later folder uses: errors, the config, held panics, collections and tuples.

mod bits;
mod collections;
mod config;
mod error;
mod unwind;

pub(crate) use bits::*;
pub(crate) use collections::*;
pub use config::*;
pub use error::*;
pub use unwind::*;
