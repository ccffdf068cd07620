//! `tabletop host`: the game master at a terminal.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use clap::Args;
use harrow_ecs::replicate::{HostEvent, Listener, ViewerInfo};

use super::command::{self, Command};
use super::console::{self, Clock, Panel, say};
use super::master::Master;
use super::{ADDRESS, Outcome, board};

#[derive(Args)]
#[group(skip)]
pub struct Flags {
    /// The names of the players. Each gets a token to join with
    #[arg(value_name = "PLAYER", value_parser = command::name, required_unless_present = "load")]
    players: Vec<String>,
    /// Where to listen; port 0 is any free one.
    #[arg(long, value_name = "IP:PORT", default_value = ADDRESS)]
    address: SocketAddr,
    /// Let players who join with --share fetch maps from each other
    #[arg(long)]
    share: bool,
    /// Go on with a saved game, and its players
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
}

/// It goes on after the end of its input, so that a file of commands can set a game up.
pub fn run(flags: &Flags) -> Outcome {
    let mut master: Master = flags.load.as_deref().map_or_else(Master::new, Master::load)?;
    flags.players.iter().try_for_each(|player: &String| master.seat(player))?;
    master.host.share_blobs(flags.share);
    let mut listener: Listener = Listener::bind(flags.address).map_err(|error: io::Error| {
        format!("can't listen on {}: {error}; try another --address", flags.address)
    })?;
    say(&format!("listening on {}; type `help` for the commands", listener.address()))?;
    for player in master.players() {
        let token: String = master.invite(&player);
        say(&format!("{player}: tabletop join {token} --address {}", listener.address()))?;
    }

    let lines: Receiver<String> = console::typed_lines();
    let (mut clock, mut board): (Clock, Panel) = (Clock::start(), Panel::default());
    let mut bars: BTreeMap<String, Panel> = BTreeMap::new();
    loop {
        for line in lines.try_iter().take(64) {
            let reply: Outcome<Option<String>> = match line.parse::<Command>() {
                Ok(Command::Quit) => return Ok(()),
                Ok(command) => master.obey(command),
                Err(error) => Err(error.into()),
            };
            match reply {
                Ok(reply) => reply.as_deref().map_or(Ok(()), say)?,
                Err(error) => eprintln!("error: {error}"),
            }
        }
        master.tick(clock.wait(), |host| listener.exchange(host)).iter().try_for_each(tell)?;
        board.show(master.board())?;
        show_uploads(&master, &mut bars)?;
    }
}

fn tell(event: &HostEvent) -> io::Result<()> {
    match event {
        HostEvent::Joined { viewer, .. } => say(&format!("{viewer} joined")),
        HostEvent::Left { viewer: Some(viewer), error, .. } => {
            say(&format!("{viewer} left: {error}"))
        }
        HostEvent::Left { error, .. } => say(&format!("someone failed to join: {error}")),
        _ => Ok(()),
    }
}

/// `bars` has one for each player whose upload is under way.
fn show_uploads(master: &Master, bars: &mut BTreeMap<String, Panel>) -> io::Result<()> {
    let total: usize = master.map().unzip().1.map_or(0, <[u8]>::len);
    for ViewerInfo { name: player, blob_bytes_left: left, .. } in master.host.viewers() {
        let line: String =
            format!("map {} to {player}", board::bar(total.saturating_sub(left), total));
        if left > 0 {
            bars.entry(player.to_owned()).or_default().show(line)?;
        } else if bars.remove(player).is_some() {
            say(&line)?;
        }
    }
    Ok(())
}
