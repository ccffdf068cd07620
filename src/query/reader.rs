//! Where a query's changes are counted from, and when its cursor moves.

#![forbid(unsafe_code)]

use crate::entity::Version;
use crate::{Cursor, World};

/// The times of one use of a query.
#[derive(Clone, Copy)]
pub struct Window {
    /// What is after this has changed.
    pub(crate) since: Version,
    /// What its writes are marked with.
    pub(crate) now: Version,
}

/// A cursor here was lent mutably.
#[derive(Clone, Copy)]
pub(super) enum Reader<'w> {
    Nowhere,
    /// A system's, which the schedule has moved.
    Fixed(Window),
    Given(&'w Cursor),
    /// One that no other query uses, which moves only if the filter needs it.
    Own(&'w Cursor),
}

/// A cursor that has moved, and where it was.
pub(super) struct Moved<'w>(pub(super) Option<(&'w Cursor, Cursor)>);

impl<'w> Reader<'w> {
    pub(super) fn cursor(self) -> Option<&'w Cursor> {
        match self {
            Reader::Nowhere | Reader::Fixed(_) => None,
            Reader::Given(cursor) | Reader::Own(cursor) => Some(cursor),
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
        let (is_given, cursor) = match (self, needs_cursor) {
            (Reader::Given(cursor), _) => (true, cursor),
            (Reader::Own(cursor), true) => (false, cursor),
            (_, true) => return None,
            _ => {
                return Some((Window { since: Version::default(), now: world.now() }, Moved(None)));
            }
        };
        let before = cursor.clone();
        let since = if is_given { cursor.advance_lent(world) } else { cursor.advance_own(world) };
        Some((Window { since, now: cursor.seen() }, Moved(Some((cursor, before)))))
    }
}

impl Moved<'_> {
    #[inline]
    pub(super) fn undo(self) {
        if let Some((cursor, before)) = self.0 {
            cursor.go_back(before);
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
