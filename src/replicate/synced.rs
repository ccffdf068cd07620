//! The synced types of a schema, numbered in the order of their names. Both sides have the same list.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::{Hidden, NetError};
use crate::save::Schema;
use crate::save::codec::{ComponentCodec, ResourceCodec};
use crate::save::error::Problem;
use crate::save::maps::Map;
use crate::save::schema::{Entry, Role};
use crate::save::wire::{Input, Put};
use crate::transfer::{Kind, Side};
use crate::{ComponentId, World};

/// What one part of an entity, or of the world, is. A directed relation has two.
#[derive(Clone)]
pub(super) enum Part {
    Component(ComponentId, Arc<dyn ComponentCodec>),
    Resource(Arc<dyn ResourceCodec>),
    Edges(Kind, Side),
}

/// The number of a part.
pub(super) type Key = usize;

pub(super) struct Synced {
    pub(super) schema: Schema,
    /// With the names of their types.
    pub(super) parts: Vec<(String, Part)>,
    pub(super) keys: Map<ComponentId, Key>,
    /// The components that each one requires, and that no host sends.
    pub(super) unsent: Map<ComponentId, Vec<ComponentId>>,
    /// What the two sides must agree on about each type.
    pub(super) outline: BTreeMap<String, String>,
}

impl Synced {
    pub(super) fn of(world: &mut World) -> Synced {
        let schema: Schema = world.schema().clone();
        let mut this: Synced = Synced {
            schema: schema.clone(),
            parts: Vec::new(),
            keys: Map::default(),
            unsent: Map::default(),
            outline: BTreeMap::new(),
        };
        let rules: Option<&String> = schema
            .index_of(TypeId::of::<Hidden>(), "component")
            .map(|index: usize| &schema.entries()[index].name);
        for Entry { name, role, version, .. } in schema
            .entries()
            .iter()
            .filter(|entry: &&Entry| entry.synced && Some(&entry.name) != rules)
        {
            let mut detail: String = String::new();
            match role {
                Role::Component(codec) => {
                    let id: ComponentId = codec.register(world).expect("the schema was accepted");
                    this.keys.insert(id, this.parts.len());
                    this.parts.push((name.clone(), Part::Component(id, Arc::clone(codec))));
                    if let Some(tree) = codec.outline() {
                        let mut bytes: Vec<u8> = Vec::new();
                        tree.put(&mut bytes);
                        detail = format!(
                            ", with the fields {} ({:08x})",
                            tree.to_brief(),
                            XxHash3_64::oneshot(&bytes) as u32
                        );
                    }
                }
                Role::Resource(codec) => {
                    this.parts.push((name.clone(), Part::Resource(Arc::clone(codec))))
                }
                Role::Relation(kind) => {
                    let sides: &[Side] =
                        &[Side::Targets, Side::Sources][..2 - usize::from(kind.is_symmetric())];
                    this.parts.extend(
                        sides.iter().map(|side: &Side| (name.clone(), Part::Edges(*kind, *side))),
                    );
                    detail = format!(", {}", kind.rules());
                }
            }
            this.outline
                .insert(name.clone(), format!("a {} of version {version}{detail}", role.word()));
        }
        for id in this.keys.keys() {
            let required = world.required_by(*id).expect("it is registered").into_iter();
            let unsent = required.map(|info| info.id()).filter(|id| !this.keys.contains_key(id));
            this.unsent.insert(*id, unsent.collect());
        }
        this
    }

    pub(super) fn put(&self, out: &mut Vec<u8>) {
        out.count(self.outline.len());
        self.outline
            .iter()
            .flat_map(|(name, what): (&String, &String)| [name, what])
            .for_each(|text: &String| out.counted(text.as_bytes()));
    }

    /// Compares it with what a viewer wrote.
    pub(super) fn check(&self, input: &mut Input<'_>) -> Result<(), NetError> {
        let entry = |input: &mut Input<'_>| -> Result<(String, String), Problem> {
            Ok((input.text()?.to_owned(), input.text()?.to_owned()))
        };
        let theirs: BTreeMap<String, String> = input.list("types", entry)?.into_iter().collect();
        let differs = |name: &&String| self.outline.get(*name) != theirs.get(*name);
        let Some(name) = self.outline.keys().chain(theirs.keys()).filter(differs).min() else {
            return Ok(());
        };
        let [host, viewer]: [String; 2] =
            [&self.outline, &theirs].map(|all: &BTreeMap<String, String>| {
                all.get(name).map_or("nothing", String::as_str).to_owned()
            });
        Err(NetError::Types { name: name.clone(), host, viewer })
    }
}
