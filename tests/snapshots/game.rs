//! A small game in which every kind of reader has something pending between two frames.

use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::glam::Vec3;
use harrow_ecs::prelude::*;
use harrow_ecs::save::{Schema, Type};
use harrow_ecs::storage::Removals;
use serde::{Deserialize, Serialize};

use crate::dump::entities;
use crate::samples::{Exact, Marker, Plain, schema, world_with};

#[derive(Component, Lanes, Clone, Copy, Serialize, Deserialize)]
pub struct Heat(pub f32);

/// What the systems behind change filters work out. They are safe to repeat.
#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
pub struct Shown {
    plain: u32,
    exact: u32,
    greeted: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
enum Mode {
    Calm,
    Storm,
}

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Hit(u32);

/// What the other systems heard, in order.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Log(pub Vec<(String, u64)>);

impl Log {
    fn add(&mut self, what: &str, number: u64) {
        self.0.push((what.to_owned(), number));
    }
}

#[kernel]
fn warm(entity: Entity, heat: &mut Heat, #[uniform] time: Res<Time>, #[uniform] random: Stream) {
    heat.0 = heat.0 * 0.9 + random.of(entity).range(0, 1.0, 2.0) * time.delta_secs();
}

fn game_schema() -> Schema {
    schema()
        .with(Type::<Heat>::component("heat"))
        .with(Type::<Shown>::component("shown"))
        .with(Type::<Log>::resource("log"))
        .with(Type::<State<Mode>>::resource("mode"))
        .with(Type::<Hit>::event("hit"))
}

fn unit(number: u32) -> (Plain, Exact, Shown, Heat, Marker, Transform, WorldTransform) {
    let place = Transform::from_translation(Vec3::X * (number % 100) as f32);
    let shown = Shown::default();
    (Plain(number), Exact(number), shown, Heat(0.0), Marker, place, WorldTransform::default())
}

/// The readers come before the writers, and some run seldom.
fn simulation() -> Vec<System> {
    let every = |ticks: u64| move |time: Res<Time>| time.tick().is_multiple_of(ticks);
    let hear = |what: &'static str| {
        System::new(what, move |hits: EventReader<Hit>, mut log: ResMut<Log>| {
            hits.iter().for_each(|hit| log.add(what, hit.0.into()))
        })
    };
    let mourn = |gone: &mut Removals<Marker>, mut log: ResMut<Log>| {
        gone.read().iter().for_each(|entity| log.add("gone", entity.to_bits()))
    };
    let strike = |random: Stream, mut hits: EventWriter<Hit>, mut commands: Commands| {
        let number = random.of(()).bits(0);
        hits.send(Hit(number));
        commands.spawn(unit(number));
    };
    vec![
        hear("hit"),
        hear("late hit").run_if(every(5)),
        System::new("mourn", mourn).run_if(every(3)),
        System::for_each::<(&Plain, &mut Shown), Changed<Plain>, ()>(
            "plain",
            |(it, mut shown), ()| shown.plain = it.0,
        ),
        System::for_each::<(&Exact, &mut Shown), Changed<Exact>, ()>(
            "exact",
            |(it, mut shown), ()| shown.exact = it.0,
        )
        .run_if(every(4)),
        System::for_each::<&mut Shown, Added<Exact>, ()>("greet", |mut shown, ()| {
            shown.greeted = true
        }),
        System::kernel("warm", warm),
        System::for_each::<(Entity, &Heat), (), (Stream, Commands)>(
            "cull",
            |(entity, _), (random, mut commands)| {
                if random.of(entity).bits(0).is_multiple_of(400) {
                    commands.despawn(entity);
                }
            },
        )
        .in_state(Mode::Storm),
        System::new("strike", strike).in_state(Mode::Storm),
        System::propagate_transforms().run_if(every(2)),
    ]
}

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
}

impl Game {
    pub fn new(config: Config) -> Game {
        let mut world = world_with(config, &game_schema());
        world.insert_resource(Log::default());
        let ids = world.spawn_n(400, |n| unit(n as u32)).unwrap();
        (0..100).for_each(|n| world.set_parent(ids[399 - n], ids[n]).unwrap());
        let note = |what: &'static str| {
            System::new(what, move |time: Res<Time>, mut log: ResMut<Log>| {
                log.add(what, time.tick())
            })
        };
        let schedule = Schedule::builder()
            .fixed_step(Duration::from_millis(10), 4)
            .add_state(Mode::Calm)
            .on_enter(Mode::Calm, note("calm"))
            .on_enter(Mode::Storm, note("storm"))
            .on_exit(Mode::Storm, note("storm ends"))
            .add_all(Phase::SIMULATION, simulation())
            .build(&mut world)
            .unwrap();
        Game { world, schedule }
    }

    pub fn play(&mut self, seed: u64) {
        play(&mut self.world, &mut self.schedule, seed);
    }

    /// What the checksum leaves out.
    pub fn unsaved(&self) -> (Option<Time>, Vec<WorldTransform>) {
        let places = self.world.query_ref::<&WorldTransform>().iter().copied().collect();
        (self.world.resource::<Time>().ok().cloned(), places)
    }
}

/// Runs a frame of a random length, and then makes random changes that no system has seen yet.
pub fn play(world: &mut World, schedule: &mut Schedule, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    schedule.run(world, Duration::from_millis(rng.u64(..23)));
    for _ in 0..rng.u8(..5) {
        let (all, number) = (entities(world), rng.u32(..));
        let [entity, other] = [(); 2].map(|()| all[rng.usize(..all.len())]);
        match rng.u8(..12) {
            0 => world.get_mut::<Plain>(entity).unwrap().0 = number,
            1 => world.get_mut::<Exact>(entity).unwrap().0 = number,
            2 => _ = world.spawn(unit(number)),
            3 => _ = world.remove::<Marker>(entity),
            4 => world.despawn(entity).unwrap(),
            5 => world.event_writer().send(Hit(number)),
            6 => {
                let mode = if rng.bool() { Mode::Calm } else { Mode::Storm };
                world.resource_mut::<State<Mode>>().unwrap().set(mode)
            }
            7 => _ = world.get_mut::<Transform>(entity).map(|mut it| it.translation.y += 1.0),
            8 => _ = world.set_parent(entity, other),
            9 => _ = world.remove::<Transform>(entity),
            10 => _ = world.set_enabled::<Transform>(entity, false),
            _ => {
                let child = world.hierarchy().roots().next();
                let child = child.and_then(|root| world.hierarchy().children(root).next());
                world.clear_parent(child.unwrap_or(entity)).unwrap();
            }
        }
    }
}
