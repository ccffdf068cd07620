//! The chunk API, raw and safe. Every later folder reads and writes values in place only through it.

mod bits;
mod bytes;
mod column;
mod finder;
mod item;
mod marks;
mod padded;
mod prefetch;
mod raw;
mod safe;

pub use bits::*;
pub use bytes::*;
pub use column::*;
pub use finder::*;
pub use item::*;
pub use marks::*;
pub use padded::*;
pub(crate) use prefetch::*;
pub use raw::*;
pub use safe::*;
