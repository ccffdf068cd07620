//! A tree from JSON. `serde_json` does the syntax, and gives each part as a slice of the text, which says
//! where it is and keeps every digit of a number.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::syntax::explain;
use super::{MOST_TREE_DEPTH, Node, Value, repeated_key};
use crate::save::error::Problem;

/// An object's entries, in order and with any that repeat.
struct Object<'a>(Vec<(&'a RawValue, &'a RawValue)>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// It meets the parts in the order of the text, and so counts each line once.
struct Parser<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

fn syntax<'a, T: Deserialize<'a>>(text: &'a str, first_line: usize) -> Result<T, Problem> {
    serde_json::from_str(text).map_err(|error| explain(text, first_line, &error))
}

fn twice(first: &Node, second: &Node) -> Problem {
    Problem::new(format_args!("this key is on line {} already; keep one of the two", first.line))
        .on_line(second.line)
        .inside(second.as_step())
}

fn tagged_map(pairs: Vec<Node>) -> Result<Value, Problem> {
    let entry = |Node { value, line }: Node| {
        let members: Vec<Node> =
            if let Value::List(members) = value { members } else { Vec::new() };
        <[Node; 2]>::try_from(members).map(<(Node, Node)>::from).map_err(|_: Vec<Node>| {
            Problem::new("each member of a `$map` is a list of a key and a value").on_line(line)
        })
    };
    let entries: Vec<(Node, Node)> =
        pairs.into_iter().map(entry).collect::<Result<_, Problem>>()?;
    match repeated_key(&entries) {
        Some([first, second]) => Err(twice(first, second)),
        None => Ok(Value::Map(entries)),
    }
}

impl Parser<'_> {
    fn node(&mut self, raw: &RawValue, depth: usize) -> Result<Node, Problem> {
        let text: &str = raw.get();
        let offset: usize = text.as_ptr().addr() - self.text.as_ptr().addr();
        self.line += self.text[self.offset..offset].matches('\n').count();
        self.offset = offset;
        let line: usize = self.line;
        if depth > MOST_TREE_DEPTH {
            return Err(Problem::new("it is nested too deeply").on_line(line));
        }
        let value: Value = match text.as_bytes()[0] {
            b'n' => Value::Null,
            first @ (b't' | b'f') => Value::Bool(first == b't'),
            b'"' => Value::Text(syntax::<String>(text, line)?.into()),
            b'[' => {
                let members = syntax::<Vec<&RawValue>>(text, line)?.into_iter();
                Value::List(
                    members
                        .map(|member: &RawValue| self.node(member, depth + 1))
                        .collect::<Result<Vec<Node>, Problem>>()?,
                )
            }
            b'{' => self.object(syntax(text, line)?, depth)?,
            _ => Value::Decimal(text.into()),
        };
        Ok(Node { value, line })
    }

    fn object(&mut self, Object(raw): Object<'_>, depth: usize) -> Result<Value, Problem> {
        let mut entries: Vec<(Node, Node)> = Vec::with_capacity(raw.len());
        for (key, value) in raw {
            let key: Node = self.node(key, depth)?;
            let value: Node = self
                .node(value, depth + 1)
                .map_err(|problem: Problem| problem.inside(key.as_step()))?;
            entries.push((key, value));
        }
        let mut keys: Vec<&Node> = entries.iter().map(|(key, _): &(Node, Node)| key).collect();
        keys.sort_unstable();
        if let Some([first, second]) =
            keys.array_windows().find(|[a, b]: &&[&Node; 2]| a.value == b.value)
        {
            return Err(twice(first, second));
        }
        Ok(match &mut entries[..] {
            [(Node { value: Value::Text(tag), .. }, inner)] => match (&**tag, &mut inner.value) {
                ("$number", Value::Text(digits)) => Value::Decimal((**digits).into()),
                ("$some", _) => Value::Some(Box::new(std::mem::replace(inner, Value::Null.into()))),
                ("$map", Value::List(pairs)) => tagged_map(std::mem::take(pairs))?,
                _ => Value::Map(entries),
            },
            _ => Value::Map(entries),
        })
    }
}

impl Node {
    pub(crate) fn parse(text: &str) -> Result<Node, Problem> {
        let text: &str = text.strip_prefix('\u{feff}').unwrap_or(text);
        Parser { text, offset: 0, line: 1 }.node(syntax(text, 1)?, 0)
    }
}
