//! A world as a tree. Its entities are in the order of their slots, so that a change shows as a few lines.

use crate::save::SaveError;
use crate::save::document::FORMAT;
use crate::save::outline::{Outline, Saved, unusual_sources};
use crate::save::schema::Entry;
use crate::save::value::{Node, Value};
use crate::storage::Table;
use crate::transfer::{Graph, Side};
use crate::{Entity, StableId};

fn id(entity: Entity) -> Node {
    Node::text(entity.to_string())
}

fn number(value: u64) -> Node {
    Value::Unsigned(value).into()
}

/// An object of the parts that hold something.
fn filled<const N: usize>(parts: [(&'static str, Option<Node>); N]) -> Node {
    let is_empty = |node: &Node| match &node.value {
        Value::List(members) => members.is_empty(),
        Value::Map(entries) => entries.is_empty(),
        _ => false,
    };
    Node::map(parts.into_iter().filter_map(|(key, part): (&str, Option<Node>)| {
        Some((key, part.filter(|node: &Node| !is_empty(node))?))
    }))
}

impl Outline<'_> {
    pub(in crate::save) fn to_tree(&self) -> Result<Node, SaveError> {
        let mut entities: Vec<(Entity, Node)> = Vec::new();
        for (table, columns) in &self.tables {
            for entity in table.entities() {
                entities.push((entity, self.entity(entity, columns)?));
            }
        }
        let is_sorted: bool =
            entities.is_sorted_by_key(|(entity, _): &(Entity, Node)| entity.index());
        entities.sort_unstable_by_key(|(entity, _): &(Entity, Node)| entity.index());
        let time = ["frame", "tick", "remainder_ns"].into_iter().zip(self.clock.map(number));
        let versions = self
            .types
            .iter()
            .map(|entry: &&Entry| (entry.name.clone(), number(entry.version.into())));
        let resources = self
            .resources
            .iter()
            .map(|(entry, value): &(&Entry, Node)| (entry.name.clone(), value.clone()));
        Ok(filled([
            ("harrow", Some(number(FORMAT.into()))),
            ("seed", Some(Node::text(self.world.seed().to_string()))),
            ("time", (self.clock != [0; 3]).then(|| Node::map(time))),
            ("types", Some(Node::map(versions))),
            ("resources", Some(Node::map(resources))),
            (
                "entities",
                Some(Node::map(
                    entities
                        .into_iter()
                        .map(|(entity, node): (Entity, Node)| (entity.to_string(), node)),
                )),
            ),
            ("order", (!is_sorted).then(|| self.order())),
            ("free", Some(Node::list(self.world.unused_ids().into_iter().map(id)))),
        ]))
    }

    fn entity(&self, entity: Entity, columns: &[Saved<'_>]) -> Result<Node, SaveError> {
        let value = |column: &Saved<'_>| Ok((column.entry.name.clone(), column.get(self, entity)?));
        let is_disabled =
            |column: &&Saved<'_>| self.world.is_enabled_by_id(entity, column.id) == Ok(false);
        let lists = |list: &dyn Fn(Graph<'_>) -> Option<Vec<Entity>>| -> Node {
            let named =
                |(entry, graph): &(&Entry, Graph<'_>)| Some((list(*graph)?, entry.name.clone()));
            let all = self.relations.iter().filter_map(named);
            Node::map(all.map(|(ids, name): (Vec<Entity>, String)| {
                (name, Node::list(ids.into_iter().map(id)))
            }))
        };
        let targets = |graph: Graph<'_>| {
            Some(Vec::from_iter(graph.neighbours(entity, Side::Targets)))
                .filter(|it| !it.is_empty())
        };
        Ok(filled([
            (
                "stable_id",
                self.world.stable_id(entity).map(|id: StableId| Node::text(id.to_string())),
            ),
            (
                "components",
                Some(Node::map(
                    columns
                        .iter()
                        .map(value)
                        .collect::<Result<Vec<(String, Node)>, SaveError>>()?,
                )),
            ),
            (
                "disabled",
                Some(Node::list(
                    columns
                        .iter()
                        .filter(is_disabled)
                        .map(|column: &Saved<'_>| Node::text(column.entry.name.clone())),
                )),
            ),
            ("targets", Some(lists(&targets))),
            ("source_order", Some(lists(&|graph: Graph<'_>| unusual_sources(graph, entity)))),
        ]))
    }

    /// The slot of each row, with a run of slots as its first and last.
    fn order(&self) -> Node {
        let rows =
            self.tables.iter().flat_map(|(table, _): &(&Table, Vec<Saved<'_>>)| table.entities());
        let slots: Vec<u64> = rows.map(|entity: Entity| entity.index().into()).collect();
        Node::list(slots.chunk_by(|a: &u64, b: &u64| a + 1 == *b).map(|run: &[u64]| match run {
            [first, .., last] => Node::list([number(*first), number(*last)]),
            _ => number(run[0]),
        }))
    }
}
