//! A tree as bytes: a tag, and then what that kind holds.

use super::{MOST_TREE_DEPTH, Node, Value};
use crate::save::allowance::borrow;
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

impl Node {
    #[inline(never)]
    pub(crate) fn put(&self, out: &mut Vec<u8>) {
        self.put_inline(out);
    }

    /// Most members are leaves, for which a call would be most of the work.
    #[inline(always)]
    fn put_inline(&self, out: &mut Vec<u8>) {
        out.push(match &self.value {
            Value::Null => 0,
            Value::Bool(value) => 1 + u8::from(*value),
            Value::Unsigned(_) => 3,
            Value::Negative(_) => 4,
            Value::F32(_) => 5,
            Value::F64(_) => 6,
            Value::Decimal(_) => 7,
            Value::Text(_) => 8,
            Value::Bytes(_) => 9,
            Value::List(_) => 10,
            Value::Map(_) => 11,
            Value::Some(_) => 12,
        });
        match &self.value {
            Value::Null | Value::Bool(_) => {}
            Value::Unsigned(value) => out.number(*value),
            Value::Negative(value) => out.number(!*value as u64),
            Value::F32(bits) => out.extend(bits.to_le_bytes()),
            Value::F64(bits) => out.word(*bits),
            Value::Decimal(text) => out.counted(text.as_bytes()),
            Value::Text(text) => out.counted(text.as_bytes()),
            Value::Bytes(bytes) => out.counted(bytes),
            Value::List(members) => Node::put_list(members, out),
            Value::Map(entries) => Node::put_map(entries, out),
            Value::Some(inner) => inner.put(out),
        }
    }

    fn put_list(members: &[Node], out: &mut Vec<u8>) {
        out.count(members.len());
        for member in members {
            member.put_inline(out);
        }
    }

    fn put_map(entries: &[(Node, Node)], out: &mut Vec<u8>) {
        out.count(entries.len());
        for (key, value) in entries {
            key.put_inline(out);
            value.put_inline(out);
        }
    }

    pub(crate) fn take(input: &mut Input<'_>) -> Result<Node, Problem> {
        take(input, 0)
    }
}

fn take(input: &mut Input<'_>, depth: usize) -> Result<Node, Problem> {
    if depth > MOST_TREE_DEPTH {
        return Err(Problem::new("a value is nested too deeply"));
    }
    // A list that grows has room for up to twice its members.
    borrow(2 * size_of::<Node>())?;
    let inner = |input: &mut Input<'_>| take(input, depth + 1);
    let value: Value = match input.byte()? {
        0 => Value::Null,
        tag @ (1 | 2) => Value::Bool(tag == 2),
        3 => Value::Unsigned(input.number()?),
        4 => Value::Negative(!i64::try_from(input.number()?).map_err(Problem::new)?),
        5 => Value::F32(u32::from_le_bytes(input.array()?)),
        6 => Value::F64(input.word()?),
        7 => Value::Decimal(input.text()?.into()),
        8 => Value::Text(input.text()?.to_owned().into()),
        9 => Value::Bytes(input.counted()?.to_vec()),
        10 => Value::List(input.list("members", inner)?),
        11 => Value::Map(
            input.list("entries", |input: &mut Input<'_>| Ok((inner(input)?, inner(input)?)))?,
        ),
        12 => Value::Some(Box::new(inner(input)?)),
        tag => return Err(Problem::new(format_args!("a value has the unknown tag {tag}"))),
    };
    match &value {
        Value::Text(text) => borrow(text.len())?,
        Value::Bytes(bytes) => borrow(bytes.len())?,
        _ => {}
    }
    Ok(value.into())
}
