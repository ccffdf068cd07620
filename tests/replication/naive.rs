//! What a viewer should have, worked out from the whole world each time and without reading `Hidden`.

use std::collections::{BTreeMap, BTreeSet};

use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::OwnedBy;
use harrow_ecs::replicate::Host;
use serde::{Deserialize, Serialize};

use crate::types::{Ask, KINDS, Position, SORTS, Turn, entities};

/// A bit for each viewer from whom something is hidden. As a component it follows clones, saves and
/// rollbacks.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub struct Rules {
    pub entity: u8,
    pub sorts: [u8; 6],
}

/// Each fact about a world, by stable id and name. Resources are under the id 0.
pub type Picture = BTreeMap<(u128, &'static str, &'static str), String>;

pub fn rules(world: &World, entity: Entity) -> Rules {
    world.get::<Rules>(entity).cloned().unwrap_or_default()
}

/// The middle of an interest, whose radius is `REACH` and which has no margin.
pub type Focus = Option<[f32; 2]>;
pub const REACH: f32 = 2.5;

fn is_near(world: &World, entity: Entity, [x, y]: [f32; 2]) -> bool {
    match world.get::<Position>(entity) {
        Ok(at) => {
            world.is_enabled::<Position>(entity).unwrap() && (at.0 - x).hypot(at.1 - y) <= REACH
        }
        Err(_) => {
            world.hierarchy().parent(entity).is_none_or(|parent| is_near(world, parent, [x, y]))
        }
    }
}

fn sees(world: &World, entity: Entity, bit: u8, focus: Focus) -> bool {
    let own = Vec::from_iter(
        (0..SORTS.len()).filter(|at| (SORTS[*at].is_enabled)(world, entity).is_ok()),
    );
    let allows = |owner| {
        sees(world, owner, bit, focus)
            && own.iter().all(|sort| rules(world, owner).sorts[*sort] & bit == 0)
    };
    !own.is_empty()
        && focus.is_none_or(|focus| is_near(world, entity, focus))
        && rules(world, entity).entity & bit == 0
        && world.relations::<OwnedBy>().targets(entity).all(allows)
}

/// The part of a host's world for one viewer.
pub fn part_for(host: &Host<Ask>, world: &World, viewer: usize) -> Picture {
    part_near(host, world, viewer, None)
}

pub fn part_near(host: &Host<Ask>, world: &World, viewer: usize, focus: Focus) -> Picture {
    let seen =
        entities(world).into_iter().filter(|entity| sees(world, *entity, 1 << viewer, focus));
    draw(world, &seen.collect(), 1 << viewer, &|id| host.shown_id(world, id))
}

/// All of a viewer's world.
pub fn picture(world: &World) -> Picture {
    draw(world, &entities(world).into_iter().collect(), 0, &|id| id)
}

fn draw(
    world: &World,
    seen: &BTreeSet<Entity>,
    bit: u8,
    show: &dyn Fn(StableId) -> StableId,
) -> Picture {
    let id = |entity| show(world.stable_id(entity).expect("it should have a stable id")).to_bits();
    let name = |entity| match seen.contains(&entity) {
        true => format!("{:x}", id(entity)),
        false => "dead".to_owned(),
    };
    let mut picture = Picture::new();
    for &entity in seen {
        picture.insert((id(entity), "entity", ""), String::new());
        for (sort, hidden) in SORTS.iter().zip(rules(world, entity).sorts) {
            if let Some(text) = (sort.text)(world, entity, &name).filter(|_| hidden & bit == 0) {
                let state = if (sort.is_enabled)(world, entity).unwrap() { "on" } else { "off" };
                picture.insert((id(entity), sort.name, state), text);
            }
        }
        for kind in &KINDS {
            for (side, list) in [("targets", kind.targets), ("sources", kind.sources)] {
                let others = list(world, entity).into_iter().filter(|other| seen.contains(other));
                let text = String::from_iter(others.map(|other| name(other) + " "));
                if !text.is_empty() {
                    picture.insert((id(entity), kind.name, side), text);
                }
            }
        }
    }
    if let Ok(turn) = world.resource::<Turn>() {
        picture.insert((0, "turn", ""), format!("{} {}", turn.log.join(" "), name(turn.of)));
    }
    picture
}

/// Fails with just the facts that differ.
#[track_caller]
pub fn assert_same(got: &Picture, expected: &Picture) {
    let only = |a: &Picture, b: &Picture| {
        let own = a.iter().filter(|(key, text)| b.get(key) != Some(text));
        String::from_iter(own.take(8).map(|(key, text)| format!("  {key:x?} {text}\n")))
    };
    assert!(got == expected, "it has\n{}in place of\n{}", only(got, expected), only(expected, got));
}
