//! The JSON format, as `docs/formats.md` specifies it.

mod read;
mod write;

pub(super) use read::read;
