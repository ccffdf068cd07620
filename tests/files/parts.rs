//! A file of either format as a tree of its parts, read as `docs/formats.md` says and without Harrow.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    // Binary.
    File,
    Raw,
    Id,
    Number(u64),
    /// The count of its parts, and then those.
    List,
    /// The count of the bytes of its parts, and then those.
    Sized,
    Group,
    Tree,
    // JSON.
    Atom,
    Key,
    Entry,
    Array,
    Object,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: Kind,
    pub bytes: Vec<u8>,
    pub parts: Vec<Part>,
    /// Written in place of the true count.
    pub false_count: Option<u64>,
}

pub fn leaf(kind: Kind, bytes: impl Into<Vec<u8>>) -> Part {
    Part { kind, bytes: bytes.into(), parts: Vec::new(), false_count: None }
}

pub fn branch(kind: Kind, parts: impl IntoIterator<Item = Part>) -> Part {
    Part { parts: parts.into_iter().collect(), ..leaf(kind, []) }
}

/// Adds the checksum.
pub fn sealed(body: &[u8]) -> Vec<u8> {
    [body, &xxh3_64(body).to_le_bytes()].concat()
}

fn put_number(mut number: u64, out: &mut Vec<u8>) {
    while number >= 128 {
        out.push(number as u8 | 128);
        number >>= 7;
    }
    out.push(number as u8);
}

impl Part {
    /// It sorts the keys.
    pub fn of_json(text: &str) -> Part {
        match text.as_bytes()[0] {
            b'[' => {
                let members: Vec<&RawValue> = serde_json::from_str(text).unwrap();
                branch(Kind::Array, members.iter().map(|member| Part::of_json(member.get())))
            }
            b'{' => {
                let entries: BTreeMap<String, &RawValue> = serde_json::from_str(text).unwrap();
                let entries = entries.iter().map(|(key, value)| {
                    let key = leaf(Kind::Key, serde_json::to_string(key).unwrap());
                    branch(Kind::Entry, [key, Part::of_json(value.get())])
                });
                branch(Kind::Object, entries)
            }
            _ => leaf(Kind::Atom, text),
        }
    }

    pub fn of_binary(file: &[u8]) -> Part {
        let mut input = Input(&file[..file.len() - 8]);
        let parts = [
            input.raw(8),
            input.raw(4),
            input.raw(32),
            input.list(|input| group([input.text(), input.number()])),
            input.list(Input::id),
            input.list(Input::table),
            input.list(|input| group([input.number(), input.pairs(), input.pairs()])),
            input.list(|input| group([input.id(), input.raw(16)])),
            input.list(|input| group([input.number(), input.tree()])),
        ];
        assert!(input.0.is_empty());
        branch(Kind::File, parts)
    }

    pub fn to_file(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.put(&mut out);
        if self.kind == Kind::File { sealed(&out) } else { out }
    }

    fn put(&self, out: &mut Vec<u8>) {
        let (open, between, close) = match self.kind {
            Kind::Array => ("[", ",", "]"),
            Kind::Object => ("{", ",\n", "}"),
            Kind::Entry => ("", ":", ""),
            _ => ("", "", ""),
        };
        let mut inside = self.bytes.clone();
        for (index, part) in self.parts.iter().enumerate() {
            inside.extend(if index == 0 { "" } else { between }.bytes());
            part.put(&mut inside);
        }
        match self.kind {
            Kind::Number(number) => put_number(number, out),
            Kind::List => put_number(self.false_count.unwrap_or(self.parts.len() as u64), out),
            Kind::Sized => put_number(self.false_count.unwrap_or(inside.len() as u64), out),
            _ => {}
        }
        out.extend([open.as_bytes(), &inside, close.as_bytes()].concat());
    }

    /// It and all that is in it, outermost first.
    pub fn all(&self) -> Vec<&Part> {
        let (mut all, mut waiting) = (Vec::new(), vec![self]);
        while let Some(part) = waiting.pop() {
            all.push(part);
            waiting.extend(part.parts.iter().rev());
        }
        all
    }

    /// One of [`all`](Self::all).
    pub fn nth(&mut self, index: usize) -> &mut Part {
        let mut waiting = vec![self];
        for _ in 0..index {
            let part = waiting.pop().unwrap();
            waiting.extend(part.parts.iter_mut().rev());
        }
        waiting.pop().unwrap()
    }

    /// Innermost first.
    pub fn change_all(&mut self, change: &mut dyn FnMut(&mut Part)) {
        self.parts.iter_mut().for_each(|part| part.change_all(change));
        change(self);
    }
}

fn group(parts: impl IntoIterator<Item = Part>) -> Part {
    branch(Kind::Group, parts)
}

struct Input<'a>(&'a [u8]);

impl Input<'_> {
    fn raw(&mut self, count: usize) -> Part {
        leaf(Kind::Raw, self.0.split_off(..count).unwrap())
    }

    fn id(&mut self) -> Part {
        Part { kind: Kind::Id, ..self.raw(8) }
    }

    fn count(&mut self) -> u64 {
        let length = 1 + self.0.iter().position(|byte| *byte < 128).unwrap();
        self.raw(length).bytes.iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 127))
    }

    fn number(&mut self) -> Part {
        leaf(Kind::Number(self.count()), [])
    }

    fn text(&mut self) -> Part {
        let count = self.count();
        branch(Kind::Sized, [self.raw(count as usize)])
    }

    fn list(&mut self, mut one: impl FnMut(&mut Self) -> Part) -> Part {
        branch(Kind::List, (0..self.count()).map(|_| one(self)))
    }

    fn pairs(&mut self) -> Part {
        self.list(|input| group([input.id(), input.id()]))
    }

    fn tree(&mut self) -> Part {
        let tag = self.raw(1);
        let rest = match tag.bytes[0] {
            0..=2 => group([]),
            3 | 4 => self.number(),
            5 => self.raw(4),
            6 => self.raw(8),
            7..=9 => self.text(),
            10 => self.list(Input::tree),
            11 => self.list(|input| group([input.tree(), input.tree()])),
            12 => self.tree(),
            other => panic!("no tree has the tag {other}"),
        };
        branch(Kind::Tree, [tag, rest])
    }

    fn table(&mut self) -> Part {
        let ids = self.list(Input::id);
        let rows = ids.parts.len();
        group([ids, self.list(|input| input.column(rows))])
    }

    fn column(&mut self, rows: usize) -> Part {
        let mut parts = vec![self.number(), self.list(Input::number), self.raw(1)];
        if parts[2].bytes == [0] {
            let shape = self.tree();
            let size = size_of_row(&shape);
            parts.extend([shape, group((0..rows).map(|_| self.raw(size)))]);
        } else {
            self.count();
            parts.push(branch(Kind::Sized, (0..rows).map(|_| self.tree())));
        }
        group(parts)
    }
}

fn size_of_row(shape: &Part) -> usize {
    let rest = &shape.parts[1];
    match (shape.parts[0].bytes[0], rest.kind) {
        (0, _) => 0,
        (3, Kind::Number(size)) => size as usize,
        (8, _) => {
            let name = str::from_utf8(&rest.parts[0].bytes).unwrap();
            if name == "bool" { 1 } else { name[1..].parse::<usize>().unwrap() / 8 }
        }
        (10, _) => rest.parts.iter().map(size_of_row).sum(),
        (11, _) => rest.parts.iter().map(|entry| size_of_row(&entry.parts[1])).sum(),
        other => panic!("{other:?} is not a shape"),
    }
}

/// What a program leaves that sorts keys, holds every number as an `f64`, and prints it with `print`.
pub fn rewritten(json: &[u8], print: fn(f64) -> String) -> Vec<u8> {
    let mut root = Part::of_json(str::from_utf8(json).unwrap());
    root.change_all(&mut |part| {
        if let Ok(number) = str::from_utf8(&part.bytes).unwrap().parse::<f64>() {
            // Adding zero drops the sign of -0.0, as JavaScript does.
            part.bytes = print(number + 0.0).into();
        }
    });
    root.to_file()
}
