//! Entities from a file, checked apart from any world, and then put into one.

use std::fmt;

use crate::base::Unwind;
use crate::entity::Census;
use crate::graph::{Graph, Kind, Side};
use crate::snapshot::Column;
use crate::{Entity, Error, World};

/// The ids and edges of entities that are on their way into a world. They are in *groups* whose members have
/// the same components. [`transfer`](super) has an example.
pub struct Import {
    census: Census,
    graphs: Vec<(Kind, Graph)>,
}

/// An id that [`Import::new`] refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("entity {entity}: {why}")]
#[non_exhaustive]
pub struct BadId {
    /// The id.
    pub entity: Entity,
    /// What is wrong with it, and the way out.
    pub why: &'static str,
}

/// Why [`Import::relate`] refused an edge.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BadEdge {
    /// An end is not among the entities.
    #[error("an end of the edge is not among the entities")]
    Absent,
    /// It would close a cycle in a tree.
    #[error("the source would be its own ancestor")]
    Cycle,
    /// The kind is symmetric, and both ends are one entity.
    #[error("an entity can't be linked to itself")]
    ToSelf,
    /// The source may have one target, and has this one.
    #[error("the source has the target {0} already")]
    SourceTaken(Entity),
    /// The target may have one partner, and has this one.
    #[error("the target has the partner {0} already")]
    TargetTaken(Entity),
    /// Memory or edges have run out.
    #[error(transparent)]
    NoRoom(#[from] Error),
}

impl Import {
    /// `unused` is what [`World::unused_ids`] gave. An index below the highest that neither names is never
    /// used again, so that no reference to it comes alive. `world` only says which pages to ask for.
    ///
    /// # Errors
    /// If an index is used twice, over 65,536 are left out, or a live entity's generation is 2³¹ or more.
    pub fn new<G: IntoIterator<Item = Entity>>(
        world: &World,
        groups: impl IntoIterator<Item = G>,
        unused: &[Entity],
    ) -> Result<Import, BadId> {
        let groups = groups.into_iter().map(G::into_iter).collect();
        match Census::take(groups, unused, world.store.config.pages) {
            Ok(census) => Ok(Import { census, graphs: Vec::new() }),
            Err((entity, why)) => Err(BadId { entity, why }),
        }
    }

    /// The ids of all the groups.
    pub fn entities(&self) -> &[Entity] {
        &self.census.ids
    }

    /// The ids of each group.
    pub fn groups(&self) -> impl Iterator<Item = &[Entity]> {
        self.census.groups.iter().map(|group| &self.census.ids[group.clone()])
    }

    /// Whether the entity is in a group.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.census.entities.address(entity).is_some()
    }

    /// Whether the id is alive or has died, so that no later spawn can get it after a
    /// [`replace`](Self::replace). Any other id in a component is best replaced with [`Entity::DANGLING`].
    #[inline]
    pub fn has_given(&self, entity: Entity) -> bool {
        self.census.has_given(entity)
    }

    /// Adds an edge at the end of both its lists, unless it is there.
    ///
    /// # Errors
    /// If an end is absent, or the kind doesn't allow it beside the earlier edges.
    pub fn relate(&mut self, kind: Kind, source: Entity, target: Entity) -> Result<(), BadEdge> {
        let slots = self.census.entities.slots();
        let graph = self.graph(kind, [source, target]).ok_or(BadEdge::Absent)?;
        let taken = |end| graph.target(end).filter(|_| kind.rules.one_target);
        if graph.contains(source, target) {
            return Ok(());
        } else if kind.rules.acyclic && graph.is_within(target, source) {
            return Err(BadEdge::Cycle);
        } else if kind.rules.symmetric && source == target {
            return Err(BadEdge::ToSelf);
        } else if let Some(other) = taken(source) {
            return Err(BadEdge::SourceTaken(other));
        } else if let Some(other) = taken(target).filter(|_| kind.rules.symmetric) {
            return Err(BadEdge::TargetTaken(other));
        }
        graph.reserve(slots, 1)?;
        graph.add(source, target);
        Ok(())
    }

    /// Moves `source` to the front of the sources of `target`, if it is one of them.
    pub fn put_first(&mut self, kind: Kind, source: Entity, target: Entity) {
        let Some(graph) = self.graph(kind, [source, target]) else { return };
        let first = graph.neighbours(target, Side::Sources).next();
        if graph.contains(source, target) && first != Some(source) {
            graph.place(target, Side::Sources, source, first);
        }
    }

    /// `None` if an end is absent, since a graph goes by indices alone.
    fn graph(&mut self, kind: Kind, ends: [Entity; 2]) -> Option<&mut Graph> {
        ends.iter().all(|end| self.contains(*end)).then_some(())?;
        if !self.graphs.iter().any(|(other, _)| other.id == kind.id) {
            self.graphs.push((kind, Graph::new(kind.name, kind.rules)));
        }
        Some(&mut self.graphs.iter_mut().find(|(other, _)| other.id == kind.id)?.1)
    }

    /// Puts the entities in place of all the world's, with their own ids and the `columns` of each group, and
    /// returns those ids. Readers of removals hear of the old entities, and no observer is called. Set stable
    /// ids and resources before you resume the panics of the drops.
    ///
    /// # Errors
    /// If the world lacks a component, a group has one twice, or memory runs out. Then nothing has changed.
    ///
    /// # Panics
    /// Before anything changes, unless there are columns for each group, each with a value of its
    /// component's type for each row, and no other row among its disabled ones.
    pub fn replace(
        self,
        world: &mut World,
        columns: Vec<Vec<Column<'_>>>,
    ) -> Result<(Vec<Entity>, Unwind), Error> {
        self.finish(world, columns, true)
    }

    /// Adds the entities to the world, and returns their new ids, which are the [next](World::next_ids).
    /// `complete` gets those before any observer is called, to give them stable ids, say.
    ///
    /// # Errors
    /// As for [`replace`](Self::replace), or if ids run out.
    ///
    /// # Panics
    /// As for `replace`.
    pub fn add(
        self,
        world: &mut World,
        columns: Vec<Vec<Column<'_>>>,
        complete: impl FnOnce(&mut World, &[Entity]),
    ) -> Result<Vec<Entity>, Error> {
        let (ids, mut unwind) = self.finish(world, columns, false)?;
        unwind.catch(|| complete(world, &ids));
        if world.is_observed() {
            world.spawned(&Vec::from_iter(ids.iter().copied().filter(|id| world.contains(*id))));
        }
        unwind.resume();
        Ok(ids)
    }

    fn finish(
        self,
        World { store, .. }: &mut World,
        columns: Vec<Vec<Column<'_>>>,
        replace: bool,
    ) -> Result<(Vec<Entity>, Unwind), Error> {
        let Import { census, graphs } = self;
        let mut slots = census.entities.slots();
        // By the old index. It stays empty if the ids are kept.
        let mut new_ids = Vec::new();
        if !replace && !graphs.is_empty() {
            new_ids.resize(slots, Entity::DANGLING);
            for (old, new) in census.ids.iter().zip(store.entities.next_ids(census.ids.len())?) {
                new_ids[old.index() as usize] = new;
            }
            slots = store.entities.slots() + census.ids.len();
        }
        for (kind, graph) in &graphs {
            store.graphs.get_or_add(*kind).reserve(slots, graph.len())?;
        }
        let (ids, mut unwind) = store.import(census, columns, replace)?;
        for (kind, graph) in &graphs {
            let new = |old: Entity| new_ids.get(old.index() as usize).copied().unwrap_or(old);
            copy_edges(graph, store.graphs.get_or_add(*kind), new);
        }
        unwind.catch(|| store.sweep());
        Ok((ids, unwind))
    }
}

/// Adds the edges of `from`, in their order, between the entities that `new` gives. There is room.
fn copy_edges(from: &Graph, to: &mut Graph, new: impl Fn(Entity) -> Entity) {
    for source in from.owners(Side::Targets) {
        for target in from.neighbours(source, Side::Targets) {
            if !to.contains(new(source), new(target)) {
                to.add(new(source), new(target));
            }
        }
    }
    for target in from.owners(Side::Sources) {
        for source in from.neighbours(target, Side::Sources) {
            to.place(new(target), Side::Sources, new(source), None);
        }
    }
}

impl fmt::Debug for Import {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Import").field("entities", &self.entities().len()).finish_non_exhaustive()
    }
}
