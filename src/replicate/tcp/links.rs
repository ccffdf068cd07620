//! A viewer's streams to other viewers. Each is a channel whose token is the secret of its link.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::thread::JoinHandle;
use std::time::Instant;

use super::crowd::{origin, rank};
use super::socket::{dial, prepared, read, write};
use crate::replicate::channel::{Channel, Keyring};
use crate::replicate::frame::TokenHash;
use crate::replicate::swarm::{FIRST_PORT, Scope};
use crate::replicate::{Link, Viewer};

/// The most reads of one stream, new streams and steps of handshakes in one call. So no mate can hold up a frame.
const READS: usize = 32;
const ACCEPTS: usize = 16;
const STEPS: usize = 4;
/// The most streams in their handshake.
const STRANGERS: usize = 32;

enum Line {
    Dialing(JoinHandle<io::Result<TcpStream>>, Channel),
    Open(TcpStream, Channel),
    Closed,
}

/// A stream that has come in, and has yet to prove that it has a secret.
struct Stranger {
    origin: IpAddr,
    since: Instant,
    stream: TcpStream,
    channel: Channel,
}

pub(super) struct Links {
    socket: TcpListener,
    pub(super) address: SocketAddr,
    /// That of the host's address. No address in another is dialed, whatever the host says.
    scope: Scope,
    keys: Keyring,
    strangers: Vec<Stranger>,
    lines: BTreeMap<TokenHash, Line>,
    /// The threads that still dial for links that have ended. While there are many, no more are started.
    abandoned: Vec<JoinHandle<io::Result<TcpStream>>>,
}

impl Links {
    pub(super) fn bind(host: IpAddr, port: u16) -> io::Result<Links> {
        let scope = Scope::of(host);
        let ip: IpAddr = match (host.to_canonical(), scope) {
            (IpAddr::V4(_), Scope::Machine) => Ipv4Addr::LOCALHOST.into(),
            (IpAddr::V6(_), Scope::Machine) => Ipv6Addr::LOCALHOST.into(),
            (IpAddr::V4(_), _) => Ipv4Addr::UNSPECIFIED.into(),
            (IpAddr::V6(_), _) => Ipv6Addr::UNSPECIFIED.into(),
        };
        let socket = TcpListener::bind((ip, port))?;
        socket.set_nonblocking(true)?;
        let (address, keys) = (socket.local_addr()?, Keyring::new());
        Ok(Links {
            socket,
            address,
            scope,
            keys,
            strangers: Vec::new(),
            lines: BTreeMap::new(),
            abandoned: Vec::new(),
        })
    }

    pub(super) fn exchange<R>(&mut self, viewer: &mut Viewer<R>) {
        self.answer(viewer);
        let mut old = std::mem::take(&mut self.lines);
        for link in viewer.links_mut() {
            let line = match (old.remove(&link.secret()), link.address()) {
                (Some(line), _) => Some(line),
                (None, Some(address)) => self.dial(address, link.secret()),
                (None, None) => continue,
            };
            let line = line.and_then(|line| line.carry(link)).unwrap_or_else(|| {
                link.disconnect();
                Line::Closed
            });
            self.lines.insert(link.secret(), line);
        }
        self.abandoned.extend(old.into_values().filter_map(|line| {
            if let Line::Dialing(thread, _) = line { Some(thread) } else { None }
        }));
        self.abandoned.retain(|thread| !thread.is_finished());
    }

    fn dial(&self, address: &str, secret: TokenHash) -> Option<Line> {
        let address = address.parse().ok().filter(|it: &SocketAddr| {
            Scope::of(it.ip()) == self.scope
                && it.port() >= FIRST_PORT
                && self.abandoned.len() < STRANGERS
        })?;
        // A secret is too long to be guessed, so a long list of tags is no danger.
        let mut channel = Channel::calling(secret, 1 << 12);
        Some(Line::Dialing(dial(address, &mut channel).ok()?, channel))
    }

    /// Accepts streams, and takes some steps of their handshakes.
    fn answer<R>(&mut self, viewer: &mut Viewer<R>) {
        let is_awaited =
            |link: &&mut Link| link.address().is_none() && !self.lines.contains_key(&link.secret());
        let awaited =
            BTreeMap::from_iter(viewer.links_mut().filter(is_awaited).map(|it| (it.secret(), ())));
        for (stream, from) in (0..ACCEPTS).map_while(|_| self.socket.accept().ok()) {
            self.strangers.extend(prepared(stream).map(|stream| Stranger {
                origin: origin(from),
                since: Instant::now(),
                stream,
                channel: Channel::answering(),
            }));
        }
        self.strangers.retain_mut(|stranger| {
            !awaited.is_empty()
                && stranger.since.elapsed() < viewer.limits.join_timeout
                && stranger.listen()
        });
        rank(&mut self.strangers, |it| (it.origin, it.channel.is_silent(), it.since));
        self.strangers.truncate(STRANGERS);
        // Or newer greetings could keep a proof waiting for ever.
        self.strangers.sort_by_key(|stranger| !stranger.channel.is_challenged());
        let mut steps = if self.keys.follow(&awaited) { STEPS } else { 0 };
        for mut stranger in std::mem::take(&mut self.strangers) {
            if steps > 0 && stranger.channel.is_due() {
                steps -= 1;
                if stranger.channel.answer(&self.keys).is_err() {
                    continue;
                }
            }
            stranger.channel.flush(|bytes| write(&stranger.stream, bytes));
            match stranger.channel.proven_token() {
                Some(secret) => {
                    self.lines.insert(secret, Line::Open(stranger.stream, stranger.channel));
                }
                None => self.strangers.push(stranger),
            }
        }
    }
}

impl Stranger {
    /// Reads no further than its next message, and returns whether the stream goes on.
    fn listen(&mut self) -> bool {
        let reads = usize::from(!self.channel.is_due());
        read(&self.stream, reads, |bytes| self.channel.receive(bytes, &mut Vec::new()).is_ok())
            .is_ok()
    }
}

impl Line {
    /// Returns itself, unless its stream has ended.
    fn carry(self, link: &mut Link) -> Option<Line> {
        let (stream, mut channel) = match self {
            Line::Dialing(dialing, channel) if dialing.is_finished() => {
                (dialing.join().expect("dialing doesn't panic").ok()?, channel)
            }
            Line::Open(stream, channel) => (stream, channel),
            line => return Some(line),
        };
        let (mut plain, mut is_sound) = (Vec::new(), true);
        let ending = read(&stream, READS, |bytes| {
            is_sound = channel.receive(bytes, &mut plain).is_ok();
            is_sound
        });
        link.receive(&plain);
        link.send(|bytes| channel.send(bytes, |sealed| write(&stream, sealed)));
        channel.flush(|sealed| write(&stream, sealed));
        (is_sound && ending.is_ok()).then_some(Line::Open(stream, channel))
    }
}
