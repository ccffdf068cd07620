//! Making, ordering, removing and observing edges.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::borrow::Cow;

use super::kind::kind;
use super::{ChildOf, Relation};
use crate::base::Set;
use crate::command::ObserverId;
use crate::graph::{Graph, Side};
use crate::world::hooks::Observed;
use crate::{Commands, Entity, Error, On, World};

/// An error from any of these changes nothing.
impl World {
    /// Adds an edge, as the last of both ends, unless it is there already. Where the shape allows one
    /// target, it replaces the old edge. [`Relation`] has an example.
    ///
    /// # Errors
    /// If either is dead, the edge would close a cycle in a tree or link an entity to itself, or memory
    /// runs out.
    #[inline]
    pub fn relate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<(), Error> {
        self.put_edge(kind::<R>(), (source, target), None, true)
    }

    /// Removes an edge, and returns whether it was there. Nothing is despawned.
    ///
    /// # Errors
    /// If either is dead.
    pub fn unrelate<R: Relation>(&mut self, source: Entity, target: Entity) -> Result<bool, Error> {
        self.store.locate(source)?;
        self.store.locate(target)?;
        let is_there: bool = self.graph::<R>().contains(source, target);
        if is_there {
            self.remove_edges(kind::<R>(), source, &[target]);
        }
        Ok(is_there)
    }

    /// Removes the edges from `source` to all its targets, and returns how many there were.
    ///
    /// # Errors
    /// If it is dead.
    pub fn unrelate_all<R: Relation>(&mut self, source: Entity) -> Result<usize, Error> {
        self.store.locate(source)?;
        let targets: Vec<Entity> = self.graph::<R>().neighbours(source, Side::Targets).collect();
        if !targets.is_empty() {
            self.remove_edges(kind::<R>(), source, &targets);
        }
        Ok(targets.len())
    }

    /// Makes `child` the last child of `parent`, unless it is a child of that already. The
    /// [`relation`](super) module has an example.
    ///
    /// # Errors
    /// If either is dead, `parent` is `child` or one of its descendants, or memory runs out.
    #[inline]
    pub fn set_parent(&mut self, child: Entity, parent: Entity) -> Result<(), Error> {
        self.relate::<ChildOf>(child, parent)
    }

    /// Takes `child` from its parent, and returns that. It keeps its own children, and its siblings keep
    /// their order.
    ///
    /// # Errors
    /// If it is dead.
    #[inline]
    pub fn clear_parent(&mut self, child: Entity) -> Result<Option<Entity>, Error> {
        self.store.locate(child)?;
        let parent: Option<Entity> = self.graph::<ChildOf>().target(child);
        if let Some(parent) = parent {
            self.remove_edges(kind::<ChildOf>(), child, &[parent]);
        }
        Ok(parent)
    }

    /// Makes `child` the child of `parent` that has `index` siblings before it. It may be a child of that
    /// already. The time grows with `index`.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let [menu, load, quit] = ["menu", "load", "quit"].map(|name| world.spawn(name));
    /// world.set_parent(quit, menu)?;
    /// world.set_parent_at(load, menu, 0)?;
    /// assert!(world.hierarchy().children(menu).eq([load, quit]));
    /// world.reorder_children(menu, &[quit, load])?;
    /// assert!(world.hierarchy().children(menu).eq([quit, load]));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`set_parent`](Self::set_parent), or if `parent` has fewer than `index` other children.
    pub fn set_parent_at(
        &mut self,
        child: Entity,
        parent: Entity,
        index: usize,
    ) -> Result<(), Error> {
        self.store.locate(child)?;
        self.store.locate(parent)?;
        let graph: &Graph = self.graph::<ChildOf>();
        let mut others =
            graph.neighbours(parent, Side::Sources).filter(|other: &Entity| *other != child);
        let len: usize = others.by_ref().take(index).count();
        if len < index {
            return Err(Error::ChildIndex { parent, index, len });
        }
        let before: Option<Entity> = others.next();
        if !graph.contains(child, parent) {
            return self.put_edge(kind::<ChildOf>(), (child, parent), before, true);
        }
        self.place_children(parent, &[child], before);
        Ok(())
    }

    /// Gives the children of `parent` a new order.
    ///
    /// # Errors
    /// If `parent` is dead, or `order` is not each of its children once.
    pub fn reorder_children(&mut self, parent: Entity, order: &[Entity]) -> Result<(), Error> {
        self.store.locate(parent)?;
        let children = || self.graph::<ChildOf>().neighbours(parent, Side::Sources);
        let mut left: Set<Entity> = children().collect();
        let extra: Option<Entity> =
            order.iter().copied().find(|child: &Entity| !left.remove(child));
        if let Some(child) =
            extra.or_else(|| children().find(|child: &Entity| left.contains(child)))
        {
            return Err(Error::NotTheChildren { parent, child });
        }
        self.place_children(parent, order, None);
        Ok(())
    }

    /// Moves each of some children in front of another, or to the end.
    fn place_children(&mut self, parent: Entity, children: &[Entity], before: Option<Entity>) {
        for child in children {
            self.store.graphs.get_or_add(kind::<ChildOf>()).place(
                parent,
                Side::Sources,
                *child,
                before,
            );
        }
        if self.is_observed() {
            for child in children {
                self.notify_edge(TypeId::of::<ChildOf>(), &[On::Set], (*child, parent));
            }
            self.settle();
        }
    }

    /// Calls `observer` with the source and the target at each such change of an edge. It hears of a
    /// symmetric edge once. In all else it is as [`observe`](Self::observe).
    ///
    /// | `on` | the edge |
    /// |---|---|
    /// | `Add` | Has just been made, by a call or by cloning |
    /// | `Set` | The same, or a child has just been given a place among its siblings |
    /// | `Remove` | Is about to be removed or replaced, or to go with one of its ends |
    /// | `Despawn` | Is about to go with one of its ends |
    ///
    /// Where entities come or go, all their components are told of before their edges.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.observe_relation::<ChildOf>(On::Add, "mark parents", |_, _child, parent, mut commands| {
    ///     commands.insert(parent, true);
    /// });
    /// let (child, parent) = (world.spawn(()), world.spawn(()));
    /// world.set_parent(child, parent)?;
    /// assert!(world.has::<bool>(parent));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn observe_relation<R: Relation>(
        &mut self,
        on: On,
        name: impl Into<Cow<'static, str>>,
        mut observer: impl FnMut(&World, Entity, Entity, Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        let callback =
            move |world: &World, (source, target): (Entity, Entity), commands: Commands<'_>| {
                observer(world, source, target, commands);
            };
        let kind = TypeId::of::<R>();
        if !self.observed_kinds.contains(&kind) {
            self.observed_kinds.push(kind);
        }
        self.add_observer(Observed::Relation(kind), on, name.into(), Box::new(callback))
    }

    #[inline(always)]
    pub(crate) fn graph<R: Relation>(&self) -> &Graph {
        self.store.graphs.get(TypeId::of::<R>())
    }
}
