//! The kernel driver, and what a kernel's parameters become.
//!
//! `#[kernel]` passes its terms, lookups and outputs as nested pairs, `(a, (b, ()))`.

mod actions;
mod ahead;
mod bound;
pub(crate) mod compare;
mod drive;
mod granted;
mod later;
mod log;
mod lookups;
pub(crate) mod mismatch;
mod outputs;
mod pace;
mod packed;
mod params;
pub(crate) mod route;
mod routed;
mod run;
pub(crate) mod terms;
mod values;

pub use actions::ActLanes;
pub use bound::{Kernel, Open, bind};
pub use drive::{Out, Work, drive};
pub use log::{Arena, Log};
pub use lookups::{LookupLanes, Lookups};
pub use outputs::{Acting, Extracting};
pub use params::{LazyLanes, OptionLanes};
pub use route::{NoRoutes, Route, Uniform};
