//! The fields of a small plain value, so that only those that differ are sent, and floats can be sent rounded.

use std::ops::Range;

use super::brief::Out;
use super::patch::LARGE;
use crate::save::Type;
use crate::save::error::Problem;
use crate::save::plain::Shape;
use crate::save::schema::Role;
use crate::save::wire::Input;

/// Where there are more fields than this, neighbours share a bit of a mask.
const MASK_BITS: usize = 14;
/// A float that is more steps than this from zero is sent as it is.
const MOST_STEPS: f64 = 1e15;

struct Field {
    bytes: Range<usize>,
    bit: u16,
    step: Option<f64>,
}

pub(super) struct Layout {
    fields: Vec<Field>,
    pub(super) size: usize,
    /// The mask of all its fields.
    pub(super) all: u16,
    /// Whether each field is four bytes that go as they are, with a bit of its own.
    is_words: bool,
}

fn is_under((path, ty, _): &(String, &str, usize), head: &str) -> bool {
    let rest = if head.is_empty() {
        Some(&**path)
    } else {
        path.strip_prefix('.').and_then(|it| it.strip_prefix(head))
    };
    ty.starts_with('f') && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn small(shape: Option<&Shape>) -> Option<&Shape> {
    shape.filter(|shape| shape.size < LARGE)
}

impl<T: 'static> Type<T> {
    /// Has a host round the floats in a field to multiples of `step`. They take fewer bytes, and a change that stays
    /// within a step takes none. The host's world and its files keep the exact values.
    ///
    /// `field` has serde's names with dots between, such as `"body.position"`, and `""` is the whole value.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, save::Type};
    /// #[derive(Component, serde::Serialize, serde::Deserialize)]
    /// struct Ship { position: [f32; 2], fuel: f32 }
    ///
    /// let ship = Type::<Ship>::component("ship").synced(true).quantised("position", 0.01);
    /// ```
    ///
    /// # Panics
    /// If `step` is not positive and finite, the field has no float, or this is not a component of under 128 bytes
    /// that has only numbers and `bool`s.
    #[track_caller]
    pub fn quantised(mut self, field: &str, step: f64) -> Self {
        let name = &self.entry.name;
        assert!(
            step.is_normal() && step > 0.0,
            "the step of {name:?} is {step}; it must be positive and finite"
        );
        let shape =
            if let Role::Component(codec) = &self.entry.role { small(codec.plain()) } else { None };
        let Some(scalars) = shape.map(Shape::scalars) else {
            panic!(
                "{name:?} can't be quantised: that takes a component of under {LARGE} bytes, with only numbers and `bool`s and derived serde"
            )
        };
        let floats = Vec::from_iter(
            scalars.iter().filter(|it| is_under(it, "")).map(|it| it.0.trim_start_matches('.')),
        );
        assert!(
            scalars.iter().any(|it| is_under(it, field)),
            "{name:?} has no float in {field:?}; its floats are {floats:?}"
        );
        self.entry.steps.push((field.to_owned(), step));
        self
    }
}

#[inline]
fn read(bytes: &[u8]) -> f64 {
    match bytes.try_into() {
        Ok(four) => f32::from_le_bytes(four).into(),
        Err(_) => f64::from_le_bytes(bytes.try_into().expect("a float has four bytes or eight")),
    }
}

#[inline]
fn write(value: f64, bytes: &mut [u8]) {
    match <&mut [u8; 4]>::try_from(&mut *bytes) {
        Ok(four) => *four = (value as f32).to_le_bytes(),
        Err(_) => bytes.copy_from_slice(&value.to_le_bytes()),
    }
}

#[inline]
fn steps_in(bytes: &[u8], step: f64) -> Option<i64> {
    let steps = read(bytes) / step;
    (steps.abs() < MOST_STEPS).then(|| (steps + 0.5_f64.copysign(steps)) as i64)
}

impl Layout {
    /// Where two `steps` cover one float, the later counts.
    pub(super) fn new(shape: Option<&Shape>, steps: &[(String, f64)]) -> Option<Layout> {
        let (scalars, mut size) = (small(shape)?.scalars(), 0);
        let fields = Vec::from_iter(scalars.iter().enumerate().map(|(place, scalar)| {
            size += scalar.2;
            Field {
                bytes: size - scalar.2..size,
                bit: 1 << (place * MASK_BITS / scalars.len().max(MASK_BITS)),
                step: steps.iter().rfind(|it| is_under(scalar, &it.0)).map(|it| it.1),
            }
        }));
        let is_words = fields.len() <= MASK_BITS
            && fields.iter().all(|it| it.bytes.len() == 4 && it.step.is_none());
        Some(Layout { all: fields.iter().fold(0, |all, it| all | it.bit), fields, size, is_words })
    }

    /// Makes a row what a viewer will make of it.
    #[inline(always)]
    pub(super) fn round(&self, row: &mut [u8]) {
        for (field, step) in self.fields.iter().filter_map(|it| Some((it, it.step?))) {
            let bytes = &mut row[field.bytes.clone()];
            steps_in(bytes, step).into_iter().for_each(|steps| write(steps as f64 * step, bytes));
        }
    }

    /// Whether it rounds anything.
    pub(super) fn has_steps(&self) -> bool {
        self.fields.iter().any(|it| it.step.is_some())
    }

    /// Overwrites a row, and returns the mask of the fields that differed.
    #[inline(always)]
    pub(super) fn replace(&self, old: &mut [u8], new: &[u8]) -> u16 {
        let mut mask = 0;
        if self.is_words {
            for (place, (old, new)) in
                old.as_chunks_mut::<4>().0.iter_mut().zip(new.as_chunks().0).enumerate()
            {
                mask |= u16::from(std::mem::replace(old, *new) != *new) << place;
            }
            return mask;
        }
        for field in &self.fields {
            let (old, new) = (&mut old[field.bytes.clone()], &new[field.bytes.clone()]);
            let differs = match (<&mut [u8; 4]>::try_from(&mut *old), new.try_into()) {
                (Ok(old), Ok(new)) => std::mem::replace(old, new) != new,
                _ => old
                    .iter_mut()
                    .zip(new)
                    .fold(false, |any, (old, new)| any | (std::mem::replace(old, *new) != *new)),
            };
            mask |= field.bit * u16::from(differs);
        }
        mask
    }

    /// A rounded float is its steps, zigzagged, plus one. A zero says that its bytes follow.
    #[inline(always)]
    pub(super) fn put(&self, row: &[u8], mask: u16, out: &mut impl Out) {
        for field in self.fields.iter().filter(|it| it.bit & mask != 0) {
            let bytes = &row[field.bytes.clone()];
            match field.step.map(|step| steps_in(bytes, step)) {
                Some(Some(steps)) => out.varint((steps << 1 ^ steps >> 63) as u64 + 1),
                rounded => {
                    rounded.into_iter().for_each(|_| out.byte(0));
                    // A copy of a known size needs no call.
                    match <&[u8; 4]>::try_from(bytes) {
                        Ok(four) => out.bytes(four),
                        Err(_) => out.bytes(bytes),
                    }
                }
            }
        }
    }

    pub(super) fn take(
        &self,
        input: &mut Input<'_>,
        mask: u16,
        row: &mut [u8],
    ) -> Result<(), Problem> {
        for field in self.fields.iter().filter(|it| it.bit & mask != 0) {
            let bytes = &mut row[field.bytes.clone()];
            let number = if field.step.is_some() { input.number()? } else { 0 };
            match number.checked_sub(1).zip(field.step) {
                Some((zigzag, step)) => {
                    write(((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)) as f64 * step, bytes)
                }
                None => bytes.copy_from_slice(input.bytes(bytes.len())?),
            }
        }
        Ok(())
    }
}
