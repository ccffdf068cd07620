//! Cycles, great depths and great widths, and what an edge leaves alone.

use std::any::type_name;

use harrow_ecs::prelude::*;
use harrow_ecs::query::RowsChanged;
use harrow_ecs::relation::{Link, WithSource};
use harrow_ecs::testing::check_invariants;
use harrow_ecs::{Cursor, Error};

use crate::common::effort;

fn many() -> usize {
    effort(100_000)
}

#[test]
fn an_entity_cannot_be_its_own_parent_or_the_child_of_its_descendant() {
    let mut world = World::new();
    let [root, top, sibling, middle, leaf] = [(); 5].map(|()| world.spawn(()));
    for (child, parent) in [(top, root), (sibling, root), (middle, top), (leaf, middle)] {
        world.set_parent(child, parent).unwrap();
    }
    for parent in [top, middle, leaf] {
        let cycle =
            Err(Error::Cycle { child: top, parent, relation: type_name::<ChildOf>().into() });
        assert_eq!(world.set_parent(top, parent), cycle);
        assert_eq!(world.set_parent_at(top, parent, 0), cycle);
        let below = Vec::from_iter(world.hierarchy().descendants(root));
        assert_eq!(below, [(top, 1), (middle, 2), (leaf, 3), (sibling, 1)]);
    }
    check_invariants(&world);
}

/// Links each entity to the one before it, in the order of `children`. At this length, a step that
/// climbed or descended the whole chain would take minutes.
fn use_a_chain(children: impl Iterator<Item = usize> + Send + 'static) {
    let run = move || {
        let mut world = World::new();
        let chain = world.spawn_n(many(), |_| 0_u32).unwrap();
        children.for_each(|child| world.set_parent(chain[child], chain[child - 1]).unwrap());
        let (top, bottom) = (chain[0], chain[many() - 1]);
        check_invariants(&world);
        assert!(matches!(world.set_parent(top, bottom), Err(Error::Cycle { .. })));

        let below = || chain.iter().copied().zip(0..).skip(1);
        assert!(world.hierarchy().descendants(top).eq(below()));
        assert!(world.hierarchy().breadth_first(top).eq(below()));
        assert!(world.hierarchy().ancestors(bottom).eq(chain.iter().copied().rev().skip(1)));
        for (mut value, depth) in world.query::<&mut u32>().hierarchy().descendants(top) {
            *value = depth as u32;
        }
        assert_eq!(world.get::<u32>(bottom), Ok(&(many() as u32 - 1)));

        #[cfg(feature = "glam")]
        {
            let step = Transform::from_translation(harrow_ecs::glam::Vec3::X);
            world.query::<()>().insert((step, WorldTransform::default())).unwrap();
            let end = |world: &mut World| {
                world.propagate_transforms();
                world.get::<WorldTransform>(bottom).unwrap().0.translation.x
            };
            assert_eq!(end(&mut world), many() as f32);
            world.get_mut::<Transform>(top).unwrap().translation.x += 1.0;
            assert_eq!(end(&mut world), many() as f32 + 1.0);
            // Now the last one's place has to be worked out from the very top.
            world.query::<()>().filter::<WithSource<ChildOf>>().remove::<WorldTransform>().unwrap();
            world.get_mut::<Transform>(bottom).unwrap().translation.x += 1.0;
            assert_eq!(end(&mut world), many() as f32 + 2.0);
        }

        let clone = world.spawn_clone(top).unwrap();
        assert_eq!(world.hierarchy().descendants(clone).last().unwrap().1, many() - 1);
        world.despawn(top).unwrap();
        assert_eq!(world.len(), many());
        check_invariants(&world);
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn a_deep_chain_built_from_the_top_needs_no_deep_stack() {
    use_a_chain(1..many());
}

#[test]
fn a_deep_chain_built_from_the_bottom_needs_no_deep_stack() {
    use_a_chain((1..many()).rev());
}

#[test]
fn siblings_keep_their_order_however_a_middle_child_goes() {
    let removals: [fn(&mut World, Entity); 3] = [
        |world, child| _ = world.clear_parent(child).unwrap(),
        |world, child| world.despawn(child).unwrap(),
        |world, child| {
            let other = world.spawn(());
            world.set_parent(child, other).unwrap();
        },
    ];
    for remove in removals {
        let mut world = World::new();
        let [parent, a, b, c, d, e] = [(); 6].map(|()| world.spawn(()));
        for child in [d, a, c, e, b] {
            world.set_parent(child, parent).unwrap();
        }
        remove(&mut world, c);
        assert_eq!(Vec::from_iter(world.hierarchy().children(parent)), [d, a, e, b]);
    }
}

#[test]
fn many_parents_make_no_more_tables() {
    let mut world = World::new();
    let all = world.spawn_n(4 * many(), |index| index as u32).unwrap();
    let tables = world.tables().count();
    for family in all.chunks(4) {
        family[1..].iter().for_each(|child| world.set_parent(*child, family[0]).unwrap());
    }
    assert_eq!((world.hierarchy().roots().count(), world.tables().count()), (many(), tables));
}

#[test]
fn changing_edges_moves_no_component_and_marks_none_as_changed() {
    let (mut world, mut cursor) = (World::new(), Cursor::new());
    let all = world.spawn_n(5000, |index| index as u64).unwrap();
    let places = |world: &World| {
        let rows = world.query_ref::<(Entity, &u64)>().iter();
        Vec::from_iter(rows.map(|(entity, value)| (entity, std::ptr::from_ref(value))))
    };
    let mut changed = |world: &World| {
        let query = world.query_ref::<Entity>().filter::<Or<(Changed<u64>, RowsChanged)>>();
        query.since(&mut cursor).iter().count()
    };
    let before = places(&world);
    assert_eq!(changed(&world), all.len());

    for index in 1..all.len() {
        world.set_parent(all[index], all[index / 3]).unwrap();
        world.relate::<Link>(all[index], all[index - 1]).unwrap();
    }
    world.set_parent_at(all[4000], all[0], 0).unwrap();
    world.clear_parent(all[7]).unwrap();
    assert_eq!(changed(&world), 0);
    assert!(places(&world) == before);
}
