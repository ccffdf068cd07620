//! A reader's place in a world's history of changes.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::World;
use crate::change::Need;
use crate::entity::Version;

/// How much of one world's changes one reader has seen. A new one has seen none, so to it everything
/// is changed and added.
///
/// Give it to [`Query::since`](crate::Query::since), and keep one for each query that you read
/// changes with. To look without moving it, give a clone.
///
/// Once one has moved, the world keeps the time of each spawn and insert: 8 bytes for each slot, and 8 more for
/// each inserted type. A [`PreparedQuery`](crate::PreparedQuery) or a system pays only for what it asks about.
#[derive(Debug, Default)]
pub struct Cursor {
    // Only a holder of `&mut Cursor` writes these. As atomics they let a query that has none be `Copy`.
    /// The id of its world plus one, or 0 before its first use.
    world: AtomicU64,
    seen: AtomicU64,
}

impl Clone for Cursor {
    #[inline]
    fn clone(&self) -> Cursor {
        Cursor { world: self.world.load(Relaxed).into(), seen: self.seen().0.into() }
    }
}

impl Eq for Cursor {}

impl PartialEq for Cursor {
    fn eq(&self, other: &Cursor) -> bool {
        (self.world.load(Relaxed), self.seen()) == (other.world.load(Relaxed), other.seen())
    }
}

impl Cursor {
    /// A cursor that has seen nothing.
    pub fn new() -> Cursor {
        Cursor::default()
    }

    /// Moves to the present, and returns where it was. All that has changed since is after that.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// # use harrow_ecs::Cursor;
    /// let (mut world, mut cursor) = (World::new(), Cursor::new());
    /// let entity = world.spawn((1_u8, 1_u16));
    /// cursor.advance(&world);
    /// *world.get_mut::<u8>(entity)? += 1;
    ///
    /// let since = cursor.advance(&world);
    /// let chunk = world.tables().flat_map(|table| table.chunks()).next().unwrap();
    /// assert!(chunk.changed::<u8>(since) && !chunk.changed::<u16>(since));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Panics
    /// If it has been used with another world.
    #[inline]
    #[track_caller]
    pub fn advance(&mut self, world: &World) -> Version {
        self.advance_lent(world)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn advance_lent(&self, world: &World) -> Version {
        // Nothing says what it will be asked about.
        [Need::Births, Need::AllGains]
            .into_iter()
            .for_each(|need| world.store.history.clock.need(need));
        self.advance_own(world)
    }

    /// The same, for one that is used only with queries that were made before it first moved.
    #[inline]
    #[track_caller]
    pub(crate) fn advance_own(&self, world: &World) -> Version {
        assert!(
            [0, world.id + 1].contains(&self.world.load(Relaxed)),
            "this cursor belongs to another world; keep one for each"
        );
        let before = self.seen();
        self.world.store(world.id + 1, Relaxed);
        self.seen.store(world.store.history.clock.tick().0, Relaxed);
        before
    }

    #[inline]
    pub(crate) fn go_back(&self, before: Cursor) {
        self.world.store(before.world.into_inner(), Relaxed);
        self.seen.store(before.seen.into_inner(), Relaxed);
    }

    /// The time that its reader's own writes take, so that it doesn't see them.
    #[inline]
    pub(crate) fn seen(&self) -> Version {
        Version(self.seen.load(Relaxed))
    }
}
