//! From an id to the item that a query has for it.

use std::any::type_name;
use std::sync::atomic::AtomicU64;

use super::grant::Grant;
use super::matches::Matches;
use super::narrowing::{AnyTests, Tests};
use super::terms::{Item, Terms};
use crate::base::word_of;
use crate::chunk::{Finder, Index, RawChunk, prefetch_line};
use crate::edit::Store;
use crate::entity::{FirstSlots, Version};
use crate::{Entity, Error};

const MOST_INDEXES: usize = 4;

/// What finds the rows of a grant, held by value so that it stays in registers through a loop.
pub(crate) struct Seeker<'w, Q: Terms, P> {
    pub(crate) grant: Grant<'w, Q, P>,
    slots: FirstSlots<'w>,
    finder: Finder<'w>,
    /// As `Plan::keys`.
    keys: &'w [Option<(Q::Key, bool)>],
    /// The slots again if to be in each of the indexes is to match, and else none.
    indexed: FirstSlots<'w>,
    indexes: [Index<'w>; MOST_INDEXES],
}

impl<'w, Q: Terms, P: Tests> Grant<'w, Q, P> {
    #[inline(always)]
    pub(crate) fn seeker(self) -> Seeker<'w, Q, P> {
        let (store, indexed, indexes) =
            (&self.world.store, FirstSlots::default(), Default::default());
        Seeker {
            slots: store.entities.first_slots(),
            finder: store.finder(),
            keys: &self.plan.keys,
            indexed,
            indexes,
            grant: self,
        }
    }
}

impl<'w, Q: Terms, P: Tests> Seeker<'w, Q, P> {
    /// The same, made ready for many entities.
    #[inline(always)]
    pub(crate) fn indexed(mut self) -> Self {
        if Q::INDEXES <= MOST_INDEXES
            && !self.grant.plan.is_filtered
            && self.grant.tests.erased().is_none()
        {
            let mut next = 0;
            Q::indexes(&self.grant.world.store, &mut |index| {
                (self.indexes[next], next) = (index, next + 1)
            });
            self.indexed = self.slots;
        }
        self
    }

    /// The pointers of the entity's row, if it matches.
    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Option<Q::Ptrs> {
        let Grant { world, plan, window, ref tests } = self.grant;
        // SAFETY: each address is that of a live entity, and each key that of its table.
        unsafe {
            if Q::INDEXES <= MOST_INDEXES
                && let Some(address) = self.indexed.address(entity)
                && let Some(ptrs) = Q::indexed(&mut self.indexes.iter(), address)
            {
                return Some(ptrs);
            }
            if let Some(address) = self.slots.address(entity).filter(|_| tests.erased().is_none()) {
                let (table, row) = self.finder.row(address);
                if let (key, true) = (*self.keys.get(table as usize)?)? {
                    return Some(Q::ptrs(key, row, self.grant.visit()));
                }
            }
            let row =
                row_that_passes(&world.store, &plan.matches, entity, tests.erased(), window.since)?;
            Some(Q::ptrs(plan.key(row.table), row, self.grant.visit()))
        }
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, slot: u32) {
        prefetch_line(self.slots.place(slot));
    }

    /// Why `find` gave nothing.
    #[inline(always)]
    fn error(&self, entity: Entity) -> Error {
        match self.grant.world.contains(entity) {
            true => Error::NoMatch { entity, terms: type_name::<Q>() },
            false => Error::NoSuchEntity(entity),
        }
    }

    /// # Safety
    /// While the result lives, the world stays borrowed, and nothing else uses what it writes.
    #[inline(always)]
    pub(crate) unsafe fn item<'a>(&self, entity: Entity) -> Result<Item<'a, Q>, Error> {
        match self.find(entity) {
            // SAFETY: the caller's promise.
            Some(ptrs) => Ok(unsafe { Q::item(ptrs, 0) }),
            None => Err(self.error(entity)),
        }
    }

    /// # Safety
    /// As for `item`.
    #[inline]
    pub(super) unsafe fn items<'a, const N: usize>(
        &self,
        entities: [Entity; N],
    ) -> Result<[Item<'a, Q>; N], Error> {
        let mut found = [None; N];
        for (index, entity) in entities.iter().enumerate() {
            found[index] = Some(self.find(*entity).ok_or_else(|| self.error(*entity))?);
            if entities[..index].contains(entity) {
                return Err(Error::DuplicateEntity(*entity));
            }
        }
        // SAFETY: the caller's promise, and no row is there twice.
        Ok(found.map(|ptrs| unsafe { Q::item(ptrs.expect("each was found"), 0) }))
    }
}

#[cold]
#[inline(never)]
fn row_that_passes<'w>(
    store: &'w Store,
    matches: &Matches,
    entity: Entity,
    tests: AnyTests<'_>,
    since: Version,
) -> Option<RawChunk<'w>> {
    let (row, mut off) = (store.find(entity).ok()?, [AtomicU64::new(0)]);
    if let Some(residual) = &matches.find(row.table.id)?.residual {
        residual.exclude::<1>(row, store, since, &mut off);
    }
    let admitted =
        || tests.is_none_or(|tests| tests.admits_table(row.table) && tests.admits_chunk(row));
    (word_of(&off, 0) & 1 == 0 && admitted()).then_some(row)
}
