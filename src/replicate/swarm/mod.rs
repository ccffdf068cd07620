//! Blobs on their way to viewers.

mod tracker;

pub(super) use tracker::Tracker;
