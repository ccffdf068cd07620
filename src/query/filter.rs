//! Conditions on an entity that fetch nothing.

#![forbid(unsafe_code)]

use std::marker::PhantomData;

use crate::Component;
use crate::storage::{Table, for_tuples};

/// [`With`], [`Without`], or a tuple of filters that must all hold.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "use `With<T>`, `Without<T>`, or a tuple of those"
)]
pub trait Filter: Matches {}

/// The workings of a [`Filter`], which also seal it.
#[doc(hidden)]
pub trait Matches: 'static {
    fn matches(table: &Table) -> bool;
}

/// Only entities that have a `T`.
#[derive(Debug)]
pub struct With<T>(PhantomData<T>);

/// Only entities that have no `T`.
#[derive(Debug)]
pub struct Without<T>(PhantomData<T>);

impl<T: Component> Filter for With<T> {}

impl<T: Component> Matches for With<T> {
    fn matches(table: &Table) -> bool {
        table.has::<T>()
    }
}

impl<T: Component> Filter for Without<T> {}

impl<T: Component> Matches for Without<T> {
    fn matches(table: &Table) -> bool {
        !table.has::<T>()
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Filter),*> Filter for ($($name,)*) {}

        impl<$($name: Filter),*> Matches for ($($name,)*) {
            fn matches(_table: &Table) -> bool {
                true $(&& $name::matches(_table))*
            }
        }
    };
}
for_tuples!(tuple);
