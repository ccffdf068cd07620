//! Makes a tick's changes in a viewer's world. Observers hear of all that goes before it goes, and of all
//! that comes once the whole tick is there; what they record is played after that.

use std::any::{Any, TypeId};
use std::panic::{self, AssertUnwindSafe};

use super::delta::{Delta, Edges};
use crate::base::{Set, Unwind};
use crate::component::ComponentInfo;
use crate::graph::{Graph, Members, Side};
use crate::save::codec::{Change, Give};
use crate::world::whole::Hooks;
use crate::{ComponentId, Entity, Error, On, StableId, World};

/// What has come, for the observers.
#[derive(Default)]
struct Arrivals {
    /// With whether it is new to the entity.
    components: Vec<(Entity, ComponentId, bool)>,
    /// With whether it is new, or has only been moved.
    edges: Vec<(TypeId, (Entity, Entity), bool)>,
}

impl World {
    /// `is_replicated` tells the host's entities from the viewer's own, whose edges are left alone. Only a lack
    /// of memory can make it fail.
    pub(super) fn apply(
        &mut self,
        delta: Delta,
        is_replicated: &dyn Fn(StableId) -> bool,
    ) -> Result<(), Error> {
        let Delta { new, gone, removed, written, edges, resources }: Delta = delta;
        for (entity, id) in self.spawn_n(new.len(), |_: usize| ())?.into_iter().zip(new) {
            self.set_stable_id(entity, id)?;
        }
        let is_theirs = |world: &World, other: Entity| {
            gone.binary_search(&other).is_ok() || world.stable_id(other).is_some_and(is_replicated)
        };
        for list in edges.iter().filter(|list: &&Edges| list.side == Side::Targets) {
            self.drop_edges(list, &is_theirs);
        }
        for (entity, id) in removed {
            if self.is_enabled_by_id(entity, id).is_ok() {
                self.tell_removing(entity, &|info: &ComponentInfo| info.id() == id);
                self.store.remove_by_id(entity, id)?;
            }
        }
        let doomed: Members = self.doom(&gone);
        self.store.despawn(&doomed.list)?;
        self.store.graphs.recycle(doomed);

        let (mut arrivals, mut unwind): (Arrivals, Unwind) = Default::default();
        let hooks: Option<Box<dyn Hooks>> = self.hooks.take();
        let outcome: std::thread::Result<Result<(), Error>> =
            panic::catch_unwind(AssertUnwindSafe(|| {
                resources.into_iter().for_each(|change: Change| change(self, &mut unwind));
                self.write_components(written, &mut arrivals)?;
                self.write_edges(&edges, &mut arrivals)
            }));
        self.hooks = hooks;
        if self.is_observed() {
            self.tell_arrivals(&arrivals);
        }
        let outcome: Result<(), Error> =
            outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload));
        unwind.resume();
        outcome
    }

    /// Removes the edges that a new list of targets lacks or replaces.
    fn drop_edges(
        &mut self,
        Edges { kind, entity, others, .. }: &Edges,
        is_theirs: &dyn Fn(&World, Entity) -> bool,
    ) {
        let kept: Set<&Entity> = others.iter().collect();
        let graph: &Graph = self.store.graphs.get(kind.id);
        let is_replaced: bool = kind.rules.one_target && !others.is_empty();
        let lost = graph
            .neighbours(*entity, Side::Targets)
            .filter(|old: &Entity| !kept.contains(old) && (is_replaced || is_theirs(self, *old)));
        for target in lost.collect::<Vec<Entity>>() {
            self.notify_edge(kind.id, &[On::Remove], (*entity, target));
            self.store.graphs.get_or_add(*kind).remove(*entity, target);
        }
    }

    fn write_components(
        &mut self,
        written: Vec<(Entity, ComponentId, bool, Option<Give>)>,
        arrivals: &mut Arrivals,
    ) -> Result<(), Error> {
        for (entity, id, enabled, value) in written {
            let had: bool = self.is_enabled_by_id(entity, id).is_ok();
            // The viewer may have despawned the entity with one of its own, or removed the component.
            if let Some(give) = value.filter(|_: &Give| self.contains(entity)) {
                give(self, entity)?;
                arrivals.components.push((entity, id, !had));
            } else if !had {
                continue;
            }
            self.set_enabled_by_id(entity, id, enabled)?;
        }
        Ok(())
    }

    fn write_edges(&mut self, edges: &[Edges], arrivals: &mut Arrivals) -> Result<(), Error> {
        let mut added: Set<(TypeId, (Entity, Entity))> = Set::default();
        for Edges { kind, entity, others, .. } in
            edges.iter().filter(|list: &&Edges| list.side == Side::Targets)
        {
            for ends in others.iter().map(|other: &Entity| (*entity, *other)) {
                if self.contains(ends.0)
                    && self.contains(ends.1)
                    && !self.store.graphs.get(kind.id).contains(ends.0, ends.1)
                {
                    self.add_edge(*kind, ends, None)?;
                    arrivals.edges.push((kind.id, ends, true));
                    added.insert((kind.id, ends));
                }
            }
        }
        for Edges { kind, side, entity, others } in
            edges.iter().filter(|list: &&Edges| self.contains(list.entity)).collect::<Vec<&Edges>>()
        {
            let ends = |other: Entity| {
                if *side == Side::Targets { (*entity, other) } else { (other, *entity) }
            };
            let graph: &Graph = self.store.graphs.get(kind.id);
            let is_there = |other: &Entity| {
                self.contains(*other) && graph.contains(ends(*other).0, ends(*other).1)
            };
            let order: Vec<Entity> = others.iter().copied().filter(is_there).collect();
            if graph.neighbours(*entity, *side).eq(order.iter().copied()) {
                continue;
            }
            let listed: Set<&Entity> = order.iter().collect();
            let is_old = |other: &Entity| {
                listed.contains(other) && !added.contains(&(kind.id, ends(*other)))
            };
            if *side == Side::Sources
                && !graph
                    .neighbours(*entity, *side)
                    .filter(is_old)
                    .eq(order.iter().copied().filter(is_old))
            {
                arrivals.edges.extend(
                    order
                        .iter()
                        .copied()
                        .filter(is_old)
                        .map(|other: Entity| (kind.id, ends(other), false)),
                );
            }
            let graph: &mut Graph = self.store.graphs.get_or_add(*kind);
            order.iter().for_each(|other: &Entity| graph.place(*entity, *side, *other, None));
        }
        Ok(())
    }

    fn tell_arrivals(&mut self, arrivals: &Arrivals) {
        for own in arrivals
            .components
            .chunk_by(|a: &(Entity, ComponentId, bool), b: &(Entity, ComponentId, bool)| a.0 == b.0)
        {
            for on in [On::Add, On::Set] {
                self.notify(own[0].0, on, |_: &World, info: &ComponentInfo| {
                    own.iter().any(|(_, id, is_new): &(Entity, ComponentId, bool)| {
                        *id == info.id() && (*is_new || on == On::Set)
                    })
                });
            }
        }
        for (kind, ends, is_new) in &arrivals.edges {
            self.notify_edge(*kind, if *is_new { &[On::Add, On::Set] } else { &[On::Set] }, *ends);
        }
        self.settle();
    }
}
