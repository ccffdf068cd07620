//! The words in which a later module is told of structural changes.

use std::any::TypeId;

use crate::component::ComponentInfo;
use crate::{ComponentId, Entity};

/// What an observer waits for. [`World::observe_relation`](crate::World::observe_relation)
/// says what each means for an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum On {
    /// An entity has just gained the component, by a spawn or an insert.
    Add,
    /// A spawn, an insert or a `set` has just given it a value. A write in place doesn't count.
    Set,
    /// An entity is about to lose it, by a removal or a despawn.
    Remove,
    /// An entity that has it is about to be despawned.
    Despawn,
}

/// What comes or goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Observed {
    Component(ComponentId),
    Relation(TypeId),
}

/// Tells the hooks of one change, as `Hooks::notify` does.
pub(crate) type Notify<'a> = &'a mut dyn FnMut(On, Observed, (Entity, Entity));

/// Picks some of an entity's components.
pub(crate) type Chosen<'a> = &'a dyn Fn(&ComponentInfo) -> bool;
