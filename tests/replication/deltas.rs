//! A tick has only what changed, and touches nothing else in a viewer's world.

use std::time::Duration;

use harrow_ecs::Cursor;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::Link;
use harrow_ecs::replicate::Audience;

use crate::edits::Dice;
use crate::game::Game;
use crate::types::*;
use crate::wire::HEADER;

fn crowd(count: usize) -> (Game, Vec<Entity>) {
    let mut game = Game::new(1);
    let all = game.world.spawn_n(count, |at| (Position(at as f32, 0.0), note("extra"))).unwrap();
    game.ticks(2);
    (game, all)
}

#[test]
fn an_idle_tick_sends_at_most_a_heartbeat_and_that_keeps_the_connection() {
    let (mut game, _) = crowd(1000);
    let sizes = Vec::from_iter((0..60 * 70).map(|_| game.bytes_of_tick(0).len()));
    assert_eq!(sizes.iter().max(), Some(&HEADER));
    assert!(sizes.iter().sum::<usize>() <= 71 * HEADER);
    game.assert_converged(0);
}

#[test]
fn one_changed_position_sends_under_100_bytes_and_an_equal_one_none() {
    let (mut game, all) = crowd(5000);
    game.world.get_mut::<Position>(all[4321]).unwrap().1 = 7.0;
    assert!((1..100).contains(&game.bytes_of_tick(0).len()));
    game.world.get_mut::<Position>(all[4321]).unwrap().1 = 7.0;
    assert!(game.bytes_of_tick(0).is_empty());
    game.assert_converged(0);
}

#[test]
fn a_transform_is_synced_without_being_declared_and_a_move_sends_under_100_bytes() {
    let mut game = Game::new(1);
    let hero = game.world.spawn((Transform::IDENTITY, WorldTransform::default()));
    game.tick();
    game.world.get_mut::<Transform>(hero).unwrap().translation.x = 3.0;
    game.world.propagate_transforms();
    assert!((1..100).contains(&game.bytes_of_tick(0).len()));
    let (copy, world) = (game.copy(0, hero).unwrap(), &mut game.players[0].world);
    world.propagate_transforms();
    assert_eq!(world.get::<WorldTransform>(copy).unwrap().0.translation.x, 3.0);
}

#[test]
fn a_small_edit_to_a_large_component_or_resource_sends_little() {
    let (mut game, mut dice) = (Game::new(1), Dice::new(0));
    let lines = Vec::from_iter((0..5000).map(|_| dice.marker()));
    let book = game.world.spawn(Sheet(lines.clone()));
    game.world.insert_resource(Turn { log: lines, of: book });
    assert!(game.bytes_of_tick(0).len() > 100_000);
    let edits: [fn(&mut Vec<String>); 4] = [
        |lines| lines[2500] = "changed".into(),
        |lines| lines.insert(3, "put in".into()),
        |lines| _ = lines.remove(1000),
        |lines| lines.push("added".into()),
    ];
    for edit in edits {
        edit(&mut game.world.get_mut::<Sheet>(book).unwrap().0);
        edit(&mut game.world.resource_mut::<Turn>().unwrap().log);
        let bytes = game.bytes_of_tick(0).len();
        assert!(bytes < 200, "it took {bytes}");
        game.assert_converged(0);
    }
}

#[test]
fn change_filters_on_a_viewer_fire_only_for_what_changed() {
    let (mut game, all) = crowd(100);
    game.world.insert_resource(Turn { log: Vec::new(), of: all[0] });
    game.tick();
    let mut cursors = [(); 4].map(|()| Cursor::new());
    let mut news = |game: &Game| {
        let (world, [moved, added, noted, turn]) = (&game.players[0].world, &mut cursors);
        let query = || world.query_ref::<Entity>();
        let lists = [
            Vec::from_iter(query().filter::<Changed<Position>>().since(moved).iter()),
            Vec::from_iter(query().filter::<Added<Position>>().since(added).iter()),
            Vec::from_iter(query().filter::<Changed<Note>>().since(noted).iter()),
        ];
        (lists, world.resource_changed::<Turn>(turn.advance(world)))
    };
    assert_eq!(news(&game).0.map(|list| list.len()), [100; 3]);

    game.world.get_mut::<Position>(all[7]).unwrap().1 = 1.0;
    game.world.get_mut::<Position>(all[8]).unwrap().1 = 0.0;
    game.world.set_parent(all[9], all[10]).unwrap();
    game.world.hide(all[11], Audience::all()).unwrap();
    game.tick();
    assert_eq!(news(&game), ([vec![game.copy(0, all[7]).unwrap()], vec![], vec![]], false));

    game.world.reveal(all[11], Audience::all()).unwrap();
    game.world.resource_mut::<Turn>().unwrap().of = all[1];
    game.tick();
    assert_eq!(news(&game), ([(); 3].map(|()| vec![game.copy(0, all[11]).unwrap()]), true));

    game.pass(Duration::from_secs(2));
    assert_eq!(news(&game), ([vec![], vec![], vec![]], false));
}

#[test]
fn a_viewers_own_entities_components_and_edges_survive_ticks_and_a_reconnection() {
    let (mut game, all) = crowd(4);
    let [hero, pet] = [0, 1].map(|at| game.copy(0, all[at]).unwrap());
    let world = &mut game.players[0].world;
    let label = world.spawn(note("mine"));
    world.insert(hero, Diary("selected".into())).unwrap();
    world.set_parent(label, hero).unwrap();
    world.relate::<Link>(hero, label).unwrap();
    world.relate::<Loose<harrow_ecs::relation::shape::ManyTargets>>(hero, label).unwrap();
    let many = &KINDS[5];

    game.world.set_parent(all[1], all[0]).unwrap();
    game.world.relate::<Link>(all[0], all[2]).unwrap();
    (many.relate)(&mut game.world, all[0], all[3]).unwrap();
    game.tick();
    game.world.despawn_batch(&all[2..]).unwrap();
    for _ in 0..2 {
        game.tick();
        let world = &game.players[0].world;
        assert_eq!((world.len(), world.get::<Note>(label)), (3, Ok(&note("mine"))));
        assert!(world.has::<Diary>(hero));
        assert_eq!(Vec::from_iter(world.hierarchy().children(hero)), [label, pet]);
        assert_eq!(Vec::from_iter(world.relations::<Link>().targets(hero)), [label]);
        assert_eq!((many.targets)(world, hero), [label]);
        game.reconnect(0);
    }
}

#[test]
fn joining_again_puts_right_what_a_viewer_changed_and_keeps_its_ids() {
    let (mut game, all) = crowd(3);
    let copies = [0, 1, 2].map(|at| game.copy(0, all[at]).unwrap());
    let world = &mut game.players[0].world;
    world.insert(copies[0], (Position(9.0, 9.0), Team(1))).unwrap();
    world.set_parent(copies[0], copies[1]).unwrap();
    world.despawn(copies[2]).unwrap();
    game.world.get_mut::<Position>(all[2]).unwrap().1 = 1.0;
    game.tick();
    assert_eq!((game.players[0].viewer.error(), game.copy(0, all[2])), (None, None));

    game.reconnect(0);
    game.tick();
    game.assert_converged(0);
    assert_eq!([0, 1].map(|at| game.copy(0, all[at]).unwrap()), copies[..2]);
}
