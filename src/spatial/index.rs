//! One index of a world: what it holds, and bringing that up to date.
//!
//! What it holds follows from the world's rows as they are, and never from what it held before. So it has no state
//! to save or to roll back.
//!
//! Invariant: once `update` has returned, the grid and every column have one entry for each rank.

use std::marker::PhantomData;
use std::sync::Arc;

use harrow_kernels::__private::{StandardFloats, run};
use harrow_kernels::{F32, Lanes, Simd};

use super::carried::{Column, Copied, CopiedLanes, Rows};
use super::grid::Grid;
use super::neighbour::Neighbour;
use super::place::{Place, Point};
use super::ranks::Ranks;
use super::scanner::{Loops, Scanner};
use super::sort::{Numbering, Sorter};
use crate::chunk::RawChunk;
use crate::entity::Version;
use crate::query::condition::{Condition, Fact, Name};
use crate::query::kernel::Route;
use crate::query::plan::Plan;
use crate::table::TableId;
use crate::{Entity, EntityLanes, World};

/// The lanes of a neighbour.
pub(super) type NeighbourLanes<S, V, T> =
    Neighbour<<V as Lanes>::Of<S>, <T as CopiedLanes>::Of<S>, EntityLanes<S>>;

pub struct Index<V, T: Copied> {
    pub(super) grid: Grid,
    pub(super) scanner: Scanner,
    pub(super) route: Arc<Route>,
    ids: Column<Entity>,
    columns: T::Columns,
    source: Source,
    points: Vec<V>,
    numbering: Numbering<V>,
    sorter: Sorter,
}

/// The rows that an index was made from.
struct Source {
    plan: Plan<()>,
    /// The position, and then the components that are carried.
    names: Vec<Name>,
    /// Each table that had any, with its length.
    tables: Vec<(TableId, usize)>,
    /// When they were read, if they have been.
    seen: Option<Version>,
}

/// What has changed since then.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stale {
    Components,
    Places,
}

/// The components that an index reads from each entity.
pub(super) fn names<P: Place, T: Copied>() -> Vec<Name> {
    let mut names = vec![Name::of::<P>()];
    T::names(&mut names);
    names
}

/// All that it asks of an entity.
pub(super) fn condition(names: &[Name], filter: Condition) -> Condition {
    Condition::All(names.iter().copied().map(Condition::with).chain([filter]).collect())
}

impl Source {
    fn new(world: &World, names: Vec<Name>, filter: Condition) -> Source {
        let facts = names.iter().copied().map(Fact::Changed).chain([Fact::RowsChanged]);
        facts.for_each(|fact| fact.watch(&world.store));
        let plan = Plan::new(condition(&names, filter), Vec::new(), |_| Some(()), &world.store);
        Source { plan, names, tables: Vec::new(), seen: None }
    }

    fn shape<'a>(
        plan: &'a Plan<()>,
        world: &'a World,
    ) -> impl Iterator<Item = (TableId, usize)> + 'a {
        plan.matches.tables().map(|id| (id, world.store.tables[id].len()))
    }

    /// `ids` are the entities that it gave last time.
    fn check(&self, world: &World, mut ids: &[Entity]) -> Option<Stale> {
        let same_shape = Source::shape(&self.plan, world).eq(self.tables.iter().copied());
        let Some(seen) = self.seen.filter(|_| same_shape) else { return Some(Stale::Places) };
        let chunks = |id: TableId| world.store.tables[id].slabs().flat_map(RawChunk::chunks);
        let is_written = |name: &Name| {
            self.tables.iter().any(|(id, _)| {
                let column = name.find(&world.store.tables[*id]).expect("the table matches");
                chunks(*id).any(|chunk| chunk.changed_at(column) > seen)
            })
        };
        let mut all = self.tables.iter().flat_map(|(id, _)| chunks(*id));
        if is_written(&self.names[0]) || all.any(|chunk| chunk.rows_changed_at() > seen) {
            return Some(Stale::Places);
        }
        // No version says that an edge of a relation has come or gone, so these rows are compared.
        if self.plan.matches.residuals > 0 {
            let mut stretches = Rows { world, matches: &self.plan.matches }.stretches();
            if !stretches.all(|it| ids.split_off(..it.len()) == Some(it.entities()))
                || !ids.is_empty()
            {
                return Some(Stale::Places);
            }
        }
        self.names[1..].iter().any(is_written).then_some(Stale::Components)
    }
}

impl<V: Point, T: Copied> Index<V, T> {
    /// It can't be searched before its first `update`.
    pub(super) fn new(world: &World, names: Vec<Name>, filter: Condition) -> Self {
        let (scanner, numbering) = run(world.cpu(), Loops::<V>(PhantomData));
        Index {
            grid: Grid { axes: Default::default(), nodes: Vec::new(), starts: Vec::new() },
            scanner,
            route: Arc::default(),
            ids: Column::default(),
            columns: T::Columns::default(),
            source: Source::new(world, names, filter),
            points: Vec::new(),
            numbering,
            sorter: Sorter::default(),
        }
    }

    /// What of it is out of date. If the world has new tables since the last `update`, all is.
    pub(super) fn check(&self, world: &World) -> Option<Stale> {
        match self.source.plan.matches.is_fresh(&world.store) {
            true => self.source.check(world, &self.ids.by_row),
            false => Some(Stale::Places),
        }
    }

    /// Whether it has memory for far more entities than it holds.
    pub(super) fn is_wasteful(&self) -> bool {
        self.points.capacity() > 8 * self.points.len() + 4096
    }

    pub(super) fn update<P: Place<Point = V>>(&mut self, world: &World) {
        self.source.plan.refresh(&world.store);
        let Some(stale) = self.source.check(world, &self.ids.by_row) else { return };
        let _floats = StandardFloats::enter();
        let Source { plan, tables, seen, .. } = &mut self.source;
        let rows = Rows { world, matches: &plan.matches };
        *seen = Some(world.store.history.clock.tick());
        if stale == Stale::Places {
            tables.clear();
            tables.extend(Source::shape(plan, world));
            rows.list(&mut self.points, P::point);
            let sort = |order: &mut _| {
                self.sorter.sort(world, &self.points, self.numbering, (&mut self.grid, order))
            };
            // SAFETY: there is a point for each row, and a sort gives the place of each once.
            unsafe { Arc::make_mut(&mut self.route).renew(rows.stretches(), sort) };
            self.ids.by_row.clear();
            rows.stretches().for_each(|it| self.ids.by_row.extend_from_slice(it.entities()));
            self.ids.arrange(world, &self.route.order()[..self.grid.len()]);
        }
        T::copy(&mut self.columns, rows, &self.route.order()[..self.grid.len()]);
    }

    #[inline(always)]
    pub(super) fn neighbour(&self, rank: u32) -> Neighbour<V, T> {
        let (rank, mut point) = (rank as usize, [0.0; 3]);
        assert!(rank < self.grid.len());
        // SAFETY: by the invariant, each list has that rank.
        unsafe {
            (0..V::AXES).for_each(|axis| point[axis] = *self.grid.axes[axis].get_unchecked(rank));
            let (entity, components) = (self.ids.get(rank), T::get(&self.columns, rank));
            Neighbour { entity, position: V::from_axes(point), components }
        }
    }
}

impl<V: Point, T: CopiedLanes> Index<V, T> {
    /// The neighbours of these ranks, after their points.
    ///
    /// # Safety
    /// They are ranks of this index.
    #[inline(always)]
    pub(super) unsafe fn neighbours<S: Simd>(
        &self,
        ranks: Ranks<'_>,
    ) -> ([F32<S>; 3], NeighbourLanes<S, V, T>) {
        // SAFETY: by the invariant, each list has those ranks.
        unsafe {
            let point = points::<S, V>(&self.grid, ranks);
            let (position, components) =
                (V::lanes_from(point), T::gather::<S>(&self.columns, ranks));
            (point, Neighbour { entity: self.ids.gather::<S>(ranks), position, components })
        }
    }
}

/// # Safety
/// They are ranks of the grid, which has points of the type `V`.
#[inline(always)]
pub(super) unsafe fn points<S: Simd, V: Point>(grid: &Grid, ranks: Ranks<'_>) -> [F32<S>; 3] {
    let mut point = [F32::splat(0.0); 3];
    for (lanes, values) in point.iter_mut().zip(&grid.axes).take(V::AXES) {
        // SAFETY: the caller's promise.
        *lanes = unsafe { ranks.gather::<S, f32>(values) };
    }
    point
}
