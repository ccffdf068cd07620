//! What can go wrong with a snapshot or a file, and where.

use std::path::PathBuf;
use std::{fmt, io};

use serde::de::{Expected, Unexpected};

use crate::{Entity, Error};

/// Why a snapshot, a save or a load failed. But for a desync, the world is as it was.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum SaveError {
    /// The world refused something, such as cloning a component or taking more memory.
    #[error(transparent)]
    World(#[from] Error),
    /// The world holds types that its schema says nothing about. The name lists them all.
    #[error("the world's schema says nothing about `{name}`; {advice}")]
    Undeclared { name: String, advice: &'static str },
    /// A name of a schema can't be used.
    #[error("the schema can't have the name {name:?}: {why}")]
    BadName { name: String, why: &'static str },
    /// No component of the schema has this name.
    #[error("the world's schema has no component named {name:?}")]
    NoSuchName { name: String },
    /// A file holds a type that the schema lacks.
    #[error(
        "{place}the {role} {name:?} is not in the world's schema; add it, or load with `skip_unknown`"
    )]
    UnknownType { place: Box<Place>, role: &'static str, name: String },
    /// What was to be read is damaged, wrong or ambiguous.
    #[error("{place}{problem}")]
    BadData { place: Box<Place>, problem: String },
    /// A value refused to be serialised, is nested too deeply, or would not load again.
    #[error("{place}it can't be written: {problem}")]
    Unwritable { place: Box<Place>, problem: String },
    /// The system failed to read or write a file.
    #[error("can't {action} {}: {cause}", path.display())]
    Io { action: &'static str, path: PathBuf, kind: io::ErrorKind, cause: String },
    /// The snapshot is of another world.
    #[error("this snapshot is of another world; use `to_binary` and `load` to copy a world")]
    ForeignSnapshot,
    /// A ring has no snapshot with this key.
    #[error("the ring has no snapshot {key}, only {held:?}; give it room for more")]
    NoSuchSnapshot { key: u64, held: Vec<u64> },
    /// A schedule holds commands, which a snapshot or a file can't.
    #[error(
        "commands of the system `{system}` are waiting; call `Schedule::flush` first or, in a system, run just after their sync point"
    )]
    CommandsWaiting { system: String },
    /// A file would lose events that a reader has yet to read.
    #[error(
        "{reader} has yet to read some events of `{event}`, which a file would lose; declare them with `Type::event`, or with `local` to leave them out"
    )]
    UnreadEvents { event: &'static str, reader: String },
    /// A resource is out of the world for now.
    #[error(
        "the resource `{name}` is lent out by `with_resource`; do this outside, or declare it `local`"
    )]
    Lent { name: &'static str },
    /// A tick gave another result after a rollback.
    #[error(
        "a tick gave another result when it was repeated, so it depends on something that a snapshot doesn't hold: {0}"
    )]
    Desync(Box<Difference>),
}

/// The message, since `unwrap` and a `?` in `main` print this form.
impl fmt::Debug for SaveError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Where something is in a file or a world, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The line of a JSON text, from 1.
    pub line: Option<usize>,
    /// The entity, by the id that it has there.
    pub entity: Option<Entity>,
    /// The name of the type, and the path in its value, such as `health.parts[2].left`.
    pub field: String,
}

/// Each part that is known, followed by a colon.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: [Option<String>; 3] = [
            self.line.map(|line: usize| format!("line {line}")),
            self.entity.map(|entity: Entity| format!("entity {entity}")),
            (!self.field.is_empty()).then(|| format!("`{}`", self.field)),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "{}: ", parts.join(", ")) }
    }
}

/// The first thing in which two worlds differ.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The entity, if it is about one, and the component or other part with the path in it.
    pub place: Place,
    /// What the first world has there, as JSON, or `nothing`.
    pub ours: String,
    /// What the second has.
    pub theirs: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}one world has {}, and the other {}", self.place, self.ours, self.theirs)
    }
}

/// Something wrong with a value. It learns its place on the way out.
#[derive(Debug)]
pub(crate) struct Problem(Box<(Place, String)>);

impl Problem {
    pub(crate) fn new(message: impl fmt::Display) -> Problem {
        Problem(Box::new((Place::default(), message.to_string())))
    }

    /// A line of 0 is none. The first that is given counts.
    pub(crate) fn on_line(mut self, line: usize) -> Problem {
        self.0.0.line = self.0.0.line.or((line > 0).then_some(line));
        self
    }

    pub(crate) fn of(mut self, entity: Entity) -> Problem {
        self.0.0.entity = Some(entity);
        self
    }

    /// It was inside a field, or an element such as `[3]`.
    pub(crate) fn inside(mut self, step: impl fmt::Display) -> Problem {
        let step: String = step.to_string();
        self.0.0.field = join_path(&step[..step.floor_char_boundary(256)], &self.0.0.field);
        self
    }

    /// Changes what is known of its place.
    pub(crate) fn moved(mut self, change: impl FnOnce(&mut Place)) -> Problem {
        change(&mut self.0.0);
        self
    }

    pub(crate) fn because(mut self, why: &str) -> Problem {
        self.0.1 = format!("{why}: {}", self.0.1);
        self
    }

    pub(crate) fn into_place(self) -> Box<Place> {
        Box::new(self.0.0)
    }

    pub(crate) fn unwritable(self) -> SaveError {
        let (place, problem): (Place, String) = *self.0;
        SaveError::Unwritable { place: Box::new(place), problem }
    }
}

pub(super) fn join_path(outer: &str, inner: &str) -> String {
    let dot: &str =
        if outer.is_empty() || inner.is_empty() || inner.starts_with('[') { "" } else { "." };
    format!("{outer}{dot}{inner}")
}

impl From<Problem> for SaveError {
    fn from(problem: Problem) -> SaveError {
        let (place, problem): (Place, String) = *problem.0;
        SaveError::BadData { place: Box::new(place), problem }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.0.0, self.0.1)
    }
}

impl std::error::Error for Problem {}

impl serde::ser::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Problem {
        Problem::new(message)
    }
}

impl serde::de::Error for Problem {
    fn custom<T: fmt::Display>(message: T) -> Problem {
        Problem::new(message)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Problem {
        let found = if found == Unexpected::Unit { Unexpected::Other("null") } else { found };
        Problem::new(format_args!("invalid type: {found}, expected {expected}"))
    }
}
