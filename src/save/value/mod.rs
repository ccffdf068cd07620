//! Any serde value as a tree, which is what JSON and the binary format have in common.
//!
//! A tree from a value is canonical: all NaNs are one, and hash maps and sets are sorted. So equal values
//! give equal text, equal bytes and equal checksums. One from JSON knows its lines.

mod bytes;
mod node;
mod parse;
mod print;
mod read;
mod settle;
mod syntax;
mod unknown;
mod write;

pub(super) use node::{MOST_DEPTH, SERDES_OWN, f32_bits, f64_bits};
use node::{MOST_TREE_DEPTH, repeated_key};
pub(crate) use node::{Node, Value};
pub(crate) use parse::Unparsed;
pub(super) use print::print_object;
pub(crate) use read::Reading;
