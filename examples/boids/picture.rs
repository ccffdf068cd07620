//! Draws each boid as a dart, coloured by its heading, so that a flock has one colour.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use glam::{Vec2, Vec3};
use harrow_ecs::World;

use super::boid::{Position, Sky, Velocity};

const WIDTH: usize = 1000;
const HEIGHT: usize = 600;
const NIGHT: Vec3 = Vec3::new(0.03, 0.04, 0.09);
/// A dart's length in the sky.
const DART: f32 = 0.45;
const SAMPLES_FOR_EACH_PIXEL: f32 = 2.0;

/// Red, green and blue each shine towards a third of the compass.
fn colour(heading: Vec2) -> Vec3 {
    let towards: [Vec2; 3] = [Vec2::X, Vec2::new(-0.5, 0.87), Vec2::new(-0.5, -0.87)];
    Vec3::from(towards.map(|way: Vec2| 0.64 + 0.36 * heading.dot(way)))
}

/// Shares `paint` among the four pixels around `at`. The film wraps, as the sky does.
fn dab(film: &mut [Vec3], at: Vec2, paint: Vec3, opacity: f32) {
    let corner: Vec2 = at.floor();
    for pixel in [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|step: Vec2| corner + step) {
        let share: f32 = (1.0 - (pixel - at).abs()).element_product();
        let x: usize = (pixel.x as isize).rem_euclid(WIDTH as isize) as usize;
        let y: usize = (pixel.y as isize).rem_euclid(HEIGHT as isize) as usize;
        film[y * WIDTH + x] = film[y * WIDTH + x].lerp(paint, share * opacity);
    }
}

fn draw(world: &World, sky: Sky) -> Vec<u8> {
    let scale: f32 = WIDTH as f32 / sky.size.x;
    let samples: u32 = (DART * scale * SAMPLES_FOR_EACH_PIXEL).ceil() as u32;
    let mut film: Vec<Vec3> = vec![NIGHT; WIDTH * HEIGHT];
    for (position, velocity) in world.query_ref::<(&Position, &Velocity)>() {
        let heading: Vec2 = velocity.0.normalize_or_zero();
        for sample in 0..samples {
            let behind: f32 = sample as f32 / samples as f32;
            let at: Vec2 = (position.0 - heading * (behind * DART)) * scale;
            dab(&mut film, at, colour(heading), 1.0 - 0.9 * behind);
        }
    }
    film.iter()
        .flat_map(|pixel: &Vec3| (*pixel * 255.0).to_array())
        .map(|channel: f32| channel as u8)
        .collect()
}

/// Writes a PNG, and the folders that it goes in.
pub fn write(path: &Path, world: &World) -> Result<(), Box<dyn Error>> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut encoder: png::Encoder<'_, BufWriter<File>> =
        png::Encoder::new(BufWriter::new(File::create(path)?), WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer: png::Writer<BufWriter<File>> = encoder.write_header()?;
    writer.write_image_data(&draw(world, *world.resource::<Sky>()?))?;
    Ok(writer.finish()?)
}
