//! Carries a host and its viewers over TCP, each in an encrypted channel. No call here waits for the network.

mod crowd;
mod dialer;
mod links;
mod listener;
mod socket;

pub use dialer::Dialer;
pub use listener::Listener;
