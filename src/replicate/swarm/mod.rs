//! Viewers that pass blobs to each other. It does no I/O.
//!
//! The host's [`Tracker`] pairs viewers who see a blob that one of them lacks, gives each pair a secret, and
//! says which blobs may cross their [`Link`]. It sends out each piece once. Each viewer's [`Mesh`] fetches the
//! rest from its mates, rarest first, and reports each piece. A viewer that its mates serve badly is served by
//! the host again, so nothing depends on what another viewer says or does.

mod fallback;
mod hosting;
mod link;
mod member;
mod mesh;
mod pace;
mod pair;
mod scope;
mod tracker;

pub use link::Link;
pub(super) use member::Member;
pub(super) use mesh::Mesh;
#[cfg(not(target_family = "wasm"))]
pub(super) use scope::{FIRST_PORT, Scope};
pub(super) use tracker::Tracker;
