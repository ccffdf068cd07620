//! The scene: objects strewn over a square of land, stored so that neighbours share a chunk.

use fastrand::Rng;
use glam::{UVec2, Vec3, Vec3Swizzles};
use harrow_ecs::Error;
use harrow_ecs::prelude::*;

/// The side of the land, in metres. It has a corner at the origin, and y is up.
pub const SIDE: f32 = 4096.0;
const CELL_SIDE: f32 = 512.0;

/// The sphere around an object. Split, each field is a plain run of floats for the kernel.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
}

/// An index into the meshes, materials and transforms that stay on the GPU. So a frame uploads only
/// a list of these.
#[derive(Component, Lanes, Clone, Copy, Debug, Default, PartialEq)]
pub struct Model(pub u32);

/// A square of the land, such as a game loads and unloads. Each value of a shared component has a
/// table of its own, so no chunk holds objects of two cells.
#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[harrow(shared)]
pub struct Cell(UVec2);

impl Cell {
    fn around(point: Vec3) -> Cell {
        Cell((point.xz() / CELL_SIDE).as_uvec2())
    }
}

/// Mostly small things, and a few large ones, in no order.
pub fn spheres(count: u32, seed: u64) -> Vec<Sphere> {
    let mut rng: Rng = Rng::with_seed(seed);
    let sphere = |_: u32| -> Sphere {
        let centre: Vec3 = Vec3::new(rng.f32() * SIDE, rng.f32() * 30.0, rng.f32() * SIDE);
        let size: f32 = rng.f32();
        Sphere { centre, radius: 0.5 + 7.5 * size * size * size }
    };
    (0..count).map(sphere).collect()
}

/// A point's place, to the metre, on a Hilbert curve over the land. The curve finishes each quarter
/// of a square before it starts the next, and never jumps, so any stretch of it is a compact patch.
fn curve_order(point: Vec3) -> u32 {
    let [mut x, mut y]: [u32; 2] = point.xz().as_uvec2().to_array();
    let mut place: u32 = 0;
    for bit in (0..(SIDE as u32).ilog2()).rev() {
        // Some quarters are mirrored, so that each starts where the last one ended.
        let quarter: u32;
        (quarter, x, y) = match (x >> bit & 1, y >> bit & 1) {
            (0, 0) => (0, y, x),
            (0, _) => (1, x, y),
            (_, 1) => (2, x, y),
            _ => (3, !y, !x),
        };
        place = 4 * place + quarter;
    }
    place
}

/// Small chunks have tight bounds, but each costs a test on every frame; twice the default size is a
/// good trade. A cell will hold many objects, so its table starts with a whole chunk.
pub fn config() -> Config {
    Config::new().chunk_bytes(32 << 10).first_capacity(1024)
}

/// A world in which sphere `n` has model `n`.
///
/// Rows keep the order in which they were spawned. In the curve's order a chunk covers a patch of
/// its cell, where in a random order it would reach across all of it.
pub fn world(config: Config, spheres: &[Sphere]) -> Result<World, Error> {
    let mut objects: Vec<(Model, &Sphere)> = (0..).map(Model).zip(spheres).collect();
    objects.sort_by_cached_key(|(_, sphere): &(Model, &Sphere)| curve_order(sphere.centre));

    let mut world: World = World::with_config(config)?;
    world.spawn_batch(
        objects
            .into_iter()
            .map(|(model, sphere): (Model, &Sphere)| (Cell::around(sphere.centre), *sphere, model)),
    )?;
    Ok(world)
}
