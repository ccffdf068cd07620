//! Drawing between the last two ticks that a viewer has had.

use std::any::TypeId;
use std::time::Duration;

use crate::query::{IncludeDisabled, Without};
use crate::schedule::{Blend, Previous};
use crate::{Component, Error, World};

/// What is done with one type before a tick, and after it.
struct Smoothed {
    id: TypeId,
    remember: fn(&mut World, f32),
    complete: fn(&mut World) -> Result<(), Error>,
}

#[derive(Default)]
pub(super) struct Smoothing {
    types: Vec<Smoothed>,
    /// The time since the last tick came, and how long that was on the host.
    age: Duration,
    length: Duration,
}

/// It starts from where the entity is drawn, so a tick that comes early makes no jump.
fn remember<T: Component + Blend>(world: &mut World, fraction: f32) {
    T::settle(world);
    let rows = world.query::<(&mut Previous<T>, IncludeDisabled<&T>)>();
    rows.for_each(|(mut before, now)| *before = before.at(&now, fraction).into());
}

fn complete<T: Component + Blend>(world: &mut World) -> Result<(), Error> {
    let bare = world.query::<IncludeDisabled<&T>>().filter::<Without<Previous<T>>>();
    Ok(bare.insert(Previous::<T>::default()).map(drop)?)
}

impl Smoothing {
    pub(super) fn add<T: Component + Blend>(&mut self) {
        self.types.retain(|it| it.id != TypeId::of::<T>());
        self.types.push(Smoothed {
            id: TypeId::of::<T>(),
            remember: remember::<T>,
            complete: complete::<T>,
        });
    }

    pub(super) fn fraction(&self) -> f32 {
        if self.age < self.length { self.age.div_duration_f32(self.length) } else { 1.0 }
    }

    pub(super) fn wait(&mut self, elapsed: Duration) {
        self.age = self.age.saturating_add(elapsed);
    }

    pub(super) fn before_tick(&mut self, world: &mut World, length: Duration) {
        self.types.iter().for_each(|it| (it.remember)(world, self.fraction()));
        (self.age, self.length) = (Duration::ZERO, length);
    }

    pub(super) fn after_tick(&self, world: &mut World) -> Result<(), Error> {
        self.types.iter().try_for_each(|it| (it.complete)(world))
    }
}
