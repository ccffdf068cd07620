//! A value on the wire: a list of the entities that it refers to, and then its bytes, which have only places in that
//! list. So the bytes are the same for every viewer, and a hidden entity is a gap in the list. A request lists stable ids.

use std::cell::RefCell;
use std::rc::Rc;

use crate::save::allowance;
use crate::save::error::Problem;
use crate::save::ids::replacing;
use crate::save::wire::{Input, Put};
use crate::{Entity, StableId};

/// Runs `write`, which serialises a value, and returns the entities in that.
pub(super) fn referring(
    write: impl FnOnce() -> Result<(), Problem>,
) -> Result<Vec<Entity>, Problem> {
    let found: Rc<RefCell<Vec<Entity>>> = Rc::default();
    let list: Rc<RefCell<Vec<Entity>>> = Rc::clone(&found);
    let place = move |entity: Entity| -> Entity {
        list.borrow_mut().push(entity);
        Entity::from_bits(1 << 32 | (list.borrow().len() as u64 - 1)).expect("it has a generation")
    };
    replacing(Rc::new(place), write).map(|()| found.take())
}

/// Runs `read`, which deserialises a value that has these entities.
pub(super) fn resolving<T>(entities: Vec<Entity>, read: impl FnOnce() -> T) -> T {
    replacing(
        Rc::new(move |place: Entity| {
            entities.get(place.index() as usize).copied().unwrap_or(Entity::DANGLING)
        }),
        read,
    )
}

fn put_id(id: StableId, out: &mut Vec<u8>) {
    out.extend(id.to_bits().to_le_bytes());
}

pub(super) fn take_id(input: &mut Input<'_>) -> Result<StableId, Problem> {
    Ok(StableId::from_bits(u128::from_le_bytes(input.array()?)))
}

pub(super) fn put_references(
    ids: impl ExactSizeIterator<Item = Option<StableId>>,
    out: &mut Vec<u8>,
) {
    out.count(ids.len());
    for id in ids {
        out.push(id.is_some().into());
        id.into_iter().for_each(|id: StableId| put_id(id, out));
    }
}

/// A gap, and an id that `find` doesn't know, are dead.
pub(super) fn take_references(
    input: &mut Input<'_>,
    find: impl Fn(StableId) -> Option<Entity>,
) -> Result<Vec<Entity>, Problem> {
    allowance::borrow(size_of::<Entity>().saturating_mul({ *input }.count(1, "references")?))?;
    input.list("references", |input: &mut Input<'_>| match input.byte()? {
        0 => Ok(Entity::DANGLING),
        _ => Ok(find(take_id(input)?).unwrap_or(Entity::DANGLING)),
    })
}
