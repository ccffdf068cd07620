//! The trait behind every parameter, and tuples of parameters.

use crate::command::Skipped;
use crate::id::{Tuple, for_tuples};
use crate::query::reader::Window;
use crate::schedule::ScheduleError;
use crate::schedule::access::Setup;
use crate::{CommandBuffer, World};

/// What a system can take: one of these, a tuple of up to 16 parameters, or a struct that derives
/// [`Params`](crate::Params).
///
/// | parameter | gives | in parallel |
/// |---|---|---|
/// | [`Query<Q, F>`](crate::Query), [`Lookup<Q, F>`](crate::query::Lookup) | Entities, with changes counted from the system's last run | If it only reads |
/// | [`Relations<R>`](crate::relation::Relations) | The edges of a relation | Yes |
/// | [`&Near<P, T, F>`](crate::spatial::Near) | A spatial index, as the world was before the system ran | Yes |
/// | [`&ByValue<T>`](crate::query::ByValue) | The entities by their `T`, likewise | Yes |
/// | [`Res<T>`](super::Res), [`ResMut<T>`](super::ResMut) | A resource. The system panics if there is none, unless it takes an `Option`. | Only `Res` |
/// | [`Commands`](crate::Commands) | The system's buffer, played at its sync point | Yes |
/// | [`EventWriter<E>`](crate::EventWriter), [`EventReader<E>`](crate::command::EventReader) | Events | Yes |
/// | [`Local<T>`](super::Local) | A value that the system keeps between runs | No |
/// | [`&mut Scratch`](crate::Scratch) | A buffer to reuse | Yes |
/// | [`Stream`](crate::kernels::random::Stream) | The random numbers of this system in this tick | Yes |
/// | [`&mut Removals<T>`](crate::storage::Removals) | The entities that have lost their `T` | No |
/// | [`Producers`](super::Producers) | Buffers for background jobs | No |
///
/// The last column says whether a system that goes by entity, by chunk or by kernel can still be
/// spread over threads.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a system can take",
    note = "for a resource use `Res<T>` or `ResMut<T>`; `Query`, `Commands`, `EventWriter` and a struct with `#[derive(Params)]` are taken by value",
    note = "a function of one entity takes `Entity`, `&T` and `&mut T` of a type with `#[derive(Component)]`, `FooItem` for the terms `Foo`, and filters as `_: Where<With<T>>`",
    note = "`&mut World` comes first, and alone or before the context; give such a function to `add`, or use `System::exclusive`"
)]
pub trait Param: Provide + 'static {}

impl<P: Provide + 'static> Param for P {}

/// When one run of a system takes place.
#[derive(Clone, Copy)]
pub struct Moment {
    pub(in crate::schedule) window: Window,
    /// The tick inside the simulation, and the frame outside it.
    pub(in crate::schedule) count: u64,
}

/// The workings of a [`Param`], which also seal it. A run is `begin`, any number of `item`s for each
/// task, and then `gather` for each task in order.
///
/// # Safety
/// An item uses nothing of the world but what `declare` has declared.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a system can take",
    note = "for a resource use `Res<T>` or `ResMut<T>`; `Query`, `Commands`, `EventWriter` and a struct with `#[derive(Params)]` are taken by value",
    note = "a function of one entity takes `Entity`, `&T` and `&mut T` of a type with `#[derive(Component)]`, `FooItem` for the terms `Foo`, and filters as `_: Where<With<T>>`",
    note = "`&mut World` comes first, and alone or before the context; give such a function to `add`, or use `System::exclusive`"
)]
pub unsafe trait Provide {
    type Item<'a>;
    /// What the system keeps.
    type State: Send + Sync + 'static;
    /// What each of its tasks does.
    type Task: Default + Send + 'static;

    /// Declares all that `item` uses.
    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError>;

    /// Every parameter has been declared and checked.
    fn finish(_state: &mut Self::State, _setup: &Setup<'_>) {}

    /// Comes before `begin`, and before the time of the run's writes is taken.
    #[inline(always)]
    fn prepare(_state: &mut Self::State, _world: &World) {}

    #[inline(always)]
    fn begin(_state: &mut Self::State, _world: &mut World, _moment: Moment) {}

    /// # Safety
    /// `begin` was called on this world, in which only other systems' `begin` has changed anything
    /// since. Nothing that conflicts with what was declared is used during `'a`. If the parameter was
    /// declared serial, no other item of it lives then.
    unsafe fn item<'a>(
        state: &'a Self::State,
        task: &'a mut Self::Task,
        world: &'a World,
    ) -> Self::Item<'a>;

    #[inline(always)]
    fn gather(_state: &mut Self::State, _task: &mut Self::Task, _world: &mut World) {}

    /// The system's sync point has come.
    fn sync(
        _state: &mut Self::State,
        _world: &mut World,
        _name: &str,
        _skipped: &mut Vec<Skipped>,
    ) {
    }

    fn buffer(_state: &mut Self::State) -> Option<&mut CommandBuffer> {
        None
    }

    /// A panic has cut the frame short, between this system's `begin` and its end if `unfinished`.
    fn recover(_state: &mut Self::State, _unfinished: bool) {}
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: `item` uses only what `declare` says.
        unsafe impl<$($name: Provide),*> Provide for ($($name,)*) {
            type Item<'a> = ($($name::Item<'a>,)*);
            type State = ($($name::State,)*);
            type Task = Tuple<($($name::Task,)*)>;

            fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
                Ok(($($name::declare(setup)?,)*))
            }

            fn finish(state: &mut Self::State, setup: &Setup<'_>) {
                $($name::finish(&mut state.$index, setup);)*
            }

            #[inline(always)]
            fn prepare(state: &mut Self::State, world: &World) {
                $($name::prepare(&mut state.$index, world);)*
            }

            #[inline(always)]
            fn begin(state: &mut Self::State, world: &mut World, moment: Moment) {
                $($name::begin(&mut state.$index, world, moment);)*
            }

            #[inline(always)]
            unsafe fn item<'a>(state: &'a Self::State, task: &'a mut Self::Task, world: &'a World) -> Self::Item<'a> {
                // SAFETY: the same contract, for each member. Declaring them found that they agree.
                unsafe { ($($name::item(&state.$index, &mut task.0.$index, world),)*) }
            }

            #[inline(always)]
            fn gather(state: &mut Self::State, task: &mut Self::Task, world: &mut World) {
                $($name::gather(&mut state.$index, &mut task.0.$index, world);)*
            }

            fn sync(state: &mut Self::State, world: &mut World, name: &str, skipped: &mut Vec<Skipped>) {
                $($name::sync(&mut state.$index, world, name, skipped);)*
            }

            fn buffer(state: &mut Self::State) -> Option<&mut CommandBuffer> {
                None$(.or($name::buffer(&mut state.$index)))*
            }

            fn recover(state: &mut Self::State, unfinished: bool) {
                $($name::recover(&mut state.$index, unfinished);)*
            }
        }
    };
}
for_tuples!(tuple);

/// A pointer into the world that `begin` took, for `item` to use on any thread.
pub struct Lent<T: ?Sized>(pub(super) Option<std::ptr::NonNull<T>>);

// SAFETY: it stands for a reference to a `T`, which is `Send + Sync`.
unsafe impl<T: ?Sized + Send + Sync> Send for Lent<T> {}
// SAFETY: as above.
unsafe impl<T: ?Sized + Send + Sync> Sync for Lent<T> {}
