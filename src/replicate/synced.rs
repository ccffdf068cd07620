//! The synced types of a schema, numbered in the order of their names. Both sides have the same list.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::Arc;

use twox_hash::XxHash3_64;

use super::layout::Layout;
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

/// One side of a relation.
#[derive(Clone, Copy)]
pub(super) struct List {
    pub(super) key: Key,
    pub(super) kind: Kind,
    pub(super) side: Side,
    /// The key of the list that has the other end of each edge.
    pub(super) opposite: Key,
}

pub(super) struct Synced {
    pub(super) schema: Schema,
    /// With the names of their types.
    pub(super) parts: Vec<(String, Part)>,
    /// For each part, if it is a small plain component.
    pub(super) layouts: Vec<Option<Layout>>,
    /// The parts of each sort, in the order of their keys.
    pub(super) components: Vec<Key>,
    pub(super) resources: Vec<Key>,
    pub(super) lists: Vec<List>,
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
            layouts: Vec::new(),
            components: Vec::new(),
            resources: Vec::new(),
            lists: Vec::new(),
            keys: Map::default(),
            unsent: Map::default(),
            outline: BTreeMap::new(),
        };
        let rules: Option<&String> = schema
            .index_of(TypeId::of::<Hidden>(), "component")
            .map(|index: usize| &schema.entries()[index].name);
        for Entry { name, role, version, steps, .. } in schema
            .entries()
            .iter()
            .filter(|entry: &&Entry| entry.synced && Some(&entry.name) != rules)
        {
            let (mut detail, key) = (String::new(), this.parts.len());
            match role {
                Role::Component(codec) => {
                    let id: ComponentId = codec.register(world).expect("the schema was accepted");
                    this.keys.insert(id, key);
                    this.components.push(key);
                    this.layouts.push(Layout::new(codec.plain(), steps));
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
                    this.resources.push(key);
                    this.parts.push((name.clone(), Part::Resource(Arc::clone(codec))))
                }
                Role::Relation(kind) => {
                    let sides: &[Side] =
                        &[Side::Targets, Side::Sources][..2 - usize::from(kind.is_symmetric())];
                    this.parts.extend(
                        sides.iter().map(|side: &Side| (name.clone(), Part::Edges(*kind, *side))),
                    );
                    let last = this.parts.len() - 1;
                    let list = |(place, side): (usize, &Side)| List {
                        key: key + place,
                        kind: *kind,
                        side: *side,
                        opposite: last - place,
                    };
                    this.lists.extend(sides.iter().enumerate().map(list));
                    detail = format!(", {}", kind.rules());
                }
            }
            this.layouts.resize_with(this.parts.len(), || None);
            detail.extend(
                steps.iter().map(|(field, step)| format!(", {field:?} in steps of {step}")),
            );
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

    /// The list with a key that is one's.
    pub(super) fn list(&self, key: Key) -> List {
        self.lists[self.lists.partition_point(|list| list.key < key)]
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
