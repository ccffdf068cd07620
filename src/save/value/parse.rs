//! A tree from JSON, in two passes. `serde_json` checks the syntax. It tells neither the line of a part
//! nor the digits of a number, so a walk over the checked text then finds those.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::syntax::explain;
use super::{MOST_TREE_DEPTH, Node, Value, repeated_key};
use crate::save::error::Problem;

/// What is left of a text that is valid JSON.
struct Parser<'a> {
    rest: &'a str,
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

impl<'a> Parser<'a> {
    fn take(&mut self, len: usize) -> &'a str {
        let token;
        (token, self.rest) = self.rest.split_at(len);
        token
    }

    /// Goes past space and separators, and gives the first byte after them.
    fn peek(&mut self) -> u8 {
        loop {
            match self.rest.as_bytes()[0] {
                b'\n' => self.line += 1,
                b' ' | b'\t' | b'\r' | b',' | b':' => {}
                first => return first,
            }
            self.take(1);
        }
    }

    /// Goes past the bracket, if it comes next.
    fn skips(&mut self, bracket: u8) -> bool {
        let is_next = self.peek() == bracket;
        self.take(is_next.into());
        is_next
    }

    fn string(&mut self) -> Result<String, Problem> {
        let (bytes, mut end, mut has_escapes) = (self.rest.as_bytes(), 1, false);
        while bytes[end] != b'"' {
            has_escapes |= bytes[end] == b'\\';
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        let quoted = self.take(end + 1);
        if has_escapes { syntax(quoted, self.line) } else { Ok(quoted[1..end].to_owned()) }
    }

    fn node(&mut self, depth: usize) -> Result<Node, Problem> {
        let (first, line) = (self.peek(), self.line);
        if depth > MOST_TREE_DEPTH {
            return Err(Problem::new("it is nested too deeply").on_line(line));
        }
        let value = if first == b'"' {
            Value::Text(self.string()?.into())
        } else if self.skips(b'{') {
            self.object(depth)?
        } else if self.skips(b'[') {
            let mut members = Vec::new();
            while !self.skips(b']') {
                members.push(self.node(depth + 1)?);
            }
            Value::List(members)
        } else {
            let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
            match self.take(self.rest.bytes().take_while(is_part).count()) {
                "null" => Value::Null,
                word @ ("true" | "false") => Value::Bool(word == "true"),
                digits => Value::Decimal(digits.into()),
            }
        };
        Ok(Node { value, line })
    }

    fn object(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut entries = Vec::new();
        while !self.skips(b'}') {
            let key = self.node(depth)?;
            let value = self.node(depth + 1).map_err(|problem| problem.inside(key.as_step()))?;
            entries.push((key, value));
        }
        // Most objects of a file have an entry or two, and a list that grows starts with room for four.
        entries.shrink_to_fit();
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
        syntax::<IgnoredAny>(text, 1)?;
        Parser { rest: text, line: 1 }.node(0)
    }
}
