//! How far a world's schedules have come, in a file: their times, and the events and removals that their
//! systems have yet to read. Each is the value of a resource, which a file has only when it is needed.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::SaveError;
use super::codec::{Change, Purpose, ResourceCodec, tree};
use super::error::Problem;
use super::form::Form;
use super::rollback::Rollback;
use super::source::Source;
use super::value::{Node, Value};
use crate::World;
use crate::schedule::saved::{self, WrittenSchedule};
use crate::transfer::EventType;

pub(super) const SCHEDULES: &str = "harrow.schedules";
pub(super) const REMOVALS: &str = "harrow.removals";

/// Those that aren't local.
fn event_types(world: &World) -> impl Iterator<Item = EventType> {
    EventType::all(world).filter(|kind| {
        !matches!(world.schema().rollback(kind.id(), "event"), Some(Rollback::Local))
    })
}

/// Checks that a file would lose no unread event in silence.
pub(super) fn check_events(world: &World) -> Result<(), SaveError> {
    let is_unnamed = |kind: &EventType| world.schema().index_of(kind.id(), "event").is_none();
    for kind in event_types(world).filter(is_unnamed) {
        let reader = match kind.late_reader(world) {
            Some(name) if name.is_empty() => "an `EventCursor`".to_owned(),
            Some(name) => format!("the system `{name}`"),
            None => continue,
        };
        return Err(SaveError::UnreadEvents { event: kind.name(), reader });
    }
    Ok(())
}

/// Drops the events that a file is about to replace, whether or not it has any.
pub(super) fn clear_events(world: &mut World) {
    Vec::from_iter(event_types(world)).into_iter().for_each(|kind| kind.clear(world));
}

fn no_change() -> Result<Change, Problem> {
    Ok(Box::new(|_, _| {}))
}

/// The unread events of one type.
pub(super) struct EventCodec<E>(pub(super) Form, pub(super) PhantomData<fn() -> E>);

impl<E: Serialize + DeserializeOwned + Send + Sync + 'static> ResourceCodec for EventCodec<E> {
    fn tree(&self, world: &World, purpose: Purpose) -> Option<Result<Node, Problem>> {
        let (events, readers) = world.backlog::<E>();
        // What a peer has yet to read depends on its frame rate and on which systems it runs.
        (purpose != Purpose::NoFile && !events.is_empty()).then(|| {
            let trees = events.iter().map(|event| tree(event, &self.0, purpose));
            let events: Vec<Node> = trees.collect::<Result<_, _>>()?;
            Ok(Node::map([("events", Node::list(events)), ("readers", Node::of(&readers)?)]))
        })
    }

    fn read(&self, node: Option<&Node>, source: Source<'_>) -> Result<Change, Problem> {
        let Some(node) = node else { return no_change() };
        let field = |name: &str| match &node.value {
            Value::Map(fields) if fields.len() == 2 => {
                fields.iter().find(|(key, _)| key.as_step() == name).map(|(_, value)| value)
            }
            _ => None,
        };
        let (Some(Node { value: Value::List(events), .. }), Some(readers)) =
            (field("events"), field("readers"))
        else {
            let expected = "expected a list of `events` and a list of `readers`, and nothing else";
            return Err(Problem::new(expected).on_line(node.line));
        };
        let event = |(index, node)| {
            source.read(node).map_err(|problem| problem.inside(format_args!("events[{index}]")))
        };
        let events: Vec<E> = events.iter().enumerate().map(event).collect::<Result<_, _>>()?;
        let line = readers.line;
        let readers: Vec<(String, usize)> =
            readers.read(source.reading).map_err(|problem| problem.inside("readers"))?;
        if let Some((name, unread)) = readers.iter().find(|(_, unread)| *unread > events.len()) {
            let count = events.len();
            let why = format!("`{name}` has {unread} events to read, but there are only {count}");
            return Err(Problem::new(why).on_line(line).inside("readers"));
        }
        Ok(Box::new(|world, unwind| unwind.discard(world.set_backlog(events, readers))))
    }
}

/// The times of a world that has several schedules.
pub(super) struct ScheduleCodec;

impl ResourceCodec for ScheduleCodec {
    fn tree(&self, world: &World, _: Purpose) -> Option<Result<Node, Problem>> {
        saved::times(world).map(|written| Node::of(&written))
    }

    fn read(&self, node: Option<&Node>, source: Source<'_>) -> Result<Change, Problem> {
        let Some(node) = node else { return no_change() };
        let written: Vec<WrittenSchedule> = source.read(node)?;
        let mut timeless = (0..written.len()).filter(|index| written[*index].time.is_none());
        let (Some(shown), None) = (timeless.next(), timeless.next()) else {
            let why = "just one schedule must have no `time`, since that one has the file's";
            return Err(Problem::new(why).on_line(node.line));
        };
        Ok(Box::new(move |world, _| saved::set_times(world, written, shown)))
    }
}

/// The removals that systems have yet to read.
pub(super) struct RemovalCodec;

impl ResourceCodec for RemovalCodec {
    fn tree(&self, world: &World, _: Purpose) -> Option<Result<Node, Problem>> {
        let unread = saved::unread_removals(world);
        (!unread.is_empty()).then(|| Node::of(&unread))
    }

    fn read(&self, node: Option<&Node>, source: Source<'_>) -> Result<Change, Problem> {
        let Some(node) = node else { return no_change() };
        let unread = source.read(node)?;
        Ok(Box::new(|world, _| saved::set_unread_removals(world, unread)))
    }
}
