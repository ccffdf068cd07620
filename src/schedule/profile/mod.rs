//! Where the time of the last frames went.

#![forbid(unsafe_code)]

mod advice;
mod figures;
mod gather;
pub(super) mod history;
mod print;
pub(super) mod track;

pub use figures::{FrameProfile, Profile, Span, SystemProfile};
