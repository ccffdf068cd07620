//! The fields of a small plain value, so that only those that differ are sent, and floats can be sent rounded.

use std::ops::Range;

use super::patch::LARGE;
use crate::save::Type;
use crate::save::error::Problem;
use crate::save::plain::Shape;
use crate::save::schema::Role;
use crate::save::wire::{Input, Put};

/// Where there are more fields than this, neighbours share a bit of a mask.
const MASK_BITS: usize = 14;
/// A float that is more steps than this from zero is sent as it is.
const MOST_STEPS: f64 = 1e15;

pub(super) struct Field {
    bytes: Range<usize>,
    bit: u16,
    /// What it is rounded to, and one over that.
    step: Option<(f64, f64)>,
}

pub(super) struct Layout<F = Vec<Field>> {
    fields: F,
    pub(super) size: usize,
    /// The mask of all its fields.
    pub(super) all: u16,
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
fn steps_in(bytes: &[u8], (_, inverse): (f64, f64)) -> Option<i64> {
    let steps = read(bytes) * inverse;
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
                step: steps
                    .iter()
                    .rfind(|it| is_under(scalar, &it.0))
                    .map(|it| (it.1, it.1.recip())),
            }
        }));
        Some(Layout { all: fields.iter().fold(0, |all, it| all | it.bit), fields, size })
    }

    /// The number of its fields, if each is four bytes.
    pub(super) fn words(&self) -> Option<usize> {
        self.fields.iter().all(|it| it.bytes.len() == 4).then_some(self.fields.len())
    }

    /// Itself, if it has so many [`words`](Self::words), in a form whose loops the compiler unrolls.
    #[inline(always)]
    pub(super) fn unrolled<const N: usize>(&self) -> Layout<[Field; N]> {
        let field = |place: usize| Field {
            bytes: 4 * place..4 * place + 4,
            bit: 1 << place,
            step: self.fields[place].step,
        };
        Layout { fields: std::array::from_fn(field), size: 4 * N, all: self.all }
    }
}

impl<F: AsRef<[Field]>> Layout<F> {
    /// Makes a row what a viewer will make of it.
    #[inline(always)]
    pub(super) fn round(&self, row: &mut [u8]) {
        for field in self.fields.as_ref() {
            let bytes = &mut row[field.bytes.clone()];
            if let Some(step) = field.step
                && let Some(steps) = steps_in(bytes, step)
            {
                write(steps as f64 * step.0, bytes);
            }
        }
    }

    /// Overwrites a row, and returns the mask of the fields that differed.
    #[inline(always)]
    pub(super) fn replace(&self, old: &mut [u8], new: &[u8]) -> u16 {
        let mut mask = 0;
        for Field { bytes, bit, .. } in self.fields.as_ref() {
            mask |= bit * u16::from(old[bytes.clone()] != new[bytes.clone()]);
        }
        old[..self.size].copy_from_slice(&new[..self.size]);
        mask
    }

    /// A rounded float is its steps, zigzagged, plus one. A zero says that its bytes follow.
    #[inline(always)]
    pub(super) fn put(&self, row: &[u8], mask: u16, out: &mut impl Put) {
        for field in self.fields.as_ref() {
            let bytes = &row[field.bytes.clone()];
            match field.step.map(|step| steps_in(bytes, step)) {
                _ if field.bit & mask == 0 => {}
                Some(Some(steps)) => out.number((steps << 1 ^ steps >> 63) as u64 + 1),
                Some(None) => [&[0], bytes].into_iter().for_each(|bytes| out.bytes(bytes)),
                None => out.bytes(bytes),
            }
        }
    }

    pub(super) fn take(
        &self,
        input: &mut Input<'_>,
        mask: u16,
        row: &mut [u8],
    ) -> Result<(), Problem> {
        for field in self.fields.as_ref().iter().filter(|it| it.bit & mask != 0) {
            let bytes = &mut row[field.bytes.clone()];
            let number = if field.step.is_some() { input.number()? } else { 0 };
            match number.checked_sub(1).zip(field.step) {
                Some((zigzag, (step, _))) => {
                    write(((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)) as f64 * step, bytes)
                }
                None => bytes.copy_from_slice(input.bytes(bytes.len())?),
            }
        }
        Ok(())
    }
}
