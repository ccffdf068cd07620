//! Finds through serde the ids in a cloned component that its derive can't see.

use std::any::type_name;
use std::cell::RefCell;
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::ids::replacing;
use super::value::{Node, Reading};
use crate::base::Map;
use crate::edit::{Store, edit_ids};
use crate::{Component, Entity, Error};

/// As the derive's own remap. A value that then still holds an id which `map` would change is written
/// and read again, with that id replaced.
pub(super) fn remap<T: Component + Serialize + DeserializeOwned>(
    store: &mut Store,
    entity: Entity,
    map: &mut dyn FnMut(Entity) -> Entity,
) -> Result<(), Error> {
    let mut outcome = Ok(());
    edit_ids(store, entity, |value: &mut T| {
        if value.map_ids(map) {
            return;
        }
        let moves = ids_in(value).into_iter().map(|id| (id, map(id)));
        let moves: Map<Entity, Entity> = moves.filter(|(old, new)| old != new).collect();
        if !moves.is_empty() {
            let replace = Rc::new(move |id| moves.get(&id).copied().unwrap_or(id));
            outcome = replacing(replace, || Node::of(value))
                .and_then(|tree| tree.read(&Reading::default()))
                .map(|remapped| *value = remapped);
        }
    })?;
    outcome.map_err(|problem| Error::NotRemapped {
        component: type_name::<T>(),
        cause: problem.unwritable().to_string(),
    })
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
