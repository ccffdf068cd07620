use harrow_ecs::prelude::*;

#[derive(Clone, Copy, Debug)]
struct Pretender;

impl Simd for Pretender { //~ Backend` is not satisfied
    const LEVEL: harrow_ecs::kernels::Level = harrow_ecs::kernels::Level::Avx512;
}

#[derive(Component)]
struct Mine;

impl harrow_ecs::query::ReadOnly for &'static mut Mine {} //~ needs `&mut World`

fn main() {}
