//! A small game with an explorer, and a client that speaks plain HTTP to it.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::Duration;

use harrow_ecs::save::Type;
use harrow_ecs::{explorer::Explorer, glam::Vec2, prelude::*};
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Component, Lanes, Clone, Copy, PartialEq, Debug, Serialize, Deserialize)]
pub struct Spot(pub Vec2);

#[kernel]
fn drift(entity: Entity, spot: &mut Spot, #[uniform] random: Stream) {
    spot.0.x += random.of(entity).range(0, 0.0, 1.0);
}

pub struct Game {
    pub world: World,
    pub schedule: Schedule,
    pub client: Client,
}

impl Game {
    pub fn new() -> Game {
        let mut world = World::with_config(Config::new().seed(7)).unwrap();
        world.spawn_n(120, |row| Spot(Vec2::new(0.0, row as f32))).unwrap();
        let mut schedule = Schedule::builder()
            .add_schema(|schema| schema.with(Type::<Spot>::component("spot")))
            .add(Phase::SIMULATION, drift)
            .build(&mut world)
            .unwrap();
        let explorer = Explorer::open(0).unwrap();
        explorer.attach(&mut schedule);
        let (host, path) =
            explorer.address().strip_prefix("http://").unwrap().split_once('/').unwrap();
        Game { world, schedule, client: Client { host: host.into(), path: format!("/{path}") } }
    }

    pub fn frame(&mut self) {
        self.schedule.run(&mut self.world, Duration::ZERO);
    }

    pub fn tick(&self) -> u64 {
        self.world.resource().map_or(0, Time::tick)
    }

    /// Runs frames until the question has its answer.
    pub fn ask(&mut self, question: Value) -> (u16, String) {
        let client = self.client.clone();
        let asking = thread::spawn(move || client.post("", &question.to_string()));
        while !asking.is_finished() {
            self.frame();
            thread::sleep(Duration::from_millis(1));
        }
        asking.join().unwrap()
    }

    pub fn answer(&mut self, question: Value) -> Value {
        let (status, body) = self.ask(question);
        assert_eq!(status, 200, "{body}");
        serde_json::from_str(&body).unwrap()
    }
}

#[derive(Clone)]
pub struct Client {
    pub host: String,
    /// With the token, and a `/` at each end.
    pub path: String,
}

impl Client {
    /// The status and the body.
    pub fn send(&self, request: &str) -> (u16, String) {
        let (mut stream, mut bytes) = (TcpStream::connect(&self.host).unwrap(), Vec::new());
        // A refusal may close the connection before the request is through.
        _ = stream.write_all(request.as_bytes());
        _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8_lossy(&bytes);
        (text[9..12].parse().unwrap(), text.split_once("\r\n\r\n").unwrap().1.to_owned())
    }

    pub fn get(&self, path: &str, headers: &str) -> (u16, String) {
        self.send(&format!("GET {path} HTTP/1.1\r\n{headers}\r\n"))
    }

    pub fn post(&self, headers: &str, body: &str) -> (u16, String) {
        let (Client { host, path }, length) = (self, body.len());
        self.send(&format!("POST {path}ask HTTP/1.1\r\nHost: {host}\r\nContent-Length: {length}\r\n{headers}\r\n{body}"))
    }
}
