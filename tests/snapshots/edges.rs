//! A snapshot copies, and a restore rewrites, only the parts of a large graph or map that have changed.

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::Relation;
use harrow_ecs::relation::shape::{ManyTargets, Symmetric};
use harrow_ecs::save::{Schema, Type};
use harrow_ecs::testing::check_invariants;

use crate::common::heap::peak_of;
use crate::common::seeds;
use crate::kinds::Loose;

type Likes = Loose<ManyTargets>;
type Touches = Loose<Symmetric>;

fn empty() -> World {
    let schema = Schema::new()
        .with(Type::<Likes>::relation("likes"))
        .with(Type::<Touches>::relation("touches"));
    let mut world = World::new();
    world.set_schema(&schema).unwrap();
    world
}

fn lists<R: Relation>(world: &World) -> Vec<[Vec<Entity>; 2]> {
    let relations = world.relations::<R>();
    let of = |id| [relations.targets(id).collect(), relations.sources(id).collect()];
    world.query_ref::<Entity>().iter().map(of).collect()
}

fn edit(world: &mut World, random: &mut Rng) {
    let mut ids = Vec::from_iter(world.query_ref::<Entity>());
    for _ in 0..[1, 3, 30, 700][random.usize(..4)] {
        let [a, b] = [(); 2].map(|()| ids[random.usize(..ids.len())]);
        match random.u8(..12) {
            0..3 => _ = world.relate::<Likes>(a, b),
            3..5 => _ = world.relate::<Touches>(a, b),
            5..7 => _ = world.set_parent(a, b),
            7 => _ = world.clear_parent(a),
            8 if world.hierarchy().children(a).next().is_none() => _ = world.despawn(a),
            9 => ids.extend([(); 3].map(|()| world.spawn(()))),
            _ => {
                let first = world.relations::<Likes>().targets(a).next();
                _ = first.map(|target| world.unrelate::<Likes>(a, target));
            }
        }
    }
}

#[test]
fn any_order_of_edits_snapshots_and_restores_gives_back_each_list() {
    let all =
        |world: &World| [lists::<Likes>(world), lists::<Touches>(world), lists::<ChildOf>(world)];
    for seed in seeds(0..4) {
        let (mut world, mut random, mut kept) = (empty(), Rng::with_seed(seed), Vec::new());
        world.spawn_n(600, |_| ()).unwrap();
        for round in 0..80 {
            match random.u8(..20) {
                0..5 => kept.push((world.snapshot().unwrap(), all(&world))),
                5..9 if !kept.is_empty() => {
                    let (snapshot, expected) = &kept[random.usize(..kept.len())];
                    world.restore(snapshot).unwrap();
                    assert!(all(&world) == *expected, "seed {seed}, round {round}");
                    check_invariants(&world);
                }
                9 => _ = kept.pop(),
                10 => world.shrink(),
                _ => edit(&mut world, &mut random),
            }
        }
    }
}

#[test]
fn one_changed_edge_costs_a_snapshot_a_small_part_of_the_graph() {
    let mut world = empty();
    let ids = world.spawn_n(20_000, |_| ()).unwrap();
    ids.windows(2).for_each(|pair| world.relate::<Likes>(pair[0], pair[1]).unwrap());
    let (first, whole) = peak_of(|| world.snapshot().unwrap());
    world.relate::<Likes>(ids[9_000], ids[5]).unwrap();
    let (_second, part) = peak_of(|| world.snapshot().unwrap());
    assert!(part < whole / 15, "{part} bytes, against {whole}");
    let (_, for_restore) = peak_of(|| world.restore(&first).unwrap());
    assert!(for_restore < whole / 15 && !world.relations::<Likes>().contains(ids[9_000], ids[5]));
}

#[test]
fn one_new_stable_id_copies_a_small_part_of_their_map() {
    let mut world = empty();
    let ids = world.spawn_n(5_000, |_| ()).unwrap();
    let (_, whole) =
        peak_of(|| ids[1..].iter().for_each(|id| _ = world.assign_stable_id(*id).unwrap()));
    let first = world.snapshot().unwrap();
    let (_, part) = peak_of(|| world.assign_stable_id(ids[0]).unwrap());
    assert!(part < whole / 10, "{part} bytes, against {whole}");
    world.restore(&first).unwrap();
    assert!(world.stable_id(ids[0]).is_none() && world.stable_id(ids[1]).is_some());
}
