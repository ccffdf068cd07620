//! Reading relations without their types.

use std::any::TypeId;
use std::fmt;

use crate::graph::{self, Graphs, Kind, Side};
use crate::{Entity, World};

/// A world's edges of one kind.
#[derive(Clone, Copy)]
pub struct Graph<'w> {
    world: &'w World,
    kind: Kind,
    edges: &'w graph::Graph,
}

impl<'w> Graph<'w> {
    /// Those of `kind`.
    #[inline]
    pub fn of(world: &'w World, kind: Kind) -> Self {
        Graph { world, kind, edges: world.store.graphs.get(kind.id) }
    }

    /// One for each kind that has an edge. Equal worlds may give them in different orders.
    pub fn all(world: &'w World) -> impl Iterator<Item = Self> {
        let used = world.store.graphs.iter().filter(|(_, edges)| edges.len() > 0);
        used.map(move |(id, edges)| Graph {
            world,
            kind: Kind { id, name: edges.name, rules: edges.rules },
            edges,
        })
    }

    /// Its kind.
    pub fn kind(self) -> Kind {
        self.kind
    }

    /// Whether it has no edge.
    pub fn is_empty(self) -> bool {
        self.edges.len() == 0
    }

    /// The entity's targets or sources, in order. A dead entity has none.
    #[inline]
    pub fn neighbours(self, entity: Entity, side: Side) -> impl Iterator<Item = Entity> + use<'w> {
        let is_alive = self.world.store.entities.address(entity).is_some();
        if is_alive { self.edges } else { Graphs::none() }.neighbours(entity, side)
    }

    /// What comes after `other` among the entity's targets or sources, if it is one of them.
    pub fn after(
        self,
        entity: Entity,
        side: Side,
        other: Entity,
    ) -> Option<impl Iterator<Item = Entity> + use<'w>> {
        let are_alive = self.world.contains(entity) && self.world.contains(other);
        let (halves, first) =
            (&self.edges.halves, self.edges.half_of(entity, side, other).filter(|_| are_alive)?);
        let all = std::iter::successors(halves.get(first as usize), |half| {
            halves.get(half.next as usize)
        });
        Some(all.skip(1).map(|half| half.other))
    }

    /// The entities that have neighbours on that side, in the order of their indices.
    pub fn owners(self, side: Side) -> impl Iterator<Item = Entity> + use<'w> {
        self.edges.owners(side)
    }
}

impl fmt::Debug for Graph<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph").field("kind", &self.kind).field("edges", &self.edges.len()).finish()
    }
}

impl Kind {
    /// That of its Rust type.
    #[inline]
    pub fn id(self) -> TypeId {
        self.id
    }

    /// The full name of that type.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// Whether an edge goes both ways, so that an entity's targets are its sources.
    #[inline]
    pub fn is_symmetric(self) -> bool {
        self.rules.symmetric
    }

    /// Whether a source has one target at the most.
    #[inline]
    pub fn has_one_target(self) -> bool {
        self.rules.one_target
    }

    /// Whether it also refuses cycles.
    #[inline]
    pub fn is_tree(self) -> bool {
        self.rules.acyclic
    }

    /// Its shape, and what a despawn does, in words that peers can compare.
    pub fn rules(self) -> String {
        self.rules.to_string()
    }
}
