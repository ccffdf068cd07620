//! The game master's side: the true world, what commands do to it, and which requests are granted.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Audience, BlobId, Hidden, Host, HostEvent, Limits};
use harrow_ecs::save::Load;

use super::command::{Command, MASTER_HELP, Secret};
use super::game::{self, Map, Note, Request, Square, Token};
use super::{Outcome, board};

pub struct Master {
    pub world: World,
    pub host: Host<Request>,
}

impl Master {
    pub fn new() -> Outcome<Master> {
        let mut world: World = game::empty_world()?;
        Ok(Master { host: Host::new(&mut world), world })
    }

    /// What is hidden is a component, so it comes back with the world. The map's bytes don't.
    pub fn load(path: &Path) -> Outcome<Master> {
        let mut world: World = game::empty_world()?;
        world.load_file(path, Load::world())?;
        let mut host: Host<Request> = Host::new(&mut world);
        if let Ok(map) = world.resource::<Map>() {
            let beside: PathBuf = map_path(path, map.blob);
            if host.blobs_mut().insert(read_map(&beside)?) != map.blob {
                return Err(format!("{} is not the map that was saved", beside.display()).into());
            }
        }
        Ok(Master { world, host })
    }

    pub fn players(&self) -> Vec<String> {
        let mut names: Vec<String> = (self.world.query_ref::<&Token>().iter())
            .filter(|token: &&Token| token.is_player)
            .map(|token: &Token| token.name.clone())
            .collect();
        names.sort();
        names
    }

    /// Puts a player on the board, unless it is there already.
    pub fn seat(&mut self, player: &str) -> Outcome {
        let players: Vec<String> = self.players();
        if !players.contains(&player.to_owned()) {
            self.spawn(Token { name: player.into(), is_player: true }, Square::nth(players.len()))?;
        }
        Ok(())
    }

    /// Returns a new token to join with.
    pub fn invite(&mut self, player: &str) -> String {
        // The standard library keys these hashes with random bits from the system. The world's
        // numbers would not do: whoever has a save could work them out.
        let [high, low]: [u64; 2] = [0, 1].map(|half: u8| RandomState::new().hash_one(half));
        let token: String = format!("{high:016x}{low:016x}");
        self.host.invite(player, &token);
        token
    }

    /// `exchange` carries the host's bytes.
    pub fn tick(
        &mut self,
        elapsed: Duration,
        mut exchange: impl FnMut(&mut Host<Request>),
    ) -> Vec<HostEvent> {
        exchange(&mut self.host);
        self.host.answer(&mut self.world, decide);
        let events: Vec<HostEvent> = self.host.update(&mut self.world, elapsed);
        exchange(&mut self.host);
        events
    }

    /// Returns what there is to say besides the board. Quitting is up to the caller.
    pub fn obey(&mut self, command: Command) -> Outcome<Option<String>> {
        match command {
            Command::Spawn(name, square) => {
                let monster: Entity = self.spawn(Token { name, is_player: false }, square)?;
                self.world.insert(monster, Hidden::from(Audience::all()))?;
            }
            Command::Move(name, to) => {
                let name: String = name.ok_or("say which token: `move NAME X Y`")?;
                self.world.insert(game::find(&self.world, &name)?, to)?;
            }
            Command::Note(name, text) => {
                let token: Entity = game::find(&self.world, &name)?;
                self.world.hide_component::<Note>(token, Audience::all())?;
                self.world.insert(token, Note(text))?;
            }
            Command::Hide(secret) => match self.resolve(&secret)? {
                (token, from) if secret.is_note => {
                    self.world.hide_component::<Note>(token, from)?
                }
                (token, from) => self.world.hide(token, from)?,
            },
            Command::Reveal(secret) => match self.resolve(&secret)? {
                (token, to) if secret.is_note => self.world.reveal_component::<Note>(token, to)?,
                (token, to) => self.world.reveal(token, to)?,
            },
            Command::Map(path) => {
                let name: &Path = path.file_name().map_or(&path, Path::new);
                self.set_map(name.display().to_string(), read_map(&path)?);
            }
            Command::Save(path) => {
                self.save(&path)?;
                return Ok(Some(format!("saved to {}", path.display())));
            }
            Command::Board => return Ok(Some(self.board())),
            Command::Help => return Ok(Some(MASTER_HELP.to_owned())),
            Command::Quit => {}
        }
        Ok(None)
    }

    pub fn board(&self) -> String {
        board::draw(&self.world, self.host.blobs(), &self.players())
    }

    pub fn set_map(&mut self, name: String, bytes: Vec<u8>) {
        let blob: BlobId = self.host.blobs_mut().insert(bytes);
        if let Some(old) = self.world.insert_resource(Map { name, blob })
            && old.blob != blob
        {
            self.host.blobs_mut().remove(old.blob);
        }
    }

    pub fn map(&self) -> Option<(BlobId, &[u8])> {
        let blob: BlobId = self.world.resource::<Map>().ok()?.blob;
        Some((blob, self.host.blobs().get(blob)?))
    }

    fn spawn(&mut self, token: Token, square: Square) -> Outcome<Entity> {
        if game::find(&self.world, &token.name).is_ok() {
            return Err(format!("a token is called {:?} already", token.name).into());
        }
        Ok(self.world.spawn((token, square)))
    }

    /// A misspelt player is an error, or the game master would think that something is hidden.
    fn resolve(&self, secret: &Secret) -> Outcome<(Entity, Audience)> {
        let (token, known): (Entity, Vec<String>) =
            (game::find(&self.world, &secret.token)?, self.players());
        match secret.players.iter().find(|player: &&String| !known.contains(player)) {
            Some(stranger) => Err(format!("no player is called {stranger:?}").into()),
            None if secret.players.is_empty() => Ok((token, Audience::all())),
            None => Ok((token, Audience::of(&secret.players))),
        }
    }

    /// The map goes first, and under its hash, so a crash leaves no save without its map.
    fn save(&self, path: &Path) -> Outcome {
        if let Some((blob, bytes)) = self.map() {
            let beside: PathBuf = map_path(path, blob);
            write_map(&beside, bytes)
                .map_err(|error: io::Error| format!("can't write {}: {error}", beside.display()))?;
        }
        Ok(self.world.save_file(path)?)
    }
}

/// A request can hold anything, whatever `join` checks before it sends one.
pub fn decide(world: &mut World, player: &str, request: Request) -> Result<(), String> {
    let Request::Move { token, to }: Request = request;
    if game::find(world, player) != Ok(token) {
        return Err("you can move only your own token".to_owned());
    }
    *world.get_mut::<Square>(token).or(Err("your token is not on the board"))? = to.on_board()?;
    Ok(())
}

fn map_path(save: &Path, blob: BlobId) -> PathBuf {
    save.with_file_name(format!("{blob}.map"))
}

fn read_map(path: &Path) -> Result<Vec<u8>, String> {
    let failed = |error: io::Error| format!("can't read the map {}: {error}", path.display());
    let metadata: fs::Metadata = fs::metadata(path).map_err(failed)?;
    // A larger blob would end the connection of every player.
    let limit: usize = Limits::default().tick_bytes;
    if !metadata.is_file() || metadata.len() > limit as u64 {
        return Err(format!("{} is not a file of at most {} MiB", path.display(), limit >> 20));
    }
    fs::read(path).map_err(failed)
}

fn write_map(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let new: PathBuf = path.with_extension("tmp");
    let mut file: File = File::create(&new)?;
    file.write_all(bytes)?;
    file.sync_all()?;
    fs::rename(new, path)
}
