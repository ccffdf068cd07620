//! Times a whole frame in each way, and checks that they agree.

use std::error::Error;
use std::time::Instant;

use harrow_ecs::World;

use super::bounds::Bounds;
use super::frame;
use super::frustum::Frustum;
use super::scene::{Model, Sphere};

/// The ways take this many turns each, and the fastest turn is reported. So a busy moment on the
/// machine shows in neither, and nor does the first frame, which works out all the bounds.
const TURNS: usize = 100;

pub struct Report {
    pub visible: usize,
    pub visible_brute_force: usize,
    pub chunks: usize,
    pub chunks_skipped: usize,
    /// For one frame.
    pub ns: u64,
    pub ns_brute_force: u64,
}

pub fn run(world: &mut World, frustum: Frustum) -> Result<Report, Box<dyn Error>> {
    let mut buffers: [Vec<Model>; 2] = std::array::repeat(vec![Model::default(); world.len()]);
    let (mut ns, mut ns_brute_force): (u64, u64) = (u64::MAX, u64::MAX);
    let (mut visible, mut visible_brute_force): (usize, usize) = (0, 0);
    for _ in 0..TURNS {
        let [first, second]: &mut [Vec<Model>; 2] = &mut buffers;
        let culled: &[Model] = timed(&mut ns, || frame::culled(world, frustum, first))?;
        let all: &[Model] =
            timed(&mut ns_brute_force, || frame::brute_force(world, frustum, second))?;
        if culled != all {
            return Err("culling gave other models than testing every object".into());
        }
        (visible, visible_brute_force) = (culled.len(), all.len());
    }

    let chunks: usize = world.query_ref::<&Sphere>().chunks().count();
    let outside = |bounds: &Bounds| -> bool { bounds.is_outside(&frustum) };
    let kept: usize = world.query_ref::<&Sphere>().skip_chunks(outside).chunks().count();
    Ok(Report {
        visible,
        visible_brute_force,
        chunks,
        chunks_skipped: chunks - kept,
        ns,
        ns_brute_force,
    })
}

/// Does the work, and lowers `fastest` to its nanoseconds.
fn timed<T>(fastest: &mut u64, work: impl FnOnce() -> T) -> T {
    let start: Instant = Instant::now();
    let result: T = work();
    *fastest = (*fastest).min(start.elapsed().as_nanos() as u64);
    result
}
