//! What replication costs the host of a big world: the battle for 64 viewers, a join, and deep and wide trees.
//!
//! ```sh
//! cargo bench --features replicate --bench big_worlds
//! ```

#[path = "race/clock.rs"]
mod clock;
#[allow(dead_code)]
#[path = "../examples/battle/game.rs"]
mod game;
mod heap;
#[path = "../examples/battle/rules.rs"]
mod rules;

use std::io::Write;
use std::time::Duration;

use glam::Vec2;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Connection, Host, Interest, Viewer};
use harrow_ecs::save::{Schema, Type};

use clock::time;
use rules::{Burning, Health, Number, Position};

const TICK: Duration = Duration::from_micros(16_667);

/// The battle's viewers get every tick, but apply so many at once, since real ones don't empty the host's caches.
const BATCH: usize = 10;

fn schema() -> Schema {
    Schema::new()
        .with(Type::<Position>::component("position").synced(true).quantised("", 1.0 / 256.0))
        .with(Type::<Health>::component("health").synced(true))
        .with(Type::<Burning>::component("burning").synced(true))
        .with(Type::<Number>::component("number").synced(true))
        .with(Type::<u64>::component("word").synced(true))
}

struct Guest {
    world: World,
    viewer: Viewer,
    connection: Connection,
    pipe: Vec<u8>,
    /// What it took in its last update.
    bytes: usize,
}

struct Room {
    world: World,
    host: Host,
    guests: Vec<Guest>,
}

impl Room {
    fn new(mut world: World, viewers: usize) -> Room {
        world.set_schema(&schema()).unwrap();
        let mut host = Host::new(&mut world);
        let guests = Vec::from_iter((0..viewers).map(|number| {
            let mut world = World::new();
            world.set_schema(&schema()).unwrap();
            host.invite(&number.to_string(), &number.to_string());
            Guest {
                viewer: Viewer::new(&mut world, &number.to_string()),
                world,
                connection: host.connect(),
                pipe: Vec::new(),
                bytes: 0,
            }
        }));
        Room { world, host, guests }
    }

    /// Returns the host's time.
    fn tick(&mut self) -> Duration {
        let spent = self.tick_host();
        self.update_viewers();
        spent
    }

    fn tick_host(&mut self) -> Duration {
        let Room { world, host, guests } = self;
        time(|| {
            guests
                .iter_mut()
                .for_each(|it| _ = it.viewer.send(|bytes| host.receive(it.connection, bytes)));
            host.update(world, TICK);
            for Guest { connection, pipe, .. } in &mut *guests {
                host.send(*connection, |bytes| pipe.write(bytes).unwrap());
            }
        })
    }

    fn update_viewers(&mut self) {
        for Guest { world, viewer, pipe, bytes, .. } in &mut self.guests {
            *bytes = viewer.receive(pipe);
            pipe.clear();
            viewer.update(world, TICK);
            assert_eq!(viewer.error(), None);
        }
    }

    /// Returns the host's time for each tick.
    fn join(&mut self) -> Vec<Duration> {
        let mut times = Vec::new();
        while self.guests.iter().any(|it| it.viewer.name().is_none()) {
            times.push(self.tick());
        }
        times.sort();
        times
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// No two viewers look at the same place, which is the most work.
fn battle() {
    let (world, mut schedule) = game::start(Config::new().seed(1).threads(1), 100_000).unwrap();
    let mut room = Room::new(world, 64);
    for number in 0..64 {
        let centre =
            (Vec2::new((number % 10) as f32, (number / 10) as f32) - Vec2::new(4.5, 3.0)) * 18.0;
        room.host.set_interest(&number.to_string(), Interest::at::<Position>(centre, 8.4));
    }
    (0..100).for_each(|_| _ = schedule.run(&mut room.world, TICK));
    room.join();
    let (mut simulation, mut replication) = (Vec::new(), Vec::new());
    for _ in 0..10 {
        for _ in 0..BATCH {
            let before = Vec::from_iter(room.guests.iter().map(|it| it.pipe.len()));
            simulation.push(time(|| _ = schedule.run(&mut room.world, TICK)));
            replication.push(room.tick_host());
            assert!(room.guests.iter().zip(before).all(|(it, before)| it.pipe.len() > before));
        }
        room.update_viewers();
        for guest in &room.guests {
            assert_eq!(guest.viewer.tick(), room.host.tick());
            for (copy, shown) in guest.world.query_ref::<(Entity, &Position)>().iter().step_by(50) {
                let entity =
                    room.world.find_stable_id(guest.world.stable_id(copy).unwrap()).unwrap();
                assert!(room.world.get::<Position>(entity).unwrap().0.abs_diff_eq(shown.0, 0.002));
            }
        }
    }
    let mean = |of: fn(&Guest) -> usize| room.guests.iter().map(of).sum::<usize>() / 64;
    println!(
        "the battle: {:.2?} to simulate and {:.2?} to replicate; a viewer has {} entities, and gets {} bytes",
        median(simulation),
        median(replication),
        mean(|it| it.world.len()),
        mean(|it| it.bytes) / BATCH
    );
}

fn words(count: usize) -> (World, Vec<Entity>) {
    let mut world = World::new();
    let all = world.spawn_n(count, |number| number as u64).unwrap();
    (world, all)
}

fn joins() {
    let (world, all) = words(1_000_000);
    let mut room = None;
    let (kept, _) = heap::kept_and_peak(|| {
        let room = room.insert(Room::new(world, 1));
        let times = room.join();
        println!(
            "a join to 1M: {} ticks of {:.2?}, and the longest {:.2?}",
            times.len(),
            times[times.len() / 2],
            times[times.len() - 1]
        );
        let guest = &mut room.guests[0];
        guest.viewer.reconnect();
        guest.connection = room.host.connect();
        all.iter().step_by(1000).for_each(|it| *room.world.get_mut::<u64>(*it).unwrap() += 1);
        println!(
            "  a rejoin after 1,000 changes: {:.2?} and {} bytes",
            room.join(),
            room.guests[0].bytes
        );
        room.guests.clear();
    });
    println!("  the host's memory for it, with the stable ids: {} MB", kept / 1_000_000);
}

fn trees() {
    for depth in [2000, 20_000] {
        let (mut world, first) = words(1);
        (1..depth).fold(first[0], |owner, _| world.add_instance(owner, 0_u64).unwrap());
        println!(
            "a join to {depth} nested instances: {:.2?}",
            Room::new(world, 1).join().iter().sum::<Duration>()
        );
    }
    let (mut world, all) = words(100_001);
    all[1..].iter().for_each(|child| world.set_parent(*child, all[0]).unwrap());
    let mut room = Room::new(world, 1);
    room.join();
    let times = (0..21).map(|_| {
        let child = room.world.spawn(0_u64);
        room.world.set_parent(child, all[0]).unwrap();
        room.tick()
    });
    println!("one new child among 100,000: {:.2?}", median(times.collect()));
}

fn main() {
    battle();
    joins();
    trees();
}
