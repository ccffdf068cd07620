//! Clones an entity together with its parts: all that hangs below it in trees that are despawned with
//! it.

#![forbid(unsafe_code)]

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::{Remap, Store};
use crate::base::{Error, Map};
use crate::component::ComponentInfo;
use crate::graph::{Graph, Members, Rules, Side};
use crate::id::{ComponentId, Entity};
use crate::table::TableId;

fn makes_parts(rules: Rules) -> bool {
    rules.acyclic && rules.dependent
}

/// The entities of a prefab, and their clones.
struct Clones {
    originals: Vec<Entity>,
    /// The index of each of those.
    places: Map<Entity, usize>,
    count: usize,
    /// `count` for each original in turn.
    made: Vec<Entity>,
}

impl Clones {
    /// What stands for `entity` in the clone numbered `copy`, if it is part of the prefab.
    fn inside(&self, entity: Entity, copy: usize) -> Option<Entity> {
        Some(self.made[self.places.get(&entity)? * self.count + copy])
    }

    fn of(&self, entity: Entity, copy: usize) -> Entity {
        self.inside(entity, copy).unwrap_or(entity)
    }

    /// The edges that each clone gets.
    fn edges(&self, graph: &Graph) -> impl Iterator<Item = (Entity, Entity)> {
        let all = self.originals.iter().flat_map(|&source: &Entity| {
            graph.neighbours(source, Side::Targets).map(move |target: Entity| (source, target))
        });
        all.filter(|&(source, target): &(Entity, Entity)| {
            match (self.places.contains_key(&target), graph.rules.symmetric) {
                (is_inside, true) => is_inside && source.index() < target.index(),
                (true, false) => true,
                (false, false) => source != self.originals[0] || !makes_parts(graph.rules),
            }
        })
    }

    fn copy_edges(&self, graph: &mut Graph) {
        let edges: Vec<(Entity, Entity)> = self.edges(graph).collect();
        // Adding an edge puts it at the end of two lists, which needn't give both their order.
        let mut order: Vec<(Entity, Side, Entity)> = Vec::new();
        for &owner in &self.originals {
            for side in [Side::Targets, Side::Sources] {
                let is_copied = |other: &Entity| {
                    self.places.contains_key(other)
                        || side == Side::Targets && !graph.rules.symmetric
                };
                if side == Side::Sources || !graph.rules.one_target {
                    let others = graph.neighbours(owner, side).filter(is_copied);
                    order.extend(others.map(|other: Entity| (owner, side, other)));
                }
            }
        }
        for copy in 0..self.count {
            for &(source, target) in &edges {
                graph.add(self.of(source, copy), self.of(target, copy));
            }
            for &(owner, side, other) in &order {
                graph.place(self.of(owner, copy), side, self.of(other, copy), None);
            }
        }
    }
}

impl Store {
    /// Returns `count` clones of `prefab`, and then as many of each of its parts. After an error or a
    /// panic, none is left. `remaps` are used in place of those components' own.
    pub(crate) fn spawn_prefab(
        &mut self,
        prefab: Entity,
        count: usize,
        remaps: &Map<ComponentId, Remap>,
    ) -> Result<Vec<Entity>, Error> {
        self.locate(prefab)?;
        let members: Members = self.graphs.closure(&[prefab], makes_parts);
        let originals: Vec<Entity> = members.list.clone();
        self.graphs.recycle(members);
        let places: Map<Entity, usize> = originals.iter().copied().zip(0..).collect();
        let mut clones: Clones = Clones { originals, places, count, made: Vec::new() };
        clones.made = self.prepare_clones(&clones)?;

        let before: usize = self.entities.len();
        let outcome: std::thread::Result<Result<(), Error>> =
            panic::catch_unwind(AssertUnwindSafe(|| self.fill_clones(&mut clones, remaps)));
        if let Ok(Ok(())) = outcome {
            self.graphs.iter_mut().for_each(|graph: &mut Graph| clones.copy_edges(graph));
            return Ok(clones.made);
        }
        clones.made.extend(self.last_filled(self.entities.len() - before - clones.made.len()));
        // No hook has heard of them, so none will run, and the first failure is the one to go on.
        let undone: std::thread::Result<Result<(), Error>> =
            panic::catch_unwind(AssertUnwindSafe(|| self.despawn(&clones.made)));
        drop(undone);
        if self.held.is_some() {
            drop(self.take_held());
        }
        outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload))?;
        unreachable!("it failed")
    }

    /// Does all that can be known to fail, and returns room for the ids.
    fn prepare_clones(&mut self, clones: &Clones) -> Result<Vec<Entity>, Error> {
        let mut needs: Vec<(TableId, usize)> = Vec::new();
        for original in &clones.originals {
            let table: TableId = self.locate(*original)?.table;
            self.tables[table].check_clone()?;
            needs.push((table, clones.count));
        }
        let total: usize = clones.count.saturating_mul(clones.originals.len());
        self.entities.check_room(total)?;
        let slots: usize = self.entities.slots() + total;
        for graph in self.graphs.iter_mut() {
            match clones.edges(graph).count() {
                0 => {}
                edges => graph.reserve(slots, edges.saturating_mul(clones.count))?,
            }
        }
        self.prepare_batch(needs)
    }

    fn fill_clones(
        &mut self,
        clones: &mut Clones,
        given: &Map<ComponentId, Remap>,
    ) -> Result<(), Error> {
        for original in &clones.originals {
            let made: Vec<Entity> = self.spawn_clones(*original, clones.count)?;
            clones.made.extend(made);
        }
        let mut components = Vec::new();
        for own in clones.made.chunks(clones.count.max(1)) {
            components.extend(self.table_of(own[0])?.components().map(ComponentInfo::id));
            for component in components.drain(..) {
                let mut refers_inside = false;
                for (copy, entity) in own.iter().enumerate() {
                    let mut map = |id| {
                        clones.inside(id, copy).inspect(|_| refers_inside = true).unwrap_or(id)
                    };
                    match given.get(&component) {
                        Some(remap) => remap(self, *entity, &mut map)?,
                        None => self.remap(*entity, component, &mut map)?,
                    }
                    // The others have the same ids in them.
                    if !refers_inside {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}
