//! The graph that a world must agree with: two plain lists for each entity and kind.

use std::collections::BTreeMap;

use harrow_ecs::{Entity, Error};

use crate::kinds::{CHILD_OF, Form, KINDS, Kind};

#[derive(Clone, Default)]
pub struct Node {
    pub targets: [Vec<Entity>; KINDS.len()],
    /// Unused for a symmetric kind.
    pub sources: [Vec<Entity>; KINDS.len()],
}

#[derive(Default)]
pub struct Naive {
    pub nodes: BTreeMap<Entity, Node>,
    pub dead: Vec<Entity>,
}

impl Naive {
    pub fn spawn(&mut self, entity: Entity) {
        assert!(self.nodes.insert(entity, Node::default()).is_none());
    }

    pub fn alive(&self, entities: &[Entity]) -> Result<(), Error> {
        let dead = entities.iter().find(|entity| !self.nodes.contains_key(entity));
        dead.map_or(Ok(()), |dead| Err(Error::NoSuchEntity(*dead)))
    }

    pub fn targets(&self, kind: usize, source: Entity) -> &[Entity] {
        self.nodes.get(&source).map_or(&[], |node| &node.targets[kind])
    }

    pub fn sources(&self, kind: usize, target: Entity) -> &[Entity] {
        if KINDS[kind].is_symmetric() {
            return self.targets(kind, target);
        }
        self.nodes.get(&target).map_or(&[], |node| &node.sources[kind])
    }

    fn targets_mut(&mut self, kind: usize, source: Entity) -> &mut Vec<Entity> {
        &mut self.nodes.get_mut(&source).unwrap().targets[kind]
    }

    pub fn sources_mut(&mut self, kind: usize, target: Entity) -> &mut Vec<Entity> {
        let node = self.nodes.get_mut(&target).unwrap();
        if KINDS[kind].is_symmetric() { &mut node.targets[kind] } else { &mut node.sources[kind] }
    }

    pub fn ancestors(&self, kind: usize, entity: Entity) -> Vec<Entity> {
        let parent = |child: &Entity| self.targets(kind, *child).first().copied();
        std::iter::successors(parent(&entity), parent).collect()
    }

    /// Depth-first, with depths, and with nothing from below a `pruned` entity.
    pub fn descendants(
        &self,
        kind: usize,
        top: Entity,
        pruned: &dyn Fn(Entity) -> bool,
    ) -> Vec<(Entity, usize)> {
        let mut all = Vec::new();
        for &child in self.sources(kind, top) {
            all.push((child, 1));
            if !pruned(child) {
                let below = self.descendants(kind, child, pruned);
                all.extend(below.into_iter().map(|(entity, depth)| (entity, depth + 1)));
            }
        }
        all
    }

    pub fn relate(&mut self, kind: usize, source: Entity, target: Entity) -> Result<(), Error> {
        self.alive(&[source, target])?;
        let (form, relation) = (KINDS[kind].form, (KINDS[kind].name)());
        if self.targets(kind, source).contains(&target) {
            return Ok(());
        }
        if form == Form::Tree
            && (source == target || self.ancestors(kind, target).contains(&source))
        {
            return Err(Error::Cycle { child: source, parent: target, relation: relation.into() });
        }
        if KINDS[kind].is_symmetric() && source == target {
            return Err(Error::LinkToSelf { entity: source, relation: relation.into() });
        }
        if matches!(form, Form::Tree | Form::OneTarget | Form::Pairs) {
            self.unrelate_all(kind, source)?;
        }
        if form == Form::Pairs {
            self.unrelate_all(kind, target)?;
        }
        self.targets_mut(kind, source).push(target);
        self.sources_mut(kind, target).push(source);
        Ok(())
    }

    pub fn unrelate(&mut self, kind: usize, source: Entity, target: Entity) -> Result<bool, Error> {
        self.alive(&[source, target])?;
        let was_there = self.targets(kind, source).contains(&target);
        self.targets_mut(kind, source).retain(|other| *other != target);
        self.sources_mut(kind, target).retain(|other| *other != source);
        Ok(was_there)
    }

    pub fn unrelate_all(&mut self, kind: usize, source: Entity) -> Result<usize, Error> {
        self.alive(&[source])?;
        let targets = self.targets(kind, source).to_vec();
        for target in &targets {
            self.unrelate(kind, source, *target)?;
        }
        Ok(targets.len())
    }

    pub fn set_parent_at(
        &mut self,
        child: Entity,
        parent: Entity,
        index: usize,
    ) -> Result<(), Error> {
        self.alive(&[child, parent])?;
        let mut children = self.sources(CHILD_OF, parent).to_vec();
        children.retain(|other| *other != child);
        if index > children.len() {
            return Err(Error::ChildIndex { parent, index, len: children.len() });
        }
        self.relate(CHILD_OF, child, parent)?;
        children.insert(index, child);
        *self.sources_mut(CHILD_OF, parent) = children;
        Ok(())
    }

    pub fn reorder_children(&mut self, parent: Entity, order: &[Entity]) -> Result<(), Error> {
        self.alive(&[parent])?;
        let children = self.sources_mut(CHILD_OF, parent);
        let is_extra =
            |at: &usize| !children.contains(&order[*at]) || order[..*at].contains(&order[*at]);
        let extra = (0..order.len()).find(is_extra).map(|at| &order[at]);
        if let Some(&child) = extra.or(children.iter().find(|child| !order.contains(child))) {
            return Err(Error::NotTheChildren { parent, child });
        }
        *children = order.to_vec();
        Ok(())
    }

    /// Some entities and all that hangs on them through the `followed` kinds, each once.
    pub fn closure(&self, entities: &[Entity], followed: fn(&Kind) -> bool) -> Vec<Entity> {
        let (mut all, mut waiting) = (Vec::new(), entities.to_vec());
        while let Some(entity) = waiting.pop() {
            if !all.contains(&entity) {
                all.push(entity);
                for kind in (0..KINDS.len()).filter(|kind| followed(&KINDS[*kind])) {
                    waiting.extend(self.sources(kind, entity));
                }
            }
        }
        all
    }

    pub fn despawn(&mut self, entities: &[Entity]) -> Result<(), Error> {
        self.alive(entities)?;
        let doomed = self.closure(entities, |kind| kind.dependent);
        self.nodes.retain(|entity, _| !doomed.contains(entity));
        for node in self.nodes.values_mut() {
            for list in node.targets.iter_mut().chain(&mut node.sources) {
                list.retain(|entity| !doomed.contains(entity));
            }
        }
        self.dead.extend(doomed);
        Ok(())
    }

    /// Adds one clone of `prefab`, given the clone of each part. Of the edges that cross the prefab's
    /// border, it gets the directed ones that lead out, but for those that make the prefab a part.
    pub fn add_clone(&mut self, prefab: Entity, clones: &BTreeMap<Entity, Entity>) {
        for (original, clone) in clones {
            let mut node = Node::default();
            for (index, kind) in KINDS.iter().enumerate() {
                let leads_out = !(kind.is_symmetric() || *original == prefab && kind.makes_parts());
                for target in self.targets(index, *original).to_vec() {
                    if let Some(inside) = clones.get(&target) {
                        node.targets[index].push(*inside);
                    } else if leads_out {
                        node.targets[index].push(target);
                        self.sources_mut(index, target).push(*clone);
                    }
                }
                let sources = self.nodes[original].sources[index].iter();
                node.sources[index].extend(sources.filter_map(|source| clones.get(source)));
            }
            assert!(self.nodes.insert(*clone, node).is_none());
        }
    }
}
