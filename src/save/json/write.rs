//! A world as JSON, or as the tree of that. Its entities are in the order of their slots, so that a change shows as a few lines.

use crate::save::SaveError;
use crate::save::document::FORMAT;
use crate::save::outline::{Outline, Saved, unusual_sources};
use crate::save::schema::Entry;
use crate::save::value::{Node, Value, print_object};
use crate::storage::Table;
use crate::transfer::{Graph, Side};
use crate::{Entity, StableId};

fn id(entity: Entity) -> Node {
    Node::text(entity.to_string())
}

fn number(value: u64) -> Node {
    Value::Unsigned(value).into()
}

/// The objects above this depth have a line for each entry.
const OPEN: usize = 4;

fn is_filled(node: &Node) -> bool {
    match &node.value {
        Value::List(members) => !members.is_empty(),
        Value::Map(entries) => !entries.is_empty(),
        _ => true,
    }
}

/// An object of the parts that hold something.
fn filled<const N: usize>(parts: [(&'static str, Option<Node>); N]) -> Node {
    Node::map(parts.into_iter().filter_map(|(key, part)| Some((key, part.filter(is_filled)?))))
}

/// An entry of the file's own object.
enum Part<'a> {
    Tree(Node),
    /// Each with its columns. One at a time is made into a tree, which is several times as large as its text.
    Entities(Vec<(Entity, &'a [Saved<'a>])>),
}

impl Outline<'_> {
    pub(in crate::save) fn to_json(&self) -> Result<String, SaveError> {
        let mut out = String::new();
        print_object(&mut out, 0, self.parts(), |out, part| match part {
            Part::Tree(node) => {
                node.print(out, 1, OPEN);
                Ok(())
            }
            Part::Entities(all) => {
                let entries = all.into_iter().map(|row| (row.0.to_string(), row));
                print_object(out, 1, entries, |out, (entity, columns)| {
                    self.entity(entity, columns).map(|node| node.print(out, 2, OPEN))
                })
            }
        })?;
        Ok(out + "\n")
    }

    pub(in crate::save) fn to_tree(&self) -> Result<Node, SaveError> {
        let entry = |(entity, columns): (Entity, _)| {
            Ok((entity.to_string(), self.entity(entity, columns)?))
        };
        let tree = |(key, part)| match part {
            Part::Tree(node) => Ok((key, node)),
            Part::Entities(all) => {
                let entries: Result<Vec<_>, SaveError> = all.into_iter().map(entry).collect();
                Ok((key, Node::map(entries?)))
            }
        };
        self.parts().map(tree).collect::<Result<Vec<_>, SaveError>>().map(Node::map)
    }

    /// Those that hold something.
    fn parts(&self) -> impl Iterator<Item = (&'static str, Part<'_>)> {
        let mut entities = Vec::with_capacity(self.world.len());
        for (table, columns) in &self.tables {
            entities.extend(table.entities().map(|entity| (entity, &columns[..])));
        }
        let is_sorted = entities.is_sorted_by_key(|(entity, _)| entity.index());
        entities.sort_unstable_by_key(|(entity, _)| entity.index());
        let time = ["frame", "tick", "remainder_ns"].into_iter().zip(self.clock.map(number));
        let versions = self.types.iter().map(|it| (it.name.clone(), number(it.version.into())));
        let resources = self.resources.iter().map(|(it, value)| (it.name.clone(), value.clone()));
        let tree = |node: Node| is_filled(&node).then_some(Part::Tree(node));
        let parts = [
            ("harrow", tree(number(FORMAT.into()))),
            ("seed", tree(Node::text(self.world.seed().to_string()))),
            ("time", tree(Node::map(time)).filter(|_| self.clock != [0; 3])),
            ("types", tree(Node::map(versions))),
            ("resources", tree(Node::map(resources))),
            ("entities", (!entities.is_empty()).then_some(Part::Entities(entities))),
            ("order", (!is_sorted).then(|| Part::Tree(self.order()))),
            ("free", tree(Node::list(self.world.unused_ids().into_iter().map(id)))),
        ];
        parts.into_iter().filter_map(|(key, part)| Some((key, part?)))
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
