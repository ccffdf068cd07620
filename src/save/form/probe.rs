//! Leads a type's `Deserialize` to one of its parts, notes what that asks for, and fails.
//!
//! A field is reached by its name. A member of a tuple comes only after those before it, which are then
//! *blanks*. A blank is made only of sure parts, goes only to code that is not the program's own, and
//! is dropped when the probe fails. So no conversion, check or `Drop` of the program's ever sees one.

use std::any::type_name;
use std::cell::Cell;
use std::mem::needs_drop;
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Visitor};
use serde::forward_to_deserialize_any;

use crate::Entity;
use crate::save::plain::Misfit;
use crate::save::value::SERDES_OWN;

pub(super) type Names = &'static [&'static str];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    /// Its name, its least value and its greatest, as far as 64 bits go.
    Integer(&'static str, i64, u64),
    /// `bool`, `f32` or `f64`.
    Scalar(&'static str),
    Text,
    Unit,
    UnitVariant,
    Entity,
    Newtype,
    Option,
    List,
    Map,
    Tuple(usize),
    Struct(Names),
    Enum(Names),
    /// It reads ahead, holds itself, or is too large to go through.
    Other,
    /// Only a made-up value of one of the program's own types would lead to it.
    Unreached,
}

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub(super) part: Part,
    pub(super) is_sure: bool,
    /// The name of the type that is read there.
    pub(super) ty: &'static str,
}

/// The part at the end of a path, each step of which is the index of a member.
pub(super) fn probe<T: DeserializeOwned>(path: &[usize]) -> Option<Found> {
    let found = Cell::new(None);
    let probe = Probe { path: Some(path), expected: type_name::<T>(), found: &found };
    // Written code may unwrap the failure, which no value that it has saved would give it.
    _ = catch_unwind(AssertUnwindSafe(|| T::deserialize(probe)));
    found.get()
}

/// What is known of a visitor.
#[derive(Clone, Copy)]
struct Reader {
    name: &'static str,
    /// The type that it makes.
    ty: &'static str,
    needs_drop: bool,
}

impl Reader {
    fn of<'de, V: Visitor<'de>>() -> Reader {
        let (name, ty) = (type_name::<V>(), type_name::<V::Value>());
        Reader { name, ty, needs_drop: needs_drop::<V::Value>() }
    }

    fn is_stock(self) -> bool {
        let starts = [SERDES_OWN, "glam::", "harrow_ecs::save::ids::"];
        starts.iter().any(|start| self.name.starts_with(start))
    }

    /// A `remote` derive is not one: it makes a function that any code may wrap.
    fn is_derived(self) -> bool {
        let function = self.name.split_once("::deserialize::__Visitor").map(|(start, _)| start);
        let block = function.and_then(|name| name.rsplit_once("::_::<impl "));
        block.is_some_and(|(_, header)| header.starts_with("serde_core::de::Deserialize"))
    }
}

/// `T`, from the name of an `outer<T>`.
fn inside(name: &'static str, outer: &str) -> Option<&'static str> {
    name.strip_prefix(outer)?.strip_prefix('<')?.strip_suffix('>')
}

#[derive(Clone, Copy)]
struct Probe<'a> {
    /// What is left of it, or `None` inside a blank.
    path: Option<&'a [usize]>,
    /// The type that is being deserialised. If its visitor makes another, some code converts that.
    expected: &'static str,
    found: &'a Cell<Option<Found>>,
}

impl<'a> Probe<'a> {
    /// Fails at the end of the path, and at a blank that may not be made.
    fn arrive(self, part: Part, reader: Reader) -> Result<Members<'a>, Misfit> {
        let is_known = reader.is_stock() || reader.is_derived();
        let expected = inside(self.expected, "alloc::boxed::Box").unwrap_or(self.expected);
        let is_sure = is_known
            && reader.ty == expected
            && match part {
                Part::Integer(name, ..) => [name, "usize", "isize"].contains(&reader.ty),
                Part::Text => reader.ty == type_name::<String>(),
                Part::Map => reader.is_stock(),
                _ => part != Part::Other,
            };
        let may_be_blank = is_sure && (reader.is_stock() || !reader.needs_drop);
        let len = match part {
            Part::Tuple(len) => len,
            Part::Struct(names) => names.len(),
            Part::Entity => 2,
            Part::Newtype => 1,
            _ => 0,
        };
        match self.path {
            None if may_be_blank => Ok(Members { probe: self, blanks: len, name: None }),
            Some([index, rest @ ..]) => {
                let probe = Probe { path: Some(rest), ..self };
                match part {
                    Part::Struct(names) | Part::Enum(names) => {
                        Ok(Members { probe, blanks: 0, name: names.get(*index).copied() })
                    }
                    _ if is_known || *index == 0 => {
                        Ok(Members { probe, blanks: *index, name: None })
                    }
                    _ => Err(Misfit),
                }
            }
            Some([]) => {
                self.found.set(Some(Found { part, is_sure, ty: reader.ty }));
                Err(Misfit)
            }
            None => Err(Misfit),
        }
    }

    /// Only a blank succeeds, even if a member hides the probe's failure behind a default.
    fn enter<'de, S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Misfit> {
        let expected = inside(type_name::<S>(), "core::marker::PhantomData").unwrap_or_default();
        self.end(seed.deserialize(Probe { expected, ..self }))
    }

    fn end<T>(self, outcome: Result<T, Misfit>) -> Result<T, Misfit> {
        if self.path.is_none() { outcome } else { Err(Misfit) }
    }
}

macro_rules! leaves {
    ($($method:ident, $part:expr, $visit:ident($($blank:expr)?);)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
            self.arrive($part, Reader::of::<V>())?.probe.end(Ok(()))?;
            visitor.$visit($($blank)?)
        }
    )*};
}

macro_rules! integers {
    ($($method:ident, $visit:ident, $ty:ident;)*) => {
        leaves! {$(
            $method,
            Part::Integer(
                stringify!($ty),
                ($ty::MIN as i128).max(i64::MIN as i128) as i64,
                ($ty::MAX as u128).min(u64::MAX as u128) as u64,
            ),
            $visit(1);
        )*}
    };
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Misfit;

    fn is_human_readable(&self) -> bool {
        false
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Misfit> {
        self.arrive(Part::Other, Reader::of::<V>()).and(Err(Misfit))
    }

    integers! {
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
    }

    leaves! {
        deserialize_bool, Part::Scalar("bool"), visit_bool(false);
        deserialize_f32, Part::Scalar("f32"), visit_f32(0.0);
        deserialize_f64, Part::Scalar("f64"), visit_f64(0.0);
        deserialize_string, Part::Text, visit_str("");
        deserialize_unit, Part::Unit, visit_unit();
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_unit(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        let reader = Reader::of::<V>();
        let probe = self.arrive(Part::Option, reader)?.probe;
        let expected = inside(reader.ty, "core::option::Option").unwrap_or_default();
        match probe.path {
            None => visitor.visit_none(),
            Some(_) => probe.end(visitor.visit_some(Probe { expected, ..probe })),
        }
    }

    /// Only a list tells the type of what a newtype holds.
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let reader = Reader::of::<V>();
        let members = self.arrive(Part::Newtype, reader)?;
        if reader.is_derived() {
            visitor.visit_seq(members)
        } else {
            self.end(visitor.visit_newtype_struct(Probe { expected: "", ..members.probe }))
        }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_seq(self.arrive(Part::List, Reader::of::<V>())?)
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Misfit> {
        visitor.visit_map(self.arrive(Part::Map, Reader::of::<V>())?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let reader = Reader::of::<V>();
        let is_entity = reader.ty == type_name::<Entity>();
        let part = if is_entity { Part::Entity } else { Part::Tuple(len) };
        visitor.visit_seq(self.arrive(part, reader)?)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        len: usize,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(len, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let members = self.arrive(Part::Struct(names), Reader::of::<V>())?;
        if self.path.is_none() { visitor.visit_seq(members) } else { visitor.visit_map(members) }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: Names,
        visitor: V,
    ) -> Result<V::Value, Misfit> {
        let members = self.arrive(Part::Enum(names), Reader::of::<V>())?;
        visitor.visit_enum(Members { name: members.name.or(names.first().copied()), ..members })
    }

    forward_to_deserialize_any!(char str bytes byte_buf identifier ignored_any);
}

/// Some blanks, and then the member that the path goes into, if there is a path. There it ends, even for
/// a visitor that goes on after an error.
struct Members<'a> {
    probe: Probe<'a>,
    blanks: usize,
    /// That of the member, if it is a field or a variant.
    name: Option<&'static str>,
}

impl<'de> de::SeqAccess<'de> for Members<'_> {
    type Error = Misfit;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        let path = self.probe.path.take_if(|_| self.blanks == 0);
        if self.blanks == 0 && path.is_none() {
            return Ok(None);
        }
        self.blanks = self.blanks.saturating_sub(1);
        Probe { path, ..self.probe }.enter(seed).map(Some)
    }
}

impl<'de> de::MapAccess<'de> for Members<'_> {
    type Error = Misfit;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Misfit> {
        match self.name.take() {
            Some(name) => seed.deserialize(StrDeserializer::new(name)).map(Some),
            None => de::SeqAccess::next_element_seed(self, seed),
        }
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Misfit> {
        Probe { path: self.probe.path.take(), ..self.probe }.enter(seed)
    }
}

impl<'de, 'a> de::EnumAccess<'de> for Members<'a> {
    type Error = Misfit;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(
        self,
        seed: S,
    ) -> Result<(S::Value, Probe<'a>), Misfit> {
        Ok((seed.deserialize(StrDeserializer::new(self.name.ok_or(Misfit)?))?, self.probe))
    }
}

impl<'a> Probe<'a> {
    /// At a variant that has no visitor of its own. Only those of a sure enum are probed.
    fn arrive_at_variant(self, part: Part) -> Result<Probe<'a>, Misfit> {
        if let Some([]) = self.path {
            self.found.set(Some(Found { part, is_sure: true, ty: self.expected }));
            return Err(Misfit);
        }
        Ok(Probe { path: self.path.map(|path| &path[1..]), ..self })
    }
}

impl<'de> de::VariantAccess<'de> for Probe<'_> {
    type Error = Misfit;

    fn unit_variant(self) -> Result<(), Misfit> {
        self.arrive_at_variant(Part::UnitVariant)?.end(Ok(()))
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Misfit> {
        self.arrive_at_variant(Part::Newtype)?.enter(seed)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, names: Names, visitor: V) -> Result<V::Value, Misfit> {
        self.deserialize_struct("", names, visitor)
    }
}
