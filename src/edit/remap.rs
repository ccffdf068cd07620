//! Replaces the ids inside a component. It marks nothing, unless that is shared.

use super::{Put, Store};
use crate::base::Error;
use crate::component::Component;
use crate::component::RawLayout;
use crate::id::{ComponentId, Entity};

pub(crate) type Remap = Box<
    dyn Fn(&mut Store, Entity, &mut dyn FnMut(Entity) -> Entity) -> Result<(), Error> + Send + Sync,
>;

/// The work of a [`Remap`], with `edit` to replace the ids.
pub(crate) fn edit_ids<T: Component>(
    store: &mut Store,
    entity: Entity,
    edit: impl FnOnce(&mut T),
) -> Result<(), Error> {
    let row = store.find(entity)?;
    let cell = row.cell(row.table.require::<T>(entity)?);
    // SAFETY: the row is live in a column of `T`, and the store is borrowed mutably.
    let other = unsafe { T::Layout::edit(cell.ptrs::<T>(), edit) };
    other.map_or(Ok(()), |value| Ok(store.insert(entity, value, Put::Set)?))
}

impl Store {
    /// Replaces those that the component's derive finds.
    pub(super) fn remap(
        &mut self,
        entity: Entity,
        id: ComponentId,
        map: &mut dyn FnMut(Entity) -> Entity,
    ) -> Result<(), Error> {
        let (row, column) = self.require(entity, id)?;
        let erased = row.table.info(column).erased.as_ref();
        // SAFETY: the row is live in that column, and the store is borrowed mutably.
        let other = erased.and_then(|erased| unsafe { erased.remap(row.cell(column), map) });
        other.map_or(Ok(()), |value| self.insert_staged(entity, id, value, Put::Set))
    }
}
