//! A tree as JSON, in a form that any other program keeps whole when it rewrites it.

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt::Write;

use super::{Node, Value, repeated_key};

/// The most characters that a list or an object has on one line.
const WIDTH: usize = 96;
/// The greatest integer that survives a program whose numbers are all `f64`.
const EXACT: u64 = (1 << 53) - 1;

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn number(digits: String, survives: bool) -> String {
    if survives { digits } else { format!("{{\"$number\": \"{digits}\"}}") }
}

fn survives(value: f64) -> bool {
    value.is_finite() && value.to_bits() != (-0.0_f64).to_bits()
}

/// The shortest digits, unless they give another `f32` to a reader that goes through an `f64`.
fn f32_digits(value: f32) -> String {
    let shortest: String = format!("{value:?}");
    match shortest.parse::<f64>() {
        Ok(wide) if wide as f32 == value => shortest,
        _ => format!("{:?}", f64::from(value)),
    }
}

/// Starts the line of the member with this index.
fn new_line(out: &mut String, index: usize, depth: usize) {
    out.push_str(if index == 0 { "\n" } else { ",\n" });
    (0..depth).for_each(|_| out.push_str("  "));
}

/// Adds an object with a line for each entry, of which there is at least one. `value` adds the value of each.
pub(in crate::save) fn print_object<K: AsRef<str>, V, E>(
    out: &mut String,
    depth: usize,
    entries: impl IntoIterator<Item = (K, V)>,
    mut value: impl FnMut(&mut String, V) -> Result<(), E>,
) -> Result<(), E> {
    out.push('{');
    for (index, (key, own)) in entries.into_iter().enumerate() {
        new_line(out, index, depth + 1);
        out.extend([&quoted(key.as_ref()), ": "]);
        value(out, own)?;
    }
    new_line(out, 0, depth);
    out.push('}');
    Ok(())
}

/// What JSON has for a node.
enum Form<'a> {
    Scalar(String),
    Bytes(&'a [u8]),
    List(Cow<'a, [Node]>),
    Object(Vec<(&'a str, Cow<'a, Node>)>),
}

impl Node {
    pub(in crate::save) fn key(&self) -> Option<&str> {
        let Value::Text(text) = &self.value else { return None };
        Some(text)
    }

    fn form(&self) -> Form<'_> {
        Form::Scalar(match &self.value {
            Value::Null => "null".to_owned(),
            Value::Bool(value) => value.to_string(),
            Value::Unsigned(value) => number(value.to_string(), *value <= EXACT),
            Value::Negative(value) => number(value.to_string(), value.unsigned_abs() <= EXACT),
            Value::F32(bits) => {
                number(f32_digits(f32::from_bits(*bits)), survives(f32::from_bits(*bits).into()))
            }
            Value::F64(bits) => {
                number(format!("{:?}", f64::from_bits(*bits)), survives(f64::from_bits(*bits)))
            }
            Value::Decimal(digits) => number(digits.to_string(), self.line > 0),
            Value::Text(text) => quoted(text),
            Value::Bytes(bytes) => return Form::Bytes(bytes),
            Value::List(members) => return Form::List(members.into()),
            Value::Some(inner) => {
                return Form::Object(vec![("$some", Cow::Borrowed(inner))]);
            }
            Value::Map(entries) => return object_or_pairs(entries),
        })
    }

    /// Adds it on one line. It gives up once `out` is longer than `limit`.
    fn inline(&self, out: &mut String, limit: usize) -> Option<()> {
        let size: usize = match &self.value {
            Value::Bytes(bytes) => bytes.len(),
            Value::List(members) => members.len(),
            Value::Map(entries) => entries.len(),
            _ => 0,
        };
        if out.len() + size > limit {
            return None;
        }
        match self.form() {
            Form::Scalar(text) => out.push_str(&text),
            Form::Bytes(bytes) => write!(out, "{bytes:?}").ok()?,
            Form::List(members) => {
                out.push('[');
                for (index, member) in members.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { ", " });
                    member.inline(out, limit)?;
                }
                out.push(']');
            }
            Form::Object(entries) => {
                out.push('{');
                for (index, (key, value)) in entries.into_iter().enumerate() {
                    write!(out, "{}{}: ", if index == 0 { "" } else { ", " }, quoted(key)).ok()?;
                    value.inline(out, limit)?;
                }
                out.push('}');
            }
        }
        (out.len() <= limit).then_some(())
    }

    /// An object above the depth `open` has a line for each entry.
    pub(in crate::save) fn print(&self, out: &mut String, depth: usize, open: usize) {
        let start: usize = out.len();
        let is_open: bool =
            depth < open && matches!(&self.value, Value::Map(entries) if !entries.is_empty());
        if !is_open && self.inline(out, start + WIDTH).is_some() {
            return;
        }
        out.truncate(start);
        match self.form() {
            Form::Scalar(text) => return out.push_str(&text),
            Form::Bytes(bytes) => {
                out.push('[');
                for (index, line) in bytes.chunks(16).enumerate() {
                    new_line(out, index, depth + 1);
                    out.push_str(format!("{line:?}").trim_matches(['[', ']']));
                }
            }
            Form::List(members) => {
                out.push('[');
                for (index, member) in members.iter().enumerate() {
                    new_line(out, index, depth + 1);
                    member.print(out, depth + 1, open);
                }
            }
            Form::Object(entries) => {
                let Ok(()) = print_object(out, depth, entries, |out, value| {
                    value.print(out, depth + 1, open);
                    Ok::<_, Infallible>(())
                });
                return;
            }
        }
        new_line(out, 0, depth);
        out.push(']');
    }

    /// Objects above the depth `open` are never put on one line.
    pub(crate) fn to_json(&self, open: usize) -> String {
        let mut out: String = String::new();
        self.print(&mut out, 0, open);
        out
    }

    /// The start of it, for a message.
    pub(crate) fn to_brief(&self) -> String {
        let mut out: String = String::new();
        if self.inline(&mut out, WIDTH).is_none() {
            out.truncate(out.floor_char_boundary(WIDTH));
            out.push('…');
        }
        out
    }
}

/// An object needs keys that are strings and that differ, and must not look like a tag. Pairs have a tag
/// of their own, for a reader that doesn't know yet that it wants a map, unless a key repeats.
fn object_or_pairs(entries: &[(Node, Node)]) -> Form<'_> {
    let keys: Option<Vec<&str>> = entries.iter().map(|(key, _): &(Node, Node)| key.key()).collect();
    let is_object = |keys: &Vec<&str>| -> bool {
        let mut sorted: Vec<&str> = keys.clone();
        sorted.sort_unstable();
        !matches!(sorted[..], ["$map" | "$number" | "$some"])
            && sorted.array_windows().all(|[a, b]: &[&str; 2]| a != b)
    };
    if let Some(keys) = keys.filter(is_object) {
        let values = entries.iter().map(|(_, value): &(Node, Node)| Cow::Borrowed(value));
        return Form::Object(keys.into_iter().zip(values).collect());
    }
    let pairs =
        entries.iter().map(|(key, value): &(Node, Node)| Node::list([key.clone(), value.clone()]));
    match repeated_key(entries) {
        None => Form::Object(vec![("$map", Cow::Owned(Node::list(pairs)))]),
        Some(_) => Form::List(pairs.collect()),
    }
}
