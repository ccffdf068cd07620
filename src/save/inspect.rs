//! One component at a time, as JSON and by its name, for an editor or a console.

use harrow_kernels::__private::StandardFloats;

use super::SaveError;
use super::codec::{ComponentCodec, Give, Purpose};
use super::error::Problem;
use super::schema::{Entry, Role};
use super::source::Source;
use super::value::{Node, Reading};
use crate::storage::ComponentInfo;
use crate::transfer::Update;
use crate::{ComponentId, Entity, Error, World};

impl World {
    /// The names of those of an entity's components that the [`Schema`](super::Schema) has one for, sorted.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, save::*};
    /// let mut world = World::new();
    /// world.set_schema(&Schema::new().with(Type::<[f32; 2]>::component("size")))?;
    /// let card = world.spawn(());
    /// world.set_json(card, "size", "[2, 3.5]")?;
    /// assert_eq!(world.names_of(card)?, ["size"]);
    /// assert_eq!(world.get_json(card, "size")?, "[2.0, 3.5]");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the entity is dead.
    pub fn names_of(&self, entity: Entity) -> Result<Vec<&str>, Error> {
        let name = |info: &ComponentInfo| self.schema_name(info.id());
        let mut names: Vec<&str> = self.components_of(entity)?.filter_map(name).collect();
        names.sort_unstable();
        Ok(names)
    }

    /// The name that the schema has for a component, if any.
    pub fn schema_name(&self, component: ComponentId) -> Option<&str> {
        let index = self.schema().index_of_component(self.component_info(component).ok()?)?;
        Some(&self.schema().entries()[index].name)
    }

    /// One component of an entity, as a file has it.
    ///
    /// # Errors
    /// If the schema has no such component, the entity is dead or lacks it, or it can't be serialised.
    pub fn get_json(&self, entity: Entity, name: &str) -> Result<String, SaveError> {
        let _floats = StandardFloats::enter();
        let (entry, codec): (&Entry, &dyn ComponentCodec) = self.codec_named(name)?;
        let is_it = |info: &&ComponentInfo| {
            self.schema()
                .index_of_component(info)
                .is_some_and(|index: usize| self.schema().entries()[index].name == entry.name)
        };
        let info: &ComponentInfo = self
            .components_of(entity)?
            .find(is_it)
            .ok_or_else(|| Error::MissingComponent { entity, component: name.to_owned().into() })?;
        let node: Node = codec
            .get(self, entity, info.id(), Purpose::NoFile)
            .map_err(|problem: Problem| problem.inside(name).of(entity).unwritable())?;
        Ok(node.to_json(0))
    }

    /// [Sets](Self::set) one component of an entity, or inserts it if the entity has none.
    ///
    /// # Errors
    /// If the schema has no such component, the entity is dead, the text is not a value of the component, or
    /// memory runs out.
    pub fn set_json(&mut self, entity: Entity, name: &str, json: &str) -> Result<(), SaveError> {
        let _floats = StandardFloats::enter();
        let (_, codec): (&Entry, &dyn ComponentCodec) = self.codec_named(name)?;
        let source: Source<'_> = Source { reading: &Reading::default(), migration: None };
        let give: Give = Node::parse(json)
            .and_then(|node: Node| codec.read(&node, source))
            .map_err(|problem: Problem| problem.inside(name).of(entity))?;
        Ok(Update::run(self, |update| give(update, entity))?)
    }

    fn codec_named(&self, name: &str) -> Result<(&Entry, &dyn ComponentCodec), SaveError> {
        match self.schema().named(name) {
            Some(entry @ Entry { role: Role::Component(codec), .. }) => Ok((entry, &**codec)),
            _ => Err(SaveError::NoSuchName { name: name.to_owned() }),
        }
    }
}
