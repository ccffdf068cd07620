//! Puts a document into a world. All of it is checked and decoded before anything changes.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::time::Duration;

use super::codec::{Change, Source};
use super::document::{Column, Document, Edges};
use super::error::Problem;
use super::ids::{Replace, replacing};
use super::outline::Clock;
use super::schema::{Entry, Role};
use super::snapshot::Rollback;
use super::value::{Node, Reading};
use super::{SaveError, Schema, binary, json};
use crate::command::events::EventTypes;
use crate::schedule::Time;
use crate::schedule::leftovers::Schedules;
use crate::storage::{Census, Graph, Import, Kind, Map, Side, Staged, Unwind};
use crate::{ComponentId, Entity, StableId, World};

/// How [`World::load`] takes a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Load {
    scene: bool,
    skip_unknown: bool,
}

impl Load {
    /// The file takes the place of all the world's entities, and of its seed, its time and its saved
    /// resources. Ids, the ids to come and the order of rows are as they were saved.
    ///
    /// Unread events and waiting commands are dropped, and no observer is called. A saved resource is
    /// removed if the file lacks it, unless the file is from before it was declared.
    pub const fn world() -> Load {
        Load { scene: false, skip_unknown: false }
    }

    /// The file's entities are added to the world, with new ids, and the rest of it is left out.
    ///
    /// A reference to one of them becomes its new id, and any other is dead. Each keeps its stable id if
    /// that is free, and otherwise gets a new one; a `StableId` inside a component stays as it is.
    /// Observers are called once all of them are in place.
    pub const fn scene() -> Load {
        Load { scene: true, skip_unknown: false }
    }

    /// Leaves out the types that the schema lacks and the fields that a type lacks, in place of failing.
    /// [`Loaded::skipped`] lists them.
    pub const fn skip_unknown(self) -> Load {
        Load { skip_unknown: true, ..self }
    }
}

/// What a load brought.
#[derive(Clone, Debug)]
pub struct Loaded {
    entities: Vec<Entity>,
    /// For a scene, the new id for each in the file.
    new_ids: Option<Map<Entity, Entity>>,
    skipped: Vec<String>,
}

impl Loaded {
    /// The file's entities, by their ids in the world, in the order of their rows.
    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    /// What a reference in the file would have become: for a scene, a new id or [`Entity::DANGLING`].
    pub fn resolve(&self, in_file: Entity) -> Entity {
        self.new_ids.as_ref().map_or(in_file, |all: &Map<Entity, Entity>| {
            all.get(&in_file).copied().unwrap_or(Entity::DANGLING)
        })
    }

    /// What was left out, for people: unknown types and fields, and edges to entities that the file lacks.
    pub fn skipped(&self) -> &[String] {
        &self.skipped
    }
}

/// Matches the names of one file with a schema.
struct Decoder<'a> {
    schema: &'a Schema,
    versions: &'a BTreeMap<String, u32>,
    reading: Reading,
    skipped: BTreeSet<String>,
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
            None if self.reading.skipped.is_none() => Err(SaveError::UnknownType {
                place: place.into_place(),
                role,
                name: name.to_owned(),
            }),
            None => {
                self.skipped.insert(format!("the {role} `{name}`"));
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
            self.skipped.insert(format!("the field `{field}` in `{name}`"));
        }
        outcome.map_err(|problem: Problem| problem.inside(name))
    }

    fn group(
        &mut self,
        world: &mut World,
        entities: &[Entity],
        columns: Vec<Column<'_>>,
    ) -> Result<Vec<Import>, SaveError> {
        let mut imports: Vec<Import> = Vec::new();
        let Some(&first) = entities.first() else {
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
            if imports.iter().any(|other: &Import| other.component == component) {
                return Err(place(
                    "it has this component twice, perhaps once under an old name; keep one",
                )
                .inside(&name)
                .into());
            }
            let values: Staged = self
                .values(&name, entry, |source: Source<'_>| codec.stage(&data, entities, source))?;
            imports.push(Import { component, values, disabled });
        }
        Ok(imports)
    }

    fn resources(&mut self, resources: &[(String, Node)]) -> Result<Vec<Change>, SaveError> {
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

    /// A graph for each kind, over the ids of the file.
    fn relations(
        &mut self,
        relations: &BTreeMap<String, Edges>,
        census: &Census,
    ) -> Result<Vec<(Kind, Graph)>, SaveError> {
        let mut graphs: Vec<(Kind, Graph)> = Vec::new();
        for (name, edges) in relations {
            let Some(&(first, _, line)) = edges.targets.first() else { continue };
            let place = |what: &str| Problem::new(what).on_line(line).of(first);
            let Some(Entry { role: Role::Relation(kind), .. }) =
                self.entry(name, "relation", place(""))?
            else {
                continue;
            };
            if graphs.iter().any(|(other, _): &(Kind, Graph)| other.id == kind.id) {
                return Err(place("the file has this relation under two names; keep one")
                    .inside(name)
                    .into());
            }
            let mut graph: Graph = Graph::new(kind.name, kind.rules);
            graph.reserve(census.slots(), edges.targets.len())?;
            for &(source, target, line) in &edges.targets {
                if census.number(source).is_none() || census.number(target).is_none() {
                    self.skipped.insert(format!(
                        "the edge of `{name}` from {source} to {target}, which the file lacks"
                    ));
                } else if let Some(why) = refusal(&graph, source, target) {
                    return Err(Problem::new(why).on_line(line).inside(name).of(source).into());
                } else if !graph.contains(source, target) {
                    graph.add(source, target);
                }
            }
            let listed = |&&(owner, other, _): &&(Entity, Entity, usize)| {
                census.number(owner).and(census.number(other)).is_some()
            };
            for &(source, target, _) in
                edges.targets.iter().filter(listed).rev().filter(|_: &_| kind.rules.symmetric)
            {
                put_first(&mut graph, source, target);
            }
            for &(target, source, _) in edges.sources.iter().filter(listed).rev() {
                put_first(&mut graph, target, source);
            }
            graphs.push((*kind, graph));
        }
        Ok(graphs)
    }
}

/// Why an edge can't be added.
fn refusal(graph: &Graph, source: Entity, target: Entity) -> Option<String> {
    let taken = |end: Entity| graph.target(end).filter(|_: &Entity| graph.rules.one_target);
    if graph.contains(source, target) {
        None
    } else if graph.rules.acyclic && graph.is_within(target, source) {
        Some(format!("below {target} it would be its own ancestor; break the cycle"))
    } else if graph.rules.symmetric && source == target {
        Some("it can't be linked to itself".to_owned())
    } else if let Some(other) = taken(source) {
        Some(format!("it can have one target, but has {other} and {target}; keep one"))
    } else {
        let other: Entity = taken(target).filter(|_: &Entity| graph.rules.symmetric)?;
        Some(format!("its partner {target} has the partner {other}; keep one"))
    }
}

/// Moves a source of `target` to the front, if it is one. So those that a file doesn't place come last.
fn put_first(graph: &mut Graph, target: Entity, source: Entity) {
    let first: Option<Entity> = graph.neighbours(target, Side::Sources).next();
    if graph.contains(source, target) && first != Some(source) {
        graph.place(target, Side::Sources, source, first);
    }
}

/// Adds the edges of `from`, in their order, between the entities that `new` gives. There is room.
fn copy_edges(from: &Graph, to: &mut Graph, new: &dyn Fn(Entity) -> Entity) {
    for source in from.owners(Side::Targets) {
        for target in from.neighbours(source, Side::Targets) {
            if !to.contains(new(source), new(target)) {
                to.add(new(source), new(target));
            }
        }
    }
    for target in from.owners(Side::Sources) {
        from.neighbours(target, Side::Sources)
            .for_each(|source: Entity| to.place(new(target), Side::Sources, new(source), None));
    }
}

fn check_stable_ids(all: &[(Entity, StableId)], census: &Census) -> Result<(), (Entity, String)> {
    let mut holders: HashMap<StableId, Entity> = HashMap::new();
    for &(entity, id) in all {
        if census.number(entity).is_none() {
            return Err((entity, "it has a stable id, but is not in the file".to_owned()));
        } else if let Some(other) = holders.insert(id, entity) {
            return Err((
                entity,
                format!("{other} has the stable id {id} too; remove it from one of them"),
            ));
        }
    }
    Ok(())
}

fn parse(bytes: &[u8]) -> Result<Document<'_>, Problem> {
    if bytes.starts_with(binary::MAGIC) {
        return binary::read(bytes);
    }
    json::read(str::from_utf8(bytes).map_err(|error: std::str::Utf8Error| {
        let line: usize =
            1 + bytes[..error.valid_up_to()].iter().filter(|byte: &&u8| **byte == b'\n').count();
        Problem::new(
            "this is neither a whole binary save nor UTF-8 text; if it is JSON, save it as UTF-8",
        )
        .on_line(line)
    })?)
}

impl World {
    /// Loads what [`to_json`](Self::to_json) or [`to_binary`](Self::to_binary) gave, which it tells apart by
    /// itself. Everything that it brings counts as added and changed.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, save::*};
    /// let mut world = World::new();
    /// world.set_schema(&Schema::new().with(Type::<String>::component("name")))?;
    /// let house = r#"{"harrow": 1, "entities": {
    ///     "0v1": {"components": {"name": "house"}},
    ///     "1v1": {"components": {"name": "door"}, "targets": {"harrow.child_of": ["0v1"]}}
    /// }}"#;
    /// for _ in 0..2 {
    ///     let loaded = world.load(house.as_bytes(), Load::scene())?;
    ///     assert_eq!(world.hierarchy().parent(loaded.entities()[1]), Some(loaded.entities()[0]));
    /// }
    /// assert_eq!(world.len(), 4);
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Errors
    /// If the bytes are damaged, wrong or ambiguous, hold a type or a version that the [`Schema`] lacks, or
    /// don't fit in memory.
    pub fn load(&mut self, bytes: &[u8], how: Load) -> Result<Loaded, SaveError> {
        let Document {
            seed,
            clock,
            versions,
            unused,
            groups,
            columns,
            relations,
            stable_ids,
            resources,
            lines,
        }: Document<'_> = parse(bytes)?;
        let about = |entity: Entity, what: &str| {
            Problem::new(what).of(entity).on_line(lines.get(&entity).copied().unwrap_or(0))
        };
        let census: Census =
            Census::take(groups, &unused).map_err(|(id, what): (Entity, &str)| about(id, what))?;
        check_stable_ids(&stable_ids, &census)
            .map_err(|(id, what): (Entity, String)| about(id, &what))?;

        if !how.scene {
            self.check_resources(|_: TypeId| false)?;
        }
        let schema: Schema = self.schema().clone();
        let reading: Reading =
            Reading { compact: false, skipped: how.skip_unknown.then(Rc::default) };
        let mut decoder: Decoder<'_> =
            Decoder { schema: &schema, versions: &versions, reading, skipped: BTreeSet::new() };
        let graphs: Vec<(Kind, Graph)> = decoder.relations(&relations, &census)?;
        let entities: Vec<Entity> =
            if how.scene { self.store.next_ids(census.len())? } else { Vec::new() };
        let new_ids: Option<Map<Entity, Entity>> = how.scene.then(|| {
            census.groups().iter().flatten().copied().zip(entities.iter().copied()).collect()
        });
        let shared: Rc<(Census, Loaded)> =
            Rc::new((census, Loaded { entities, new_ids, skipped: Vec::new() }));
        let lent: Rc<(Census, Loaded)> = Rc::clone(&shared);
        let replace: Replace =
            Rc::new(
                move |id: Entity| {
                    if lent.0.has_given(id) { lent.1.resolve(id) } else { Entity::DANGLING }
                },
            );
        let (imports, changes): (Vec<Vec<Import>>, Vec<Change>) =
            replacing(replace, || -> Result<_, SaveError> {
                let groups = shared.0.groups().iter().zip(columns);
                let imports = groups.map(|(ids, columns): (&Vec<Entity>, Vec<Column<'_>>)| {
                    decoder.group(self, ids, columns)
                });
                Ok((
                    imports.collect::<Result<_, SaveError>>()?,
                    if how.scene { Vec::new() } else { decoder.resources(&resources)? },
                ))
            })?;
        let (census, loaded): (Census, Loaded) =
            Rc::into_inner(shared).expect("the replacement has been dropped");
        let slots: usize =
            if how.scene { self.store.slots() + census.len() } else { census.slots() };
        for (kind, graph) in &graphs {
            self.store.graphs.get_or_add(*kind).reserve(slots, graph.len())?;
        }

        let (entities, mut unwind): (Vec<Entity>, Unwind) =
            self.store.import(census, imports, !how.scene)?;
        let loaded: Loaded = Loaded { entities, ..loaded };
        for (kind, graph) in &graphs {
            copy_edges(graph, self.store.graphs.get_or_add(*kind), &|id: Entity| {
                loaded.resolve(id)
            });
        }
        self.take_stable_ids(&stable_ids, &loaded);
        if how.scene {
            self.spawned(&loaded.entities);
        } else {
            changes.into_iter().for_each(|change: Change| change(self, &mut unwind));
            self.start_anew(seed, clock, &schema);
        }
        unwind.resume();
        Ok(Loaded { skipped: decoder.skipped.into_iter().collect(), ..loaded })
    }

    /// Those that are free go first, so that no new one is drawn that the file still has.
    fn take_stable_ids(&mut self, all: &[(Entity, StableId)], loaded: &Loaded) {
        let mut taken: Vec<Entity> = Vec::new();
        for &(entity, id) in all {
            if self.set_stable_id(loaded.resolve(entity), id).is_err() {
                taken.push(loaded.resolve(entity));
            }
        }
        taken.sort_unstable();
        taken
            .into_iter()
            .for_each(|entity: Entity| _ = self.assign_stable_id(entity).expect("it is alive"));
    }

    /// Takes the seed and the time of a file, and drops what was on its way in the old world.
    fn start_anew(&mut self, seed: Option<u64>, [frame, tick, remainder]: Clock, schema: &Schema) {
        self.seed = seed.unwrap_or(self.seed);
        if [frame, tick, remainder] != [0; 3] || self.resource::<Time>().is_ok() {
            let time: &mut Time = self.resource_or_default();
            (time.frame, time.tick, time.remainder) =
                (frame, tick, Duration::from_nanos(remainder));
        }
        self.resource().into_iter().for_each(Schedules::void);
        for (id, clear) in self.resource::<EventTypes>().cloned().unwrap_or_default().0 {
            if !matches!(schema.rollback(id, "resource"), Some(Rollback::Local)) {
                clear(self);
            }
        }
    }
}
