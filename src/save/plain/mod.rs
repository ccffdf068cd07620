//! Columns in bulk, for types that are always the same scalars in the same order.
//!
//! A column is its *shape* once, and then each row's scalars, packed and little-endian. The shape is a
//! tree like the value's, with the name of each scalar in its place. It comes from serde, so the bytes
//! depend on no layout or target; and where the type has changed since, it turns a row into a tree.

mod addresses;
mod pack;
mod unpack;

use std::fmt;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Problem;
use super::ids::unreplaced;
use super::value::{Node, Value};
use super::wire::Input;
pub(super) use pack::pack;
pub(super) use unpack::unpack;

/// The most parts of a shape.
pub(super) const MOST_PARTS: usize = 1024;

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
    /// That of `T`, if this value shows it to be plain: the type asks for just the scalars of the value's
    /// tree, and writes those. So one that has another form for people than for machines is not.
    pub(super) fn of<T: Serialize + DeserializeOwned>(value: &T) -> Option<Shape> {
        unreplaced(|| {
            let (tree, bytes) = unpack::trace::<T>(Node::of(value).ok()?)?;
            let mut written = vec![0; bytes.len()];
            pack(value, &mut written).ok()?;
            Shape::new(tree).ok().filter(|_| written == bytes)
        })
    }

    /// Whether `T` has this shape, by the first of some rows that have it.
    pub(super) fn fits<T: DeserializeOwned>(&self, rows: &[u8]) -> bool {
        let row = fill(&self.tree, &mut Input(rows)).ok();
        unreplaced(|| row.and_then(unpack::trace::<T>)).is_some_and(|(tree, _)| tree == self.tree)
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

    /// Calls `read` on the tree of the next row, until it takes one way of spelling that.
    pub(super) fn read(
        &self,
        input: &mut Input<'_>,
        mut read: impl FnMut(&Node) -> Result<(), Problem>,
    ) -> Result<(), Problem> {
        let row = fill(&self.tree, input)?;
        match read(&row) {
            Err(problem) if addresses::is_about_one(&problem) => {
                let mut others = addresses::with_addresses(&self.tree, &row);
                others.find_map(|other| read(&other).ok()).ok_or(problem)
            }
            outcome => outcome,
        }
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
