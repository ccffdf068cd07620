//! What a viewer asks of the host.

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, NetError, RequestId, ViewerEvent};

use crate::game::Game;
use crate::types::*;
use crate::wire::{REQUEST, frame, frames};

fn ask(game: &mut Game, at: usize, ask: Ask) -> Result<RequestId, NetError> {
    let player = &mut game.players[at];
    player.viewer.request(&player.world, &ask)
}

/// Lets only Ada move things, and returns what was asked.
fn referee(game: &mut Game) -> Vec<Ask> {
    let mut asked = Vec::new();
    game.upload();
    game.host.answer(&mut game.world, |world, viewer, ask| {
        asked.push(ask.clone());
        match (viewer, ask) {
            ("ada", Ask::Move(it, x)) => {
                world.set(it, Position(x, 0.0)).map_err(|_| "no such token".to_owned())
            }
            _ => Err(format!("not yours, {viewer}")),
        }
    });
    asked
}

fn answered(request: RequestId, outcome: Result<(), &str>) -> ViewerEvent {
    ViewerEvent::Answered { request, outcome: outcome.map_err(str::to_owned) }
}

/// The hero has another id on the host than on the viewers.
fn table() -> (Game, Entity) {
    let mut game = Game::new(2);
    game.world.spawn(Diary("unsynced".into()));
    let hero = game.world.spawn(Position(0.0, 0.0));
    game.tick();
    game.players.iter_mut().for_each(|player| player.events.clear());
    (game, hero)
}

#[test]
fn requests_come_in_order_with_the_hosts_entities_and_are_accepted_or_refused() {
    let (mut game, hero) = table();
    let moves = [(0, 1.0), (0, 2.0), (1, 3.0)];
    let [first, second, third] = moves.map(|(at, x)| {
        let copy = game.copy(at, hero).unwrap();
        assert_ne!(copy, hero);
        ask(&mut game, at, Ask::Move(copy, x)).unwrap()
    });
    assert_eq!(referee(&mut game), moves.map(|(_, x)| Ask::Move(hero, x)));
    game.tick();
    assert_eq!(game.players[0].events, [answered(first, Ok(())), answered(second, Ok(()))]);
    assert_eq!(game.players[1].events, [answered(third, Err("not yours, bob"))]);
    assert_eq!(*game.world.get::<Position>(hero).unwrap(), Position(2.0, 0.0));
    (0..2).for_each(|at| game.assert_converged(at));
}

#[test]
fn an_entity_in_a_request_is_dead_if_it_is_hidden_local_or_guessed() {
    let (mut game, hero) = table();
    let copy = game.copy(0, hero).unwrap();
    ask(&mut game, 0, Ask::Move(copy, 1.0)).unwrap();
    game.upload();
    game.world.hide(hero, Audience::of(["ada"])).unwrap();
    game.tick();

    let [local, guess] = [(); 2].map(|()| game.players[0].world.spawn(()));
    game.players[0].world.set_stable_id(guess, game.world.stable_id(hero).unwrap()).unwrap();
    for entity in [local, guess, hero] {
        ask(&mut game, 0, Ask::Move(entity, 1.0)).unwrap();
    }
    assert_eq!(referee(&mut game), vec![Ask::Move(Entity::DANGLING, 1.0); 4]);
}

#[test]
fn an_answer_comes_after_the_tick_that_shows_it_even_to_a_viewer_that_lags() {
    let (mut game, hero) = table();
    let copy = game.copy(0, hero).unwrap();
    game.host.limits_mut().backlog_bytes = 10;
    game.players[0].down.rate = 1;
    game.world.spawn(note("this fills the backlog"));
    game.tick();
    let request = ask(&mut game, 0, Ask::Move(copy, 5.0)).unwrap();
    referee(&mut game);
    for _ in 0..300 {
        game.tick();
        let player = &game.players[0];
        assert!(player.events.is_empty() || player.world.get::<Position>(copy).unwrap().0 == 5.0);
    }
    assert_eq!(game.players[0].events, [answered(request, Ok(()))]);
}

#[test]
fn a_request_that_is_early_too_large_or_one_too_many_is_not_sent_and_the_connection_goes_on() {
    let (mut game, _) = table();
    let say = |bytes| Ask::Say("a".repeat(bytes));
    game.reconnect(0);
    assert!(matches!(ask(&mut game, 0, say(1)), Err(NetError::Lost(_))));
    game.tick();
    assert!(matches!(
        ask(&mut game, 0, say(70_000)),
        Err(NetError::TooLarge { limit: 65_536, .. })
    ));
    (0..256).for_each(|_| _ = ask(&mut game, 0, say(1)).unwrap());
    assert_eq!(ask(&mut game, 0, say(1)), Err(NetError::Flood { limit: 256 }));
    assert_eq!(referee(&mut game).len(), 256);
    game.tick();
    ask(&mut game, 0, say(1)).unwrap();
    game.assert_converged(0);
}

#[test]
fn a_request_that_is_cut_short_never_reaches_the_hosts_code() {
    let (mut game, _) = table();
    ask(&mut game, 0, Ask::Say("whole".into())).unwrap();
    referee(&mut game);
    let (_, body) = frames(&game.players[0].up.log).pop().unwrap();
    game.host.receive(game.players[0].connection, &frame(REQUEST, &body[..body.len() - 1]));
    assert_eq!(referee(&mut game), []);
    game.tick();
    let error = game.players[0].viewer.error();
    assert!(matches!(error, Some(NetError::Malformed(what)) if what.contains("request")));
    game.assert_converged(1);
}

#[test]
fn a_request_at_which_the_hosts_code_panics_is_refused_and_no_other_is_lost() {
    let (mut game, _) = table();
    let [before, fatal, after, other] = [(0, "a"), (0, "fatal"), (0, "b"), (1, "c")]
        .map(|(at, text)| ask(&mut game, at, Ask::Say(text.into())).unwrap());
    game.upload();
    let mut answer = || {
        game.host.answer(&mut game.world, |_, _, ask| {
            assert_ne!(ask, Ask::Say("fatal".into()), "a secret");
            Ok(())
        })
    };
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut answer)).is_err());
    answer();
    game.tick();
    let refusal = answered(fatal, Err("the host panicked while it handled this request"));
    assert_eq!(
        game.players[0].events,
        [answered(before, Ok(())), refusal, answered(after, Ok(()))]
    );
    assert_eq!(game.players[1].events, [answered(other, Ok(()))]);
}
