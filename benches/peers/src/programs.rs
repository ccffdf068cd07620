//! The workloads that branch and loop. The body of each is written once, as a macro's text, which the peers
//! compile as a plain function and Harrow as a kernel.

use bevy_ecs::component::Component as Bevy;
use fastrand::Rng;
use flecs_ecs::macros::Component as Flecs;
use glam::Vec2;
use harrow_ecs::Component as Harrow;
use harrow_ecs::kernels::Lanes;

use crate::checksum::Checksum;
use crate::fountain::DT;
use crate::scenes::{SEED, Scene, point};

/// A pass over entities of one component.
pub trait Program: Scene {
    type Row: Copy + Send + Sync + 'static;

    fn rows(&self) -> &[Self::Row];
    fn step(&self, row: &mut Self::Row);
    fn sum(row: &Self::Row, checksum: &mut Checksum);
}

/// A component that all contenders have whole, and its split twin for Harrow.
macro_rules! layouts {
    ($whole:ident, $split:ident { $($field:ident: $ty:ty,)* }) => {
        #[derive(Harrow, Lanes, Bevy, Flecs, Clone, Copy)]
        pub struct $whole {
            $(pub $field: $ty,)*
        }

        #[derive(Harrow, Lanes, Clone, Copy)]
        #[harrow(split)]
        pub struct $split {
            $(pub $field: $ty,)*
        }

        impl From<$whole> for $split {
            fn from($whole { $($field),* }: $whole) -> Self {
                Self { $($field),* }
            }
        }

        impl From<$split> for $whole {
            fn from($split { $($field),* }: $split) -> Self {
                Self { $($field),* }
            }
        }
    };
}

#[derive(Lanes, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Mood {
    Rest,
    Chase,
    Circle,
    Flee,
}

layouts! {
    Unit, SplitUnit {
        position: Vec2,
        velocity: Vec2,
        energy: f32,
        mood: Mood,
    }
}

/// Declares `fn $name(unit: &mut Unit, goal: Vec2)`, with the attributes of the function and of its goal.
macro_rules! think {
    ($(#[$outer:meta])* $name:ident($unit:ty; $(#[$uniform:ident])?)) => {
        $(#[$outer])*
        fn $name(unit: &mut $unit, $(#[$uniform])? goal: Vec2) {
            let to = goal - unit.position;
            match unit.mood {
                Mood::Rest => {
                    let speed = unit.velocity.length();
                    unit.velocity *= 1.0 - (0.5 + speed * 0.1) * DT;
                    unit.energy += (4.0 - speed * 0.25) * DT;
                    if unit.energy > 100.0 {
                        unit.mood = Mood::Chase;
                    }
                }
                Mood::Chase => {
                    let distance = to.length();
                    let wanted = to * (9.0 / (distance + 1.0));
                    unit.velocity += (wanted - unit.velocity) * (2.0 * DT);
                    unit.energy -= DT;
                    if distance < 10.0 {
                        unit.mood = Mood::Circle;
                    }
                }
                Mood::Circle => {
                    let distance = to.length();
                    let wanted = (to.perp() * 6.0 + to * (distance * 0.01 - 0.1)) * (1.0 / (distance + 1.0));
                    unit.velocity += (wanted - unit.velocity) * (3.0 * DT);
                    unit.energy -= 3.0 * DT;
                    if unit.energy < 1.0 {
                        unit.mood = Mood::Flee;
                    }
                }
                Mood::Flee => {
                    let distance = to.length();
                    let haste = 5.0 + unit.energy.abs().sqrt();
                    unit.velocity -= (to * (haste / (distance + 1.0)) + unit.velocity) * (4.0 * DT);
                    if distance > 135.0 {
                        unit.mood = Mood::Rest;
                    }
                }
            }
            unit.position += unit.velocity * DT;
        }
    };
}
pub(crate) use think;

think!(#[inline(always)] think_one(Unit;));

pub const GOAL: Vec2 = Vec2::new(3.0, -2.0);

/// Units in four moods, which few of them change in a race.
pub struct Units(Vec<Unit>);

impl Units {
    pub fn mixed(count: usize) -> Units {
        let mut random = Rng::with_seed(SEED);
        let mut unit = |_| Unit {
            position: point(&mut random, 100.0).truncate(),
            velocity: point(&mut random, 5.0).truncate(),
            energy: 1.0 + random.f32() * 99.0,
            mood: [Mood::Rest, Mood::Chase, Mood::Circle, Mood::Flee][random.usize(..4)],
        };
        Units((0..count).map(&mut unit).collect())
    }

    pub fn sorted(count: usize) -> Units {
        let mut units = Units::mixed(count);
        units.0.sort_by_key(|unit| unit.mood);
        units
    }
}

impl Scene for Units {
    fn entities(&self) -> usize {
        self.0.len()
    }
}

impl Program for Units {
    type Row = Unit;

    fn rows(&self) -> &[Unit] {
        &self.0
    }

    #[inline(always)]
    fn step(&self, unit: &mut Unit) {
        think_one(unit, GOAL);
    }

    fn sum(unit: &Unit, checksum: &mut Checksum) {
        checksum.add_body(
            unit.position.extend(unit.energy),
            unit.velocity.extend(unit.mood as u32 as f32),
        );
    }
}

layouts! {
    Scout, SplitScout {
        position: Vec2,
        first_link: u32,
        links: u32,
        nearest: u32,
        is_searching: bool,
    }
}

/// Declares `fn $name(scout: &mut Scout, links: &[u32], places: &[Vec2])`, as `think` does.
macro_rules! search {
    ($(#[$outer:meta])* $name:ident($scout:ty; $(#[$uniform:ident])?)) => {
        $(#[$outer])*
        fn $name(scout: &mut $scout, $(#[$uniform])? links: &[u32], $(#[$uniform])? places: &[Vec2]) {
            if scout.is_searching {
                let (first, mut least) = (scout.first_link, f32::MAX);
                for link in first..first + scout.links {
                    let place = links[link as usize];
                    let distance = places[place as usize].distance_squared(scout.position);
                    if distance < least {
                        least = distance;
                        scout.nearest = place;
                    }
                }
            }
        }
    };
}
pub(crate) use search;

search!(#[inline(always)] search_one(Scout;));

/// One scout in eight looks for the nearest of 1 to 32 places.
pub struct Scouts {
    scouts: Vec<Scout>,
    pub links: Vec<u32>,
    pub places: Vec<Vec2>,
}

impl Scouts {
    pub fn new(count: usize) -> Scouts {
        const TABLE: u32 = 10_000;
        let mut random = Rng::with_seed(SEED);
        let mut scout = |_| Scout {
            position: point(&mut random, 100.0).truncate(),
            first_link: random.u32(..TABLE - 32),
            links: random.u32(1..=32),
            nearest: 0,
            is_searching: random.u8(..8) == 0,
        };
        let scouts = (0..count).map(&mut scout).collect();
        let links = (0..TABLE).map(|_| random.u32(..TABLE)).collect();
        Scouts {
            scouts,
            links,
            places: (0..TABLE).map(|_| point(&mut random, 100.0).truncate()).collect(),
        }
    }
}

impl Scene for Scouts {
    fn entities(&self) -> usize {
        self.scouts.len()
    }
}

impl Program for Scouts {
    type Row = Scout;

    fn rows(&self) -> &[Scout] {
        &self.scouts
    }

    #[inline(always)]
    fn step(&self, scout: &mut Scout) {
        search_one(scout, &self.links, &self.places);
    }

    fn sum(scout: &Scout, checksum: &mut Checksum) {
        checksum.add_value(scout.position.extend(0.0), scout.nearest as f32);
    }
}
