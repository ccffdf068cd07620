//! The errors that a system has returned. They wait for the next barrier, so that the handler gets them in the order
//! of the systems on any threads, and so that its panic cuts no system short.

#![forbid(unsafe_code)]

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::command::failure::AnyError;
use crate::{Entity, World};

/// Each with the entity that its function was called for.
pub type Returned = Vec<(Option<Entity>, AnyError)>;

#[derive(Clone, Default)]
pub struct Tray(Arc<Mutex<Returned>>);

impl Tray {
    fn lock(&self) -> MutexGuard<'_, Returned> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(&self, more: &mut Returned) {
        self.lock().append(more);
    }

    pub(super) fn deliver(&self, system: &str, world: &mut World) {
        let all = std::mem::take(&mut *self.lock());
        all.into_iter().for_each(|(entity, error)| world.fail_for(entity, system, None, error));
    }
}
