//! What has changed and when: the clock, who watches it, and the marks that follow rows.

mod carry;
mod clock;
mod history;
mod removals;

pub(crate) use carry::*;
pub(crate) use clock::*;
pub(crate) use history::*;
pub use removals::*;
