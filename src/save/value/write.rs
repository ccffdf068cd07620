//! Makes a tree from any value.

use std::any::type_name;
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use serde::Serialize;
use serde::ser::{self, Serializer};

use super::{MOST_DEPTH, Node, Value, f32_bits, f64_bits};
use crate::save::error::Problem;
use crate::save::ids::is_translating;

impl Node {
    pub(crate) fn of<T: Serialize + ?Sized>(value: &T) -> Result<Node, Problem> {
        value.serialize(Writer { depth: 0, fields: None, has_doubts: None })
    }
}

/// A tree in which each collection that may have its order from a hash is marked, and whether any is.
pub(super) fn with_doubts<T: Serialize>(value: &T) -> Result<(Node, bool), Problem> {
    let has_doubts = Cell::new(false);
    let node = value.serialize(Writer { depth: 0, fields: None, has_doubts: Some(&has_doubts) })?;
    Ok((node, has_doubts.get()))
}

/// Names of structs or variants, each with that of one of its fields.
pub(super) type Fields = BTreeSet<(&'static str, &'static str)>;

/// Those that a value writes, or leaves out only because of what they hold.
pub(super) fn fields_of<T: Serialize>(value: &T) -> Result<Fields, Problem> {
    let fields: RefCell<Fields> = RefCell::default();
    value.serialize(Writer { depth: 0, fields: Some(&fields), has_doubts: None })?;
    Ok(fields.take())
}

#[derive(Clone, Copy)]
struct Writer<'a> {
    depth: usize,
    fields: Option<&'a RefCell<Fields>>,
    has_doubts: Option<&'a Cell<bool>>,
}

impl<'a> Writer<'a> {
    fn inner<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, Problem> {
        if self.depth >= MOST_DEPTH {
            return Err(Problem::new(format_args!(
                "it is nested more than {MOST_DEPTH} deep; flatten it"
            )));
        }
        value.serialize(Writer { depth: self.depth + 1, ..self })
    }

    /// The map around a variant is a level too.
    fn gather(self, variant: Option<&'static str>) -> Result<Members<'a>, Problem> {
        let writer: Writer<'a> =
            Writer { depth: self.depth + usize::from(variant.is_some()), ..self };
        Ok(Members {
            writer,
            name: variant.unwrap_or_default(),
            variant,
            order: Order::Kept,
            bytes: Vec::new(),
            list: Vec::new(),
            entries: Vec::new(),
        })
    }
}

/// What becomes of the order of a collection.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    Kept,
    Sorted,
    /// It may come from a hash, but for that of so many leading members.
    InDoubt(usize),
}

impl Order {
    /// Serde doesn't say whether an order comes from a hash, but it passes the type along.
    fn of<I>() -> Order {
        const ADAPTERS: [&str; 5] = ["::Map", "::Filter", "::FilterMap", "::Copied", "::Cloned"];
        const HASHED: [&str; 4] = [
            "std::collections::hash::",
            "&std::collections::hash::",
            "hashbrown::",
            "&hashbrown::",
        ];
        let name = type_name::<I>();
        // Serde has copied some collection into a list of its own.
        if name.ends_with("::ser::content::Content>") {
            return Order::InDoubt(0);
        } else if name.starts_with("&alloc::collections::btree::") && is_translating() {
            // The order of the true ids would tell a viewer what their aliases hide.
            return Order::Sorted;
        } else if name.starts_with("&alloc::") || name.starts_with("&[") {
            return Order::Kept;
        }
        let is_adapter = |outer: &&str| {
            outer.starts_with("core::iter::") && ADAPTERS.iter().any(|end| outer.ends_with(end))
        };
        let source = name.split('<').find(|outer| !is_adapter(outer)).unwrap_or_default();
        let is_hashed = source.ends_with("HashMap")
            || source.ends_with("HashSet")
            || HASHED.iter().any(|start| source.starts_with(start));
        if is_hashed { Order::Sorted } else { Order::Kept }
    }

    /// A list may hold only a part of each member, and be paired by its order with another.
    fn of_list<I>() -> Order {
        let order = Order::of::<I>();
        if order != Order::Sorted {
            return order;
        }
        let outers = || type_name::<I>().split('<').take_while(|it| it.starts_with("core::iter::"));
        let source = type_name::<I>().split('<').nth(outers().count()).unwrap_or_default();
        if source.ends_with("Keys") || source.ends_with("Values") {
            Order::Kept
        } else if outers().any(|it| it.ends_with("Map")) {
            Order::InDoubt(0)
        } else {
            order
        }
    }
}

macro_rules! scalars {
    ($($method:ident($($value:tt: $ty:ty),*) = $result:expr;)*) => {$(
        fn $method(self, $($value: $ty),*) -> Result<Node, Problem> {
            Ok(Node::from($result))
        }
    )*};
}

fn integer(value: i128) -> Value {
    match (u64::try_from(value), i64::try_from(value)) {
        (Ok(value), _) => Value::Unsigned(value),
        (_, Ok(value)) => Value::Negative(value),
        _ => Value::Decimal(value.to_string().into()),
    }
}

impl<'a> Serializer for Writer<'a> {
    type Ok = Node;
    type Error = Problem;
    type SerializeSeq = Members<'a>;
    type SerializeTuple = Members<'a>;
    type SerializeTupleStruct = Members<'a>;
    type SerializeTupleVariant = Members<'a>;
    type SerializeMap = Members<'a>;
    type SerializeStruct = Members<'a>;
    type SerializeStructVariant = Members<'a>;

    scalars! {
        serialize_bool(value: bool) = Value::Bool(value);
        serialize_i8(value: i8) = integer(value.into());
        serialize_i16(value: i16) = integer(value.into());
        serialize_i32(value: i32) = integer(value.into());
        serialize_i64(value: i64) = integer(value.into());
        serialize_i128(value: i128) = integer(value);
        serialize_u8(value: u8) = Value::Unsigned(value.into());
        serialize_u16(value: u16) = Value::Unsigned(value.into());
        serialize_u32(value: u32) = Value::Unsigned(value.into());
        serialize_u64(value: u64) = Value::Unsigned(value);
        serialize_u128(value: u128) = i128::try_from(value).map_or_else(|_: _| Value::Decimal(value.to_string().into()), integer);
        serialize_f32(value: f32) = Value::F32(f32_bits(value));
        serialize_f64(value: f64) = Value::F64(f64_bits(value));
        serialize_char(value: char) = Node::text(value.to_string());
        serialize_str(value: &str) = Node::text(value.to_owned());
        serialize_bytes(value: &[u8]) = Value::Bytes(value.to_vec());
        serialize_none() = Value::Null;
        serialize_unit() = Value::Null;
        serialize_unit_struct(_: &'static str) = Value::Null;
        serialize_unit_variant(_: &'static str, _: u32, variant: &'static str) = Node::text(variant);
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Node, Problem> {
        let inner: Node = self.inner(value)?;
        Ok(if matches!(inner.value, Value::Null | Value::Some(_)) {
            Value::Some(Box::new(inner)).into()
        } else {
            inner
        })
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Node, Problem> {
        self.inner(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Node, Problem> {
        Ok(Node::map([(
            variant,
            self.inner(value).map_err(|problem: Problem| problem.inside(variant))?,
        )]))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Members<'a>, Problem> {
        self.gather(None)
    }

    fn serialize_tuple(self, _: usize) -> Result<Members<'a>, Problem> {
        self.gather(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Members<'a>, Problem> {
        self.gather(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Members<'a>, Problem> {
        self.gather(Some(variant))
    }

    /// A map of unknown length has something flattened into it.
    fn serialize_map(self, len: Option<usize>) -> Result<Members<'a>, Problem> {
        let order = if len.is_none() { Order::Sorted } else { Order::InDoubt(0) };
        Ok(Members { order, ..self.gather(None)? })
    }

    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Members<'a>, Problem> {
        Ok(Members { name, ..self.gather(None)? })
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Members<'a>, Problem> {
        self.gather(Some(variant))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, members: I) -> Result<Node, Problem> {
        let mut all: Members<'a> = self.gather(None)?;
        members.into_iter().try_for_each(|member: I::Item| all.push(&member))?;
        Members { order: Order::of_list::<I>(), ..all }.into_list()
    }

    fn collect_map<K: Serialize, V: Serialize, I: IntoIterator<Item = (K, V)>>(
        self,
        entries: I,
    ) -> Result<Node, Problem> {
        let mut all: Members<'a> = self.gather(None)?;
        let order = Order::of::<I>();
        let mut keyed = entries.into_iter().map(|(key, value)| Ok((self.inner(&key)?, value)));
        if order == Order::Sorted && is_translating() {
            // A viewer is also told in what order the entities in the values were met.
            let mut keyed = keyed.collect::<Result<Vec<_>, Problem>>()?;
            keyed.sort_by(|a, b| a.0.cmp(&b.0));
            keyed.into_iter().try_for_each(|(key, value)| all.insert(key, &value))?;
        } else {
            keyed.try_for_each(|entry| entry.and_then(|(key, value)| all.insert(key, &value)))?;
        }
        Members { order, ..all }.into_map()
    }
}

/// A list or a map in the making.
struct Members<'a> {
    writer: Writer<'a>,
    /// That of a struct or a variant.
    name: &'static str,
    variant: Option<&'static str>,
    order: Order,
    /// The list, for as long as it is only bytes.
    bytes: Vec<u8>,
    /// The list after that, or a map's key that waits for its value.
    list: Vec<Node>,
    entries: Vec<(Node, Node)>,
}

impl Members<'_> {
    fn note(&self, field: &'static str) {
        if let Some(fields) = self.writer.fields {
            fields.borrow_mut().insert((self.name, field));
        }
    }

    fn push<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Problem> {
        self.add_member(self.writer.inner(value))
    }

    #[inline]
    fn add_member(&mut self, outcome: Result<Node, Problem>) -> Result<(), Problem> {
        let index = self.bytes.len() + self.list.len();
        let node = outcome.map_err(|problem| problem.inside(format_args!("[{index}]")))?;
        match node.value {
            Value::Unsigned(byte @ 0..256) if self.list.is_empty() => self.bytes.push(byte as u8),
            _ if self.bytes.is_empty() => self.list.push(node),
            _ => {
                self.list.extend(
                    self.bytes.drain(..).map(|byte: u8| Node::from(Value::Unsigned(byte.into()))),
                );
                self.list.push(node);
            }
        }
        Ok(())
    }

    fn insert<T: Serialize + ?Sized>(&mut self, key: Node, value: &T) -> Result<(), Problem> {
        self.add_entry(key, self.writer.inner(value))
    }

    #[inline]
    fn add_entry(&mut self, key: Node, outcome: Result<Node, Problem>) -> Result<(), Problem> {
        let value = outcome.map_err(|problem| problem.inside(key.as_step()))?;
        self.entries.push((key, value));
        Ok(())
    }

    fn into_list(mut self) -> Result<Node, Problem> {
        if self.order == Order::Sorted {
            self.bytes.sort_unstable();
            self.list.sort_unstable();
        }
        let line = self.mark(self.bytes.len() + self.list.len());
        let value =
            if self.list.is_empty() { Value::Bytes(self.bytes) } else { Value::List(self.list) };
        Ok(named(self.variant, Node { value, line }))
    }

    fn into_map(mut self) -> Result<Node, Problem> {
        if self.order == Order::Sorted {
            self.entries.sort_unstable();
        }
        let line = self.mark(self.entries.len());
        Ok(named(self.variant, Node { value: Value::Map(self.entries), line }))
    }

    /// The line of a collection of `len` members, which is 0 unless its order is in doubt.
    fn mark(&self, len: usize) -> usize {
        match (self.order, self.writer.has_doubts) {
            (Order::InDoubt(first), Some(has_doubts)) if len > first + 1 => {
                has_doubts.set(true);
                first + 1
            }
            _ => 0,
        }
    }
}

fn named(variant: Option<&'static str>, node: Node) -> Node {
    match variant {
        Some(variant) => Node::map([(variant, node)]),
        None => node,
    }
}

macro_rules! members {
    ($($kind:ident, $method:ident($($key:ident)?), $end:ident, |$this:ident, $value:ident| $add:expr;)*) => {$(
        impl ser::$kind for Members<'_> {
            type Ok = Node;
            type Error = Problem;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: &'static str,)? $value: &T) -> Result<(), Problem> {
                $(self.note($key);)?
                let $this: &mut Self = self;
                $add
            }

            $(fn skip_field(&mut self, $key: &'static str) -> Result<(), Problem> {
                self.note($key);
                Ok(())
            })?

            fn end(self) -> Result<Node, Problem> {
                self.$end()
            }
        }
    )*};
}

members! {
    SerializeSeq, serialize_element(), into_list, |all, value| all.push(value);
    SerializeTuple, serialize_element(), into_list, |all, value| all.push(value);
    SerializeTupleStruct, serialize_field(), into_list, |all, value| all.push(value);
    SerializeTupleVariant, serialize_field(), into_list, |all, value| all.push(value);
    SerializeStruct, serialize_field(key), into_map, |all, value| all.insert(Node::text(key), value);
    SerializeStructVariant, serialize_field(key), into_map, |all, value| all.insert(Node::text(key), value);
}

impl ser::SerializeMap for Members<'_> {
    type Ok = Node;
    type Error = Problem;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Problem> {
        // A key that is a literal, as a tag is, doesn't come from a collection.
        if type_name::<T>() == "str" && self.order == Order::InDoubt(self.entries.len()) {
            self.order = Order::InDoubt(self.entries.len() + 1);
        }
        self.list.push(self.writer.inner(key)?);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Problem> {
        let key: Node =
            self.list.pop().ok_or_else(|| Problem::new("a value of a map has no key"))?;
        self.insert(key, value)
    }

    fn end(self) -> Result<Node, Problem> {
        self.into_map()
    }
}
