//! What asking does to the game, and what it doesn't.

use harrow_ecs::{glam::Vec2, prelude::*};
use serde_json::json;

use crate::client::{Game, Spot};

#[test]
fn looking_stepping_and_switching_levels_change_no_checksum() {
    let (mut watched, mut alone) = (Game::new(), Game::new());
    let spot = watched.world.register::<Spot>().index();
    let first = watched.world.entity_at(0).unwrap().to_string();
    let plain = ["frame", "trace", "world", "clock", "checksum", "step", "step", "back", "resume"]
        .map(|ask| json!({"ask": ask}));
    let others = [
        json!({"ask": "level", "name": "scalar"}),
        json!({"ask": "search", "words": "spot", "page": 1}),
        json!({"ask": "entity", "id": first}),
        json!({"ask": "map", "x": [spot, ".0.x"], "y": [spot, ".0.y"]}),
    ];
    for question in plain.into_iter().chain(others) {
        assert_eq!(watched.ask(question.clone()).0, 200, "{question}");
    }
    (0..watched.tick()).for_each(|_| alone.frame());
    assert_eq!(watched.world.checksum().unwrap(), alone.world.checksum().unwrap());
}

#[test]
fn a_profile_and_a_pause_end_with_the_page_unless_they_are_the_games_own() {
    for own in [false, true] {
        let mut game = Game::new();
        game.schedule.set_paused(own);
        game.schedule.keep_profile(own.into());
        game.frame();
        assert_eq!(game.schedule.profile_capacity() > 0, own);
        game.answer(json!({"ask": "pause"}));
        assert!(game.schedule.is_paused() && game.schedule.profile_capacity() > 0);
        game.answer(json!({"ask": "leave"}));
        assert_eq!(
            (game.schedule.is_paused(), game.schedule.profile_capacity()),
            (own, own.into())
        );
    }
}

#[test]
fn the_pages_of_a_search_hold_each_match_once() {
    let mut game = Game::new();
    let named = (0..70).map(|number| (Name::new(format!("Élan {number}")), Spot(Vec2::ZERO)));
    game.world.spawn_batch(named).unwrap();
    for (words, total) in
        [("", 190), ("Spot -Name", 120), ("éLAN", 70), (r#""n 6""#, 11), ("7 Name", 0), ("7", 1)]
    {
        let mut ids = std::collections::BTreeSet::new();
        for page in [0, 1, 2, 3, usize::MAX] {
            let found = game.answer(json!({"ask": "search", "words": words, "page": page}));
            assert_eq!(found["total"], total, "{words}");
            found["rows"]
                .as_array()
                .unwrap()
                .iter()
                .for_each(|row| assert!(ids.insert(row["id"].to_string())));
        }
        assert_eq!(ids.len(), total, "{words}");
    }
}

#[test]
fn a_component_with_no_schema_and_no_lanes_shows_its_name_and_size() {
    #[derive(Component)]
    struct Secret([u8; 24]);

    let mut game = Game::new();
    let id = game.world.spawn(Secret([0; 24])).to_string();
    let shown = &game.answer(json!({"ask": "entity", "id": id}))["components"][0];
    assert_eq!(
        [&shown["name"], &shown["size"], &shown["fields"]],
        [&json!("Secret"), &json!(24), &json!([])]
    );
    // An edit doesn't add a component.
    assert_eq!(
        game.ask(json!({"ask": "set_json", "id": id, "name": "spot", "text": "[1, 2]"})).0,
        422
    );
}
