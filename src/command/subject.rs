//! Which entities a command is for.

#![forbid(unsafe_code)]

use std::marker::PhantomData;

use super::Playback;
use crate::base::debug;
use crate::query::selection::Selection;
use crate::query::{Filter, RuntimeFilter};
use crate::{Bundle, Entity, Error, World};

/// What a command acts on: an [`Entity`] or a placeholder, [`all`] that pass a filter, or all that pass
/// a [`RuntimeFilter`].
///
/// A filter is applied when the command is played, and to one on changes everything has changed. Each
/// match gets a clone of the command's value, so that must be `Clone`. Those that lack a component
/// that the command needs are left alone.
#[diagnostic::on_unimplemented(
    message = "a command can't act on `{Self}`",
    note = "give an `Entity`, `all::<Filter>()` or a `RuntimeFilter`"
)]
pub trait Subject: Aim {}

impl<T: Aim> Subject for T {}

/// The workings of a [`Subject`], which also seal it.
#[doc(hidden)]
pub trait Aim: Send + 'static {
    fn aim<'w>(&self, world: &'w mut World, playback: &Playback) -> Result<Aimed<'w>, Error>;
}

pub enum Aimed<'w> {
    One(&'w mut World, Entity),
    Many(Selection<'w>),
}

impl Aimed<'_> {
    #[inline(always)]
    pub(super) fn despawn(self) -> Result<(), Error> {
        match self {
            Aimed::One(world, entity) => return world.despawn(entity),
            Aimed::Many(selection) => selection.despawn(),
        };
        Ok(())
    }

    #[inline(always)]
    pub(super) fn insert<B: Bundle>(self, bundle: B) -> Result<(), Error> {
        match self {
            Aimed::One(world, entity) => Ok(world.insert(entity, bundle)?),
            Aimed::Many(mut selection) => {
                let clones = selection.clones(&bundle)?;
                Ok(selection.insert(clones).map(drop)?)
            }
        }
    }

    #[inline(always)]
    pub(super) fn set<B: Bundle>(self, bundle: B) -> Result<(), Error> {
        match self {
            Aimed::One(world, entity) => Ok(world.set(entity, bundle)?),
            many => many.each(|world, entity| {
                let clone = bundle.try_clone(&mut world.store.components)?;
                Ok(world.set(entity, clone)?)
            }),
        }
    }

    #[inline(always)]
    pub(super) fn remove<B: Bundle>(self) -> Result<(), Error> {
        match self {
            Aimed::One(world, entity) => world.remove::<B>(entity).map(drop),
            Aimed::Many(selection) => selection.remove::<B>().map(drop),
        }
    }

    /// Makes a change that has no form for many rows at once. It stops at the first real error.
    #[inline]
    pub(super) fn each(
        self,
        mut change: impl FnMut(&mut World, Entity) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (world, entities): (&mut World, Vec<Entity>) = match self {
            Aimed::One(world, entity) => return change(world, entity),
            Aimed::Many(selection) => selection.into_entities(),
        };
        entities.into_iter().try_for_each(|entity: Entity| match change(world, entity) {
            // An observer may have despawned it since.
            Err(Error::MissingComponent { .. } | Error::NoSuchEntity(_)) => Ok(()),
            outcome => outcome,
        })
    }
}

impl Aim for Entity {
    #[inline(always)]
    fn aim<'w>(&self, world: &'w mut World, playback: &Playback) -> Result<Aimed<'w>, Error> {
        Ok(Aimed::One(world, playback.real(*self)))
    }
}

/// The [`Subject`] that [`all`] gives.
pub struct All<F>(PhantomData<fn() -> F>);

/// Every entity that passes `F` when the command is played.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// # use harrow_ecs::command::all;
/// let mut world = World::new();
/// world.spawn_n(10, |_| 1_u8)?;
/// world.spawn(1_u16);
/// let mut buffer = CommandBuffer::new();
/// buffer.record()?.despawn(all::<With<u8>>());
/// buffer.play(&mut world)?;
/// assert_eq!(world.len(), 1);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub fn all<F: Filter>() -> All<F> {
    All(PhantomData)
}

debug!([F] All<F>);

impl<F: Filter> Aim for All<F> {
    fn aim<'w>(&self, world: &'w mut World, _: &Playback) -> Result<Aimed<'w>, Error> {
        Ok(Aimed::Many(world.query::<()>().filter::<F>().since_ever().select()))
    }
}

impl Aim for RuntimeFilter {
    fn aim<'w>(&self, world: &'w mut World, _: &Playback) -> Result<Aimed<'w>, Error> {
        self.select(world).map(Aimed::Many)
    }
}
