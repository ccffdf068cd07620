//! Reading relations: the relatives of an entity, as ids or as the items of a query.
//!
//! It needs `unsafe` because a walk hands out many items of one query at once. That is sound because a
//! walk owns its view, and no walk of a graph gives an entity twice.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;

use super::shape::{Single, Tree};
use super::{ChildOf, Relation};
use crate::edit::Store;
use crate::graph::{Graph, Graphs, Side};
use crate::query::borrow::Borrow;
use crate::query::{Filter, Item, Lookup, Narrowing, Terms};
use crate::schedule::ScheduleError;
use crate::schedule::access::Setup;
use crate::schedule::params::Provide;
use crate::{Entity, Query, World};

/// What a walk gives for each relative: with [`AsIds`] its id, and with a [`Lookup`] its item, if it
/// matches.
pub trait Yields: Sees {}

impl<V: Sees> Yields for V {}

/// The workings of a [`Yields`], which also seal it.
#[doc(hidden)]
pub trait Sees {
    type Item;

    /// # Safety
    /// This view is never given the same entity twice.
    unsafe fn see(&self, entity: Entity) -> Option<Self::Item>;
}

/// The [`Yields`] that gives every relative, as an [`Entity`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct AsIds;

impl Sees for AsIds {
    type Item = Entity;

    #[inline(always)]
    unsafe fn see(&self, entity: Entity) -> Option<Entity> {
        Some(entity)
    }
}

impl<'w, Q: Terms, F: Filter, P: Narrowing> Sees for Lookup<'w, Q, F, P> {
    type Item = Item<'w, Q>;

    #[inline(always)]
    unsafe fn see(&self, entity: Entity) -> Option<Item<'w, Q>> {
        // SAFETY: the lookup was given up for this view, which uses each row once.
        unsafe { self.seeker.item(entity) }.ok()
    }
}

impl<'a, Q: Terms, F: Filter, P: Narrowing> Sees for &'a mut Lookup<'_, Q, F, P> {
    type Item = Item<'a, Q>;

    #[inline(always)]
    unsafe fn see(&self, entity: Entity) -> Option<Item<'a, Q>> {
        // SAFETY: the lookup is borrowed for `'a` by this view, which uses each row once.
        unsafe { self.seeker.item(entity) }.ok()
    }
}

/// The edges of the kind `R`. The [`relation`](super) module has an example.
///
/// From a world, or as a system's parameter, it gives ids and is `Copy`. From a [`Query`] or a
/// [`Lookup`], it serves one walk, which gives the item of each relative that matches and passes over
/// the rest. A dead entity has no relatives. No walk recurses.
pub struct Relations<'w, R, V = AsIds> {
    store: &'w Store,
    graph: &'w Graph,
    view: V,
    /// It is invariant, or the graph of one kind could pass for that of a subtype with another shape.
    kind: PhantomData<fn(R) -> R>,
}

impl<R> Copy for Relations<'_, R> {}

impl<R> Clone for Relations<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R: Relation> Relations<'_, R> {
    /// Whether there is an edge from `source` to `target`.
    #[inline]
    pub fn contains(self, source: Entity, target: Entity) -> bool {
        self.store.locate(target).is_ok() && self.graph_of(source).contains(source, target)
    }
}

impl<'w, R: Relation, V: Yields> Relations<'w, R, V> {
    #[inline]
    fn new(world: &'w World, view: V) -> Self {
        Relations { store: &world.store, graph: world.graph::<R>(), view, kind: PhantomData }
    }

    /// A graph goes by slots, so it must not be asked about a dead entity.
    #[inline(always)]
    fn graph_of(&self, entity: Entity) -> &'w Graph {
        if self.store.locate(entity).is_ok() { self.graph } else { Graphs::none() }
    }

    /// # Safety
    /// No entity comes twice.
    #[inline(always)]
    unsafe fn along(self, entities: impl Iterator<Item = Entity>) -> impl Iterator<Item = V::Item> {
        let view: V = self.view;
        // SAFETY: the caller's promise, and the view is used for nothing else.
        entities.filter_map(move |entity: Entity| unsafe { view.see(entity) })
    }

    #[inline(always)]
    fn neighbours(self, entity: Entity, side: Side) -> impl Iterator<Item = V::Item> {
        let graph: &Graph = self.graph_of(entity);
        // SAFETY: there is at most one edge from one entity to another.
        unsafe { self.along(graph.neighbours(entity, side)) }
    }

    /// The targets of `source`, in the order in which it gained them.
    #[inline]
    pub fn targets(self, source: Entity) -> impl Iterator<Item = V::Item> {
        self.neighbours(source, Side::Targets)
    }

    /// The sources of `target`, in order. For a symmetric kind these are its targets.
    #[inline]
    pub fn sources(self, target: Entity) -> impl Iterator<Item = V::Item> {
        self.neighbours(target, Side::Sources)
    }

    /// The one target of `source`.
    #[inline]
    pub fn target(self, source: Entity) -> Option<V::Item>
    where
        R::Shape: Single,
    {
        self.targets(source).next()
    }
}

impl<'w, R: Relation<Shape = Tree>, V: Yields> Relations<'w, R, V> {
    /// The [`target`](Self::target) of `child`.
    #[inline]
    pub fn parent(self, child: Entity) -> Option<V::Item> {
        self.target(child)
    }

    /// The [`sources`](Self::sources) of `parent`.
    #[inline]
    pub fn children(self, parent: Entity) -> impl Iterator<Item = V::Item> {
        self.sources(parent)
    }

    /// The parent of `entity`, the parent of that, and so on.
    #[inline]
    pub fn ancestors(self, entity: Entity) -> impl Iterator<Item = V::Item> {
        let graph: &Graph = self.graph_of(entity);
        // SAFETY: a tree has no cycle.
        unsafe { self.along(graph.ancestors(entity)) }
    }

    /// The entities that have children and no parent, in the order of their [indices](Entity::index).
    /// To get those that have neither as well, filter a query by [`WithoutTarget`](super::WithoutTarget).
    pub fn roots(self) -> impl Iterator<Item = V::Item> {
        let graph: &Graph = self.graph;
        // SAFETY: each is in another slot.
        unsafe { self.along(graph.roots()) }
    }

    /// All that is below `top`, depth-first: each entity, and then all below it. Each comes with its
    /// depth, which for a child is 1. It allocates nothing.
    #[inline]
    pub fn descendants(self, top: Entity) -> Descendants<'w, V> {
        Descendants { walk: self.graph_of(top).depth_first(top), view: self.view }
    }

    /// The same as [`descendants`](Self::descendants), but all of one depth before any of the next.
    #[inline]
    pub fn breadth_first(self, top: Entity) -> BreadthFirst<'w, V> {
        BreadthFirst { walk: self.graph_of(top).breadth_first(top), view: self.view }
    }
}

impl<R, V> fmt::Debug for Relations<'_, R, V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Relations<{}>", type_name::<R>())
    }
}

macro_rules! descents {
    ($($(#[$doc:meta])* $name:ident($walk:ident);)*) => {$(
        $(#[$doc])*
        #[must_use = "an iterator does nothing until it is used"]
        pub struct $name<'w, V = AsIds> {
            walk: crate::graph::$walk<'w>,
            view: V,
        }

        impl<V> $name<'_, V> {
            /// Leaves out all that is below the entity that came last.
            #[inline]
            pub fn prune(&mut self) {
                self.walk.prune();
            }
        }

        impl<V: Yields> Iterator for $name<'_, V> {
            type Item = (V::Item, usize);

            #[inline(always)]
            fn next(&mut self) -> Option<(V::Item, usize)> {
                loop {
                    let (entity, depth): (Entity, usize) = self.walk.next()?;
                    // SAFETY: in a tree, one path leads down to each entity.
                    if let Some(item) = unsafe { self.view.see(entity) } {
                        return Some((item, depth));
                    }
                }
            }

            #[inline]
            fn fold<B, F: FnMut(B, Self::Item) -> B>(self, first: B, each: F) -> B {
                // SAFETY: as above.
                let see = |(entity, depth)| Some((unsafe { self.view.see(entity) }?, depth));
                self.walk.filter_map(see).fold(first, each)
            }
        }

        impl<V> fmt::Debug for $name<'_, V> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

descents! {
    /// The walk of [`Relations::descendants`].
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let [scene, door, knob, lamp] = [true, false, true, true].map(|visible| world.spawn(visible));
    /// for (child, parent) in [(door, scene), (knob, door), (lamp, scene)] {
    ///     world.set_parent(child, parent)?;
    /// }
    /// let mut drawn = Vec::new();
    /// let mut walk = world.query_ref::<(Entity, &bool)>().hierarchy().descendants(scene);
    /// while let Some(((entity, visible), _depth)) = walk.next() {
    ///     if *visible { drawn.push(entity) } else { walk.prune() }
    /// }
    /// assert_eq!(drawn, [lamp]);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    Descendants(DepthFirst);
    /// The walk of [`Relations::breadth_first`].
    BreadthFirst(BreadthFirst);
}

impl World {
    /// The edges of one kind, to be read.
    #[inline]
    pub fn relations<R: Relation>(&self) -> Relations<'_, R> {
        Relations::new(self, AsIds)
    }

    /// The [`relations`](Self::relations) of the kind [`ChildOf`].
    #[inline]
    pub fn hierarchy(&self) -> Relations<'_, ChildOf> {
        self.relations()
    }
}

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// The edges of one kind, for a walk that gives this query's items. For many walks, make a
    /// [`lookup`](Self::lookup) once and use [that](Lookup::relations).
    #[inline]
    #[track_caller]
    pub fn relations<R: Relation>(self) -> Relations<'w, R, Lookup<'w, Q, F, P>> {
        let lookup: Lookup<'w, Q, F, P> = self.lookup();
        Relations::new(lookup.seeker.grant.world, lookup)
    }

    /// The [`relations`](Self::relations) of the kind [`ChildOf`].
    #[inline]
    #[track_caller]
    pub fn hierarchy(self) -> Relations<'w, ChildOf, Lookup<'w, Q, F, P>> {
        self.relations()
    }
}

impl<Q: Terms, F: Filter, P: Narrowing> Lookup<'_, Q, F, P> {
    /// The edges of one kind, for a walk that gives this lookup's items.
    #[inline]
    pub fn relations<R: Relation>(&mut self) -> Relations<'_, R, &mut Self> {
        Relations::new(self.seeker.grant.world, self)
    }

    /// The [`relations`](Self::relations) of the kind [`ChildOf`].
    #[inline]
    pub fn hierarchy(&mut self) -> Relations<'_, ChildOf, &mut Self> {
        self.relations()
    }
}

/// Edges change only at sync points and in exclusive systems, so this conflicts with nothing.
// SAFETY: `item` uses only what `declare` says.
unsafe impl<R: Relation> Provide for Relations<'_, R> {
    type Item<'a> = Relations<'a, R>;
    type State = ();
    type Task = ();

    fn declare(_: &mut Setup<'_>) -> Result<(), ScheduleError> {
        Ok(())
    }

    #[inline(always)]
    unsafe fn item<'a>((): &'a (), (): &'a mut (), world: &'a World) -> Relations<'a, R> {
        world.relations()
    }
}
