//! The rows about neighbours. hecs has no hierarchy, so a turret and its tank keep each other's ids.

use hecs::{Entity, World};

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::near::battle::*;
use crate::near::swarm::{At, Drift, Holder, Size, Swarm};
use crate::near::{Index, rules};

const ALIVE: &str = "it is alive";

struct Target(Option<Entity>);
struct Tank(Entity);
struct Carries(Option<Entity>);

fn run<I: Index<Member<Entity>>>(world: &mut World, step: Step, front: &mut Front<Entity, I>) {
    match step {
        Step::Locate => {
            let units = world.query_mut::<(Entity, &Spot, &Serial)>().into_iter();
            units.for_each(|(id, spot, serial)| front.locate(id, spot, serial));
        }
        Step::Seek => {
            let units = world.query_mut::<(&Spot, &Serial, &mut Target)>().into_iter();
            units.for_each(|(spot, serial, target)| front.seek(spot, serial, &mut target.0));
        }
        Step::Spread => {
            let units = world.query_mut::<&mut Shove>().into_iter();
            units.zip(front.spread()).for_each(|(shove, sum)| *shove = sum);
        }
        Step::Fly => {
            let shots = world.query_mut::<(Entity, &mut Spot, &mut Bolt)>().into_iter();
            shots.for_each(|(id, spot, bolt)| front.fly(id, spot, bolt));
            front.done.drain(..).for_each(|id| world.despawn(id).expect(ALIVE));
        }
        Step::Follow => {
            let spots = world.view::<&Spot>();
            world.query::<(&Target, &mut Goal)>().iter().for_each(|(target, goal)| {
                follow(goal, target.0.and_then(|id| spots.get(id).copied()));
            });
        }
        Step::Think => {
            type Own<'a> = (&'a mut Spot, &'a mut Mind, &'a mut Vigour);
            let units = world.query_mut::<(Own<'_>, (&Serial, &Goal, &Shove), &Target)>();
            units.into_iter().for_each(|(own, seen, target)| front.think(own, seen, target.0));
        }
        Step::Fire => {
            let tanks = world.view::<(&Spot, &Goal)>();
            world.query::<(&mut Gun, &Tank)>().iter().for_each(|(gun, tank)| {
                front.fire(gun, tanks.get(tank.0).expect(ALIVE));
            });
            drop(tanks);
            world.spawn_batch(front.launched.drain(..));
        }
        Step::Burn => {
            let units = world.query_mut::<(Entity, &mut Flame, &mut Vigour)>().into_iter();
            units.for_each(|(id, flame, vigour)| front.burn(id, flame, vigour));
            front.done.drain(..).for_each(|id| _ = world.remove_one::<Flame>(id));
        }
        Step::Hurt => {
            let mut units = world.view_mut::<&mut Vigour>();
            front.hits.iter().for_each(|hit| units.get_mut(hit.0).expect(ALIVE).0.0 -= rules::BLOW);
            for (id, _) in front.hits.drain(..).filter(|hit| hit.1) {
                world.insert_one(id, Flame(rules::BURN_TICKS)).expect(ALIVE);
            }
        }
        Step::Reap => {
            let units = world.query_mut::<(Entity, &Vigour, &Serial)>().into_iter();
            units.for_each(|(id, vigour, serial)| front.reap(id, vigour, serial));
            for id in front.done.drain(..) {
                let turret = world.query_one_mut::<&Carries>(id).expect(ALIVE).0;
                turret.into_iter().chain([id]).for_each(|id| world.despawn(id).expect(ALIVE));
            }
            for ((a, b, c, d, e, f), gun) in front.recruits.drain(..) {
                let unit = world.spawn((a, b, c, d, e, f, Target(None), Carries(None)));
                if let Some(turret) = gun.map(|gun| world.spawn((gun, Tank(unit)))) {
                    world.query_one_mut::<&mut Carries>(unit).expect(ALIVE).0 = Some(turret);
                }
            }
        }
        Step::Camera => {
            let units = world.query_mut::<(&Spot, &Serial)>().into_iter();
            units.for_each(|(spot, serial)| front.watch(spot, serial));
        }
    }
}

pub fn battle<I: Index<Member<Entity>>>(battle: &Battle, clock: &mut Clock) -> Checksum {
    let (mut world, mut checksum) = (World::new(), Checksum::default());
    let seen = Front::<_, I>::new(battle).play(clock, |step, front| run(&mut world, step, front));
    for (spot, unit) in world.query_mut::<(&Spot, Option<(&Serial, &Vigour)>)>() {
        sum(&mut checksum, spot.0, unit.map(|(serial, vigour)| (serial.0, vigour.0)));
    }
    checksum.then(seen)
}

impl Holder for World {
    fn new(swarm: &Swarm) -> World {
        let mut world = World::new();
        world.spawn_batch(swarm.0.iter().copied());
        world
    }

    #[inline(always)]
    fn each(&mut self, mut each: impl FnMut(&mut At, &mut Drift, &Size)) {
        let rows = self.query_mut::<(&mut At, &mut Drift, &Size)>().into_iter();
        rows.for_each(|(at, drift, size)| each(at, drift, size));
    }
}
