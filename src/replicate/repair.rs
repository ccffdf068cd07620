//! Finds where a viewer's world differs from what it has been sent, because its own code has changed that.

use super::held::{Entry, Held, News, Touch};
use super::payload::referring;
use super::slots::{Handle, WORLD};
use super::synced::{Key, Part, Synced};
use crate::transfer::Graph;
use crate::{Entity, World};

/// Adds each such part to the news, and the resources.
pub(super) fn repair(held: &Held, world: &World, synced: &Synced, news: &mut News) {
    let mut bytes = Vec::new();
    news.whole.push(WORLD);
    for (handle, entry) in
        (0..held.entries.len() as Handle).skip(1).filter_map(|it| Some((it, held.entry(it)?)))
    {
        let Some(entity) = world.find_stable_id(entry.id) else {
            news.whole.push(handle);
            continue;
        };
        let differs =
            |key: &Key| !is_same((entity, entry, *key), (held, world, synced), &mut bytes);
        news.touched.extend(
            (0..synced.parts.len()).filter(differs).map(|key| (handle, key, Touch::From(0))),
        );
    }
    news.whole.sort_unstable();
    news.whole.dedup();
}

fn is_same(
    (entity, entry, key): (Entity, &Entry, Key),
    (held, world, synced): (&Held, &World, &Synced),
    bytes: &mut Vec<u8>,
) -> bool {
    match &synced.parts[key].1 {
        Part::Resource(_) => true,
        Part::Edges(kind, side) => {
            let own = Graph::of(world, *kind)
                .neighbours(entity, *side)
                .filter_map(|it| world.stable_id(it));
            let sent = entry.list(key).iter().filter_map(|member| Some(held.entry(*member)?.id));
            own.filter(|id| held.ids.contains_key(id)).eq(sent)
        }
        Part::Component(id, codec) => {
            let enabled = world
                .row(entity)
                .ok()
                .and_then(|row| Some(row.enabled(row.table().column_by_id(*id)?).get(0)));
            let Some(value) = entry.value(key).filter(|it| enabled == Some(it.enabled)) else {
                return enabled.is_none() && entry.value(key).is_none();
            };
            bytes.clear();
            let sent = value
                .references
                .iter()
                .map(|id| id.map_or(Some(Entity::DANGLING), |id| world.find_stable_id(id)));
            referring(|| codec.encode(world, entity, *id, bytes))
                .is_ok_and(|own| own.into_iter().map(Some).eq(sent))
                && **bytes == *value.bytes
        }
    }
}
