//! Queries that are built at run time from component ids, and give columns of bytes.

use super::QueryChunk;
use super::condition::{Condition, Fact, Name};
use super::plan::Plan;
use super::prepared::Kept;
use super::selection::{Selection, list_rows};
use crate::base::debug;
use crate::chunk::{Bits, ByteColumn};
use crate::component::ComponentInfo;
use crate::{ComponentId, Entity, Error, World};

/// One column that a [`RuntimeQuery`] fetches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuntimeTerm {
    /// As `&T`.
    Read(ComponentId),
    /// As `&mut T`.
    Write(ComponentId),
    /// As `Option<&T>`.
    OptionalRead(ComponentId),
    /// As `Option<&mut T>`.
    OptionalWrite(ComponentId),
}

impl RuntimeTerm {
    fn id(self) -> ComponentId {
        let (Self::Read(id) | Self::Write(id) | Self::OptionalRead(id) | Self::OptionalWrite(id)) =
            self;
        id
    }
}

/// A [`Filter`](super::Filter) of a [`RuntimeQuery`]. Each is as its namesake, for any component.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RuntimeFilter {
    With(ComponentId),
    Without(ComponentId),
    Disabled(ComponentId),
    AnyOf(Vec<ComponentId>),
    OneOf(Vec<ComponentId>),
    Changed(ComponentId),
    Added(ComponentId),
    RowsChanged,
    Or(Vec<RuntimeFilter>),
    /// As a tuple of filters.
    All(Vec<RuntimeFilter>),
    NewlyDisabled(ComponentId),
}

impl RuntimeFilter {
    /// Every entity that passes it. To a filter on changes, everything has changed.
    pub(crate) fn select<'w>(&self, world: &'w mut World) -> Result<Selection<'w>, Error> {
        let mut query = RuntimeQuery::new(world, &[], std::slice::from_ref(self))?;
        let list = list_rows(query.kept.bind::<(), (), _>(&*world, "").grant(), |(), _| {});
        // SAFETY: the list was just made for this world.
        Ok(unsafe { Selection::new(world, list) })
    }

    fn condition(&self) -> Condition {
        let with = |id: &ComponentId| -> Condition { Condition::with(Name::Id(*id)) };
        match self {
            Self::With(id) => with(id),
            Self::Without(id) => Condition::without(Name::Id(*id)),
            Self::Disabled(id) => Condition::disabled(Name::Id(*id)),
            Self::AnyOf(ids) => Condition::Any(ids.iter().map(with).collect()),
            Self::OneOf(ids) => Condition::One(ids.iter().map(with).collect()),
            Self::Changed(id) => Condition::changed(Name::Id(*id)),
            Self::Added(id) => Condition::added(Name::Id(*id)),
            Self::NewlyDisabled(id) => Condition::newly_disabled(Name::Id(*id)),
            Self::RowsChanged => Condition::Is(Fact::RowsChanged),
            Self::Or(filters) => Condition::Any(filters.iter().map(Self::condition).collect()),
            Self::All(filters) => Condition::All(filters.iter().map(Self::condition).collect()),
        }
    }
}

/// A query for components that are known only by their ids. As a
/// [`PreparedQuery`](crate::PreparedQuery) does, it belongs to one world and has its own cursor.
///
/// ```
/// use harrow_ecs::query::{RuntimeFilter, RuntimeQuery, RuntimeTerm};
///
/// let mut world = harrow_ecs::World::new();
/// let mana = world.register_runtime("mana", 4, 4)?;
/// let cursed = world.register_runtime("cursed", 0, 1)?;
/// let wizard = world.spawn_defaults(&[mana], 1)?[0];
///
/// let mut query = RuntimeQuery::new(&world, &[RuntimeTerm::Write(mana)], &[RuntimeFilter::Without(cursed)])?;
/// for mut chunk in query.chunks(&mut world) {
///     let (mask, mut columns) = chunk.columns();
///     let mut column = columns.next().flatten().unwrap();
///     let values: &mut [f32] = bytemuck::cast_slice_mut(column.bytes_mut()?);
///     mask.rows().for_each(|row| values[row] += 2.5);
/// }
/// assert_eq!(*world.get_bytes(wizard, mana)?, 2.5_f32.to_ne_bytes());
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct RuntimeQuery {
    /// Each is `Pod` in the query's world, and none is there twice.
    terms: Vec<RuntimeTerm>,
    kept: Kept<()>,
}

impl RuntimeQuery {
    /// A query for the entities that have the terms and pass all the filters.
    ///
    /// # Errors
    /// If the world has no such id, a term's component is not [`Pod`](ComponentInfo::is_pod), or two
    /// terms name the same one.
    pub fn new(
        world: &World,
        terms: &[RuntimeTerm],
        filters: &[RuntimeFilter],
    ) -> Result<Self, Error> {
        let mut conditions: Vec<Condition> = filters.iter().map(RuntimeFilter::condition).collect();
        for (index, term) in terms.iter().enumerate() {
            let info: &ComponentInfo = world.store.components.get(term.id())?;
            info.check_pod()?;
            if terms[..index].iter().any(|other: &RuntimeTerm| other.id() == term.id()) {
                return Err(Error::DuplicateTerm { component: info.label() });
            }
            if let RuntimeTerm::Read(id) | RuntimeTerm::Write(id) = term {
                conditions.push(Condition::with(Name::Id(*id)));
            }
        }
        let plan: Plan<()> =
            Plan::new(Condition::All(conditions), Vec::new(), |_| Some(()), &world.store);
        for name in &plan.matches.names {
            if let Name::Id(id) = name {
                world.store.components.get(*id)?;
            }
        }
        Ok(RuntimeQuery { terms: terms.to_vec(), kept: Kept::new(world, plan) })
    }

    /// The whole chunks in which an entity matches, as from [`Query::whole_chunks`](crate::Query::whole_chunks):
    /// only the rows of a chunk's mask match. They don't overlap.
    ///
    /// # Panics
    /// If it was made for another world.
    #[track_caller]
    pub fn chunks<'w>(
        &'w mut self,
        world: &'w mut World,
    ) -> impl Iterator<Item = RuntimeChunk<'w>> {
        self.walk(world, true)
    }

    /// As [`chunks`](Self::chunks), but no column can be written.
    ///
    /// # Panics
    /// If it was made for another world.
    #[track_caller]
    pub fn chunks_ref<'w>(
        &'w mut self,
        world: &'w World,
    ) -> impl Iterator<Item = RuntimeChunk<'w>> {
        self.walk(world, false)
    }

    /// `exclusive` says that `world` stands for a mutable borrow.
    #[track_caller]
    fn walk<'w>(
        &'w mut self,
        world: &'w World,
        exclusive: bool,
    ) -> impl Iterator<Item = RuntimeChunk<'w>> {
        let (terms, query) = (&self.terms, self.kept.bind::<(), (), _>(world, "RuntimeQuery"));
        query.whole_chunks().map(move |chunk| RuntimeChunk { terms, chunk, exclusive })
    }
}

debug!([] RuntimeQuery, |it| terms: it.terms);

/// One chunk of a [`RuntimeQuery`].
pub struct RuntimeChunk<'w> {
    terms: &'w [RuntimeTerm],
    chunk: QueryChunk<'w, ()>,
    /// Whether the world is borrowed mutably.
    exclusive: bool,
}

impl<'w> RuntimeChunk<'w> {
    /// The entity of each row.
    pub fn entities(&self) -> &'w [Entity] {
        self.chunk.entities()
    }

    /// The rows that match, and the column of each term in order. An optional one is `None` if the
    /// table lacks it.
    pub fn columns(&mut self) -> (Bits<'_>, impl Iterator<Item = Option<ByteColumn<'_>>>) {
        let (rows, now) = (self.chunk.rows, self.exclusive.then_some(self.chunk.visit.now));
        let columns = self.terms.iter().map(move |term| {
            let column = rows.table.column_by_id(term.id())?;
            let writes = matches!(term, RuntimeTerm::Write(_) | RuntimeTerm::OptionalWrite(_));
            // SAFETY: the terms are `Pod` and differ. This handle alone has the chunk if there is a
            // time, and the result borrows it mutably.
            Some(unsafe { ByteColumn::new(rows, column, now.filter(|_| writes)) })
        });
        (self.chunk.mask(), columns)
    }
}

debug!([] RuntimeChunk<'_>, |it| rows: it.chunk.len());
