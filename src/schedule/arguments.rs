//! Sorts the parameters of a function into the terms of one entity, filters, and a system's parameters.

#![forbid(unsafe_code)]

use std::marker::PhantomData;

use super::params::{Param, Provide};
use crate::base::debug;
use crate::query::{Filter, Item, Terms};
use crate::{Component, Entity, Mut, Mutable, World};

/// The parameter by which a function of one entity takes a [`Filter`].
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component)]
/// struct Poisoned;
///
/// fn suffer(health: &mut i32, _: Where<With<Poisoned>>) {
///     *health -= 1;
/// }
/// let builder = Schedule::builder().add(Phase::SIMULATION, suffer);
/// ```
pub struct Where<F>(PhantomData<fn() -> F>);

debug!([F] Where<F>);

/// What a function is called for.
pub trait Reach {
    /// That of a function with two parameters.
    type And<Other: Reach>: Reach;
}

/// Once for each run.
pub enum OfSystem {}
/// Once for each entity.
pub enum OfEntity {}
/// Once for each run, with the whole world.
pub enum OfWorld {}

impl Reach for OfSystem {
    type And<Other: Reach> = Other;
}

impl Reach for OfEntity {
    type And<Other: Reach> = OfEntity;
}

/// A parameter of a function that is a system. Each has some of terms, a filter and a system's parameter, and `()`
/// for the rest.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a system can take",
    label = "a parameter of this function",
    note = "for a resource use `Res<T>` or `ResMut<T>`; `Query`, `Commands`, `EventWriter` and a struct with `#[derive(Params)]` are taken by value",
    note = "a function of one entity takes `Entity`, `&T` and `&mut T` of a type with `#[derive(Component)]`, `FooItem` for the terms `Foo`, and filters as `_: Where<With<T>>`",
    note = "`&mut World` comes first, and alone or before the context"
)]
pub trait Argument<R> {
    /// What it fetches.
    type Terms: Terms + 'static;
    /// What it asks of an entity besides.
    type Filter: Filter;
    /// What it takes from the schedule.
    type Param: Param;
    /// Itself, from an item, a parameter and a borrow of that item.
    type Given<'t, 'p, 'b>;

    /// There is an item.
    fn give<'t, 'p, 'b>(
        item: &'b mut Option<Item<'t, Self::Terms>>,
        param: <Self::Param as Provide>::Item<'p>,
    ) -> Self::Given<'t, 'p, 'b>;
}

impl<P: Param> Argument<OfSystem> for P {
    type Terms = ();
    type Filter = ();
    type Param = P;
    type Given<'t, 'p, 'b> = P::Item<'p>;

    #[inline(always)]
    fn give<'t, 'p, 'b>(
        _: &'b mut Option<Item<'t, ()>>,
        param: P::Item<'p>,
    ) -> Self::Given<'t, 'p, 'b> {
        param
    }
}

impl<F: Filter> Argument<OfEntity> for Where<F> {
    type Terms = ();
    type Filter = F;
    type Param = ();
    type Given<'t, 'p, 'b> = Self;

    #[inline(always)]
    fn give<'t, 'p, 'b>(
        _: &'b mut Option<Item<'t, ()>>,
        (): <() as Provide>::Item<'p>,
    ) -> Self::Given<'t, 'p, 'b> {
        Where(PhantomData)
    }
}

/// The items of `Argument` for an item of `$terms`, which `$give` makes into `$given`.
#[doc(hidden)]
#[macro_export]
macro_rules! __term_argument {
    ($terms:ty) => {
        $crate::__term_argument!($terms, '__t '__b $crate::query::Item<'__t, $terms>, |item| item.take());
    };
    ($terms:ty, $t:lifetime $b:lifetime $given:ty, |$item:ident| $give:expr) => {
        type Terms = $terms;
        type Filter = ();
        type Param = ();
        type Given<$t, '__p, $b> = $given;

        #[inline(always)]
        fn give<$t, '__p, $b>(
            $item: &$b mut ::std::option::Option<$crate::query::Item<$t, $terms>>,
            (): <() as $crate::__private::Provide>::Item<'__p>,
        ) -> Self::Given<$t, '__p, $b> {
            $give.expect("there is an item")
        }
    };
}

impl Argument<OfEntity> for Entity {
    __term_argument!(Entity);
}

impl<T: Mutable> Argument<OfEntity> for Mut<'_, T> {
    __term_argument!(&'static mut T);
}

impl<T: Mutable> Argument<OfEntity> for Option<Mut<'_, T>> {
    __term_argument!(Option<&'static mut T>);
}

impl<T: Component> Argument<OfEntity> for &T {
    __term_argument!(&'static T, 't 'b &'b T, |item| item.as_deref());
}

impl<T: Mutable> Argument<OfEntity> for &mut T {
    __term_argument!(&'static mut T, 't 'b &'b mut T, |item| item.as_deref_mut());
}

impl<T: Component> Argument<OfEntity> for Option<&T> {
    __term_argument!(Option<&'static T>, 't 'b Option<&'b T>, |item| item.as_ref().map(Option::as_deref));
}

impl<T: Mutable> Argument<OfEntity> for Option<&mut T> {
    __term_argument!(Option<&'static mut T>, 't 'b Option<&'b mut T>, |item| item.as_mut().map(Option::as_deref_mut));
}

/// A function's parameters, as nested pairs. `M` has the reach of each.
pub trait Arguments<M> {
    type Reach;
}

impl Arguments<()> for () {
    type Reach = OfSystem;
}

impl<A: Argument<R>, R: Reach, Rest: Arguments<M, Reach: Reach>, M> Arguments<(R, M)>
    for (A, Rest)
{
    type Reach = R::And<Rest::Reach>;
}

impl Arguments<[OfWorld; 1]> for (&mut World, ()) {
    type Reach = [OfWorld; 1];
}

impl<H> Arguments<[OfWorld; 2]> for (&mut World, (&mut H, ())) {
    type Reach = [OfWorld; 2];
}

/// As `Argument`, for all the parameters of a function of one entity.
pub trait Sorted<M> {
    type Terms: Terms + 'static;
    type Filter: Filter;
    type Param: Param;
    /// The item of each, for as long as the call lasts.
    type Held<'t>;
    type Given<'t, 'p, 'b>;

    fn hold<'t>(items: Item<'t, Self::Terms>) -> Self::Held<'t>;
    fn give<'t, 'p, 'b>(
        held: &'b mut Self::Held<'t>,
        params: <Self::Param as Provide>::Item<'p>,
    ) -> Self::Given<'t, 'p, 'b>;
}

impl Sorted<()> for () {
    type Terms = ();
    type Filter = ();
    type Param = ();
    type Held<'t> = ();
    type Given<'t, 'p, 'b> = ();

    #[inline(always)]
    fn hold<'t>((): Item<'t, ()>) -> Self::Held<'t> {}

    #[inline(always)]
    fn give<'t, 'p, 'b>(
        (): &'b mut Self::Held<'t>,
        (): <() as Provide>::Item<'p>,
    ) -> Self::Given<'t, 'p, 'b> {
    }
}

impl<A: Argument<R>, R, Rest: Sorted<M>, M> Sorted<(R, M)> for (A, Rest) {
    type Terms = (A::Terms, Rest::Terms);
    type Filter = (A::Filter, Rest::Filter);
    type Param = (A::Param, Rest::Param);
    type Held<'t> = (Option<Item<'t, A::Terms>>, Rest::Held<'t>);
    type Given<'t, 'p, 'b> = (A::Given<'t, 'p, 'b>, Rest::Given<'t, 'p, 'b>);

    #[inline(always)]
    fn hold<'t>((first, rest): Item<'t, Self::Terms>) -> Self::Held<'t> {
        (Some(first), Rest::hold(rest))
    }

    #[inline(always)]
    fn give<'t, 'p, 'b>(
        held: &'b mut Self::Held<'t>,
        params: <Self::Param as Provide>::Item<'p>,
    ) -> Self::Given<'t, 'p, 'b> {
        (A::give(&mut held.0, params.0), Rest::give(&mut held.1, params.1))
    }
}
