//! How a function's signature picks its kind of system.

#![forbid(unsafe_code)]

use super::System;
use super::arguments::{OfEntity, OfSystem, OfWorld, Sorted};
use super::function::{Call, CallList, CallMut, Takes};
use super::outcome::{Never, Outcome};
use super::params::Param;
use super::system::Work;
use crate::{Entity, Kernel, World};

/// A reach or a way of returning, which makes a system of the function `G`.
pub trait Makes<H, G, P, M> {
    fn make(function: G) -> System<H>;
}

/// What a function of a system's parameters may return.
#[diagnostic::on_unimplemented(
    message = "a system can't return `{Self}`",
    note = "return nothing or `Fallible`; a condition goes in `run_if`"
)]
pub trait Returns {
    type Way;
}

pub enum Done {}
pub enum ToRun {}

impl Returns for () {
    type Way = Done;
}

impl Returns for Never {
    type Way = Done;
}

impl<T, E> Returns for Result<T, E> {
    type Way = Done;
}

#[diagnostic::do_not_recommend]
impl<K: Kernel> Returns for K {
    type Way = ToRun;
}

impl<H, G: Takes<P, Gives: Returns<Way: Makes<H, G, P, M>>>, P, M> Makes<H, G, P, M> for OfSystem {
    fn make(function: G) -> System<H> {
        <G::Gives as Returns>::Way::make(function)
    }
}

impl<H, G, P: Param, M> Makes<H, G, P, M> for Done
where
    G: Takes<P, Gives: Outcome> + for<'a> CallMut<P::Item<'a>, Output = G::Gives> + Send + 'static,
{
    fn make(function: G) -> System<H> {
        System::new("", function)
    }
}

impl<H, G, P: Param, M> Makes<H, G, P, M> for ToRun
where
    G: Takes<P> + for<'a> Call<P::Item<'a>, Output: Kernel> + Send + Sync + 'static,
{
    fn make(function: G) -> System<H> {
        System::kernel("", function)
    }
}

/// Calls a function of one entity. The compiler can prove this for all lifetimes, but not the bound of its impl.
pub trait Visits<'t, 'p, 'b, A: Sorted<M>, M, O> {
    fn visit(&self, arguments: A::Given<'t, 'p, 'b>) -> O;
}

impl<'t, 'p, 'b, A: Sorted<M>, M, O, G> Visits<'t, 'p, 'b, A, M, O> for G
where
    G: CallList<A::Given<'t, 'p, 'b>, Output = O>,
{
    #[inline(always)]
    fn visit(&self, arguments: A::Given<'t, 'p, 'b>) -> O {
        self.call_with_list(arguments)
    }
}

impl<H, G, P, M, A: Sorted<M>, O: Outcome> Makes<H, G, P, M> for OfEntity
where
    G: Takes<P, List = A, Gives = O> + Send + Sync + 'static,
    G: for<'t, 'p, 'b> Visits<'t, 'p, 'b, A, M, O>,
{
    fn make(function: G) -> System<H> {
        System::for_each::<(Entity, A::Terms), A::Filter, (A::Param, O::Errors)>(
            "",
            #[inline(always)]
            move |(entity, items), (params, errors)| {
                function.visit(A::give(&mut A::hold(items), params)).report(Some(entity), errors);
            },
        )
    }
}

impl<H, G, P, M, O: Outcome> Makes<H, G, P, M> for [OfWorld; 1]
where
    G: FnMut(&mut World) -> O + Send + 'static,
{
    fn make(mut function: G) -> System<H> {
        System::of(None, Work::Exclusive(Box::new(move |world, _| function(world).into_error())))
    }
}

impl<H, G, P, M, O: Outcome> Makes<H, G, P, M> for [OfWorld; 2]
where
    G: FnMut(&mut World, &mut H) -> O + Send + 'static,
{
    fn make(mut function: G) -> System<H> {
        System::of(
            None,
            Work::Exclusive(Box::new(move |world, host| function(world, host).into_error())),
        )
    }
}
