//! Few bytes can't make either side take much memory.

use std::collections::BTreeMap;
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::NetError;
use harrow_ecs::save::{Schema, Type};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::common::heap::growth_in;
use crate::pair::Pair;
use crate::types::Team;

const LIMIT: usize = 256 << 10;

/// 4 KiB in memory, and nothing on the wire.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
struct Heavy {
    #[serde(skip)]
    _cache: [[u64; 32]; 16],
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Holds<T: Send + Sync + 'static>(T);

#[derive(Clone, Serialize, Deserialize)]
#[allow(clippy::large_enum_variant)]
enum Lopsided {
    Light,
    Heavy(Heavy),
}

/// `change` is given a small count, which must arrive, and then `many`, which must be refused whole.
#[track_caller]
fn assert_limited<T: 'static>(ty: Type<T>, many: usize, change: impl Fn(&mut World, usize)) {
    let mut pair: Pair = Pair::new(&Schema::new().with(ty.synced(true)), 1);
    pair.viewer.limits_mut().tick_memory = LIMIT;
    change(&mut pair.truth, 2);
    pair.tick();
    assert_eq!((pair.viewer.name(), pair.copy.len()), (Some("ada"), pair.truth.len()));

    let (before, sent) = (pair.copy.checksum().unwrap(), pair.log.len());
    change(&mut pair.truth, many);
    pair.send();
    assert!(pair.log.len() - sent < LIMIT / 2);
    let growth = growth_in(|| _ = pair.viewer.update(&mut pair.copy, Duration::ZERO));
    assert_eq!(pair.viewer.error(), Some(&NetError::Memory { limit: LIMIT as u64 }));
    // Serde reserves up to 1 MiB for a list before it reads the members.
    assert!(growth < LIMIT + (1 << 20), "it took {growth} bytes");
    assert_eq!(pair.copy.checksum().unwrap(), before);
}

#[track_caller]
fn assert_value_limited<T>(many: usize, make: impl Fn(usize) -> T)
where
    T: Clone + Send + Sync + Serialize + DeserializeOwned + 'static,
{
    assert_limited(Type::<Holds<T>>::component("it"), many, |world, count| {
        _ = world.spawn(Holds(make(count)))
    });
    assert_limited(Type::<Holds<T>>::resource("it"), many, |world, count| {
        _ = world.insert_resource(Holds(make(count)))
    });
}

#[test]
fn rows_that_take_no_bytes_on_the_wire_count_with_their_size() {
    let heavy = |world: &mut World, count| _ = world.spawn_n(count, |_| Heavy::default()).unwrap();
    assert_limited(Type::<Heavy>::component("it"), 400, heavy);
    assert_limited(Type::<Heavy>::derived("it"), 400, heavy);
    assert_limited(Type::<Holds<Box<Heavy>>>::component("it"), 400, |world, count| {
        world.spawn_n(count, |_| Holds(Box::<Heavy>::default())).unwrap();
    });
    assert_limited(Type::<Holds<()>>::component("it"), 4000, |world, count| {
        (0..count).for_each(|_| _ = world.spawn(Holds(())));
    });
}

#[test]
fn large_elements_count_with_their_size_in_any_collection() {
    assert_value_limited(500, |count| vec![Heavy::default(); count]);
    assert_value_limited(500, |count| vec![None::<Heavy>; count]);
    assert_value_limited(500, |count| vec![Lopsided::Light; count]);
    assert_value_limited(500, |count| vec![Some(Box::new(Lopsided::Light)); count]);
    assert_value_limited(500, |count| vec![Box::new(None::<Heavy>); count]);
    assert_value_limited(20, |count| vec![vec![vec![Box::<Heavy>::default(); count]; count]; 2]);
    assert_value_limited(40, |count| vec![BTreeMap::from([(1_u8, Heavy::default())]); count]);
}

#[test]
fn many_small_members_and_references_count_too() {
    assert_value_limited(50_000, |count| vec![(); count]);
    assert_value_limited(30_000, |count| vec![Vec::<String>::new(); count]);
    assert_value_limited(10_000, |count| vec![Entity::DANGLING; count]);
}

#[test]
fn the_tables_that_a_tick_would_make_count_but_only_once() {
    let ty = || Type::<Team>::component("it");
    assert_limited(ty(), 200, |world, count| {
        (0..count).for_each(|team| _ = world.spawn(Team(team as u8)))
    });

    let mut pair: Pair = Pair::new(&Schema::new().with(ty().synced(true)), 1);
    pair.viewer.limits_mut().tick_memory = LIMIT;
    (0..200).for_each(|number| _ = pair.truth.spawn(Team(number % 4)));
    pair.tick();
    assert_eq!(pair.copy.len(), 200);
}

#[test]
fn a_patch_counts_with_the_bytes_that_it_makes() {
    assert_limited(Type::<String>::resource("it"), 200, |world, count| {
        world.insert_resource("0123456789abcdef".repeat(count * 512));
    });
}

#[test]
fn the_memory_for_reading_one_value_is_there_again_for_the_next() {
    let mut pair: Pair =
        Pair::new(&Schema::new().with(Type::<Holds<Vec<()>>>::component("it").synced(true)), 1);
    pair.viewer.limits_mut().tick_memory = LIMIT;
    pair.truth.spawn_n(20, |_| Holds(vec![(); 1000])).unwrap();
    pair.tick();
    assert_eq!(pair.copy.len(), 20);
}

#[test]
fn a_request_that_would_take_too_much_memory_never_reaches_the_hosts_code() {
    let mut pair: Pair<Vec<Option<Heavy>>> = Pair::new(&Schema::new(), 1);
    pair.host.limits_mut().request_memory = LIMIT;
    pair.tick();
    for count in [2, 1000] {
        pair.viewer.request(&pair.copy, &vec![None; count]).unwrap();
    }
    pair.upload();
    let mut heard = Vec::new();
    let growth = growth_in(|| {
        pair.host.answer(&mut pair.truth, |_, _, request| {
            heard.push(request.len());
            Ok(())
        })
    });
    pair.tick();
    assert!(heard == [2] && growth < LIMIT + (1 << 20), "{heard:?} took {growth} bytes");
    assert_eq!(pair.viewer.error(), Some(&NetError::Memory { limit: LIMIT as u64 }));
}
