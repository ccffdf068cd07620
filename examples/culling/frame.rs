//! One frame's list of models to draw, made in two ways with one kernel.

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::query::Extractor;

use super::bounds::{self, Bounds};
use super::frustum::Frustum;
use super::scene::{Model, Sphere};

/// Extracts the model of each object whose sphere is not wholly outside any plane.
#[kernel]
fn gather(
    sphere: &Sphere,
    model: &Model,
    #[uniform] frustum: Frustum,
    #[extract] visible: &mut Extractor<Model>,
) {
    let mut inside = true;
    for plane in frustum.planes {
        inside &= sphere.centre.dot(plane.normal) + plane.offset >= -sphere.radius;
    }
    if inside {
        visible.push(*model);
    }
}

/// Tests every object.
pub fn brute_force<'b>(
    world: &World,
    frustum: Frustum,
    buffer: &'b mut [Model],
) -> Result<&'b mut [Model], Error> {
    let mut visible: Extractor<'_, Model> = Extractor::new(buffer);
    world.run_ref(gather(frustum, &mut visible));
    visible.finish()
}

/// Tests the chunks, and then only the objects of those that may be in view.
pub fn culled<'b>(
    world: &mut World,
    frustum: Frustum,
    buffer: &'b mut [Model],
) -> Result<&'b mut [Model], Error> {
    bounds::update(world);
    let mut visible: Extractor<'_, Model> = Extractor::new(buffer);
    world
        .query_ref()
        .skip_chunks(|bounds: &Bounds| bounds.is_outside(&frustum))
        .run(gather(frustum, &mut visible));
    visible.finish()
}
