//! An entity's name, for people.

#![forbid(unsafe_code)]

use std::borrow::{Borrow, Cow};
use std::fmt::{self, Write};

use crate::{Component, Entity, World};

/// What people call an entity. It need not be unique.
///
/// The [error handler](World::set_error_handler), the panics of systems, [`World::describe`] and
/// [`World::report`] show it. [`ByValue`](crate::query::ByValue) finds entities by it.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Name(Cow<'static, str>);

impl Name {
    /// A name. A literal takes no allocation.
    pub fn new(name: impl Into<Cow<'static, str>>) -> Name {
        Name(name.into())
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl World {
    /// The text of an error or of any other message, followed by the [`Name`] of each entity whose id is in it.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let boss = world.spawn(Name::new("boss"));
    /// let error = world.get::<f32>(boss).unwrap_err();
    /// assert!(world.describe(error).ends_with(r#"(0v1 is "boss")"#));
    /// ```
    pub fn describe(&self, message: impl fmt::Display) -> String {
        let text = message.to_string();
        format!("{text}{}", self.names_in(&text))
    }

    /// What `describe` adds.
    pub(crate) fn names_in(&self, text: &str) -> String {
        let (mut seen, mut names) = (Vec::new(), String::new());
        for entity in text.split(|c: char| !c.is_alphanumeric()).filter_map(Entity::parse) {
            if let (false, Ok(name)) = (seen.contains(&entity), self.get::<Name>(entity)) {
                let before = if seen.is_empty() { " (" } else { ", " };
                _ = write!(names, "{before}{entity} is {:?}", name.as_str());
                seen.push(entity);
            }
        }
        if seen.is_empty() { names } else { names + ")" }
    }
}
