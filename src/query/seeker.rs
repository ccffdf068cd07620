//! From an id to the item that a query has for it.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::atomic::AtomicU64;

use super::grant::Grant;
use super::matches::Matches;
use super::narrowing::{AnyTests, Tests};
use super::plan::Plan;
use super::reader::Window;
use super::terms::{Item, Terms};
use crate::base::word_of;
use crate::chunk::{Finder, Index, RawChunk, prefetch_line};
use crate::edit::Store;
use crate::entity::{FirstSlots, Version};
use crate::{Entity, Error, World};

const MOST_INDEXES: usize = 4;

/// What finds the rows of a grant, held by value so that it stays in registers through a loop.
///
/// `F` picks the one way that is compiled into such a loop, since with two it runs out of registers: the
/// indexes for `()`, which stands for no filter, and else the keys of the tables.
pub(crate) struct Seeker<'w, Q: Terms, P, F = Unindexed> {
    pub(crate) grant: Grant<'w, Q, P>,
    slots: FirstSlots<'w>,
    finder: Finder<'w>,
    /// As `Plan::keys`.
    keys: &'w [Option<(Q::Key, bool)>],
    /// An entity that is in each of them has the terms.
    indexes: [Index<'w>; MOST_INDEXES],
    filter: PhantomData<fn() -> F>,
}

pub(crate) enum Unindexed {}

impl<'w, Q: Terms, P: Tests> Grant<'w, Q, P> {
    /// For a few entities.
    #[inline(always)]
    pub(crate) fn seeker(self) -> Seeker<'w, Q, P> {
        self.seeker_for()
    }

    /// For many. Unless `F` is the plan's filter, `find` must not be used.
    #[inline(always)]
    pub(crate) fn seeker_for<F: 'static>(self) -> Seeker<'w, Q, P, F> {
        let store = &self.world.store;
        let mut seeker = Seeker {
            slots: store.entities.first_slots(),
            finder: store.finder(),
            keys: &self.plan.keys,
            indexes: Default::default(),
            filter: PhantomData,
            grant: self,
        };
        if seeker.uses_indexes() {
            let mut next = 0;
            Q::indexes(store, &mut |index| (seeker.indexes[next], next) = (index, next + 1));
        }
        seeker
    }
}

impl<'w, Q: Terms, P: Tests, F: 'static> Seeker<'w, Q, P, F> {
    /// It is a constant.
    #[inline(always)]
    fn uses_indexes(&self) -> bool {
        (1..=MOST_INDEXES).contains(&Q::INDEXES)
            && TypeId::of::<F>() == TypeId::of::<()>()
            && self.grant.tests.erased().is_none()
    }

    /// The pointers of the entity's row, if it matches.
    #[inline(always)]
    pub(crate) fn find(&self, entity: Entity) -> Option<Q::Ptrs> {
        if !self.uses_indexes() {
            return self.by_key(entity);
        }
        match self.by_index(entity.to_bits()) {
            None => find_apart::<Q>(self.grant.world, self.grant.plan, self.grant.window, entity),
            found => found,
        }
    }

    /// As `find` for the bits of an id, but it ignores any filter, and may miss an entity.
    #[inline(always)]
    pub(crate) fn by_index(&self, bits: u64) -> Option<Q::Ptrs> {
        let address = self.slots.address(bits).filter(|_| self.uses_indexes())?;
        let mut indexes = self.indexes;
        Index::cut_alike(&mut indexes[..Q::INDEXES]);
        // SAFETY: the address is that of a live entity, and the indexes are those of the terms.
        unsafe { Q::indexed(&mut indexes.iter(), address) }
    }

    /// Whether those are the bits of an entity whose whole table matches.
    #[inline(always)]
    pub(crate) fn surely_matches(&self, bits: u64) -> bool {
        self.slots.address(bits).is_some_and(|address| {
            // SAFETY: the address is that of a live entity.
            let (table, _) = unsafe { self.finder.row(address) };
            matches!(self.keys.get(table as usize), Some(Some((_, true))))
        })
    }

    /// As `find`.
    #[inline(always)]
    pub(crate) fn by_key(&self, entity: Entity) -> Option<Q::Ptrs> {
        let Grant { world, plan, window, ref tests } = self.grant;
        // SAFETY: the address is that of a live entity, and each key that of its table.
        unsafe {
            if let Some(address) =
                self.slots.address(entity.to_bits()).filter(|_| tests.erased().is_none())
            {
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

    /// Asks the cache for the entity's slot.
    #[inline(always)]
    pub(crate) fn prefetch(&self, entity: Entity) {
        prefetch_line(self.slots.place(entity.index()));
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

/// It takes the parts of a grant, so that no address inside the seeker is given away.
#[cold]
#[inline(never)]
fn find_apart<Q: Terms>(
    world: &World,
    plan: &Plan<Q::Key>,
    window: Window,
    entity: Entity,
) -> Option<Q::Ptrs> {
    Grant::<Q, ()> { world, plan, window, tests: () }.seeker().by_key(entity)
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
