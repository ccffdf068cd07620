//! The answers about single entities, and the search for them.

use serde_json::{Value, json};

use super::ask::Refusal;
use crate::storage::{ComponentInfo, Table};
use crate::transfer::{Graph, Side};
use crate::{Entity, Name, World};

const PAGE: usize = 50;
/// The most relatives that are listed for one kind and side, and the longest JSON that is sent.
const MOST_RELATIVES: usize = 100;
const MOST_JSON_BYTES: usize = 64 << 10;

/// The words of a search. Each must hold.
#[derive(Default)]
struct Search<'a> {
    /// The components that a word names, with whether an entity must have one of them or none.
    components: Vec<(Vec<&'a ComponentInfo>, bool)>,
    ids: Vec<&'a str>,
    /// Parts of a name, in lower case.
    parts: Vec<String>,
}

impl<'a> Search<'a> {
    /// A word is a component, `-` and a component, an id, an index, or else part of a name. In quotes it is the last.
    fn new(world: &'a World, words: &'a str) -> Search<'a> {
        let mut search = Search::default();
        for (index, piece) in words.split('"').enumerate() {
            if index % 2 == 1 {
                search.parts.push(piece.to_lowercase());
                continue;
            }
            for word in piece.split_whitespace() {
                let (name, is_wanted) =
                    word.strip_prefix('-').map_or((word, true), |name| (name, false));
                let is_named = |info: &&ComponentInfo| {
                    info.short_name().replace(' ', "").eq_ignore_ascii_case(name)
                };
                match Vec::from_iter(world.components().filter(is_named)) {
                    named if !named.is_empty() => search.components.push((named, is_wanted)),
                    _ if Entity::parse(word).is_some() || word.parse::<u32>().is_ok() => {
                        search.ids.push(word)
                    }
                    _ => search.parts.push(word.to_lowercase()),
                }
            }
        }
        search
    }

    fn admits_table(&self, table: &Table) -> bool {
        let has = |info: &&ComponentInfo| table.column_by_id(info.id()).is_some();
        self.components.iter().all(|(named, is_wanted)| named.iter().any(has) == *is_wanted)
    }

    /// `lowered` is memory to reuse.
    fn admits_name(&self, name: &str, lowered: &mut String) -> bool {
        lowered.clear();
        lowered.push_str(name);
        match name.is_ascii() {
            true => lowered.make_ascii_lowercase(),
            false => *lowered = name.to_lowercase(),
        }
        self.parts.iter().all(|part| lowered.contains(part))
    }
}

pub(super) fn search(world: &World, words: &str, page: usize) -> Value {
    let (search, mut lowered) = (Search::new(world, words), String::new());
    let (first, mut total, mut found) = (page.saturating_mul(PAGE), 0, Vec::new());
    let mut add = |entities: &[Entity]| {
        found.extend(entities.iter().skip(first.saturating_sub(total)).take(PAGE - found.len()));
        total += entities.len();
    };
    let find = |word: &&str| Entity::parse(word).or_else(|| world.entity_at(word.parse().ok()?));
    if let Some(id) = search.ids.first().map(find) {
        let is_admitted = |id: &Entity| {
            search.ids.iter().all(|word| find(word) == Some(*id))
                && world.row(*id).is_ok_and(|row| search.admits_table(row.table()))
                && search.admits_name(name(world, *id).unwrap_or_default(), &mut lowered)
        };
        add(id.filter(is_admitted).as_slice());
    } else if search.parts.is_empty() {
        let tables = world.tables().filter(|table| search.admits_table(table));
        tables.flat_map(Table::chunks).for_each(|chunk| add(chunk.entities()));
    } else {
        for chunk in
            world.tables().filter(|table| search.admits_table(table)).flat_map(Table::chunks)
        {
            let named = chunk.entities().iter().zip(chunk.column::<Name>().unwrap_or_default());
            named
                .filter(|it| search.admits_name(it.1.as_str(), &mut lowered))
                .for_each(|it| add(&[*it.0]));
        }
    }
    let row = |id: Entity| {
        let components =
            world.components_of(id).into_iter().flatten().map(ComponentInfo::short_name);
        json!({"id": id.to_string(), "name": name(world, id), "components": Vec::from_iter(components)})
    };
    json!({"total": total, "pageSize": PAGE, "rows": Vec::from_iter(found.into_iter().map(row))})
}

fn name(world: &World, entity: Entity) -> Option<&str> {
    world.get::<Name>(entity).ok().map(Name::as_str)
}

pub(super) fn entity(world: &World, id: Entity) -> Result<Value, Refusal> {
    let mut components = Vec::new();
    for info in world.components_of(id)? {
        let field = |path| Ok::<_, Refusal>((path, world.get_field(id, info.id(), path)?));
        let saved_as =
            world.schema_name(info.id()).filter(|_| info.fields().len() == 0 || info.is_shared());
        let text = saved_as.map(|name| match world.get_json(id, name) {
            Ok(text) if text.len() > MOST_JSON_BYTES => {
                Err(format!("its value is too long to show: {} bytes", text.len()))
            }
            outcome => outcome.map_err(|error| error.to_string()),
        });
        let (json, problem) = text.map_or((None, None), |it| (it.clone().ok(), it.err()));
        components.push(json!({
            "number": info.id().index(), "name": info.short_name(), "size": info.size(),
            "enabled": world.is_enabled_by_id(id, info.id())?,
            "fields": info.fields().filter(|_| saved_as.is_none()).map(field).collect::<Result<Vec<_>, _>>()?,
            "savedAs": saved_as, "json": json, "problem": problem,
        }));
    }
    let mut relations = Vec::new();
    for graph in Graph::all(world) {
        let sides = [(Side::Targets, "targets"), (Side::Sources, "sources")];
        for (side, word) in &sides[..if graph.kind().is_symmetric() { 1 } else { 2 }] {
            let mut all = graph.neighbours(id, *side);
            let listed = Vec::from_iter(
                all.by_ref().take(MOST_RELATIVES).map(|it| (it.to_string(), name(world, it))),
            );
            if !listed.is_empty() {
                relations.push(json!({"kind": graph.kind().name(), "side": word, "listed": listed, "more": all.count()}));
            }
        }
    }
    Ok(
        json!({"id": id.to_string(), "name": name(world, id), "components": components, "relations": relations}),
    )
}

/// An edit that comes after its component has gone doesn't bring that back.
pub(super) fn set_json(
    world: &mut World,
    id: Entity,
    name: &str,
    text: &str,
) -> Result<(), Refusal> {
    if !world.names_of(id)?.contains(&name) {
        return Err(format!("entity {id} has no `{name}`").into());
    }
    Ok(world.set_json(id, name, text)?)
}
