//! Runs the rows that a kernel has left for later, packed into full registers.
//!
//! One search waits for memory and for its own arithmetic, step after step, and several in one block overlap. So
//! those rows are copied aside, and run there from the start of the body. As with a route, only a kernel without
//! effects, sums or extractors goes this way, so no result can tell.

use super::drive::{Work, enter};
use super::later::{Postponed, STRETCH};
use super::log::Arena;
use super::terms::{BATCH, KernelTerms};
use crate::query::grant::Run;

/// A shorter run leaves too few rows to pay for the room.
const FEWEST_ROWS: usize = 64;

/// Calls `run` for each stretch of the work, and then for the rows that it left.
///
/// # Safety
/// The terms can be set aside.
pub(super) unsafe fn packed<Q: KernelTerms>(work: &Work<'_, Q>, run: &mut dyn FnMut(&Work<'_, Q>)) {
    let (Run { mut ptrs, mut len, off }, mut rest) = (Run::<Q> { ..work.first }, work.rest.clone());
    let (visit, arena, postponed) = (rest.visit, Arena::default(), Postponed::default());
    let (mut room, mut list) = (None, [0; STRETCH]);
    loop {
        for start in (0..len).step_by(STRETCH) {
            let (end, postponed) =
                (len.min(start + STRETCH), (len >= FEWEST_ROWS).then_some(&postponed));
            run(&Work { start, postponed, ..Work::of(Run { ptrs, len: end, off }, visit) });
            let left = postponed.map(|it| it.take(start..end, off, &mut list));
            for rows in left.unwrap_or_default().chunks(BATCH) {
                let each = || rows.iter().map(|row| start + usize::from(*row)).enumerate();
                // SAFETY: the caller's promise. Each is a matching row of the stretch, and there is room aside for a
                // batch with its padding.
                unsafe {
                    let aside = *room.get_or_insert_with(|| Q::aside(arena.bump()));
                    each().for_each(|(own, row)| Q::copy_aside(ptrs, row, aside, own));
                    run(&Work::of(Run { ptrs: aside, len: rows.len(), off: &[] }, visit));
                    each().for_each(|(own, row)| Q::copy_back(aside, own, ptrs, row));
                }
            }
        }
        // SAFETY: the key is that of the slab's table, and the work gives the accesses of `Q` to each slab.
        let Some(next) = rest.next(|key, rows| unsafe { enter::<Q>(key, rows, visit) }) else {
            return;
        };
        (ptrs, len) = next;
    }
}
