//! Viewers that get only so many bytes in a tick.

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, ViewerEvent};
use harrow_ecs::save::{Schema, Type};

use crate::arena::{Arena, Spot};

fn crowd(count: usize) -> (Arena, Vec<Entity>) {
    let mut arena = Arena::new();
    let all = arena.world.spawn_n(count, |at| (at as u32, [0.0_f32; 2])).unwrap();
    arena.host.set_budget("0", 200);
    arena.seat();
    assert!(arena.join().iter().all(|bytes| *bytes <= 200));
    assert_eq!(arena.numbers(0).len(), count);
    (arena, all)
}

#[test]
fn no_tick_is_over_the_budget_a_priority_divides_the_wait_and_nothing_starves() {
    let (mut arena, all) = crowd(200);
    let priorities = [4.0, 1.0, f32::NAN, 0.0];
    arena.host.set_priority(move |world, _, entity| {
        priorities[*world.get::<u32>(entity).unwrap() as usize / 50]
    });
    let (mut updates, mut sent) = ([0; 200], 0);
    for tick in 1..=500 {
        arena.world.query::<&mut Spot>().for_each(|mut spot| spot[0] = tick as f32);
        arena.tick();
        sent += arena.seats[0].bytes.len();
        assert!(arena.seats[0].bytes.len() <= 200);
        (0..200).for_each(|at| {
            updates[at] += usize::from(arena.shown::<Spot>(all[at])[0] == tick as f32)
        });
    }
    let [high, plain, unsaid, least] =
        [0, 1, 2, 3].map(|sort| updates[50 * sort..][..50].iter().sum::<usize>());
    assert!(
        high > 3 * plain && high < 5 * plain && plain.abs_diff(unsaid) < plain / 5,
        "{high}, {plain}, {unsaid}"
    );
    assert!(
        least < plain / 20 && !updates[..150].contains(&0) && sent > 500 * 120,
        "{least}, {sent}"
    );
    arena.host.set_budget("0", 1000);
    (0..500).for_each(|_| {
        arena.world.query::<&mut Spot>().for_each(|mut spot| spot[1] = 1.0 - spot[1]);
        arena.tick();
    });
    assert!(all.iter().all(|it| arena.shown::<Spot>(*it)[0] == 500.0));
}

#[test]
fn a_value_over_the_budget_arrives_and_is_made_up_for() {
    let mut arena = Arena::with(Schema::new().with(Type::<String>::component("text").synced(true)));
    let book = arena.world.spawn(String::new());
    arena.host.set_budget("0", 100);
    arena.seat();
    arena.join();
    let mut rng = fastrand::Rng::with_seed(1);
    let sizes = Vec::from_iter((0..200).map(|_| {
        arena.world.set(book, String::from_iter((0..1000).map(|_| rng.alphanumeric()))).unwrap();
        arena.tick();
        arena.seats[0].bytes.len()
    }));
    assert!(
        sizes[0] > 1000 && (19_000..21_100).contains(&sizes.iter().sum::<usize>()),
        "{sizes:?}"
    );
}

#[test]
fn hiding_does_not_wait_and_an_answer_waits_for_its_outcome() {
    let (mut arena, all) = crowd(200);
    let seat = &mut arena.seats[0];
    let request = seat.viewer.request(&seat.world, &0).unwrap();
    arena.upload();
    arena.host.answer(&mut arena.world, |world, _, _| {
        world.query::<&mut Spot>().for_each(|mut spot| spot[0] = 1.0);
        world.hide(all[199], Audience::all()).map_err(|error| error.to_string())
    });
    for _ in 0..30 {
        arena.tick();
        let is_shown = arena.seats[0].world.query_ref::<&Spot>().iter().all(|spot| spot[0] == 1.0);
        assert_eq!(
            arena.seats[0].events.contains(&ViewerEvent::Answered { request, outcome: Ok(()) }),
            is_shown
        );
        assert_eq!(arena.seats[0].world.len(), 199);
    }
    assert_eq!(arena.seats[0].events.len(), 2);
}

#[test]
#[should_panic(expected = "give `None` for no limit")]
fn a_budget_of_nothing_is_refused() {
    Arena::new().host.set_budget("0", 0);
}

#[test]
fn an_entity_leaves_at_once_even_in_debt_and_a_huge_budget_holds_nothing_back() {
    let mut arena = Arena::with(Schema::new().with(Type::<String>::component("text").synced(true)));
    let all = arena.world.spawn_n(2000, |at| at as u32).unwrap();
    arena.host.set_budget("0", usize::MAX);
    arena.seat();
    assert_eq!(arena.join().len(), 1);
    arena.host.set_budget("0", 10);
    arena.world.spawn("long".repeat(1000));
    arena.tick();
    arena.world.hide(all[0], Audience::all()).unwrap();
    arena.tick();
    assert_eq!((arena.numbers(0)[0], arena.seats[0].world.len()), (1, 2000));
}
