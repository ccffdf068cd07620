//! The control: the macros work in this setting, and under the strictest lints.
#![forbid(unsafe_code)]
#![deny(warnings, missing_docs)]

use harrow_ecs::kernels::{Sum, blocks, dispatch};
use harrow_ecs::prelude::*;

/// Public.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Heat(pub f32);

#[derive(Component, Lanes, Clone, Copy)]
struct Index(u8);

#[helper]
fn square<S: Simd>(x: F32<S>) -> F32<S> {
    x * x
}

#[kernel]
fn warm(heat: &mut Heat, index: &Index, active: Active, #[uniform] table: &[f32], #[reduce] total: &mut Sum<f32>) {
    heat.0 += square(active.gather(table, index.0 as u32));
    total.add(heat.0);
}

#[dispatch]
fn square_all<S: Simd>(values: &mut [f32]) {
    for block in blocks::<S>(values.len()) {
        block.store(values, square(block.load(values)));
    }
}

#[kernel]
fn cool(heat: &mut Heat) { heat.0 -= 1.0 }

#[dispatch]
fn lanes<L>() -> usize
where
    L: Simd,
{
    L::LANES
}

fn takes_a_query(query: harrow_ecs::Query<'_, (&mut Heat, &Index), ((), With<u8>), &mut World>) {
    query.for_each(|(mut heat, index)| heat.0 += f32::from(index.0));
}

fn main() {
    let mut world = World::new();
    world.spawn(lanes(world.cpu()));
    world.run(cool());
    takes_a_query(world.query().filter());
    let mut table = vec![2.0];
    square_all(world.cpu(), &mut table);
    world.run(warm(&table, &mut Sum::new()));
}

#[derive(PartialEq)]
#[allow(dead_code)]
struct Range {
    most: u32,
}

/// Every kind of condition that is a `bool` goes through the macros.
#[helper]
fn conditions<S: Simd>(value: F32<S>, range: Range, flags: &[bool]) -> F32<S> {
    const SCALE: f32 = if usize::BITS > 32 { 1.0 } else { 2.0 };
    let mut rest = flags.iter();
    while let Some(flag) = rest.next() {
        if !*flag || matches!(range.most, most if most > 3) {
            continue;
        } else if match range.most { 0 => true, _ => false } {
            break;
        }
    }
    let most;
    if flags.is_empty() && ({ most = range.most; true }) {
        return value * most as f32;
    }
    match range {
        range if range == Range { most: 1 } => value,
        Range { most } if most > 1 => value * SCALE,
        _ => if Default::default() { value } else { -value },
    }
}
