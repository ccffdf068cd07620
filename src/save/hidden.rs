//! The data that says what is hidden from whom. It is here so that a file loads with or without the feature
//! `replicate`. The names of its fields are part of the file format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::Component;

/// Some viewers, by the names that they were invited with. They need not have joined.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Audience {
    /// Whether it is everyone but those named.
    all_but: bool,
    names: BTreeSet<String>,
}

#[cfg(feature = "replicate")]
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
    pub(crate) fn set(&mut self, other: &Audience, inside: bool) {
        let all_but: bool = if other.all_but { inside } else { self.all_but };
        let has = |name: &str| if other.contains(name) { inside } else { self.contains(name) };
        let names = self.names.union(&other.names).filter(|name: &&String| has(name) != all_but);
        *self = Audience { all_but, names: names.cloned().collect() };
    }
}

/// The component that says from whom an entity or its components are hidden. It is saved, cloned and rolled
/// back like any other, and never sent. `World::hide` and its kin change it.
///
/// Spawn an entity with [`Hidden::from`], and no tick can show it by mistake. It counts even while disabled.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hidden {
    pub(crate) entity: Audience,
    /// By their names in the schema.
    pub(crate) components: BTreeMap<String, Audience>,
}

/// The whole entity is hidden from these viewers.
impl From<Audience> for Hidden {
    fn from(entity: Audience) -> Hidden {
        Hidden { entity, components: BTreeMap::new() }
    }
}

#[cfg(feature = "replicate")]
impl Hidden {
    /// Those from whom the whole entity is hidden.
    pub fn entity(&self) -> &Audience {
        &self.entity
    }
}
