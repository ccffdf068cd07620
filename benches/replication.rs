//! What a tick of 100,000 synced entities costs in bytes and in time, over pipes in memory. Every
//! turn checks what a viewer made of it.
//!
//! ```sh
//! cargo bench --features replicate --bench replication            # both
//! cargo bench --features replicate --bench replication -- ratios  # only the bytes and the ratios
//! ```

mod race;

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Connection, Host, Viewer};
use harrow_ecs::save::{Schema, Type};
use serde::{Deserialize, Serialize};

use race::{Way, race, time};

const ENTITIES: usize = 100_000;
const TICKS_PER_SECOND: usize = 60;
const TICK: Duration = Duration::from_micros(16_667);
/// How many positions change in a tick.
const LOADS: [(&str, usize); 4] =
    [("all", ENTITIES), ("1_percent", ENTITIES / 100), ("one", 1), ("idle", 0)];

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Position([f32; 3]);

fn empty_world() -> World {
    let mut world: World = World::new();
    let schema: Schema = Schema::new().with(Type::<Position>::component("position").synced(true));
    world.set_schema(&schema).unwrap();
    world
}

fn anywhere(rng: &mut Rng) -> Position {
    Position([rng.f32(), rng.f32(), rng.f32()])
}

/// A host, and viewers that all see everything. They get the same ticks, so only the first applies
/// them, and the rest repeat its acknowledgements.
struct Session {
    truth: World,
    entities: Vec<Entity>,
    host: Host,
    /// What the last tick gave each connection.
    pipes: Vec<(Connection, Vec<u8>)>,
    copy: World,
    viewer: Viewer,
    rng: Rng,
}

/// How long each side took over one tick.
struct Times {
    host: Duration,
    viewer: Duration,
}

impl Session {
    /// The viewers have greeted the host, and start to join in the next tick.
    fn greeted(viewers: usize) -> Session {
        let (mut truth, mut copy, mut rng): (World, World, Rng) =
            (empty_world(), empty_world(), Rng::with_seed(1));
        let entities: Vec<Entity> =
            (0..ENTITIES).map(|_: usize| truth.spawn(anywhere(&mut rng))).collect();
        let mut host: Host = Host::new(&mut truth);
        let mut pipes: Vec<(Connection, Vec<u8>)> = Vec::new();
        let mut all: Vec<Viewer> = Vec::new();
        for number in 0..viewers {
            let name: String = number.to_string();
            host.invite(&name, &name);
            let (connection, mut viewer): (Connection, Viewer) =
                (host.connect(), Viewer::new(&mut copy, &name));
            viewer.send(|bytes: &[u8]| host.receive(connection, bytes));
            pipes.push((connection, Vec::new()));
            all.push(viewer);
        }
        Session { truth, entities, host, pipes, copy, viewer: all.swap_remove(0), rng }
    }

    fn joined(viewers: usize) -> Session {
        let mut this: Session = Session::greeted(viewers);
        while this.viewer.name().is_none() {
            this.tick();
        }
        this
    }

    fn tick(&mut self) -> Times {
        let host: Duration = time(|| {
            self.host.update(&mut self.truth, TICK);
            for (connection, pipe) in &mut self.pipes {
                pipe.clear();
                self.host.send(*connection, |bytes: &[u8]| {
                    pipe.extend_from_slice(bytes);
                    bytes.len()
                });
            }
        });
        let viewer: Duration = time(|| {
            self.viewer.receive(&self.pipes[0].1);
            self.viewer.update(&mut self.copy, TICK);
        });
        self.viewer.send(|bytes: &[u8]| {
            for (connection, _) in &self.pipes {
                self.host.receive(*connection, bytes);
            }
            bytes.len()
        });
        assert_eq!(self.viewer.error(), None);
        assert_eq!(self.host.viewers().count(), self.pipes.len());
        Times { host, viewer }
    }

    /// Moves entities that are spread evenly, which touches the most chunks, and ends the tick.
    fn tick_after(&mut self, changes: usize) -> Times {
        let stride: usize = ENTITIES / changes.max(1);
        let first: usize = self.rng.usize(..stride);
        for entity in self.entities[first..].iter().step_by(stride).take(changes) {
            *self.truth.get_mut::<Position>(*entity).unwrap() = anywhere(&mut self.rng);
        }
        let times: Times = self.tick();
        let moved: Entity = self.entities[first];
        let twin: Entity = self.copy.find_stable_id(self.truth.stable_id(moved).unwrap()).unwrap();
        assert_eq!(
            self.copy.get::<Position>(twin).unwrap(),
            self.truth.get::<Position>(moved).unwrap()
        );
        assert!(
            self.pipes.iter().all(|(_, pipe): &(Connection, Vec<u8>)| *pipe == self.pipes[0].1)
        );
        times
    }

    fn bytes_after(&mut self, changes: usize) -> usize {
        self.tick_after(changes);
        self.pipes[0].1.len()
    }
}

fn print_bytes() {
    let mut session: Session = Session::joined(1);
    println!("bytes");
    for (name, changes) in LOADS {
        println!("  {name:<12} {:>9}", session.bytes_after(changes));
    }
    let second: usize = (0..TICKS_PER_SECOND).map(|_: usize| session.bytes_after(0)).sum();
    println!("  {:<12} {second:>9}", "idle_second");
}

fn encode(name: &str, viewers: usize, changes: usize) -> Way {
    let mut session: Session = Session::joined(viewers);
    Way::new(name, move || session.tick_after(changes).host)
}

fn apply((name, changes): (&str, usize)) -> Way {
    let mut session: Session = Session::joined(1);
    Way::new(name, move || session.tick_after(changes).viewer)
}

fn races(criterion: &mut Criterion) {
    print_bytes();
    for (name, changes) in LOADS {
        race(
            criterion,
            &format!("encode/{name}"),
            &mut [encode("1_viewer", 1, changes), encode("10_viewers", 10, changes)],
        );
    }
    race(criterion, "apply", &mut LOADS.map(apply));
}

criterion_group!(benches, races);
criterion_main!(benches);
