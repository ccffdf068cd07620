//! What can be added to a schedule: functions, sets, systems, and tuples of those.
//!
//! A value is first sorted by its shape, which asks little of it. So just one impl is left to try, and the compiler
//! names the parameter that is wrong in place of the whole tuple.

#![forbid(unsafe_code)]

use super::arguments::Arguments;
use super::function::{CallMut, Takes, nested};
use super::kinds::Makes;
use super::naming::Refers;
use super::params::Param;
use super::system::Work;
use super::{Label, SyncPoint, System, SystemSet};
use crate::id::for_tuples;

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
/// [`named`](Configure::named), and the type of each parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a system",
    note = "give the function itself, without calling it, or a tuple of up to 16 functions; a plugin goes in `add_plugin`"
)]
pub trait IntoSystem<H, M> {
    /// The system, or the group of them.
    fn into_system(self) -> System<H>;
}

impl<T: Configure<S>, S: Converts<T, H, M>, H, M> IntoSystem<H, (S, M)> for T {
    fn into_system(self) -> System<H> {
        S::convert(self)
    }
}

/// Gives a function, a set or a tuple the methods of a [`System`]. `S` is inferred.
pub trait Configure<S>: Sized {
    /// Gives it a name in place of its function's. A tuple can then be ordered by that name.
    fn named<H, M>(self, name: impl Into<Label>) -> System<H>
    where
        Self: IntoSystem<H, M>,
    {
        let mut system = self.into_system();
        system.head.name = Some(name.into());
        system
    }

    /// As [`System::before`].
    fn before<H, M, N>(self, other: impl Refers<N>) -> System<H>
    where
        Self: IntoSystem<H, M>,
    {
        System::before(self.into_system(), other)
    }

    /// As [`System::after`].
    fn after<H, M, N>(self, other: impl Refers<N>) -> System<H>
    where
        Self: IntoSystem<H, M>,
    {
        System::after(self.into_system(), other)
    }

    /// As [`System::play_at`].
    fn play_at<H, M>(self, point: SyncPoint) -> System<H>
    where
        Self: IntoSystem<H, M>,
    {
        System::play_at(self.into_system(), point)
    }

    /// As [`System::run_if`].
    fn run_if<H, M, P: Param, G>(self, condition: G) -> System<H>
    where
        Self: IntoSystem<H, M>,
        G: Takes<P> + for<'a> CallMut<P::Item<'a>, Output = bool> + Send + 'static,
    {
        System::run_if(self.into_system(), condition)
    }

    /// As [`System::in_state`].
    fn in_state<H, M>(self, value: impl Clone + PartialEq + Send + Sync + 'static) -> System<H>
    where
        Self: IntoSystem<H, M>,
    {
        System::in_state(self.into_system(), value)
    }
}

/// A shape, which makes a system of a `T`.
pub trait Converts<T, H, M> {
    fn convert(value: T) -> System<H>;
}

pub enum Itself {}

impl<H> Configure<Itself> for System<H> {}

impl<H> Converts<System<H>, H, ()> for Itself {
    fn convert(system: System<H>) -> System<H> {
        system
    }
}

impl Configure<SystemSet> for SystemSet {}

impl<H> Converts<SystemSet, H, ()> for SystemSet {
    fn convert(set: SystemSet) -> System<H> {
        System::of(Some(set.into()), Work::Set)
    }
}

pub struct Function<P>(P);

#[diagnostic::do_not_recommend]
impl<G: Takes<P>, P> Configure<Function<P>> for G {}

impl<G, P, H, M> Converts<G, H, M> for Function<P>
where
    G: Takes<P, List: Arguments<M, Reach: Makes<H, G, P, M>>> + 'static,
{
    fn convert(function: G) -> System<H> {
        <G::List as Arguments<M>>::Reach::make(function).with_name_of::<G>()
    }
}

pub enum Tuple {}

/// The members of a tuple, and the `M` of each, as nested pairs.
pub trait Members<H, M> {
    fn list(self, systems: &mut Vec<System<H>>);
}

impl<H> Members<H, ()> for () {
    fn list(self, _: &mut Vec<System<H>>) {}
}

impl<H, A: IntoSystem<H, M>, M, Rest: Members<H, N>, N> Members<H, (M, N)> for (A, Rest) {
    fn list(self, systems: &mut Vec<System<H>>) {
        systems.push(self.0.into_system());
        self.1.list(systems);
    }
}

macro_rules! tuple {
    () => {};
    ($($name:ident $index:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl<$($name),*> Configure<Tuple> for ($($name,)*) {}

        impl<Host, Marks, $($name),*> Converts<($($name,)*), Host, Marks> for Tuple
        where
            nested!($($name)*): Members<Host, Marks>,
        {
            #[allow(non_snake_case)]
            fn convert(($($name,)*): ($($name,)*)) -> System<Host> {
                let mut systems = Vec::new();
                nested!($($name)*).list(&mut systems);
                System::of(None, Work::Group(systems))
            }
        }
    };
}
for_tuples!(tuple);
