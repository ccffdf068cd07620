//! Stock kernels over plain slices, which need no alignment and may have any length.

#![forbid(unsafe_code)]

use crate::backend::MAX_LANES;
use crate::block::{block_at, for_each_block};
use crate::reduce::Operation;
use crate::{Block, F32, Mask, Max, Min, Reduction, Simd, Sum, dispatch};

/// `target[i] += source[i] * scale`.
///
/// ```
/// # use harrow_kernels::{Cpu, slices};
/// let mut life = [3.0, 2.0];
/// slices::add_scaled(Cpu::detect()?, &mut life, &[1.0, 4.0], -0.5);
/// assert_eq!(life, [2.5, 0.0]);
/// # Ok::<(), harrow_kernels::LevelError>(())
/// ```
///
/// # Panics
/// If the lengths differ.
#[dispatch]
pub fn add_scaled<S: Simd>(target: &mut [f32], source: &[f32], scale: f32) {
    assert_eq!(target.len(), source.len(), "the slices differ in length");
    for_each_block(
        target.len(),
        #[inline(always)]
        |block: Block<S>| {
            block.store(target, block.load(target) + block.load(source) * scale);
        },
    );
}

/// Feeds `values` to `reduction`. With the blocks of 16 rows unrolled, the partial results stay in
/// registers.
#[inline(always)]
fn reduce<S: Simd, Op: Operation>(reduction: &mut Reduction<f32, Op>, rows: &[f32; MAX_LANES]) {
    for index in 0..MAX_LANES / S::LANES {
        let block: Block<S> = block_at(index * S::LANES, S::LANES as i32);
        reduction.at(block).add(block.load(rows));
    }
}

/// The values that don't fill a block of 16, and then `filler`.
#[inline(always)]
fn padded(rest: &[f32], filler: f32) -> [f32; MAX_LANES] {
    let mut rows: [f32; MAX_LANES] = [filler; MAX_LANES];
    rows[..rest.len()].copy_from_slice(rest);
    rows
}

/// The sum, in the order of a [`Sum`].
///
/// ```
/// # use harrow_kernels::{Cpu, slices};
/// assert_eq!(slices::sum(Cpu::detect()?, &[0.5; 100]), 50.0);
/// # Ok::<(), harrow_kernels::LevelError>(())
/// ```
#[dispatch]
pub fn sum<S: Simd>(values: &[f32]) -> f32 {
    let (full, rest): (&[[f32; MAX_LANES]], &[f32]) = values.as_chunks();
    let mut total: Sum<f32> = Sum::new();
    for rows in full {
        reduce::<S, _>(&mut total, rows);
    }
    reduce::<S, _>(&mut total, &padded(rest, 0.0));
    total.fold()
}

/// The least and the greatest value, ignoring NaN, or `None` if that leaves nothing.
///
/// ```
/// # use harrow_kernels::{Cpu, slices};
/// assert_eq!(slices::bounds(Cpu::detect()?, &[2.0, f32::NAN, -1.0]), Some((-1.0, 2.0)));
/// # Ok::<(), harrow_kernels::LevelError>(())
/// ```
#[dispatch]
pub fn bounds<S: Simd>(values: &[f32]) -> Option<(f32, f32)> {
    let (full, rest): (&[[f32; MAX_LANES]], &[f32]) = values.as_chunks();
    let (mut least, mut greatest): (Min<f32>, Max<f32>) = (Min::new(), Max::new());
    for rows in full {
        reduce::<S, _>(&mut least, rows);
        reduce::<S, _>(&mut greatest, rows);
    }
    let rest: [f32; MAX_LANES] = padded(rest, f32::NAN);
    reduce::<S, _>(&mut least, &rest);
    reduce::<S, _>(&mut greatest, &rest);
    let (least, greatest): (f32, f32) = (least.fold(), greatest.fold());
    (least <= greatest).then_some((least, greatest))
}

/// Tests spheres against a frustum.
///
/// A plane `[a, b, c, d]` has a unit normal that points inward. `visible[i]` becomes whether
/// `a*x + b*y + c*z + d >= -radius` for every plane, so NaN is not visible.
///
/// ```
/// # use harrow_kernels::{Cpu, slices};
/// let unit_box = [
///     [1.0, 0.0, 0.0, 1.0], [-1.0, 0.0, 0.0, 1.0],
///     [0.0, 1.0, 0.0, 1.0], [0.0, -1.0, 0.0, 1.0],
///     [0.0, 0.0, 1.0, 1.0], [0.0, 0.0, -1.0, 1.0],
/// ];
/// let (x, y, z, radii) = ([3.0, 3.0], [0.0; 2], [0.0; 2], [1.0, 2.5]);
/// let mut visible = [false; 2];
/// slices::spheres_in_frustum(Cpu::detect()?, [&x, &y, &z], &radii, &unit_box, &mut visible);
/// assert_eq!(visible, [false, true]);
/// # Ok::<(), harrow_kernels::LevelError>(())
/// ```
///
/// # Panics
/// If the lengths differ.
#[dispatch]
pub fn spheres_in_frustum<S: Simd>(
    centres: [&[f32]; 3],
    radii: &[f32],
    planes: &[[f32; 4]; 6],
    visible: &mut [bool],
) {
    let [xs, ys, zs]: [&[f32]; 3] = centres;
    let len: usize = visible.len();
    assert!(
        xs.len() == len && ys.len() == len && zs.len() == len && radii.len() == len,
        "the slices differ in length"
    );
    for_each_block(
        len,
        #[inline(always)]
        |block: Block<S>| {
            let [x, y, z]: [F32<S>; 3] = [block.load(xs), block.load(ys), block.load(zs)];
            let reach: F32<S> = -block.load(radii);
            let mut inside: Mask<S> = Mask::splat(true);
            for &[a, b, c, d] in planes {
                inside &= (x * a + y * b + z * c + d).ge(reach);
            }
            block.store(visible, inside);
        },
    );
}
