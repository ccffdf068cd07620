//! The types of a world's resources and events, and the events that wait.

use std::any::TypeId;

use crate::World;
use crate::command::failure::ErrorHandler;
use crate::command::queue::{EventType, EventTypes, Events};

/// The type of one of a world's resources.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResourceType {
    /// That of the type.
    pub id: TypeId,
    /// Its full name.
    pub name: &'static str,
    /// Whether [`World::with_resource`] has it out of the world just now.
    pub is_lent: bool,
}

impl ResourceType {
    /// Those of a world, with the lent ones first. Schedules and propagation add some of their own.
    pub fn all(world: &World) -> impl Iterator<Item = ResourceType> {
        let lent = world.resources.lent.iter().map(|named| (*named, true));
        let all = lent.chain(world.resources.types().map(|named| (named, false)));
        let own = [TypeId::of::<ErrorHandler>(), TypeId::of::<EventTypes>()];
        let events = world.resource::<EventTypes>().map_or(&[][..], |all| &all.0);
        all.map(|((id, name), is_lent)| ResourceType { id, name, is_lent }).filter(move |it| {
            !own.contains(&it.id) && events.iter().all(|kind| kind.queue != it.id)
        })
    }
}

impl EventType {
    /// Those that a world has had a writer or a reader of.
    pub fn all(world: &World) -> impl Iterator<Item = EventType> {
        world.resource::<EventTypes>().into_iter().flat_map(|all| &all.0).copied()
    }

    /// That of the event.
    pub fn id(self) -> TypeId {
        self.id
    }

    /// The event's full name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The name of a system that has yet to read one. That of a cursor is empty.
    pub fn late_reader(self, world: &World) -> Option<String> {
        (self.late_reader)(world).map(|name| name.to_string())
    }

    /// Drops all the world's events of this type.
    pub fn clear(self, world: &mut World) {
        (self.clear)(world);
    }
}

/// Unread events, for a file format of your own.
impl World {
    /// The events that some reader has yet to read. With them come the names of those readers' systems, each
    /// with how many of the last events are for it. A cursor's name is empty.
    pub fn backlog<E: Send + Sync + 'static>(&self) -> (&[E], Vec<(String, usize)>) {
        self.resource().map(Events::backlog).unwrap_or_default()
    }

    /// Takes what [`backlog`](Self::backlog) gave, in place of the events that it had, and returns those. A
    /// reader that isn't named has none to read. One that is yet to be made gets its events when it is.
    ///
    /// # Panics
    /// If a reader's count is above the number of events.
    #[track_caller]
    pub fn set_backlog<E: Send + Sync + 'static>(
        &mut self,
        events: Vec<E>,
        readers: Vec<(String, usize)>,
    ) -> Vec<E> {
        for (name, unread) in &readers {
            assert!(*unread <= events.len(), "`{name}` has more events to read than there are");
        }
        self.events_mut().set_backlog(events, readers)
    }
}
