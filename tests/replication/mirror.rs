//! A copy of a viewer's world that is kept by observers alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use harrow_ecs::prelude::*;
use harrow_ecs::relation::Relation;

use crate::types::{KINDS, SORTS, entities};

#[derive(Default, Debug, PartialEq)]
struct Facts {
    values: BTreeMap<(usize, Entity), String>,
    edges: BTreeSet<(usize, Entity, Entity)>,
}

#[derive(Clone, Default)]
pub struct Mirror(Arc<Mutex<Facts>>);

fn edge(kind: usize, a: Entity, b: Entity) -> (usize, Entity, Entity) {
    if KINDS[kind].is_symmetric { (kind, a.min(b), a.max(b)) } else { (kind, a, b) }
}

fn value(world: &World, sort: usize, entity: Entity) -> Option<String> {
    (SORTS[sort].text)(world, entity, &|other| other.to_string())
}

impl Mirror {
    pub fn of(world: &mut World) -> Mirror {
        let mirror = Mirror::default();
        SORTS.iter().enumerate().for_each(|(at, sort)| (sort.observe)(&mirror, world, at));
        KINDS.iter().enumerate().for_each(|(at, kind)| (kind.observe)(&mirror, world, at));
        mirror
    }

    pub fn observe<T: Component>(&self, world: &mut World, sort: usize) {
        for on in [On::Add, On::Set, On::Remove] {
            let facts = self.0.clone();
            world.observe::<T>(on, "mirror", move |world, entity, _| {
                let (values, key) = (&mut facts.lock().unwrap().values, (sort, entity));
                let old = match on {
                    On::Add => values.insert(key, "added but not set".to_owned()),
                    On::Set => values.insert(key, value(world, sort, entity).unwrap()),
                    _ => values.remove(&key),
                };
                assert_eq!(old.is_none(), on == On::Add, "{on:?} of {}", SORTS[sort].name);
            });
        }
    }

    pub fn observe_relation<R: Relation>(&self, world: &mut World, kind: usize) {
        for on in [On::Add, On::Set, On::Remove] {
            let facts = self.0.clone();
            world.observe_relation::<R>(on, "mirror", move |_, source, target, _| {
                let (edges, edge) = (&mut facts.lock().unwrap().edges, edge(kind, source, target));
                let is_right = match on {
                    On::Add => edges.insert(edge),
                    On::Set => edges.contains(&edge),
                    _ => edges.remove(&edge),
                };
                assert!(is_right, "{on:?} of {}", KINDS[kind].name);
            });
        }
    }

    pub fn compare(&self, world: &World) {
        let mut facts = Facts::default();
        for entity in entities(world) {
            let own = |sort| Some(((sort, entity), value(world, sort, entity)?));
            facts.values.extend((0..SORTS.len()).filter_map(own));
            for (at, kind) in KINDS.iter().enumerate() {
                let targets = (kind.targets)(world, entity);
                facts.edges.extend(targets.into_iter().map(|target| edge(at, entity, target)));
            }
        }
        assert_eq!(*self.0.lock().unwrap(), facts);
    }
}
