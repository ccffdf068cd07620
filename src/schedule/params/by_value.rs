//! An index of values as a parameter.

use super::{Provide, ScheduleError, Setup};
use crate::World;
use crate::query::condition::{Condition, Name};
use crate::query::{ByValue, Key};

// SAFETY: an item is a copy, which is made before the system runs.
unsafe impl<T: Key> Provide for &ByValue<T> {
    type Item<'a> = &'a ByValue<T>;
    /// It is held only for a run, so that the next can change it in place.
    type State = Option<ByValue<T>>;
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
        setup.copies(&Condition::with(Name::of::<T>()));
        Ok(None)
    }

    fn prepare(state: &mut Self::State, world: &World) {
        *state = Some(world.by_value());
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &'a Self::State, (): &'a mut (), _: &'a World) -> Self::Item<'a> {
        state.as_ref().expect("it was prepared")
    }

    fn gather(state: &mut Self::State, (): &mut (), _: &mut World) {
        *state = None;
    }

    fn recover(state: &mut Self::State, _: bool) {
        *state = None;
    }
}
