//! What a query reads and writes.

#![forbid(unsafe_code)]

use std::any::type_name;

use super::condition::Name;

/// One use of a component.
pub struct Access {
    pub(crate) name: Name,
    pub(crate) label: &'static str,
    /// Whether it is of the enable bits, and not of the values.
    pub(crate) bits: bool,
    pub(crate) writes: bool,
    /// Whether it is of other entities than those that match, whatever the filter.
    pub(crate) remote: bool,
}

impl Access {
    pub(crate) fn to<T: 'static>(bits: bool, writes: bool) -> Access {
        Access { name: Name::of::<T>(), label: type_name::<T>(), bits, writes, remote: false }
    }

    pub(crate) fn aliases(&self, other: &Access) -> bool {
        (other.name, other.bits) == (self.name, self.bits) && (other.writes || self.writes)
    }

    /// The first that aliases an earlier one.
    pub(crate) fn first_alias(accesses: &[Access]) -> Option<&Access> {
        let mut all = accesses.iter().enumerate();
        all.find_map(|(index, access): (usize, &Access)| {
            accesses[..index].iter().any(|other: &Access| access.aliases(other)).then_some(access)
        })
    }

    #[track_caller]
    pub(crate) fn refuse_aliasing(accesses: &[Access]) {
        if let Some(access) = Access::first_alias(accesses) {
            assert!(
                !accesses.iter().any(|other: &Access| other.remote && other.name == access.name),
                "a query or kernel writes `{}` and also reads that of a parent or a target, so the result would depend on the order; walk the relation, or read from another component",
                access.label
            );
            panic!(
                "a query or kernel writes {}`{}` and also uses it a second time; keep only one `&mut`",
                if access.bits { "the enable bit of " } else { "" },
                access.label
            );
        }
    }
}
