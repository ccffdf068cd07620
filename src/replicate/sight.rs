//! What one viewer may see of the world as it is now.

use super::Hidden;
use super::interest::{Interest, Surroundings};
use super::slots::slot_of;
use super::synced::{Key, Synced};
use crate::relation::OwnedBy;
use crate::save::maps::Map;
use crate::storage::Table;
use crate::{Entity, World};

#[derive(Clone, Copy)]
pub(super) struct Rules<'a> {
    pub(super) synced: &'a Synced,
    pub(super) viewer: &'a str,
    /// Whether any entity has a `Hidden`.
    pub(super) exist: bool,
}

impl Rules<'_> {
    #[inline]
    pub(super) fn of(
        self,
        world: &World,
        entity: impl FnOnce() -> Option<Entity>,
    ) -> Option<&Hidden> {
        let row =
            world.row(self.exist.then(entity)??).ok().filter(|row| row.table().has::<Hidden>())?;
        world.get::<Hidden>(row.entities()[0]).ok()
    }

    pub(super) fn hide(self, hidden: &Hidden, key: Key) -> bool {
        let is_it = |name: &str| {
            self.synced.schema.named(name).is_some_and(|it| it.name == self.synced.parts[key].0)
        };
        hidden
            .components
            .iter()
            .any(|(name, audience)| audience.contains(self.viewer) && is_it(name))
    }
}

/// It remembers its answers about parents and owners, so a deep tree costs no more than a flat one.
pub(super) struct Sight<'a> {
    world: &'a World,
    rules: Rules<'a>,
    interest: Option<(&'a Interest, &'a Surroundings)>,
    seen: Map<Entity, bool>,
    near: Map<Entity, bool>,
}

/// Climbs from an entity until `step` gives an answer, which then holds for all on the way.
fn climb(
    from: Entity,
    known: &mut Map<Entity, bool>,
    mut step: impl FnMut(Entity) -> Result<bool, Entity>,
) -> bool {
    let (mut way, mut outcome) = (Vec::new(), step(from));
    loop {
        match outcome {
            Ok(answer) => {
                known.extend(way.into_iter().map(|entity| (entity, answer)));
                return answer;
            }
            Err(next) => {
                outcome = known.get(&next).copied().map_or_else(|| step(next), Ok);
                way.push(next);
            }
        }
    }
}

impl<'a> Sight<'a> {
    pub(super) fn new(
        world: &'a World,
        rules: Rules<'a>,
        interest: Option<(&'a Interest, &'a Surroundings)>,
    ) -> Self {
        Sight { world, rules, interest, seen: Map::default(), near: Map::default() }
    }

    /// An entity is synced if it has a synced component. An instance can be seen only with its owner, and only if that
    /// doesn't hide its type.
    pub(super) fn sees(&mut self, entity: Entity) -> bool {
        let Sight { world, rules, interest, seen, near } = self;
        let keys = |table: &'a Table| {
            table.components().filter_map(|info| rules.synced.keys.get(&info.id()).copied())
        };
        let mut is_near = |entity| {
            let Some((interest, surroundings)) = interest else { return true };
            climb(entity, near, |it| match (interest.has_place)(world, it) {
                true => Ok(surroundings.near.bits.contains(slot_of(it))),
                false => world.hierarchy().parent(it).map_or(Ok(true), Err),
            })
        };
        climb(entity, seen, |it| {
            let Ok(table) = world.row(it).map(|row| row.table()) else { return Ok(false) };
            let is_hidden = || {
                rules.of(world, || Some(it)).is_some_and(|own| own.entity.contains(rules.viewer))
            };
            if !is_near(it) || keys(table).next().is_none() || is_hidden() {
                return Ok(false);
            }
            let Some(owner) = world.relations::<OwnedBy>().target(it) else { return Ok(true) };
            match rules.of(world, || Some(owner)) {
                Some(hidden) if keys(table).any(|key| rules.hide(hidden, key)) => Ok(false),
                _ => Err(owner),
            }
        })
    }
}
