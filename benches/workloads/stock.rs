//! The stock kernels.

use std::hint::black_box;

use harrow_ecs::kernels::{Cpu, Level, slices};

use super::{ENTITIES, Work};

fn set_up(level: Level) -> (Cpu, Vec<f32>) {
    (
        Cpu::at(level).unwrap(),
        (0..ENTITIES).map(|index: usize| (index % 97) as f32 - 48.0).collect(),
    )
}

pub fn add_scaled(level: Level) -> Work {
    let (cpu, source): (Cpu, Vec<f32>) = set_up(level);
    let mut target: Vec<f32> = source.clone();
    Box::new(move || slices::add_scaled(cpu, &mut target, &source, 0.5))
}

pub fn sum(level: Level) -> Work {
    let (cpu, values): (Cpu, Vec<f32>) = set_up(level);
    Box::new(move || _ = black_box(slices::sum(cpu, &values)))
}

pub fn bounds(level: Level) -> Work {
    let (cpu, values): (Cpu, Vec<f32>) = set_up(level);
    Box::new(move || _ = black_box(slices::bounds(cpu, &values)))
}

pub fn frustum(level: Level) -> Work {
    let (cpu, values): (Cpu, Vec<f32>) = set_up(level);
    let [x, y, z, radii]: [Vec<f32>; 4] = std::array::repeat(values);
    let planes: [[f32; 4]; 6] = std::array::from_fn(|plane: usize| [0.6, -0.8, 0.0, plane as f32]);
    let mut visible: Vec<bool> = vec![false; ENTITIES];
    Box::new(move || slices::spheres_in_frustum(cpu, [&x, &y, &z], &radii, &planes, &mut visible))
}
