//! `tabletop soak`: plays the script to viewers on slow links, and measures what they get.
//!
//! The host and the viewers take turns on one thread, so the lag is that of the protocol and the
//! links, and a move that waits behind nothing has none. A machine that can't keep up makes ticks
//! longer instead, which the report's ticks per second show.

use std::time::Instant;

use clap::{Args, value_parser};
use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::BlobId;

use super::Outcome;
use super::console::{Clock, say};
use super::game::{self, Map, Piece, Square, TICK, TICKS_PER_SECOND};
use super::guest::{self, Guest};
use super::master::Master;
use super::report::Report;
use super::script::{self, SCOUT, Script};

/// The ticks that joining may take, and so may catching up at the end.
const PATIENCE: usize = 600;
/// The ticks between two requests of one player.
const TURN: usize = 15;

#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// The number of viewers
    #[arg(long, default_value_t = 16, value_parser = value_parser!(u8).range(1..=64))]
    viewers: u8,
    /// The number of ticks, at 60 to a second. The game goes on for longer if the map needs that
    #[arg(long, default_value_t = 600, value_parser = value_parser!(u32).range(1..))]
    ticks: u32,
    /// The size of the map in millions of bytes, or 0 for none
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u8).range(0..=100))]
    blob_mb: u8,
    /// The speed of each viewer's link, in thousands of bytes a second
    #[arg(long, default_value_t = 2000, value_parser = value_parser!(u32).range(100..=1_000_000))]
    link_kb: u32,
    /// Let the viewers fetch the map from each other. Each uploads at the speed of its link
    #[arg(long)]
    share: bool,
    /// Reveal everything, to show that the search for secrets finds them
    #[arg(long)]
    no_hiding: bool,
    /// Print JSON in place of the summary
    #[arg(long)]
    json: bool,
}

pub fn run(flags: &Flags) -> Outcome {
    let report: Report = play(flags)?;
    say(&if flags.json { report.to_json().to_string() } else { report.to_string() })?;
    if report.converged < report.viewers {
        return Err("a viewer's world differs from its part of the host's".into());
    } else if report.hidden_bytes_seen > 0 && !flags.no_hiding {
        return Err("a viewer was sent a secret".into());
    }
    Ok(())
}

pub fn play(flags: &Flags) -> Outcome<Report> {
    let mut master: Master = Master::new()?;
    let mut script: Script = Script::set_up(&mut master, flags.viewers.into(), !flags.no_hiding)?;
    let bytes_per_tick: usize = (1000 * flags.link_kb / TICKS_PER_SECOND) as usize;
    let mut soak: Soak = Soak::gather(master, flags.viewers.into(), bytes_per_tick)?;
    if flags.share {
        soak.master.host.share_blobs(true);
        soak.guests.iter_mut().for_each(|guest| guest.share(1000 * flags.link_kb as usize));
    }
    let map_bytes: usize = usize::from(flags.blob_mb) * 1_000_000;
    if map_bytes > 0 {
        let mut bytes: Vec<u8> = vec![0; map_bytes];
        Rng::with_seed(1).fill(&mut bytes);
        soak.master.set_map("noise".to_owned(), bytes);
    }

    let (start, least): (Instant, usize) = (Instant::now(), flags.ticks as usize);
    let most: usize = least.max(4 * map_bytes / bytes_per_tick + PATIENCE);
    let (mut ticks, mut blob_ticks): (usize, Option<usize>) = (0, (map_bytes == 0).then_some(0));
    while ticks < least || (blob_ticks.is_none() && ticks < most) {
        script.play(&mut soak.master, ticks)?;
        let world: &World = &soak.master.world;
        let square: Square = *world.get::<Square>(game::find(world, SCOUT)?)?;
        soak.moves.push((soak.master.host.tick() + 1, square));
        for guest in &mut soak.guests {
            if (ticks + guest.number).is_multiple_of(TURN) {
                guest.ask_to_move(Square::nth(ticks + 7 * guest.number))?;
            }
        }
        soak.tick()?;
        ticks += 1;
        if soak.guests.iter().all(|guest: &Guest| soak.has_map(guest)) {
            blob_ticks.get_or_insert(ticks);
        }
    }
    let ticks_per_second: f64 = ticks as f64 / start.elapsed().as_secs_f64();
    soak.tick_until(|soak: &Soak| {
        soak.guests.iter().all(|guest: &Guest| guest.waiting == 0 && soak.agrees(guest, &script))
    })?;

    let is_whole = |guest: &&Guest| soak.agrees(guest, &script) && soak.has_same_map(guest);
    Ok(Report {
        viewers: soak.guests.len(),
        ticks,
        ticks_per_second,
        blob_bytes: map_bytes,
        blob_ticks,
        host_blob_bytes: soak.master.host.blob_bytes_sent(),
        converged: soak.guests.iter().filter(is_whole).count(),
        hidden_bytes_seen: soak.guests.iter().map(|guest: &Guest| guest.scanner.found).sum(),
        max_delta_lag_ticks: soak.max_lag,
    })
}

struct Soak {
    master: Master,
    guests: Vec<Guest>,
    /// What a link carries.
    bytes_per_tick: usize,
    clock: Clock,
    /// Each move of the scout, with the host's tick in which it was made.
    moves: Vec<(u64, Square)>,
    /// How many of those each guest has had.
    had: Vec<usize>,
    max_lag: u64,
}

impl Soak {
    fn gather(mut master: Master, viewers: usize, bytes_per_tick: usize) -> Outcome<Soak> {
        let connect = |number: usize| {
            let token = master.invite(&script::player(number));
            Guest::connect(number, master.host.connect(), &token)
        };
        let guests: Vec<Guest> = (0..viewers).map(connect).collect::<Outcome<Vec<Guest>>>()?;
        let mut this: Soak = Soak {
            master,
            guests,
            bytes_per_tick,
            clock: Clock::start(),
            moves: Vec::new(),
            had: vec![0; viewers],
            max_lag: 0,
        };
        let have_joined =
            |soak: &Soak| soak.guests.iter().all(|guest: &Guest| guest.viewer.name().is_some());
        if this.tick_until(have_joined)? { Ok(this) } else { Err("a viewer never joined".into()) }
    }

    /// Returns false if it gave up.
    fn tick_until(&mut self, is_done: impl Fn(&Soak) -> bool) -> Outcome<bool> {
        for _ in 0..PATIENCE {
            if is_done(self) {
                return Ok(true);
            }
            self.tick()?;
        }
        Ok(false)
    }

    fn tick(&mut self) -> Outcome {
        self.clock.wait();
        self.master.tick(TICK, |host| self.guests.iter_mut().for_each(|guest| guest.serve(host)));
        guest::carry_links(&mut self.guests);
        for (guest, had) in self.guests.iter_mut().zip(&mut self.had) {
            guest.tick(self.bytes_per_tick)?;
            // The oldest move that it lacked has waited this long, whether it has just come or not.
            let Some((made, _)) = self.moves.get(*had) else { continue };
            self.max_lag = self.max_lag.max(self.master.host.tick() - made);
            // A move counts once the viewer's world shows it, not when the viewer says so.
            let claimed: usize = self
                .moves
                .partition_point(|(made, _): &(u64, Square)| *made <= guest.viewer.tick());
            let shown: Square = *guest.world.get::<Square>(game::find(&guest.world, SCOUT)?)?;
            if claimed > 0 && self.moves[claimed - 1].1 == shown {
                *had = claimed;
            }
        }
        Ok(())
    }

    fn has_map(&self, guest: &Guest) -> bool {
        let has = |(blob, _): (BlobId, &[u8])| guest.viewer.blobs().get(blob).is_some();
        self.master.map().is_none_or(has)
    }

    fn has_same_map(&self, guest: &Guest) -> bool {
        self.master.map().is_none_or(|(blob, bytes): (BlobId, &[u8])| {
            guest.viewer.blobs().get(blob).map(AsRef::as_ref) == Some(bytes)
        })
    }

    /// Whether its world equals its part of the host's.
    fn agrees(&self, guest: &Guest, script: &Script) -> bool {
        let (truth, copy): (&World, &World) = (&self.master.world, &guest.world);
        let (_, pieces): (Vec<Entity>, Vec<Piece>) = game::pieces(copy).into_iter().unzip();
        copy.len() == pieces.len()
            && pieces == script.part_for(truth, guest.number)
            && copy.resource::<Map>().ok() == truth.resource::<Map>().ok()
    }
}
