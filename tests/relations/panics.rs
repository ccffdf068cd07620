//! A `Drop` or an observer that panics in a cascade leaves a whole world.

use harrow_ecs::prelude::*;
use harrow_ecs::relation::Link;
use harrow_ecs::testing::check_invariants;

use crate::common::{Drops, Tag, panic_of};

/// A binary tree of seven with a `Tag` on its root, and a bystander that is linked to each of them.
fn tree(world: &mut World, drops: &Drops, panics: Option<u32>) -> (Vec<Entity>, Entity) {
    let nodes: Vec<_> =
        (0..7).map(|n| world.spawn((n, drops.track::<0>(n, panics == Some(n))))).collect();
    let bystander = world.spawn(());
    world.insert(nodes[0], Tag).unwrap();
    for index in 0..7 {
        world.relate::<Link>(nodes[index], bystander).unwrap();
        if index > 0 {
            world.set_parent(nodes[index], nodes[(index - 1) / 2]).unwrap();
        }
    }
    (nodes, bystander)
}

/// Each way to despawn the tree, and how many entities it leaves.
type Despawn = (fn(&mut World, Entity), usize);

const DESPAWNS: [Despawn; 4] = [
    (|world, root| world.despawn(root).unwrap(), 1),
    (|world, _| _ = world.query::<&Tag>().despawn(), 1),
    (|world, _| world.clear(), 0),
    (
        |world, root| {
            let mut buffer = CommandBuffer::new();
            buffer.record().unwrap().despawn(root);
            buffer.play(world).unwrap();
        },
        1,
    ),
];

#[test]
fn a_cascade_is_finished_before_the_panic_of_a_drop_goes_on() {
    for (despawn, left) in DESPAWNS {
        for (panics, observed) in (0..7).flat_map(|number| [(number, false), (number, true)]) {
            let (mut world, drops) = (World::new(), Drops::default());
            let (nodes, bystander) = tree(&mut world, &drops, Some(panics));
            if observed {
                world.observe_relation::<ChildOf>(On::Despawn, "count", |_, _, _, mut commands| {
                    _ = commands.spawn(0_u8)
                });
            }
            assert_eq!(panic_of(|| despawn(&mut world, nodes[0])), format!("drop of {panics}"));
            assert_eq!(drops.sorted(), [0, 1, 2, 3, 4, 5, 6]);
            assert_eq!(world.len(), left + if observed { 6 } else { 0 });
            assert_eq!(world.relations::<Link>().targets(bystander).count(), 0);
            check_invariants(&world);
        }
    }
}

#[test]
fn an_observer_that_panics_before_a_cascade_leaves_the_tree_to_be_despawned_later() {
    for (despawn, left) in DESPAWNS {
        for of_edge in [false, true] {
            let (mut world, drops) = (World::new(), Drops::default());
            let (nodes, bystander) = tree(&mut world, &drops, None);
            let (victim, mut armed) = (nodes[4], true);
            let mut hear =
                move |entity| assert!(entity != victim || !std::mem::take(&mut armed), "heard");
            match of_edge {
                true => {
                    world.observe_relation::<ChildOf>(On::Remove, "once", move |_, child, _, _| {
                        hear(child)
                    })
                }
                false => {
                    world.observe::<u32>(On::Despawn, "once", move |_, entity, _| hear(entity))
                }
            };
            assert_eq!(panic_of(|| despawn(&mut world, nodes[0])), "heard");
            assert_eq!(world.hierarchy().descendants(nodes[0]).count(), 6);
            assert_eq!(Vec::from_iter(world.relations::<Link>().targets(bystander)), nodes);
            check_invariants(&world);

            despawn(&mut world, nodes[0]);
            assert_eq!((world.len(), drops.sorted().len()), (left, 7));
            check_invariants(&world);
        }
    }
}

#[test]
fn an_observer_that_panics_at_a_new_parent_leaves_the_old_edge_or_the_new() {
    for (on, is_moved) in [(On::Remove, false), (On::Add, true)] {
        let mut world = World::new();
        let [child, old, new] = [(); 3].map(|()| world.spawn(()));
        world.set_parent(child, old).unwrap();
        world.observe_relation::<ChildOf>(on, "panic", |_, _, _, _| panic!("heard"));
        assert_eq!(panic_of(|| world.set_parent(child, new)), "heard");
        assert_eq!(world.hierarchy().parent(child), Some(if is_moved { new } else { old }));
        check_invariants(&world);
    }
}
