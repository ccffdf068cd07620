//! What the explorer costs the battle, and how long each view takes to answer on a million entities.
//!
//! ```sh
//! cargo bench --features explorer --bench explorer
//! ```

#[path = "race/clock.rs"]
mod clock;
#[allow(dead_code)]
#[path = "../examples/battle/game.rs"]
mod game;
#[path = "../examples/battle/rules.rs"]
mod rules;

use std::error::Error;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread::sleep;
use std::time::{Duration, Instant};

use harrow_ecs::{explorer::Explorer, glam::Vec2, prelude::*};
use serde_json::{Value, json};

use clock::time;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// The page looks at most four times a second, which is once in so many frames at 60 Hz.
const FRAMES: usize = 15;
const ROUNDS: usize = 41;

/// What each view asks at each look, besides the clock.
fn views(world: &mut World) -> [(&'static str, Vec<Value>); 6] {
    let place = world.register::<rules::Position>().index();
    let map = json!({"ask": "map", "x": [place, ".0.x"], "y": [place, ".0.y"], "colour": [place, ".0.x"]});
    let search = |words: &str| json!({"ask": "search", "words": words, "page": 100});
    let one =
        json!({"ask": "entity", "id": world.spawn((Name::new("Flag"), Vec2::ZERO)).to_string()});
    [
        ("Frame", vec![json!({"ask": "frame"})]),
        ("World", vec![json!({"ask": "world"})]),
        ("Entities, by components", vec![search("Position"), one.clone()]),
        ("Entities, by name", vec![search(r#""unit 7""#), one]),
        ("Map", vec![json!({"ask": "world"}), map]),
        ("Time, paused", vec![json!({"ask": "frame"}), json!({"ask": "checksum"})]),
    ]
}

/// Sends a question, whose answer comes with the next frame.
fn ask(explorer: &Explorer, question: &Value) -> Outcome<TcpStream> {
    let (host, token) = explorer.address()["http://".len()..].split_once('/').ok_or("no token")?;
    let (mut stream, body) = (TcpStream::connect(host)?, question.to_string());
    let head =
        format!("POST /{token}ask HTTP/1.1\r\nHost: {host}\r\nContent-Length: {}", body.len());
    stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
    // The server's thread must queue it first.
    sleep(Duration::from_millis(2));
    Ok(stream)
}

fn receive(mut stream: TcpStream) -> Outcome<()> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes)?;
    if bytes.starts_with(b"HTTP/1.1 200") {
        Ok(())
    } else {
        Err(String::from_utf8_lossy(&bytes).into())
    }
}

/// Battles of one seed take a frame each in turn. The first has no explorer, and the second is not watched.
fn overheads(threads: usize) -> Outcome<()> {
    let start = || -> Outcome<_> {
        let mut battle = game::start(Config::new().seed(1).threads(threads), 50_000)?;
        Ok((views(&mut battle.0), battle))
    };
    let mut battles = vec![("", start()?.1, None, Vec::new())];
    let views = start()?.0.into_iter().take(5);
    for (name, mut questions) in [("Unwatched", Vec::new())].into_iter().chain(views) {
        let (mut battle, explorer) = (start()?.1, Explorer::open(0)?);
        explorer.attach(&mut battle.1);
        questions.extend(questions.first().map(|_| json!({"ask": "clock"})));
        battles.push((name, battle, Some(explorer), questions));
    }
    let mut times = vec![vec![Duration::ZERO; battles.len()]; ROUNDS];
    for (round, spent) in times.iter_mut().enumerate() {
        let mut streams = Vec::new();
        for (_, _, explorer, questions) in &battles {
            streams.extend(questions.iter().flat_map(|it| explorer.as_ref().map(|to| ask(to, it))));
        }
        for turn in 0..FRAMES * battles.len() {
            let place = (turn + round) % battles.len();
            let (world, schedule) = &mut battles[place].1;
            spent[place] += time(|| _ = schedule.run(world, Duration::ZERO));
        }
        streams.into_iter().try_for_each(|stream| receive(stream?))?;
    }
    let frame = times.iter().map(|spent| spent[0]).sum::<Duration>() / (ROUNDS * FRAMES) as u32;
    println!("on {threads} threads, a frame takes {frame:.2?}, and the explorer adds");
    for (place, (name, ..)) in battles.iter().enumerate().skip(1) {
        let mut ratios =
            Vec::from_iter(times.iter().map(|spent| spent[place].div_duration_f64(spent[0])));
        ratios.sort_by(f64::total_cmp);
        println!("  {name:24} {:5.1}%", (ratios[ROUNDS / 2] - 1.0) * 100.0);
    }
    Ok(())
}

/// The battle is paused, so that no answer waits for a frame.
fn answers() -> Outcome<()> {
    let (mut world, mut schedule) = game::start(Config::new().seed(1), 1_000_000)?;
    for id in Vec::from_iter(world.query::<Entity>()) {
        world.insert(id, Name::new(format!("Unit {id}")))?;
    }
    let explorer = Explorer::open(0)?;
    explorer.attach(&mut schedule);
    schedule.keep_profile(120);
    (0..20).for_each(|_| _ = schedule.run(&mut world, Duration::ZERO));
    schedule.set_paused(true);
    println!("with {} entities, the slowest of five looks takes", world.len());
    for (name, questions) in views(&mut world) {
        let mut slowest = Duration::ZERO;
        for _ in 0..5 {
            let start = Instant::now();
            for question in &questions {
                let stream = ask(&explorer, question)?;
                schedule.run(&mut world, Duration::ZERO);
                receive(stream)?;
            }
            slowest = slowest.max(start.elapsed());
        }
        println!("  {name:24} {slowest:.1?}");
    }
    Ok(())
}

fn main() -> Outcome<()> {
    overheads(1)?;
    overheads(2)?;
    answers()
}
