//! What the tree of a shape says about a row: its size, and its value as a tree.

use crate::save::error::Problem;
use crate::save::value::{Node, Value};
use crate::save::wire::Input;

/// The most parts of a shape.
pub(in crate::save) const MOST_PARTS: usize = 1024;

/// The bytes of a row, if the shape is valid. It counts the `parts`.
pub(super) fn measure(shape: &Node, parts: &mut usize) -> Option<usize> {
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

/// The tree of the next row.
pub(super) fn fill(shape: &Node, input: &mut Input<'_>) -> Result<Node, Problem> {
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
