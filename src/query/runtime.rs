//! Queries that are built at run time from component ids, and give columns of bytes.

use std::{fmt, iter};

use super::condition::{Condition, Fact, Name};
use super::plan::Plan;
use super::prepared::Kept;
use super::reader::Reader;
use super::runs::{Grant, Run, Runs, Window};
use super::selection::{Selection, list_rows};
use super::sieve::RowMask;
use crate::storage::{
    Bits, ByteColumn, ComponentId, ComponentInfo, Rows, Slot, Span, Table, Version,
};
use crate::{Entity, Error, World};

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
}

impl RuntimeFilter {
    /// Every entity that passes it. To a filter on changes, everything has changed.
    pub(crate) fn select<'w>(&self, world: &'w mut World) -> Result<Selection<'w>, Error> {
        let mut query: RuntimeQuery = RuntimeQuery::new(world, &[], std::slice::from_ref(self))?;
        let list: Vec<Rows> =
            list_rows(query.grant(world).0, |(): (), _: std::ops::Range<usize>| {});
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
            Plan::new(Condition::All(conditions), Vec::new(), |_: &Table| Some(()));
        for name in &plan.names {
            if let Name::Id(id) = name {
                world.store.components.get(*id)?;
            }
        }
        Ok(RuntimeQuery { terms: terms.to_vec(), kept: Kept::new(world, plan) })
    }

    /// The chunks in which an entity matches. They don't overlap.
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

    #[track_caller]
    fn grant<'w>(&'w mut self, world: &'w World) -> (Grant<'w, (), ()>, &'w [RuntimeTerm]) {
        let (plan, reader): (&Plan<()>, Reader<'_>) = self.kept.open(world, "RuntimeQuery");
        let window: Window =
            reader.open(plan.needs_cursor, world).expect("it has its own cursor").0;
        (Grant { world, plan, window, tests: () }, &self.terms)
    }

    /// `exclusive` says that `world` stands for a mutable borrow.
    #[track_caller]
    fn walk<'w>(
        &'w mut self,
        world: &'w World,
        exclusive: bool,
    ) -> impl Iterator<Item = RuntimeChunk<'w>> {
        let (grant, terms): (Grant<'w, (), ()>, &[RuntimeTerm]) = self.grant(world);
        let (window, mut runs): (Window, Runs<'w, (), ()>) = (grant.window, grant.runs());
        iter::from_fn(move || {
            let Run { span, .. }: Run<'w, ()> = runs.next(true)?;
            Some(RuntimeChunk {
                terms,
                span,
                mask: runs.take_mask(),
                now: exclusive.then_some(window.now),
            })
        })
    }
}

impl fmt::Debug for RuntimeQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuntimeQuery").field("terms", &self.terms).finish_non_exhaustive()
    }
}

/// One chunk of a [`RuntimeQuery`].
pub struct RuntimeChunk<'w> {
    terms: &'w [RuntimeTerm],
    span: Span<'w>,
    mask: RowMask,
    /// The time to mark, if the world is borrowed mutably.
    now: Option<Version>,
}

impl<'w> RuntimeChunk<'w> {
    /// The entity of each row.
    pub fn entities(&self) -> &'w [Entity] {
        self.span.entities()
    }

    /// The rows that match, and the column of each term in order. An optional one is `None` if the
    /// table lacks it.
    pub fn columns(&mut self) -> (Bits<'_>, impl Iterator<Item = Option<ByteColumn<'_>>>) {
        let (span, now): (Span<'_>, Option<Version>) = (self.span, self.now);
        let columns = self.terms.iter().map(move |term: &RuntimeTerm| {
            let slot: Slot = span.table.slot(term.id())?;
            let writes: bool =
                matches!(term, RuntimeTerm::Write(_) | RuntimeTerm::OptionalWrite(_));
            // SAFETY: the terms are `Pod` and differ. This handle alone has the chunk if there is a
            // time, and the result borrows it mutably.
            Some(unsafe { ByteColumn::new(span, slot, now.filter(|_: &Version| writes)) })
        });
        (Bits::new(self.mask.off(), span.len), columns)
    }
}

impl fmt::Debug for RuntimeChunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RuntimeChunk").field("rows", &self.span.len).finish_non_exhaustive()
    }
}
