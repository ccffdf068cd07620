//! Asteroids, with Harrow and macroquad. Play it with `cargo run --release` in this folder.
//!
//! Left and Right turn, Up thrusts, Space fires, F5 saves, F9 loads, R restarts and Escape quits.

mod combat;
mod draw;
mod game;
mod motion;
mod spawning;
mod state;

use std::{error::Error, path::Path, time::Duration};

use harrow_ecs::prelude::Config;
use macroquad::input::{KeyCode, is_key_down, is_key_pressed};
use macroquad::time::get_frame_time;
use macroquad::window::{Conf, next_frame};

use crate::game::Game;
use crate::state::{FIELD, Input};

const SAVE: &str = "asteroids.json";
const KEYS: &str = "Arrows fly, Space fires, F5 saves, F9 loads, R restarts";

fn window() -> Conf {
    Conf {
        window_title: "Harrow asteroids".to_owned(),
        window_width: FIELD.x as i32,
        window_height: FIELD.y as i32,
        window_resizable: false,
        ..Conf::default()
    }
}

fn input() -> Input {
    Input {
        turn: f32::from(is_key_down(KeyCode::Right)) - f32::from(is_key_down(KeyCode::Left)),
        thrust: is_key_down(KeyCode::Up),
        fire: is_key_down(KeyCode::Space),
    }
}

fn report(action: &str, outcome: Result<(), Box<dyn Error>>) -> Result<String, String> {
    match outcome {
        Ok(()) => Ok(format!("{action} done: {SAVE}")),
        Err(error) => Err(format!("{action} failed: {error}")),
    }
}

#[macroquad::main(window)]
async fn main() -> Result<(), Box<dyn Error>> {
    let mut game: Game = Game::new(Config::new())?;
    let mut notice: Result<String, String> = Ok(KEYS.to_owned());
    while !is_key_pressed(KeyCode::Escape) {
        if is_key_pressed(KeyCode::F5) {
            notice = report("Save", game.save(Path::new(SAVE)));
        } else if is_key_pressed(KeyCode::F9) {
            notice = report("Load", game.load(Path::new(SAVE)));
        } else if is_key_pressed(KeyCode::R) {
            game = Game::new(Config::new())?;
            notice = Ok(KEYS.to_owned());
        }
        game.advance(input(), Duration::try_from_secs_f32(get_frame_time()).unwrap_or_default());

        draw::field(&game.world);
        draw::progress(&game.world);
        draw::notice(&notice);
        next_frame().await;
    }
    Ok(())
}
