//! Resources as parameters.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::{Lent, Moment, Provide, ScheduleError, Setup};
use crate::World;
use crate::entity::Version;
use crate::world::resources::Stored;

/// A system's resource, to be read. It is `Copy`, so a kernel can take it as a uniform.
pub struct Res<'a, T>(&'a T);

impl<'a, T> Res<'a, T> {
    /// The reference, for as long as the system runs.
    #[inline]
    pub fn into_inner(self) -> &'a T {
        self.0
    }
}

impl<T> Copy for Res<'_, T> {}

impl<T> Clone for Res<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Deref for Res<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

/// A system's resource, to be written. It is marked as changed when it is dereferenced mutably.
pub struct ResMut<'a, T> {
    stored: &'a mut Stored<T>,
    now: Version,
}

impl<'a, T> ResMut<'a, T> {
    /// The reference, for as long as the system runs. This marks the resource as changed.
    #[inline]
    pub fn into_inner(self) -> &'a mut T {
        self.stored.changed = self.now;
        &mut self.stored.value
    }
}

impl<T> Deref for ResMut<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.stored.value
    }
}

impl<T> DerefMut for ResMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        ResMut { stored: self.stored, now: self.now }.into_inner()
    }
}

impl<T: fmt::Debug> fmt::Debug for Res<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: fmt::Debug> fmt::Debug for ResMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.stored.value.fmt(f)
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl<T: Send + Sync + 'static> Provide for Option<Res<'_, T>> {
    type Item<'a> = Option<Res<'a, T>>;
    type State = Lent<T>;
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Lent<T>, ScheduleError> {
        setup.resource::<T, T>(false).map(|()| Lent(None))
    }

    #[inline]
    fn begin(state: &mut Lent<T>, world: &mut World, _: Moment) {
        state.0 = world.resource::<T>().ok().map(NonNull::from);
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &'a Lent<T>, (): &'a mut (), _: &'a World) -> Self::Item<'a> {
        // SAFETY: the resource is boxed and still there, and nothing writes it during `'a`.
        Some(Res(unsafe { state.0?.as_ref() }))
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl<T: Send + Sync + 'static> Provide for Option<ResMut<'_, T>> {
    type Item<'a> = Option<ResMut<'a, T>>;
    type State = (Lent<Stored<T>>, Version);
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
        setup.serial = Some("`ResMut`");
        setup.resource::<T, T>(true).map(|()| (Lent(None), Version::default()))
    }

    #[inline]
    fn begin(state: &mut Self::State, world: &mut World, moment: Moment) {
        *state = (Lent(world.resources.get_mut::<T>().ok().map(NonNull::from)), moment.window.now);
    }

    #[inline(always)]
    unsafe fn item<'a>(
        (lent, now): &'a Self::State,
        (): &'a mut (),
        _: &'a World,
    ) -> Self::Item<'a> {
        // SAFETY: the resource is boxed and still there, and nothing else uses it during `'a`.
        Some(ResMut { stored: unsafe { lent.0?.as_mut() }, now: *now })
    }
}

macro_rules! required {
    ($($name:ident),*) => {$(
        // SAFETY: `item` uses only what `declare` says.
        unsafe impl<'r, T: Send + Sync + 'static> Provide for $name<'r, T> {
            type Item<'a> = $name<'a, T>;
            type State = <Option<Self> as Provide>::State;
            type Task = ();

            fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
                Option::<Self>::declare(setup)
            }

            #[inline]
            fn begin(state: &mut Self::State, world: &mut World, moment: Moment) {
                Option::<Self>::begin(state, world, moment);
            }

            #[inline(always)]
            unsafe fn item<'a>(state: &'a Self::State, task: &'a mut (), world: &'a World) -> Self::Item<'a> {
                // SAFETY: the same contract.
                unsafe { Option::<Self>::item(state, task, world) }.unwrap_or_else(|| missing(std::any::type_name::<T>()))
            }
        }
    )*};
}
required!(Res, ResMut);

#[cold]
fn missing(resource: &'static str) -> ! {
    panic!("{}", crate::Error::MissingResource { resource })
}
