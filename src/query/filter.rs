//! Conditions on an entity that fetch nothing.

#![forbid(unsafe_code)]

use std::marker::PhantomData;

use super::condition::{Condition, Fact, Name};
use crate::Component;
use crate::edit::Disabled;
use crate::id::for_tuples;

/// One of these, or a tuple of filters that must all hold. To each, a disabled component is absent.
///
/// | filter | keeps an entity that |
/// |---|---|
/// | [`With<T>`], [`Without<T>`] | has, or lacks, a `T` |
/// | [`AnyOf<(A, B)>`](AnyOf), [`OneOf<(A, B)>`](OneOf) | has at least one of them, or exactly one |
/// | [`Or<(F, G)>`](Or) | passes at least one of those filters |
/// | [`Disabled<T>`] | has a `T` that is disabled |
/// | [`WithTarget<R>`](crate::relation::WithTarget), [`WithSource<R>`](crate::relation::WithSource) and their opposites | has, or lacks, such a relation |
/// | [`Changed<T>`], [`Added<T>`], [`NewlyDisabled<T>`], [`RowsChanged`] | may have changed since a [`Cursor`](crate::Cursor) |
///
/// ```
/// # use harrow_ecs::prelude::*;
/// # use harrow_ecs::query::OneOf;
/// let mut world = World::new();
/// world.spawn((1_u8, 1_u16));
/// world.spawn((2_u8, true));
/// world.spawn(3_u16);
/// assert_eq!(world.query_ref::<()>().filter::<OneOf<(u8, u16)>>().count(), 2);
/// assert_eq!(world.query_ref::<()>().filter::<Or<(With<bool>, Without<u8>)>>().count(), 2);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a filter",
    note = "use `With<T>`, `Without<T>`, `Changed<T>` or another filter, or a tuple of those"
)]
pub trait Filter: Asks {}

/// The workings of a [`Filter`], which also seal it.
#[doc(hidden)]
pub trait Asks: 'static {
    fn condition() -> Condition;
}

/// A tuple of components.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of components",
    note = "`AnyOf` and `OneOf` take components; to combine filters, use `Or`"
)]
pub trait ComponentList: 'static {
    fn conditions() -> Vec<Condition>;
}

/// A tuple of filters.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of filters",
    note = "`Or` takes filters, as in `Or<(With<A>, Changed<B>)>`"
)]
pub trait FilterList: 'static {
    fn conditions() -> Vec<Condition>;
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident<$param:ident: $bound:ident> = $condition:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<$param>(PhantomData<$param>);

        impl<$param: $bound> Filter for $name<$param> {}

        impl<$param: $bound> Asks for $name<$param> {
            fn condition() -> Condition {
                $condition
            }
        }
    )*};
}

impl<T: Component> Filter for Disabled<T> {}

impl<T: Component> Asks for Disabled<T> {
    fn condition() -> Condition {
        Condition::disabled(Name::of::<T>())
    }
}

filters! {
    /// Only entities that have a `T`.
    With<T: Component> = Condition::with(Name::of::<T>());
    /// Only entities that have no `T`, or a disabled one.
    Without<T: Component> = Condition::without(Name::of::<T>());
    /// Only entities that have at least one of a tuple of components.
    AnyOf<T: ComponentList> = Condition::Any(T::conditions());
    /// Only entities that have exactly one of a tuple of components.
    OneOf<T: ComponentList> = Condition::One(T::conditions());
    /// Only entities that pass at least one of a tuple of filters.
    Or<T: FilterList> = Condition::Any(T::conditions());
    /// Only entities whose `T` was added, written, replaced or enabled since the query's cursor.
    ///
    /// It misses none. It also gives those that share or shared a chunk with one, unless `T` has
    /// `#[harrow(row_versions)]`. [`Query::since`](crate::Query::since) has an example.
    Changed<T: Component> = Condition::changed(Name::of::<T>());
    /// Only entities that gained their `T` since the query's cursor, and none of their neighbours.
    ///
    /// Enabling is not adding: a `T` that is disabled when the cursor passes is never reported here.
    Added<T: Component> = Condition::added(Name::of::<T>());
    /// Only entities whose `T` is disabled, and has become so since the query's cursor. The first query of a world
    /// to ask gets all that are disabled.
    ///
    /// ```
    /// # use harrow_ecs::{PreparedQuery, prelude::*, query::NewlyDisabled};
    /// let mut world = World::new();
    /// let mut dark = PreparedQuery::<Entity, NewlyDisabled<f32>>::new(&world);
    /// let lamps = world.spawn_batch([0.5_f32, 1.0])?;
    /// for lamp in lamps {
    ///     world.set_enabled::<f32>(lamp, false)?;
    ///     assert!(dark.query_ref(&world).iter().eq([lamp]));
    /// }
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    NewlyDisabled<T: Component> = Condition::newly_disabled(Name::of::<T>());
}

/// Only the chunks that an entity came to, left or moved in since the query's cursor.
#[derive(Debug)]
pub enum RowsChanged {}

impl Filter for RowsChanged {}

impl Asks for RowsChanged {
    fn condition() -> Condition {
        Condition::Is(Fact::RowsChanged)
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Filter),*> Filter for ($($name,)*) {}

        impl<$($name: Filter),*> Asks for ($($name,)*) {
            fn condition() -> Condition {
                Condition::All(<Self as FilterList>::conditions())
            }
        }

        impl<$($name: Filter),*> FilterList for ($($name,)*) {
            fn conditions() -> Vec<Condition> {
                vec![$($name::condition()),*]
            }
        }

        impl<$($name: Component),*> ComponentList for ($($name,)*) {
            fn conditions() -> Vec<Condition> {
                vec![$(Condition::with(Name::of::<$name>())),*]
            }
        }
    };
}
for_tuples!(tuple);
