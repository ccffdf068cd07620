//! The commands for one entity.

#![forbid(unsafe_code)]

use super::Commands;
use crate::base::debug;
use crate::{Bundle, Component, Entity, EntityMut, Error};

/// Records commands for one entity, from [`Commands::entity`]. Each is its namesake on [`Commands`].
///
/// ```
/// # use harrow_ecs::prelude::*;
/// fn board(sailor: Entity, ship: Entity, commands: &mut Commands) {
///     commands.entity(sailor).insert(Name::new("Ishmael")).set_parent(ship).spawn_child("harpoon");
/// }
/// ```
pub struct EntityCommands<'a> {
    pub(crate) commands: Commands<'a>,
    id: Entity,
}

impl Commands<'_> {
    /// A handle for the commands on one entity, which may be a placeholder.
    #[inline]
    pub fn entity(&mut self, id: Entity) -> EntityCommands<'_> {
        EntityCommands { commands: self.reborrow(), id }
    }
}

impl<'a> EntityCommands<'a> {
    /// The entity's id, or its placeholder.
    #[inline]
    pub fn id(&self) -> Entity {
        self.id
    }

    #[inline]
    pub(crate) fn then(&mut self, record: impl FnOnce(&mut Commands<'a>, Entity)) -> &mut Self {
        record(&mut self.commands, self.id);
        self
    }

    /// As [`Commands::insert`].
    pub fn insert<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        self.then(|commands, id| commands.insert(id, bundle))
    }

    /// As [`Commands::set`].
    pub fn set<B: Bundle>(&mut self, bundle: B) -> &mut Self {
        self.then(|commands, id| commands.set(id, bundle))
    }

    /// As [`Commands::set_enabled`].
    pub fn set_enabled<T: Component>(&mut self, enabled: bool) -> &mut Self {
        self.then(|commands, id| commands.set_enabled::<T>(id, enabled))
    }

    /// As [`Commands::remove`].
    pub fn remove<B: Bundle>(&mut self) -> &mut Self {
        self.then(Commands::remove::<B>)
    }

    /// As [`Commands::despawn`].
    pub fn despawn(&mut self) {
        self.commands.despawn(self.id);
    }

    /// Calls `edit` with the entity as it is when the command is played, to read and change it after one lookup.
    /// Placeholders that the closure holds are dead by then.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// fn wound(unit: Entity, commands: &mut Commands) {
    ///     commands.entity(unit).edit(|mut unit| {
    ///         *unit.get_mut::<i32>()? -= 10;
    ///         if *unit.get::<i32>()? <= 0 { unit.despawn() } else { Ok(()) }
    ///     });
    /// }
    /// ```
    pub fn edit(
        &mut self,
        edit: impl Fn(EntityMut<'_>) -> Result<(), Error> + Send + 'static,
    ) -> &mut Self {
        self.then(|commands, id| {
            commands.each(|| "edit", id, move |world, id| edit(world.entity_mut(id)?))
        })
    }
}

debug!([] EntityCommands<'_>, |it| id: it.id);
