//! Hiding and revealing at a table.

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, Hidden};

use crate::game::{Game, SEED, token};
use crate::types::*;
use crate::wire::contains;

#[test]
fn an_entity_that_is_shown_hidden_and_shown_again_ends_as_one_copy_that_is_up_to_date() {
    for ticks_between in [0, 1] {
        let mut game = Game::new(1);
        let ghost = game.world.spawn((Position(0.0, 0.0), Hidden::from(Audience::all())));
        for (step, change) in [World::reveal, World::hide, World::reveal].into_iter().enumerate() {
            game.ticks(ticks_between);
            assert_eq!(game.players[0].world.len(), ticks_between * (step % 2));
            change(&mut game.world, ghost, Audience::all()).unwrap();
            game.world.get_mut::<Position>(ghost).unwrap().0 += 1.0;
        }
        game.tick();
        let (world, copy) = (&game.players[0].world, game.copy(0, ghost).unwrap());
        assert_eq!((world.len(), *world.get::<Position>(copy).unwrap()), (1, Position(3.0, 0.0)));
    }
}

#[test]
fn a_note_that_is_hidden_from_one_viewer_leaves_it_two_and_the_other_three() {
    let mut game = Game::new(2);
    let hero = game.world.spawn(Position(0.0, 0.0));
    let [_, secret, _] =
        ["brave", "cursed", "tall"].map(|text| game.world.add_instance(hero, note(text)).unwrap());
    let notes = |game: &Game, at: usize| {
        let own = game.players[at].world.instances::<Note>(game.copy(at, hero).unwrap());
        Vec::from_iter(own.map(|(_, note)| note.0.clone()))
    };
    game.world.hide(secret, Audience::of(["ada"])).unwrap();
    game.tick();
    assert_eq!(notes(&game, 0), ["brave", "tall"]);
    assert_eq!(notes(&game, 1), ["brave", "cursed", "tall"]);
    assert_eq!([0, 1].map(|at| contains(&game.players[at].down.log, "cursed")), [false, true]);

    game.world.reveal(secret, Audience::of(["ada"])).unwrap();
    game.tick();
    assert_eq!(notes(&game, 0), ["brave", "cursed", "tall"]);
}

#[test]
fn a_reference_to_a_hidden_entity_or_parent_tells_nothing_and_resolves_once_it_is_revealed() {
    let mut game = Game::new(1);
    let dragon = game.world.spawn((note("dragon"), Hidden::from(Audience::all())));
    let id = game.world.assign_stable_id(dragon).unwrap();
    let id = game.host.shown_id(&game.world, id).to_bits().to_le_bytes();
    let rider = game.world.spawn(Aim(vec![dragon]));
    game.world.set_parent(rider, dragon).unwrap();
    game.world.insert_resource(Turn { log: Vec::new(), of: dragon });
    let ends = |game: &Game| {
        let (world, rider) = (&game.players[0].world, game.copy(0, rider).unwrap());
        let (aim, turn) = (world.get::<Aim>(rider).unwrap(), world.resource::<Turn>().unwrap());
        (aim.0[0], turn.of, world.hierarchy().parent(rider))
    };
    let sent = |game: &Game| [&id[..], b"dragon"].map(|it| contains(&game.players[0].down.log, it));
    game.tick();
    assert_eq!(
        (ends(&game), sent(&game)),
        ((Entity::DANGLING, Entity::DANGLING, None), [false; 2])
    );

    game.world.reveal(dragon, Audience::all()).unwrap();
    game.tick();
    let copy = game.copy(0, dragon).unwrap();
    assert_eq!((ends(&game), sent(&game)), ((copy, copy, Some(copy)), [true; 2]));

    game.world.hide(dragon, Audience::all()).unwrap();
    game.tick();
    assert_eq!(ends(&game), (Entity::DANGLING, Entity::DANGLING, None));
}

#[test]
fn what_happens_to_a_hidden_entity_sends_no_byte() {
    let mut game = Game::new(1);
    let room = game.world.spawn(note("room"));
    game.tick();
    let thief = game.world.spawn((Position(0.0, 0.0), Hidden::from(Audience::all())));
    game.world.set_parent(thief, room).unwrap();
    assert!(game.bytes_of_tick(0).is_empty());
    game.world.get_mut::<Position>(thief).unwrap().0 = 1.0;
    assert!(game.bytes_of_tick(0).is_empty());
    game.world.despawn(thief).unwrap();
    assert!(game.bytes_of_tick(0).is_empty());
}

#[test]
fn commands_hide_and_reveal_and_a_disabled_rule_still_counts() {
    let mut game = Game::new(1);
    let [hero, thief] = ["hero", "thief"].map(|it| game.world.spawn((note(it), Team(1))));
    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.record().unwrap();
    commands.hide(thief, Audience::all());
    commands.hide_component::<Note>(hero, Audience::all());
    buffer.play(&mut game.world).unwrap();
    game.world.set_enabled::<Hidden>(thief, false).unwrap();
    let counts = |game: &mut Game| {
        game.tick();
        (game.players[0].world.len(), game.players[0].world.query_ref::<&Note>().count())
    };
    assert_eq!(counts(&mut game), (1, 0));

    buffer.clear();
    let mut commands = buffer.record().unwrap();
    commands.reveal(thief, Audience::all());
    commands.reveal_component::<Note>(hero, Audience::all());
    buffer.play(&mut game.world).unwrap();
    assert_eq!(counts(&mut game), (2, 2));
}

#[test]
fn only_a_viewer_that_joins_after_the_host_asks_gets_the_seed() {
    let mut game = Game::new(1);
    game.host.share_seed(true);
    game.join(new_world(0), &token(1));
    game.tick();
    assert_eq!([0, 1].map(|at| game.players[at].world.seed()), [0, SEED]);
}

#[test]
fn instances_come_and_go_when_a_component_decides_whether_their_owner_is_seen() {
    let mut game = Game::new(1);
    let hero = game.world.spawn(Position(0.0, 0.0));
    let bag = game.world.add_instance(hero, Team(1)).unwrap();
    game.world.add_instance(bag, note("coin")).unwrap();
    game.world.hide_component::<Sheet>(hero, Audience::all()).unwrap();
    let seen = |game: &mut Game| {
        game.tick();
        game.players[0].world.len()
    };
    assert_eq!(seen(&mut game), 3);
    game.world.remove::<Position>(hero).unwrap();
    assert_eq!(seen(&mut game), 0);
    game.world.insert(hero, Position(0.0, 0.0)).unwrap();
    assert_eq!(seen(&mut game), 3);
    game.world.insert(bag, Sheet(Vec::new())).unwrap();
    assert_eq!(seen(&mut game), 1);
}

#[test]
fn a_change_from_one_hidden_target_to_another_sends_no_byte_even_to_a_viewer_that_is_behind() {
    let mut game = Game::new(1);
    let thieves =
        [(); 3].map(|()| game.world.spawn((note("thief"), Hidden::from(Audience::all()))));
    let guard = game.world.spawn(Aim(vec![thieves[0]]));
    game.tick();
    // Its acknowledgement is held up, so it gets no tick.
    (game.host.limits_mut().backlog_bytes, game.players[0].up.rate) = (0, 0);
    let sent = game.players[0].down.log.len();
    for (thief, rate) in [(1, 0), (2, 0), (1, usize::MAX), (0, usize::MAX)] {
        game.world.set(guard, Aim(vec![thieves[thief]])).unwrap();
        game.players[0].up.rate = rate;
        game.tick();
    }
    assert_eq!(game.players[0].down.log.len(), sent);
}
