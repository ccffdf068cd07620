//! A tree from JSON, in two passes. `serde_json` checks the syntax. It tells neither the line of a part
//! nor the digits of a number, so a walk over the checked text then finds those.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::syntax::explain;
use super::{MOST_TREE_DEPTH, Node, Value, repeated_key};
use crate::save::error::Problem;

/// A value in a text that is valid JSON. A tree is several times as large, so a file is made into one a part at a time.
#[derive(Clone, Copy)]
pub(crate) struct Unparsed<'a> {
    /// From its first character, and perhaps past its last.
    text: &'a str,
    pub(in crate::save) line: usize,
}

/// What is left of a text that is valid JSON.
struct Parser<'a> {
    rest: &'a str,
    line: usize,
}

fn syntax<'a, T: Deserialize<'a>>(text: &'a str, first_line: usize) -> Result<T, Problem> {
    serde_json::from_str(text).map_err(|error| explain(text, first_line, &error))
}

fn too_deep(line: usize) -> Problem {
    Problem::new("it is nested too deeply").on_line(line)
}

fn twice(first: &Node, second: &Node) -> Problem {
    Problem::new(format_args!("this key is on line {} already; keep one of the two", first.line))
        .on_line(second.line)
        .inside(second.as_step())
}

fn refuse_repeats<V>(entries: &[(Node, V)]) -> Result<(), Problem> {
    let mut keys = Vec::from_iter(entries.iter().map(|(key, _)| key));
    keys.sort_unstable();
    let repeated = keys.array_windows().find(|[a, b]| a.value == b.value);
    repeated.map_or(Ok(()), |[first, second]| Err(twice(first, second)))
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

    /// A string with its quotes, and whether it has escapes.
    fn quoted(&mut self) -> (&'a str, bool) {
        let (bytes, mut end, mut has_escapes) = (self.rest.as_bytes(), 1, false);
        while bytes[end] != b'"' {
            has_escapes |= bytes[end] == b'\\';
            end += if bytes[end] == b'\\' { 2 } else { 1 };
        }
        (self.take(end + 1), has_escapes)
    }

    fn string(&mut self) -> Result<String, Problem> {
        match self.quoted() {
            (quoted, true) => syntax(quoted, self.line),
            (quoted, false) => Ok(quoted[1..quoted.len() - 1].to_owned()),
        }
    }

    /// A number, `null`, `true` or `false`.
    fn word(&mut self) -> &'a str {
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
        self.take(self.rest.bytes().take_while(is_part).count())
    }

    /// Goes past a value.
    fn skip(&mut self) -> Result<Unparsed<'a>, Problem> {
        self.peek();
        let (value, mut depth) = (Unparsed { text: self.rest, line: self.line }, 0_usize);
        loop {
            match self.peek() {
                b'"' => _ = self.quoted(),
                b'{' | b'[' => (depth, _) = (depth + 1, self.take(1)),
                b'}' | b']' => (depth, _) = (depth - 1, self.take(1)),
                _ => _ = self.word(),
            }
            match depth {
                0 => return Ok(value),
                _ if depth > MOST_TREE_DEPTH => return Err(too_deep(self.line)),
                _ => {}
            }
        }
    }

    fn node(&mut self, depth: usize) -> Result<Node, Problem> {
        let (first, line) = (self.peek(), self.line);
        if depth > MOST_TREE_DEPTH {
            return Err(too_deep(line));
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
            match self.word() {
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
        refuse_repeats(&entries)?;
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

impl<'a> Unparsed<'a> {
    pub(in crate::save) fn of(text: &'a str) -> Result<Self, Problem> {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        syntax::<IgnoredAny>(text, 1)?;
        Ok(Unparsed { text, line: 1 })
    }

    pub(in crate::save) fn node(self) -> Result<Node, Problem> {
        Parser { rest: self.text, line: self.line }.node(0)
    }

    /// Its keys and their values, if it is an object.
    pub(in crate::save) fn entries(self) -> Result<Option<Vec<(Node, Self)>>, Problem> {
        let (mut parser, mut entries) = (Parser { rest: self.text, line: self.line }, Vec::new());
        if !parser.skips(b'{') {
            return Ok(None);
        }
        while !parser.skips(b'}') {
            entries.push((parser.node(0)?, parser.skip()?));
        }
        refuse_repeats(&entries).map(|()| Some(entries))
    }
}

impl Node {
    pub(crate) fn parse(text: &str) -> Result<Node, Problem> {
        Unparsed::of(text)?.node()
    }
}
