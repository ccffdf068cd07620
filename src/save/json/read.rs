//! A document from JSON. Every part but the version may be left out, and keys come in any order.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::Entity;
use crate::save::binary::unknown_format;
use crate::save::document::{Column, Data, Document, Edges, FORMAT};
use crate::save::error::{Place, Problem};
use crate::save::value::{Node, Reading, Value};

fn expected(what: &str, node: &Node) -> Problem {
    Problem::new(format_args!("expected {what}, but found {}", node.to_brief())).on_line(node.line)
}

fn scalar<T: DeserializeOwned>(node: &Node) -> Result<T, Problem> {
    node.read_part(&Reading::default())
}

/// The members of a list. One id or name may stand for a list of it.
fn list(node: Node) -> Result<Vec<Node>, Problem> {
    match node.value {
        Value::List(members) => Ok(members),
        Value::Text(_) => Ok(vec![node]),
        Value::Null => Ok(Vec::new()),
        _ => Err(expected("a list", &node)),
    }
}

/// Calls `each` with the key, its line and the value of each entry of an object.
fn entries(
    node: Node,
    mut each: impl FnMut(&str, usize, Node) -> Result<(), Problem>,
) -> Result<(), Problem> {
    match node.value {
        Value::Map(entries) => entries
            .into_iter()
            .try_for_each(|(key, value): (Node, Node)| each(&key.as_step(), key.line, value)),
        Value::Null => Ok(()),
        _ => Err(expected("an object", &node)),
    }
}

/// The same, and a problem gets the key.
fn fields(
    node: Node,
    mut each: impl FnMut(&str, Node) -> Result<(), Problem>,
) -> Result<(), Problem> {
    entries(node, |key: &str, line: usize, value: Node| {
        each(key, value).map_err(|problem: Problem| problem.on_line(line).inside(key))
    })
}

fn unknown_key(known: &str) -> Result<(), Problem> {
    Err(Problem::new(format_args!("there is no such key here; the keys are {known}")))
}

fn id(node: &Node) -> Result<Entity, Problem> {
    let Value::Text(text) = &node.value else { return Err(expected(AN_ID, node)) };
    Entity::parse(text).ok_or_else(|| expected(AN_ID, node))
}

const AN_ID: &str = "an id such as \"3v1\"";

/// The parser knows only the path from the root, such as `entities.3v1.components.health.now`.
fn find_entity(place: &mut Place) {
    let Some(path) = place.field.strip_prefix("entities.") else { return };
    let (id, rest): (&str, &str) = path.split_once('.').unwrap_or((path, ""));
    if let Some(entity) = Entity::parse(id) {
        place.field = rest.strip_prefix("components.").unwrap_or(rest).to_owned();
        place.entity = Some(entity);
    }
}

/// What the file says of one entity, but for its stable id.
#[derive(Default)]
struct Row {
    /// In the order of their names.
    components: Vec<(String, Node)>,
    disabled: Vec<Node>,
}

pub(in crate::save) fn read(text: &str) -> Result<Document<'static>, Problem> {
    let root: Node = Node::parse(text).map_err(|problem: Problem| problem.moved(find_entity))?;
    let version: Option<&(Node, Node)> = match &root.value {
        Value::Map(entries) => {
            entries.iter().find(|(key, _): &&(Node, Node)| key.as_step() == "harrow")
        }
        _ => None,
    };
    let (_, version): &(Node, Node) = version.ok_or_else(|| {
        Problem::new("this is not a saved world: that is an object with the entry \"harrow\": 1")
    })?;
    if !scalar(version).is_ok_and(|version: u32| (1..=FORMAT).contains(&version)) {
        return Err(unknown_format(version.to_brief()).on_line(version.line));
    }

    let mut document: Document<'static> = Document::default();
    let (mut entities, mut order): (Node, Vec<Node>) = (Value::Null.into(), Vec::new());
    fields(root, |key: &str, value: Node| {
        match key {
            "harrow" => {}
            "seed" => document.seed = Some(scalar(&value)?),
            "time" => fields(value, |key: &str, value: Node| {
                match ["frame", "tick", "remainder_ns"].iter().position(|name: &&str| *name == key)
                {
                    Some(index) => scalar(&value).map(|count: u64| document.clock[index] = count),
                    None => unknown_key("`frame`, `tick` and `remainder_ns`"),
                }
            })?,
            "types" => document.versions = scalar(&value)?,
            "resources" => fields(value, |name: &str, value: Node| {
                document.resources.push((name.to_owned(), value));
                Ok(())
            })?,
            "entities" => entities = value,
            "order" => order = list(value)?,
            "free" => {
                document.unused = list(value)?.iter().map(id).collect::<Result<_, Problem>>()?
            }
            _ => unknown_key(
                "`harrow`, `seed`, `time`, `types`, `resources`, `entities`, `order` and `free`",
            )?,
        }
        Ok(())
    })?;

    let mut rows: BTreeMap<u32, (Entity, Row)> = BTreeMap::new();
    entries(entities, |key: &str, line: usize, value: Node| {
        let entity: Entity = id(&Node { line, ..Node::text(key.to_owned()) })
            .map_err(|problem: Problem| problem.inside("entities"))?;
        let row: Row = read_entity(&mut document, entity, value)
            .map_err(|problem: Problem| problem.of(entity))?;
        if let Some((other, _)) = rows.insert(entity.index(), (entity, row)) {
            let problem: Problem = Problem::new(format_args!(
                "{other} on line {} has the same number before the `v`; give it a new one",
                document.lines[&other]
            ));
            return Err(problem.on_line(line).of(entity));
        }
        document.lines.insert(entity, line);
        Ok(())
    })?;
    for edges in document.relations.values_mut() {
        edges.targets.sort_by_key(|(source, ..): &(Entity, Entity, usize)| source.index());
    }

    // The order may name entities that have been deleted, and lack those that have been added.
    for run in &order {
        let [first, last]: [u32; 2] = match run.value {
            Value::List(_) => scalar(run),
            _ => scalar(run).map(|slot: u32| [slot; 2]),
        }
        .map_err(|problem: Problem| problem.inside("order"))?;
        while let Some((&slot, _)) =
            rows.range(first..).next().filter(|(slot, _): &(&u32, _)| **slot <= last)
        {
            add_row(&mut document, rows.remove(&slot).expect("it was just found"))?;
        }
    }
    rows.into_values().try_for_each(|row: (Entity, Row)| add_row(&mut document, row))?;
    Ok(document)
}

fn read_entity(document: &mut Document<'_>, entity: Entity, node: Node) -> Result<Row, Problem> {
    let mut row: Row = Row::default();
    fields(node, |key: &str, value: Node| match key {
        "stable_id" => {
            scalar(&value).map(|id: crate::StableId| document.stable_ids.push((entity, id)))
        }
        "components" => fields(value, |name: &str, value: Node| {
            row.components.push((name.to_owned(), value));
            Ok(())
        }),
        "disabled" => list(value).map(|names: Vec<Node>| row.disabled = names),
        "targets" | "source_order" => fields(value, |name: &str, others: Node| {
            let edges: &mut Edges = document.relations.entry(name.to_owned()).or_default();
            let pairs: &mut Vec<_> =
                if key == "targets" { &mut edges.targets } else { &mut edges.sources };
            list(others)?.iter().try_for_each(|other: &Node| {
                id(other).map(|id: Entity| pairs.push((entity, id, other.line)))
            })
        }),
        _ => unknown_key("`stable_id`, `components`, `disabled`, `targets` and `source_order`"),
    })?;
    row.components.sort_unstable_by(|a: &(String, Node), b: &(String, Node)| a.0.cmp(&b.0));
    Ok(row)
}

/// Adds an entity to the last group, or to a new one if it has other components.
fn add_row(
    document: &mut Document<'_>,
    (entity, Row { components, disabled }): (Entity, Row),
) -> Result<(), Problem> {
    let names = || components.iter().map(|(name, _): &(String, Node)| name);
    let is_same = |columns: &Vec<Column<'_>>| {
        columns.iter().map(|column: &Column<'_>| &column.name).eq(names())
    };
    if !document.columns.last().is_some_and(is_same) {
        let column = |(name, value): &(String, Node)| Column {
            name: name.clone(),
            line: value.line,
            disabled: Vec::new(),
            data: Data::Nodes(Vec::new()),
        };
        document.columns.push(components.iter().map(column).collect());
        document.groups.push(Vec::new().into());
    }
    let last: usize = document.groups.len() - 1;
    let (group, columns) = (document.groups[last].to_mut(), &mut document.columns[last]);
    for name in disabled {
        let Ok(index) =
            columns.binary_search_by_key(&&name.as_step(), |column: &Column<'_>| &column.name)
        else {
            return Err(expected("the name of one of its components", &name)
                .inside("disabled")
                .of(entity));
        };
        columns[index].disabled.push(group.len());
    }
    for (column, (_, value)) in columns.iter_mut().zip(components) {
        if let Data::Nodes(nodes) = &mut column.data {
            nodes.push(value);
        }
    }
    group.push(entity.to_bits().to_le_bytes());
    Ok(())
}
