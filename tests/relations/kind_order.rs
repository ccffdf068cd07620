//! Where a despawn or a clone spreads through several kinds, no order depends on the kinds' names, or on
//! which was used first.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::{OnTargetDespawn, Relation, shape};

struct Named<const LETTER: char>;

impl<const LETTER: char> Relation for Named<LETTER> {
    type Shape = shape::Tree;
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::DespawnSource;
}

/// All that observers hear of a random prefab, its clone and their despawns, and then the ids to come.
fn story<First: Relation, Second: Relation>(seed: u64, uses_second_early: bool) -> Vec<String> {
    let (mut world, mut rng) = (World::new(), Rng::with_seed(seed));
    let all = world.spawn_n(12, |index| index as u32).unwrap();
    if uses_second_early {
        world.relate::<Second>(all[1], all[0]).unwrap();
        world.unrelate::<Second>(all[1], all[0]).unwrap();
    }
    for child in 1..all.len() {
        let (parent, kinds) = (all[rng.usize(..child.min(3))], rng.u8(1..8));
        _ = (kinds & 1 != 0).then(|| world.relate::<First>(all[child], parent).unwrap());
        _ = (kinds & 2 != 0).then(|| world.relate::<Second>(all[child], parent).unwrap());
        _ = (kinds & 4 != 0).then(|| world.set_parent(all[child], parent).unwrap());
    }

    let heard = Arc::new(Mutex::new(Vec::new()));
    for on in [On::Add, On::Despawn] {
        let [values, firsts, seconds] = [(); 3].map(|()| Arc::clone(&heard));
        world.observe::<u32>(on, "values", move |world, entity, _| {
            values.lock().unwrap().push(format!("{on:?} {entity} {:?}", world.get::<u32>(entity)));
        });
        world.observe_relation::<First>(on, "first", move |_, source, target, _| {
            firsts.lock().unwrap().push(format!("{on:?} first {source} {target}"));
        });
        world.observe_relation::<Second>(on, "second", move |_, source, target, _| {
            seconds.lock().unwrap().push(format!("{on:?} second {source} {target}"));
        });
    }
    let clone = world.spawn_clone(all[0]).unwrap();
    world.despawn_batch(&[clone, all[0]]).unwrap();
    assert!(world.is_empty());
    let mut story = heard.lock().unwrap().clone();
    story.push(format!("{:?}", world.spawn_n(24, |_| ()).unwrap()));
    story
}

#[test]
fn renaming_a_kind_or_using_it_earlier_changes_no_order() {
    for seed in 0..20 {
        let expected = story::<Named<'a'>, Named<'z'>>(seed, false);
        assert!(expected.len() > 36);
        assert_eq!(story::<Named<'z'>, Named<'a'>>(seed, false), expected, "seed {seed}");
        assert_eq!(story::<Named<'a'>, Named<'z'>>(seed, true), expected, "seed {seed}");
    }
}
