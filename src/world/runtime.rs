//! Components by their ids, for editors and scripts that don't know the types.

use std::borrow::Cow;

use bytemuck::Pod;

use crate::component::{Abilities, ComponentInfo};
use crate::edit::{Put, Store};
use crate::table::Table;
use crate::{Component, ComponentId, Entity, Error, World};

fn only(component: ComponentId) -> impl Fn(&ComponentInfo) -> bool {
    move |info: &ComponentInfo| info.id() == component
}

/// Each of these that takes a [`ComponentId`] gives an error if this world has no such id.
impl World {
    /// Registers a component that is only bytes. Its default is zeros. The same name and layout give
    /// the same id again.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let mana = world.register_runtime("mana", 4, 4)?;
    /// let wizard = world.spawn_defaults(&[mana], 1)?[0];
    /// world.insert_bytes(wizard, mana, &9_u32.to_ne_bytes())?;
    /// assert_eq!(*world.get_bytes(wizard, mana)?, 9_u32.to_ne_bytes());
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the alignment is not a power of two up to 2 MiB, the size is not a multiple of it, or the
    /// name is that of a Rust type or of another layout.
    pub fn register_runtime(
        &mut self,
        name: &str,
        size: usize,
        align: usize,
    ) -> Result<ComponentId, Error> {
        self.store.components.register_runtime(name, size, align)
    }

    /// Registers `T` as a component that can be cloned. Only a generic type needs this, such as `Vec`
    /// or an array: `#[derive(Component)]` sees the traits of any other.
    pub fn register_clone<T: Component + Clone>(&mut self) -> ComponentId {
        self.store.components.teach(Abilities::<T>::none().with_clone()).id()
    }

    /// As [`register_clone`](Self::register_clone), for its default.
    pub fn register_default<T: Component + Default>(&mut self) -> ComponentId {
        self.store.components.teach(Abilities::<T>::none().with_default()).id()
    }

    /// As [`register_clone`](Self::register_clone), for its use as bytes.
    pub fn register_pod<T: Component + Pod>(&mut self) -> ComponentId {
        self.store.components.teach(Abilities::<T>::none().with_pod()).id()
    }

    /// The first component that was registered with this [name](ComponentInfo::name).
    pub fn component_named(&self, name: &str) -> Option<&ComponentInfo> {
        self.store.components.named(name)
    }

    /// The entity's components, disabled ones too, in the order of their ids.
    ///
    /// # Errors
    /// If the entity is dead.
    pub fn components_of(
        &self,
        entity: Entity,
    ) -> Result<impl ExactSizeIterator<Item = &ComponentInfo>, Error> {
        self.store.table_of(entity).map(Table::components)
    }

    /// All the other components that one [requires](Component), however indirectly.
    ///
    /// # Errors
    /// If this world has no such component.
    pub fn required_by(&self, component: ComponentId) -> Result<Vec<&ComponentInfo>, Error> {
        let all = self.store.components.required_by(vec![self.component_info(component)?.id()]);
        Ok(all.into_iter().map(|info| &**info).collect())
    }

    /// Makes `count` entities that have the default of each component, and returns their ids. If a
    /// `Default` panics, some of them may stay, each whole.
    ///
    /// # Errors
    /// If a component has no default or is listed twice, or memory or ids run out. Then none is made.
    pub fn spawn_defaults(
        &mut self,
        components: &[ComponentId],
        count: usize,
    ) -> Result<Vec<Entity>, Error> {
        self.spawning_all(|store: &mut Store| store.spawn_defaults(components, count))
    }

    /// The bytes of the entity's component. They are borrowed unless it is split.
    ///
    /// # Errors
    /// If the entity is dead or lacks it, or it is not [`Pod`](ComponentInfo::is_pod).
    pub fn get_bytes(
        &self,
        entity: Entity,
        component: ComponentId,
    ) -> Result<Cow<'_, [u8]>, Error> {
        self.store.get_bytes(entity, component)
    }

    /// As [`insert`](Self::insert), from the bytes of one value, which need no alignment.
    ///
    /// # Errors
    /// If the entity is dead, the component is not [`Pod`](ComponentInfo::is_pod) or has another
    /// size, or memory runs out.
    pub fn insert_bytes(
        &mut self,
        entity: Entity,
        component: ComponentId,
        bytes: &[u8],
    ) -> Result<(), Error> {
        self.inserting(entity, &only(component), |store: &mut Store| {
            store.insert_bytes(entity, component, bytes, Put::Insert)
        })
    }

    /// As [`set`](Self::set), from the bytes of one value.
    ///
    /// # Errors
    /// As for [`insert_bytes`](Self::insert_bytes), or if the entity lacks the component.
    pub fn set_bytes(
        &mut self,
        entity: Entity,
        component: ComponentId,
        bytes: &[u8],
    ) -> Result<(), Error> {
        self.store.require(entity, component)?;
        self.inserting(entity, &only(component), |store: &mut Store| {
            store.insert_bytes(entity, component, bytes, Put::Set)
        })
    }

    /// One [field](ComponentInfo::fields) of the entity's component, for people.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let (size, card) = (world.register::<glam::Vec2>(), world.spawn(glam::Vec2::ONE));
    /// world.set_field(card, size, ".y", "2.5")?;
    /// assert_eq!(world.get_field(card, size, ".y")?, "2.5");
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is dead or lacks the component, or that has no such field.
    #[cfg(feature = "inspect")]
    pub fn get_field(
        &self,
        entity: Entity,
        component: ComponentId,
        field: &str,
    ) -> Result<String, Error> {
        self.store.get_field(entity, component, field)
    }

    /// Writes one field in place, from such text as [`get_field`](Self::get_field) gives. As with `get_mut`, that
    /// counts as a change, and calls no observer.
    ///
    /// # Errors
    /// As for that, or if the text is no value of the field, or the component is shared.
    #[cfg(feature = "inspect")]
    pub fn set_field(
        &mut self,
        entity: Entity,
        component: ComponentId,
        field: &str,
        text: &str,
    ) -> Result<(), Error> {
        self.store.set_field(entity, component, field, text)
    }

    /// As [`insert`](Self::insert), with the component's default.
    ///
    /// # Errors
    /// If the entity is dead, the component has no default, or memory runs out.
    pub fn insert_default(&mut self, entity: Entity, component: ComponentId) -> Result<(), Error> {
        let insert = |store: &mut Store| store.insert_default(entity, component, Put::Insert);
        self.inserting(entity, &only(component), insert).map(|()| self.store.sweep())
    }

    /// Removes any component, and drops its value.
    ///
    /// # Errors
    /// If the entity is dead or lacks it, or memory runs out.
    pub fn remove_by_id(&mut self, entity: Entity, component: ComponentId) -> Result<(), Error> {
        let reserve =
            |store: &mut Store| store.prepare_removal_by_id(entity, component).map(|_: _| ());
        self.removing(entity, &only(component), reserve, |store: &mut Store| {
            store.remove_by_id(entity, component)
        })
    }

    /// As [`is_enabled`](Self::is_enabled).
    ///
    /// # Errors
    /// If the entity is dead or lacks the component.
    pub fn is_enabled_by_id(&self, entity: Entity, component: ComponentId) -> Result<bool, Error> {
        self.store.require(entity, component).map(|(row, column)| row.enabled(column).get(0))
    }

    /// As [`set_enabled`](Self::set_enabled).
    ///
    /// # Errors
    /// If the entity is dead or lacks the component.
    pub fn set_enabled_by_id(
        &mut self,
        entity: Entity,
        component: ComponentId,
        enabled: bool,
    ) -> Result<(), Error> {
        let column = self.store.require(entity, component)?.1;
        self.store.set_enabled(entity, |_| Ok(column), enabled)
    }
}
