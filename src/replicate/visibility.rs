//! Hiding and revealing.

use std::any::{TypeId, type_name};

use super::{Audience, Hidden};
use crate::command::Subject;
use crate::save::Schema;
use crate::save::schema::Entry;
use crate::{Commands, Component, Entity, Error, World};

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
        let name: &str = &schema.entries()
            [index.ok_or(Error::Unnamed { component: type_name::<T>().into() })?]
        .name;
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
        self.row(entity)?;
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
    /// Hides the subject from some more viewers.
    pub fn hide(&mut self, subject: impl Subject, from: Audience) {
        self.change("hide", subject, move |world: &mut World, entity: Entity| {
            world.hide(entity, from.clone())
        });
    }

    /// Reveals the subject to some viewers.
    pub fn reveal(&mut self, subject: impl Subject, to: Audience) {
        self.change("reveal", subject, move |world: &mut World, entity: Entity| {
            world.reveal(entity, to.clone())
        });
    }

    /// Hides the subject's `T` from some more viewers.
    pub fn hide_component<T: Component>(&mut self, subject: impl Subject, from: Audience) {
        self.change("hide_component", subject, move |world: &mut World, entity: Entity| {
            world.hide_component::<T>(entity, from.clone())
        });
    }

    /// Reveals the subject's `T` to some viewers.
    pub fn reveal_component<T: Component>(&mut self, subject: impl Subject, to: Audience) {
        self.change("reveal_component", subject, move |world: &mut World, entity: Entity| {
            world.reveal_component::<T>(entity, to.clone())
        });
    }
}
