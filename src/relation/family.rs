//! An entity and its descendants, spawned from one expression.

#![forbid(unsafe_code)]

use crate::base::debug;
use crate::{Bundle, Commands, Entity, Error, World};

/// A [`Bundle`], or one with children that are families in turn.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let ship = world.spawn_family(
///     ("ship", 500_u32).with_child("wheel").with_child("mast".with_children(["sail", "flag"])),
/// )?;
/// assert_eq!(world.hierarchy().descendants(ship).count(), 4);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component, a bundle, or a bundle with children",
    note = "add `#[derive(Component)]` to each type; for several children, call `with_child` for each, or `with_children`"
)]
pub trait Family: Spawns {
    /// Adds a child, after any others.
    fn with_child<C: Family>(self, child: C) -> WithChildren<Self, [C; 1]> {
        self.with_children([child])
    }

    /// Adds each of some children, after any others. An `Option` adds one or none.
    fn with_children<I: IntoIterator<Item: Family>>(self, children: I) -> WithChildren<Self, I> {
        WithChildren(self, children)
    }
}

#[diagnostic::do_not_recommend]
impl<F: Spawns> Family for F {}

/// The workings of a [`Family`], which also seal it.
#[doc(hidden)]
pub trait Spawns: Sized {
    /// After an error, none of the family is left.
    fn spawn_in(self, world: &mut World, parent: Option<Entity>) -> Result<Entity, Error>;
    fn record(self, commands: &mut Commands<'_>, parent: Option<Entity>) -> Entity;
}

/// Runs `rest` on a new entity, and despawns that again if it fails.
fn whole(
    world: &mut World,
    entity: Entity,
    rest: impl FnOnce(&mut World) -> Result<(), Error>,
) -> Result<Entity, Error> {
    rest(world).map(|()| entity).inspect_err(|_| _ = world.despawn(entity))
}

impl<B: Bundle> Spawns for B {
    fn spawn_in(self, world: &mut World, parent: Option<Entity>) -> Result<Entity, Error> {
        let Some(parent) = parent else { return Ok(world.try_spawn(self)?) };
        world.row(parent)?;
        let child = world.try_spawn(self)?;
        whole(world, child, |world| world.set_parent(child, parent))
    }

    fn record(self, commands: &mut Commands<'_>, parent: Option<Entity>) -> Entity {
        if parent.is_none() {
            return commands.spawn(self);
        }
        let mut held = Some(self);
        commands.spawning(
            || "spawn_child",
            move |world, ids| {
                ids.value(&mut held, world)?.spawn_in(world, parent.map(|it| ids.real(it)))
            },
        )
    }
}

/// A [`Family`] with more children.
#[must_use = "a family does nothing until it is given to `spawn_family`"]
#[derive(Clone)]
pub struct WithChildren<P, I>(P, I);

debug!([P, I] WithChildren<P, I>);

impl<P: Family, I: IntoIterator<Item: Family>> Spawns for WithChildren<P, I> {
    fn spawn_in(self, world: &mut World, parent: Option<Entity>) -> Result<Entity, Error> {
        let (top, mut children) = (self.0.spawn_in(world, parent)?, self.1.into_iter());
        whole(world, top, |world| {
            children.try_for_each(|it| it.spawn_in(world, Some(top)).map(drop))
        })
    }

    fn record(self, commands: &mut Commands<'_>, parent: Option<Entity>) -> Entity {
        let top = self.0.record(commands, parent);
        self.1.into_iter().for_each(|child| _ = child.record(commands, Some(top)));
        top
    }
}

impl World {
    /// Spawns an entity with its descendants, each before its children, and returns its id. [`Family`] has an example.
    ///
    /// # Errors
    /// As for [`try_spawn`](Self::try_spawn). Then those that it had spawned are despawned again.
    pub fn spawn_family(&mut self, family: impl Family) -> Result<Entity, Error> {
        family.spawn_in(self, None)
    }
}

impl Commands<'_> {
    /// Spawns an entity with its [descendants](Family), and returns its placeholder. Each is a command of its own.
    pub fn spawn_family(&mut self, family: impl Family) -> Entity {
        family.record(self, None)
    }
}
