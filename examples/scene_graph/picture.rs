//! Paints the forest from far to near, on a misty autumn morning.

use std::error::Error;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use glam::{Affine3, UVec2, Vec2, Vec3};
use harrow_ecs::prelude::*;

use super::forest::Limb;

const SIZE: UVec2 = UVec2::new(1000, 600);
/// The pixel that is straight ahead, on the horizon.
const AHEAD: Vec2 = Vec2::new(560.0, 430.0);
/// In pixels.
const FOCAL_LENGTH: f32 = 900.0;
const EYE: Vec3 = Vec3::new(0.0, 0.85, 0.0);

const SKY: Vec3 = Vec3::new(0.42, 0.60, 0.74);
const MIST: Vec3 = Vec3::new(0.98, 0.90, 0.76);
const GRASS: Vec3 = Vec3::new(0.24, 0.29, 0.12);
const SHADE: Vec3 = Vec3::new(0.07, 0.10, 0.06);
const BARK: Vec3 = Vec3::new(0.16, 0.10, 0.08);
const LEAVES: [Vec3; 4] = [
    Vec3::new(0.66, 0.10, 0.08),
    Vec3::new(0.93, 0.40, 0.08),
    Vec3::new(0.98, 0.76, 0.16),
    Vec3::new(0.36, 0.52, 0.14),
];

/// Radii, in a limb's own units.
const WOOD: f32 = 0.06;
const LEAF: f32 = 0.22;

fn misted(colour: Vec3, distance: f32) -> Vec3 {
    MIST.lerp(colour, (-(distance / 20.0).powi(2)).exp())
}

/// The pixel of a point, and the pixels in a unit of length there.
fn project(point: Vec3) -> (Vec2, f32) {
    let seen: Vec3 = point - EYE;
    let zoom: f32 = FOCAL_LENGTH / seen.z.max(1.0);
    (AHEAD + Vec2::new(seen.x, -seen.y) * zoom, zoom)
}

struct Film(Vec<Vec3>);

impl Film {
    fn with_sky_and_ground() -> Film {
        let colour = |pixel: u32| -> Vec3 {
            let below: f32 = (pixel / SIZE.x) as f32 + 0.5 - AHEAD.y;
            if below < 0.0 {
                MIST.lerp(SKY, (below / AHEAD.y).powi(2))
            } else {
                misted(GRASS, EYE.y * FOCAL_LENGTH / below)
            }
        };
        Film((0..SIZE.element_product()).map(colour).collect())
    }

    /// Blends `paint` into a box of pixels, each by the share that `cover` gives it.
    fn blend(&mut self, low: Vec2, high: Vec2, paint: Vec3, cover: impl Fn(Vec2) -> f32) {
        let (low, high): (UVec2, UVec2) = (low.as_uvec2(), high.ceil().as_uvec2().min(SIZE));
        for y in low.y..high.y {
            for x in low.x..high.x {
                let pixel: &mut Vec3 = &mut self.0[(y * SIZE.x + x) as usize];
                *pixel = pixel.lerp(paint, cover(UVec2::new(x, y).as_vec2() + 0.5).clamp(0.0, 1.0));
            }
        }
    }

    /// A line with round ends, whose radius goes from the first to the second.
    fn stroke(&mut self, [from, to]: [Vec3; 2], radii: [f32; 2], colour: Vec3) {
        let ((start, zoom), (end, _)): ((Vec2, f32), (Vec2, f32)) = (project(from), project(to));
        let margin: f32 = radii[0].max(radii[1]) * zoom + 1.0;
        let span: Vec2 = end - start;
        let cover = |pixel: Vec2| -> f32 {
            let along: f32 =
                ((pixel - start).dot(span) / span.length_squared().max(1e-6)).clamp(0.0, 1.0);
            let radius: f32 = (radii[0] + (radii[1] - radii[0]) * along) * zoom;
            (radius + 0.5 - pixel.distance(start + span * along)).min(2.0 * radius)
        };
        self.blend(start.min(end) - margin, start.max(end) + margin, misted(colour, from.z), cover);
    }

    fn shadow(&mut self, foot: Vec3) {
        let (centre, zoom): (Vec2, f32) = project(foot);
        let radii: Vec2 = Vec2::new(1.7, 1.3 * EYE.y / foot.z) * zoom;
        self.blend(centre - radii, centre + radii, misted(SHADE, foot.z), |pixel: Vec2| {
            0.5 * (1.0 - ((pixel - centre) / radii).length_squared())
        });
    }

    fn limb(&mut self, place: &Affine3, limb: &Limb) {
        let up = |height: f32| -> Vec3 { place.transform_point3(Vec3::Y * height) };
        let width: f32 = place.matrix3.x_axis.length();
        let radii: [f32; 2] = [WOOD * width, WOOD * width * (1.0 - 0.3 * limb.length)];
        self.stroke([up(0.0), up(limb.length)], radii, BARK);
        if let Some(hue) = limb.leaf {
            let at: f32 = hue * (LEAVES.len() - 1) as f32;
            let colour: Vec3 = LEAVES[at as usize].lerp(LEAVES[at.ceil() as usize], at.fract());
            // The sun is high on the right.
            let facing: f32 = place.matrix3.y_axis.normalize().dot(Vec3::new(0.6, 0.8, 0.0));
            let ends: [Vec3; 2] = [up(limb.length - 0.1), up(limb.length + 0.3)];
            self.stroke(ends, [LEAF * width, 0.3 * LEAF * width], colour * (0.8 + 0.25 * facing));
        }
    }
}

fn draw(world: &World) -> Vec<u8> {
    let mut film: Film = Film::with_sky_and_ground();
    for foot in world.query_ref::<&WorldTransform>().filter::<WithoutTarget<ChildOf>>() {
        film.shadow(foot.0.translation);
    }
    type Placed<'w> = (&'w WorldTransform, &'w Limb);
    let mut limbs: Vec<Placed<'_>> = world.query_ref::<(&WorldTransform, &Limb)>().iter().collect();
    limbs.sort_by(|a: &Placed<'_>, b: &Placed<'_>| {
        b.0.0.translation.z.total_cmp(&a.0.0.translation.z)
    });
    for (place, limb) in limbs {
        film.limb(&place.0, limb);
    }
    film.0
        .iter()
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
        png::Encoder::new(BufWriter::new(File::create(path)?), SIZE.x, SIZE.y);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer: png::Writer<BufWriter<File>> = encoder.write_header()?;
    writer.write_image_data(&draw(world))?;
    Ok(writer.finish()?)
}
