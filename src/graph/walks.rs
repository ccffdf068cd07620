//! The ways through a graph. None recurses, and none gives an entity twice.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::iter;

use super::{Graph, Half, NONE, Side};
use crate::id::Entity;

/// The rest of one list.
#[derive(Clone)]
pub(crate) struct Neighbours<'g> {
    halves: &'g [Half],
    next: u32,
}

impl Iterator for Neighbours<'_> {
    type Item = Entity;

    #[inline(always)]
    fn next(&mut self) -> Option<Entity> {
        let half: &Half = self.halves.get(self.next as usize)?;
        self.next = half.next;
        Some(half.other)
    }
}

/// The descendants of an entity, each before its own, with their depths. It needs no stack, because
/// an entity's edge to its parent leads to its next sibling.
pub(crate) struct DepthFirst<'g> {
    graph: &'g Graph,
    /// The half that named the last entity.
    half: u32,
    /// The first of that entity's children.
    below: u32,
    depth: usize,
}

impl DepthFirst<'_> {
    /// Leaves out the descendants of the last entity.
    #[inline]
    pub(crate) fn prune(&mut self) {
        self.below = NONE;
    }
}

impl Iterator for DepthFirst<'_> {
    type Item = (Entity, usize);

    #[inline(always)]
    fn next(&mut self) -> Option<(Entity, usize)> {
        let graph: &Graph = self.graph;
        if self.below != NONE {
            (self.half, self.depth) = (self.below, self.depth + 1);
        } else {
            loop {
                let next: u32 = graph.halves.get(self.half as usize)?.next;
                if next != NONE {
                    self.half = next;
                    break;
                }
                self.depth -= 1;
                self.half = match self.depth {
                    0 => NONE,
                    _ => graph.first(graph.owner(self.half).index(), Side::Targets) ^ 1,
                };
            }
        }
        let entity: Entity = graph.halves[self.half as usize].other;
        self.below = graph.first(entity.index(), Side::Sources);
        Some((entity, self.depth))
    }
}

/// The descendants of an entity, a depth at a time.
pub(crate) struct BreadthFirst<'g> {
    graph: &'g Graph,
    siblings: Neighbours<'g>,
    depth: usize,
    /// The first child of the last entity.
    below: u32,
    /// The first child of each earlier one that is still to come, with its depth.
    waiting: VecDeque<(u32, usize)>,
}

impl BreadthFirst<'_> {
    /// Leaves out the descendants of the last entity.
    #[inline]
    pub(crate) fn prune(&mut self) {
        self.below = NONE;
    }
}

impl Iterator for BreadthFirst<'_> {
    type Item = (Entity, usize);

    #[inline]
    fn next(&mut self) -> Option<(Entity, usize)> {
        if self.below != NONE {
            self.waiting.push_back((self.below, self.depth + 1));
        }
        if self.siblings.next == NONE {
            (self.siblings.next, self.depth) = self.waiting.pop_front()?;
        }
        let entity: Entity = self.siblings.next()?;
        self.below = self.graph.first(entity.index(), Side::Sources);
        Some((entity, self.depth))
    }

    /// Nothing can prune it now, so each family is a loop of its own.
    #[inline]
    fn fold<B, F: FnMut(B, (Entity, usize)) -> B>(self, mut so_far: B, mut each: F) -> B {
        let BreadthFirst { graph, mut siblings, mut depth, below, mut waiting } = self;
        waiting.extend((below != NONE).then_some((below, depth + 1)));
        let firsts = graph.firsts_of(Side::Sources);
        loop {
            for entity in &mut siblings {
                so_far = each(so_far, (entity, depth));
                match firsts(entity.index()) {
                    NONE => {}
                    below => waiting.push_back((below, depth + 1)),
                }
            }
            let Some(next) = waiting.pop_front() else { return so_far };
            (siblings.next, depth) = next;
        }
    }
}

/// All but `neighbours` need an acyclic kind.
impl Graph {
    #[inline(always)]
    pub(crate) fn neighbours(&self, entity: Entity, side: Side) -> Neighbours<'_> {
        Neighbours { halves: &self.halves, next: self.first(entity.index(), side) }
    }

    /// The entities that have such a list, in the order of their slots.
    pub(crate) fn owners(&self, side: Side) -> impl Iterator<Item = Entity> {
        let firsts = (0..self.slots()).map(move |slot: u32| self.first(slot, side));
        firsts.filter(|first: &u32| *first != NONE).map(|first: u32| self.owner(first))
    }

    /// The entities that have children and no parent, in the order of their slots.
    pub(crate) fn roots(&self) -> impl Iterator<Item = Entity> {
        self.owners(Side::Sources).filter(|entity: &Entity| !self.has(*entity, Side::Targets))
    }

    #[inline]
    pub(crate) fn ancestors(&self, mut entity: Entity) -> impl Iterator<Item = Entity> {
        iter::from_fn(move || {
            entity = self.target(entity)?;
            Some(entity)
        })
    }

    #[inline]
    pub(crate) fn depth_first(&self, top: Entity) -> DepthFirst<'_> {
        DepthFirst {
            graph: self,
            half: NONE,
            below: self.first(top.index(), Side::Sources),
            depth: 0,
        }
    }

    #[inline]
    pub(crate) fn breadth_first(&self, top: Entity) -> BreadthFirst<'_> {
        BreadthFirst {
            graph: self,
            siblings: Neighbours { halves: &self.halves, next: NONE },
            depth: 0,
            below: self.first(top.index(), Side::Sources),
            waiting: VecDeque::new(),
        }
    }

    /// Whether `entity` is `top` or below it. The climb ends when it is longer than `top` has
    /// descendants, so a chain is built in linear time from either end.
    #[inline]
    pub(crate) fn is_within(&self, entity: Entity, top: Entity) -> bool {
        let mut climb = self.depth_first(top).zip(self.ancestors(entity));
        entity == top || climb.any(|(_, ancestor): ((Entity, usize), Entity)| ancestor == top)
    }
}
