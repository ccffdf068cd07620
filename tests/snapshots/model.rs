//! Random histories that go back and forth, beside a twin that replays each one and never rolls back.

use std::collections::HashMap;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::query::IncludeDisabled;
use harrow_ecs::save::{Load, Snapshot};

use crate::common::seeds;
use crate::counted::{Counted, live};
use crate::dump::Dump;
use crate::history::{random_world, step};
use crate::samples::{Handle, Score, schema, small, world, world_with};

/// More than any free list of these histories holds.
const NEXT_IDS: usize = 6500;

fn next_ids(world: &mut World) -> Vec<Entity> {
    world.spawn_n(NEXT_IDS, |_| ()).unwrap()
}

fn handles(world: &World) -> HashMap<Entity, u32> {
    let all = world.query_ref::<(Entity, IncludeDisabled<&Handle>)>().iter();
    all.map(|(entity, handle)| (entity, *handle.0.number)).collect()
}

fn replay(steps: &[u64], file: &[u8]) -> World {
    let mut twin = world();
    steps.iter().for_each(|seed| _ = step(&mut twin, *seed, file));
    twin
}

struct Moment {
    snapshot: Snapshot,
    dump: Dump,
    steps: Vec<u64>,
}

fn go_back_and_forth(seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let file = match random_world(seed + 1000, 40) {
        other if rng.bool() => other.to_binary().unwrap(),
        other => other.to_json().unwrap().into_bytes(),
    };
    let config =
        small().chunk_bytes(1024 << rng.u8(..2)).first_capacity([1, 16, 500][rng.usize(..3)]);
    let (mut world, mut twin) = (world_with(config, &schema()), world());
    let (mut moments, mut steps) = (Vec::new(), Vec::new());
    for turn in 0..crate::common::effort(1200).min(300) {
        let when = format!("in turn {turn} of seed {seed}");
        match rng.u8(..100) {
            0..12 if turn > 30 => {
                let dump = Dump::of(&twin);
                let snapshot = world.snapshot().unwrap();
                dump.check(&world, &when);
                moments.push(Moment { snapshot, dump, steps: steps.clone() });
            }
            12..19 if !moments.is_empty() => drop(moments.remove(rng.usize(..moments.len()))),
            19..28 if !moments.is_empty() => {
                let (moment, before) = (&moments[rng.usize(..moments.len())], handles(&world));
                world.restore(&moment.snapshot).unwrap();
                moment.dump.check(&world, &when);
                for (entity, number) in handles(&world) {
                    assert_eq!(
                        number,
                        before.get(&entity).map_or(0, |old| *old),
                        "{entity} {when}"
                    );
                }
                steps.clone_from(&moment.steps);
                if rng.u8(..3) == 0 {
                    assert!(next_ids(&mut world) == next_ids(&mut replay(&steps, &file)), "{when}");
                    world.restore(&moment.snapshot).unwrap();
                }
                twin = replay(&steps, &file);
            }
            _ => {
                let next = rng.u64(..);
                assert!(step(&mut world, next, &file) == step(&mut twin, next, &file), "{when}");
                steps.push(next);
            }
        }
    }
    Dump::of(&twin).check(&world, &format!("at the end of seed {seed}"));
    assert!(next_ids(&mut world) == next_ids(&mut twin), "at the end of seed {seed}");

    drop((moments, twin));
    let values = world.query_ref::<IncludeDisabled<&Counted>>().count() + handles(&world).len();
    assert_eq!(live(), values + world.resource::<Score>().iter().count(), "seed {seed}");
    drop(world);
    assert_eq!(live(), 0, "seed {seed}");
}

#[test]
fn a_world_that_rolls_back_and_forth_equals_one_that_went_straight_there() {
    seeds(0..16).for_each(go_back_and_forth);
}

#[test]
fn a_random_world_comes_back_from_either_file_at_any_chunk_size() {
    for seed in seeds(0..12) {
        let mut original = random_world(seed, 150);
        let (dump, checksum) = (Dump::of(&original), original.checksum().unwrap());
        let (json, binary) = (original.to_json().unwrap(), original.to_binary().unwrap());
        let ids = next_ids(&mut original);
        for (format, file) in [("JSON", json.as_bytes()), ("binary", &binary)] {
            let roomy = world_with(small().chunk_bytes(64 << 10), &schema());
            for (target, mut loaded) in [("used", random_world(seed + 100, 30)), ("roomy", roomy)] {
                let when = format!("for seed {seed} as {format}, in a {target} world");
                loaded.load(file, Load::world()).unwrap();
                dump.check(&loaded, &when);
                assert_eq!(loaded.checksum(), Ok(checksum), "{when}");
                match format {
                    "JSON" => assert!(loaded.to_binary().unwrap() == binary, "{when}"),
                    _ => assert!(loaded.to_json().unwrap() == json, "{when}"),
                }
                assert!(next_ids(&mut loaded) == ids, "{when}");
            }
        }
    }
    assert_eq!(live(), 0);
}
