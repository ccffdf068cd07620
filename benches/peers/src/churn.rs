//! The scene of `churn`: a script of frames in which units come, go, catch fire and are put out.
//!
//! After the script's edits a frame runs three queries. Every unit moves, the burning ones lose health,
//! and those whose health has changed get a new tint. A tint follows from the health alone, so a
//! contender that reports too many changes only loses time.

use fastrand::Rng;
use glam::Vec3;

use crate::clock::Clock;
use crate::components::{Health, Heat, Position, Tint, Velocity};
use crate::scenes::{SEED, Scene, point};

/// A new unit is black, so a contender that misses it ends with another checksum.
pub type Unit = (Position, Velocity, Health, Tint);

const FIRE: Heat = Heat(12.0);

/// The edits that the script makes, each through the contender's direct call.
pub trait Army {
    type Id: Copy;
    fn spawn(&mut self, unit: &Unit) -> Self::Id;
    fn despawn(&mut self, id: Self::Id);
    fn ignite(&mut self, id: Self::Id, heat: Heat);
    fn quench(&mut self, id: Self::Id);
}

/// The script knows a unit by its place in a list of ids. A new unit takes the place of a dead one.
struct Frame {
    dead: Vec<usize>,
    born: Vec<Unit>,
    ignited: Vec<usize>,
    quenched: Vec<usize>,
}

/// One unit in twenty burns. In each frame a random hundredth die, as many are born, and as many catch
/// fire or are put out.
pub struct Churn {
    units: Vec<Unit>,
    burning: Vec<usize>,
    frames: Vec<Frame>,
}

impl Churn {
    pub fn new(count: usize) -> Churn {
        let mut random = Rng::with_seed(SEED);
        let units = (0..count).map(|_| unit(&mut random)).collect();
        let mut places: Vec<usize> = (0..count).collect();
        random.shuffle(&mut places);
        let burning = places[..count / 20].to_vec();
        let mut burns = vec![false; count];
        burning.iter().for_each(|&place| burns[place] = true);

        let frame = |_| {
            random.shuffle(&mut places);
            let (dead, living) = places.split_at(count / 100);
            let pick = |on_fire: bool| -> Vec<usize> {
                let alike = living.iter().copied().filter(|&place| burns[place] == on_fire);
                alike.take(count / 200).collect()
            };
            let (ignited, quenched) = (pick(false), pick(true));
            dead.iter().chain(&quenched).for_each(|&place| burns[place] = false);
            ignited.iter().for_each(|&place| burns[place] = true);
            let born = dead.iter().map(|_| unit(&mut random)).collect();
            Frame { dead: dead.to_vec(), born, ignited, quenched }
        };
        Churn { units, burning, frames: (0..Clock::new(count).ticks()).map(frame).collect() }
    }

    /// Fills `army`, and times frames of the script's edits followed by `queries`.
    pub fn play<A: Army>(&self, army: &mut A, clock: &mut Clock, mut queries: impl FnMut(&mut A)) {
        let mut ids: Vec<A::Id> = self.units.iter().map(|unit| army.spawn(unit)).collect();
        self.burning.iter().for_each(|&place| army.ignite(ids[place], FIRE));
        clock.repeat(|tick| {
            let frame = &self.frames[tick as usize];
            for &place in &frame.dead {
                army.despawn(ids[place]);
            }
            for (&place, unit) in frame.dead.iter().zip(&frame.born) {
                ids[place] = army.spawn(unit);
            }
            for &place in &frame.ignited {
                army.ignite(ids[place], FIRE);
            }
            for &place in &frame.quenched {
                army.quench(ids[place]);
            }
            queries(army);
        });
    }
}

fn unit(random: &mut Rng) -> Unit {
    let health = Health(20.0 + 80.0 * random.f32());
    (Position(point(random, 100.0)), Velocity(point(random, 5.0)), health, Tint(Vec3::ZERO))
}

impl Scene for Churn {
    fn entities(&self) -> usize {
        self.units.len()
    }
}
