//! What a builder knows of its plugins, and what it is to do to the world.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::panic::Location;

use super::ScheduleError;
use super::roster::Roster;
use crate::World;
use crate::command::failure::AnyError;

type Run = Box<dyn FnOnce(&mut World) -> Option<AnyError> + Send>;

pub(super) struct Step {
    /// If it runs only once for each world, its type.
    pub(super) once: Option<TypeId>,
    pub(super) added_at: &'static Location<'static>,
    pub(super) run: Run,
}

#[derive(Default)]
pub(super) struct Plugins {
    /// The name of the one that is adding its parts just now.
    pub(super) current: Option<&'static str>,
    pub(super) added: Vec<TypeId>,
    pub(super) refusal: Option<ScheduleError>,
    /// Each with the plugin that added it.
    pub(super) steps: Vec<(Option<&'static str>, Step)>,
}

impl Plugins {
    pub(super) fn check(&mut self) -> Result<(), ScheduleError> {
        self.refusal.take().map_or(Ok(()), Err)
    }

    pub(super) fn prepare(self, world: &mut World) -> Result<(), ScheduleError> {
        // A loop may add one closure several times, so each earlier run excuses just one.
        let mut done = world.resource_or_default::<Roster>().setups.clone();
        for (plugin, Step { once, added_at, run }) in self.steps {
            let key = once.map(|id| (plugin, id));
            if let Some(index) = done.iter().position(|other| Some(*other) == key) {
                done.swap_remove(index);
            } else if let Some(error) = run(world) {
                return Err(ScheduleError::Setup { added_at, cause: error.to_string() });
            } else {
                world.resource_or_default::<Roster>().setups.extend(key);
            }
        }
        Ok(())
    }
}
