//! A hash of all that a value serialises, to tell quickly whether it has changed.

use std::fmt::{self, Write};
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::{FoldHasher, RandomState};
use serde::ser::{self, Serialize, Serializer};

use super::plain::Misfit;

/// Each call of serde adds a tag of its own, so that no two values make the same calls of the hasher.
struct Digest<'a>(FoldHasher<'a>);

/// There is none for a value that refuses to be serialised.
#[inline]
pub(super) fn digest<T: Serialize>(value: &T, secret: &RandomState) -> Option<u64> {
    let mut digest = Digest(secret.build_hasher());
    value.serialize(&mut digest).ok().map(|()| digest.0.finish())
}

impl Digest<'_> {
    #[inline(always)]
    fn add(&mut self, tag: u8, value: impl Hash) -> Result<&mut Self, Misfit> {
        (tag, value).hash(&mut self.0);
        Ok(self)
    }
}

impl Write for Digest<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write(text.as_bytes());
        Ok(())
    }
}

type Name = &'static str;

macro_rules! leaves {
    ($($tag:literal $method:ident($($name:tt: $ty:ty),*) $value:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $($name: $ty),*) -> Result<(), Misfit> {
            self.add($tag, $value).map(drop)
        }
    )*};
}

macro_rules! branches {
    ($($tag:literal $kind:ident $method:ident($($name:tt: $ty:ty),*) $value:expr;)*) => {$(
        type $kind = Self;

        #[inline(always)]
        fn $method(self, $($name: $ty),*) -> Result<Self, Misfit> {
            self.add($tag, $value)
        }
    )*};
}

impl Serializer for &mut Digest<'_> {
    type Ok = ();
    type Error = Misfit;

    leaves! {
        0 serialize_bool(value: bool) value;
        1 serialize_i8(value: i8) value;
        2 serialize_i16(value: i16) value;
        3 serialize_i32(value: i32) value;
        4 serialize_i64(value: i64) value;
        5 serialize_i128(value: i128) value;
        6 serialize_u8(value: u8) value;
        7 serialize_u16(value: u16) value;
        8 serialize_u32(value: u32) value;
        9 serialize_u64(value: u64) value;
        10 serialize_u128(value: u128) value;
        11 serialize_f32(value: f32) value.to_bits();
        12 serialize_f64(value: f64) value.to_bits();
        13 serialize_char(value: char) value;
        14 serialize_str(value: &str) value;
        15 serialize_bytes(value: &[u8]) value;
        16 serialize_none() ();
        17 serialize_unit() ();
        17 serialize_unit_struct(_: Name) ();
        18 serialize_unit_variant(_: Name, _: u32, variant: Name) variant;
    }

    branches! {
        19 SerializeSeq serialize_seq(_: Option<usize>) ();
        19 SerializeTuple serialize_tuple(_: usize) ();
        19 SerializeTupleStruct serialize_tuple_struct(_: Name, _: usize) ();
        20 SerializeTupleVariant serialize_tuple_variant(_: Name, _: u32, variant: Name, _: usize) variant;
        21 SerializeMap serialize_map(_: Option<usize>) ();
        22 SerializeStruct serialize_struct(_: Name, _: usize) ();
        23 SerializeStructVariant serialize_struct_variant(_: Name, _: u32, variant: Name, _: usize) variant;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Misfit> {
        value.serialize(self.add(24, ())?)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Misfit> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result<(), Misfit> {
        value.serialize(self.add(25, variant)?)
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Result<(), Misfit> {
        write!(self.add(26, ())?, "{value}").map_err(|_| Misfit)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! members {
    ($($kind:ident $($method:ident($($key:ident)?))*;)*) => {$(
        impl ser::$kind for &mut Digest<'_> {
            type Ok = ();
            type Error = Misfit;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), Misfit> {
                $(self.add(27, $key)?;)?
                value.serialize(&mut **self)
            })*

            #[inline(always)]
            fn end(self) -> Result<(), Misfit> {
                self.add(28, ()).map(drop)
            }
        }
    )*};
}

members! {
    SerializeSeq serialize_element();
    SerializeTuple serialize_element();
    SerializeTupleStruct serialize_field();
    SerializeTupleVariant serialize_field();
    SerializeMap serialize_key() serialize_value();
    SerializeStruct serialize_field(key);
    SerializeStructVariant serialize_field(key);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_that_differ_only_in_their_form_differ() {
        let secret = RandomState::default();
        let all = json!([null, 0, 0.0, -0.0, false, "", [], {}, [[]], [[], []], [[[]]], [1, [2]], [[1], 2], ["ab", ""], ["a", "b"], {"a": "b"}]);
        let digests = all.as_array().unwrap().iter().map(|value| digest(value, &secret).unwrap());
        assert_eq!(std::collections::HashSet::<u64>::from_iter(digests).len(), 16);
        assert_eq!(digest(&all, &secret), digest(&all.clone(), &secret));
    }
}
