//! Makes a tick's changes in a viewer's world, as one [`Update`].

use super::delta::{Delta, Edges};
use super::synced::Synced;
use crate::save::maps::Set;
use crate::transfer::{Graph, Side, Unwind, Update};
use crate::{Entity, Error, StableId, World};

/// `is_replicated` tells the host's entities from the viewer's own, whose edges are left alone. Only a lack
/// of memory can make it fail.
pub(super) fn apply(
    world: &mut World,
    Delta { new, gone, removed, written, edges, resources }: Delta,
    is_replicated: &dyn Fn(StableId) -> bool,
    synced: &Synced,
) -> Result<(), Error> {
    for (entity, id) in world.spawn_n(new.len(), |_| ())?.into_iter().zip(new) {
        world.set_stable_id(entity, id)?;
    }
    let is_theirs = |world: &World, other: Entity| {
        gone.binary_search(&other).is_ok() || world.stable_id(other).is_some_and(is_replicated)
    };
    let mut unwind = Unwind::default();
    let outcome = Update::run(world, |update| {
        for list in edges.iter().filter(|list| list.side == Side::Targets) {
            drop_edges(update, list, &is_theirs);
        }
        for (entity, id) in removed {
            if update.world().is_enabled_by_id(entity, id).is_ok() {
                update.remove(entity, id)?;
            }
        }
        update.despawn(&gone)?;
        resources.into_iter().for_each(|change| change(update.world(), &mut unwind));
        for (entity, id, enabled, value) in written {
            // The viewer may have despawned the entity with one of its own, or removed the component.
            if let Some(give) = value.filter(|_| update.world().contains(entity)) {
                let is_new = update.world().is_enabled_by_id(entity, id).is_err();
                give(update, entity)?;
                for required in synced.unsent.get(&id).into_iter().flatten().filter(|_| is_new) {
                    update.fill(entity, *required)?;
                }
            } else if update.world().is_enabled_by_id(entity, id).is_err() {
                continue;
            }
            update.world().set_enabled_by_id(entity, id, enabled)?;
        }
        write_edges(update, &edges)
    });
    unwind.resume();
    outcome
}

/// Removes the edges that a new list of targets lacks or replaces.
fn drop_edges(
    update: &mut Update<'_>,
    Edges { kind, entity, others, .. }: &Edges,
    is_theirs: &dyn Fn(&World, Entity) -> bool,
) {
    let (world, kept) = (&*update.world(), Set::from_iter(others));
    let is_replaced = kind.has_one_target() && !others.is_empty();
    let lost = Graph::of(world, *kind)
        .neighbours(*entity, Side::Targets)
        .filter(|old| !kept.contains(old) && (is_replaced || is_theirs(world, *old)));
    for target in Vec::from_iter(lost) {
        update.unrelate(*kind, *entity, target);
    }
}

fn write_edges(update: &mut Update<'_>, edges: &[Edges]) -> Result<(), Error> {
    for Edges { kind, entity, others, .. } in edges.iter().filter(|it| it.side == Side::Targets) {
        for other in others {
            if update.world().contains(*entity) && update.world().contains(*other) {
                update.relate(*kind, *entity, *other)?;
            }
        }
    }
    for Edges { kind, side, entity, others } in edges {
        update.reorder(*kind, *entity, *side, others);
    }
    Ok(())
}
