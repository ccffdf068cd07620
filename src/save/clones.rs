//! Finds through serde the ids in a cloned component that its derive can't see.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ids::{Replace, replacing};
use super::maps::Map;
use super::value::{Node, Reading};
use crate::Entity;

/// A value that holds an id which `map` would change is written and read again, with that id replaced.
pub(super) fn remap<T: Serialize + DeserializeOwned>(
    value: &mut T,
    map: &mut dyn FnMut(Entity) -> Entity,
) -> Result<(), String> {
    if let Some(replace) = replacement(&|| _ = Node::of(value), map) {
        *value = replacing(replace, || Node::of(value))
            .and_then(|tree| tree.read(&Reading::default()))
            .map_err(|problem| problem.unwritable().to_string())?;
    }
    Ok(())
}

/// What `map` does to the ids that `write` serialises, if anything. It is one copy for all types.
fn replacement(write: &dyn Fn(), map: &mut dyn FnMut(Entity) -> Entity) -> Option<Replace> {
    let moves = ids_in(write).into_iter().map(|id| (id, map(id)));
    let moves: Map<Entity, Entity> = moves.filter(|(old, new)| old != new).collect();
    (!moves.is_empty()).then(|| Rc::new(move |id| moves.get(&id).copied().unwrap_or(id)) as Replace)
}

/// Those that serde reaches. It needn't reach the end of a value that no file could hold.
fn ids_in(write: &dyn Fn()) -> Vec<Entity> {
    let found: Rc<RefCell<Vec<Entity>>> = Rc::default();
    let list = Rc::clone(&found);
    let note = move |id| {
        list.borrow_mut().push(id);
        // It is the quickest to write.
        Entity::DANGLING
    };
    replacing(Rc::new(note), write);
    found.take()
}
