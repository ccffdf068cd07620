//! A peer that is wrong, broken or slow loses its own connection, and nothing else is harmed.

use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{NetError, ViewerEvent};
use harrow_ecs::save::Type;
use harrow_ecs::testing::check_invariants;

use crate::common::heap::growth_in;
use crate::edits::Dice;
use crate::game::{FRAME, Game, token};
use crate::naive::{assert_same, picture};
use crate::types::*;
use crate::wire::*;

/// Ada has joined, and should notice nothing.
fn table() -> Game {
    let mut game = Game::new(1);
    game.world.spawn(note("innkeeper"));
    game.tick();
    game
}

#[track_caller]
fn assert_goes_on(game: &mut Game) {
    game.world.spawn(note("latecomer"));
    game.tick();
    game.assert_converged(0);
}

/// The error of a second player that is turned away, on which both sides agree.
#[track_caller]
fn refusal(game: &mut Game) -> NetError {
    assert_goes_on(game);
    let player = &game.players[1];
    let error = game.error_of(player.connection).unwrap().clone();
    assert_eq!(player.events, [ViewerEvent::Left(error.clone())]);
    assert_eq!((kinds(&player.down.log), player.world.len()), (vec![BYE], 0));
    assert!(!game.host.send(player.connection, <[u8]>::len));
    error
}

/// What a viewer that has joined might send, and a part of the error that each should give.
fn bad_bytes() -> [(Vec<u8>, &'static str); 7] {
    [
        (b"GET / HTTP/1.1\r\n\r\n".to_vec(), "is the other side a Harrow program?"),
        (frame(TICK, &[1, 0, 0, 0]), "no message here has the kind 18"),
        (vec![REQUEST, 255, 255, 255, 255], "4294967295 bytes is larger than the limit of 65536"),
        (frame(ACK, &[0]), "malformed"),
        (frame(ACK, &[0, 9]), "more pieces than were sent"),
        (hello(&token(1)), "must greet the host once"),
        (frame(REQUEST, &[0; 3]).repeat(257), "more than 256 requests"),
    ]
}

#[test]
fn a_wrong_token_gets_neither_the_world_nor_the_name_of_a_type() {
    for (world, token) in [(new_world(0), "a guess"), (World::new(), "a guess"), (World::new(), "")]
    {
        let mut game = table();
        game.join(world, token);
        assert_eq!(refusal(&mut game), NetError::WrongToken);
        assert!(!game.players[1].down.log.iter().any(u8::is_ascii_alphabetic));
    }
}

#[test]
fn both_sides_name_the_two_versions_of_the_protocol() {
    let mut game = table();
    game.join(new_world(0), &token(1));
    let mut greeting = hello(&token(1));
    greeting[HEADER + b"harrow".len()] = 9;
    game.players[1].up.capacity = 0;
    game.host.receive(game.players[1].connection, &greeting);
    assert_eq!(refusal(&mut game), NetError::Protocol { host: 3, viewer: 9 });
}

#[test]
fn both_sides_name_a_type_that_is_missing_extra_or_different() {
    let schemas = [
        ("note", schema().with(Type::<Note>::component("note"))),
        ("diary", schema().with(Type::<Diary>::component("diary").synced(true))),
        ("note", schema().with(Type::<Note>::component("note").version(2).synced(true))),
        ("team", schema().unsaved::<Team>().with(Type::<u64>::component("team").synced(true))),
    ];
    for (differing, schema) in schemas {
        let (mut game, mut world) = (table(), World::new());
        world.set_schema(&schema).unwrap();
        game.join(world, &token(1));
        let NetError::Types { name, host, viewer } = refusal(&mut game) else { panic!() };
        assert!(name == differing && host != viewer, "{name}: {host}, {viewer}");
    }
}

#[test]
fn a_malformed_or_oversized_frame_or_a_flood_ends_that_connection_alone() {
    for (bytes, expected) in bad_bytes() {
        let mut game = table();
        game.join(new_world(0), &token(1));
        game.tick();
        let connection = game.players[1].connection;
        assert!(growth_in(|| _ = game.host.receive(connection, &bytes)) < 100_000);
        assert_goes_on(&mut game);
        let error = game.error_of(connection).unwrap();
        assert!(error.to_string().contains(expected), "{error}");
        assert_eq!(game.players[1].viewer.error(), Some(error));
    }
}

#[test]
fn nothing_but_a_greeting_may_come_first() {
    for bytes in [frame(REQUEST, &[0; 3]), frame(ACK, &[0; 2]), frame(HELLO, b"hello there")] {
        let mut game = table();
        game.join(new_world(0), &token(1));
        game.players[1].up.capacity = 0;
        game.host.receive(game.players[1].connection, &bytes);
        assert!(matches!(refusal(&mut game), NetError::Malformed(_)));
    }
}

#[test]
fn a_stream_that_ends_in_a_frame_says_so_on_each_side() {
    let mut game = table();
    let (connection, lost) = (game.host.connect(), "closed, in the middle of a message");
    game.host.receive(connection, &hello(&token(1))[..20]);
    game.host.disconnect(connection, "closed");
    assert_goes_on(&mut game);
    assert_eq!(game.error_of(connection), Some(&NetError::Lost(lost.into())));

    game.players[0].down.rate = 10;
    game.world.spawn(note("never whole"));
    game.players[0].viewer.disconnect("closed");
    game.tick();
    assert_eq!(game.players[0].viewer.error(), Some(&NetError::Lost(lost.into())));
    assert_eq!(game.players[0].world.len(), 2);
}

#[test]
fn a_peer_that_is_silent_or_greets_too_slowly_is_ended_after_its_timeout_and_not_before() {
    let mut game = table();
    game.join(new_world(0), &token(1));
    game.ticks(2);
    game.players[1].up.capacity = 0;
    let [mute, slow] = [(); 2].map(|()| game.host.connect());
    let (greeting, all) = (hello(&token(2)), [mute, slow, game.players[1].connection]);
    for second in 0..33 {
        game.host.receive(slow, &greeting[second..=second]);
        game.pass(Duration::from_secs(1));
        let has_ended = all.map(|connection| game.error_of(connection).is_some());
        assert_eq!(has_ended, [second >= 5, second >= 5, second >= 30], "at {second}");
    }
    let errors = all.map(|connection| game.error_of(connection).unwrap().clone());
    assert_eq!(errors, [5, 5, 30].map(|seconds| NetError::Silent(Duration::from_secs(seconds))));
    assert_goes_on(&mut game);
}

#[test]
fn a_viewer_gives_up_on_a_silent_host_and_keeps_its_world() {
    let mut game = table();
    let player = &mut game.players[0];
    assert_eq!(player.viewer.update(&mut player.world, Duration::from_secs(29)), []);
    let events = player.viewer.update(&mut player.world, Duration::from_secs(2));
    assert_eq!(events, [ViewerEvent::Left(NetError::Silent(Duration::from_secs(30)))]);
    assert_eq!(player.world.len(), 1);
}

#[test]
fn a_flood_of_silent_strangers_cannot_keep_a_slow_viewer_out_but_a_full_table_does() {
    let mut game = table();
    game.host.limits_mut().connections = 2;
    let oldest = game.host.connect();
    for frame in 0..45 {
        if frame == 25 {
            game.join(new_world(0), &token(1));
            game.players[1].up.rate = hello(&token(1)).len() / 15;
        }
        (0..40).for_each(|_| _ = game.host.connect());
        game.tick();
    }
    assert_eq!(game.error_of(oldest), Some(&NetError::Full));
    game.join(new_world(0), &token(2));
    game.tick();
    (0..2).for_each(|at| game.assert_converged(at));
    assert_eq!(game.players[2].viewer.error(), Some(&NetError::Full));
}

#[test]
fn a_token_takes_over_its_old_connection_at_once_even_on_a_full_host() {
    let mut game = Game::new(4);
    game.host.limits_mut().connections = 4;
    let old = game.players[2].connection;
    game.reconnect(2);
    assert_goes_on(&mut game);
    (0..4).for_each(|at| game.assert_converged(at));
    assert!(matches!(game.error_of(old), Some(NetError::Dismissed(_))));
}

#[test]
fn a_greeting_that_was_held_back_does_not_end_the_connection_that_came_after_it() {
    let mut game = table();
    let held = game.host.connect();
    game.reconnect(0);
    game.tick();
    game.host.receive(held, &hello(&token(0)));
    assert_goes_on(&mut game);
    assert!(matches!(game.error_of(held), Some(NetError::Dismissed(_))));
}

#[test]
fn a_second_connection_ends_the_first_and_a_revoked_token_ends_all() {
    let mut game = table();
    let is_dismissed = |game: &Game, at: usize| {
        matches!(game.players[at].viewer.error(), Some(NetError::Dismissed(_)))
    };
    game.join(new_world(0), &token(0));
    game.tick();
    assert!(is_dismissed(&game, 0) && game.players[1].viewer.name() == Some("ada"));
    game.host.revoke("ada");
    game.reconnect(0);
    game.tick();
    assert!(is_dismissed(&game, 1));
    assert_eq!(game.players[0].viewer.error(), Some(&NetError::WrongToken));
}

#[test]
fn a_viewer_that_never_reads_costs_bounded_memory_stalls_nobody_and_converges_later() {
    // The second sort of viewer claims to have read everything.
    for lies in [false, true] {
        let mut game = Game::new(2);
        let book = game.world.spawn(note(""));
        let (mut rng, mut sent) = (fastrand::Rng::with_seed(0), 0);
        let mut rewrite = |game: &mut Game| {
            let text = String::from_iter((0..10_000).map(|_| rng.alphanumeric()));
            game.world.set(book, Note(text)).unwrap();
            if lies {
                game.host
                    .receive(game.players[1].connection, &frame(ACK, &[255, 255, 255, 127, 0]));
            }
            sent += game.bytes_of_tick(0).len();
            game.assert_converged(0);
        };
        game.players[0].down.log.reserve(8 << 20);
        game.players[1].down.capacity = 0;
        let growth = growth_in(|| (0..400).for_each(|_| rewrite(&mut game)));
        assert!(sent > 4_000_000 && growth < 1_000_000, "{growth} bytes were kept of {sent}");

        game.players[1].down.capacity = usize::MAX;
        game.ticks(3);
        game.assert_converged(1);
        assert!(game.players[1].down.log.len() < 300_000);
    }
}

#[test]
fn a_tick_that_is_cut_short_or_runs_over_changes_nothing_in_the_viewers_world() {
    let (mut game, mut dice) = (Game::new(1), Dice::new(3));
    for _ in 0..2 {
        (0..60).for_each(|_| _ = dice.edit(&mut game.world));
        game.tick();
    }
    let mut all = frames(&game.players[0].down.log);
    let ((kind, last), earlier) = (all.pop().unwrap(), all);
    assert!(kind == TICK && last.len() > 200);
    let longer = [&last[..], &[0]].concat();
    for len in (0..last.len()).step_by(5).chain([last.len() - 1, longer.len()]) {
        game.join(new_world(0), "");
        let mut player = game.players.pop().unwrap();
        earlier.iter().for_each(|(kind, body)| _ = player.viewer.receive(&frame(*kind, body)));
        player.viewer.update(&mut player.world, FRAME);
        let before = (picture(&player.world), player.world.checksum().unwrap());
        player.viewer.receive(&frame(TICK, &longer[..len]));
        let events = player.viewer.update(&mut player.world, FRAME);
        assert!(matches!(events[..], [ViewerEvent::Left(NetError::Malformed(_))]), "{events:?}");
        assert_same(&picture(&player.world), &before.0);
        assert_eq!(player.world.checksum().unwrap(), before.1);
        check_invariants(&player.world);
    }
}

#[test]
fn a_tick_that_is_too_large_for_either_side_ends_the_connection_and_changes_nothing() {
    for is_the_hosts in [false, true] {
        let mut game = table();
        let viewer = &mut game.players[0].viewer;
        let limits = if is_the_hosts { game.host.limits_mut() } else { viewer.limits_mut() };
        limits.tick_bytes = 100_000;
        game.world.spawn(note(&"a".repeat(100_000)));
        game.tick();
        let player = &game.players[0];
        assert!(matches!(player.viewer.error(), Some(NetError::TooLarge { limit: 100_000, .. })));
        assert_eq!(player.world.len(), 1);
    }
}

#[test]
fn an_observer_that_panics_ends_the_connection_and_joining_again_puts_the_world_right() {
    for on in [On::Add, On::Remove] {
        let (mut game, mut is_first) = (table(), true);
        game.players[0].world.observe::<Note>(on, "fails once", move |_, _, _| {
            assert!(!std::mem::take(&mut is_first), "on purpose");
        });
        game.world.clear();
        game.world.spawn(note("newcomer"));
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| game.tick())).is_err());
        game.players[0].down.rate = 0;
        game.tick();
        assert!(matches!(game.players[0].viewer.error(), Some(NetError::Failed(_))));
        game.reconnect(0);
        assert_goes_on(&mut game);
    }
}

#[test]
fn a_tick_that_gives_one_entity_two_partners_changes_nothing() {
    let (mut game, pairs) = (Game::new(1), &KINDS[6]);
    let [a, b, c, d] = [0, 1, 2, 3].map(|team| game.world.spawn(Team(team)));
    (pairs.relate)(&mut game.world, a, b).unwrap();
    game.tick();
    (pairs.relate)(&mut game.world, c, d).unwrap();
    game.players[0].down.rate = 0;
    let mut bytes = game.bytes_of_tick(0);
    // The last edit, before its place and the end, names one of the new pair. Handles are in the order of the ids.
    let ids = [a, b, c, d].map(|it| game.world.stable_id(it).unwrap());
    let at = bytes.len() - 3;
    bytes[at] = 1 + ids.iter().filter(|id| **id < ids[0]).count() as u8;

    let player = &mut game.players[0];
    let before = picture(&player.world);
    player.viewer.receive(&bytes);
    player.viewer.update(&mut player.world, FRAME);
    assert!(matches!(player.viewer.error(), Some(NetError::Malformed(_))));
    assert_same(&picture(&player.world), &before);
}

#[test]
fn a_first_tick_that_closes_a_cycle_with_the_viewers_own_edges_changes_nothing() {
    let mut game = Game::new(1);
    let [low, high] = ["low", "high"].map(|text| game.world.spawn(note(text)));
    game.tick();
    let copies = [low, high].map(|it| game.copy(0, it).unwrap());
    let own = game.players[0].world.spawn(());
    game.players[0].world.set_parent(copies[0], own).unwrap();
    game.players[0].world.set_parent(own, copies[1]).unwrap();
    let before = game.players[0].world.checksum().unwrap();

    game.world.set_parent(high, low).unwrap();
    game.world.spawn(note("newcomer"));
    game.reconnect(0);
    game.tick();
    assert!(game.players[0].viewer.error().unwrap().to_string().contains("cycle"));
    assert_eq!(game.players[0].world.checksum().unwrap(), before);
}
