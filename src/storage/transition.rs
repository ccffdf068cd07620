//! Remembers where a change takes an entity from a table, and which strips go where.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::sync::Arc;

use super::bundle::{Part, Parts};
use super::column::{Member, hash_of};
use super::registry::Components;
use super::row_copy::{Pair, RowCopy};
use super::shared::{SharedValue, SharedValues};
use super::tracking::Carried;
use super::{Bundle, ComponentInfo, Entity, Error, Map, Slot, Store, Table, TableId};

/// What is done with some components.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Change {
    Spawn,
    Insert(TableId),
    /// The table must have them all.
    Remove(TableId),
    /// Removes those that the table has.
    Discard(TableId),
}

pub(super) struct Edge {
    pub(super) target: TableId,
    /// The components' places in the target or, for a removal, in the source.
    pub(super) parts: Box<[Part]>,
    /// The strips that both tables have. The ids and the row versions are among them.
    pub(super) kept: RowCopy,
    pub(super) carried: Box<[Carried]>,
}

/// A type of bundle, and what is done with it.
type Key = (TypeId, Change);

/// The entries of `by_type` that were last used, each at a place that takes a few instructions to find.
struct Recent([(TypeId, u64, usize); 64]);

impl Default for Recent {
    fn default() -> Recent {
        // No change has that code.
        Recent([(TypeId::of::<()>(), u64::MAX, 0); 64])
    }
}

impl Recent {
    /// The entry for a key, and the code of its change.
    #[inline(always)]
    fn entry(&mut self, (type_id, change): Key) -> (&mut (TypeId, u64, usize), u64) {
        let (kind, table): (u64, TableId) = match change {
            Change::Spawn => (0, 0),
            Change::Insert(table) => (16, table),
            Change::Remove(table) => (32, table),
            Change::Discard(table) => (48, table),
        };
        let place: u64 = hash_of(type_id).wrapping_add(kind + u64::from(table));
        (&mut self.0[place as usize % 64], u64::from(table) << 8 | kind)
    }
}

#[derive(Default)]
pub(super) struct Edges {
    pub(super) all: Vec<Edge>,
    recent: Box<Recent>,
    by_type: Map<Key, usize>,
    by_values: Map<Key, Map<Box<[SharedValue]>, usize>>,
    by_member: Map<(Member, Change), usize>,
    /// It is empty between uses.
    spare: Vec<SharedValue>,
}

type Register = fn(&mut Components, &mut Vec<Arc<ComponentInfo>>);

/// Each function that finds an edge returns its index. An `entity` is only for an error to name.
impl Store {
    /// For a removal, or a bundle that has no shared component.
    #[inline(always)]
    pub(super) fn edge<B: Bundle>(
        &mut self,
        change: Change,
        entity: Entity,
    ) -> Result<usize, Error> {
        let key: Key = (TypeId::of::<B>(), change);
        match self.edges.recent.entry(key) {
            (&mut (type_id, found, index), code) if type_id == key.0 && found == code => Ok(index),
            _ => self.typed_edge(key, <B as Parts>::register, entity),
        }
    }

    /// For a spawn or an insert.
    #[inline(always)]
    pub(super) fn edge_for<B: Bundle>(
        &mut self,
        bundle: &B,
        change: Change,
    ) -> Result<usize, Error> {
        if !B::SHARES {
            return self.edge::<B>(change, Entity::DANGLING);
        }
        self.shared_edge::<B>(change, |values: &mut SharedValues, list: &mut Vec<SharedValue>| {
            bundle.share(values, list);
        })
    }

    /// The same, for the bundle whose values `share` lists.
    pub(super) fn shared_edge<B: Bundle>(
        &mut self,
        change: Change,
        share: impl FnOnce(&mut SharedValues, &mut Vec<SharedValue>),
    ) -> Result<usize, Error> {
        let key: Key = (TypeId::of::<B>(), change);
        let mut values: Vec<SharedValue> = std::mem::take(&mut self.edges.spare);
        share(&mut self.shared, &mut values);
        let known: Option<&Map<Box<[SharedValue]>, usize>> = self.edges.by_values.get(&key);
        let index: usize = match known.and_then(|known: &Map<_, usize>| known.get(&values[..])) {
            Some(index) => *index,
            None => {
                let members: Vec<Member> = self.members(<B as Parts>::register, &values);
                let index: usize = self.add_edge(change, &members, Entity::DANGLING)?;
                self.edges.by_values.entry(key).or_default().insert(values[..].into(), index);
                index
            }
        };
        values.clear();
        self.edges.spare = values;
        Ok(index)
    }

    /// For one component, without its type.
    pub(super) fn member_edge(
        &mut self,
        member: Member,
        change: Change,
        entity: Entity,
    ) -> Result<usize, Error> {
        let key: (Member, Change) = (member, change);
        if let Some(index) = self.edges.by_member.get(&key) {
            return Ok(*index);
        }
        let index: usize = self.add_edge(change, std::slice::from_ref(&key.0), entity)?;
        self.edges.by_member.insert(key, index);
        Ok(index)
    }

    #[cold]
    #[inline(never)]
    fn typed_edge(&mut self, key: Key, register: Register, entity: Entity) -> Result<usize, Error> {
        let index: usize = match self.edges.by_type.get(&key) {
            Some(index) => *index,
            None => {
                let members: Vec<Member> = self.members(register, &[]);
                let index: usize = self.add_edge(key.1, &members, entity)?;
                self.edges.by_type.insert(key, index);
                index
            }
        };
        let (entry, code): (&mut (TypeId, u64, usize), u64) = self.edges.recent.entry(key);
        *entry = (key.0, code, index);
        Ok(index)
    }

    fn members(&mut self, register: Register, values: &[SharedValue]) -> Vec<Member> {
        let mut infos: Vec<Arc<ComponentInfo>> = Vec::new();
        register(&mut self.components, &mut infos);
        let mut values: std::slice::Iter<'_, SharedValue> = values.iter();
        let member = |info: Arc<ComponentInfo>| -> Member {
            Member { shared: if info.is_shared() { values.next().cloned() } else { None }, info }
        };
        infos.into_iter().map(member).collect()
    }

    fn add_edge(
        &mut self,
        change: Change,
        bundle: &[Member],
        entity: Entity,
    ) -> Result<usize, Error> {
        refuse_duplicates(bundle)?;
        if let Change::Remove(source) = change
            && let Some(lacking) = bundle
                .iter()
                .find(|member: &&Member| self.tables[source].slot(member.info.id()).is_none())
        {
            return Err(Error::MissingComponent { entity, component: lacking.info.label() });
        }
        let (source, mut members): (Option<TableId>, Vec<Member>) = match change {
            Change::Spawn => (None, bundle.to_vec()),
            Change::Insert(source) => (Some(source), bundle.to_vec()),
            Change::Remove(source) | Change::Discard(source) => (Some(source), Vec::new()),
        };
        if let Some(source) = source {
            members
                .extend(self.tables[source].members().filter(|old: &Member| !holds(bundle, old)));
        }
        let target: TableId = self.tables.find_or_add(members, &self.config);
        let source: Option<&Table> = source.map(|source: TableId| &self.tables[source]);
        self.edges.all.push(Edge::new(source, (target, &self.tables[target]), bundle));
        Ok(self.edges.all.len() - 1)
    }
}

pub(super) fn refuse_duplicates(bundle: &[Member]) -> Result<(), Error> {
    match bundle
        .iter()
        .enumerate()
        .find(|(index, member): &(usize, &Member)| holds(&bundle[..*index], member))
    {
        Some((_, member)) => Err(Error::DuplicateComponent { component: member.info.label() }),
        None => Ok(()),
    }
}

fn holds(bundle: &[Member], member: &Member) -> bool {
    bundle.iter().any(|other: &Member| other.info.id() == member.info.id())
}

impl Edge {
    fn new(from: Option<&Table>, (target, to): (TableId, &Table), bundle: &[Member]) -> Edge {
        let part = |member: &Member| -> Option<Part> {
            let old: Option<Slot> = from.and_then(|from: &Table| from.slot(member.info.id()));
            Some(Part { slot: to.slot(member.info.id()).or(old)?, occupied: old.is_some() })
        };
        let mut kept: Vec<Pair> = vec![Pair { from: 0, to: 0, size: size_of::<Entity>() }];
        let mut carried: Vec<Carried> = Vec::new();
        for old in from.iter().flat_map(|from: &&Table| &from.columns) {
            let Some(new) = to.slot(old.info().id()) else { continue };
            carried.push(Carried { from: old.slot, to: new });
            let before: u32 = if old.info().row_versions { 2 } else { 0 };
            for strip in 0..before + old.info().strips.len() as u32 {
                let (from, to_strip): (u32, u32) =
                    (old.slot.strip - before + strip, new.strip - before + strip);
                let size: usize = to.elements[to_strip as usize].size();
                kept.push(Pair { from, to: to_strip, size });
            }
        }
        Edge {
            target,
            parts: bundle.iter().filter_map(part).collect(),
            kept: RowCopy::new(kept.into_iter()),
            carried: carried.into(),
        }
    }
}
