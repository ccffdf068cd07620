//! The rows about neighbours, with kept queries straight on the world.

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemState;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::near::battle::*;
use crate::near::swarm::{At, Drift, Holder, Size, Swarm};
use crate::near::{Index, rules};

const ALIVE: &str = "it is alive";
const VALID: &str = "the queries don't conflict";

#[derive(Component)]
struct Target(Option<Entity>);

/// In a sparse set it comes and goes without moving its unit.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct Ablaze(Flame);

type Following = (
    Query<'static, 'static, (&'static Target, &'static mut Goal)>,
    Query<'static, 'static, &'static Spot>,
);
type Firing = (
    Query<'static, 'static, (&'static mut Gun, &'static ChildOf)>,
    Query<'static, 'static, (&'static Spot, &'static Goal)>,
);

pub fn battle<I: Index<Member<Entity>>>(battle: &Battle, clock: &mut Clock) -> Checksum {
    let mut world = World::new();
    let mut units = world.query::<(Entity, &Spot, &Serial)>();
    let mut seeking = world.query::<(&Spot, &Serial, &mut Target)>();
    let mut shoved = world.query_filtered::<&mut Shove, (With<Spot>, With<Serial>)>();
    let mut shots = world.query::<(Entity, &mut Spot, &mut Bolt)>();
    let mut following = SystemState::<Following>::new(&mut world);
    let mut thinking =
        world.query::<(&mut Spot, &mut Mind, &mut Vigour, (&Serial, &Goal, &Shove), &Target)>();
    let mut firing = SystemState::<Firing>::new(&mut world);
    let mut burning = world.query::<(Entity, &mut Ablaze, &mut Vigour)>();
    let mut hurting = world.query::<&mut Vigour>();
    let mut living = world.query::<(Entity, &Vigour, &Serial)>();

    let seen = Front::<_, I>::new(battle).play(clock, |step, front| match (step, &mut world) {
        (Step::Locate, world) => {
            units.iter(world).for_each(|(id, spot, serial)| front.locate(id, spot, serial));
        }
        (Step::Seek, world) => seeking.iter_mut(world).for_each(|(spot, serial, mut target)| {
            front.seek(spot, serial, &mut target.bypass_change_detection().0);
        }),
        (Step::Spread, world) => {
            let mut sums = front.spread();
            shoved.iter_mut(world).for_each(|mut shove| {
                *shove.bypass_change_detection() = sums.next().expect("each unit has one");
            });
        }
        (Step::Fly, world) => {
            shots.iter_mut(world).for_each(|(id, mut spot, mut bolt)| {
                front.fly(id, spot.bypass_change_detection(), bolt.bypass_change_detection());
            });
            front.done.drain(..).for_each(|id| _ = world.despawn(id));
        }
        (Step::Follow, world) => {
            let (mut units, spots) = following.get_mut(world).expect(VALID);
            units.iter_mut().for_each(|(target, mut goal)| {
                let spot = target.0.and_then(|id| spots.get(id).ok().copied());
                follow(goal.bypass_change_detection(), spot);
            });
        }
        (Step::Think, world) => {
            thinking.iter_mut(world).for_each(|(mut spot, mut mind, mut vigour, seen, target)| {
                let (spot, mind) = (spot.bypass_change_detection(), mind.bypass_change_detection());
                front.think((spot, mind, vigour.bypass_change_detection()), seen, target.0);
            });
        }
        (Step::Fire, world) => {
            let (mut turrets, tanks) = firing.get_mut(world).expect(VALID);
            turrets.iter_mut().for_each(|(mut gun, child_of)| {
                front.fire(
                    gun.bypass_change_detection(),
                    tanks.get(child_of.parent()).expect(ALIVE),
                );
            });
            world.spawn_batch(front.launched.drain(..));
        }
        (Step::Burn, world) => {
            burning.iter_mut(world).for_each(|(id, mut ablaze, mut vigour)| {
                front.burn(
                    id,
                    &mut ablaze.bypass_change_detection().0,
                    vigour.bypass_change_detection(),
                );
            });
            front.done.drain(..).for_each(|id| _ = world.entity_mut(id).remove::<Ablaze>());
        }
        (Step::Hurt, world) => {
            let mut units = hurting.query_mut(&mut *world);
            for (id, _) in &front.hits {
                units.get_mut(*id).expect(ALIVE).bypass_change_detection().0.0 -= rules::BLOW;
            }
            for (id, _) in front.hits.drain(..).filter(|hit| hit.1) {
                world.entity_mut(id).insert(Ablaze(Flame(rules::BURN_TICKS)));
            }
        }
        (Step::Reap, world) => {
            living.iter(world).for_each(|(id, vigour, serial)| front.reap(id, vigour, serial));
            front.done.drain(..).for_each(|id| _ = world.despawn(id));
            for (parts, gun) in front.recruits.drain(..) {
                let unit = world.spawn((parts, Target(None))).id();
                gun.into_iter().for_each(|gun| _ = world.spawn((gun, ChildOf(unit))));
            }
            world.clear_trackers();
        }
        (Step::Camera, world) => {
            units.iter(world).for_each(|(_, spot, serial)| front.watch(spot, serial));
        }
    });
    let mut checksum = Checksum::default();
    for (spot, unit) in world.query::<(&Spot, Option<(&Serial, &Vigour)>)>().iter(&world) {
        sum(&mut checksum, spot.0, unit.map(|(serial, vigour)| (serial.0, vigour.0)));
    }
    checksum.then(seen)
}

pub struct Boids(World, QueryState<(&'static mut At, &'static mut Drift, &'static Size)>);

impl Holder for Boids {
    fn new(swarm: &Swarm) -> Boids {
        let mut world = World::new();
        world.spawn_batch(swarm.0.iter().copied());
        let query = world.query();
        Boids(world, query)
    }

    #[inline(always)]
    fn each(&mut self, mut each: impl FnMut(&mut At, &mut Drift, &Size)) {
        self.1.iter_mut(&mut self.0).for_each(|(mut at, mut drift, size)| {
            each(at.bypass_change_detection(), drift.bypass_change_detection(), size);
        });
    }
}
