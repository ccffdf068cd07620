//! Makes any value from a tree. It takes a number in whatever form says the same, and its errors have the
//! line and the path.

use std::any::type_name;
use std::cell::{Cell, RefCell, RefMut};
use std::collections::BTreeSet;
use std::rc::Rc;

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::{MOST_TREE_DEPTH, Node, SERDES_OWN, Value};
use crate::save::allowance::spend;
use crate::save::error::Problem;

/// How trees are read.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// Whether the values were written in their form for machines.
    pub(crate) compact: bool,
    /// Whether a field that its struct lacks is left out, in place of being an error.
    pub(crate) skips_unknown: bool,
    /// For a load's report, the fields that have been left out.
    pub(crate) skipped: Option<Rc<RefCell<BTreeSet<String>>>>,
}

/// A field that a type didn't know.
pub(super) struct Stranger {
    /// The name of the struct or the variant.
    pub(super) owner: String,
    pub(super) key: String,
    pub(super) problem: Problem,
}

pub(super) type Strangers = RefCell<Vec<Stranger>>;
/// Each has its whole path, so a value keeps no more than this.
const MOST_STRANGERS: usize = 64;

impl Node {
    /// As `read`, leaving out unknown fields.
    pub(crate) fn read_part<T: DeserializeOwned>(&self, reading: &Reading) -> Result<T, Problem> {
        self.read_with(reading, &Strangers::default(), &Cell::new(false))
    }

    pub(super) fn read_with<T: DeserializeOwned>(
        &self,
        reading: &Reading,
        strangers: &Strangers,
        has_read_ahead: &Cell<bool>,
    ) -> Result<T, Problem> {
        let reader: Reader<'_> = Reader {
            node: self,
            depth: 0,
            paid: 0,
            compact: reading.compact,
            strangers,
            has_read_ahead,
        };
        T::deserialize(reader).map_err(|problem: Problem| problem.on_line(self.line))
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    node: &'a Node,
    depth: usize,
    /// The size of the place that the value goes into, which the allowance has been asked for.
    paid: usize,
    compact: bool,
    strangers: &'a Strangers,
    /// Whether a map has gone to something other than a struct or one of serde's maps.
    has_read_ahead: &'a Cell<bool>,
}

impl<'a> Reader<'a> {
    /// A type can recurse without going down the tree.
    fn at(self, node: &'a Node) -> Result<Reader<'a>, Problem> {
        match self.depth < MOST_TREE_DEPTH {
            true => Ok(Reader { node, depth: self.depth + 1, ..self }),
            false => Err(Problem::new("it is nested too deeply")),
        }
    }

    /// A `T` that is larger than its place is in a box, which takes memory of its own.
    fn pay_for<T>(self) -> Result<Reader<'a>, Problem> {
        if size_of::<T>() > self.paid {
            spend(size_of::<T>())?;
        }
        Ok(Reader { paid: size_of::<T>(), ..self })
    }

    /// Reads a member, and gives its place to whatever goes wrong there.
    fn member<T>(
        self,
        node: &'a Node,
        step: impl Fn() -> String,
        read: impl FnOnce(Reader<'a>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let known = self.strangers.borrow().len();
        let outcome = self.enter(node, size_of::<T>()).and_then(read);
        if outcome.is_ok() && self.strangers.borrow().len() > known {
            self.place_strangers(known, &step);
        }
        match outcome {
            Err(problem) => Err(problem.on_line(node.line).inside(step())),
            value => value,
        }
    }

    /// The reader of a member that takes `size` bytes.
    #[inline]
    fn enter(self, node: &'a Node, size: usize) -> Result<Reader<'a>, Problem> {
        spend(size)?;
        Reader { paid: size, ..self }.at(node)
    }

    /// Adds a step to the path of each stranger after the `known` ones.
    fn place_strangers(self, known: usize, step: &dyn Fn() -> String) {
        let inner = self.strangers.borrow_mut().split_off(known);
        let placed = |it: Stranger| Stranger { problem: it.problem.inside(step()), ..it };
        self.strangers.borrow_mut().extend(inner.into_iter().map(placed));
    }

    /// The text of a number. Strings count, because JSON's keys are strings.
    fn digits(self) -> Option<&'a str> {
        match &self.node.value {
            Value::Decimal(text) => Some(text),
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    fn integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.as_integer() {
            Some(integer) => integer.visit(visitor),
            None => self.deserialize_any(visitor),
        }
    }

    /// The integer that a text or a float stands for.
    #[inline]
    fn as_integer(self) -> Option<Integer> {
        let whole = |text: &'a str| {
            text.split_once('.')
                .filter(|(_, rest): &(&str, &str)| rest.bytes().all(|digit: u8| digit == b'0'))
        };
        let float: f64 = match (&self.node.value, self.digits()) {
            (_, Some(text)) => {
                match Integer::parse(whole(text).map_or(text, |(whole, _): (&str, &str)| whole)) {
                    Some(integer) => return Some(integer),
                    None => text.parse().unwrap_or(f64::NAN),
                }
            }
            (Value::F32(bits), _) => f32::from_bits(*bits).into(),
            (Value::F64(bits), _) => f64::from_bits(*bits),
            _ => f64::NAN,
        };
        let is_exact = float.fract() == 0.0 && float.abs() <= (1_u64 << 53) as f64;
        is_exact.then_some(Integer::Signed(float as i128))
    }

    /// `null` has no fields, so that a tag can grow some that have defaults.
    fn fields<'de, V: Visitor<'de>>(
        self,
        owner: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let entries: &[(Node, Node)] = match &self.node.value {
            Value::Map(entries) => entries,
            Value::Null => &[],
            _ => return self.deserialize_any(visitor),
        };
        self.pay_for::<V::Value>()?;
        let first = self.note_strangers(owner, fields, entries);
        let entries =
            Entries { reader: self, entries: Pairs::Map(entries), waiting: None, spare: 0 };
        match visitor.visit_map(entries) {
            Err(problem) => Err(likeliest(problem, first)),
            value => value,
        }
    }

    /// Notes the keys that are not among `fields`, and gives the problem of the first.
    fn note_strangers(
        self,
        owner: &str,
        fields: &'static [&'static str],
        entries: &[(Node, Node)],
    ) -> Option<Problem> {
        let mut first: Option<Problem> = None;
        for (key, _) in entries {
            if let Value::Text(name) = &key.value
                && !fields.contains(&&**name)
            {
                let problem = || {
                    <Problem as de::Error>::unknown_field(name, fields)
                        .on_line(key.line)
                        .inside(name)
                };
                first.get_or_insert_with(problem);
                let mut known: RefMut<'_, Vec<Stranger>> = self.strangers.borrow_mut();
                if known.len() < MOST_STRANGERS
                    && !known.iter().any(|it: &Stranger| it.owner == owner && it.key == *name)
                {
                    known.push(Stranger {
                        owner: owner.to_owned(),
                        key: name.to_string(),
                        problem: problem(),
                    });
                }
            }
        }
        first
    }

    fn entries<'de, V: Visitor<'de>>(
        self,
        entries: Pairs<'a>,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        visitor.visit_map(Entries { reader: self, entries, waiting: None, spare: 10 })
    }
}

/// A field that is missing is most likely the one that was misspelt.
fn likeliest(problem: Problem, stranger: Option<Problem>) -> Problem {
    stranger.filter(|_| problem.to_string().starts_with("missing field")).unwrap_or(problem)
}

/// Whether an integer needs over 64 bits.
fn is_wide(digits: &str) -> bool {
    digits.parse::<u64>().is_err() && digits.parse::<i64>().is_err()
}

enum Integer {
    Signed(i128),
    Unsigned(u128),
}

impl Integer {
    fn parse(text: &str) -> Option<Integer> {
        text.parse().map(Integer::Unsigned).or_else(|_: _| text.parse().map(Integer::Signed)).ok()
    }

    /// Most visitors take only 64 bits.
    fn visit<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self {
            Integer::Unsigned(value) if value <= u64::MAX.into() => visitor.visit_u64(value as u64),
            Integer::Unsigned(value) => visitor.visit_u128(value),
            Integer::Signed(value) if value >= i64::MIN.into() => visitor.visit_i64(value as i64),
            Integer::Signed(value) => visitor.visit_i128(value),
        }
    }
}

/// Each parses at its own width, because rounding twice can give another float.
macro_rules! floats {
    ($($method:ident, $visit:ident, $ty:ty;)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            if let Value::F64(bits) = self.node.value
                && f64::from_bits(bits).is_finite()
                && (f64::from_bits(bits) as $ty).is_infinite()
            {
                return Err(Problem::new(format_args!("{} is too large for an {}", self.node.to_brief(), stringify!($ty))));
            }
            match self.digits().and_then(|text: &str| Some((text, text.parse::<$ty>().ok()?))) {
                Some((text, value)) if value.is_infinite() && text.ends_with(|last: char| last.is_ascii_digit()) => {
                    Err(Problem::new(format_args!("{text} is too large for an {}; for infinity, write \"inf\"", stringify!($ty))))
                }
                Some((_, value)) => visitor.$visit(value),
                None => self.deserialize_any(visitor),
            }
        }
    )*};
}

macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
            self.integer(visitor)
        }
    )*};
}

impl<'de> Deserializer<'de> for Reader<'_> {
    type Error = Problem;

    fn is_human_readable(&self) -> bool {
        !self.compact
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.pay_for::<V::Value>()?;
        match &self.node.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Unsigned(value) => visitor.visit_u64(*value),
            Value::Negative(value) => visitor.visit_i64(*value),
            Value::F32(bits) => visitor.visit_f32(f32::from_bits(*bits)),
            Value::F64(bits) => visitor.visit_f64(f64::from_bits(*bits)),
            Value::Decimal(text) => match (Integer::parse(text), text.parse::<f64>()) {
                // JavaScript writes 1e20 in full, and serde can't hold over 64 bits when it reads ahead.
                (Some(_), Ok(value))
                    if is_wide(text) && self.node.line > 0 && value.to_string() == **text =>
                {
                    visitor.visit_f64(value)
                }
                (Some(integer), _) if &**text != "-0" => integer.visit(visitor),
                (_, Ok(value)) => visitor.visit_f64(value),
                _ => Err(Problem::new(format_args!("{text:?} is not a number"))),
            },
            Value::Text(text) => visitor.visit_str(text),
            Value::Bytes(bytes) => {
                let mut rest: Members<'_> = Members { reader: self, len: bytes.len(), next: 0 };
                visitor.visit_seq(&mut rest).and_then(|value: V::Value| rest.end(value))
            }
            Value::List(members) => {
                let mut rest: Members<'_> = Members { reader: self, len: members.len(), next: 0 };
                visitor.visit_seq(&mut rest).and_then(|value: V::Value| rest.end(value))
            }
            Value::Map(entries) => {
                if !type_name::<V>().starts_with(SERDES_OWN) {
                    self.has_read_ahead.set(true);
                }
                self.entries(Pairs::Map(entries), visitor)
            }
            Value::Some(inner) => visitor.visit_some(self.at(inner)?),
        }
    }

    floats! {
        deserialize_f32, visit_f32, f32;
        deserialize_f64, visit_f64, f64;
    }

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128);

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.digits().and_then(|text: &str| text.parse().ok()) {
            Some(value) => visitor.visit_bool(value),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match &self.node.value {
            Value::Bytes(bytes) => visitor.visit_bytes(bytes),
            Value::List(_) => visitor.visit_byte_buf(serde::Deserialize::deserialize(self)?),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_bytes(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let reader = self.pay_for::<V::Value>()?;
        match &self.node.value {
            Value::Null => visitor.visit_none(),
            Value::Some(inner) => visitor.visit_some(reader.at(inner)?),
            _ => visitor.visit_some(reader.at(self.node)?),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self.pay_for::<V::Value>()?.at(self.node)?)
    }

    /// In JSON, a map in which a key repeats is a list of pairs.
    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match &self.node.value {
            Value::List(pairs) if are_pairs(pairs) => self.entries(Pairs::List(pairs), visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.fields(name, fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        static NULL: Node = Node { value: Value::Null, line: 0 };
        self.pay_for::<V::Value>()?;
        match &self.node.value {
            Value::Text(_) => {
                visitor.visit_enum(Variant { reader: self, name: self.node, value: &NULL })
            }
            Value::Map(entries) if entries.len() == 1 => visitor.visit_enum(Variant {
                reader: self,
                name: &entries[0].0,
                value: &entries[0].1,
            }),
            _ => Err(Problem::new(format_args!(
                "expected a variant's name, or an object with just that as its key, but found {}",
                self.node.to_brief()
            ))),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any!(char str string unit unit_struct seq tuple tuple_struct identifier);
}

/// What is left of a list.
struct Members<'a> {
    reader: Reader<'a>,
    len: usize,
    next: usize,
}

impl Members<'_> {
    fn end<T>(self, value: T) -> Result<T, Problem> {
        match self.next == self.len {
            true => Ok(value),
            false => Err(Problem::new(format_args!(
                "the list has {} members, but should have {}",
                self.len, self.next
            ))),
        }
    }
}

impl<'de> de::SeqAccess<'de> for &mut Members<'_> {
    type Error = Problem;

    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Problem> {
        let index: usize = self.next;
        let byte: Node;
        let node: &Node = match &self.reader.node.value {
            Value::List(members) if index < self.len => &members[index],
            Value::Bytes(bytes) if index < self.len => {
                byte = Value::Unsigned(bytes[index].into()).into();
                &byte
            }
            _ => return Ok(None),
        };
        self.next += 1;
        self.reader
            .member(node, || format!("[{index}]"), |reader: Reader<'_>| seed.deserialize(reader))
            .map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.len - self.next)
    }
}

fn pair(node: &Node) -> Option<(&Node, &Node)> {
    let Value::List(pair) = &node.value else { return None };
    <&[Node; 2]>::try_from(&pair[..]).ok().map(|[key, value]: &[Node; 2]| (key, value))
}

fn are_pairs(members: &[Node]) -> bool {
    members.iter().all(|node| pair(node).is_some())
}

/// What is left of a map, or of a list of pairs. As one type, they need only one copy of each visitor.
enum Pairs<'a> {
    Map(&'a [(Node, Node)]),
    List(&'a [Node]),
}

impl<'a> Pairs<'a> {
    #[inline]
    fn take_first(&mut self) -> Option<(&'a Node, &'a Node)> {
        match self {
            Pairs::Map(entries) => entries.split_off_first().map(|(key, value)| (key, value)),
            Pairs::List(pairs) => pair(pairs.split_off_first()?),
        }
    }
}

struct Entries<'a> {
    reader: Reader<'a>,
    entries: Pairs<'a>,
    waiting: Option<(&'a Node, &'a Node)>,
    /// For how many more values a map makes room when it gets its first.
    spare: usize,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Problem;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, Problem> {
        self.waiting = self.entries.take_first();
        let Some((key, _)) = self.waiting else { return Ok(None) };
        self.reader
            .member(key, || key.as_step(), |reader: Reader<'_>| seed.deserialize(reader))
            .map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Problem> {
        let (key, value): (&Node, &Node) =
            self.waiting.take().ok_or_else(|| Problem::new("a value was read before its key"))?;
        spend(std::mem::take(&mut self.spare) * size_of::<V::Value>())?;
        self.reader.member(value, || key.as_step(), |reader: Reader<'_>| seed.deserialize(reader))
    }
}

#[derive(Clone, Copy)]
struct Variant<'a> {
    reader: Reader<'a>,
    name: &'a Node,
    value: &'a Node,
}

impl<'a> Variant<'a> {
    fn read<T>(self, read: impl FnOnce(Reader<'a>) -> Result<T, Problem>) -> Result<T, Problem> {
        self.reader.member(self.value, || self.name.as_step(), read)
    }
}

impl<'de> de::EnumAccess<'de> for Variant<'_> {
    type Error = Problem;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self), Problem> {
        Ok((seed.deserialize(Reader { node: self.name, ..self.reader })?, self))
    }
}

impl<'de> de::VariantAccess<'de> for Variant<'_> {
    type Error = Problem;

    fn unit_variant(self) -> Result<(), Problem> {
        self.read(serde::Deserialize::deserialize)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Problem> {
        self.read(|reader: Reader<'_>| seed.deserialize(reader))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Problem> {
        self.read(|reader: Reader<'_>| reader.deserialize_any(visitor))
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.read(|reader: Reader<'_>| {
            reader.fields(self.name.key().unwrap_or_default(), fields, visitor)
        })
    }
}
