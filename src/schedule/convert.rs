//! What can be added to a schedule, and how a function's signature picks its kind of system.

#![forbid(unsafe_code)]

use super::arguments::{Arguments, OfEntity, OfSystem, OfWorld, Sorted};
use super::function::{Call, CallList, CallMut, Takes, nested};
use super::naming::Refers;
use super::outcome::Outcome;
use super::params::Param;
use super::system::Work;
use super::{Label, SyncPoint, System, SystemSet};
use crate::id::for_tuples;
use crate::{Kernel, World};

/// What [`ScheduleBuilder::add`](super::ScheduleBuilder::add) takes. `M` is inferred.
///
/// | this | is |
/// |---|---|
/// | A function of [parameters](Param) | Called once for each run |
/// | A function that also takes `Entity`, `&T`, `&mut T`, [`Mut<T>`](crate::Mut), an `Option` of those, the item of [named terms](macro@crate::Terms) or [`Where`](super::Where) | Called for each entity that has those |
/// | A `#[kernel]` whose own parameters are a system's, or a function from those to a kernel | Run on its entities |
/// | A function of `&mut World`, and perhaps of the context | [Exclusive](System::exclusive) |
/// | A tuple of up to 16 of any of these | Each, in order. What you say of the tuple holds for each. |
/// | A [`SystemSet`] | The place of the systems that are added to that set |
/// | A [`System`] | Itself |
///
/// A function may return a [`Result`](super::Fallible). Its system has its name, without any path. A closure needs
/// [`named`](Self::named), and the type of each parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "give the function itself, without calling it, or a tuple of functions; a plugin goes in `add_plugin`"
)]
pub trait IntoSystem<H, M>: Sized {
    /// The system, or the group of them.
    fn into_system(self) -> System<H>;

    /// Gives it a name in place of its function's.
    fn named(self, name: impl Into<Label>) -> System<H> {
        let mut system = self.into_system();
        system.head.name = Some(name.into());
        system
    }

    /// As [`System::before`].
    fn before<N>(self, other: impl Refers<N>) -> System<H> {
        System::before(self.into_system(), other)
    }

    /// As [`System::after`].
    fn after<N>(self, other: impl Refers<N>) -> System<H> {
        System::after(self.into_system(), other)
    }

    /// As [`System::play_at`].
    fn play_at(self, point: SyncPoint) -> System<H> {
        System::play_at(self.into_system(), point)
    }

    /// As [`System::run_if`].
    fn run_if<P: Param, G>(self, condition: G) -> System<H>
    where
        G: Takes<P> + for<'a> CallMut<P::Item<'a>, Output = bool> + Send + 'static,
    {
        System::run_if(self.into_system(), condition)
    }

    /// As [`System::in_state`].
    fn in_state<S: Clone + PartialEq + Send + Sync + 'static>(self, value: S) -> System<H> {
        System::in_state(self.into_system(), value)
    }
}

impl<H> IntoSystem<H, ()> for System<H> {
    fn into_system(self) -> System<H> {
        self
    }
}

impl<H> IntoSystem<H, ()> for SystemSet {
    fn into_system(self) -> System<H> {
        System::of(Some(self.into()), Work::Set)
    }
}

/// A tuple of systems, with the `M` of each in nested pairs.
pub trait Group<H, M> {
    fn list(self, systems: &mut Vec<System<H>>);
}

impl<H> Group<H, ()> for () {
    fn list(self, _: &mut Vec<System<H>>) {}
}

impl<H, A: IntoSystem<H, M>, M, Rest: Group<H, N>, N> Group<H, (M, N)> for (A, Rest) {
    fn list(self, systems: &mut Vec<System<H>>) {
        systems.push(self.0.into_system());
        self.1.list(systems);
    }
}

macro_rules! tuple {
    () => {};
    ($($name:ident $index:tt)*) => {
        impl<Host, Marks, $($name),*> IntoSystem<Host, [Marks; 0]> for ($($name,)*)
        where
            nested!($($name)*): Group<Host, Marks>,
        {
            #[allow(non_snake_case)]
            fn into_system(self) -> System<Host> {
                let (($($name,)*), mut systems) = (self, Vec::new());
                nested!($($name)*).list(&mut systems);
                System::of(None, Work::Group(systems))
            }
        }
    };
}
for_tuples!(tuple);

/// What a function that is a system may return.
#[diagnostic::on_unimplemented(
    message = "a system can't return `{Self}`",
    note = "return nothing, `Fallible`, or a `Result<(), E>` whose error is `Send + Sync`; a condition goes in `run_if`"
)]
pub trait Returns<Way> {}

pub enum Done {}
pub enum ToRun {}

impl<O: Outcome> Returns<Done> for O {}
impl<K: Kernel> Returns<ToRun> for K {}

/// Makes a system of the function `G`, for a pair of a reach and a way of returning.
#[diagnostic::on_unimplemented(
    message = "`{G}` doesn't fit any kind of system of this schedule",
    note = "a kernel's uniforms must be a system's parameters, such as `Res<T>`, and the second parameter after `&mut World` is the schedule's context"
)]
pub trait Makes<H, G, P, M> {
    fn make(function: G) -> System<H>;
}

impl<H, G, P, M, Way> IntoSystem<H, (P, M, Way)> for G
where
    G: Takes<P, List: Arguments<M>, Gives: Returns<Way>> + 'static,
    (<G::List as Arguments<M>>::Reach, Way): Makes<H, G, P, M>,
{
    fn into_system(self) -> System<H> {
        <(<G::List as Arguments<M>>::Reach, Way)>::make(self).with_name_of::<G>()
    }
}

impl<H, G, P: Param, M> Makes<H, G, P, M> for (OfSystem, Done)
where
    G: Takes<P, Gives: Outcome> + for<'a> CallMut<P::Item<'a>, Output = G::Gives> + Send + 'static,
{
    fn make(function: G) -> System<H> {
        System::new("", function)
    }
}

impl<H, G, P: Param, M> Makes<H, G, P, M> for (OfSystem, ToRun)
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

impl<H, G, P, M, A: Sorted<M>, O: Outcome> Makes<H, G, P, M> for (OfEntity, Done)
where
    G: Takes<P, List = A, Gives = O> + Send + Sync + 'static,
    G: for<'t, 'p, 'b> Visits<'t, 'p, 'b, A, M, O>,
{
    fn make(function: G) -> System<H> {
        System::for_each::<A::Terms, A::Filter, (A::Param, O::Errors)>(
            "",
            #[inline(always)]
            move |items, (params, errors)| {
                function.visit(A::give(&mut A::hold(items), params)).report(errors);
            },
        )
    }
}

impl<H, G, P, M, O: Outcome> Makes<H, G, P, M> for ([OfWorld; 1], Done)
where
    G: FnMut(&mut World) -> O + Send + 'static,
{
    fn make(mut function: G) -> System<H> {
        System::of(None, Work::Exclusive(Box::new(move |world, _| function(world).into_error())))
    }
}

impl<H, G, P, M, O: Outcome> Makes<H, G, P, M> for ([OfWorld; 2], Done)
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
