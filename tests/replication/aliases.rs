//! No id that reaches a viewer says anything about the seed.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::ViewerEvent;
use harrow_ecs::save::{Load, Schema, Type};
use serde::{Deserialize, Serialize};

use crate::pair::{Pair, world};
use crate::wire::contains;

const SEED: u64 = 7;

/// A component, a resource and a request.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Names(Vec<StableId>);

#[derive(Clone, Serialize, Deserialize)]
struct Roll(Names);

fn schema() -> Schema {
    Schema::new()
        .with(Type::<u32>::component("number").synced(true))
        .with(Type::<Names>::component("names").synced(true))
        .with(Type::<Roll>::resource("roll").synced(true))
}

fn pair() -> Pair<(Entity, Names)> {
    Pair::new(&schema(), SEED)
}

fn spawn_named(world: &mut World, number: u32) -> (Entity, StableId) {
    let entity = world.spawn(number);
    (entity, world.assign_stable_id(entity).unwrap())
}

fn was_sent(log: &[u8], id: StableId) -> bool {
    contains(log, id.to_bits().to_le_bytes()) || contains(log, id.to_string())
}

fn ask(pair: &mut Pair<(Entity, Names)>, request: (Entity, Names)) -> (Entity, Names) {
    let mut heard = None;
    pair.viewer.request(&pair.copy, &request).unwrap();
    pair.upload();
    pair.host.answer(&mut pair.truth, |_, _, request| {
        heard = Some(request);
        Ok(())
    });
    heard.unwrap()
}

#[test]
fn no_drawn_id_reaches_a_viewer_wherever_it_is_and_however_it_came() {
    let (mut pair, mut earlier) = (pair(), world(&schema(), SEED));
    let mut ids = Vec::from_iter((0..20).map(|number| spawn_named(&mut earlier, number).1));
    pair.truth.load(earlier.to_json().unwrap().as_bytes(), Load::world()).unwrap();
    // Its first id is taken, so it draws another.
    let (second, first_id) = spawn_named(&mut earlier, 20);
    let (entity, thief) = (pair.truth.spawn(20_u32), pair.truth.spawn(21_u32));
    assert_eq!(entity, second);
    pair.truth.set_stable_id(thief, first_id).unwrap();
    ids.extend([first_id, pair.truth.assign_stable_id(entity).unwrap()]);
    let (dead, dead_id) = spawn_named(&mut pair.truth, 22);
    pair.truth.despawn(dead).unwrap();
    ids.extend([dead_id, spawn_named(&mut pair.truth, 23).1]);
    pair.truth.spawn(Names(ids.clone()));
    pair.truth.insert_resource(Roll(Names(ids.clone())));
    pair.tick();

    assert!(ids.iter().all(|id| !was_sent(&pair.log, *id)));
    let shown = Names(Vec::from_iter(ids.iter().map(|id| pair.host.shown_id(&pair.truth, *id))));
    assert!(shown.0.iter().all(|id| was_sent(&pair.log, *id)));
    assert_eq!(pair.copy.query_ref::<&Names>().single().unwrap(), &shown);
    assert_eq!(pair.copy.resource::<Roll>().unwrap().0, shown);
    let number = |world: &World, id| Some(*world.get::<u32>(world.find_stable_id(id)?).unwrap());
    for (id, alias) in ids.into_iter().zip(shown.0) {
        assert_eq!(number(&pair.copy, alias), number(&pair.truth, id));
    }
}

#[test]
fn two_hosts_of_one_world_show_other_aliases_and_still_agree_on_ids() {
    let [first, second] = [(); 2].map(|()| {
        let mut pair = pair();
        let (_, id) = spawn_named(&mut pair.truth, 1);
        pair.tick();
        let copy = pair.copy.query_ref::<Entity>().single().unwrap();
        ((id, pair.truth.checksum().unwrap()), pair.copy.stable_id(copy))
    });
    assert!(first.0 == second.0 && first.1 != second.1);
}

#[test]
fn a_chosen_id_is_shown_as_it_is_and_so_is_any_to_a_viewer_that_has_the_seed() {
    for shares in [false, true] {
        let mut pair = pair();
        pair.host.share_seed(shares);
        let (chosen, drawn) = (StableId::from_bits(12), spawn_named(&mut pair.truth, 1).1);
        let entity = pair.truth.spawn(2_u32);
        pair.truth.set_stable_id(entity, chosen).unwrap();
        pair.tick();
        let is_shown = |id| pair.copy.find_stable_id(id).is_some();
        assert_eq!([chosen, drawn].map(is_shown), [true, shares]);

        let mut other = world(&schema(), SEED + 1);
        let (_, secret) = spawn_named(&mut other, 3);
        pair.truth.load(&other.to_binary().unwrap(), Load::world()).unwrap();
        pair.tick();
        assert!(!was_sent(&pair.log, secret), "the viewer was given only the old seed");
        assert_eq!(pair.copy.query_ref::<&u32>().single().unwrap(), &3);
    }
}

#[test]
fn a_request_brings_the_hosts_own_ids_and_a_guess_at_the_seed_is_not_confirmed() {
    let mut pair = pair();
    let (entity, id) = spawn_named(&mut pair.truth, 1);
    pair.tick();
    let copy = pair.copy.query_ref::<Entity>().single().unwrap();
    let (alias, chosen) = (pair.copy.stable_id(copy).unwrap(), StableId::from_bits(12));
    assert_eq!(
        ask(&mut pair, (copy, Names(vec![alias, chosen]))),
        (entity, Names(vec![id, chosen]))
    );

    let guess = pair.copy.spawn(());
    pair.copy.set_stable_id(guess, id).unwrap();
    let (heard, names) = ask(&mut pair, (guess, Names(vec![id])));
    assert_eq!((heard, pair.truth.find_stable_id(names.0[0])), (Entity::DANGLING, None));
    pair.truth.spawn(names);
    pair.tick();
    assert_eq!(pair.copy.query_ref::<&Names>().single().unwrap().0, [id]);
}

#[test]
fn an_entity_keeps_its_alias_through_a_rollback_and_no_two_share_one() {
    let mut pair = pair();
    let (entity, id) = spawn_named(&mut pair.truth, 1);
    let snapshot = pair.truth.snapshot().unwrap();
    pair.tick();
    let copy = pair.copy.query_ref::<Entity>().single().unwrap();
    pair.truth.set(entity, 2_u32).unwrap();
    pair.tick();
    pair.truth.restore(&snapshot).unwrap();
    let twin = pair.truth.spawn(3_u32);
    pair.truth.set_stable_id(twin, pair.host.shown_id(&pair.truth, id)).unwrap();
    pair.tick();
    assert_eq!((pair.copy.get::<u32>(copy), pair.copy.len()), (Ok(&1), 2));
}

#[test]
fn a_set_and_a_map_are_sent_in_the_order_of_their_aliases() {
    type Index = (BTreeSet<StableId>, BTreeMap<StableId, Entity>);
    let schema = schema().with(Type::<Index>::resource("index").synced(true));
    let mut pair: Pair = Pair::new(&schema, SEED);
    let named = (0..20).map(|number| spawn_named(&mut pair.truth, number));
    let map = BTreeMap::from_iter(named.map(|(entity, id)| (id, entity)));
    let shown = BTreeSet::from_iter(map.keys().map(|id| pair.host.shown_id(&pair.truth, *id)));
    pair.tick();
    pair.log.clear();
    pair.truth.insert_resource::<Index>((map.keys().copied().collect(), map));
    pair.tick();

    let places = |bytes: &[u8]| {
        Vec::from_iter((0..pair.log.len()).filter(|at| pair.log[*at..].starts_with(bytes)))
    };
    // In the set and in the map. The references go by handles, which were given in the order of the aliases.
    let all = Vec::from_iter(shown.iter().map(|id| places(id.to_string().as_bytes())));
    assert!(contains(&pair.log, Vec::from_iter(1..=20)));
    assert!((0..2).all(|list| all.is_sorted_by_key(|places| places[list])), "{all:?}");
    let (set, map) = pair.copy.resource::<Index>().unwrap();
    assert!(*set == shown && map.keys().eq(set));
    assert!(map.iter().all(|(id, entity)| pair.copy.stable_id(*entity) == Some(*id)));
}

#[test]
fn a_refusal_names_each_id_as_the_viewer_knows_it() {
    let mut pair = pair();
    let (_, id) = spawn_named(&mut pair.truth, 1);
    let (alias, chosen) = (pair.host.shown_id(&pair.truth, id), StableId::from_bits(12));
    pair.tick();
    // The true id stands for a right guess at the seed, which must come back as a wrong one would.
    let asked = vec![alias, chosen, id];
    let request =
        pair.viewer.request(&pair.copy, &(Entity::DANGLING, Names(asked.clone()))).unwrap();
    pair.upload();
    pair.host
        .answer(&mut pair.truth, |_, _, (_, names)| Err(format!("é{:?} a{id}b {alias}", names.0)));
    pair.send();
    let outcome = Err(format!("é{asked:?} a{alias}b {alias}"));
    let events = pair.viewer.update(&mut pair.copy, Duration::ZERO);
    assert_eq!(events, [ViewerEvent::Answered { request, outcome }]);
}

#[test]
fn two_hosts_give_one_entity_other_ids() {
    let [first, second] = [(); 2].map(|()| {
        let mut pair = pair();
        let entity = pair.truth.spawn(1_u32);
        pair.tick();
        (entity, pair.truth.stable_id(entity).unwrap())
    });
    assert!(first.0 == second.0 && first.1 != second.1);
}
