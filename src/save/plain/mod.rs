//! Columns in bulk, for types that are always the same scalars in the same order.
//!
//! A column is its *shape* once, and then each row's scalars, packed and little-endian. The shape is a
//! tree like the value's, with the name of each scalar in its place. It comes from serde, so the bytes
//! depend on no layout or target; and where the type has changed since, it turns a row into a tree.

mod pack;
mod unpack;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Problem;
use super::value::{Node, Value};
use super::wire::Input;
pub(super) use pack::pack;
pub(super) use unpack::unpack;

/// The most parts of a shape.
const MOST_PARTS: usize = 1024;

/// A value is not as its shape says. The slower way through a tree says why.
#[derive(Debug)]
pub(crate) struct Misfit;

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it is not plain data")
    }
}

impl std::error::Error for Misfit {}

impl serde::ser::Error for Misfit {
    fn custom<T: fmt::Display>(_: T) -> Misfit {
        Misfit
    }
}

impl serde::de::Error for Misfit {
    fn custom<T: fmt::Display>(_: T) -> Misfit {
        Misfit
    }
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Shape {
    pub(crate) tree: Node,
    /// The bytes of a row.
    pub(super) size: usize,
}

impl Shape {
    /// That of `T`, if it is plain: it reads a made-up value, and writes back the same bytes.
    pub(super) fn of<T: Serialize + DeserializeOwned>() -> Option<Shape> {
        let (value, tree, bytes): (T, Node, Vec<u8>) = unpack::trace()?;
        let mut written: Vec<u8> = vec![0; bytes.len()];
        pack(&value, &mut written).ok()?;
        Shape::new(tree).ok().filter(|_: &Shape| written == bytes)
    }

    /// That of a runtime component.
    pub(super) fn bytes(size: usize) -> Shape {
        Shape { tree: Value::Unsigned(size as u64).into(), size }
    }

    pub(super) fn new(tree: Node) -> Result<Shape, Problem> {
        let mut parts: usize = 0;
        match measure(&tree, &mut parts) {
            Some(size) if parts <= MOST_PARTS => Ok(Shape { tree, size }),
            _ => Err(Problem::new("the shape of a column is not valid")),
        }
    }

    /// The tree of the next row.
    pub(super) fn take(&self, input: &mut Input<'_>) -> Result<Node, Problem> {
        fill(&self.tree, input)
    }
}

fn measure(shape: &Node, parts: &mut usize) -> Option<usize> {
    *parts += 1;
    let mut add = |size: usize, member: &Node| size.checked_add(measure(member, parts)?);
    match &shape.value {
        Value::Null => Some(0),
        Value::Unsigned(bytes) => usize::try_from(*bytes).ok(),
        Value::Text(name) => match &**name {
            "bool" | "u8" | "i8" => Some(1),
            "u16" | "i16" => Some(2),
            "u32" | "i32" | "f32" => Some(4),
            "u64" | "i64" | "f64" => Some(8),
            "u128" | "i128" => Some(16),
            _ => None,
        },
        Value::List(members) => members.iter().try_fold(0, add),
        Value::Map(fields) => {
            fields.iter().try_fold(0, |size: usize, (name, field): &(Node, Node)| {
                matches!(&name.value, Value::Text(name) if name.len() <= 256)
                    .then(|| add(size, field))?
            })
        }
        _ => None,
    }
}

fn fill(shape: &Node, input: &mut Input<'_>) -> Result<Node, Problem> {
    macro_rules! scalar {
        ($name:expr, $($ty:ident)*) => {
            match $name {
                $(stringify!($ty) => Node::of(&$ty::from_le_bytes(input.array()?)),)*
                _ => match input.byte()? {
                    byte @ (0 | 1) => Node::of(&(byte == 1)),
                    byte => Err(Problem::new(format_args!("{byte} is not a bool"))),
                },
            }
        };
    }
    let value: Value = match &shape.value {
        Value::Text(name) => {
            return scalar!(&**name, u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64);
        }
        Value::Unsigned(bytes) => Value::Bytes(input.bytes(*bytes as usize)?.to_vec()),
        Value::List(members) => Value::List(
            members
                .iter()
                .map(|member: &Node| fill(member, input))
                .collect::<Result<_, Problem>>()?,
        ),
        Value::Map(fields) => {
            let field = |(name, field): &(Node, Node)| {
                Ok((
                    name.clone(),
                    fill(field, input)
                        .map_err(|problem: Problem| problem.inside(name.as_step()))?,
                ))
            };
            Value::Map(fields.iter().map(field).collect::<Result<_, Problem>>()?)
        }
        _ => Value::Null,
    };
    Ok(value.into())
}
