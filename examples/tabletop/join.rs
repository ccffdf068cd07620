//! `tabletop join`: a player at a terminal.

use std::net::SocketAddr;
use std::sync::mpsc::{Receiver, TryRecvError};

use clap::Args;
use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Dialer, Progress, Viewer, ViewerEvent};

use super::command::{Command, PLAYER_HELP};
use super::console::{self, Clock, Panel, say};
use super::game::{self, Map, Request};
use super::{ADDRESS, Outcome, board};

#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// The token that the host printed for you
    token: String,
    /// Where the host listens
    #[arg(long, value_name = "IP:PORT", default_value = ADDRESS)]
    address: SocketAddr,
    /// Pass maps to and from other players. It opens a port, and shows them your address
    #[arg(long)]
    share: bool,
}

struct Player {
    world: World,
    viewer: Viewer<Request>,
    has_joined: bool,
    /// Whether a request has no answer yet.
    is_waiting: bool,
}

/// After the end of its input it leaves, once it has its answers and the map.
pub fn run(flags: &Flags) -> Outcome {
    let mut world: World = game::empty_world()?;
    let viewer: Viewer<Request> = Viewer::new(&mut world, &flags.token);
    let mut player: Player = Player { world, viewer, has_joined: false, is_waiting: false };
    let mut dialer: Dialer = Dialer::new(flags.address);
    if flags.share {
        dialer.share_blobs(0)?;
    }
    let lines: Receiver<String> = console::typed_lines();
    let mut clock: Clock = Clock::start();
    let [mut board, mut bar]: [Panel; 2] = Default::default();
    loop {
        dialer.exchange(&mut player.viewer);
        for event in player.viewer.update(&mut player.world, clock.wait()) {
            player.hear(event)?;
        }
        if player.has_joined {
            board.show(player.board())?;
        }
        let progress: Progress = player.viewer.progress();
        if progress.total > 0 && player.awaits_map() {
            bar.show(format!("map {}", board::bar(progress.done, progress.total)))?;
        }
        // One command at a time, so that each sees what came of the last.
        if player.has_joined && !player.is_waiting {
            match lines.try_recv().map(|line: String| line.parse::<Command>()) {
                Ok(Ok(Command::Quit)) => return Ok(()),
                Ok(Ok(command)) => {
                    if let Err(error) = player.obey(command) {
                        eprintln!("error: {error}");
                    }
                }
                Ok(Err(error)) => eprintln!("error: {error}"),
                Err(TryRecvError::Disconnected) if !player.awaits_map() => return Ok(()),
                Err(_) => {}
            }
        }
        dialer.exchange(&mut player.viewer);
    }
}

impl Player {
    fn board(&self) -> String {
        board::draw(&self.world, self.viewer.blobs(), &[])
    }

    fn awaits_map(&self) -> bool {
        self.world
            .resource::<Map>()
            .is_ok_and(|map: &Map| self.viewer.blobs().get(map.blob).is_none())
    }

    fn hear(&mut self, event: ViewerEvent) -> Outcome {
        match event {
            ViewerEvent::Joined { viewer } => {
                self.has_joined = true;
                say(&format!("joined as {viewer}; type `help` for the commands"))?;
            }
            ViewerEvent::Answered { outcome, .. } => {
                self.is_waiting = false;
                outcome.unwrap_or_else(|reason: String| eprintln!("refused: {reason}"));
            }
            ViewerEvent::Blob(_) => say(&format!("map {}", board::bar(1, 1)))?,
            // Before the first join, a wrong address is likelier than a passing fault.
            ViewerEvent::Left(error) if self.has_joined && error.is_transient() => {
                self.is_waiting = false;
                eprintln!("{error}; trying again");
            }
            ViewerEvent::Left(error) => return Err(error.into()),
            _ => {}
        }
        Ok(())
    }

    fn obey(&mut self, command: Command) -> Outcome {
        match command {
            Command::Move(name, to) => {
                let own: &str = self.viewer.name().ok_or("the host is out of reach")?;
                let token: Entity = game::find(&self.world, name.as_deref().unwrap_or(own))?;
                self.viewer.request(&self.world, &Request::Move { token, to })?;
                self.is_waiting = true;
            }
            Command::Board => say(&self.board())?,
            Command::Help => say(PLAYER_HELP)?,
            _ => return Err("only the game master can do that; type `help`".into()),
        }
        Ok(())
    }
}
