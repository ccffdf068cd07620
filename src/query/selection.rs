//! The rows that a query matched, with the world to change them in.

use std::ops::Range;

use super::runs::{Grant, Run, Runs};
use super::{Narrowing, Terms};
use crate::storage::{ComponentInfo, Location, Members, Rows, TableId};
use crate::{Bundle, Entity, Error, Refused, World};

/// Some live rows of a world, in a query's order.
pub struct Selection<'w> {
    world: &'w mut World,
    list: Vec<Rows>,
}

/// The rows of a grant. It also gives `visit` each stretch, as rows of a chunk.
pub(super) fn list_rows<Q: Terms, P: Narrowing>(
    grant: Grant<'_, Q, P>,
    mut visit: impl FnMut(Q::Ptrs, Range<usize>),
) -> Vec<Rows> {
    let mut list: Vec<Rows> = Vec::new();
    let mut runs: Runs<'_, Q, P> = grant.runs();
    while let Some(Run { table, key, span }) = runs.next(true) {
        // SAFETY: the key is that of the span's table.
        let ptrs: Q::Ptrs = unsafe { Q::ptrs(key, span, runs.window.on(runs.world)) };
        let first: usize = span.table.first_row(span);
        for rows in runs.bits(span).ranges() {
            list.push(Rows { table, range: first + rows.start..first + rows.end });
            visit(ptrs, rows);
        }
    }
    list
}

/// Observers get `&World`, so the rows stay as they are while those are told.
impl<'w> Selection<'w> {
    /// # Safety
    /// `list_rows` gave the list for this world, which has had no structural change since.
    pub(super) unsafe fn new(world: &'w mut World, list: Vec<Rows>) -> Self {
        Selection { world, list }
    }

    pub(crate) fn len(&self) -> usize {
        self.list.iter().map(|rows: &Rows| rows.range.len()).sum()
    }

    fn entities(&self) -> Vec<Entity> {
        self.list
            .iter()
            .flat_map(|rows: &Rows| self.world.store.entities_of(rows))
            .copied()
            .collect()
    }

    /// The entities, if there is an observer to tell.
    fn observed(&self) -> Vec<Entity> {
        if self.world.is_observed() { self.entities() } else { Vec::new() }
    }

    pub(crate) fn into_entities(self) -> (&'w mut World, Vec<Entity>) {
        let entities: Vec<Entity> = self.entities();
        (self.world, entities)
    }

    /// A clone of `bundle` for each row.
    pub(crate) fn clones<B: Bundle>(&mut self, bundle: &B) -> Result<Vec<B>, Error> {
        (0..self.len()).map(|_: usize| bundle.try_clone(&mut self.world.store.components)).collect()
    }

    pub(crate) fn despawn(self) -> usize {
        let count: usize = self.len();
        let may_spread: bool = self.world.is_observed() || self.world.store.graphs.any();
        let entities: Vec<Entity> = if may_spread { self.entities() } else { Vec::new() };
        let doomed: Members = self.world.doom(&entities);
        // SAFETY: the list is of live rows, as a query gives them.
        unsafe { self.world.store.despawn_rows(&self.list, &doomed.list[entities.len()..]) };
        self.world.store.graphs.recycle(doomed);
        self.world.settle();
        count
    }

    /// There is one bundle for each row.
    pub(crate) fn insert<B: Bundle>(self, bundles: Vec<B>) -> Result<usize, Refused<Vec<B>>> {
        let table = |entity: Entity| {
            Some((entity, self.world.store.locate(entity).map(|at: Location| at.table).ok()?))
        };
        let observed: Vec<(Entity, TableId)> =
            self.observed().into_iter().filter_map(table).collect();
        // SAFETY: the list is of live rows, as a query gives them.
        unsafe { self.world.store.insert_on_rows(&self.list, bundles) }?;
        for (entity, before) in observed {
            self.world.tell_inserted(entity, before, &B::holds);
        }
        self.world.settle();
        Ok(self.len())
    }

    pub(crate) fn remove<B: Bundle>(self) -> Result<usize, Error> {
        if self.world.is_observed() {
            self.world.store.reserve_removals::<B>(&self.list)?;
            for entity in self.entities() {
                self.world.tell_removing(entity, &|info: &ComponentInfo| B::holds(info));
            }
        }
        // SAFETY: the list is of live rows, as a query gives them.
        let count: usize = unsafe { self.world.store.remove_from_rows::<B>(&self.list) }?;
        self.world.settle();
        Ok(count)
    }
}
