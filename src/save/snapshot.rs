//! Snapshots in memory, and going back to one.

use std::any::{Any, TypeId};
use std::fmt;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use super::codec::Change;
use super::rollback::{Kept, Rollback};
use super::{SaveError, Schema, undeclared};

use crate::schedule::saved;
use crate::storage::ComponentInfo;
use crate::transfer::{Image, ResourceType, Unwind};
use crate::{Error, World};

/// All of one world that its next tick depends on, but for the locals of systems. It is cheap to clone.
/// The [`save`](super) module has an example.
#[derive(Clone)]
pub struct Snapshot {
    world: u64,

    schema: Schema,
    pub(super) image: Image,
    kept: Arc<[Kept]>,
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("bytes", &Image::bytes([&self.image]))
            .finish_non_exhaustive()
    }
}

impl World {
    /// Checks that no commands wait in a schedule, since neither a snapshot nor a file can hold them.
    pub(super) fn check_commands(&self) -> Result<(), SaveError> {
        match saved::waiting_system(self) {
            Some(system) => Err(SaveError::CommandsWaiting { system }),
            None => Ok(()),
        }
    }

    /// Checks that no resource is out of the world, unless it is local.
    pub(super) fn check_loans(&self) -> Result<(), SaveError> {
        let is_local = |id| matches!(self.schema().rollback(id, "resource"), Some(Rollback::Local));
        match ResourceType::all(self).take_while(|it| it.is_lent).find(|it| !is_local(it.id)) {
            Some(ResourceType { name, .. }) => Err(SaveError::Lent { name }),
            None => Ok(()),
        }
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
        self.check_loans()?;
        undeclared::check_for_snapshot(self)?;
        let keep = |(_, rollback): (TypeId, &Rollback)| match rollback {
            Rollback::Kept(keep) => Some(keep(self)),
            _ => None,
        };
        let kept: Arc<[Kept]> = schema.rollbacks().filter_map(keep).collect();
        let is_derived = |info: &ComponentInfo| {
            let rollback = info.rust_type().and_then(|id| schema.rollback(id, "component"));
            matches!(rollback, Some(Rollback::Derived(_)))
        };
        let image = Image::take(self, is_derived)?;
        Ok(Snapshot { world: self.id(), schema, image, kept })
    }

    /// Takes the world back, or forward, to a snapshot of it: entities, the ids to come, the order of
    /// tables and rows, enable bits, relations, stable ids, resources, and what each system had not yet read
    /// of events, removals and changes. Commands that wait in a schedule are dropped.
    ///
    /// After it, `Added` and `Changed` give each system just what they gave it the first time. Systems in the
    /// presentation phase or later, and your own cursors, are not taken back. To them, all that the restore
    /// rewrote is changed: each resource, and each column of a chunk, that had changed since. A component is
    /// added only if the entity gained it by the restore, or so shortly before the snapshot that some system
    /// had not yet seen that.
    ///
    /// No observer is called, and no reader of removals is told. If a `Clone` panics, nothing has changed.
    ///
    /// # Errors
    /// If the snapshot is of another world, the schema says nothing about a resource, or memory runs out.
    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<(), SaveError> {
        if snapshot.world != self.id() {
            return Err(SaveError::ForeignSnapshot);
        }
        self.check_loans()?;
        undeclared::check_for_snapshot(self)?;
        let changes: Vec<Change> = snapshot
            .kept
            .iter()
            .filter_map(|prepare: &Kept| prepare(self, snapshot.image.time()))
            .collect();
        let lift = |(_, rollback): (TypeId, &Rollback)| match rollback {
            Rollback::Derived(lift) => Some(lift(self, snapshot.image.time())),
            _ => None,
        };
        let lifted: Vec<Change> = snapshot.schema.rollbacks().filter_map(lift).collect();
        let outcome: std::thread::Result<Result<Unwind, Error>> =
            panic::catch_unwind(AssertUnwindSafe(|| snapshot.image.restore(self)));
        let mut later: Unwind = Unwind::default();
        lifted.into_iter().for_each(|change: Change| change(self, &mut later));
        let mut unwind: Unwind =
            outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload))?;
        unwind.append(later);
        changes.into_iter().for_each(|change: Change| change(self, &mut unwind));

        saved::drop_commands(self);
        unwind.resume();
        Ok(())
    }
}
