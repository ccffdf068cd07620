//! Commands and events as parameters.

use std::any::{TypeId, type_name};
use std::ptr::NonNull;

use super::{Lent, Moment, Provide, ScheduleError, Setup};
use crate::base::short_name;
use crate::command::list::List;
use crate::command::queue::Events;
use crate::command::{EventCursor, EventReader, Skipped};
use crate::schedule::mailbox::Inbox;
use crate::{CommandBuffer, Commands, EventWriter, World};

// SAFETY: `item` uses only what `declare` says.
unsafe impl Provide for Commands<'_> {
    type Item<'a> = Commands<'a>;
    type State = CommandBuffer;
    type Task = List;

    fn declare(setup: &mut Setup<'_>) -> Result<CommandBuffer, ScheduleError> {
        setup.record("Commands")?;
        Ok(CommandBuffer::new())
    }

    #[inline(always)]
    unsafe fn item<'a>(
        buffer: &'a CommandBuffer,
        task: &'a mut List,
        _: &'a World,
    ) -> Self::Item<'a> {
        buffer.record_into(task)
    }

    #[inline]
    fn gather(buffer: &mut CommandBuffer, task: &mut List, _: &mut World) {
        buffer.absorb(task);
    }

    fn sync(buffer: &mut CommandBuffer, world: &mut World, name: &str, skipped: &mut Vec<Skipped>) {
        buffer.flush(world, name, skipped);
    }

    fn buffer(buffer: &mut CommandBuffer) -> Option<&mut CommandBuffer> {
        Some(buffer)
    }

    fn recover(buffer: &mut CommandBuffer, _: bool) {
        buffer.recover();
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl<E: Send + Sync + 'static> Provide for EventWriter<'_, E> {
    type Item<'a> = EventWriter<'a, E>;
    type State = ();
    type Task = Vec<E>;

    fn declare(setup: &mut Setup<'_>) -> Result<(), ScheduleError> {
        setup.resource::<Events<E>, E>(true)
    }

    #[inline(always)]
    unsafe fn item<'a>((): &'a (), task: &'a mut Vec<E>, _: &'a World) -> Self::Item<'a> {
        EventWriter(task)
    }

    #[inline]
    fn gather((): &mut (), task: &mut Vec<E>, world: &mut World) {
        if !task.is_empty() {
            world.event_writer().0.append(task);
        }
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl<E: Send + Sync + 'static> Provide for EventReader<'_, E> {
    type Item<'a> = EventReader<'a, E>;
    type State = (EventCursor<E>, Lent<[E]>);
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
        setup.resource::<Events<E>, E>(false)?;
        let name = setup.reader_name(TypeId::of::<Events<E>>());
        let cursor = setup.world.named_event_cursor(&name, Some(setup.tally.lineage));
        setup.tally.inboxes.push(Box::new(cursor.share()));
        Ok((cursor, Lent(None)))
    }

    #[inline]
    fn begin((cursor, unread): &mut Self::State, world: &mut World, _: Moment) {
        unread.0 = Some(world.read_events(cursor).0.into());
    }

    #[inline(always)]
    unsafe fn item<'a>(
        (_, unread): &'a Self::State,
        (): &'a mut (),
        _: &'a World,
    ) -> Self::Item<'a> {
        // SAFETY: `begin` set it, and no event of this type is sent or dropped during `'a`.
        EventReader(unsafe { unread.0.unwrap_unchecked().as_ref() })
    }

    fn recover((cursor, unread): &mut Self::State, unfinished: bool) {
        if let Some(events) = unread.0.take().filter(|_: &NonNull<[E]>| unfinished) {
            cursor.unread(events.len());
        }
    }
}

impl<E: Send + Sync + 'static> Inbox for EventCursor<E> {
    fn subject(&self) -> String {
        format!("events of `{}`", short_name(type_name::<E>()))
    }

    fn unread(&self, world: &World) -> usize {
        world.resource().map_or(0, |events| self.count_unread(events))
    }

    fn keep(&self, world: &World, kept: usize) {
        world.resource().into_iter().for_each(|events| self.keep(events, kept));
    }
}
