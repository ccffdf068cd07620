//! The rows that branch and loop, as kernels in plain Rust.

use glam::Vec2;
use harrow_ecs::prelude::*;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::fountain::DT;
use crate::programs::{
    GOAL, Mood, Program, Scout, Scouts, SplitScout, SplitUnit, Unit, Units, search, think,
};
use crate::spmd::{Calls, DENSITY, MOST_TURNS, Picture, TAIL, TAIL_SCALE};

think!(#[kernel] think_whole(Unit; #[uniform]));
think!(#[kernel] think_split(SplitUnit; #[uniform]));
search!(#[kernel] search_whole(Scout; #[uniform]));
search!(#[kernel] search_split(SplitScout; #[uniform]));

fn time<P: Program, C>(program: &P, clock: &mut Clock, pass: impl Fn(&mut World)) -> Checksum
where
    C: Component + Copy + From<P::Row> + Into<P::Row>,
{
    let mut world = World::new();
    world.spawn_batch(program.rows().iter().map(|row| C::from(*row))).expect("they fit in memory");
    clock.repeat(|_| pass(&mut world));
    let mut checksum = Checksum::default();
    world.query_ref::<&C>().for_each(|row| P::sum(&(*row).into(), &mut checksum));
    checksum
}

pub fn whole_units(units: &Units, clock: &mut Clock) -> Checksum {
    time::<_, Unit>(units, clock, |world| world.run(think_whole(GOAL)))
}

pub fn split_units(units: &Units, clock: &mut Clock) -> Checksum {
    time::<_, SplitUnit>(units, clock, |world| world.run(think_split(GOAL)))
}

pub fn whole_scouts(scouts: &Scouts, clock: &mut Clock) -> Checksum {
    time::<_, Scout>(scouts, clock, |world| world.run(search_whole(&scouts.links, &scouts.places)))
}

pub fn split_scouts(scouts: &Scouts, clock: &mut Clock) -> Checksum {
    time::<_, SplitScout>(scouts, clock, |world| {
        world.run(search_split(&scouts.links, &scouts.places))
    })
}

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Point(Vec2);

#[kernel]
fn escape(point: &Point, turns: &mut u32) {
    let (mut z, mut count) = (point.0, 0);
    while count < MOST_TURNS && z.x * z.x + z.y * z.y <= 4.0 {
        z = Vec2::new(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + point.0;
        count += 1;
    }
    *turns = count;
}

pub fn mandelbrot(picture: &Picture, clock: &mut Clock) -> Checksum {
    let mut world = World::new();
    world
        .spawn_batch(picture.0.iter().map(|point| (Point(*point), 0_u32)))
        .expect("they fit in memory");
    clock.repeat(|_| world.run(escape()));
    picture.sum(world.query_ref::<&u32>().iter().copied())
}

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Call([f32; 5]);

#[helper]
fn below(x: f32) -> f32 {
    let step = 1.0 / (1.0 + TAIL_SCALE * x.abs());
    let sum =
        ((((TAIL[4] * step + TAIL[3]) * step + TAIL[2]) * step + TAIL[1]) * step + TAIL[0]) * step;
    let tail = sum * DENSITY * (-0.5 * x * x).exp();
    if x > 0.0 { 1.0 - tail } else { tail }
}

#[kernel]
fn appraise(call: &Call, price: &mut f32) {
    let [spot, strike, years, rate, volatility] = call.0;
    let spread = volatility * years.sqrt();
    let upper = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / spread;
    *price = spot * below(upper) - strike * (-rate * years).exp() * below(upper - spread);
}

pub fn black_scholes(calls: &Calls, clock: &mut Clock) -> Checksum {
    let mut world = World::new();
    world
        .spawn_batch(calls.0.iter().map(|call| (Call(*call), 0.0_f32)))
        .expect("they fit in memory");
    clock.repeat(|_| world.run(appraise()));
    calls.sum(world.query_ref::<&f32>().iter().copied())
}
