//! The parts of a tree, its limits, and where two trees differ.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::save::error::join_path;

/// How deeply a value may nest.
pub(in crate::save) const MOST_DEPTH: usize = 64;
/// And a tree that is read. JSON takes up to three levels for one, and a file has its own around values.
pub(super) const MOST_TREE_DEPTH: usize = 3 * MOST_DEPTH + 8;

/// How the name of each visitor starts that serde has for a type of `std`.
pub(in crate::save) const SERDES_OWN: &str = "serde_core::de::impls::";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node {
    pub(crate) value: Value,
    /// 0 unless it comes from JSON.
    pub(crate) line: usize,
}

/// A unit variant is its name, and any other is a map from its name. `Some` and newtypes are what they
/// hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Value {
    Null,
    Bool(bool),
    Unsigned(u64),
    /// Below zero.
    Negative(i64),
    /// The bits.
    F32(u32),
    F64(u64),
    /// A number from JSON, or one of over 64 bits.
    Decimal(Box<str>),
    Text(Cow<'static, str>),
    /// A list of numbers below 256.
    Bytes(Vec<u8>),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
    /// Around what would otherwise be taken for `None`.
    Some(Box<Node>),
}

impl From<Value> for Node {
    fn from(value: Value) -> Node {
        Node { value, line: 0 }
    }
}

/// The bits of a float, with every NaN as one.
#[inline(always)]
pub(in crate::save) fn f32_bits(value: f32) -> u32 {
    if value.is_nan() { 0x7fc0_0000 } else { value.to_bits() }
}

#[inline(always)]
pub(in crate::save) fn f64_bits(value: f64) -> u64 {
    if value.is_nan() { 0x7ff8 << 48 } else { value.to_bits() }
}

/// The first two keys of a map that are the same, whatever their lines.
pub(super) fn repeated_key(entries: &[(Node, Node)]) -> Option<[&Node; 2]> {
    let mut seen: HashMap<Vec<u8>, &Node> = HashMap::with_capacity(entries.len());
    entries.iter().find_map(|(key, _): &(Node, Node)| {
        let mut bytes: Vec<u8> = Vec::new();
        key.put(&mut bytes);
        Some([seen.insert(bytes, key)?, key])
    })
}

impl Node {
    pub(crate) fn text(text: impl Into<Cow<'static, str>>) -> Node {
        Value::Text(text.into()).into()
    }

    pub(crate) fn list(members: impl IntoIterator<Item = Node>) -> Node {
        Value::List(members.into_iter().collect()).into()
    }

    pub(crate) fn map<K: Into<Cow<'static, str>>>(
        entries: impl IntoIterator<Item = (K, Node)>,
    ) -> Node {
        Value::Map(
            entries.into_iter().map(|(key, value): (K, Node)| (Node::text(key), value)).collect(),
        )
        .into()
    }

    /// How it looks as a step of a path.
    pub(crate) fn as_step(&self) -> String {
        match &self.value {
            Value::Text(text) => text.to_string(),
            _ => format!("[{}]", self.to_brief()),
        }
    }

    /// The path to the first part in which two trees differ, and that part of each, for people.
    pub(in crate::save) fn difference(&self, other: &Node) -> Option<(String, [String; 2])> {
        let inside =
            |step: String, (path, parts): (String, [String; 2])| (join_path(&step, &path), parts);
        match (&self.value, &other.value) {
            _ if self == other => None,
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                (0..a.len()).find_map(|index: usize| {
                    Some(inside(format!("[{index}]"), a[index].difference(&b[index])?))
                })
            }
            (Value::Map(a), Value::Map(b))
                if a.len() == b.len()
                    && (0..a.len()).all(|index: usize| a[index].0 == b[index].0) =>
            {
                (0..a.len()).find_map(|index: usize| {
                    Some(inside(a[index].0.as_step(), a[index].1.difference(&b[index].1)?))
                })
            }
            _ => Some((String::new(), [self.to_brief(), other.to_brief()])),
        }
    }
}
