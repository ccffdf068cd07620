//! Looking into a running world: profiles, fields as text, pausing, and the explorer's server. Its page is tested in
//! a browser, by `tests/page`.
#![cfg(all(feature = "explorer", feature = "glam", feature = "threads"))]

mod answers;
mod client;
mod fields;
mod pausing;
mod profiles;
mod refusals;
