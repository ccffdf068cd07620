//! A small world to look at in the explorer: a sun, its planets, their moons and a belt of rocks. Run
//! `cargo run --release --features explorer --example orbits`, and open the address that it prints.

use std::error::Error;
use std::thread::sleep;
use std::time::Duration;

use harrow_ecs::save::Type;
use harrow_ecs::{explorer::Explorer, glam::Vec2, prelude::*};
use serde::{Deserialize, Serialize};

const STEP: Duration = Duration::from_millis(16);

#[derive(Component, Lanes, Clone, Copy, Default)]
struct Position(Vec2);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split, requires(Position))]
struct Orbit {
    centre: Vec2,
    radius: f32,
    angle: f32,
}

/// It has no lanes, so the explorer shows it through the schema.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Colony {
    founder: String,
    people: u32,
}

#[kernel]
fn follow(orbit: &mut Orbit, parent: OfParent<Position>) {
    if let Some(parent) = parent {
        orbit.centre = parent.0;
    }
}

#[kernel]
fn circle(orbit: &mut Orbit, position: &mut Position, #[uniform] time: Res<Time>) {
    orbit.angle += time.delta_secs() * 10.0 / orbit.radius.powf(1.5);
    position.0 = orbit.centre + Vec2::new(orbit.angle.cos(), orbit.angle.sin()) * orbit.radius;
}

fn grow(colony: &mut Colony) {
    colony.people = colony.people.saturating_add(1);
}

fn orbit(radius: f32) -> Orbit {
    Orbit { centre: Vec2::ZERO, radius, angle: radius * 997.0 }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut world = World::new();
    let body = |name: &'static str, radius| (Name::new(name), orbit(radius));
    let colony = Colony { founder: "Ada".into(), people: 12 };
    let mars =
        (body("Mars", 15.0), colony).with_children([body("Phobos", 1.0), body("Deimos", 2.0)]);
    let earth = body("Earth", 10.0).with_child(body("Moon", 1.5));
    world
        .spawn_family((Name::new("Sun"), Position::default()).with_child(earth).with_child(mars))?;
    world.spawn_n(20_000, |rock| orbit(22.0 + rock as f32 / 2000.0))?;

    let mut schedule = Schedule::builder()
        .fixed_step(STEP, 5)
        .add_schema(|schema| schema.with(Type::<Colony>::component("colony")))
        .add(Phase::SIMULATION, (follow, circle, grow))
        .build(&mut world)?;
    Explorer::open(0)?.attach(&mut schedule);
    loop {
        schedule.run(&mut world, STEP);
        sleep(STEP);
    }
}
