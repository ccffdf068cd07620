//! What a file gets of a world, in the order that both formats use.

use std::any::TypeId;
use std::collections::BTreeSet;

use super::codec::{ComponentCodec, Give, Source};
use super::error::Problem;
use super::schema::{Entry, Role};
use super::value::{Node, Reading};
use super::{SaveError, Schema};
use crate::command::events::EventTypes;
use crate::schedule::Time;
use crate::storage::{ComponentId, Graph, Side, Slot, Span, Table};
use crate::{Entity, World};

/// The version of both formats.
pub(super) const FORMAT: u32 = 1;

/// The frame, the tick, and the nanoseconds that are not yet simulated.
pub(super) type Clock = [u64; 3];

/// Each list is in the order of names.
pub(super) struct Outline<'w> {
    pub(super) world: &'w World,
    /// Those that it has, and every saved resource, so that a reader can tell one that has been removed.
    pub(super) types: Vec<&'w Entry>,
    pub(super) clock: Clock,
    /// In the order of iteration.
    pub(super) tables: Vec<(&'w Table, Vec<Saved<'w>>)>,
    pub(super) relations: Vec<(&'w Entry, &'w Graph)>,
    pub(super) resources: Vec<(&'w Entry, Node)>,
}

/// One column.
pub(super) struct Saved<'w> {
    pub(super) entry: &'w Entry,
    pub(super) codec: &'w dyn ComponentCodec,
    pub(super) id: ComponentId,
}

impl Saved<'_> {
    pub(super) fn get(&self, world: &World, entity: Entity) -> Result<Node, SaveError> {
        self.codec
            .get(world, entity, self.id)
            .map_err(|problem: Problem| problem.inside(&self.entry.name).of(entity).unwritable())
    }

    /// The rows in which it is disabled.
    pub(super) fn disabled(&self, table: &Table) -> Vec<usize> {
        let slot: Slot = table.slot(self.id).expect("it is a column of the table");
        let (mut rows, mut first): (Vec<usize>, usize) = (Vec::new(), 0);
        for span in table.chunk_spans().filter(|_: &Span<'_>| table.info(slot).is_switchable()) {
            rows.extend(
                (0..span.len)
                    .filter(|row: &usize| !span.enabled(slot).get(*row))
                    .map(|row: usize| first + row),
            );
            first += span.len;
        }
        rows
    }
}

/// The sources of `target`, unless they are in the order of their slots or are its targets.
pub(super) fn unusual_sources(graph: &Graph, target: Entity) -> Option<Vec<Entity>> {
    let sources = || graph.neighbours(target, Side::Sources);
    (!graph.rules.symmetric && !sources().is_sorted_by_key(Entity::index))
        .then(|| sources().collect())
}

impl<'w> Outline<'w> {
    pub(super) fn of(world: &'w World) -> Result<Outline<'w>, SaveError> {
        let schema: &Schema = world.schema();
        let clock = |time: &Time| [time.frame, time.tick, time.remainder.as_nanos() as u64];
        let tables = world.tables().map(|table: &'w Table| Ok((table, columns(schema, table)?)));
        let tables: Vec<(&Table, Vec<Saved<'w>>)> = tables.collect::<Result<_, SaveError>>()?;
        let relations: Vec<(&Entry, &Graph)> = relations(world, schema)?;
        let columns = tables
            .iter()
            .flat_map(|(_, columns): &(&Table, Vec<Saved<'w>>)| columns)
            .map(|column: &Saved<'w>| column.entry);
        let used: BTreeSet<&str> = columns
            .chain(relations.iter().map(|(entry, _): &(&'w Entry, &Graph)| *entry))
            .map(|entry: &'w Entry| &*entry.name)
            .collect();
        let is_listed = |entry: &&Entry| {
            used.contains(&*entry.name) || entry.saved && matches!(entry.role, Role::Resource(_))
        };
        Ok(Outline {
            world,
            types: schema.entries().iter().filter(is_listed).collect(),
            clock: world.resource().map(clock).unwrap_or_default(),
            tables,
            relations,
            resources: resources(world, schema)?,
        })
    }

    /// Reads back each value that isn't plain data. Serde lets a type write what it can't read.
    pub(super) fn check_readable(&self) -> Result<(), SaveError> {
        let source: Source<'_> = Source { reading: &Reading::default(), migration: None };
        let failed = |problem: Problem, entry: &Entry| {
            problem.inside(&entry.name).because("it would not load again")
        };
        for (table, columns) in &self.tables {
            for column in
                columns.iter().filter(|column: &&Saved<'_>| column.codec.shape().is_none())
            {
                for entity in table.entities() {
                    let read: Result<Give, Problem> =
                        column.codec.read(&column.get(self.world, entity)?, source);
                    drop(read.map_err(|problem: Problem| {
                        failed(problem, column.entry).of(entity).unwritable()
                    })?);
                }
            }
        }
        for (entry, value) in &self.resources {
            if let Role::Resource(codec) = &entry.role {
                drop(
                    codec
                        .read(Some(value), source)
                        .map_err(|problem: Problem| failed(problem, entry).unwritable())?,
                );
            }
        }
        Ok(())
    }

    /// Without the frame and the remainder, in which peers that agree on every tick may differ.
    pub(super) fn of_tick(world: &'w World) -> Result<Outline<'w>, SaveError> {
        let outline: Outline<'w> = Outline::of(world)?;
        Ok(Outline { clock: [0, outline.clock[1], 0], ..outline })
    }
}

fn columns<'w>(schema: &'w Schema, table: &Table) -> Result<Vec<Saved<'w>>, SaveError> {
    let mut columns: Vec<Saved<'w>> = Vec::new();
    for info in table.components() {
        match schema.index_of_component(info).map(|index: usize| &schema.entries()[index]) {
            Some(entry @ Entry { role: Role::Component(codec), saved: true, .. }) => {
                columns.push(Saved { entry, codec: &**codec, id: info.id() })
            }
            None if !schema.is_unsaved(info.type_id) => {
                let advice: &str =
                    "declare this component with `Type::component`, `Type::derived` or `unsaved`";
                return Err(SaveError::Undeclared { name: info.name().to_owned(), advice });
            }
            _ => {}
        }
    }
    columns.sort_unstable_by_key(|column: &Saved<'w>| &column.entry.name);
    Ok(columns)
}

fn relations<'w>(
    world: &'w World,
    schema: &'w Schema,
) -> Result<Vec<(&'w Entry, &'w Graph)>, SaveError> {
    let mut relations: Vec<(&Entry, &Graph)> = Vec::new();
    for (kind, graph) in
        world.store.graphs.iter().filter(|(_, graph): &(TypeId, &Graph)| graph.len() > 0)
    {
        match schema.index_of(kind, "relation").map(|index: usize| &schema.entries()[index]) {
            Some(entry) if entry.saved => relations.push((entry, graph)),
            None if !schema.is_unsaved(Some(kind)) => {
                let advice: &str = "declare this relation with `Type::relation` or `unsaved`";
                return Err(SaveError::Undeclared { name: graph.name.to_owned(), advice });
            }
            _ => {}
        }
    }
    relations.sort_unstable_by_key(|(entry, _): &(&'w Entry, &Graph)| &entry.name);
    Ok(relations)
}

fn resources<'w>(world: &World, schema: &'w Schema) -> Result<Vec<(&'w Entry, Node)>, SaveError> {
    let is_events = |id: TypeId| {
        world.resource().is_ok_and(|EventTypes(all): &EventTypes| {
            all.iter().any(|(other, _): &(TypeId, _)| *other == id)
        })
    };
    world.check_resources(|id: TypeId| !is_events(id))?;
    let mut resources: Vec<(&Entry, Node)> = Vec::new();
    for entry in schema.entries() {
        if let Entry { role: Role::Resource(codec), saved: true, .. } = entry
            && let Some(value) = codec.get(world)
        {
            resources.push((
                entry,
                value.map_err(|problem: Problem| problem.inside(&entry.name).unwritable())?,
            ));
        }
    }
    Ok(resources)
}
