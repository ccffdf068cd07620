//! ISPC, on an aligned array for each field, at Harrow's level. It is tried with one register for each value and
//! with two.

#![allow(unsafe_code)]

use glam::{Vec2, Vec3};
use harrow_ecs::kernels::{Cpu, Level};

use super::{Contender, Spmd, Way};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::programs::{Mood, Program, Unit, Units};
use crate::scenes::Drops;
use crate::spmd::{Calls, Picture};

pub const CONTENDER: Contender = Contender {
    name: "ispc",
    spmd: Spmd {
        mandelbrot: &[Way("one register", mandelbrot::<0>), Way("two registers", mandelbrot::<1>)],
        black_scholes: &[
            Way("one register", black_scholes::<0>),
            Way("two registers", black_scholes::<1>),
        ],
        think: &[Way("one register", think::<0>), Way("two registers", think::<1>)],
        particles: &[Way("one register", particles::<0>), Way("two registers", particles::<1>)],
    },
    ..Contender::ABSENT
};

type Entry = unsafe extern "C" fn(count: i32, columns: *const *mut f32);

/// The copies of a program for this CPU's level: with one register, and with two.
macro_rules! copies {
    ($name:literal) => {
        copies!($name: Sse2 "sse2_i32x4" "sse2_i32x8", Sse42 "sse4_i32x4" "sse4_i32x8", Avx2 "avx2_i32x8" "avx2_i32x16", Avx512 "avx512skx_i32x16" "avx512skx_i32x16")
    };
    ($name:literal: $($level:ident $($target:literal)*),*) => {
        match Cpu::detect().expect("it was detected before").level() {
            $(Level::$level => [$({
                unsafe extern "C" {
                    #[link_name = concat!($name, "_", $target)]
                    fn copy(count: i32, columns: *const *mut f32);
                }
                copy as Entry
            }),*],)*
            level => panic!("ISPC has no target for the level {level}"),
        }
    };
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([f32; 16]);

/// Times a program that has `N` columns, and gives the rows that it leaves. An integer goes by its bits.
fn time<const N: usize>(
    entry: Entry,
    rows: impl Iterator<Item = [f32; N]>,
    clock: &mut Clock,
) -> Vec<[f32; N]> {
    let rows = Vec::from_iter(rows);
    // An odd number of lines keeps the columns in different sets of the cache.
    let stride = (rows.len().div_ceil(16) | 1) * 16;
    let mut lines = vec![Line([0.0; 16]); stride / 16 * N];
    let floats: &mut [f32] = bytemuck::cast_slice_mut(&mut lines);
    for (index, float) in floats.iter_mut().enumerate() {
        *float = rows.get(index % stride).map_or(0.0, |row| row[index / stride]);
    }
    let start = floats.as_mut_ptr();
    let columns: [*mut f32; N] = std::array::from_fn(|column| start.wrapping_add(column * stride));
    // SAFETY: the CPU has this copy's level, and each column has that many rows.
    clock.repeat(|_| unsafe { entry(rows.len() as i32, columns.as_ptr()) });
    (0..rows.len()).map(|row| std::array::from_fn(|column| floats[column * stride + row])).collect()
}

fn mandelbrot<const COPY: usize>(picture: &Picture, clock: &mut Clock) -> Checksum {
    let rows = time(
        copies!("mandelbrot")[COPY],
        picture.0.iter().map(|point| [point.x, point.y, 0.0]),
        clock,
    );
    picture.sum(rows.iter().map(|row| row[2].to_bits()))
}

fn black_scholes<const COPY: usize>(calls: &Calls, clock: &mut Clock) -> Checksum {
    let rows = calls.0.iter().map(|&[spot, strike, years, rate, volatility]| {
        [spot, strike, years, rate, volatility, 0.0]
    });
    calls.sum(time(copies!("black_scholes")[COPY], rows, clock).iter().map(|row| row[5]))
}

fn think<const COPY: usize>(units: &Units, clock: &mut Clock) -> Checksum {
    let row = |Unit { position, velocity, energy, mood }: &Unit| {
        [position.x, position.y, velocity.x, velocity.y, *energy, f32::from_bits(*mood as u32)]
    };
    let mut checksum = Checksum::default();
    for [x, y, across, up, energy, mood] in
        time(copies!("think")[COPY], units.rows().iter().map(row), clock)
    {
        let mood = [Mood::Rest, Mood::Chase, Mood::Circle, Mood::Flee][mood.to_bits() as usize];
        Units::sum(
            &Unit { position: Vec2::new(x, y), velocity: Vec2::new(across, up), energy, mood },
            &mut checksum,
        );
    }
    checksum
}

fn particles<const COPY: usize>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let rows = drops.rows().map(|(at, velocity, life)| {
        [at.0.x, at.0.y, at.0.z, velocity.0.x, velocity.0.y, velocity.0.z, life.0]
    });
    let mut checksum = Checksum::default();
    for row in time(copies!("particles")[COPY], rows, clock) {
        checksum.add_drop(Vec3::from_slice(&row), Vec3::from_slice(&row[3..]), row[6]);
    }
    checksum
}
