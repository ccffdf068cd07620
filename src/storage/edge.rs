//! Remembers where a bundle takes an entity from a table, and which strips go where.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::sync::Arc;

use super::bundle::{Part, Parts};
use super::component::Components;
use super::table::Column;
use super::{Bundle, ComponentInfo, Config, Entity, Error, Map, Store, Table, TableId, Tables};

/// What is done with a bundle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    Spawn,
    Insert(TableId),
    Remove(TableId),
}

/// A strip that both tables have.
#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub(super) from: u32,
    pub(super) to: u32,
    pub(super) size: usize,
}

pub(super) struct Edge {
    pub(super) target: TableId,
    /// The bundle's place in the target or, for a removal, in the source.
    pub(super) parts: Box<[Part]>,
    /// The ids are among them.
    pub(super) kept: Box<[Kept]>,
}

#[derive(Default)]
pub(super) struct Edges {
    pub(super) all: Vec<Edge>,
    indices: Map<(TypeId, Change), usize>,
}

type Register = fn(&mut Components, &mut Vec<Arc<ComponentInfo>>);

impl Store {
    /// The index of the edge. `entity` is only for an error to name.
    #[inline]
    pub(super) fn edge<B: Bundle>(
        &mut self,
        change: Change,
        entity: Entity,
    ) -> Result<usize, Error> {
        let key: (TypeId, Change) = (TypeId::of::<B>(), change);
        match self.edges.indices.get(&key) {
            Some(index) => Ok(*index),
            None => self.add_edge(key, <B as Parts>::register, entity),
        }
    }

    #[cold]
    fn add_edge(
        &mut self,
        key: (TypeId, Change),
        register: Register,
        entity: Entity,
    ) -> Result<usize, Error> {
        let mut bundle: Vec<Arc<ComponentInfo>> = Vec::new();
        register(&mut self.components, &mut bundle);
        for (index, info) in bundle.iter().enumerate() {
            if holds(&bundle[..index], info) {
                return Err(Error::DuplicateComponent { component: info.type_name() });
            }
            if let Change::Remove(source) = key.1
                && self.tables[source].column(info.id()).is_none()
            {
                return Err(Error::MissingComponent { entity, component: info.type_name() });
            }
        }
        self.edges.all.push(Edge::new(key.1, &bundle, &mut self.tables, &self.config));
        self.edges.indices.insert(key, self.edges.all.len() - 1);
        Ok(self.edges.all.len() - 1)
    }
}

fn holds(bundle: &[Arc<ComponentInfo>], info: &ComponentInfo) -> bool {
    bundle.iter().any(|other: &Arc<ComponentInfo>| other.id() == info.id())
}

impl Edge {
    fn new(
        change: Change,
        bundle: &[Arc<ComponentInfo>],
        tables: &mut Tables,
        config: &Config,
    ) -> Edge {
        let (source, removing): (Option<TableId>, bool) = match change {
            Change::Spawn => (None, false),
            Change::Insert(source) => (Some(source), false),
            Change::Remove(source) => (Some(source), true),
        };
        let mut components: Vec<Arc<ComponentInfo>> = Vec::new();
        if let Some(source) = source {
            components.extend(
                tables[source].columns.iter().map(|column: &Column| Arc::clone(&column.info)),
            );
        }
        if removing {
            components.retain(|info: &Arc<ComponentInfo>| !holds(bundle, info));
        } else {
            components.extend_from_slice(bundle);
        }
        let target: TableId = tables.find_or_add(components, config);

        let to: &Table = &tables[target];
        let from: Option<&Table> = source.map(|source: TableId| &tables[source]);
        let part = |info: &Arc<ComponentInfo>| -> Part {
            let old: Option<&Column> = from.and_then(|from: &Table| from.column(info.id()));
            let column: &Column =
                to.column(info.id()).or(old).expect("one of the tables has the component");
            Part { first_strip: column.first_strip, occupied: old.is_some() }
        };
        let kept: Box<[Kept]> = from.map(|from: &Table| kept_strips(from, to)).unwrap_or_default();
        Edge { target, parts: bundle.iter().map(part).collect(), kept }
    }
}

fn kept_strips(from: &Table, to: &Table) -> Box<[Kept]> {
    let mut kept: Vec<Kept> = vec![Kept { from: 0, to: 0, size: size_of::<Entity>() }];
    for old in &from.columns {
        let Some(new) = to.column(old.info.id()) else { continue };
        for (strip, element) in (0..).zip(&old.info.strips) {
            if element.size() > 0 {
                kept.push(Kept {
                    from: old.first_strip + strip,
                    to: new.first_strip + strip,
                    size: element.size(),
                });
            }
        }
    }
    kept.into()
}
