//! The host's side: it accepts streams, and keeps strangers from costing much.

use std::fmt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

use super::crowd::{origin, rank};
use super::socket::{prepared, read, write};
use crate::replicate::channel::{Channel, Keyring};
use crate::replicate::{Connection, Host, NetError};

/// The most reads of one stream, new streams and steps of handshakes in one call. So no peer can hold up a frame.
const READS: usize = 8;
const ACCEPTS: usize = 64;
const STEPS: usize = 8;
/// Hashing this many invitations takes about as long as the rest of a step.
const INVITATIONS_IN_A_STEP: usize = 512;
/// The most streams in their handshake. A process may have only so many.
const STRANGERS: usize = 128;
/// How long a stream that is being closed is still read. Closing it with bytes unread would reset it, and the
/// other side might lose the reason.
const LINGER: Duration = Duration::from_secs(1);

#[derive(Debug)]
struct Line {
    connection: Connection,
    origin: IpAddr,
    stream: TcpStream,
    channel: Channel,
    has_ended: bool,
}

impl Line {
    /// Gives the host what has come. `plain` is only room to work in.
    fn receive<R>(&mut self, host: &mut Host<R>, plain: &mut Vec<u8>) {
        let Line { connection, stream, channel, .. } = self;
        // A stranger is read no further than its next message.
        let reads = if channel.is_due() { 0 } else { READS };
        let outcome = read(stream, reads, |bytes| {
            plain.clear();
            let outcome = channel.receive(bytes, plain);
            host.receive(*connection, plain);
            outcome.unwrap_or_else(|error| host.end(*connection, error));
            !channel.is_due()
        });
        if let Err(cause) = outcome {
            host.end(*connection, channel.ended(&cause));
            self.has_ended = true;
        }
    }

    /// Returns whether the stream is still needed.
    fn send<R>(&mut self, host: &mut Host<R>) -> bool {
        let Line { connection, stream, channel, .. } = self;
        // To a connection that hasn't greeted it, the host says nothing but farewell.
        let is_needed = host.send(*connection, |bytes| match channel.is_open() {
            true => channel.send(bytes, |sealed| write(stream, sealed)),
            false => channel.refuse(bytes),
        });
        self.flush();
        is_needed && !self.has_ended
    }

    fn flush(&mut self) -> bool {
        self.channel.flush(|bytes| write(&self.stream, bytes))
    }

    /// Sends its last words, and returns whether the other side has yet to close.
    fn linger(&mut self) -> bool {
        if self.flush() {
            _ = self.stream.shutdown(Shutdown::Write);
        }
        read(&self.stream, READS, |_| true).is_ok()
    }
}

/// Accepts viewers for one [`Host`]. Each connection is encrypted, and each side proves to the other that it
/// has the viewer's token.
///
/// ```
/// # use std::time::Duration;
/// # use harrow_ecs::{prelude::*, replicate::*};
/// let (mut truth, mut copy) = (World::new(), World::new());
/// let (mut host, mut viewer): (Host, Viewer) = (Host::new(&mut truth), Viewer::new(&mut copy, "a long secret"));
/// host.invite("ada", "a long secret");
/// let mut listener = Listener::local(0)?;
/// let mut dialer = Dialer::new(listener.address());
///
/// while viewer.name().is_none() {
///     listener.exchange(&mut host);
///     host.update(&mut truth, Duration::ZERO);
///     listener.exchange(&mut host);
///
///     dialer.exchange(&mut viewer);
///     viewer.update(&mut copy, Duration::ZERO);
///     dialer.exchange(&mut viewer);
/// #   assert_eq!(viewer.error(), None);
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    keys: Keyring,
    /// Oldest first.
    lines: Vec<Line>,
    closing: Vec<(Instant, Line)>,
    plain: Vec<u8>,
}

// A cipher is a trait object, which hides that it has no interior mutability.
impl std::panic::UnwindSafe for Listener {}
impl std::panic::RefUnwindSafe for Listener {}

impl Listener {
    /// Listens on a port of the loopback address, which only this machine can reach. Port 0 is any free one.
    ///
    /// # Errors
    /// If the system refuses, as when the port is in use.
    pub fn local(port: u16) -> io::Result<Listener> {
        Listener::bind((Ipv4Addr::LOCALHOST, port).into())
    }

    /// Listens on any address.
    ///
    /// # Errors
    /// As for [`local`](Self::local).
    pub fn bind(address: SocketAddr) -> io::Result<Listener> {
        let socket: TcpListener = TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Listener {
            address: socket.local_addr()?,
            socket,
            keys: Keyring::new(),
            lines: Vec::new(),
            closing: Vec::new(),
            plain: Vec::new(),
        })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Accepts, reads and writes as much as can be done at once. Call it before and after each
    /// [`Host::update`].
    pub fn exchange<R>(&mut self, host: &mut Host<R>) {
        // One that fails is gone, or waits for the next call.
        for (stream, from) in (0..ACCEPTS).map_while(|_| self.socket.accept().ok()) {
            let Ok(stream) = prepared(stream) else { continue };
            let connection = host.connect();
            host.locate(connection, from.ip());
            self.lines.push(Line {
                connection,
                origin: origin(from),
                stream,
                channel: Channel::answering(),
                has_ended: false,
            });
        }
        self.lines.iter_mut().for_each(|line| line.receive(host, &mut self.plain));
        self.serve_strangers(host);
        for mut line in self.lines.extract_if(.., |line| !line.send(host)) {
            if line.linger() && self.closing.len() < ACCEPTS {
                self.closing.push((Instant::now(), line));
            }
        }
        self.closing.retain_mut(|(since, line)| since.elapsed() < LINGER && line.linger());
    }

    /// Takes some steps of handshakes, and turns away the strangers that there is no room for.
    fn serve_strangers<R>(&mut self, host: &mut Host<R>) {
        let is_stranger = |line: &&mut Line| !line.channel.is_open() && !line.has_ended;
        let mut strangers = Vec::from_iter(self.lines.iter_mut().filter(is_stranger));
        rank(&mut strangers, |line| (line.origin, line.channel.is_silent(), line.connection));
        for line in strangers.drain(STRANGERS.min(strangers.len())..) {
            host.end(line.connection, NetError::Full);
        }
        strangers.retain(|line| line.channel.is_due());
        // Or newer greetings could keep a proof waiting for ever. Each proof has had its turn as a greeting.
        strangers.sort_by_key(|line| !line.channel.is_challenged());
        let (invitations, limit) = (host.invitations.len(), host.limits.invitations);
        if invitations > limit {
            let error = NetError::Invitations { limit: limit as u64 };
            strangers.iter().for_each(|line| host.end(line.connection, error.clone()));
        } else if !strangers.is_empty() && self.keys.follow(&host.invitations) {
            let steps = STEPS.div_ceil(1 + invitations / INVITATIONS_IN_A_STEP);
            for line in strangers.into_iter().take(steps) {
                line.channel
                    .answer(&self.keys)
                    .unwrap_or_else(|error| host.end(line.connection, error));
            }
        }
    }
}

/// It leaves out what has been decrypted, which may be a token.
impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Listener")
            .field("address", &self.address)
            .field("lines", &self.lines)
            .finish()
    }
}
