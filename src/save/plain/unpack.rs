//! Reads a plain value scalar by scalar: from a row, or from a tree while noting its shape.

use std::any::type_name;

use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::misfit::Misfit;
use super::rows::{MOST_PARTS, fill};
use crate::Entity;
use crate::save::value::{MOST_DEPTH, Node, Value};
use crate::save::wire::Input;

/// A value that is not a scalar.
#[derive(Clone, Copy)]
enum Holder {
    Unit,
    Newtype,
    Entity,
    Tuple(usize),
    Struct(&'static [&'static str]),
}

trait Source {
    fn scalar<const N: usize>(&mut self, name: &'static str) -> Result<[u8; N], Misfit>;

    /// Starts a value that holds others.
    #[inline(always)]
    fn open(&mut self, _: Holder) -> Result<(), Misfit> {
        Ok(())
    }

    /// Ends it.
    #[inline(always)]
    fn close(&mut self, _: Holder) -> Result<(), Misfit> {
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

/// It gives a field only the scalar that the tree has for that field.
struct Tracer {
    /// The trees that are still to be read, the next one last.
    pending: Vec<Node>,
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
    fn scalar<const N: usize>(&mut self, name: &'static str) -> Result<[u8; N], Misfit> {
        let node = self.pending.pop().ok_or(Misfit)?;
        let bits: u128 = match &node.value {
            Value::Bool(value) => (*value).into(),
            Value::Unsigned(bits) | Value::F64(bits) => (*bits).into(),
            Value::Negative(value) => *value as u128,
            Value::F32(bits) => (*bits).into(),
            Value::Decimal(digits) => {
                digits.parse().or(digits.parse().map(i128::cast_unsigned)).map_err(|_| Misfit)?
            }
            _ => return Err(Misfit),
        };
        let (bytes, shape) = (std::array::from_fn(|at| bits.to_le_bytes()[at]), Node::text(name));
        if fill(&shape, &mut Input(&bytes)).ok() != Some(node) {
            return Err(Misfit);
        }
        self.bytes.extend(bytes);
        self.add(shape).map(|()| bytes)
    }

    fn open(&mut self, holder: Holder) -> Result<(), Misfit> {
        let number = |number: u32| Node::from(Value::Unsigned(number.into()));
        let members: Vec<Node> = match (holder, self.pending.pop().ok_or(Misfit)?.value) {
            (Holder::Unit, Value::Null) => Vec::new(),
            (Holder::Newtype, value) => vec![value.into()],
            (Holder::Entity, Value::Text(text)) => {
                let id = Entity::parse(&text).unwrap_or(Entity::DANGLING);
                vec![number(id.index()), number(id.generation())]
            }
            (Holder::Entity, Value::List(members)) if members.len() == 2 => members,
            (Holder::Tuple(len), Value::List(members)) if members.len() == len => members,
            (Holder::Tuple(len), Value::Bytes(bytes)) if bytes.len() == len => {
                bytes.into_iter().map(|byte| number(byte.into())).collect()
            }
            // With aliases there are more names than fields, and nothing says whose each is.
            (Holder::Struct(names), Value::Map(fields))
                if fields.iter().map(|(key, _)| key.key()).eq(names.iter().copied().map(Some)) =>
            {
                fields.into_iter().map(|(_, value)| value).collect()
            }
            _ => return Err(Misfit),
        };
        self.pending.extend(members.into_iter().rev());
        self.open.push(Vec::new());
        if self.open.len() > MOST_DEPTH { Err(Misfit) } else { Ok(()) }
    }

    fn close(&mut self, holder: Holder) -> Result<(), Misfit> {
        let mut members = self.open.pop().ok_or(Misfit)?;
        self.add(match (holder, members.len()) {
            (Holder::Unit, 0) => Value::Null.into(),
            (Holder::Newtype, 1) => members.remove(0),
            (Holder::Entity, 2) => Node::list(members),
            (Holder::Tuple(len), read) if read == len => Node::list(members),
            (Holder::Struct(names), read) if read == names.len() => {
                Node::map(names.iter().copied().zip(members))
            }
            _ => return Err(Misfit),
        })
    }
}

/// The shape in which `T` reads a tree, and the tree's scalars.
pub(super) fn trace<T: DeserializeOwned>(value: Node) -> Option<(Node, Vec<u8>)> {
    let mut tracer =
        Tracer { pending: vec![value], open: vec![Vec::new()], bytes: Vec::new(), parts: 0 };
    T::deserialize(Unpacker(&mut tracer)).ok()?;
    let [mut shapes] = <[_; 1]>::try_from(tracer.open).ok()?;
    Some((shapes.pop()?, tracer.bytes))
}

struct Unpacker<'a, S>(&'a mut S);

impl<S: Source> Unpacker<'_, S> {
    #[inline(always)]
    fn members<'de, V: Visitor<'de>>(
        self,
        holder: Holder,
        left: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.0.open(holder)?;
        let value: V::Value = visitor.visit_seq(Members { source: &mut *self.0, left })?;
        self.0.close(holder).map(|()| value)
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
        self.0.open(Holder::Unit)?;
        self.0.close(Holder::Unit)?;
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
        self.0.open(Holder::Newtype)?;
        let value: V::Value = visitor.visit_newtype_struct(Unpacker(&mut *self.0))?;
        self.0.close(Holder::Newtype).map(|()| value)
    }

    #[inline(always)]
    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let is_entity = type_name::<V::Value>() == type_name::<Entity>();
        self.members(if is_entity { Holder::Entity } else { Holder::Tuple(len) }, len, visitor)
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

    #[inline(always)]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.members(Holder::Struct(names), names.len(), visitor)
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
