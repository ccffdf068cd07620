//! The rows on a tree of entities, with `ChildOf` pairs.
//!
//! Each parent's children get a table of their own. This is flecs 4.1.2, which has no `Parent`
//! component to avoid that.

use flecs_ecs::prelude::*;
use glam::Vec3;

use super::queries::for_tables;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::Position;
use crate::scenes::{Scene, Tree};

fn spawn_nodes(world: &World, tree: &Tree) -> Vec<Entity> {
    world.entity_bulk(tree.entities() as u32).set(&tree.positions).build()
}

fn link(world: &World, tree: &Tree, ids: &[Entity]) {
    for (child, parent) in tree.edges(ids) {
        world.entity_from_id(child).child_of(parent);
    }
}

pub fn set_parent<const DEFERRED: bool>(tree: &Tree, clock: &mut Clock) -> Checksum {
    let world: World = World::new();
    let ids: Vec<Entity> = spawn_nodes(&world, tree);
    clock.once(|| match DEFERRED {
        true => world.defer(|| link(&world, tree, &ids)),
        false => link(&world, tree, &ids),
    });

    let position = |node: EntityView<'_>| -> Vec3 { node.cloned::<&Position>().0 };
    let mut checksum: Checksum = Checksum::default();
    for &parent in &ids {
        let parent: EntityView<'_> = world.entity_from_id(parent);
        parent.each_child(|child: EntityView<'_>| {
            checksum.add_edge(position(child), position(parent))
        });
    }
    checksum
}

/// With `ORDERED`, each parent keeps a list of its children.
pub fn walk_recursive<const ORDERED: bool>(tree: &Tree, clock: &mut Clock) -> Checksum {
    fn add(parent: EntityView<'_>, sum: &mut u64) {
        parent.each_child(|child: EntityView<'_>| {
            *sum += *child.id();
            add(child, sum);
        });
    }
    let world: World = World::new();
    let ids: Vec<Entity> = spawn_nodes(&world, tree);
    if ORDERED {
        for (_, parent) in tree.edges(&ids) {
            world.entity_from_id(parent).add(flecs::OrderedChildren::ID);
        }
    }
    link(&world, tree, &ids);
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        let mut sum: u64 = 0;
        add(world.entity_from_id(ids[0]), &mut sum);
        total += tree.renumber(sum, *ids[0]);
    });
    Checksum::of(total)
}

/// A cached query for all that have the root's tag above them. It serves only this root, and neither
/// making it nor keeping it up to date is timed. Without `CASCADE`, a child may precede its parent.
pub fn walk_query<const CASCADE: bool>(tree: &Tree, clock: &mut Clock) -> Checksum {
    let world: World = World::new();
    let ids: Vec<Entity> = spawn_nodes(&world, tree);
    let tag: Entity = world.entity().id();
    world.entity_from_id(ids[0]).add(tag);
    link(&world, tree, &ids);
    let query: Query<()> = match CASCADE {
        true => world.query::<()>().with(tag).cascade().set_cached().build(),
        false => world.query::<()>().with(tag).up().set_cached().build(),
    };
    let mut total: u64 = 0;
    clock.repeat(|_: u64| {
        let mut sum: u64 = 0;
        for_tables(&query, |table: &TableIter<'_>| {
            sum += table.entities().iter().map(|node: &Entity| **node).sum::<u64>();
        });
        total += tree.renumber(sum, *ids[0]);
    });
    Checksum::of(total)
}
