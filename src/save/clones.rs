//! Finds through serde the ids in a cloned component that its derive can't see.

use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ids::replacing;
use super::maps::Map;
use super::value::{Node, Reading};
use crate::Entity;

/// A value that holds an id which `map` would change is written and read again, with that id replaced.
pub(super) fn remap<T: Serialize + DeserializeOwned>(
    value: &mut T,
    map: &mut dyn FnMut(Entity) -> Entity,
) -> Result<(), String> {
    let moves = ids_in(value).into_iter().map(|id| (id, map(id)));
    let moves: Map<Entity, Entity> = moves.filter(|(old, new)| old != new).collect();
    if !moves.is_empty() {
        let replace = Rc::new(move |id| moves.get(&id).copied().unwrap_or(id));
        *value = replacing(replace, || Node::of(value))
            .and_then(|tree| tree.read(&Reading::default()))
            .map_err(|problem| problem.unwritable().to_string())?;
    }
    Ok(())
}

/// Those that serde reaches. It needn't reach the end of a value that no file could hold.
fn ids_in<T: Serialize>(value: &T) -> Vec<Entity> {
    let found: Rc<RefCell<Vec<Entity>>> = Rc::default();
    let list = Rc::clone(&found);
    let note = move |id| {
        list.borrow_mut().push(id);
        // It is the quickest to write.
        Entity::DANGLING
    };
    _ = replacing(Rc::new(note), || Node::of(value));
    found.take()
}
