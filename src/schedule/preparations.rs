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
    pub(super) closure: TypeId,
    pub(super) added_at: &'static Location<'static>,
    pub(super) run: Run,
}

/// A resource for a world that has none of its type.
struct Offer {
    type_id: TypeId,
    /// How many plugins it was added through.
    depth: usize,
    insert: Box<dyn FnOnce(&mut World) + Send>,
}

#[derive(Default)]
pub(super) struct Plugins {
    /// The names of those that are adding their parts just now, the innermost last.
    pub(super) open: Vec<&'static str>,
    offers: Vec<Offer>,
    pub(super) added: Vec<TypeId>,
    pub(super) refusal: Option<ScheduleError>,
    /// Each with the plugin that added it.
    pub(super) steps: Vec<(Option<&'static str>, Step)>,
}

impl Plugins {
    pub(super) fn check(&mut self) -> Result<(), ScheduleError> {
        self.refusal.take().map_or(Ok(()), Err)
    }

    pub(super) fn current(&self) -> Option<&'static str> {
        self.open.last().copied()
    }

    /// Whoever adds a plugin overrides it. Of equals, the last counts.
    pub(super) fn offer<T: Send + Sync + 'static>(&mut self, value: T) {
        let (type_id, depth) = (TypeId::of::<T>(), self.open.len());
        if self.offers.iter().all(|old| old.type_id != type_id || old.depth >= depth) {
            let insert = Box::new(|world: &mut World| {
                if world.resource::<T>().is_err() {
                    world.insert_resource(value);
                }
            });
            self.offers.retain(|old| old.type_id != type_id);
            self.offers.push(Offer { type_id, depth, insert });
        }
    }

    pub(super) fn prepare(self, world: &mut World) -> Result<(), ScheduleError> {
        self.offers.into_iter().for_each(|offer| (offer.insert)(world));
        let done = world.resource_or_default::<Roster>().setups.clone();
        for (plugin, Step { closure, added_at, run }) in self.steps {
            if !done.contains(&(plugin, closure)) {
                if let Some(error) = run(world) {
                    return Err(ScheduleError::Setup { added_at, cause: error.to_string() });
                }
                world.resource_or_default::<Roster>().setups.push((plugin, closure));
            }
        }
        Ok(())
    }
}
