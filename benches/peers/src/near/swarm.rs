//! The scene of `flock`, `nearest` and `pairs`: points that drift over a square, and what the peers do with them.

use bevy_ecs::component::Component as Bevy;
use fastrand::Rng;
use flecs_ecs::macros::Component as Flecs;
use glam::{IVec2, Vec2};
use harrow_ecs::Component as Harrow;
use harrow_ecs::prelude::{Lanes, Place, helper};

use super::Index;
use super::grid::Grid;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::scenes::{SEED, Scene};

/// How far a boid sees, and the greatest diameter.
pub const REACH: f32 = 1.0;
/// Velocities and sums are in whole parts of a length.
const PARTS: f32 = 1024.0;

#[derive(Harrow, Lanes, Place, Bevy, Flecs, Clone, Copy)]
pub struct At(pub Vec2);

#[derive(Harrow, Lanes, Bevy, Flecs, Clone, Copy)]
pub struct Drift(pub IVec2);

#[derive(Harrow, Bevy, Flecs, Clone, Copy)]
pub struct Size(pub f32);

pub struct Swarm(pub Vec<(At, Drift, Size)>);

impl Swarm {
    /// With so many others within [`REACH`] of each.
    pub fn new(count: usize, neighbours: f32) -> Swarm {
        let mut random = Rng::with_seed(SEED);
        let side = (count as f32 * std::f32::consts::PI / neighbours).sqrt() * REACH;
        let row = |_| {
            let at = Vec2::new(random.f32(), random.f32()) * side;
            let drift = IVec2::new(random.i32(-32..=32), random.i32(-32..=32));
            (At(at), Drift(drift), Size((0.25 + 0.25 * random.f32()) * REACH))
        };
        Swarm((0..count).map(row).collect())
    }
}

impl Scene for Swarm {
    fn entities(&self) -> usize {
        self.0.len()
    }
}

#[helper]
pub fn moved(at: Vec2, drift: IVec2) -> Vec2 {
    at + drift.as_vec2() * (1.0 / PARTS)
}

/// What a boid sees of those round it, and of itself.
#[derive(Lanes, Clone, Copy, Default)]
pub struct Sums {
    pub count: i32,
    pub offset: IVec2,
    pub drift: IVec2,
    pub escape: IVec2,
}

#[helper]
pub fn see(sums: &mut Sums, offset: Vec2, drift: IVec2) {
    let whole = (offset * PARTS).as_ivec2();
    sums.count += 1;
    sums.offset += whole;
    sums.drift += drift;
    if offset.length_squared() < 0.25 * REACH * REACH {
        sums.escape -= whole;
    }
}

/// Cohesion, alignment and separation.
#[helper]
pub fn steer(sums: Sums, drift: IVec2) -> IVec2 {
    let (share, own) = (1.0 / sums.count as f32, drift.as_vec2());
    let aligned = own + (sums.drift.as_vec2() * share - own) * 0.1;
    (aligned + sums.offset.as_vec2() * (share * 0.01) + sums.escape.as_vec2() * 0.004).as_ivec2()
}

/// A peer's world of the scene's rows.
pub trait Holder {
    fn new(swarm: &Swarm) -> Self;
    /// Always in the same order.
    fn each(&mut self, each: impl FnMut(&mut At, &mut Drift, &Size));
}

pub fn sum_boid(checksum: &mut Checksum, at: &At, drift: &Drift) {
    checksum.add_body(at.0.extend(0.0), drift.0.as_vec2().extend(0.0));
}

/// A pair is known by its two sizes.
pub fn sum_pairs(pairs: &[[f32; 2]]) -> Checksum {
    let mut checksum = Checksum::default();
    pairs
        .iter()
        .for_each(|[a, b]| checksum.add_value(Vec2::splat(a.min(*b)).extend(0.0), a.max(*b)));
    checksum
}

/// Moves every row, and builds an index of something of each.
pub fn locate<T: Copy>(
    world: &mut impl Holder,
    (index, items): &mut (impl Index<T>, Vec<(Vec2, T)>),
    item: impl Fn(u32, &Drift, &Size) -> T,
) {
    items.clear();
    world.each(|at, drift, size| {
        at.0 = moved(at.0, drift.0);
        items.push((at.0, item(items.len() as u32, drift, size)));
    });
    index.build(items);
}

pub fn flock<H: Holder, I: Index<(u32, IVec2)>>(swarm: &Swarm, clock: &mut Clock) -> Checksum {
    let (mut world, mut kept) = (H::new(swarm), (I::new(REACH), Vec::new()));
    let (mut steered, mut room) = (vec![IVec2::ZERO; swarm.entities()], Vec::new());
    clock.repeat(|_| {
        locate(&mut world, &mut kept, |row, drift, _| (row, drift.0));
        kept.0.each(|at, (row, drift)| {
            let mut sums = Sums::default();
            kept.0.within(at, REACH, &mut room, |other, item| see(&mut sums, other - at, item.1));
            steered[*row as usize] = steer(sums, *drift);
        });
        let mut steered = steered.iter();
        world.each(|_, drift, _| drift.0 = *steered.next().expect("each row has one"));
    });
    let mut checksum = Checksum::default();
    world.each(|at, drift, _| sum_boid(&mut checksum, at, drift));
    checksum
}

pub fn pairs<H: Holder, const SIFTS: bool>(swarm: &Swarm, clock: &mut Clock) -> Checksum {
    let (mut world, mut pairs) = (H::new(swarm), Vec::new());
    let mut kept = (Grid::<f32, SIFTS>::new(REACH), Vec::new());
    clock.repeat(|_| {
        locate(&mut world, &mut kept, |_, _, size| size.0);
        pairs.clear();
        kept.0.pairs(|square, a, b| square <= (a + b) * (a + b), &mut pairs);
    });
    sum_pairs(&pairs)
}

impl Holder for Vec<(At, Drift, Size)> {
    fn new(swarm: &Swarm) -> Self {
        swarm.0.clone()
    }

    fn each(&mut self, mut each: impl FnMut(&mut At, &mut Drift, &Size)) {
        self.iter_mut().for_each(|(at, drift, size)| each(at, drift, size));
    }
}

/// The square from each point to the nearest other, with no ECS.
pub fn nearest<I: Index<u32>>(
    swarm: &Swarm,
    clock: &mut Clock,
    gap: impl Fn(&I, Vec2, u32) -> f32,
) -> Checksum {
    let (mut rows, mut kept) = (swarm.0.clone(), (I::new(REACH), Vec::new()));
    let mut gaps = vec![0.0; swarm.entities()];
    clock.repeat(|_| {
        locate(&mut rows, &mut kept, |row, _, _| row);
        kept.0.each(|at, row| gaps[*row as usize] = gap(&kept.0, at, *row));
    });
    let mut checksum = Checksum::default();
    rows.iter().zip(gaps).for_each(|(row, gap)| checksum.add_value(row.0.0.extend(0.0), gap));
    checksum
}
