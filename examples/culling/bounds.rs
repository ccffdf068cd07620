//! The chunk component: bounds on all the spheres of one chunk.

use glam::Vec3;
use harrow_ecs::World;
use harrow_ecs::query::{ChunkItem, QueryChunk};

use super::frustum::{Frustum, Plane};
use super::scene::Sphere;

/// The box around the centres, and the greatest radius.
pub struct Bounds {
    least: Vec3,
    greatest: Vec3,
    radius: f32,
}

impl Bounds {
    fn of(chunk: QueryChunk<'_, &Sphere>) -> Bounds {
        let spheres: ChunkItem<'_, &Sphere> = chunk.into_columns();
        let fields: [&[f32]; 3] = [spheres.centre.x, spheres.centre.y, spheres.centre.z];
        Bounds {
            least: fields.map(least).into(),
            greatest: fields.map(greatest).into(),
            radius: greatest(spheres.radius),
        }
    }

    /// If so, the kernel would find nothing in the chunk.
    ///
    /// It needs no margin for rounding. This is the kernel's own sum, on the corner that is furthest
    /// inside, and rounding never turns the larger of two values into the smaller. A box that had
    /// the radii added to it would round in another way.
    pub fn is_outside(&self, frustum: &Frustum) -> bool {
        frustum.planes.iter().any(|plane: &Plane| {
            let corner: Vec3 =
                Vec3::select(plane.normal.cmpge(Vec3::ZERO), self.greatest, self.least);
            plane.distance(corner) < -self.radius
        })
    }
}

fn least(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::INFINITY, f32::min)
}

fn greatest(values: &[f32]) -> f32 {
    values.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

/// Works out the bounds of the chunks in which a sphere came, went or changed, and counts those.
pub fn update(world: &mut World) -> usize {
    world.query::<&Sphere>().update_chunk_component(Bounds::of)
}
