//! The host's side: it accepts streams, and keeps strangers from costing much.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};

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

/// What one party is likely to have only one of: an IPv4 address, or the first half of an IPv6 one.
fn origin(address: SocketAddr) -> IpAddr {
    match address.ip().to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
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
            self.lines.extend(prepared(stream).map(|stream| Line {
                connection: host.connect(),
                origin: origin(from),
                stream,
                channel: Channel::answering(),
                has_ended: false,
            }));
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

/// Puts first those whose origin has the fewest strangers, then those who have spoken, and then the newest.
/// So a flood takes only its own room and time, and silence takes nobody's.
fn rank<T, Age: Ord>(strangers: &mut [T], facts: impl Fn(&T) -> (IpAddr, bool, Age)) {
    let mut crowds: BTreeMap<IpAddr, usize> = BTreeMap::new();
    strangers.iter().for_each(|stranger| *crowds.entry(facts(stranger).0).or_default() += 1);
    strangers.sort_by_cached_key(|stranger| {
        let (origin, is_silent, arrival) = facts(stranger);
        (crowds[&origin], is_silent, Reverse(arrival))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_stranger_comes_before_a_crowd_even_if_that_speaks_and_varies_its_address() {
        let from = |text: String| origin(text.parse().unwrap());
        let mut all = vec![(from("[2001:db8:0:1::1]:1".into()), true, 0)];
        all.extend((1..9).map(|at| (from(format!("[2001:db8::{at}]:{at}")), at == 8, at)));
        all.rotate_left(3);
        rank(&mut all, |facts| *facts);
        assert_eq!(Vec::from_iter(all.iter().map(|facts| facts.2)), [0, 7, 6, 5, 4, 3, 2, 1, 8]);
    }
}
