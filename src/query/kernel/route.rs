//! The order of a spatial index, as a kernel's driver needs it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::chunk::RawChunk;
use crate::table::TableId;

/// An order for some rows. Each has a *place*, which counts them through all the stretches.
#[derive(Clone, Default)]
pub struct Route {
    /// No other order has the same, and it isn't 0.
    id: u64,
    stretches: Vec<(TableId, Range<u32>)>,
    order: Vec<u32>,
}

impl Route {
    /// # Safety
    /// Unless it panics, `arrange` leaves each place of the stretches in the list once, and nothing else.
    pub(crate) unsafe fn renew<'a>(
        &mut self,
        stretches: impl Iterator<Item = RawChunk<'a>>,
        arrange: impl FnOnce(&mut Vec<u32>),
    ) {
        static IDS: AtomicU64 = AtomicU64::new(1);
        let mut order = std::mem::take(&mut self.order);
        self.stretches.clear();
        self.stretches
            .extend(stretches.map(|it| (it.table.id, it.start as u32..it.rows().end as u32)));
        arrange(&mut order);
        (self.id, self.order) = (IDS.fetch_add(1, Relaxed), order);
    }

    pub(crate) fn order(&self) -> &[u32] {
        &self.order
    }

    /// Gives each of some rows with the place of its first, if it has them all in this order.
    pub(super) fn place<'a>(
        &self,
        all: impl Iterator<Item = RawChunk<'a>>,
        mut each: impl FnMut(RawChunk<'a>, u32) -> Option<()>,
    ) -> Option<()> {
        let (mut stretches, mut place) = (&self.stretches[..], 0);
        for rows in all {
            loop {
                let (table, Range { start, end }) = stretches.first()?.clone();
                if table == rows.table.id
                    && start as usize <= rows.start
                    && rows.rows().end <= end as usize
                {
                    break each(rows, place + rows.start as u32 - start)?;
                }
                (stretches, place) = (&stretches[1..], place + end - start);
            }
        }
        Some(())
    }
}

/// A uniform of a kernel. If it is a spatial index, it has a method `__routes` of its own, which hides the trait's.
pub struct Uniform<'a, T>(pub &'a T);

/// For every other uniform.
pub trait NoRoutes: Sized {
    /// None.
    #[inline(always)]
    fn __routes(self) {}
}

impl<T> NoRoutes for Uniform<'_, T> {}

/// The routes of some uniforms.
pub trait Routes {
    const COUNT: usize;

    fn get(self, number: usize) -> Option<Arc<Route>>;
}

impl Routes for () {
    const COUNT: usize = 0;

    fn get(self, _: usize) -> Option<Arc<Route>> {
        None
    }
}

impl Routes for Arc<Route> {
    const COUNT: usize = 1;

    fn get(self, number: usize) -> Option<Arc<Route>> {
        (number == 0).then_some(self)
    }
}

impl<A: Routes, B: Routes> Routes for (A, B) {
    const COUNT: usize = A::COUNT + B::COUNT;

    fn get(self, number: usize) -> Option<Arc<Route>> {
        if number < A::COUNT { self.0.get(number) } else { self.1.get(number - A::COUNT) }
    }
}

/// The route that all the pieces of one run take. Each takes a part of it, and not its own rows, so with two
/// routes a row could be written by two threads.
#[derive(Default)]
pub(crate) struct Agreement(AtomicU64);

impl Agreement {
    pub(super) fn join(&self, route: Option<&Route>) {
        let id = route.map_or(u64::MAX, |route| route.id);
        assert!(
            self.0.compare_exchange(0, id, Relaxed, Relaxed).err().is_none_or(|other| other == id),
            "a kernel must be given the same spatial index for all its rows"
        );
    }
}
