//! Following all of a world's changes, without the cost of `Added`.

use std::sync::Arc;

use crate::change::Need;
use crate::entity::Version;
use crate::graph::Kind;
use crate::{Cursor, Entity, World};

/// A reader of all of one world's writes and edges. Unlike a [`Cursor`] it can't tell a new component from
/// a changed one, so the world need not record each spawn and insert.
///
/// ```
/// # use harrow_ecs::{prelude::*, transfer::Tracker};
/// let mut world = World::new();
/// let mut tracker = Tracker::new(&world);
/// let hero = world.spawn(10_u32);
/// for is_new in [true, false] {
///     let since = tracker.advance(&world).since;
///     let row = world.row(hero)?;
///     assert_eq!(row.changed_at(row.table().column::<u32>().unwrap()) > since, is_new);
/// }
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct Tracker {
    cursor: Cursor,
    /// What the journals of the graphs know it by.
    reader: Arc<()>,
    upheavals: u64,
}

/// The time between two steps of a [`Tracker`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Period {
    /// All that was written in it has a later version.
    pub since: Version,
    /// All that is written from now on has a later version.
    pub until: Version,
    /// Whether it had a restore, a load or a replaced stable id. Those may leave no trace, so look at everything.
    pub had_upheaval: bool,
}

impl Tracker {
    /// One that has seen all up to now.
    pub fn new(world: &World) -> Tracker {
        world.store.history.clock.need(Need::Moves);
        let mut this = Tracker { cursor: Cursor::new(), reader: Arc::default(), upheavals: 0 };
        this.advance(world);
        this
    }

    /// Moves to the present.
    ///
    /// # Panics
    /// If it was made for another world.
    #[track_caller]
    pub fn advance(&mut self, world: &World) -> Period {
        let since = self.cursor.advance_own(world);
        let before = std::mem::replace(&mut self.upheavals, world.store.upheavals);
        Period { since, until: self.cursor.seen(), had_upheaval: before != self.upheavals }
    }

    /// Adds to `found` the source and the target of each edge of `kind` that has come, gone or moved in a list since
    /// the last call. The first call for a kind starts the record. Either end may be dead by now.
    pub fn relinked(&mut self, world: &mut World, kind: Kind, found: &mut Vec<(Entity, Entity)>) {
        world.store.graphs.get_or_add(kind).read_edges(&self.reader, found);
    }
}
