//! What two programs must agree on before their worlds can stay the same.

use std::collections::BTreeMap;

use harrow_kernels::__private::has_standard_floats;
use serde::{Deserialize, Serialize};

use super::Difference;
use super::schema::{Entry, Role};
use crate::World;

/// The settings and types on which a world's results depend. Peers in lockstep send theirs to each other,
/// through serde, and compare them before they start.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let ours = World::new().fingerprint();
/// let theirs = World::with_config(Config::new().chunk_bytes(4096))?.fingerprint();
/// assert_eq!(ours.diff(&theirs).unwrap().place.field, "chunk_bytes");
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Fingerprint(pub(crate) BTreeMap<String, String>);

impl Fingerprint {
    /// The first setting or type in which it differs from another.
    pub fn diff(&self, other: &Fingerprint) -> Option<Difference> {
        let key: &String = self
            .0
            .keys()
            .chain(other.0.keys())
            .filter(|key: &&String| self.0.get(*key) != other.0.get(*key))
            .min()?;
        let [ours, theirs]: [String; 2] = [self, other]
            .map(|all: &Fingerprint| all.0.get(key).map_or("nothing", String::as_str).to_owned());
        Some(Difference {
            place: super::Place { field: key.clone(), ..Default::default() },
            ours,
            theirs,
        })
    }
}

impl World {
    /// Its `chunk_bytes`, the name, version and size of each saved type, and whether floats are standard on
    /// the calling thread. A type's size decides where chunks end, and can differ between 32-bit and
    /// 64-bit targets. Chunk ends decide which neighbours `Changed` gives, and a chunk's components and draws.
    pub fn fingerprint(&self) -> Fingerprint {
        let floats: &str = if has_standard_floats() {
            "IEEE 754"
        } else {
            "flushed to zero, or not rounded to nearest"
        };
        let describe = |entry: &Entry| -> (String, String) {
            let layout: String = match &entry.role {
                Role::Component(codec) => format!(", {}", codec.layout()),
                Role::Relation(kind) => format!(", {}", kind.rules()),
                Role::Resource(_) => String::new(),
            };
            (
                format!("{} {}", entry.role.word(), entry.name),
                format!("version {}{layout}", entry.version),
            )
        };
        let settings: [(&str, String); 2] =
            [("chunk_bytes", self.chunk_bytes().to_string()), ("floats", floats.to_owned())];
        let types =
            self.schema().entries().iter().filter(|entry: &&Entry| entry.saved).map(describe);
        Fingerprint(
            settings
                .into_iter()
                .map(|(key, value): (&str, String)| (key.to_owned(), value))
                .chain(types)
                .collect(),
        )
    }
}
