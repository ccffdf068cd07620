//! Writes the scalars of a plain value, one after another.

use serde::Serialize;
use serde::ser::{self, Impossible, Serializer};

use super::misfit::Misfit;
use crate::save::value::{f32_bits, f64_bits};

/// What is left of a row.
struct Packer<'a>(&'a mut [u8]);

/// The value must fill the row.
#[inline(always)]
pub(in crate::save) fn pack<T: Serialize>(value: &T, row: &mut [u8]) -> Result<(), Misfit> {
    let mut packer: Packer<'_> = Packer(row);
    value.serialize(&mut packer)?;
    if packer.0.is_empty() { Ok(()) } else { Err(Misfit) }
}

impl Packer<'_> {
    #[inline(always)]
    fn put<const N: usize>(&mut self, bytes: [u8; N]) -> Result<(), Misfit> {
        let (own, rest): (&mut [u8; N], &mut [u8]) =
            std::mem::take(&mut self.0).split_first_chunk_mut().ok_or(Misfit)?;
        (*own, self.0) = (bytes, rest);
        Ok(())
    }
}

macro_rules! methods {
    ($this:ident; $($method:ident$([$generic:ident])?($($name:tt: $ty:ty),*) -> $output:ty = $result:expr;)*) => {$(
        #[inline(always)]
        fn $method$(<$generic: Serialize + ?Sized>)?(self, $($name: $ty),*) -> Result<$output, Misfit> {
            #[allow(unused_variables)]
            let $this: Self = self;
            $result
        }
    )*};
}

type Name = &'static str;
type Never = Impossible<(), Misfit>;

impl Serializer for &mut Packer<'_> {
    type Ok = ();
    type Error = Misfit;
    type SerializeSeq = Never;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Self;
    type SerializeStructVariant = Never;

    #[inline(always)]
    fn is_human_readable(&self) -> bool {
        false
    }

    methods! {
        packer;
        serialize_bool(value: bool) -> () = packer.put([u8::from(value)]);
        serialize_i8(value: i8) -> () = packer.put(value.to_le_bytes());
        serialize_i16(value: i16) -> () = packer.put(value.to_le_bytes());
        serialize_i32(value: i32) -> () = packer.put(value.to_le_bytes());
        serialize_i64(value: i64) -> () = packer.put(value.to_le_bytes());
        serialize_i128(value: i128) -> () = packer.put(value.to_le_bytes());
        serialize_u8(value: u8) -> () = packer.put(value.to_le_bytes());
        serialize_u16(value: u16) -> () = packer.put(value.to_le_bytes());
        serialize_u32(value: u32) -> () = packer.put(value.to_le_bytes());
        serialize_u64(value: u64) -> () = packer.put(value.to_le_bytes());
        serialize_u128(value: u128) -> () = packer.put(value.to_le_bytes());
        serialize_f32(value: f32) -> () = packer.put(f32_bits(value).to_le_bytes());
        serialize_f64(value: f64) -> () = packer.put(f64_bits(value).to_le_bytes());
        serialize_unit() -> () = Ok(());
        serialize_unit_struct(_: Name) -> () = Ok(());
        serialize_newtype_struct[T](_: Name, value: &T) -> () = value.serialize(packer);
        serialize_tuple(_: usize) -> Self = Ok(packer);
        serialize_tuple_struct(_: Name, _: usize) -> Self = Ok(packer);
        serialize_struct(_: Name, _: usize) -> Self = Ok(packer);

        serialize_char(_: char) -> () = Err(Misfit);
        serialize_str(_: &str) -> () = Err(Misfit);
        serialize_bytes(_: &[u8]) -> () = Err(Misfit);
        serialize_none() -> () = Err(Misfit);
        serialize_some[T](_: &T) -> () = Err(Misfit);
        serialize_unit_variant(_: Name, _: u32, _: Name) -> () = Err(Misfit);
        serialize_newtype_variant[T](_: Name, _: u32, _: Name, _: &T) -> () = Err(Misfit);
        serialize_tuple_variant(_: Name, _: u32, _: Name, _: usize) -> Never = Err(Misfit);
        serialize_struct_variant(_: Name, _: u32, _: Name, _: usize) -> Never = Err(Misfit);
        serialize_seq(_: Option<usize>) -> Never = Err(Misfit);
        serialize_map(_: Option<usize>) -> Never = Err(Misfit);
    }
}

macro_rules! members {
    ($($kind:ident, $method:ident($($key:ty)?);)*) => {$(
        impl ser::$kind for &mut Packer<'_> {
            type Ok = ();
            type Error = Misfit;

            #[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, $(_: $key,)? value: &T) -> Result<(), Misfit> {
                value.serialize(&mut **self)
            }

            $(fn skip_field(&mut self, _: $key) -> Result<(), Misfit> {
                Err(Misfit)
            })?

            #[inline(always)]
            fn end(self) -> Result<(), Misfit> {
                Ok(())
            }
        }
    )*};
}

members! {
    SerializeTuple, serialize_element();
    SerializeTupleStruct, serialize_field();
    SerializeStruct, serialize_field(Name);
}
