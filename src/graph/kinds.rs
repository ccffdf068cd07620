//! A world's graphs, one for each kind of relation, and the entities that hang on others through them.

#![forbid(unsafe_code)]

use std::any::TypeId;

use super::{Graph, Members, Rules, Side};
use crate::base::Map;
use crate::id::Entity;

/// A kind of relation, as a value. It is the same in every world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kind {
    pub(crate) id: TypeId,
    pub(crate) name: &'static str,
    pub(crate) rules: Rules,
}

#[derive(Default)]
pub(crate) struct Graphs {
    /// In the order of their first use, which no snapshot or file holds, so it must never show.
    all: Vec<(TypeId, Graph)>,
    places: Map<TypeId, usize>,
    /// It is empty between uses.
    spare: Members,
    /// Room for the places of some graphs.
    order: Vec<usize>,
}

/// Stands for each kind that a world has never used.
static EMPTY: Graph =
    Graph::new("", Rules { symmetric: false, one_target: true, acyclic: true, dependent: false });

impl Graphs {
    #[inline(always)]
    pub(crate) fn any(&self) -> bool {
        !self.all.is_empty()
    }

    /// Whether any edge leads to an entity's slot.
    #[inline(always)]
    pub(crate) fn has_sources(&self, entity: Entity) -> bool {
        self.all.iter().any(|(_, graph)| graph.has(entity, Side::Sources))
    }

    /// A graph with no edges.
    #[inline(always)]
    pub(crate) fn none() -> &'static Graph {
        &EMPTY
    }

    #[inline(always)]
    pub(crate) fn get(&self, kind: TypeId) -> &Graph {
        self.places.get(&kind).map_or(&EMPTY, |place: &usize| &self.all[*place].1)
    }

    #[inline(always)]
    pub(crate) fn get_or_add(&mut self, kind: Kind) -> &mut Graph {
        let place: usize = match self.places.get(&kind.id) {
            Some(place) => *place,
            None => self.add(kind),
        };
        &mut self.all[place].1
    }

    #[cold]
    fn add(&mut self, Kind { id, name, rules }: Kind) -> usize {
        self.places.insert(id, self.all.len());
        self.all.push((id, Graph::new(name, rules)));
        self.all.len() - 1
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (TypeId, &Graph)> {
        self.all.iter().map(|(id, graph): &(TypeId, Graph)| (*id, graph))
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut Graph> {
        self.all.iter_mut().map(|(_, graph): &mut (TypeId, Graph)| graph)
    }

    pub(crate) fn kinds_mut(&mut self) -> impl Iterator<Item = (TypeId, &mut Graph)> {
        self.all.iter_mut().map(|(id, graph): &mut (TypeId, Graph)| (*id, graph))
    }

    /// Removes every edge of a live entity.
    pub(crate) fn isolate(&mut self, entity: Entity) {
        self.iter_mut().for_each(|graph: &mut Graph| graph.isolate(entity));
    }

    /// Some live entities, each once, and then their sources through the kinds that are `followed`,
    /// nearest first. Give the result to [`recycle`](Self::recycle).
    ///
    /// An entity's lists of sources are taken in the order of the slots in them. So only the edges
    /// decide the order, and nothing about their kinds.
    pub(crate) fn closure(&mut self, entities: &[Entity], followed: fn(Rules) -> bool) -> Members {
        let mut members: Members = std::mem::take(&mut self.spare);
        entities.iter().for_each(|entity: &Entity| members.insert(*entity));
        let mut done: usize = 0;
        while let Some(&entity) = members.list.get(done) {
            let sources = |place: usize| self.all[place].1.neighbours(entity, Side::Sources);
            self.order.clear();
            for (place, (_, graph)) in self.all.iter().enumerate() {
                if graph.has(entity, Side::Sources) && followed(graph.rules) {
                    self.order.push(place);
                }
            }
            let slots = |place: &usize| sources(*place).map(Entity::index);
            self.order.sort_unstable_by(|a, b| slots(a).cmp(slots(b)));
            for place in &self.order {
                sources(*place).for_each(|source| members.insert(source));
            }
            done += 1;
        }
        members
    }

    pub(crate) fn recycle(&mut self, mut members: Members) {
        members.clear();
        self.spare = members;
    }

    pub(crate) fn shrink(&mut self) {
        self.iter_mut().for_each(Graph::shrink);
        self.spare = Members::default();
    }
}
