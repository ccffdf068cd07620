//! A prefab is cloned with its parts, whole or not at all.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::Link;
use harrow_ecs::relation::shape::ManyTargets;
use harrow_ecs::testing::check_invariants;

use crate::common::panic_of;
use crate::kinds::Loose;

#[derive(Component, Clone, Debug, PartialEq)]
struct Whole(Vec<Entity>);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split)]
struct Split(Entity, f32);

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Shared(Entity);

/// A body with two arms, and a hand on the first, in the order of a walk.
fn prefab(world: &mut World) -> [Entity; 4] {
    let [hand, right, body, left] = ["hand", "right", "body", "left"].map(|name| world.spawn(name));
    for (child, parent) in [(left, body), (right, body), (hand, left)] {
        world.set_parent(child, parent).unwrap();
    }
    [body, left, hand, right]
}

fn parts(world: &World, top: Entity) -> [Entity; 4] {
    let below = world.hierarchy().descendants(top).map(|(part, _)| part);
    Vec::from_iter([top].into_iter().chain(below)).try_into().unwrap()
}

#[test]
fn a_clone_has_the_subtree_but_not_the_parent() {
    let mut world = World::new();
    let ([body, ..], scene) = (prefab(&mut world), world.spawn("scene"));
    world.set_parent(body, scene).unwrap();
    for clone in world.spawn_clones(body, 3).unwrap() {
        let below = Vec::from_iter(world.query_ref::<&&str>().hierarchy().descendants(clone));
        assert_eq!(below, [(&"left", 1), (&"hand", 2), (&"right", 1)]);
        assert_eq!(world.hierarchy().parent(clone), None);
    }
    assert_eq!((world.spawn_clones(body, 0), world.len()), (Ok(vec![]), 17));
}

#[test]
fn references_to_parts_are_remapped_in_every_layout_and_the_others_are_kept() {
    let mut world = World::new();
    let [outside, dead] = [(); 2].map(|()| world.spawn(()));
    world.despawn(dead).unwrap();
    let [body, left, hand, right] = prefab(&mut world);
    world.insert(body, (Whole(vec![hand, outside, body, dead]), Shared(right))).unwrap();
    world.insert(left, (Split(right, 1.0), Shared(outside))).unwrap();
    world.insert(hand, (Split(hand, 2.0), Shared(hand), Whole(vec![body]))).unwrap();
    world.insert(right, Split(outside, 3.0)).unwrap();
    world.set_enabled::<Split>(left, false).unwrap();
    world.set_enabled::<Shared>(hand, false).unwrap();

    for top in [world.spawn_clones(body, 70).unwrap(), vec![body]].concat() {
        let [body, left, hand, right] = parts(&world, top);
        assert_eq!(world.get::<Whole>(body).unwrap().0, [hand, outside, body, dead]);
        assert_eq!(world.get::<Whole>(hand).unwrap().0, [body]);
        let splits = [left, hand, right].map(|part| *world.get::<Split>(part).unwrap());
        assert_eq!(splits, [Split(right, 1.0), Split(hand, 2.0), Split(outside, 3.0)]);
        assert_eq!(
            [body, left, hand].map(|part| world.get::<Shared>(part).unwrap().0),
            [right, outside, hand]
        );
        assert_eq!(
            [world.is_enabled::<Split>(left), world.is_enabled::<Shared>(hand)],
            [Ok(false), Ok(false)]
        );
    }
    check_invariants(&world);
}

#[test]
fn an_entity_that_names_itself_is_remapped_in_a_world_without_edges() {
    let mut world = World::new();
    let lone = world.spawn(());
    world.insert(lone, Whole(vec![lone])).unwrap();
    for clone in world.spawn_clones(lone, 2).unwrap() {
        assert_eq!(world.get::<Whole>(clone).unwrap().0, [clone]);
    }
}

#[test]
fn a_clone_keeps_directed_edges_to_the_outside_but_no_links_to_it_and_no_edges_from_it() {
    type Likes = Loose<ManyTargets>;
    let mut world = World::new();
    let ([body, left, hand, right], outside) = (prefab(&mut world), world.spawn(()));
    for other in [right, outside, left] {
        world.relate::<Likes>(hand, other).unwrap();
        world.relate::<Link>(hand, other).unwrap();
    }
    world.relate::<Likes>(outside, hand).unwrap();

    let clone = world.spawn_clone(body).unwrap();
    let [_, left, hand, right] = parts(&world, clone);
    assert_eq!(Vec::from_iter(world.relations::<Likes>().targets(hand)), [right, outside, left]);
    assert_eq!(Vec::from_iter(world.relations::<Link>().targets(hand)), [right, left]);
    assert_eq!(world.relations::<Likes>().sources(hand).count(), 0);
}

#[test]
fn a_part_that_cannot_be_cloned_leaves_nothing() {
    #[derive(Component)]
    struct Unique;

    let mut world = World::new();
    let [body, _, hand, _] = prefab(&mut world);
    world.add_instance(hand, Unique).unwrap();
    let error = world.spawn_clones(body, 5).unwrap_err();
    assert!(matches!(&error, Error::NotClone { component } if component.ends_with("Unique")));
    assert_eq!(world.len(), 5);
    check_invariants(&world);
}

/// Counts down the clones that are left before one panics.
#[derive(Component)]
struct Fuse(Arc<AtomicUsize>);

impl Clone for Fuse {
    fn clone(&self) -> Fuse {
        assert!(self.0.fetch_sub(1, Ordering::Relaxed) > 0, "burnt");
        Fuse(self.0.clone())
    }
}

#[test]
fn a_clone_that_panics_at_any_point_leaves_nothing_and_is_never_observed() {
    for (clones_left, observed) in (0..12).flat_map(|left| [(left, false), (left, true)]) {
        let (mut world, fuse) = (World::new(), Arc::new(AtomicUsize::new(clones_left)));
        let originals = prefab(&mut world);
        for part in originals {
            world.insert(part, Fuse(fuse.clone())).unwrap();
        }
        for on in [On::Add, On::Remove].into_iter().filter(|_| observed) {
            world.observe::<Fuse>(on, "none", |_, _, _| panic!("heard of a component"));
            world.observe_relation::<ChildOf>(on, "none", |_, _, _, _| panic!("heard of an edge"));
        }
        assert_eq!(panic_of(|| world.spawn_clones(originals[0], 3)), "burnt");
        assert_eq!((world.len(), Arc::strong_count(&fuse)), (4, 5));
        assert_eq!(parts(&world, originals[0]), originals);
        check_invariants(&world);
    }
}
