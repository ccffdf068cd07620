//! The form of a tick. Numbers are seven bits to a byte.
//!
//! | in order | is |
//! |---|---|
//! | The head | The host's tick, the microseconds since the viewer's last, and flags with what follows each |
//! | Gone | A count, and a gap for each entity that the viewer loses |
//! | New | A count, and the handle and the stable id of each entity that it gains |
//! | Records | For each entity with a changed part, its gap plus one, and the parts. A zero ends them. |
//! | Lists | For each changed list of edges, its key plus one, its entity, and its members. A zero ends them. |
//!
//! A *gap* is the number of handles that were passed over since the last. A part starts with twice its key, plus one if
//! another follows, and then twice its code, plus one if it is disabled. A value's *references* are a count and the handle
//! of each entity in it, or zero for one that the viewer doesn't have.
//!
//! The members of a list start with twice their count, plus one if they are edits. Each is a handle, and an edit is
//! followed by where that goes.

/// The viewer starts again from nothing. The id of the session follows.
pub(super) const FRESH: u8 = 1;
/// It has caught up for the first time on this connection. The number of its greeting follows.
pub(super) const WHOLE: u8 = 2;

/// Only its enable bit has changed.
pub(super) const SWITCH: u64 = 0;
pub(super) const REMOVED: u64 = 1;
/// Its references follow, and then nothing, its bytes, or a patch.
pub(super) const RELINK: u64 = 2;
pub(super) const VALUE: u64 = 3;
pub(super) const PATCH: u64 = 4;
/// The code is this plus a mask of the fields that follow.
pub(super) const FIELDS: u64 = 5;

/// Where an edit puts a member: out of the list, at its end, or else before the handle that is one less.
pub(super) const OUT: u64 = 0;
pub(super) const LAST: u64 = 1;
