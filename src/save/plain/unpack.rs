//! Reads a plain value scalar by scalar: from a row, or from made-up bytes while noting its shape.

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::{MOST_PARTS, Misfit};
use crate::save::value::{MOST_DEPTH, Node, Value};

trait Source {
    fn scalar<const N: usize>(&mut self, name: &'static str) -> Result<[u8; N], Misfit>;

    /// Starts a value that holds others.
    #[inline(always)]
    fn open(&mut self) -> Result<(), Misfit> {
        Ok(())
    }

    /// Ends it. `shape` makes its shape from theirs.
    #[inline(always)]
    fn close(&mut self, _shape: impl FnOnce(Vec<Node>) -> Option<Node>) -> Result<(), Misfit> {
        Ok(())
    }
}

impl Source for &[u8] {
    #[inline(always)]
    fn scalar<const N: usize>(&mut self, _: &'static str) -> Result<[u8; N], Misfit> {
        let (bytes, rest): (&[u8; N], &[u8]) = self.split_first_chunk().ok_or(Misfit)?;
        *self = rest;
        Ok(*bytes)
    }
}

#[inline(always)]
pub(in crate::save) fn unpack<T: DeserializeOwned>(mut row: &[u8]) -> Result<T, Misfit> {
    T::deserialize(Unpacker(&mut row))
}

struct Tracer {
    /// The shapes so far of the members of each value that is open.
    open: Vec<Vec<Node>>,
    bytes: Vec<u8>,
    parts: usize,
}

impl Tracer {
    fn add(&mut self, shape: Node) -> Result<(), Misfit> {
        self.parts += 1;
        self.open
            .last_mut()
            .filter(|_: &&mut Vec<Node>| self.parts <= MOST_PARTS)
            .ok_or(Misfit)?
            .push(shape);
        Ok(())
    }
}

impl Source for Tracer {
    /// Neighbours differ, and each is a small whole number, which fits a `usize` on any target.
    fn scalar<const N: usize>(&mut self, name: &'static str) -> Result<[u8; N], Misfit> {
        let number: u8 = 1 + (self.parts % 7) as u8;
        let bits: u128 = match name {
            "bool" => (number % 2).into(),
            "f32" => f32::from(number).to_bits().into(),
            "f64" => f64::from(number).to_bits().into(),
            _ => number.into(),
        };
        let bytes: [u8; N] = std::array::from_fn(|byte: usize| bits.to_le_bytes()[byte]);
        self.bytes.extend(bytes);
        self.add(Node::text(name)).map(|()| bytes)
    }

    fn open(&mut self) -> Result<(), Misfit> {
        self.open.push(Vec::new());
        if self.open.len() > MOST_DEPTH { Err(Misfit) } else { Ok(()) }
    }

    fn close(&mut self, shape: impl FnOnce(Vec<Node>) -> Option<Node>) -> Result<(), Misfit> {
        let shape: Node = self.open.pop().and_then(shape).ok_or(Misfit)?;
        self.add(shape)
    }
}

/// A value of `T`, its shape, and the bytes that it was read from.
pub(super) fn trace<T: DeserializeOwned>() -> Option<(T, Node, Vec<u8>)> {
    let mut tracer: Tracer = Tracer { open: vec![Vec::new()], bytes: Vec::new(), parts: 0 };
    let value: T = T::deserialize(Unpacker(&mut tracer)).ok()?;
    Some((value, tracer.open.pop()?.pop()?, tracer.bytes))
}

struct Unpacker<'a, S>(&'a mut S);

impl<S: Source> Unpacker<'_, S> {
    #[inline(always)]
    fn members<'de, V: Visitor<'de>>(
        self,
        left: usize,
        visitor: V,
        shape: impl FnOnce(Vec<Node>) -> Option<Node>,
    ) -> Result<V::Value, Misfit> {
        self.0.open()?;
        let value: V::Value = visitor.visit_seq(Members { source: &mut *self.0, left })?;
        self.0.close(shape).map(|()| value)
    }
}

macro_rules! scalars {
    ($($method:ident, $visit:ident, $ty:ident;)*) => {$(
        #[inline(always)]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            visitor.$visit($ty::from_le_bytes(self.0.scalar(stringify!($ty))?))
        }
    )*};
}

impl<'de, S: Source> Deserializer<'de> for Unpacker<'_, S> {
    type Error = Misfit;

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Misfit> {
        Err(Misfit)
    }

    scalars! {
        deserialize_i8, visit_i8, i8;
        deserialize_i16, visit_i16, i16;
        deserialize_i32, visit_i32, i32;
        deserialize_i64, visit_i64, i64;
        deserialize_i128, visit_i128, i128;
        deserialize_u8, visit_u8, u8;
        deserialize_u16, visit_u16, u16;
        deserialize_u32, visit_u32, u32;
        deserialize_u64, visit_u64, u64;
        deserialize_u128, visit_u128, u128;
        deserialize_f32, visit_f32, f32;
        deserialize_f64, visit_f64, f64;
    }

    #[inline(always)]
    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        match self.0.scalar("bool")? {
            [byte @ (0 | 1)] => visitor.visit_bool(byte == 1),
            _ => Err(Misfit),
        }
    }

    #[inline(always)]
    fn deserialize_unit<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        self.0.open()?;
        self.0.close(|_: Vec<Node>| Some(Value::Null.into()))?;
        visitor.visit_unit()
    }

    #[inline(always)]
    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_unit(visitor)
    }

    #[inline(always)]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.0.open()?;
        let value: V::Value = visitor.visit_newtype_struct(Unpacker(&mut *self.0))?;
        self.0.close(|mut one: Vec<Node>| one.pop()).map(|()| value)
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.members(len, visitor, |members: Vec<Node>| Some(Node::list(members)))
    }

    #[inline(always)]
    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(len, visitor)
    }

    /// With aliases there are more names than fields, and nothing says whose each is.
    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.members(names.len(), visitor, |fields: Vec<Node>| {
            (fields.len() == names.len()).then(|| Node::map(names.iter().copied().zip(fields)))
        })
    }

    forward_to_deserialize_any!(char str string bytes byte_buf option seq map enum identifier ignored_any);
}

struct Members<'a, S> {
    source: &'a mut S,
    left: usize,
}

impl<'de, S: Source> de::SeqAccess<'de> for Members<'_, S> {
    type Error = Misfit;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(
        &mut self,
        seed: T,
    ) -> Result<Option<T::Value>, Misfit> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(Unpacker(&mut *self.source)).map(Some)
    }
}
