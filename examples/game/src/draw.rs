//! Draws a world, which it only reads.

// Both libraries have a `Vec2`, of different versions of glam, so macroquad gets no glob import.
use harrow_ecs::glam::{Vec2, Vec3};
use harrow_ecs::prelude::*;
use macroquad::color::{BLACK, Color, GOLD, GRAY, LIGHTGRAY, RED, SKYBLUE, WHITE};
use macroquad::shapes::{draw_circle, draw_poly_lines, draw_triangle};
use macroquad::{math, text::draw_text, window::clear_background};

use crate::state::{Body, Bullet, FIELD, ORB_RADIUS, Orb, Progress, Rock, Ship};

const HULL: [Vec3; 3] =
    [Vec3::new(16.0, 0.0, 0.0), Vec3::new(-10.0, 10.0, 0.0), Vec3::new(-10.0, -10.0, 0.0)];
const NOTICE_COLUMNS: usize = 88;

pub fn field(world: &World) {
    clear_background(BLACK);
    for (rock, body) in world.query_ref::<(&Rock, &Body)>() {
        let at: Vec2 = body.position;
        draw_poly_lines(at.x, at.y, 7, rock.radius, at.x + at.y, 2.0, LIGHTGRAY);
    }
    for body in world.query_ref::<&Body>().filter::<With<Bullet>>() {
        draw_circle(body.position.x, body.position.y, 2.5, GOLD);
    }
    for transform in world.query_ref::<&WorldTransform>().filter::<With<Orb>>() {
        draw_circle(transform.0.translation.x, transform.0.translation.y, ORB_RADIUS, SKYBLUE);
    }
    for (ship, transform) in world.query_ref::<(&Ship, &WorldTransform)>() {
        let [nose, left, right]: [math::Vec2; 3] = HULL
            .map(|corner: Vec3| transform.0.transform_point3(corner).truncate().to_array().into());
        draw_triangle(nose, left, right, if ship.grace > 0.0 { RED } else { WHITE });
    }
}

pub fn progress(world: &World) {
    let Ok(Progress { score, lives, wave }) = world.resource::<Progress>() else { return };
    draw_text(format!("SCORE {score}   LIVES {lives}   WAVE {wave}"), 12.0, 28.0, 32.0, WHITE);
    if *lives == 0 {
        draw_text("GAME OVER: R restarts", FIELD.x / 2.0 - 220.0, FIELD.y / 2.0, 48.0, GOLD);
    }
}

/// Breaks the text into lines, as an error can be wider than the window.
pub fn notice(notice: &Result<String, String>) {
    let (text, color): (&str, Color) = match notice {
        Ok(text) => (text, GRAY),
        Err(text) => (text, RED),
    };
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_inclusive(' ') {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() <= NOTICE_COLUMNS => line.push_str(word),
            _ => lines.push(word.to_owned()),
        }
    }
    for (row, line) in lines.iter().rev().enumerate() {
        draw_text(line, 12.0, FIELD.y - 12.0 - 20.0 * row as f32, 20.0, color);
    }
}
