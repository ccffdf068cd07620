//! How each declared type goes into a snapshot, and comes back.

use super::codec::{Change, defaults, replace_resource};
use crate::base::Unwind;
use crate::command::unread::Unread;
use crate::entity::Version;
use crate::query::{IncludeDisabled, RowsChanged};
use crate::snapshot::Remake;
use crate::{Entity, Mut, Mutable, World};

/// Prepares the change back to what something was at a time, unless it is still that.
pub(super) type Kept = Box<dyn Fn(&World, Version) -> Option<Change> + Send + Sync>;

/// What a snapshot does about a type that the store can't see to alone.
#[derive(Clone, Copy)]
pub(super) enum Rollback {
    Local,
    Kept(fn(&World) -> Kept),
    /// A component that may not be `Clone`. The second takes the values out of the chunks whose rows have
    /// changed since a time, and gives the change that hands them back.
    Derived(Remake, fn(&mut World, Version) -> Change),
}

impl Rollback {
    pub(super) fn resource<T: Clone + Send + Sync + 'static>() -> Rollback {
        Rollback::Kept(|world: &World| {
            let old: Option<T> = world.resource::<T>().ok().cloned();
            Box::new(move |world: &World, time: Version| {
                let is_same: bool = world.resource::<T>().is_ok() == old.is_some()
                    && !world.resource_changed::<T>(time);
                (!is_same).then(|| replace_resource(old.clone()))
            })
        })
    }

    pub(super) fn events<E: Clone + Send + Sync + 'static>() -> Rollback {
        Rollback::Kept(|world: &World| {
            let old: Unread<E> = world.resource().map(Unread::of).unwrap_or_default();
            Box::new(move |world: &World, _: Version| {
                let rewind = old.rewind(world.resource().ok());
                Some(Box::new(|world: &mut World, unwind: &mut Unwind| {
                    unwind.discard(rewind(world.events_mut::<E>()))
                }))
            })
        })
    }

    pub(super) fn derived<T: Mutable + Default>() -> Rollback {
        Rollback::Derived(defaults::<T>, |world: &mut World, since: Version| {
            let mut lifted: Vec<(Entity, T)> = Vec::new();
            if !world.store.components.register::<T>().can_clone() {
                let moved = world
                    .query::<(Entity, IncludeDisabled<&mut T>)>()
                    .filter::<RowsChanged>()
                    .after(since);
                lifted.extend(moved.iter().map(|(entity, mut value): (Entity, Mut<'_, T>)| {
                    (entity, std::mem::take(&mut *value))
                }));
            }
            Box::new(|world: &mut World, unwind: &mut Unwind| {
                for (entity, mut value) in lifted {
                    if let Ok(mut own) = world.get_mut::<T>(entity) {
                        std::mem::swap(&mut *own, &mut value);
                    }
                    unwind.discard(value);
                }
            })
        })
    }
}
