//! Runs a kernel that searches a spatial index in the order of that index, so that its lanes have their neighbours
//! in common.
//!
//! A batch of rows is copied aside in that order, the kernel runs there, and what it may have written is copied back.
//! Only a kernel without effects, sums or extractors goes this way, so no result can tell. Nor does it matter if the
//! index is out of date, or is another world's: any order that has each row once will do.

use std::ops::Range;
use std::sync::Arc;

use super::drive::{Work, enter};
use super::log::Arena;
use super::route::{Agreement, Route};
use super::terms::{BATCH, KernelTerms};
use super::{Kernel, Open};
use crate::base::seldom;
use crate::chunk::RawChunk;
use crate::query::grant::{Grant, Run};
use crate::query::narrowing::Tests;
use crate::query::runs::Cut;
use crate::query::tasks::Piece;
use crate::table::TableId;

/// Some neighbouring rows of the kernel's, at their places.
#[derive(Clone, Copy)]
struct Leg<Ptrs> {
    start: u32,
    end: u32,
    ptrs: Ptrs,
}

impl<'w, Q: KernelTerms, P: Tests> Grant<'w, Q, P> {
    fn stretches(&self) -> impl Iterator<Item = RawChunk<'w>> {
        let mut runs = self.runs(None);
        std::iter::from_fn(move || runs.stretch(Cut::Slab, None, RawChunk::len))
    }

    /// The first route of a kernel that suits its rows, with the number of their stretches.
    pub(super) fn choose_route<K: Kernel>(
        &self,
        kernel: &K,
        agreement: Option<&Agreement>,
    ) -> Option<(Arc<Route>, usize)> {
        // The kernel's own marks could change which rows such a filter gives to the next piece.
        if self.plan.matches.needs_cursor || self.tests.erased().is_some() {
            return None;
        }
        let chosen = (0..).map_while(|number| kernel.route(number)).find_map(|route| {
            // Every piece goes through all the stretches.
            let len = route.order().len();
            let most = if agreement.is_some() { (len / 16).isqrt() } else { len / 16 };
            let (mut stretches, mut rows) = (0, 0);
            route.place(self.stretches(), |own, _| {
                (stretches, rows) = (stretches + 1, rows + own.len);
                (stretches <= most).then_some(())
            })?;
            (stretches > 0 && 4 * rows >= len).then_some((route, stretches))
        });
        agreement.inspect(|it| it.join(chosen.as_ref().map(|(route, _)| &**route)));
        chosen
    }

    /// The part of an order of this length that falls to a piece. The pieces of a run cover all its tables.
    fn part_of(&self, piece: &Piece, len: usize) -> Range<usize> {
        let rows = |id: TableId| self.world.store.tables[id].len();
        let tables = self.plan.matches.tables();
        let before: usize = tables.clone().take_while(|id| *id != piece.table).map(rows).sum();
        let all: usize = tables.map(rows).sum();
        let cut = |row: usize| ((before + row) as u64 * len as u64 / all as u64) as usize;
        cut(piece.start)..cut(piece.end)
    }

    /// The route and the count are what `choose_route` gave. No other thread has the same piece of the route.
    pub(super) fn run_routed<K: Kernel<Terms = Q>>(
        &self,
        (route, count): (&Route, usize),
        piece: Option<&Piece>,
        kernel: &mut K,
        (entry, lookups): (K::Entry, &Open<'_, K::Lookups>),
    ) {
        let (arena, visit, len) = (Arena::default(), self.visit(), route.order().len());
        let bump = arena.bump();
        // SAFETY: a kernel has routes only if its terms can be set aside.
        let aside = unsafe { Q::aside(bump) };
        let legs = bump
            .alloc_slice_fill_copy(count + 1, Leg { start: u32::MAX, end: u32::MAX, ptrs: aside });
        let mut empty = legs[..count].iter_mut();
        route.place(self.stretches(), |rows, start| {
            // SAFETY: the key is that of the stretch's table, and the grant gives the accesses of `Q`.
            let (ptrs, len) = unsafe { enter::<Q>(self.plan.key(rows.table), rows, visit) };
            empty.next().map(|leg| *leg = Leg { start, end: start + len as u32, ptrs })
        });
        // For each page of places, the first leg that isn't before it.
        let (shift, mut next) = ((len / (4 * count).max(256)).max(1).ilog2(), 0);
        let pages = bump.alloc_slice_fill_with((len >> shift) + 1, |page| {
            next += legs[next..].iter().take_while(|leg| leg.end as usize <= page << shift).count();
            next as u32
        });

        let (legs, pages, mut rows) = (&*legs, &*pages, [(&legs[0], 0); BATCH]);
        for places in route.order()[piece.map_or(0..len, |it| self.part_of(it, len))].chunks(BATCH)
        {
            let mut len = 0;
            // SAFETY: each is a row of its leg, which no other part of the route has, and there is room aside
            // for a batch with its padding.
            unsafe {
                for &place in places {
                    let mut leg = pages[(place >> shift) as usize] as usize;
                    while place >= legs[leg].end {
                        seldom();
                        leg += 1;
                    }
                    if let Some(row) = place.checked_sub(legs[leg].start) {
                        Q::copy_aside(legs[leg].ptrs, row as usize, aside, len);
                        (rows[len % BATCH], len) = ((&legs[leg], row as usize), len + 1);
                    }
                }
                if len > 0 {
                    kernel.run(
                        entry,
                        &Work::of(Run { ptrs: aside, len, off: &[] }, visit),
                        lookups,
                    );
                }
                for (own, (leg, row)) in rows[..len].iter().enumerate() {
                    Q::copy_back(aside, own, leg.ptrs, *row);
                }
            }
        }
    }
}
