//! What a file gets of a world, in the order that both formats use.

use std::collections::BTreeSet;

use super::codec::{ComponentCodec, Purpose};
use super::document::Clock;
use super::error::Problem;
use super::plain::Shape;
use super::progress::{self, REMOVALS, SCHEDULES};
use super::schema::{Entry, Role};
use super::value::Node;
use super::{SaveError, Schema, undeclared};
use crate::schedule::saved;
use crate::storage::{ComponentInfo, Table};
use crate::transfer::{Graph, Side};
use crate::{ComponentId, Entity, World};

/// Each list is in the order of names.
pub(super) struct Outline<'w> {
    pub(super) world: &'w World,
    pub(super) purpose: Purpose,
    /// Those that it has, those that they require and every saved resource, so that a reader can tell what has
    /// been removed.
    pub(super) types: Vec<&'w Entry>,
    pub(super) clock: Clock,
    /// In the order of iteration.
    pub(super) tables: Vec<(&'w Table, Vec<Saved<'w>>)>,
    pub(super) relations: Vec<(&'w Entry, Graph<'w>)>,
    pub(super) resources: Vec<(&'w Entry, Node)>,
}

/// One column.
pub(super) struct Saved<'w> {
    pub(super) entry: &'w Entry,
    pub(super) codec: &'w dyn ComponentCodec,
    pub(super) id: ComponentId,
}

impl Saved<'_> {
    pub(super) fn get(&self, outline: &Outline<'_>, entity: Entity) -> Result<Node, SaveError> {
        self.codec
            .get(outline.world, entity, self.id, outline.purpose)
            .map_err(|problem: Problem| problem.inside(&self.entry.name).of(entity).unwritable())
    }

    /// If it is plain data. The table has a row.
    pub(super) fn shape(&self, world: &World, table: &Table) -> Option<&Shape> {
        self.codec.shape(world, table.entities().next()?)
    }

    /// The rows in which it is disabled.
    pub(super) fn disabled(&self, table: &Table) -> Vec<usize> {
        let column = table.column_by_id(self.id).expect("it is a column of the table");
        let slabs = table.slabs().filter(|slab| !slab.enabled(column).all());
        slabs
            .flat_map(|slab| {
                slab.rows().filter(move |row| !slab.enabled(column).get(row - slab.rows().start))
            })
            .collect()
    }
}

/// The sources of `target`, unless they are in the order of their slots or are its targets.
pub(super) fn unusual_sources(graph: Graph<'_>, target: Entity) -> Option<Vec<Entity>> {
    let sources = || graph.neighbours(target, Side::Sources);
    (!graph.kind().is_symmetric() && !sources().is_sorted_by_key(Entity::index))
        .then(|| sources().collect())
}

impl<'w> Outline<'w> {
    pub(super) fn of(world: &'w World, purpose: Purpose) -> Result<Outline<'w>, SaveError> {
        let schema: &Schema = world.schema();
        world.check_loans()?;
        undeclared::check_for_file(world)?;
        let tables = Vec::from_iter(world.tables().map(|table| (table, columns(schema, table))));
        let relations: Vec<(&Entry, Graph<'_>)> = relations(world, schema);
        let columns = tables
            .iter()
            .flat_map(|(_, columns): &(&Table, Vec<Saved<'w>>)| columns)
            .map(|column: &Saved<'w>| column.entry);
        let mut used: BTreeSet<&str> = columns
            .chain(relations.iter().map(|(entry, _): &(&'w Entry, Graph<'_>)| *entry))
            .map(|entry: &'w Entry| &*entry.name)
            .collect();
        for column in tables.iter().flat_map(|(_, columns)| columns) {
            let required = world.required_by(column.id)?.into_iter();
            let entries =
                required.filter_map(|it| Some(&schema.entries()[schema.index_of_component(it)?]));
            used.extend(entries.filter(|entry| entry.saved).map(|entry| &*entry.name));
        }
        let resources = resources(world, schema, purpose)?;
        let is_listed = |entry: &&Entry| match entry.role {
            _ if is_progress(entry) => resources.iter().any(|(other, _)| other.name == entry.name),
            Role::Resource(_) => entry.saved,
            _ => used.contains(&*entry.name),
        };
        Ok(Outline {
            world,
            purpose,
            types: schema.entries().iter().filter(is_listed).collect(),
            clock: saved::clock(world),
            tables,
            relations,
            resources,
        })
    }

    /// Without the frame and the remainder, in which peers that agree on every tick may differ.
    pub(super) fn of_tick(world: &'w World) -> Result<Outline<'w>, SaveError> {
        Ok(Outline { clock: [0, saved::ticks(world), 0], ..Outline::of(world, Purpose::NoFile)? })
    }
}

fn columns<'w>(schema: &'w Schema, table: &Table) -> Vec<Saved<'w>> {
    let saved = |info: &ComponentInfo| match &schema.entries()[schema.index_of_component(info)?] {
        entry @ Entry { role: Role::Component(codec), saved: true, .. } => {
            Some(Saved { entry, codec: &**codec, id: info.id() })
        }
        _ => None,
    };
    let mut columns = Vec::from_iter(table.components().filter_map(saved));
    columns.sort_unstable_by_key(|column| &column.entry.name);
    columns
}

fn relations<'w>(world: &'w World, schema: &'w Schema) -> Vec<(&'w Entry, Graph<'w>)> {
    let saved = |graph: Graph<'w>| {
        let entry = &schema.entries()[schema.index_of(graph.kind().id(), "relation")?];
        entry.saved.then_some((entry, graph))
    };
    let mut relations = Vec::from_iter(Graph::all(world).filter_map(saved));
    relations.sort_unstable_by_key(|(entry, _)| &entry.name);
    relations
}

/// Only files have these, since peers that agree on every tick may run other schedules and systems.
fn is_progress(entry: &Entry) -> bool {
    [SCHEDULES, REMOVALS].contains(&&*entry.name)
}

fn resources<'w>(
    world: &World,
    schema: &'w Schema,
    purpose: Purpose,
) -> Result<Vec<(&'w Entry, Node)>, SaveError> {
    saved::pass_sleepers(world);
    let is_file = purpose != Purpose::NoFile;
    if is_file {
        world.check_commands()?;
        progress::check_events(world)?;
    }
    let mut resources: Vec<(&Entry, Node)> = Vec::new();
    for entry in schema.entries().iter().filter(|entry| is_file || !is_progress(entry)) {
        let Entry { role: Role::Resource(codec), saved: true, .. } = entry else { continue };
        let value = match codec.tree(world, purpose) {
            Some(value) => value,
            None if entry.required && is_file => Err(Problem::new(
                "the schema requires this resource, so a file without it would not load; insert it",
            )),
            None => continue,
        };
        resources.push((entry, value.map_err(|problem| problem.inside(&entry.name).unwritable())?));
    }
    Ok(resources)
}
