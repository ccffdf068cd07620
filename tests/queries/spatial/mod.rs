//! The spatial index: its searches against brute force, the same from kernels, and how it follows a world.

mod in_kernels;
mod postponed;
mod routes;
mod searches;
mod upkeep;

use fastrand::Rng;

const SCENES: u64 = 11;

/// Points that lie in one of the ways that are hard for a grid.
fn scene<const N: usize>(kind: u64, count: usize, random: &mut Rng) -> Vec<[f32; N]> {
    let towns =
        [(); 4].map(|()| ([(); N].map(|()| random.f32() * 1e4), 10_f32.powi(random.i32(-3..2))));
    let point = |index: usize| {
        let even = [(); N].map(|()| random.f32() * 20.0 - 10.0);
        let (town, width) = towns[index % 4];
        match kind % SCENES {
            0 => even,
            1 => even.map(|it| (it / 2.0).round()),
            2 => std::array::from_fn(|axis| town[axis] + even[axis] * width),
            3 => [3.5; N],
            4 if !index.is_multiple_of(3) => even.map(|it| 5.0 + it * 1e-5),
            5 if index.is_multiple_of(9) => {
                let odd =
                    [1e9, -1e9, f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN];
                even.map(|it| if random.bool() { odd[random.usize(..odd.len())] } else { it })
            }
            6 => even.map(|it| 1e9 + it * 100.0),
            7 => std::array::from_fn(|axis| if axis == count % N { even[axis] } else { -0.0 }),
            8 => even.map(|it| it * 2_f32.powi(random.i32(-126..124))),
            9 => even.map(|it| it * 1e-23),
            10 if index.is_multiple_of(2) => [[-4.0; N], [6.0; N]][index / 2 % 2],
            _ => even,
        }
    };
    (0..count).map(point).collect()
}

fn square<const N: usize>(a: [f32; N], b: [f32; N]) -> f32 {
    (0..N).fold(0.0, |sum, axis| sum + (a[axis] - b[axis]) * (a[axis] - b[axis]))
}
