//! The commands on relations and multi-components.

#![forbid(unsafe_code)]

use super::{ChildOf, Relation, kind};
use crate::base::Set;
use crate::command::{Aimed, Playback, Subject};
use crate::{Commands, Component, Entity, Error, World};

/// Any entity here may be a placeholder. A source may also be [`all`](crate::command::all) that pass a
/// filter. That leaves out the target itself, and changes nothing if one of them would close a cycle.
impl Commands<'_> {
    /// Adds an edge.
    pub fn relate<R: Relation>(&mut self, source: impl Subject, target: Entity) {
        self.tying(
            || "relate",
            source,
            move |world, playback, source| {
                toward(world, playback, (source, target), refuse_cycle::<R>, World::relate::<R>)
            },
        );
    }

    /// Removes an edge, if it is there.
    pub fn unrelate<R: Relation>(&mut self, source: impl Subject, target: Entity) {
        self.plain(
            || "unrelate",
            move |world: &mut World, playback: &Playback| {
                toward(
                    world,
                    playback,
                    (&source, target),
                    |_: &World, _: &[Entity], _: Entity| Ok(()),
                    World::unrelate::<R>,
                )
            },
        );
    }

    /// Removes the edges from a source to all its targets.
    pub fn unrelate_all<R: Relation>(&mut self, source: impl Subject) {
        self.each(
            || "unrelate_all",
            source,
            |world: &mut World, source: Entity| world.unrelate_all::<R>(source).map(drop),
        );
    }

    /// Makes `child` the last child of `parent`.
    pub fn set_parent(&mut self, child: impl Subject, parent: Entity) {
        self.tying(
            || "set_parent",
            child,
            move |world, playback, child| {
                toward(world, playback, (child, parent), refuse_cycle::<ChildOf>, World::set_parent)
            },
        );
    }

    /// Takes `child` from its parent, if it has one.
    pub fn clear_parent(&mut self, child: impl Subject) {
        self.each(
            || "clear_parent",
            child,
            |world: &mut World, child: Entity| world.clear_parent(child).map(drop),
        );
    }

    /// Makes `child` the child of `parent` that has `index` siblings before it.
    pub fn set_parent_at(&mut self, child: Entity, parent: Entity, index: usize) {
        self.tying(
            || "set_parent_at",
            child,
            move |world, playback, child| {
                world.set_parent_at(playback.real(*child), playback.real(parent), index)
            },
        );
    }

    /// Gives the children of `parent` a new order.
    pub fn reorder_children(&mut self, parent: Entity, order: &[Entity]) {
        let order: Box<[Entity]> = order.into();
        self.plain(
            || "reorder_children",
            move |world: &mut World, playback: &Playback| {
                let order: Vec<Entity> =
                    order.iter().map(|child: &Entity| playback.real(*child)).collect();
                world.reorder_children(playback.real(parent), &order)
            },
        );
    }

    /// Gives `owner` one more `T`, and returns the placeholder of its id.
    pub fn add_instance<T: Component>(&mut self, owner: Entity, value: T) -> Entity {
        let mut held: Option<T> = Some(value);
        self.spawning(
            || "add_instance",
            move |world: &mut World, playback: &Playback| {
                let value: T = playback.value(&mut held, world)?;
                Ok(world.add_instance(playback.real(owner), value)?)
            },
        )
    }

    /// Replaces the value of one instance.
    pub fn set_instance<T: Component>(&mut self, owner: Entity, id: Entity, value: T) {
        let mut held: Option<T> = Some(value);
        self.plain(
            || "set_instance",
            move |world: &mut World, playback: &Playback| {
                let value: T = playback.value(&mut held, world)?;
                Ok(world.set_instance(playback.real(owner), playback.real(id), value)?)
            },
        );
    }

    /// Takes one instance from its owner, and drops it.
    pub fn remove_instance<T: Component>(&mut self, owner: Entity, id: Entity) {
        self.plain(
            || "remove_instance",
            move |world: &mut World, playback: &Playback| {
                world.remove_instance::<T>(playback.real(owner), playback.real(id)).map(drop)
            },
        );
    }
}

fn refuse_cycle<R: Relation>(
    world: &World,
    sources: &[Entity],
    parent: Entity,
) -> Result<(), Error> {
    let mut above: Set<Entity> = Set::default();
    if kind::<R>().rules.acyclic {
        above.extend(world.graph::<R>().ancestors(parent));
    }
    match sources.iter().find(|source: &&Entity| above.contains(source)) {
        Some(&child) => Err(Error::Cycle { child, parent, relation: kind::<R>().name.into() }),
        None => Ok(()),
    }
}

/// Changes the edge from each source to one target. Many sources must first pass `check`.
fn toward<T>(
    world: &mut World,
    playback: &Playback,
    (sources, target): (&impl Subject, Entity),
    check: fn(&World, &[Entity], Entity) -> Result<(), Error>,
    change: fn(&mut World, Entity, Entity) -> Result<T, Error>,
) -> Result<(), Error> {
    let target: Entity = playback.real(target);
    match sources.aim(world, playback)? {
        Aimed::One(world, source) => change(world, source, target).map(drop),
        Aimed::Many(selection) => {
            let (world, sources): (&mut World, Vec<Entity>) = selection.into_entities();
            world.store.locate(target)?;
            check(world, &sources, target)?;
            for source in sources {
                if source != target && world.contains(source) {
                    change(world, source, target)?;
                }
            }
            Ok(())
        }
    }
}
