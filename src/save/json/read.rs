//! A document from JSON. Every part but the version may be left out, and keys come in any order.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use crate::Entity;
use crate::save::binary::unknown_format;
use crate::save::document::{Column, Data, Document, Edges, FORMAT};
use crate::save::error::{Place, Problem, join_path};
use crate::save::value::{Node, Reading, Unparsed, Value};

fn expected(what: &str, node: &Node) -> Problem {
    Problem::new(format_args!("expected {what}, but found {}", node.to_brief())).on_line(node.line)
}

fn scalar<T: DeserializeOwned>(node: &Node) -> Result<T, Problem> {
    node.read_part(&Reading::default())
}

/// The members of a list. One id or name may stand for a list of it.
fn list(text: Unparsed<'_>) -> Result<Vec<Node>, Problem> {
    let node = text.node()?;
    match node.value {
        Value::List(members) => Ok(members),
        Value::Text(_) => Ok(vec![node]),
        Value::Null => Ok(Vec::new()),
        _ => Err(expected("a list", &node)),
    }
}

/// The keys and the values of an object.
fn entries(object: Unparsed<'_>) -> Result<Vec<(Node, Unparsed<'_>)>, Problem> {
    match object.entries()? {
        Some(entries) => Ok(entries),
        None => match object.node()? {
            Node { value: Value::Null, .. } => Ok(Vec::new()),
            other => Err(expected("an object", &other)),
        },
    }
}

/// Calls `each` with some keys and their values, and gives a problem the key.
fn fields<'a>(
    entries: Vec<(Node, Unparsed<'a>)>,
    mut each: impl FnMut(&str, Unparsed<'a>) -> Result<(), Problem>,
) -> Result<(), Problem> {
    entries.into_iter().try_for_each(|(key, value)| {
        let name = key.key().expect("a key is text");
        each(name, value).map_err(|problem| problem.on_line(key.line).inside(name))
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

/// A problem with a key of `entities` is one with that entity.
fn find_entity(place: &mut Place) {
    match Entity::parse(&place.field) {
        Some(entity) => (place.entity, place.field) = (Some(entity), String::new()),
        None => place.field = join_path("entities", &place.field),
    }
}

/// A component goes by its own name.
fn drop_components(place: &mut Place) {
    place.field = place.field.strip_prefix("components.").unwrap_or(&place.field).to_owned();
}

/// What the file says of one entity, but for its stable id.
#[derive(Default)]
struct Row<'a> {
    /// In the order of their names.
    components: Vec<(String, Unparsed<'a>)>,
    disabled: Vec<Node>,
}

pub(in crate::save) fn read(text: &str) -> Result<Document<'_>, Problem> {
    let root = Unparsed::of(text)?.entries()?.unwrap_or_default();
    let (_, version) =
        root.iter().find(|(key, _)| key.key() == Some("harrow")).ok_or_else(|| {
            Problem::new(
                "this is not a saved world: that is an object with the entry \"harrow\": 1",
            )
        })?;
    let version = version.node()?;
    if !scalar(&version).is_ok_and(|version: u32| (1..=FORMAT).contains(&version)) {
        return Err(unknown_format(version.to_brief()).on_line(version.line));
    }

    let (mut document, mut entities, mut order) = (Document::default(), None, Vec::new());
    fields(root, |key, value| {
        match key {
            "harrow" => {}
            "seed" => document.seed = Some(scalar(&value.node()?)?),
            "time" => fields(entries(value)?, |key, value| {
                match ["frame", "tick", "remainder_ns"].iter().position(|name| *name == key) {
                    Some(index) => scalar(&value.node()?).map(|it| document.clock[index] = it),
                    None => unknown_key("`frame`, `tick` and `remainder_ns`"),
                }
            })?,
            "types" => document.versions = scalar(&value.node()?)?,
            "resources" => fields(entries(value)?, |name, value| {
                value.node().map(|node| document.resources.push((name.to_owned(), node)))
            })?,
            "entities" => entities = Some(value),
            "order" => order = list(value)?,
            "free" => document.unused = list(value)?.iter().map(id).collect::<Result<_, _>>()?,
            _ => unknown_key(
                "`harrow`, `seed`, `time`, `types`, `resources`, `entities`, `order` and `free`",
            )?,
        }
        Ok(())
    })?;

    let mut rows = BTreeMap::new();
    let entities = entities.map(entries).transpose().map_err(|it| it.moved(find_entity))?;
    for (key, value) in entities.unwrap_or_default() {
        let entity = id(&key).map_err(|problem| problem.inside("entities"))?;
        if let Some((other, _)) = rows.insert(entity.index(), (entity, value)) {
            let problem = Problem::new(format_args!(
                "{other} on line {} has the same number before the `v`; give it a new one",
                document.lines[&other]
            ));
            return Err(problem.on_line(key.line).of(entity));
        }
        document.lines.insert(entity, key.line);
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
    rows.into_values().try_for_each(|row| add_row(&mut document, row))?;
    for edges in document.relations.values_mut() {
        edges.targets.sort_by_key(|(source, ..): &(Entity, Entity, usize)| source.index());
    }
    document.stable_ids.sort_by_cached_key(|(entity, _)| document.lines[entity]);
    Ok(document)
}

fn read_entity<'a>(
    document: &mut Document<'_>,
    entity: Entity,
    text: Unparsed<'a>,
) -> Result<Row<'a>, Problem> {
    let mut row = Row::default();
    fields(entries(text)?, |key, value| match key {
        "stable_id" => scalar(&value.node()?).map(|id| document.stable_ids.push((entity, id))),
        "components" => fields(entries(value)?, |name, value| {
            row.components.push((name.to_owned(), value));
            Ok(())
        }),
        "disabled" => list(value).map(|names| row.disabled = names),
        "targets" | "source_order" => fields(entries(value)?, |name, others| {
            let edges: &mut Edges = document.relations.entry(name.to_owned()).or_default();
            let pairs = if key == "targets" { &mut edges.targets } else { &mut edges.sources };
            list(others)?
                .iter()
                .try_for_each(|other| id(other).map(|id| pairs.push((entity, id, other.line))))
        }),
        _ => unknown_key("`stable_id`, `components`, `disabled`, `targets` and `source_order`"),
    })?;
    row.components.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    Ok(row)
}

/// Adds an entity to the last group, or to a new one if it has other components.
fn add_row<'a>(
    document: &mut Document<'a>,
    (entity, text): (Entity, Unparsed<'a>),
) -> Result<(), Problem> {
    let Row { components, disabled } = read_entity(document, entity, text)
        .map_err(|problem| problem.moved(drop_components).of(entity))?;
    let names = || components.iter().map(|(name, _)| name);
    let is_same = |columns: &Vec<Column<'_>>| {
        columns.iter().map(|column: &Column<'_>| &column.name).eq(names())
    };
    if !document.columns.last().is_some_and(is_same) {
        let column = |(name, value): &(String, Unparsed<'_>)| Column {
            name: name.clone(),
            line: value.line,
            disabled: Vec::new(),
            data: Data::Texts(Vec::new()),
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
        if let Data::Texts(texts) = &mut column.data {
            texts.push(value);
        }
    }
    group.push(entity.to_bits().to_le_bytes());
    Ok(())
}
