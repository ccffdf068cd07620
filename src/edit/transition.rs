//! Remembers where a change takes an entity from a table, and which strips go where.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::sync::Arc;

use super::required::Missing;
use super::{Bundle, Part, Parts};
use crate::base::{Config, Error, Map};
use crate::change::Carried;
use crate::component::{ComponentInfo, Components, SharedValue, SharedValues};
use crate::id::Entity;
use crate::table::{Member, Pair, RowCopy, Table, TableId, Tables, Track, hash_of};

/// What is done with some components.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Change {
    Spawn,
    Insert(TableId),
    /// Inserts them without what they require.
    Write(TableId),
    /// The table must have them all.
    Remove(TableId),
    /// Removes those that the table has.
    Discard(TableId),
}

pub(crate) struct Edge {
    pub(crate) target: TableId,
    /// The components' places in the target or, for a removal, in the source. Those of the required ones that
    /// it adds come last.
    pub(crate) parts: Box<[Part]>,
    pub(crate) missing: Box<[Missing]>,
    /// The strips that both tables have, row versions too, and those that only the source has, if any.
    pub(crate) kept: RowCopy,
    pub(crate) lost: Option<RowCopy>,
    /// The parts that get new values.
    pub(crate) written: Box<[Part]>,
    pub(crate) carried: Box<[Carried]>,
    /// The same, as `Table::mark_moved` takes it.
    pub(crate) tracks: Box<[Track]>,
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
            Change::Write(table) => (24, table),
            Change::Remove(table) => (32, table),
            Change::Discard(table) => (48, table),
        };
        let place: u64 = hash_of(type_id).wrapping_add(kind + u64::from(table));
        (&mut self.0[place as usize % 64], u64::from(table) << 8 | kind)
    }
}

#[derive(Default)]
pub(crate) struct Edges {
    pub(crate) all: Vec<Edge>,
    recent: Box<Recent>,
    by_type: Map<Key, usize>,
    by_values: Map<Key, Map<Box<[SharedValue]>, usize>>,
    by_member: Map<(Member, Change), usize>,
    /// It is empty between uses.
    spare: Vec<SharedValue>,
}

pub(crate) type Register = fn(&mut Components, &mut Vec<Arc<ComponentInfo>>);

/// The parts of a store that finding an edge may add to.
pub(crate) struct Router<'s> {
    pub(crate) edges: &'s mut Edges,
    pub(crate) components: &'s mut Components,
    pub(crate) tables: &'s mut Tables,
    pub(crate) shared: &'s mut SharedValues,
    pub(crate) config: &'s Config,
}

impl Edges {
    /// The edge of a bundle, if it has been used of late.
    #[inline(always)]
    pub(crate) fn recent<B: Bundle>(&mut self, change: Change) -> Option<usize> {
        let (&mut (type_id, found, index), code) = self.recent.entry((TypeId::of::<B>(), change));
        (type_id == TypeId::of::<B>() && found == code).then_some(index)
    }
}

/// Each function that finds an edge returns its index. An `entity` is only for an error to name.
impl Router<'_> {
    /// For a removal, or a bundle that has no shared component.
    pub(crate) fn typed(
        &mut self,
        key: (TypeId, Change),
        register: Register,
        entity: Entity,
    ) -> Result<usize, Error> {
        let index = match self.edges.by_type.get(&key) {
            Some(index) => *index,
            None => {
                let members = self.members(register, &[]);
                let index = self.add(key.1, &members, entity)?;
                *self.edges.by_type.entry(key).or_insert(index)
            }
        };
        let (entry, code) = self.edges.recent.entry(key);
        *entry = (key.0, code, index);
        Ok(index)
    }

    /// For a spawn or an insert of the bundle whose values `share` lists.
    pub(crate) fn shared<B: Bundle>(
        &mut self,
        change: Change,
        share: impl FnOnce(&mut SharedValues, &mut Vec<SharedValue>),
    ) -> Result<usize, Error> {
        let (key, mut values) =
            ((TypeId::of::<B>(), change), std::mem::take(&mut self.edges.spare));
        share(self.shared, &mut values);
        let index = match self.edges.by_values.get(&key).and_then(|known| known.get(&values[..])) {
            Some(index) => *index,
            None => {
                let members = self.members(<B as Parts>::register, &values);
                let index = self.add(change, &members, Entity::DANGLING)?;
                *self
                    .edges
                    .by_values
                    .entry(key)
                    .or_default()
                    .entry(values[..].into())
                    .or_insert(index)
            }
        };
        values.clear();
        self.edges.spare = values;
        Ok(index)
    }

    /// For one component, without its type.
    pub(crate) fn member(
        &mut self,
        member: Member,
        change: Change,
        entity: Entity,
    ) -> Result<usize, Error> {
        let key = (member, change);
        if let Some(index) = self.edges.by_member.get(&key) {
            return Ok(*index);
        }
        let index = self.add(change, std::slice::from_ref(&key.0), entity)?;
        Ok(*self.edges.by_member.entry(key).or_insert(index))
    }

    fn members(&mut self, register: Register, values: &[SharedValue]) -> Vec<Member> {
        let (mut infos, mut values) = (Vec::new(), values.iter());
        register(self.components, &mut infos);
        let mut shared = |info: &ComponentInfo| info.is_shared().then(|| values.next().cloned())?;
        infos.into_iter().map(|info| Member { shared: shared(&info), info }).collect()
    }

    fn add(&mut self, change: Change, bundle: &[Member], entity: Entity) -> Result<usize, Error> {
        refuse_duplicates(bundle)?;
        if let Change::Remove(source) = change
            && let Some(lacking) =
                bundle.iter().find(|it| self.tables[source].column_by_id(it.info.id()).is_none())
        {
            return Err(Error::MissingComponent { entity, component: lacking.info.label() });
        }
        let (source, required) = match change {
            Change::Spawn => (None, self.required(bundle, None)),
            Change::Insert(source) => (Some(source), self.required(bundle, Some(source))),
            Change::Write(source) | Change::Remove(source) | Change::Discard(source) => {
                (Some(source), Vec::new())
            }
        };
        let bundle = &[bundle, &required].concat();
        let is_removal = matches!(change, Change::Remove(_) | Change::Discard(_));
        let mut members = if is_removal { Vec::new() } else { bundle.clone() };
        members.extend(
            source
                .iter()
                .flat_map(|id| self.tables[*id].members())
                .filter(|old| !holds(bundle, old)),
        );
        let target = self.tables.find_or_add(members, self.config);
        let (from, to) = (source.map(|id| &self.tables[id]), &self.tables[target]);
        self.edges.all.push(Edge::new(from, to, bundle, required));
        Ok(self.edges.all.len() - 1)
    }

    /// All that the bundle requires, and that neither it nor the source has.
    pub(super) fn required(&mut self, bundle: &[Member], source: Option<TableId>) -> Vec<Member> {
        let mut all = self.components.required_by(bundle.iter().map(|it| it.info.id()).collect());
        all.retain(|info| source.and_then(|id| self.tables[id].column_by_id(info.id())).is_none());
        let member = |info: &Arc<ComponentInfo>| {
            let value = info.is_shared().then(|| info.defaults(1).expect("it has a default"));
            Member { shared: value.and_then(|it| it.share(0, self.shared)), info: Arc::clone(info) }
        };
        all.into_iter().map(member).collect()
    }
}

pub(crate) fn refuse_duplicates(bundle: &[Member]) -> Result<(), Error> {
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
    /// The bundle ends in those that are `required`.
    fn new(from: Option<&Table>, to: &Table, bundle: &[Member], required: Vec<Member>) -> Edge {
        let missing = |Member { info, shared }| {
            let strip = to.column_by_id(info.id())?.strip;
            shared.is_none().then_some(Missing { info, strip })
        };
        let part = |member: &Member| {
            let old = from.and_then(|from| from.column_by_id(member.info.id()));
            Some(Part {
                column: to.column_by_id(member.info.id()).or(old)?,
                occupied: old.is_some(),
            })
        };
        let (mut kept, mut carried) = (Vec::<Pair>::new(), Vec::new());
        let mut tracks = vec![Track::NONE, Track::GAINS];
        for old in from.iter().flat_map(|from| &from.columns) {
            let new = to.column_by_id(old.info().id());
            tracks.push(new.map_or(Track::ROWS, Track::of));
            let Some(new) = new else { continue };
            carried.push(Carried { from: old.id, to: new });
            let before = u32::from(old.info().row_versions);
            for strip in 0..before + old.info().strips.len() as u32 {
                let size = to.elements[(new.strip - before + strip) as usize].size();
                kept.push(Pair {
                    from: old.id.strip - before + strip,
                    to: new.strip - before + strip,
                    size,
                });
            }
        }
        let parts: Box<[Part]> = bundle.iter().filter_map(part).collect();
        let is_lost = |pair: &Pair| kept.iter().all(|kept| kept.from != pair.from);
        let lost =
            from.map(|from| RowCopy::new(from.whole_row.pairs().iter().copied().filter(is_lost)));
        let is_removal = bundle.iter().any(|member| to.column_by_id(member.info.id()).is_none());
        let (written, lost) = (
            if is_removal { Box::default() } else { parts.clone() },
            lost.filter(|it| !it.pairs().is_empty()),
        );
        Edge {
            target: to.id,
            parts,
            missing: required.into_iter().filter_map(missing).collect(),
            written,
            kept: RowCopy::new(kept.into_iter()),
            lost,
            carried: carried.into(),
            tracks: tracks.into(),
        }
    }
}
