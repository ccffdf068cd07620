//! What the game is made of, and what one unit does. Lengths are in a unit's reach, and times in ticks.

use glam::{IVec2, Vec2};
use harrow_ecs::prelude::*;
use serde::{Deserialize, Serialize};

/// Friends that are nearer than this push each other away.
pub const REACH: f32 = 1.0;
pub const SIGHT: f32 = 5.0;
/// A shot hits all who are this near.
pub const BLAST: f32 = 0.2;
pub const BURN_TICKS: i32 = 40;
pub const BLOW: i32 = 10;
/// Half the size of what the camera sees, round the middle of the field.
pub const VIEW: Vec2 = Vec2::new(40.0, 22.5);
/// The armies stand in bands of this width, so a field of any size is as crowded and as fierce.
const BAND: f32 = 8.0;
const DENSITY: f32 = 3.6;
const SHOT_SPEED: f32 = 0.085;

#[derive(Component, Lanes, Place, Clone, Copy, Serialize, Deserialize)]
pub struct Position(pub Vec2);

/// No two units ever have the same. Red ones are even.
#[derive(Component, Lanes, Clone, Copy, Serialize, Deserialize)]
pub struct Number(pub u32);

#[derive(Lanes, Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Kind {
    Footman,
    Archer,
    /// It rams, and carries a turret that shoots.
    Tank,
}

#[derive(Lanes, Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Mood {
    March,
    Chase,
    Attack,
    Flee,
}

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split, requires(Target, Aim, Push))]
pub struct Unit {
    pub kind: Kind,
    pub mood: Mood,
    pub cooldown: i32,
}

#[derive(Component, Lanes, Clone, Copy, Serialize, Deserialize)]
pub struct Health(pub i32);

/// The sum of the shoves of its friends. It is in integers, so that any other library can add in its own order.
#[derive(Component, Lanes, Clone, Copy, Default)]
pub struct Push(pub IVec2);

#[derive(Component, Lanes, Clone, Copy, Default)]
pub struct Target(pub Option<Entity>);

/// Where its target is, if it has one.
#[derive(Component, Lanes, Clone, Copy, Default)]
#[harrow(split)]
pub struct Aim {
    pub at: Vec2,
    pub is_set: bool,
}

/// The ticks that it still burns for.
#[derive(Component, Lanes, Clone, Copy, Serialize, Deserialize)]
pub struct Burning(pub i32);

/// A tank's child.
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Turret {
    pub cooldown: i32,
    pub is_red: bool,
}

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
pub struct Shot {
    pub velocity: Vec2,
    pub life: i32,
    pub ignites: bool,
}

/// A unit that the camera sees.
#[derive(Lanes, Clone, Copy, Default)]
pub struct Sprite {
    pub position: Vec2,
    pub number: u32,
}

#[derive(Clone, Copy)]
pub struct Field {
    pub seed: u64,
    pub units: u32,
}

impl Field {
    /// The unit with this number, somewhere in a band of its own side.
    pub fn recruit(self, number: u32) -> (Position, Unit, Health, Option<Turret>) {
        let [across, along, sort, wear] =
            Stream::new(self.seed, 0, 0).of(u64::from(number)).uniform4(0);
        let area = self.units as f32 / DENSITY;
        let pairs = ((area * 16.0 / 9.0).sqrt() / (2.0 * BAND)).round().max(1.0);
        let (place, y) = (across * pairs, (along - 0.5) * area / (2.0 * BAND * pairs));
        let band = place.floor() + place + (number % 2) as f32 - pairs;
        let zigzag = ((y / 24.0).rem_euclid(1.0) - 0.5).abs() - 0.25;
        let kind = match sort {
            ..0.45 => Kind::Footman,
            ..0.92 => Kind::Archer,
            _ => Kind::Tank,
        };
        let (cooldown, is_red) = ((number / 2 % 48) as i32, number.is_multiple_of(2));
        let position = Position(Vec2::new((band + 1.5 * zigzag) * BAND, y));
        let health = Health((full_health(kind) as f32 * (0.3 + 0.7 * wear)) as i32);
        let turret = (kind == Kind::Tank).then_some(Turret { cooldown, is_red });
        (position, Unit { kind, mood: Mood::March, cooldown }, health, turret)
    }

    /// The number of the unit that comes when this one falls. It is on the same side.
    pub fn successor(self, number: u32) -> u32 {
        number.wrapping_add(self.units.next_multiple_of(2))
    }
}

#[helper]
fn full_health(kind: Kind) -> i32 {
    match kind {
        Kind::Footman => 160,
        Kind::Archer => 80,
        Kind::Tank => 400,
    }
}

/// Whether it is this unit's turn to look for an enemy, as it is every eighth tick.
#[helper]
pub fn looks(number: u32, #[uniform] tick: u32) -> bool {
    (number / 2 + tick) & 7 == 0
}

/// How hard a unit shoves a friend that is this far off. It is shoved back as hard.
#[helper]
pub fn shove(to: Vec2) -> IVec2 {
    (to * ((REACH * REACH - to.length_squared()) * 1024.0)).as_ivec2()
}

/// One tick of a unit's mind. It gives its step, and whether it strikes or shoots.
#[helper]
pub fn decide(
    unit: &mut Unit,
    health: &mut Health,
    at: Vec2,
    aim: Aim,
    push: IVec2,
) -> (Vec2, bool) {
    let (speed, range, reload): (f32, f32, i32) = match unit.kind {
        Kind::Footman => (0.05, 0.6, 20),
        Kind::Archer => (0.04, 4.0, 48),
        Kind::Tank => (0.03, 0.8, 30),
    };
    let (to, full) = (if aim.is_set { aim.at - at } else { -at }, full_health(unit.kind));
    let distance = to.length();
    unit.mood = match unit.mood {
        Mood::Flee if health.0 < full / 4 => Mood::Flee,
        _ if health.0 < full / 8 => Mood::Flee,
        _ if !aim.is_set => Mood::March,
        _ if distance > range => Mood::Chase,
        _ => Mood::Attack,
    };
    let pace = match unit.mood {
        Mood::March | Mood::Chase => speed,
        Mood::Attack => 0.0,
        Mood::Flee => -speed,
    };
    if unit.mood == Mood::Flee && unit.cooldown == 0 {
        (health.0, unit.cooldown) = (health.0 + 1, 8);
    }
    let strikes = unit.mood == Mood::Attack && unit.cooldown == 0;
    unit.cooldown = if strikes { reload } else { (unit.cooldown - 1).max(0) };
    (to * (pace / distance.max(0.01)) + push.as_vec2() * 0.0001, strikes)
}

/// One tick of a turret. It gives whether it fires.
#[helper]
pub fn reload(turret: &mut Turret, has_target: bool) -> bool {
    let fires = has_target && turret.cooldown == 0;
    turret.cooldown = if fires { 36 } else { (turret.cooldown - 1).max(0) };
    fires
}

pub fn shot(from: Vec2, to: Vec2, ignites: bool) -> (Position, Shot) {
    let velocity = (to - from).normalize_or_zero() * SHOT_SPEED;
    (Position(from), Shot { velocity, life: 60, ignites })
}
