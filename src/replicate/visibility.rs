//! What is hidden from whom.

use std::any::{TypeId, type_name};
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::command::Target;
use crate::save::Schema;
use crate::save::schema::Entry;
use crate::{Commands, Component, Entity, Error, World};

/// Some viewers, by the names that they were [invited](super::Host::invite) with. They need not have joined.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audience {
    /// Whether it is everyone but those named.
    all_but: bool,
    names: BTreeSet<String>,
}

impl Audience {
    /// Every viewer, now and later.
    pub fn all() -> Audience {
        Audience { all_but: true, names: BTreeSet::new() }
    }

    /// Just these.
    pub fn of<N: Into<String>>(names: impl IntoIterator<Item = N>) -> Audience {
        Audience { all_but: false, names: names.into_iter().map(N::into).collect() }
    }

    /// Every viewer but these.
    pub fn all_but<N: Into<String>>(names: impl IntoIterator<Item = N>) -> Audience {
        Audience { all_but: true, ..Audience::of(names) }
    }

    /// Whether it has a viewer.
    pub fn contains(&self, viewer: &str) -> bool {
        self.all_but != self.names.contains(viewer)
    }

    /// Puts the viewers of `other` in, or takes them out.
    fn set(&mut self, other: &Audience, inside: bool) {
        let all_but: bool = if other.all_but { inside } else { self.all_but };
        let has = |name: &str| if other.contains(name) { inside } else { self.contains(name) };
        let names = self.names.union(&other.names).filter(|name: &&String| has(name) != all_but);
        *self = Audience { all_but, names: names.cloned().collect() };
    }
}

/// The component that says from whom an entity or its components are hidden. It is saved, cloned and rolled
/// back like any other, and never sent. [`World::hide`] and its kin change it.
///
/// Spawn an entity with [`Hidden::from`], and no tick can show it by mistake. It counts even while disabled.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden {
    pub(super) entity: Audience,
    /// By their names in the schema.
    pub(super) components: BTreeMap<String, Audience>,
}

/// The whole entity is hidden from these viewers.
impl From<Audience> for Hidden {
    fn from(entity: Audience) -> Hidden {
        Hidden { entity, components: BTreeMap::new() }
    }
}

impl Hidden {
    /// Those from whom the whole entity is hidden.
    pub fn entity(&self) -> &Audience {
        &self.entity
    }

    /// Whether it hides the same from both.
    pub(super) fn treats_alike(&self, a: &str, b: &str) -> bool {
        self.components
            .values()
            .chain([&self.entity])
            .all(|audience: &Audience| audience.contains(a) == audience.contains(b))
    }
}

/// To a viewer, hiding is a removal and revealing an addition. What is hidden from it is never encoded for it.
impl World {
    /// Hides an entity, with its instances, from some more viewers. To hide one instance of a
    /// multi-component, give its id.
    ///
    /// Its children stay in view, without their parent and so without its transform, and a reference to it is dead for those viewers until
    /// it is revealed. The [`replicate`](super) module has an example.
    ///
    /// # Errors
    /// If the entity is dead, or memory runs out.
    pub fn hide(&mut self, entity: Entity, from: Audience) -> Result<(), Error> {
        self.change_hidden(entity, |hidden: &mut Hidden| hidden.entity.set(&from, true))
    }

    /// Undoes [`hide`](Self::hide) for some viewers.
    ///
    /// # Errors
    /// If the entity is dead, or memory runs out.
    pub fn reveal(&mut self, entity: Entity, to: Audience) -> Result<(), Error> {
        self.change_hidden(entity, |hidden: &mut Hidden| hidden.entity.set(&to, false))
    }

    /// Hides an entity's `T`, and all its instances of `T`, from some more viewers. It need not have one yet.
    ///
    /// # Errors
    /// If the schema has no name for `T`, the entity is dead, or memory runs out.
    pub fn hide_component<T: Component>(
        &mut self,
        entity: Entity,
        from: Audience,
    ) -> Result<(), Error> {
        self.change_hidden_component::<T>(entity, &from, true)
    }

    /// Undoes [`hide_component`](Self::hide_component) for some viewers.
    ///
    /// # Errors
    /// As for that.
    pub fn reveal_component<T: Component>(
        &mut self,
        entity: Entity,
        to: Audience,
    ) -> Result<(), Error> {
        self.change_hidden_component::<T>(entity, &to, false)
    }

    fn change_hidden_component<T: Component>(
        &mut self,
        entity: Entity,
        audience: &Audience,
        hide: bool,
    ) -> Result<(), Error> {
        let schema: Schema = self.schema().clone();
        let index: Option<usize> = schema.index_of(TypeId::of::<T>(), "component");
        let name: &str =
            &schema.entries()[index.ok_or(Error::Unnamed { component: type_name::<T>() })?].name;
        self.change_hidden(entity, |hidden: &mut Hidden| {
            let is_it = |other: &String, _: &mut Audience| {
                schema.named(other).is_some_and(|entry: &Entry| entry.name == name)
            };
            let mut own: Audience = Audience::default();
            hidden
                .components
                .extract_if(.., is_it)
                .for_each(|(_, old): (String, Audience)| own.set(&old, true));
            own.set(audience, hide);
            if own != Audience::default() {
                hidden.components.insert(name.to_owned(), own);
            }
        })
    }

    fn change_hidden(
        &mut self,
        entity: Entity,
        change: impl FnOnce(&mut Hidden),
    ) -> Result<(), Error> {
        self.store.locate(entity)?;
        let old: Option<&Hidden> = self.get::<Hidden>(entity).ok();
        let mut hidden: Hidden = old.cloned().unwrap_or_default();
        change(&mut hidden);
        match (old, hidden == Hidden::default()) {
            (None, true) => Ok(()),
            (Some(_), true) => self.remove::<Hidden>(entity).map(drop),
            (_, false) => Ok(self.insert(entity, hidden)?),
        }
    }
}

impl Commands<'_> {
    /// Hides the target from some more viewers.
    pub fn hide(&mut self, target: impl Target, from: Audience) {
        self.each(
            || "hide",
            target,
            move |world: &mut World, entity: Entity| world.hide(entity, from.clone()),
        );
    }

    /// Reveals the target to some viewers.
    pub fn reveal(&mut self, target: impl Target, to: Audience) {
        self.each(
            || "reveal",
            target,
            move |world: &mut World, entity: Entity| world.reveal(entity, to.clone()),
        );
    }

    /// Hides the target's `T` from some more viewers.
    pub fn hide_component<T: Component>(&mut self, target: impl Target, from: Audience) {
        self.each(
            || "hide_component",
            target,
            move |world: &mut World, entity: Entity| {
                world.hide_component::<T>(entity, from.clone())
            },
        );
    }

    /// Reveals the target's `T` to some viewers.
    pub fn reveal_component<T: Component>(&mut self, target: impl Target, to: Audience) {
        self.each(
            || "reveal_component",
            target,
            move |world: &mut World, entity: Entity| {
                world.reveal_component::<T>(entity, to.clone())
            },
        );
    }
}
