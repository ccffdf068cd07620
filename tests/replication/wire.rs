//! The framing of the protocol, written down a second time so that tests can read and forge it.

use harrow_ecs::replicate::Viewer;

use crate::types::{Ask, new_world};

pub const HELLO: u8 = 1;
pub const ACK: u8 = 2;
pub const REQUEST: u8 = 3;
pub const BYE: u8 = 16;
pub const TICK: u8 = 18;
pub const PIECE: u8 = 22;
/// These two are of the handshake over TCP.
pub const UNLISTED: u8 = 3;
pub const CHALLENGE: u8 = 17;
pub const HEADER: usize = 5;

pub fn frame(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind], &(body.len() as u32).to_le_bytes()[..], body].concat()
}

/// The kind and the body of each whole frame.
pub fn frames(mut bytes: &[u8]) -> Vec<(u8, Vec<u8>)> {
    let mut all = Vec::new();
    while let Some((&[kind, len @ ..], rest)) = bytes.split_first_chunk::<HEADER>()
        && let Some((body, rest)) = rest.split_at_checked(u32::from_le_bytes(len) as usize)
    {
        all.push((kind, body.to_vec()));
        bytes = rest;
    }
    all
}

pub fn kinds(bytes: &[u8]) -> Vec<u8> {
    frames(bytes).into_iter().map(|(kind, _)| kind).collect()
}

/// The greeting of a real viewer.
pub fn hello(token: &str) -> Vec<u8> {
    let mut all = Vec::new();
    Viewer::<Ask>::new(&mut new_world(0), token).send(|bytes| {
        all.extend_from_slice(bytes);
        bytes.len()
    });
    all
}

pub fn contains(bytes: &[u8], part: impl AsRef<[u8]>) -> bool {
    bytes.windows(part.as_ref().len()).any(|window| window == part.as_ref())
}
