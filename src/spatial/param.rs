//! An index as a system's parameter.

use super::carried::Carried;
use super::index::{condition, names};
use super::near::{Near, asks_about_changes};
use super::place::Place;
use crate::World;
use crate::query::Filter;
use crate::schedule::ScheduleError;
use crate::schedule::access::Setup;
use crate::schedule::params::Provide;
use crate::schedule::upkeep::Upkeep;

// SAFETY: `item` uses only what `declare` says.
unsafe impl<P: Place, T: Carried, F: Filter> Provide for &Near<P, T, F> {
    type Item<'a> = &'a Near<P, T, F>;
    /// It is held only for a run, so that the next can be made in its memory.
    type State = Option<Near<P, T, F>>;
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
        if asks_about_changes::<F>() {
            return Err(ScheduleError::ChangesInIndex { system: setup.name().to_owned() });
        }
        setup.copies(&condition(&names::<P, T>(), F::condition()));
        setup.indexes.push(Upkeep::new::<Near<P, T, F>>(|world| _ = world.near::<P, T, F>()));
        Ok(None)
    }

    fn prepare(state: &mut Self::State, world: &World) {
        *state = Some(world.near());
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
