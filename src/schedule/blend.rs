//! Drawing between the last two ticks.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::panic::Location;

use super::groups::Part;
use super::phase::Home;
use super::{IntoSystem, Phase, ScheduleBuilder, Time};
use crate::query::{IncludeDisabled, Without};
use crate::{Component, Error, World};

/// A value that can be drawn part of the way to another. Floats, glam's vectors, `Quat` and both transforms have it,
/// and a struct of those can derive it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be blended between two ticks",
    note = "add `#[derive(Clone, Blend)]` to a struct of floats, vectors and quaternions, or write `impl Blend`"
)]
pub trait Blend: Clone + Send + Sync + 'static {
    /// The value at `fraction` of the way from this one, at 0, to `other`, at 1.
    fn blend(&self, other: &Self, fraction: f32) -> Self;

    /// Brings the values up to date, if they are worked out from others.
    #[doc(hidden)]
    fn settle(_world: &mut World) {}
}

macro_rules! linear {
    ($scalar:ty: $($ty:ty),*) => {$(
        impl Blend for $ty {
            #[inline]
            fn blend(&self, other: &Self, fraction: f32) -> Self {
                *self + (*other - *self) * <$scalar>::from(fraction)
            }
        }
    )*};
}

linear!(f32: f32);
linear!(f64: f64);
#[cfg(feature = "glam")]
linear!(f32: glam::Vec2, glam::Vec3, glam::Vec3A, glam::Vec4);
#[cfg(feature = "glam")]
linear!(f64: glam::DVec2, glam::DVec3, glam::DVec4);

/// It turns the shorter way.
#[cfg(feature = "glam")]
impl Blend for glam::Quat {
    #[inline]
    fn blend(&self, other: &Self, fraction: f32) -> Self {
        self.slerp(*other, fraction)
    }
}

/// The entity's `T` as it was before the last tick, which [`ScheduleBuilder::interpolate`] keeps. With it, a game
/// that has a fixed step moves smoothly at any frame rate.
///
/// The default holds nothing, so a new entity is drawn where it is. After a jump, write the default again.
///
/// ```
/// # use std::time::Duration;
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Blend, Clone)]
/// struct Height(f32);
///
/// fn rise(height: &mut Height) {
///     height.0 += 1.0;
/// }
///
/// let mut world = World::new();
/// world.spawn(Height(0.0));
/// let builder = Schedule::builder().fixed_step(Duration::from_millis(10), 5).interpolate::<Height>();
/// builder.add(Phase::SIMULATION, rise).build(&mut world)?.run(&mut world, Duration::from_millis(25));
///
/// let (before, now) = world.query_ref::<(&Previous<Height>, &Height)>().single()?;
/// assert_eq!(before.toward(now, world.resource()?).0, 1.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Component, Clone, Debug)]
pub struct Previous<T: Blend>(Option<T>);

impl<T: Blend> Default for Previous<T> {
    fn default() -> Self {
        Previous(None)
    }
}

impl<T: Blend> Previous<T> {
    /// What to draw just now: the value between this and `now`. Without a fixed step, that is `now`.
    #[inline]
    pub fn toward(&self, now: &T, time: &Time) -> T {
        match time.step {
            Some(_) => self.at(now, time.overstep_fraction()),
            None => now.clone(),
        }
    }

    /// The value that is a `fraction` of the way to `now`, for ticks that come from somewhere else, as a viewer's do.
    #[inline]
    pub fn at(&self, now: &T, fraction: f32) -> T {
        self.0.as_ref().map_or_else(|| now.clone(), |before| before.blend(now, fraction))
    }
}

impl<T: Blend> From<T> for Previous<T> {
    fn from(before: T) -> Self {
        Previous(Some(before))
    }
}

impl<H> ScheduleBuilder<H> {
    /// Gives each entity that has a `T` a [`Previous<T>`], and copies the `T` to that before all the systems of each
    /// tick. If `T` requires its `Previous`, that spares each new entity a move.
    #[track_caller]
    pub fn interpolate<T: Component + Blend>(mut self) -> Self {
        if self.plugins.added.contains(&TypeId::of::<Previous<T>>()) {
            return self;
        }
        self.plugins.added.push(TypeId::of::<Previous<T>>());
        for (phase, mut system) in [
            (Phase::SIMULATION, remember::<T>.into_system()),
            (Phase::PRESENTATION, add_previous::<T>.into_system()),
        ] {
            system.adopt(Some("harrow"), Location::caller());
            self.parts.insert(0, (Home::Phase(phase), Part::System(system)));
        }
        self
    }
}

fn add_previous<T: Component + Blend>(world: &mut World) -> Result<(), Error> {
    let bare = world.query::<IncludeDisabled<&T>>().filter::<Without<Previous<T>>>();
    Ok(bare.insert(Previous::<T>(None)).map(drop)?)
}

fn remember<T: Component + Blend>(world: &mut World) -> Result<(), Error> {
    add_previous::<T>(world)?;
    T::settle(world);
    let rows = world.query::<(&mut Previous<T>, IncludeDisabled<&T>)>();
    rows.par_for_each(|(mut before, now)| before.0 = Some(T::clone(&now)));
    Ok(())
}
