//! A host shows each viewer its part of a world, live.
//!
//! [`Host`] and [`Viewer`] take bytes in and give bytes out, so any reliable, ordered stream can carry them.
//! [`Listener`] and [`Dialer`] do that over TCP, and encrypt it. WebAssembly lacks those two.
//!
//! ```
//! use std::time::Duration;
//!
//! use harrow_ecs::prelude::*;
//! use harrow_ecs::replicate::{Audience, Host, Viewer};
//! use harrow_ecs::save::{Schema, Type};
//!
//! let schema = Schema::new().with(Type::<String>::component("name").synced(true));
//! let (mut truth, mut copy) = (World::new(), World::new());
//! truth.set_schema(&schema)?;
//! copy.set_schema(&schema)?;
//! truth.spawn(String::from("innkeeper"));
//! let dragon = truth.spawn(String::from("dragon"));
//! truth.hide(dragon, Audience::all())?;
//!
//! let mut host: Host = Host::new(&mut truth);
//! host.invite("ada", "a long secret");
//! let mut viewer: Viewer = Viewer::new(&mut copy, "a long secret");
//! let connection = host.connect();
//! viewer.send(|bytes| host.receive(connection, bytes));
//! host.update(&mut truth, Duration::ZERO);
//! host.send(connection, |bytes| viewer.receive(bytes));
//! viewer.update(&mut copy, Duration::ZERO);
//! assert_eq!(copy.query_ref::<&String>().single()?, "innkeeper");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
// Some of the core is there only for TCP.
#![cfg_attr(target_family = "wasm", allow(dead_code))]

mod advance;
mod alias;
mod apply;
mod blob;
mod brief;
mod changes;
#[cfg(not(target_family = "wasm"))]
mod channel;
mod column;
mod delta;
mod drawing;
mod error;
mod frame;
mod held;
mod host;
mod interest;
mod layout;
mod ledger;
mod limits;
mod lists;
mod patch;
mod payload;
mod peer;
mod pieces;
mod record;
mod repair;
mod replica;
mod request;
mod secret;
mod session;
mod sessions;
mod shadow;
mod sight;
mod slots;
mod smooth;
mod swarm;
mod sweep;
mod synced;
mod tables;
#[cfg(not(target_family = "wasm"))]
mod tcp;
mod tick;
mod upload;
mod view;
mod viewer;
mod visibility;
mod window;

pub use blob::{BlobId, Blobs, Progress};
pub use error::NetError;
pub use host::{Host, HostEvent, ViewerInfo};
pub use interest::Interest;
pub use limits::Limits;
pub use peer::Connection;
pub use swarm::Link;
#[cfg(not(target_family = "wasm"))]
pub use tcp::{Dialer, Listener};
pub use viewer::{RequestId, Viewer, ViewerEvent};

pub use crate::save::hidden::{Audience, Hidden};
