//! Draws what the camera sees, with the fires and the shots.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;

use glam::{IVec2, Vec2, Vec3};
use harrow_ecs::prelude::*;

use super::game::Camera;
use super::rules::{Burning, Position, Shot, VIEW};

const SIZE: IVec2 = IVec2::new(960, 540);
const GROUND: Vec3 = Vec3::new(20.0, 23.0, 26.0);
const SIDES: [Vec3; 2] = [Vec3::new(235.0, 85.0, 75.0), Vec3::new(80.0, 155.0, 245.0)];

/// The radius is in pixels.
fn dot(film: &mut [Vec3], at: Vec2, radius: f32, paint: Vec3) {
    let centre = (at / VIEW + 1.0) * 0.5 * SIZE.as_vec2();
    let (low, high) = ((centre - radius).as_ivec2(), (centre + radius + 1.0).as_ivec2());
    for y in low.y.max(0)..high.y.min(SIZE.y) {
        for x in low.x.max(0)..high.x.min(SIZE.x) {
            let cover = radius + 0.5 - centre.distance(IVec2::new(x, y).as_vec2() + 0.5);
            let pixel = &mut film[(y * SIZE.x + x) as usize];
            *pixel = pixel.lerp(paint, cover.clamp(0.0, 1.0));
        }
    }
}

/// Writes a PNG, and the folders that it goes in.
pub fn write(path: &Path, world: &World) -> Result<(), Box<dyn Error>> {
    let mut film = vec![GROUND; SIZE.element_product() as usize];
    for position in world.query_ref::<&Position>().filter::<With<Burning>>() {
        dot(&mut film, position.0, 3.4, Vec3::new(255.0, 190.0, 60.0));
    }
    for sprite in world.resource::<Camera>()?.sprites() {
        dot(&mut film, sprite.position, 2.0, SIDES[sprite.number as usize % 2]);
    }
    for (position, shot) in world.query_ref::<(&Position, &Shot)>() {
        for behind in [0.0, 0.7, 1.4, 2.1] {
            dot(&mut film, position.0 - shot.velocity * behind, 0.5, Vec3::splat(250.0));
        }
    }
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut encoder = png::Encoder::new(File::create(path)?, SIZE.x as u32, SIZE.y as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    let bytes = film.iter().flat_map(|it| it.to_array().map(|part| part as u8));
    writer.write_image_data(&Vec::from_iter(bytes))?;
    Ok(writer.finish()?)
}
