//! The first field in which two lists of values differ.

use std::any::type_name;

use harrow_kernels::__private::{FieldInfo, describe};
use harrow_kernels::Lanes;

#[derive(Clone)]
pub struct Difference {
    pub(super) row: usize,
    pub(super) field: String,
    pub(super) expected: String,
    pub(super) found: String,
}

impl Difference {
    pub(super) fn of_counts(field: &str, expected: usize, found: usize) -> Option<Difference> {
        let (field, differ): (String, bool) = (field.to_owned(), expected != found);
        differ.then(|| Difference {
            row: 0,
            field,
            expected: expected.to_string(),
            found: found.to_string(),
        })
    }
}

pub(super) fn first_difference<T: Lanes>(expected: &[T], found: &[T]) -> Option<Difference> {
    let fields: Vec<FieldInfo> = describe::<T>();
    for (row, values) in expected.iter().zip(found).enumerate() {
        for field in &fields {
            let at = |value: &T| -> *const u8 {
                std::ptr::from_ref(value).cast::<u8>().wrapping_add(field.offset)
            };
            let (expected, found): (*const u8, *const u8) = (at(values.0), at(values.1));
            // SAFETY: both point to this field of a valid `T`.
            unsafe {
                if field.canonical_bits(expected) != field.canonical_bits(found) {
                    let (expected, found): (String, String) =
                        (field.show(expected), field.show(found));
                    return Some(Difference {
                        row,
                        field: format!("{}{}", type_name::<T>(), field.path),
                        expected,
                        found,
                    });
                }
            }
        }
    }
    None
}
