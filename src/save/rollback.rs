//! How each declared type goes into a snapshot, and comes back.

use super::codec::{Change, replace_resource};
use crate::storage::{Table, Version};
use crate::transfer::{Unread, Unwind};
use crate::{Entity, Mutable, World};

/// Prepares the change back to what something was at a time, unless it is still that.
pub(super) type Kept = Box<dyn Fn(&World, Version) -> Option<Change> + Send + Sync>;

/// What a snapshot does about a type that the store can't see to alone.
#[derive(Clone, Copy)]
pub(super) enum Rollback {
    Local,
    Kept(fn(&World) -> Kept),
    /// A component that may not be `Clone`. This takes the values out of the chunks whose rows have
    /// changed since a time, and gives the change that hands them back.
    Derived(fn(&mut World, Version) -> Change),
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
            let old = Unread::<E>::of(world);
            Box::new(move |world: &World, _: Version| {
                let rewind = old.rewind(world);
                Some(Box::new(|world: &mut World, unwind: &mut Unwind| {
                    unwind.discard(rewind(world))
                }))
            })
        })
    }

    pub(super) fn derived<T: Mutable + Default>() -> Rollback {
        Rollback::Derived(|world: &mut World, since: Version| {
            let mut lifted: Vec<(Entity, T)> = Vec::new();
            let id = world.register::<T>();
            if world.component_info(id).is_ok_and(|info| !info.can_clone()) {
                let chunks =
                    world.tables().filter(|table| table.has::<T>()).flat_map(Table::chunks);
                let moved = chunks.filter(|chunk| chunk.rows_changed(since));
                for entity in Vec::from_iter(moved.flat_map(|chunk| chunk.entities()).copied()) {
                    let mut value = world.get_mut::<T>(entity).expect("it has one");
                    lifted.push((entity, std::mem::take(&mut *value)));
                }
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
