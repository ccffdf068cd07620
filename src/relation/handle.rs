//! The relations of one entity, through its handles.

#![forbid(unsafe_code)]

use std::ops::Deref;

use super::{Family, Relation};
use crate::command::EntityCommands;
use crate::{Commands, Entity, EntityHandle, EntityMut, Error, World};

impl<W: Deref<Target = World>> EntityHandle<W> {
    /// Its parent, if it has one.
    pub fn parent(&self) -> Option<Entity> {
        self.world().hierarchy().parent(self.id())
    }

    /// Its children, in order.
    pub fn children(&self) -> impl Iterator<Item = Entity> {
        self.world().hierarchy().children(self.id())
    }

    /// The entities that it has an edge of the kind `R` to.
    pub fn targets<R: Relation>(&self) -> impl Iterator<Item = Entity> {
        self.world().relations::<R>().targets(self.id())
    }

    /// The entities that have such an edge to it.
    pub fn sources<R: Relation>(&self) -> impl Iterator<Item = Entity> {
        self.world().relations::<R>().sources(self.id())
    }
}

impl EntityMut<'_> {
    /// As [`World::set_parent`].
    pub fn set_parent(&mut self, parent: Entity) -> Result<&mut Self, Error> {
        self.then(|world, id| world.set_parent(id, parent))
    }

    /// As [`World::clear_parent`].
    pub fn clear_parent(&mut self) -> Result<&mut Self, Error> {
        self.then(World::clear_parent)
    }

    /// As [`World::relate`].
    pub fn relate<R: Relation>(&mut self, target: Entity) -> Result<&mut Self, Error> {
        self.then(|world, id| world.relate::<R>(id, target))
    }

    /// As [`World::unrelate`].
    pub fn unrelate<R: Relation>(&mut self, target: Entity) -> Result<&mut Self, Error> {
        self.then(|world, id| world.unrelate::<R>(id, target))
    }

    /// Spawns its last child, as [`World::spawn_family`] does, and returns the child's id.
    pub fn spawn_child(&mut self, child: impl Family) -> Result<Entity, Error> {
        self.change(|world, id| child.spawn_in(world, Some(id)))
    }
}

impl EntityCommands<'_> {
    /// As [`Commands::set_parent`].
    pub fn set_parent(&mut self, parent: Entity) -> &mut Self {
        self.then(|commands, id| commands.set_parent(id, parent))
    }

    /// As [`Commands::clear_parent`].
    pub fn clear_parent(&mut self) -> &mut Self {
        self.then(Commands::clear_parent)
    }

    /// As [`Commands::relate`].
    pub fn relate<R: Relation>(&mut self, target: Entity) -> &mut Self {
        self.then(|commands, id| commands.relate::<R>(id, target))
    }

    /// As [`Commands::unrelate`].
    pub fn unrelate<R: Relation>(&mut self, target: Entity) -> &mut Self {
        self.then(|commands, id| commands.unrelate::<R>(id, target))
    }

    /// Spawns its last child, as [`Commands::spawn_family`] does, and returns the child's placeholder. If the parent
    /// has died by then, the child is not spawned.
    pub fn spawn_child(&mut self, child: impl Family) -> Entity {
        let id = self.id();
        child.record(&mut self.commands, Some(id))
    }
}
