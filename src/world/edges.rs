//! Changes to the edges of relations, checked against their rules and told to the hooks.

use std::any::TypeId;

use super::hooks::{Notify, Observed};
use crate::graph::{Graph, Kind, Members, Rules, Side};
use crate::{Entity, Error, On, World};

impl World {
    /// Adds an edge, in place of those that the rules don't allow beside it, and in front of the source
    /// `before`. Without that it goes last, or stays where it is if it is there already. Unless `tell`, the
    /// hooks hear only of the edges that go.
    #[inline(always)]
    pub(crate) fn put_edge(
        &mut self,
        kind: Kind,
        (source, target): (Entity, Entity),
        before: Option<Entity>,
        tell: bool,
    ) -> Result<(), Error> {
        self.store.locate(source)?;
        self.store.locate(target)?;
        let is_observed: bool = self.is_observed();
        let mut graph: &mut Graph = self.store.graphs.get_or_add(kind);
        if graph.contains(source, target) {
            return Ok(());
        }
        if kind.rules.acyclic && graph.is_within(target, source) {
            return Err(Error::Cycle { child: source, parent: target, relation: kind.name.into() });
        }
        if kind.rules.symmetric && source == target {
            return Err(Error::LinkToSelf { entity: source, relation: kind.name.into() });
        }
        graph.reserve(source.index().max(target.index()) as usize + 1, 1)?;
        let old = |entity: Entity, applies: bool| -> Option<(Entity, Entity)> {
            if applies { Some((entity, graph.target(entity)?)) } else { None }
        };
        let Rules { one_target, symmetric, .. }: Rules = kind.rules;
        let replaced: [Option<(Entity, Entity)>; 2] =
            [old(source, one_target), old(target, one_target && symmetric)];
        if is_observed {
            for ends in replaced.into_iter().flatten() {
                self.notify_edge(kind.id, &[On::Remove], ends);
            }
            graph = self.store.graphs.get_or_add(kind);
        }
        if let Some((source, target)) = replaced[0] {
            graph.remove(source, target);
        }
        if let Some((source, target)) = replaced[1] {
            graph.remove(source, target);
        }
        graph.add(source, target);
        if before.is_some() {
            graph.place(target, Side::Sources, source, before);
        }
        if is_observed && tell {
            self.notify_edge(kind.id, &[On::Add, On::Set], (source, target));
            self.settle();
        }
        Ok(())
    }

    /// Removes edges that exist, and that differ.
    #[inline]
    pub(crate) fn remove_edges(&mut self, kind: Kind, source: Entity, targets: &[Entity]) {
        if self.is_observed() {
            for target in targets {
                self.notify_edge(kind.id, &[On::Remove], (source, *target));
            }
        }
        let graph: &mut Graph = self.store.graphs.get_or_add(kind);
        targets.iter().for_each(|target: &Entity| _ = graph.remove(source, *target));
        self.settle();
    }

    #[cold]
    pub(crate) fn notify_edge(&mut self, kind: TypeId, events: &[On], ends: (Entity, Entity)) {
        self.with_hooks(|_: &World, notify: Notify<'_>| {
            events.iter().for_each(|on: &On| notify(*on, Observed::Relation(kind), ends));
        });
    }

    /// Tells the hooks once of each edge that has an end among `members`.
    #[cold]
    pub(crate) fn notify_edges_of(&mut self, members: &Members, events: &[On]) {
        self.with_hooks(|world: &World, notify: Notify<'_>| {
            for &entity in &members.list {
                for &kind in &world.observed_kinds {
                    let graph = world.store.graphs.get(kind);
                    let mut tell = |ends: (Entity, Entity)| {
                        events
                            .iter()
                            .for_each(|on: &On| notify(*on, Observed::Relation(kind), ends));
                    };
                    let symmetric: bool = graph.rules.symmetric;
                    for target in graph.neighbours(entity, Side::Targets) {
                        if !symmetric
                            || !members.contains(target)
                            || entity.index() < target.index()
                        {
                            tell((entity, target));
                        }
                    }
                    for source in graph.neighbours(entity, Side::Sources) {
                        if !symmetric && !members.contains(source) {
                            tell((source, entity));
                        }
                    }
                }
            }
        });
    }

    /// Some live entities, each once, and all that must be despawned with them. The hooks have been told
    /// of the end of each, and of their edges.
    pub(crate) fn doom(&mut self, entities: &[Entity]) -> Members {
        let doomed: Members = self.store.graphs.closure(entities, |rules: Rules| rules.dependent);
        if self.is_observed() {
            for entity in &doomed.list {
                self.tell_despawning(*entity);
            }
            self.notify_edges_of(&doomed, &[On::Despawn, On::Remove]);
        }
        doomed
    }
}
