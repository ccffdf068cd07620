//! Turns the parts of a document into the values of a schema's types, without touching any row.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::rc::Rc;

use super::codec::Change;
use super::document::{Column, Edges};
use super::error::Problem;
use super::numbering::Numbering;
use super::schema::{Entry, Role};
use super::source::Source;
use super::value::{Node, Reading};
use super::{SaveError, Schema};
use crate::storage::ComponentInfo;
use crate::transfer::{self, BadEdge, Import};
use crate::{ComponentId, Entity, World};

/// A part of a file that a load passed over. Each `name` is that of a type in the file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LeftOut {
    /// A component, a resource or a relation that the schema lacks.
    Type { name: String },
    /// A field that its type lacks. In a flattened struct, or an untagged or internally tagged enum, it is
    /// left out even without [`skip_unknown`](super::Load::skip_unknown).
    Field { name: String, field: String },
    /// An edge with an end that the file lacks. The ids are the file's.
    Edge { name: String, source: Entity, target: Entity },
    /// A reference in a value to an entity that the file lacks, which has been loaded as
    /// [`Entity::DANGLING`]. The id is the file's.
    Reference { name: String, target: Entity },
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            LeftOut::Type { name } => write!(f, "the type `{name}`"),
            LeftOut::Field { name, field } => write!(f, "the field `{field}` in `{name}`"),
            LeftOut::Edge { name, source, target } => {
                write!(f, "the edge of `{name}` from {source} to {target}, which the file lacks")
            }
            LeftOut::Reference { name, target } => {
                write!(f, "the reference in `{name}` to {target}, which the file lacks")
            }
        }
    }
}

/// Matches the names of one file with a schema.
pub(super) struct Decoder<'a> {
    pub(super) schema: &'a Schema,
    pub(super) versions: &'a BTreeMap<String, u32>,
    pub(super) numbering: &'a Numbering,
    pub(super) is_scene: bool,
    pub(super) reading: Reading,
    /// The references that have been made dead since the last column or resource.
    pub(super) absent: Rc<RefCell<BTreeSet<Entity>>>,
    pub(super) left_out: BTreeSet<LeftOut>,
}

impl<'a> Decoder<'a> {
    /// The entry for a name, or `None` if it is unknown and skipped. `place` says where it is used.
    fn entry(
        &mut self,
        name: &str,
        role: &'static str,
        place: Problem,
    ) -> Result<Option<&'a Entry>, SaveError> {
        match self.schema.named(name).filter(|entry: &&Entry| entry.role.word() == role) {
            None if !self.reading.skips_unknown => Err(SaveError::UnknownType {
                place: place.into_place(),
                role,
                name: name.to_owned(),
            }),
            None => {
                self.left_out.insert(LeftOut::Type { name: name.to_owned() });
                Ok(None)
            }
            entry => Ok(entry),
        }
    }

    /// Reads values that the file has under `name`.
    fn values<T>(
        &mut self,
        name: &str,
        entry: &Entry,
        read: impl FnOnce(Source<'_>) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let (old, new): (u32, u32) = (self.versions.get(name).copied().unwrap_or(1), entry.version);
        let migration: Option<&(u32, _)> =
            entry.migrations.iter().find(|(version, _): &&(u32, _)| *version == old && old != new);
        let outcome: Result<T, Problem> = match migration {
            _ if new != 1 && !self.versions.contains_key(name) => Err(Problem::new(format_args!(
                "the file doesn't say which version of it this is; if it is the current one, add \"{name}\": {new} to \"types\""
            ))),
            None if old != new => {
                let advice: &str = if old > new {
                    "use a newer program"
                } else {
                    "give it a migration with `Type::migrate`"
                };
                Err(Problem::new(format_args!(
                    "the file has version {old} of it, but the program has {new}; {advice}"
                )))
            }
            _ => read(Source {
                reading: &self.reading,
                migration: migration.map(|(_, read): &(u32, _)| read),
            }),
        };
        for field in self
            .reading
            .skipped
            .iter()
            .flat_map(|fields: &Rc<RefCell<BTreeSet<String>>>| fields.take())
        {
            self.left_out.insert(LeftOut::Field { name: name.to_owned(), field });
        }
        for target in self.absent.take() {
            self.left_out.insert(LeftOut::Reference { name: name.to_owned(), target });
        }
        outcome.map_err(|problem: Problem| problem.inside(name))
    }

    /// The ids are dense.
    pub(super) fn group<'f>(
        &mut self,
        world: &mut World,
        entities: &[Entity],
        columns: Vec<Column<'f>>,
    ) -> Result<Vec<transfer::Column<'f>>, SaveError> {
        let mut imports: Vec<transfer::Column> = Vec::new();
        let numbering = self.numbering;
        let in_file = |problem: Problem| {
            problem.moved(|place| place.entity = place.entity.map(|id| numbering.in_file(id)))
        };
        let Some(first) = entities.first().map(|id| numbering.in_file(*id)) else {
            return Err(Problem::new("a table has no rows").into());
        };
        for Column { name, line, disabled, data } in columns {
            let place = |what: &str| Problem::new(what).on_line(line).of(first);
            let Some(entry @ Entry { role: Role::Component(codec), .. }) =
                self.entry(&name, "component", place(""))?
            else {
                continue;
            };
            let component: ComponentId = codec.register(world)?;
            if imports.iter().any(|other| other.component == component) {
                return Err(place(
                    "it has this component twice, perhaps once under an old name; keep one",
                )
                .inside(&name)
                .into());
            }
            let values = self.values(&name, entry, |source: Source<'_>| {
                codec.stage(&data, entities, source).map_err(in_file)
            })?;
            imports.push(transfer::Column { component, values, disabled });
        }
        for given in 0..imports.len() {
            for info in world.required_by(imports[given].component)? {
                if imports.iter().all(|it| it.component != info.id()) && !self.knows(info) {
                    let values = transfer::Values::defaults(info, entities.len())?;
                    imports.push(transfer::Column {
                        component: info.id(),
                        values,
                        disabled: Vec::new(),
                    });
                }
            }
        }
        Ok(imports)
    }

    /// Whether the file is a whole world that says just which entities have this component.
    fn knows(&self, info: &ComponentInfo) -> bool {
        let entry = self.schema.index_of_component(info).map(|index| &self.schema.entries()[index]);
        let is_listed = |entry: &Entry| {
            let mut listed = self.versions.keys().filter_map(|name| self.schema.named(name));
            entry.saved && listed.any(|other| other.name == entry.name)
        };
        !self.is_scene && entry.is_some_and(is_listed)
    }

    pub(super) fn resources(
        &mut self,
        resources: &[(String, Node)],
    ) -> Result<Vec<Change>, SaveError> {
        let mut changes: BTreeMap<&str, Change> = BTreeMap::new();
        for (name, node) in resources {
            let place = |what: &str| Problem::new(what).on_line(node.line);
            let Some(entry @ Entry { role: Role::Resource(codec), .. }) =
                self.entry(name, "resource", place(""))?
            else {
                continue;
            };
            let change: Change =
                self.values(name, entry, |source: Source<'_>| codec.read(Some(node), source))?;
            if changes.insert(&entry.name, change).is_some() {
                return Err(place(
                    "the file has this resource twice, perhaps once under an old name; keep one",
                )
                .inside(name)
                .into());
            }
        }
        for entry in self.schema.entries() {
            if let Entry { role: Role::Resource(_), saved: true, required: true, name, .. } = entry
                && !changes.contains_key(name.as_str())
            {
                let why: &str = "the program needs this resource, but the file has no value for it";
                return Err(Problem::new(why).inside(name).into());
            }
        }
        for entry in self.versions.keys().filter_map(|name: &String| self.schema.named(name)) {
            if let Entry { role: Role::Resource(codec), saved: true, .. } = entry
                && !changes.contains_key(entry.name.as_str())
            {
                changes.insert(
                    &entry.name,
                    codec.read(None, Source { reading: &self.reading, migration: None })?,
                );
            }
        }
        Ok(changes.into_values().collect())
    }

    /// Adds the edges, over the dense ids.
    pub(super) fn relations(
        &mut self,
        relations: &BTreeMap<String, Edges>,
        import: &mut Import,
    ) -> Result<(), SaveError> {
        let (mut kinds, numbering) = (Vec::new(), self.numbering);
        for (name, edges) in relations {
            let Some(&(first, _, line)) = edges.targets.first() else { continue };
            let place = |what: &str| Problem::new(what).on_line(line).of(first);
            let Some(Entry { role: Role::Relation(kind), .. }) =
                self.entry(name, "relation", place(""))?
            else {
                continue;
            };
            if kinds.contains(kind) {
                return Err(place("the file has this relation under two names; keep one")
                    .inside(name)
                    .into());
            }
            kinds.push(*kind);
            for &(source, target, line) in &edges.targets {
                let Err(refusal) =
                    import.relate(*kind, numbering.dense(source), numbering.dense(target))
                else {
                    continue;
                };
                let why = match refusal {
                    BadEdge::Absent => {
                        self.left_out.insert(LeftOut::Edge { name: name.clone(), source, target });
                        continue;
                    }
                    BadEdge::NoRoom(error) => return Err(error.into()),
                    BadEdge::Cycle => {
                        format!("below {target} it would be its own ancestor; break the cycle")
                    }
                    BadEdge::ToSelf => "it can't be linked to itself".to_owned(),
                    BadEdge::SourceTaken(other) => {
                        let other = numbering.in_file(other);
                        format!("it can have one target, but has {other} and {target}; keep one")
                    }
                    BadEdge::TargetTaken(other) => {
                        let other = numbering.in_file(other);
                        format!("its partner {target} has the partner {other}; keep one")
                    }
                };
                return Err(Problem::new(why).on_line(line).inside(name).of(source).into());
            }
            // So the sources that a file doesn't place come last.
            let mutual = edges.targets.iter().rev().filter(|_| kind.is_symmetric());
            for &(owner, other, _) in mutual.chain(edges.sources.iter().rev()) {
                import.put_first(*kind, numbering.dense(other), numbering.dense(owner));
            }
        }
        Ok(())
    }
}
