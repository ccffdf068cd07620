//! The scene of `battle`, and all of the peers' game but their queries and their changes to the world.
//!
//! They need no tags for the sides, and they make each system's structural changes from lists, straight after it.

use std::time::Instant;

use bevy_ecs::component::Component as Bevy;
use flecs_ecs::macros::Component as Flecs;
use glam::{IVec2, Vec2, Vec3};

use super::Index;
use super::rules::{self, Aim, Field, Health, Kind, Shot, Sprite, Turret, Unit};
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::scenes::{SEED, Scene};

/// By then the armies have met, and the first shots have landed.
pub const WARM_UP_TICKS: u32 = 64;

pub struct Battle(pub Field);

impl Battle {
    pub fn new(units: u32) -> Battle {
        Battle(Field { seed: SEED, units })
    }
}

impl Scene for Battle {
    fn entities(&self) -> usize {
        self.0.units as usize
    }
}

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Spot(pub Vec2);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Serial(pub u32);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Mind(pub Unit);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Vigour(pub Health);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Shove(pub IVec2);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Goal(pub Aim);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Flame(pub i32);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Gun(pub Turret);

/// A shot, and whether it is a red one.
#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Bolt(pub Shot, pub bool);

pub type Recruit = (Spot, Serial, Mind, Vigour, Shove, Goal);

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Locate,
    Seek,
    Spread,
    Fly,
    Follow,
    Think,
    Fire,
    Burn,
    Hurt,
    Reap,
    Camera,
}

const STEPS: [Step; 11] = {
    use Step::*;
    [Locate, Seek, Spread, Fly, Follow, Think, Fire, Burn, Hurt, Reap, Camera]
};

/// What an index holds of a unit.
#[derive(Clone, Copy)]
pub struct Member<Id> {
    id: Id,
    number: u32,
    /// Its place in the query of `Locate`.
    row: u32,
}

/// The resources of the game.
pub struct Front<Id, I> {
    field: Field,
    tick: u32,
    /// Red, and then blue.
    armies: [I; 2],
    members: [Vec<(Vec2, Member<Id>)>; 2],
    room: Vec<u32>,
    pushes: Vec<IVec2>,
    /// Each with whether it ignites.
    pub hits: Vec<(Id, bool)>,
    pub launched: Vec<(Spot, Bolt)>,
    /// The entities that a system is done with.
    pub done: Vec<Id>,
    pub recruits: Vec<(Recruit, Option<Gun>)>,
    sprites: Vec<Sprite>,
}

impl<Id: Copy, I: Index<Member<Id>>> Front<Id, I> {
    /// It has both armies as recruits, for a first `Reap`.
    pub fn new(Battle(field): &Battle) -> Self {
        let mut front = Front {
            field: *field,
            tick: 0,
            armies: [I::new(rules::REACH), I::new(rules::REACH)],
            members: Default::default(),
            room: Vec::new(),
            pushes: Vec::new(),
            hits: Vec::new(),
            launched: Vec::new(),
            done: Vec::new(),
            recruits: Vec::new(),
            sprites: Vec::new(),
        };
        (0..field.units).for_each(|number| front.enlist(number));
        front
    }

    /// Times the game, and each of its systems. It gives what the camera sees at the end.
    pub fn play(mut self, clock: &mut Clock, mut run: impl FnMut(Step, &mut Self)) -> Checksum {
        run(Step::Reap, &mut self);
        let mut laps = STEPS.map(|step| (format!("{step:?}").to_lowercase(), Default::default()));
        let mut tick = |is_timed: bool| {
            self.tick += 1;
            self.sprites.clear();
            self.members.iter_mut().for_each(Vec::clear);
            for (step, (_, lap)) in STEPS.into_iter().zip(&mut laps) {
                let start = Instant::now();
                run(step, &mut self);
                if let Step::Locate = step {
                    self.armies
                        .iter_mut()
                        .zip(&self.members)
                        .for_each(|(army, all)| army.build(all));
                }
                *lap += start.elapsed() * u32::from(is_timed);
            }
        };
        (0..WARM_UP_TICKS).for_each(|_| tick(false));
        clock.repeat(|_| tick(true));
        clock.note_systems(laps);
        sum_sprites(&self.sprites)
    }

    fn enlist(&mut self, number: u32) {
        let (position, unit, health, turret) = self.field.recruit(number);
        let (spot, shove) = (Spot(position.0), Shove(IVec2::ZERO));
        let parts = (spot, Serial(number), Mind(unit), Vigour(health), shove, Goal(Aim::default()));
        self.recruits.push((parts, turret.map(Gun)));
    }

    #[inline(always)]
    pub fn locate(&mut self, id: Id, spot: &Spot, &Serial(number): &Serial) {
        let row = (self.members[0].len() + self.members[1].len()) as u32;
        self.members[number as usize % 2].push((spot.0, Member { id, number, row }));
    }

    #[inline(always)]
    pub fn seek(&self, spot: &Spot, &Serial(number): &Serial, target: &mut Option<Id>) {
        if rules::looks(number, self.tick) {
            let enemies = &self.armies[!number as usize % 2];
            *target = enemies.nearest(spot.0, rules::SIGHT, |it| it.number).map(|it| it.id);
        }
    }

    /// The push of each unit, in the order of `Locate`. They are worked out in the order of the index.
    pub fn spread(&mut self) -> impl Iterator<Item = Shove> {
        self.pushes.resize(self.members[0].len() + self.members[1].len(), IVec2::ZERO);
        for army in &self.armies {
            army.each(|at, member| {
                let mut sum = IVec2::ZERO;
                army.within(at, rules::REACH, &mut self.room, |other, _| {
                    sum -= rules::shove(other - at)
                });
                self.pushes[member.row as usize] = sum;
            });
        }
        self.pushes.iter().copied().map(Shove)
    }

    #[inline(always)]
    pub fn fly(&mut self, id: Id, spot: &mut Spot, Bolt(shot, is_red): &mut Bolt) {
        spot.0 += shot.velocity;
        shot.life -= 1;
        self.armies[usize::from(*is_red)].within(
            spot.0,
            rules::BLAST,
            &mut self.room,
            |_, enemy| {
                self.hits.push((enemy.id, shot.ignites));
                shot.life = 0;
            },
        );
        if shot.life == 0 {
            self.done.push(id);
        }
    }

    fn launch(&mut self, from: Vec2, to: Vec2, ignites: bool, is_red: bool) {
        let (position, shot) = rules::shot(from, to, ignites);
        self.launched.push((Spot(position.0), Bolt(shot, is_red)));
    }

    #[inline(always)]
    pub fn think(
        &mut self,
        (spot, Mind(unit), Vigour(health)): (&mut Spot, &mut Mind, &mut Vigour),
        (serial, Goal(aim), shove): (&Serial, &Goal, &Shove),
        target: Option<Id>,
    ) {
        let (step, strikes) = rules::decide(unit, health, spot.0, *aim, shove.0);
        spot.0 += step;
        if strikes && unit.kind == Kind::Archer {
            self.launch(spot.0, aim.at, false, serial.0 & 1 == 0);
        } else if strikes && let Some(unit) = target {
            self.hits.push((unit, false));
        }
    }

    #[inline(always)]
    pub fn fire(&mut self, Gun(turret): &mut Gun, (spot, Goal(aim)): (&Spot, &Goal)) {
        if rules::reload(turret, aim.is_set) {
            self.launch(spot.0, aim.at, true, turret.is_red);
        }
    }

    #[inline(always)]
    pub fn burn(&mut self, id: Id, flame: &mut Flame, Vigour(health): &mut Vigour) {
        (health.0, flame.0) = (health.0 - 1, flame.0 - 1);
        if flame.0 == 0 {
            self.done.push(id);
        }
    }

    #[inline(always)]
    pub fn reap(&mut self, id: Id, Vigour(health): &Vigour, serial: &Serial) {
        if health.0 <= 0 {
            self.done.push(id);
            self.enlist(self.field.successor(serial.0));
        }
    }

    #[inline(always)]
    pub fn watch(&mut self, spot: &Spot, serial: &Serial) {
        if spot.0.abs().cmple(rules::VIEW).all() {
            self.sprites.push(Sprite { position: spot.0, number: serial.0 });
        }
    }
}

/// What a unit's target gives it.
#[inline(always)]
pub fn follow(Goal(aim): &mut Goal, target: Option<Spot>) {
    *aim = target.map_or(Aim { is_set: false, ..*aim }, |spot| Aim { at: spot.0, is_set: true });
}

/// Adds a unit, or a shot.
pub fn sum(checksum: &mut Checksum, at: Vec2, unit: Option<(u32, Health)>) {
    let (number, health) = unit.map_or((0.5, 0.0), |it| (it.0 as f32, it.1.0 as f32));
    checksum.add_value(at.extend(number), health);
}

pub fn sum_sprites(sprites: &[Sprite]) -> Checksum {
    let mut checksum = Checksum::default();
    sprites
        .iter()
        .for_each(|it| checksum.add_body(it.position.extend(it.number as f32), Vec3::ZERO));
    checksum
}
