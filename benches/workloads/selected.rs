//! The example's step with `select` in place of `if`, for flat arrays and to compare the two styles.

use harrow_ecs::kernels::geometry::Vec3Lanes;
use harrow_ecs::prelude::*;

use super::fountain::{BOUNCE, DRAG, DT, GRAVITY};

#[helper]
pub fn fly<S: Simd>(position: &mut Vec3Lanes<S>, velocity: &mut Vec3Lanes<S>) {
    velocity.y -= GRAVITY * DT;
    *velocity *= 1.0 - velocity.length() * (DRAG * DT);
    *position += *velocity * DT;

    let below = position.y.lt(0.0);
    position.y = below.select(position.y * -BOUNCE, position.y);
    velocity.y = below.select(velocity.y * -BOUNCE, velocity.y);
}
