//! The rules. Units follow their player's banner, and are wounded in any cell that holds an enemy.

use harrow_ecs::prelude::*;
use harrow_ecs::query::Item;
use serde::{Deserialize, Serialize};

use super::input::Inputs;
use super::unit::{CELLS, EDGE, Health, ONE, Position, Post, Velocity, enlist};

const BANNER_SPEED: i32 = ONE / 8;
const UNIT_SPEED: i32 = ONE / 6;
/// Banners stay between these coordinates, so that the armies keep meeting.
const MIDDLE: [i32; 2] = [10 * ONE, 22 * ONE];

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Army {
    pub banner: [i32; 2],
    /// The units that it started with. Recruits only replace the fallen.
    pub full_strength: u64,
    pub recruited: u64,
    pub fallen: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Armies(pub [Army; 2]);

/// An event: this player has lost a unit.
#[derive(Clone)]
pub struct Fallen(u8);

/// The units of each player in each cell. Every tick counts them anew before it reads them.
pub struct Crowds(Vec<[u32; 2]>);

impl Crowds {
    pub fn new() -> Crowds {
        Crowds(vec![[0; 2]; (CELLS * CELLS) as usize])
    }
}

/// Moves the banners, and recruits. A wrong guess at an input so spawns units that never were.
pub fn command(
    inputs: Res<Inputs>,
    mut armies: ResMut<Armies>,
    random: Stream,
    mut commands: Commands,
) {
    for (player, (army, input)) in armies.0.iter_mut().zip(inputs.0).enumerate() {
        for (coordinate, push) in army.banner.iter_mut().zip(input.stick) {
            *coordinate = (*coordinate + push * BANNER_SPEED).clamp(MIDDLE[0], MIDDLE[1]);
        }
        if input.recruit {
            let missing: u64 = army.fallen - army.recruited;
            for _ in 0..missing.min(1 + army.full_strength / 100) {
                let number: u64 = 2 * army.recruited + player as u64;
                commands.spawn(enlist(player, army.banner, random.of(number)));
                army.recruited += 1;
            }
        }
    }
}

pub type Follower = (&'static Position, &'static Post, &'static mut Velocity);

pub fn steer((position, post, mut velocity): Item<'_, Follower>, armies: Res<Armies>) {
    let banner: [i32; 2] = armies.0[usize::from(post.player)].banner;
    let turn = |speed: i32, at: i32, axis: usize| -> i32 {
        let wanted: i32 = (banner[axis] + post.offset[axis] - at) / 8;
        speed + (wanted.clamp(-UNIT_SPEED, UNIT_SPEED) - speed) / 4
    };
    *velocity = Velocity { x: turn(velocity.x, position.x, 0), y: turn(velocity.y, position.y, 1) };
}

#[kernel]
pub fn march(position: &mut Position, velocity: &Velocity) {
    position.x = (position.x + velocity.x).max(0).min(EDGE);
    position.y = (position.y + velocity.y).max(0).min(EDGE);
}

pub fn muster(units: Query<(&Position, &Post)>, mut crowds: ResMut<Crowds>) {
    crowds.0.fill([0; 2]);
    for (position, post) in units.iter() {
        crowds.0[position.cell()][usize::from(post.player)] += 1;
    }
}

pub type Fighter = (Entity, &'static Position, &'static Post, &'static mut Health);
pub type Fighting<'a> = (Res<'a, Crowds>, Commands<'a>, EventWriter<'a, Fallen>);

/// The blows of a cell's enemies are shared among its friends.
pub fn fight(
    (entity, position, post, mut health): Item<'_, Fighter>,
    (crowds, mut commands, mut fallen): Fighting<'_>,
) {
    let (crowd, own): ([u32; 2], usize) = (crowds.0[position.cell()], post.player.into());
    health.0 -= crowd[1 - own].div_ceil(crowd[own]) as i32;
    if health.0 <= 0 {
        commands.despawn(entity);
        fallen.send(Fallen(post.player));
    }
}

pub fn tally(fallen: EventReader<Fallen>, mut armies: ResMut<Armies>) {
    for Fallen(player) in fallen {
        armies.0[usize::from(*player)].fallen += 1;
    }
}
