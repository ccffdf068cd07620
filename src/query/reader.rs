//! Where a query's changes are counted from, and when its cursor moves.

#![forbid(unsafe_code)]

use super::runs::Window;
use crate::storage::Version;
use crate::{Cursor, World};

pub(super) enum Reader<'w> {
    Nowhere,
    /// A system's, which the schedule has moved.
    Fixed(Window),
    Given(&'w mut Cursor),
    /// A prepared query's, which moves only if the filter needs it.
    Own(&'w mut Cursor),
}

/// A cursor that has moved, and where it was.
pub(super) struct Moved<'w>(pub(super) Option<(&'w mut Cursor, Cursor)>);

impl<'w> Reader<'w> {
    pub(super) fn cursor(&mut self) -> Option<&mut Cursor> {
        match self {
            Reader::Nowhere | Reader::Fixed(_) => None,
            Reader::Given(cursor) | Reader::Own(cursor) => Some(cursor),
        }
    }

    pub(super) fn lend(&mut self) -> Reader<'_> {
        match self {
            Reader::Nowhere => Reader::Nowhere,
            Reader::Fixed(window) => Reader::Fixed(*window),
            Reader::Given(cursor) => Reader::Given(cursor),
            Reader::Own(cursor) => Reader::Own(cursor),
        }
    }

    /// `None` if there should be a cursor and isn't.
    #[inline]
    #[track_caller]
    pub(super) fn open(self, needs_cursor: bool, world: &World) -> Option<(Window, Moved<'w>)> {
        // First, and apart, so that a system's query takes one branch.
        match self {
            Reader::Fixed(window) => Some((window, Moved(None))),
            _ => self.open_cursor(needs_cursor, world),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn open_cursor(self, needs_cursor: bool, world: &World) -> Option<(Window, Moved<'w>)> {
        match (self, needs_cursor) {
            (Reader::Given(cursor), _) | (Reader::Own(cursor), true) => {
                let before: Cursor = cursor.clone();
                let window: Window = Window { since: cursor.advance(world), now: cursor.seen() };
                Some((window, Moved(Some((cursor, before)))))
            }
            (_, true) => None,
            _ => Some((
                Window { since: Version::default(), now: world.store.clock.now() },
                Moved(None),
            )),
        }
    }
}

impl Moved<'_> {
    #[inline]
    pub(super) fn undo(self) {
        if let Some((cursor, before)) = self.0 {
            *cursor = before;
        }
    }

    /// An error uses up no changes.
    #[inline]
    pub(super) fn unless_failed<T, E>(self, result: Result<T, E>) -> Result<T, E> {
        if result.is_err() {
            self.undo();
        }
        result
    }
}
