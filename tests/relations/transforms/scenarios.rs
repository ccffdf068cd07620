//! Single edits of a small family, among enough bystanders that it is found by lookups, or alone.

use fastrand::Rng;
use harrow_ecs::Cursor;
use harrow_ecs::glam::Vec3;
use harrow_ecs::prelude::*;

use super::naive::{assert_placed, bits, bits_of_a_full_pass, changed, random_transform};

/// A root, its child, its grandchild, and another root.
type Family = [Entity; 4];

fn family(world: &mut World) -> Family {
    let mut rng = Rng::with_seed(1);
    let family =
        [(); 4].map(|()| world.spawn((random_transform(&mut rng), WorldTransform::default())));
    world.set_parent(family[1], family[0]).unwrap();
    world.set_parent(family[2], family[1]).unwrap();
    family
}

/// `edit` returns the entities that it should have recomputed.
#[track_caller]
fn check(edit: fn(&mut World, Family) -> Vec<Entity>) {
    for bystanders in [0, 100] {
        let (mut world, mut cursor) = (World::new(), Cursor::new());
        world.spawn_n(bystanders, |_| (Transform::IDENTITY, WorldTransform::default())).unwrap();
        let family = family(&mut world);
        world.propagate_transforms();
        cursor.advance(&world);

        let mut stale = edit(&mut world, family);
        stale.sort();
        world.propagate_transforms();
        assert_placed(&world);
        assert_eq!(bits(&world), bits_of_a_full_pass(&world));
        assert_eq!(changed(&world, &mut cursor), stale);
    }
}

#[test]
fn a_grandchild_that_moves_is_recomputed_alone() {
    check(|world, [_, _, grandchild, _]| {
        world.get_mut::<Transform>(grandchild).unwrap().translation += Vec3::ONE;
        vec![grandchild]
    });
}

#[test]
fn a_detached_child_takes_its_own_children_to_the_origin() {
    check(|world, [_, child, grandchild, _]| {
        world.clear_parent(child).unwrap();
        vec![child, grandchild]
    });
}

#[test]
fn a_reparented_child_follows_its_new_parent() {
    check(|world, [_, child, grandchild, other]| {
        world.set_parent(child, other).unwrap();
        vec![child, grandchild]
    });
}

#[test]
fn a_node_without_transforms_passes_on_its_parents_place() {
    check(|world, [root, child, grandchild, _]| {
        world.remove::<(Transform, WorldTransform)>(child).unwrap();
        world.propagate_transforms();
        assert_placed(world);
        world.get_mut::<Transform>(root).unwrap().scale = Vec3::new(-2.0, 0.0, 3.0);
        vec![root, grandchild]
    });
}

#[test]
fn a_child_that_is_reparented_a_thousand_times_is_all_that_is_recomputed() {
    check(|world, [root, _, grandchild, other]| {
        for parent in [root, other].repeat(500) {
            world.set_parent(grandchild, parent).unwrap();
        }
        vec![grandchild]
    });
}

#[test]
fn a_scene_that_is_built_after_a_clear_is_propagated() {
    check(|world, _| {
        world.clear();
        family(world).to_vec()
    });
}
