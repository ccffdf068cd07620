//! One step of every drop, four times over. Each does the same operations in the same order, with no
//! fused multiply-add, so all give the same bits.

use bytemuck::cast_slice_mut;
use harrow_ecs::prelude::*;
use harrow_ecs::pulp;
use harrow_ecs::query::QueryChunk;
use wide::f32x8;

use crate::drops::{BOUNCE, DRAG, DT, Drops, GRAVITY, Life, Position, Velocity, fields};

pub type Step = fn(&mut World);

pub const ALL: [(&str, Step); 4] =
    [("plain", plain), ("wide", with_wide), ("pulp", with_pulp), ("kernel", with_kernel)];

/// A loop over the rows. The compiler may vectorise it, for the CPU that the build is for.
fn plain(world: &mut World) {
    for mut chunk in world.query::<Drops>().chunks() {
        let rows = chunk.len();
        let [x, y, z, vx, vy, vz, life] = fields(chunk.columns());
        for i in 0..rows {
            let (a, b, c) = (vx[i], vy[i] - GRAVITY * DT, vz[i]);
            let keep = 1.0 - (a * a + b * b + c * c).sqrt() * (DRAG * DT);
            let (a, b, c) = (a * keep, b * keep, c * keep);
            let height = y[i] + b * DT;
            let bounce = if height < 0.0 { -BOUNCE } else { 1.0 };
            (x[i], y[i], z[i]) = (x[i] + a * DT, height * bounce, z[i] + c * DT);
            (vx[i], vy[i], vz[i]) = (a, b * bounce, c);
            life[i] -= DT;
        }
    }
}

/// Padded slices cast to registers, with no tail. `wide` picks its instructions when it is built, so a
/// default build for x86-64 does each `f32x8` as two halves in SSE2.
fn with_wide(world: &mut World) {
    for mut chunk in world.query::<Drops>().chunks() {
        chunk.with_padded(|_, columns| {
            let [x, y, z, vx, vy, vz, life] = fields(columns).map(cast_slice_mut::<f32, f32x8>);
            for i in 0..x.len() {
                let (a, b, c) = (vx[i], vy[i] - GRAVITY * DT, vz[i]);
                let keep = 1.0 - (a * a + b * b + c * c).sqrt() * (DRAG * DT);
                let (a, b, c) = (a * keep, b * keep, c * keep);
                let height = y[i] + b * DT;
                let bounce = height.simd_lt(f32x8::ZERO).select(f32x8::splat(-BOUNCE), f32x8::ONE);
                (x[i], y[i], z[i]) = (x[i] + a * DT, height * bounce, z[i] + c * DT);
                (vx[i], vy[i], vz[i]) = (a, b * bounce, c);
                life[i] -= f32x8::splat(DT);
            }
        });
    }
}

/// The same with `pulp`, which is compiled for every level and runs at the world's.
fn with_pulp(world: &mut World) {
    world.query().run_pulp(Fly);
}

struct Fly<'w>(QueryChunk<'w, Drops>);

impl pulp::WithSimd for Fly<'_> {
    type Output = ();

    // Only code that is inlined into this function gets the level's instructions.
    #[inline(always)]
    fn with_simd<S: pulp::Simd>(mut self, simd: S) {
        self.0.with_padded(
            #[inline(always)]
            |_, columns| fly_registers(simd, fields(columns).map(cast_slice_mut)),
        );
    }
}

#[inline(always)]
fn fly_registers<S: pulp::Simd>(simd: S, [x, y, z, vx, vy, vz, life]: [&mut [S::f32s]; 7]) {
    let (zero, one, dt) = (simd.splat_f32s(0.0), simd.splat_f32s(1.0), simd.splat_f32s(DT));
    let (fall, drag) = (simd.splat_f32s(GRAVITY * DT), simd.splat_f32s(DRAG * DT));
    for i in 0..x.len() {
        let (a, b, c) = (vx[i], simd.sub_f32s(vy[i], fall), vz[i]);
        let square = simd.add_f32s(simd.mul_f32s(a, a), simd.mul_f32s(b, b));
        let speed = simd.sqrt_f32s(simd.add_f32s(square, simd.mul_f32s(c, c)));
        let keep = simd.sub_f32s(one, simd.mul_f32s(speed, drag));
        let (a, b, c) = (simd.mul_f32s(a, keep), simd.mul_f32s(b, keep), simd.mul_f32s(c, keep));
        let height = simd.add_f32s(y[i], simd.mul_f32s(b, dt));
        let below = simd.less_than_f32s(height, zero);
        let bounce = simd.select_f32s(below, simd.splat_f32s(-BOUNCE), one);
        x[i] = simd.add_f32s(x[i], simd.mul_f32s(a, dt));
        y[i] = simd.mul_f32s(height, bounce);
        z[i] = simd.add_f32s(z[i], simd.mul_f32s(c, dt));
        (vx[i], vy[i], vz[i]) = (a, simd.mul_f32s(b, bounce), c);
        life[i] = simd.sub_f32s(life[i], dt);
    }
}

/// A kernel has no loop, and runs at the world's level too.
fn with_kernel(world: &mut World) {
    world.run(fly());
}

#[kernel]
fn fly(position: &mut Position, velocity: &mut Velocity, life: &mut Life) {
    let ([x, y, z], [vx, vy, vz]) = (position.0, velocity.0);
    let (a, b, c) = (vx, vy - GRAVITY * DT, vz);
    let keep = 1.0 - (a * a + b * b + c * c).sqrt() * (DRAG * DT);
    let (a, b, c) = (a * keep, b * keep, c * keep);
    let height = y + b * DT;
    let bounce = if height < 0.0 { -BOUNCE } else { 1.0 };
    position.0 = [x + a * DT, height * bounce, z + c * DT];
    velocity.0 = [a, b * bounce, c];
    life.0 -= DT;
}
