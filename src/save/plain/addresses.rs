//! IP addresses in columns that were written in bulk, as older files have them.
//!
//! There an address is its bytes, and nothing says that it is one. Where serde reads ahead, an address
//! takes only its text.

use std::net::IpAddr;

use crate::save::error::Problem;
use crate::save::value::{Node, Value};

/// The most lists of a row that are tried as addresses.
const MOST: usize = 8;

/// Whether a type wanted an address and got something else. Serde says so only in words.
pub(super) fn is_about_one(problem: &Problem) -> bool {
    let message = problem.to_string();
    ["IP address", "IPv4 address", "IPv6 address"].iter().any(|end| message.ends_with(end))
}

/// The row with each choice of its lists of 4 or 16 bytes as text. `shape` is that of its column.
pub(super) fn with_addresses(shape: &Node, row: &Node) -> impl Iterator<Item = Node> {
    let respell = |mut choice: u32| {
        let (mut row, mut count) = (row.clone(), 0);
        each_address(shape, &mut row, &mut |node, address| {
            if choice & 1 == 1 {
                *node = Node::text(address.to_string());
            }
            (choice, count) = (choice >> 1, count + 1);
        });
        (row, count)
    };
    (1..1 << respell(0).1.min(MOST)).map(move |choice| respell(choice).0)
}

fn each_address(shape: &Node, node: &mut Node, found: &mut dyn FnMut(&mut Node, IpAddr)) {
    match (&shape.value, &mut node.value) {
        (Value::List(shapes), _) if shapes.iter().all(|it| it.key() == Some("u8")) => {
            let reading = Default::default();
            let short = node.read_part::<[u8; 4]>(&reading).map(IpAddr::from);
            if let Ok(address) =
                short.or_else(|_| node.read_part::<[u8; 16]>(&reading).map(IpAddr::from))
            {
                found(node, address);
            }
        }
        (Value::List(shapes), Value::List(members)) => {
            shapes.iter().zip(members).for_each(|(shape, it)| each_address(shape, it, found));
        }
        (Value::Map(shapes), Value::Map(fields)) => {
            shapes
                .iter()
                .zip(fields)
                .for_each(|(shape, it)| each_address(&shape.1, &mut it.1, found));
        }
        _ => {}
    }
}
