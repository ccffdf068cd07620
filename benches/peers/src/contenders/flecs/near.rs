//! The rows about neighbours. With `ChildOf` each turret would have a table of its own, so a turret and its tank
//! keep each other's ids.

use flecs_ecs::prelude::*;

use super::queries::cached;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::near::battle::*;
use crate::near::swarm::{At, Drift, Holder, Size, Swarm};
use crate::near::{Index, rules};

#[derive(Component, Clone, Copy)]
struct Target(Option<Entity>);

#[derive(Component, Clone, Copy)]
struct Tank(Entity);

#[derive(Component, Clone, Copy)]
struct Carries(Option<Entity>);

fn enlist(world: &World, (a, b, c, d, e, f): Recruit, gun: Option<Gun>) {
    let mut one = world.entity_bulk(1);
    let unit = one
        .set(&[a])
        .set(&[b])
        .set(&[c])
        .set(&[d])
        .set(&[e])
        .set(&[f])
        .set(&[Target(None)])
        .set(&[Carries(None)])
        .build()[0];
    if let Some(gun) = gun {
        let turret = world.entity_bulk(1).set(&[gun]).set(&[Tank(unit)]).build()[0];
        world.entity_from_id(unit).set(Carries(Some(turret)));
    }
}

pub fn battle<I: Index<Member<Entity>>>(battle: &Battle, clock: &mut Clock) -> Checksum {
    let world = World::new();
    let units = cached::<(&Spot, &Serial, &mut Shove)>(&world);
    let seeking = cached::<(&Spot, &Serial, &mut Target)>(&world);
    let shots = cached::<(&mut Spot, &mut Bolt)>(&world);
    let following = cached::<(&Target, &mut Goal)>(&world);
    let thinking =
        cached::<(&mut Spot, &mut Mind, &mut Vigour, &Serial, &Goal, &Shove, &Target)>(&world);
    let turrets = cached::<(&mut Gun, &Tank)>(&world);
    let burning = cached::<(&mut Flame, &mut Vigour)>(&world);
    let living = cached::<(&Vigour, &Serial)>(&world);
    let (flame, view) = (world.component_id::<Flame>(), |id| world.entity_from_id(id));

    let seen = Front::<_, I>::new(battle).play(clock, |step, front| match step {
        Step::Locate => {
            units.each_entity(|it, (spot, serial, _)| front.locate(it.id(), spot, serial))
        }
        Step::Seek => {
            seeking.each(|(spot, serial, target)| front.seek(spot, serial, &mut target.0))
        }
        Step::Spread => {
            let mut sums = front.spread();
            units.each(|(_, _, shove)| *shove = sums.next().expect("each unit has one"));
        }
        Step::Fly => {
            shots.each_entity(|it, (spot, bolt)| front.fly(it.id(), spot, bolt));
            front.done.drain(..).for_each(|id| view(id).destruct());
        }
        Step::Follow => following.each(|(target, goal)| {
            let alive = target.0.filter(|id| world.is_alive(*id));
            follow(goal, alive.map(|id| view(id).cloned::<&Spot>()));
        }),
        Step::Think => thinking.each(|(spot, mind, vigour, serial, goal, shove, target)| {
            front.think((spot, mind, vigour), (serial, goal, shove), target.0);
        }),
        Step::Fire => {
            turrets.each(|(gun, tank)| {
                let (spot, goal) = view(tank.0).cloned::<(&Spot, &Goal)>();
                front.fire(gun, (&spot, &goal));
            });
            let (spots, bolts): (Vec<Spot>, Vec<Bolt>) = front.launched.drain(..).unzip();
            if !spots.is_empty() {
                world.entity_bulk(spots.len() as u32).set(&spots).set(&bolts).build();
            }
        }
        Step::Burn => {
            burning.each_entity(|it, (flame, vigour)| front.burn(it.id(), flame, vigour));
            front.done.drain(..).for_each(|id| _ = view(id).remove(flame));
        }
        Step::Hurt => {
            for (id, ignites) in front.hits.drain(..) {
                view(id).get::<&mut Vigour>(|vigour| vigour.0.0 -= rules::BLOW);
                if ignites {
                    view(id).set(Flame(rules::BURN_TICKS));
                }
            }
        }
        Step::Reap => {
            living.each_entity(|it, (vigour, serial)| front.reap(it.id(), vigour, serial));
            for id in front.done.drain(..) {
                view(id)
                    .cloned::<&Carries>()
                    .0
                    .into_iter()
                    .chain([id])
                    .for_each(|id| view(id).destruct());
            }
            front.recruits.drain(..).for_each(|(parts, gun)| enlist(&world, parts, gun));
        }
        Step::Camera => units.each(|(spot, serial, _)| front.watch(spot, serial)),
    });
    let mut checksum = Checksum::default();
    world.each::<(&Spot, Option<&Serial>, Option<&Vigour>)>(|(spot, serial, vigour)| {
        sum(&mut checksum, spot.0, serial.zip(vigour).map(|(serial, vigour)| (serial.0, vigour.0)));
    });
    checksum.then(seen)
}

pub struct Boids(
    Query<(&'static mut At, &'static mut Drift, &'static Size)>,
    #[expect(dead_code)] World,
);

impl Holder for Boids {
    fn new(swarm: &Swarm) -> Boids {
        let world = World::new();
        let (places, drifts, sizes): (Vec<At>, Vec<Drift>, Vec<Size>) =
            swarm.0.iter().copied().collect();
        world.entity_bulk(places.len() as u32).set(&places).set(&drifts).set(&sizes).build();
        Boids(cached(&world), world)
    }

    #[inline(always)]
    fn each(&mut self, mut each: impl FnMut(&mut At, &mut Drift, &Size)) {
        self.0.each(|(at, drift, size)| each(at, drift, size));
    }
}
