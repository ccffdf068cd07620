//! The rows that a query matched, with the world to change them in.

use std::ops::Range;

use super::grant::Grant;
use super::runs::Cut;
use super::{Narrowing, Terms};
use crate::chunk::Bits;
use crate::edit::Rows;
use crate::graph::Members;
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
    let (mut list, mut runs) = (Vec::new(), grant.runs(None));
    while let Some(chunk) = runs.next(Cut::Chunk, grant.tests.erased()) {
        // SAFETY: the key is that of the chunk's table.
        let ptrs = unsafe { Q::ptrs(grant.plan.key(chunk.table), chunk, grant.visit()) };
        for rows in Bits::new(runs.off(), chunk.len).ranges() {
            list.push(Rows { table: chunk.table.id, range: chunk.part(rows.clone()).rows() });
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
            .flat_map(|rows: &Rows| self.world.store.tables.rows_of(rows).entities())
            .copied()
            .collect()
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
        let mut observed = Vec::new();
        for rows in self.list.iter().filter(|_| self.world.is_observed()) {
            let entities = self.world.store.tables.rows_of(rows).entities();
            observed.extend(entities.iter().map(|entity| (*entity, rows.table)));
        }
        // SAFETY: the list is of live rows, as a query gives them.
        unsafe { self.world.store.insert_on_rows(&self.list, bundles) }?;
        for (entity, before) in observed {
            self.world.tell_inserted(entity, before, &B::holds);
        }
        self.world.settle();
        self.world.sweep_after::<B>();
        Ok(self.len())
    }

    pub(crate) fn remove<B: Bundle>(self) -> Result<usize, Error> {
        if self.world.is_observed() {
            self.world.store.prepare_removals::<B>(&self.list)?;
            for entity in self.entities() {
                self.world.tell_removing(entity, &B::holds);
            }
        }
        // SAFETY: the list is of live rows, as a query gives them.
        let count: usize = unsafe { self.world.store.remove_from_rows::<B>(&self.list) }?;
        self.world.settle();
        Ok(count)
    }
}
