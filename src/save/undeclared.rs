//! Finds all the types of a world that its schema says nothing about, for one error.

use super::SaveError;
use crate::World;
use crate::storage::ComponentInfo;
use crate::transfer::{EventType, Graph, ResourceType};

/// A type's name, and how to declare it.
type Lack<'w> = (&'w str, &'static str);

const COMPONENT: &str =
    "declare this component with `Type::component`, `Type::derived` or `unsaved`";
const RELATION: &str = "declare this relation with `Type::relation` or `unsaved`";
const RESOURCE: &str = "declare this resource with `Type::resource`, `unsaved_resource` or `local`";
const EVENT: &str = "declare these events with `Type::event`, `events` or `local`";
const SEVERAL: &str = "declare each component with `Type::component`, each relation with `Type::relation`, each \
    resource with `Type::resource` and each event with `Type::event`, or leave it out with `unsaved` or `local`";

fn resources(world: &World) -> impl Iterator<Item = Lack<'_>> {
    let lacking =
        ResourceType::all(world).filter(|it| world.schema().rollback(it.id, "resource").is_none());
    lacking.map(|it| (it.name, RESOURCE))
}

fn refuse<'w>(all: impl Iterator<Item = Lack<'w>>) -> Result<(), SaveError> {
    let (names, advice): (Vec<&str>, Vec<&'static str>) = all.unzip();
    match advice[..] {
        [] => Ok(()),
        [advice] => Err(SaveError::Undeclared { name: names.concat(), advice }),
        _ => Err(SaveError::Undeclared { name: names.join("`, `"), advice: SEVERAL }),
    }
}

pub(super) fn check_for_file(world: &World) -> Result<(), SaveError> {
    let schema = world.schema();
    let is_lacking = |info: &&ComponentInfo| {
        schema.index_of_component(info).is_none()
            && !schema.is_unsaved(info.rust_type())
            && world.tables().any(|table| table.column_by_id(info.id()).is_some())
    };
    let components = world.components().filter(is_lacking).map(|info| (info.name(), COMPONENT));
    let kinds = Graph::all(world).map(|graph| graph.kind()).filter(|kind| {
        schema.index_of(kind.id(), "relation").is_none() && !schema.is_unsaved(Some(kind.id()))
    });
    refuse(components.chain(kinds.map(|kind| (kind.name(), RELATION))).chain(resources(world)))
}

pub(super) fn check_for_snapshot(world: &World) -> Result<(), SaveError> {
    let events =
        EventType::all(world).filter(|it| world.schema().rollback(it.id(), "event").is_none());
    refuse(resources(world).chain(events.map(|it| (it.name(), EVENT))))
}
