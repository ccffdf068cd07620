//! Snapshots in memory, and going back to one.

use std::any::{Any, TypeId};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::codec::Change;
use super::rollback::{Kept, Rollback};
use super::{SaveError, Schema};
use crate::base::Unwind;
use crate::component::ComponentInfo;
use crate::schedule::leftovers::Schedules;
use crate::snapshot::Image;
use crate::{Error, World};

/// All of one world that its next tick depends on, but for the locals of systems. It is cheap to clone.
/// The [`save`](super) module has an example.
#[derive(Clone)]
pub struct Snapshot {
    world: u64,
    seed: u64,
    schema: Schema,
    pub(super) image: Arc<Image>,
    kept: Arc<[Kept]>,
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("bytes", &Image::row_bytes(&[&self.image]))
            .finish_non_exhaustive()
    }
}

impl World {
    /// Checks that no commands wait in a schedule, since neither a snapshot nor a file can hold them.
    pub(super) fn check_commands(&self) -> Result<(), SaveError> {
        match self.resource().ok().and_then(Schedules::waiting) {
            Some(system) => Err(SaveError::CommandsWaiting { system: system.into_owned() }),
            None => Ok(()),
        }
    }

    /// Checks that the schema speaks of each resource that `matters`, and that none is out of the world.
    pub(super) fn check_resources(
        &self,
        matters: impl Fn(TypeId) -> bool,
    ) -> Result<(), SaveError> {
        let rollback = |id: TypeId| self.schema().rollback(id, "resource");
        if let Some(&(_, name)) = self
            .resources
            .lent
            .iter()
            .find(|(id, _): &&(TypeId, &str)| !matches!(rollback(*id), Some(Rollback::Local)))
        {
            return Err(SaveError::Lent { name });
        }
        let is_undeclared = |(id, _): &(TypeId, &str)| rollback(*id).is_none() && matters(*id);
        let Some((_, name)) = self.resources.types().find(is_undeclared) else { return Ok(()) };
        let event: Option<&str> = name
            .split_once("::queue::Events<")
            .and_then(|(_, rest): (&str, &str)| rest.strip_suffix('>'));
        let advice: &str = match event {
            Some(_) => "declare these events with `Type::event`, `events` or `local`",
            None => "declare this resource with `Type::resource`, `unsaved_resource` or `local`",
        };
        Err(SaveError::Undeclared { name: event.unwrap_or(name).to_owned(), advice })
    }

    /// Copies the world, between two ticks. While the last snapshot that was taken or restored still exists,
    /// the new one shares with it each column of each chunk that hasn't changed. A write through interior
    /// mutability is not seen as a change.
    ///
    /// # Errors
    /// If a component can't be cloned and isn't [derived](super::Type::derived), the [`Schema`] says nothing
    /// about a resource or a type of event, or commands [wait](crate::Schedule::flush) in a schedule.
    pub fn snapshot(&mut self) -> Result<Snapshot, SaveError> {
        let schema: Schema = self.schema().clone();
        self.check_commands()?;
        self.check_resources(|_: TypeId| true)?;
        let keep = |(_, rollback): (TypeId, &Rollback)| match rollback {
            Rollback::Kept(keep) => Some(keep(self)),
            _ => None,
        };
        let kept: Arc<[Kept]> = schema.rollbacks().filter_map(keep).collect();
        let remake = |info: &ComponentInfo| match schema.rollback(info.type_id?, "component")? {
            Rollback::Derived(remake, _) => Some(*remake),
            _ => None,
        };
        let image: Arc<Image> = self.store.image(&remake)?;
        Ok(Snapshot { world: self.id, seed: self.seed, schema, image, kept })
    }

    /// Takes the world back, or forward, to a snapshot of it: entities, the ids to come, the order of
    /// tables and rows, enable bits, relations, stable ids, resources, and what each system had not yet read
    /// of events, removals and changes. Commands that wait in a schedule are dropped.
    ///
    /// It rewrites only the resources, and the columns of chunks, that have changed since. Those count as changed, and as added
    /// too where entities came or went, so what runs behind a change filter must be safe to repeat. No
    /// observer is called, and no reader of removals is told. If a `Clone` panics, nothing has changed.
    ///
    /// # Errors
    /// If the snapshot is of another world, the schema says nothing about a resource, or memory runs out.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SaveError> {
        if snapshot.world != self.id {
            return Err(SaveError::ForeignSnapshot);
        }
        self.check_resources(|_: TypeId| true)?;
        let changes: Vec<Change> = snapshot
            .kept
            .iter()
            .filter_map(|prepare: &Kept| prepare(self, snapshot.image.time))
            .collect();
        let lift = |(_, rollback): (TypeId, &Rollback)| match rollback {
            Rollback::Derived(_, lift) => Some(lift(self, snapshot.image.time)),
            _ => None,
        };
        let lifted: Vec<Change> = snapshot.schema.rollbacks().filter_map(lift).collect();
        let outcome: std::thread::Result<Result<Unwind, Error>> =
            panic::catch_unwind(AssertUnwindSafe(|| self.store.restore(&snapshot.image)));
        let mut later: Unwind = Unwind::default();
        lifted.into_iter().for_each(|change: Change| change(self, &mut later));
        let mut unwind: Unwind =
            outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload))?;
        unwind.append(later);
        changes.into_iter().for_each(|change: Change| change(self, &mut unwind));
        self.seed = snapshot.seed;
        self.resource().into_iter().for_each(Schedules::void);
        unwind.resume();
        Ok(())
    }
}
