//! The list of a type's fields, for code that handles it without knowing it.

use std::fmt::Display;
use std::ptr;

use super::{Field, Kind, Lanes, Locator};

/// One scalar field of a type.
#[derive(Clone, Debug)]
pub struct FieldInfo {
    /// The path to it, such as `.0.x`. It is empty if the type is the field.
    pub path: String,
    /// Where it lies in a whole value.
    pub offset: usize,
    /// Its size, which is also enough alignment.
    pub size: usize,
    /// The bits of a valid value, in the low bytes.
    pub filler: u64,
    kind: Kind,
    show: unsafe fn(*const u8) -> String,
    parse: unsafe fn(&str, *mut u8) -> Result<(), String>,
    number: unsafe fn(*const u8) -> f64,
}

impl FieldInfo {
    /// The bits of the value at `field`, with every NaN as all ones.
    ///
    /// # Safety
    /// `field` is readable for a value of this field.
    pub unsafe fn canonical_bits(&self, field: *const u8) -> u64 {
        // SAFETY: the caller's promise, and a `Field` has one of these sizes and no padding.
        let (bits, infinity): (u64, u64) = unsafe {
            match self.size {
                1 => return field.read().into(),
                2 => (field.cast::<u16>().read_unaligned().into(), 0x7c00),
                4 => (field.cast::<u32>().read_unaligned().into(), f32::INFINITY.to_bits().into()),
                _ => (field.cast::<u64>().read_unaligned(), f64::INFINITY.to_bits()),
            }
        };
        let magnitude: u64 = bits & u64::MAX >> (65 - 8 * self.size);
        if self.kind == Kind::Float && magnitude > infinity { u64::MAX } else { bits }
    }

    /// The value at `field`, for people.
    ///
    /// # Safety
    /// `field` holds a valid value of this field.
    pub unsafe fn show(&self, field: *const u8) -> String {
        // SAFETY: the same contract.
        unsafe { (self.show)(field) }
    }

    /// Writes the value that is shown as `text`, or else says what the text should have been.
    ///
    /// # Safety
    /// `field` is writable for a value of this field.
    pub unsafe fn parse(&self, text: &str, field: *mut u8) -> Result<(), String> {
        // SAFETY: the same contract.
        unsafe { (self.parse)(text, field) }
    }

    /// The value at `field` on a scale, to draw it by.
    ///
    /// # Safety
    /// `field` holds a valid value of this field.
    #[inline]
    pub unsafe fn number(&self, field: *const u8) -> f64 {
        // SAFETY: the same contract.
        unsafe { (self.number)(field) }
    }
}

/// # Safety
/// `field` is writable for an `F`.
unsafe fn parse<F: Field>(text: &str, field: *mut u8) -> Result<(), String> {
    // SAFETY: the caller's promise.
    F::parse(text).map(|value| unsafe { field.cast::<F>().write_unaligned(value) })
}

/// # Safety
/// `field` holds a valid `F`.
unsafe fn number<F: Field>(field: *const u8) -> f64 {
    // SAFETY: the caller's promise.
    F::number(unsafe { field.cast::<F>().read_unaligned() })
}

/// # Safety
/// `field` holds a valid `F`.
unsafe fn show<F: Field>(field: *const u8) -> String {
    // SAFETY: the caller's promise.
    F::show(unsafe { field.cast::<F>().read_unaligned() })
}

#[derive(Default)]
struct Describer {
    path: Vec<String>,
    fields: Vec<FieldInfo>,
}

impl Locator for Describer {
    fn field<F: Field>(&mut self, offset: usize) -> *mut F {
        self.fields.push(FieldInfo {
            path: self.path.concat(),
            offset,
            size: size_of::<F>(),
            filler: F::FILLER,
            kind: F::KIND,
            show: show::<F>,
            parse: parse::<F>,
            number: number::<F>,
        });
        ptr::null_mut()
    }

    fn enter(&mut self, name: impl Display) {
        self.path.push(format!(".{name}"));
    }

    fn leave(&mut self) {
        self.path.pop();
    }
}

/// The fields of `T`, in the order in which it asks a [`Locator`] for them.
pub fn describe<T: Lanes>() -> Vec<FieldInfo> {
    let mut describer: Describer = Describer::default();
    T::locate(&mut describer, 0);
    describer.fields
}
