//! The five-body problem of the Computer Language Benchmarks Game, whose initial conditions these
//! are: the Sun and the four giant planets, as entities and kernels in `f64`.
//!
//! ```sh
//! cargo run --release --example nbody -- --steps 1000
//! ```

#![forbid(unsafe_code)]

use std::f64::consts::PI;
use std::process::ExitCode;

use clap::Parser;
use glam::DVec3;
use harrow_ecs::Error;
use harrow_ecs::kernels::Sum;

use harrow_ecs::prelude::*;

/// Lengths are in astronomical units and times in years, so that the constant of gravity is 1.
const SOLAR_MASS: f64 = 4.0 * PI * PI;
const DAYS_PER_YEAR: f64 = 365.24;
const DT: f64 = 0.01;

/// Jupiter, Saturn, Uranus and Neptune: position, velocity for a day, and mass in suns.
#[allow(clippy::excessive_precision)]
const PLANETS: [([f64; 3], [f64; 3], f64); 4] = [
    (
        [4.84143144246472082945e+00, -1.16032004402742839362e+00, -1.03622044471123109494e-01],
        [1.66007664274403694959e-03, 7.69901118419740425025e-03, -6.90460016972063023554e-05],
        9.54791938424326609124e-04,
    ),
    (
        [8.34336671824457987790e+00, 4.12479856412430479374e+00, -4.03523417114321381099e-01],
        [-2.76742510726862411081e-03, 4.99852801234917238946e-03, 2.30417297573763929463e-05],
        2.85885980666130812119e-04,
    ),
    (
        [1.28943695621391310164e+01, -1.51111514016986312525e+01, -2.23307578892655734386e-01],
        [2.96460137564761618652e-03, 2.37847173959480950187e-03, -2.96589568540237556131e-05],
        4.36624404335156298062e-05,
    ),
    (
        [1.53796971148509165498e+01, -2.59193146099879641146e+01, 1.79258772950371181757e-01],
        [2.68067772490389322511e-03, 1.62824170038242295431e-03, -9.51592254519715870971e-05],
        5.15138902046611451304e-05,
    ),
];

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Position(DVec3);

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Velocity(DVec3);

#[derive(Component, Lanes, Clone, Copy)]
struct Mass(f64);

/// A body as the others feel it.
struct Source {
    entity: Entity,
    position: DVec3,
    mass: f64,
}

#[kernel]
fn attract(
    entity: Entity,
    position: &Position,
    velocity: &mut Velocity,
    #[uniform] sources: &[Source],
) {
    for source in sources {
        let offset = source.position - position.0;
        let squared = offset.length_squared();
        if entity != source.entity {
            velocity.0 += offset * (source.mass * DT / (squared * squared.sqrt()));
        }
    }
}

#[kernel]
fn drift(position: &mut Position, velocity: &Velocity) {
    position.0 += velocity.0 * DT;
}

#[kernel]
fn add_momentum(velocity: &Velocity, mass: &Mass, #[reduce] total: &mut Sum<DVec3>) {
    total.add(velocity.0 * mass.0);
}

#[kernel]
fn add_energy(
    entity: Entity,
    position: &Position,
    velocity: &Velocity,
    mass: &Mass,
    #[uniform] sources: &[Source],
    #[reduce] total: &mut Sum<f64>,
) {
    total.add(0.5 * mass.0 * velocity.0.length_squared());
    for source in sources {
        // Each pair is met from both ends.
        if entity != source.entity {
            total.add(-0.5 * source.mass * mass.0 / position.0.distance(source.position));
        }
    }
}

fn find_sources(world: &World, sources: &mut Vec<Source>) {
    sources.clear();
    for (entity, position, mass) in world.query_ref::<(Entity, &Position, &Mass)>() {
        sources.push(Source { entity, position: position.0, mass: mass.0 });
    }
}

fn energy(world: &World, sources: &[Source]) -> f64 {
    let mut total: Sum<f64> = Sum::new();
    world.run_ref(add_energy(sources, &mut total));
    total.value()
}

/// The energy before and after.
fn simulate(config: Config, steps: u64) -> Result<[f64; 2], Error> {
    let mut world: World = World::with_config(config)?;
    for (position, velocity, mass) in PLANETS {
        world.spawn((
            Position(position.into()),
            Velocity(DVec3::from(velocity) * DAYS_PER_YEAR),
            Mass(mass * SOLAR_MASS),
        ));
    }
    // The Sun moves so that the whole system stays put.
    let mut momentum: Sum<DVec3> = Sum::new();
    world.run_ref(add_momentum(&mut momentum));
    world.spawn((
        Position(DVec3::ZERO),
        Velocity(-momentum.value() / SOLAR_MASS),
        Mass(SOLAR_MASS),
    ));

    let mut sources: Vec<Source> = Vec::new();
    find_sources(&world, &mut sources);
    let before: f64 = energy(&world, &sources);
    for _ in 0..steps {
        world.run(attract(&sources));
        world.run(drift());
        find_sources(&world, &mut sources);
    }
    Ok([before, energy(&world, &sources)])
}

/// Simulates the outer solar system, and prints its energy before and after.
#[derive(Parser)]
#[command(name = "nbody")]
struct Flags {
    /// The number of steps, at 100 to a year
    #[arg(long, default_value_t = 1000)]
    steps: u64,
}

fn main() -> ExitCode {
    match simulate(Config::new(), Flags::parse().steps) {
        Ok([before, after]) => {
            println!("{before:.9}\n{after:.9}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn every_level_gives_the_published_energies_with_the_same_bits() {
    let at = |level| simulate(Config::new().level(level), 1000).unwrap();
    let scalar = at(harrow_ecs::kernels::Level::Scalar);
    assert_eq!(scalar.map(|energy| format!("{energy:.9}")), ["-0.169075164", "-0.169087605"]);
    for cpu in harrow_ecs::kernels::Cpu::all() {
        assert_eq!(at(cpu.level()), scalar, "{cpu:?}");
    }
}
