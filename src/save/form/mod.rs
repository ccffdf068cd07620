//! What a type's `Deserialize` asks for, found out without any value.
//!
//! A part of a form is *sure* if only derived code, serde's own or glam's reads it. Such code takes every
//! tree that has its form, so a save need not read back a value that a sure form admits. Serde tells who
//! reads only through the names of types. A name that isn't recognised costs time and nothing else.

mod probe;

use serde::de::DeserializeOwned;

use super::plain::MOST_PARTS;
use super::value::{MOST_DEPTH, Node, Value};
use crate::Entity;
use probe::{Found, Names, Part, probe};

#[derive(Clone)]
pub(super) struct Form {
    part: Part,
    is_sure: bool,
    members: Vec<Form>,
}

/// A walk over the parts of a type, with one probe for each.
struct Walk {
    probe: fn(&[usize]) -> Option<Found>,
    path: Vec<usize>,
    /// The types that the path goes through.
    outer: Vec<&'static str>,
    parts: usize,
}

impl Walk {
    fn form(&mut self, is_variant: bool) -> Form {
        let unsure = |part| Form { part, is_sure: false, members: Vec::new() };
        self.parts += 1;
        if self.parts > MOST_PARTS || self.path.len() > MOST_DEPTH {
            return unsure(Part::Other);
        }
        let Some(Found { part, is_sure, ty }) = (self.probe)(&self.path) else {
            return unsure(Part::Unreached);
        };
        if !is_variant && self.outer.contains(&ty) {
            return unsure(Part::Other);
        }
        let count = match part {
            Part::Tuple(len) if len > MOST_PARTS => return unsure(Part::Other),
            Part::Tuple(len) => len,
            Part::Struct(names) => names.len(),
            Part::Newtype => 1,
            Part::Option | Part::List if is_sure => 1,
            Part::Map if is_sure => 2,
            Part::Enum(names) if is_sure => names.len(),
            _ => 0,
        };
        self.outer.push(ty);
        let members = (0..count).map(|index| {
            // The members of an array are alike, and the first can always be reached.
            self.path.push(if ty.starts_with('[') { 0 } else { index });
            let member = self.form(matches!(part, Part::Enum(_)));
            self.path.pop();
            member
        });
        let members = members.collect();
        self.outer.pop();
        Form { part, is_sure, members }
    }
}

impl Form {
    pub(super) fn of<T: DeserializeOwned>() -> Form {
        Walk { probe: probe::<T>, path: Vec::new(), outer: Vec::new(), parts: 0 }.form(false)
    }

    /// Whether all of it is sure.
    pub(super) fn is_sure(&self) -> bool {
        self.is_sure && self.members.iter().all(Form::is_sure)
    }

    pub(super) fn may_hold_ids(&self) -> bool {
        !self.is_sure || self.part == Part::Entity || self.members.iter().any(Form::may_hold_ids)
    }

    /// The tree of its shape if it may be plain, with `?` for what is not known.
    pub(super) fn outline(&self) -> Option<Node> {
        let members = || self.members.iter().map(Form::outline).collect::<Option<Vec<Node>>>();
        Some(match self.part {
            Part::Integer(name, ..) | Part::Scalar(name) => Node::text(name),
            Part::Unit => Value::Null.into(),
            Part::Entity => Node::list(["u32"; 2].map(Node::text)),
            Part::Newtype => members()?.pop()?,
            Part::Tuple(_) => Node::list(members()?),
            Part::Struct(names) => Node::map(names.iter().copied().zip(members()?)),
            Part::Unreached => Node::text("?"),
            _ => return None,
        })
    }

    /// Whether the tree is certain to load, from either format. If not, it still may.
    #[inline(always)]
    pub(super) fn admits(&self, node: &Node) -> bool {
        match (self.part, &node.value) {
            _ if !self.is_sure => false,
            (Part::Integer(_, _, most), Value::Unsigned(value)) => *value <= most,
            (Part::Scalar("f32"), Value::F32(_)) | (Part::Text, Value::Text(_)) => true,
            _ => self.admits_rest(node),
        }
    }

    /// The same for a sure form, but for the commonest leaves, which aren't worth a call.
    fn admits_rest(&self, node: &Node) -> bool {
        let members = &self.members[..];
        let admits_byte = |form: &Form, byte: u8| form.admits(&Value::Unsigned(byte.into()).into());
        let variant = |names: Names, name: &Node| {
            Some(&members[names.iter().position(|known| Some(*known) == name.key())?])
        };
        match (self.part, &node.value) {
            (Part::Integer(_, least, _), Value::Negative(value)) => *value >= least,
            (Part::Scalar("bool"), Value::Bool(_))
            | (Part::Scalar("f64"), Value::F64(_))
            | (Part::Unit | Part::Option, Value::Null) => true,
            (Part::Entity, Value::Text(text)) => text == "dead" || Entity::parse(text).is_some(),
            (Part::Option, Value::Some(inner)) => members[0].admits(inner),
            (Part::Option | Part::Newtype, _) => members[0].admits(node),
            (Part::List, Value::List(nodes)) => nodes.iter().all(|node| members[0].admits(node)),
            (Part::List, Value::Bytes(bytes)) => {
                bytes.iter().copied().max().is_none_or(|most| admits_byte(&members[0], most))
            }
            (Part::Tuple(len), Value::List(nodes)) => {
                nodes.len() == len
                    && members.iter().zip(nodes).all(|(form, node)| form.admits(node))
            }
            (Part::Tuple(len), Value::Bytes(bytes)) => {
                bytes.len() == len
                    && members.iter().zip(bytes).all(|(form, byte)| admits_byte(form, *byte))
            }
            (Part::Map, Value::Map(entries)) => entries
                .iter()
                .all(|(key, value)| members[0].admits(key) && members[1].admits(value)),
            (Part::Struct(names), Value::Map(entries)) => {
                entries.len() == names.len()
                    && entries.iter().zip(names).zip(members).all(|(((key, value), name), form)| {
                        key.key().is_some_and(|key| std::ptr::eq(key, *name) || key == *name)
                            && form.admits(value)
                    })
            }
            (Part::Enum(names), Value::Text(_)) => {
                variant(names, node).is_some_and(|form| form.part == Part::UnitVariant)
            }
            (Part::Enum(names), Value::Map(entries)) => match &entries[..] {
                [(name, value)] => variant(names, name).is_some_and(|form| form.admits(value)),
                _ => false,
            },
            _ => false,
        }
    }
}
