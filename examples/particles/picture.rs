//! Draws the drops as streaks of light over a wet floor.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use glam::{Quat, Vec2, Vec3};

use super::fountain::{DT, Particle};

const WIDTH: usize = 1200;
const HEIGHT: usize = 720;
/// More drops than this add time and no detail.
const MOST_DROPS: usize = 400_000;
const STREAK_SAMPLES: usize = 8;

/// The pixel that a camera in front of the fountain, and a little above it, sees `point` at.
fn project(point: Vec3) -> Vec2 {
    let seen: Vec3 = Quat::from_rotation_x(0.24)
        * (Quat::from_rotation_y(0.1) * point - Vec3::new(0.0, 2.1, 0.0));
    let scale: f32 = 1650.0 / (24.0 - seen.z);
    Vec2::new(WIDTH as f32 / 2.0 + seen.x * scale, HEIGHT as f32 / 2.0 - seen.y * scale)
}

/// Shares `light` among the four pixels around `at`.
fn splat(film: &mut [Vec3], at: Vec2, light: Vec3) {
    if at.cmpge(Vec2::ZERO).all()
        && at.cmplt(Vec2::new(WIDTH as f32 - 1.0, HEIGHT as f32 - 1.0)).all()
    {
        let corner: usize = at.y as usize * WIDTH + at.x as usize;
        let (far, near): (Vec2, Vec2) = (at.fract(), 1.0 - at.fract());
        film[corner] += light * near.x * near.y;
        film[corner + 1] += light * far.x * near.y;
        film[corner + WIDTH] += light * near.x * far.y;
        film[corner + WIDTH + 1] += light * far.x * far.y;
    }
}

fn expose(drops: &[Particle]) -> Vec<Vec3> {
    let drops: &[Particle] = &drops[..drops.len().min(MOST_DROPS)];
    let brightness: f32 = (9000.0 / drops.len() as f32).min(0.8);
    let mut film: Vec<Vec3> = vec![Vec3::ZERO; WIDTH * HEIGHT];
    for &(position, velocity, life) in drops {
        // Slow drops are blue, and fast ones gold.
        let heat: f32 = (velocity.length() / 9.0).min(1.0).powi(2);
        let light: Vec3 = Vec3::new(0.06, 0.38, 1.0).lerp(Vec3::new(1.0, 0.55, 0.16), heat)
            * brightness
            * (2.0 * life).min(1.0);
        for sample in 0..STREAK_SAMPLES {
            let point: Vec3 = position - velocity * DT * (sample as f32 / STREAK_SAMPLES as f32);
            splat(&mut film, project(point), light);
            splat(
                &mut film,
                project(point * Vec3::new(1.0, -1.0, 1.0)),
                light * 0.1 / (1.0 + point.y * point.y),
            );
        }
    }
    film
}

fn develop(film: &[Vec3]) -> Vec<u8> {
    let mut bytes: Vec<u8> = Vec::with_capacity(film.len() * 3);
    for (index, light) in film.iter().enumerate() {
        let pixel: Vec2 = Vec2::new((index % WIDTH) as f32, (index / WIDTH) as f32);
        let from_nozzle: Vec2 = (pixel - project(Vec3::ZERO)) / Vec2::new(520.0, 300.0);
        let glow: Vec3 =
            Vec3::new(0.004, 0.008, 0.024) / (1.0 + from_nozzle.length_squared()).powi(2);
        let colour: Vec3 = (1.0 - (-(*light + glow)).exp()).powf(1.0 / 2.2) * 255.0;
        bytes.extend(colour.round().to_array().map(|channel: f32| channel as u8));
    }
    bytes
}

/// Writes a PNG, and the folders that it goes in.
pub fn write(path: &Path, drops: &[Particle]) -> Result<(), Box<dyn Error>> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut encoder: png::Encoder<'_, BufWriter<File>> =
        png::Encoder::new(BufWriter::new(File::create(path)?), WIDTH as u32, HEIGHT as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer: png::Writer<BufWriter<File>> = encoder.write_header()?;
    writer.write_image_data(&develop(&expose(drops)))?;
    Ok(writer.finish()?)
}
