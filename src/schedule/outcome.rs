//! What a system returns, and the way from its errors to the error handler.

use super::ScheduleError;
use super::access::Setup;
use super::params::{Param, Provide};
use super::tray::{Returned, Tray};
use crate::command::failure::AnyError;
use crate::{Entity, World};

/// The result of a system in which `?` takes any error. The error goes to the
/// [error handler](World::set_error_handler) with the system's name, and the frame goes on. What the system
/// had written and recorded stays, and a function of one entity is still called for the rest.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// fn feed(player: Query<&mut u32>) -> Fallible {
///     *player.single()? += 1;
///     Ok(())
/// }
///
/// let mut world = World::new();
/// world.set_error_handler(|failure| assert_eq!(failure.source, "feed"));
/// Schedule::builder().add(Phase::SIMULATION, feed).build(&mut world)?.run(&mut world, Default::default());
/// # Ok::<(), harrow_ecs::schedule::ScheduleError>(())
/// ```
pub type Fallible = Result<(), Box<dyn std::error::Error + Send + Sync>>;

/// `()`, or a `Result` without a value.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a system can't return `{Self}`",
    note = "return nothing, `Fallible`, or a `Result<(), E>` whose error is `Send + Sync`; a condition goes in `run_if`"
)]
pub trait Outcome: 'static {
    /// A parameter that takes its errors.
    type Errors: Param;

    fn into_error(self) -> Option<AnyError>;
    fn report(self, entity: Option<Entity>, errors: <Self::Errors as Provide>::Item<'_>);
}

/// Names `!`, which a closure returns if all that it does is panic.
pub trait Diverges {
    type Never;
}

impl<T> Diverges for fn() -> T {
    type Never = T;
}

pub(super) type Never = <fn() -> ! as Diverges>::Never;

macro_rules! infallible {
    ($($ty:ty),*) => {$(
        impl Outcome for $ty {
            type Errors = ();

            fn into_error(self) -> Option<AnyError> {
                None
            }

            #[inline(always)]
            fn report(self, _: Option<Entity>, (): ()) {}
        }
    )*};
}
infallible!((), Never);

#[diagnostic::do_not_recommend]
impl<E: Into<AnyError> + 'static> Outcome for Result<(), E> {
    type Errors = Errors;

    fn into_error(self) -> Option<AnyError> {
        self.err().map(E::into)
    }

    #[inline(always)]
    fn report(self, entity: Option<Entity>, errors: &mut Returned) {
        errors.extend(self.into_error().map(|error| (entity, error)));
    }
}

pub enum Errors {}

// SAFETY: an item is the task's own list.
unsafe impl Provide for Errors {
    type Item<'a> = &'a mut Returned;
    type State = Tray;
    type Task = Returned;

    fn declare(setup: &mut Setup<'_>) -> Result<Tray, ScheduleError> {
        Ok(setup.tray.get_or_insert_default().clone())
    }

    #[inline(always)]
    unsafe fn item<'a>(_: &'a Tray, task: &'a mut Returned, _: &'a World) -> Self::Item<'a> {
        task
    }

    #[inline]
    fn gather(tray: &mut Tray, task: &mut Returned, _: &mut World) {
        if !task.is_empty() {
            tray.add(task);
        }
    }
}
