//! Carries a host and its viewers over TCP, without encryption. No call here waits for the network.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::{Connection, Host, NetError, Viewer};

const BUFFER: usize = 32 << 10;
/// The most reads of one stream, and the most new streams, in one call. So no peer can hold up a frame.
const HOST_READS: usize = 8;
const VIEWER_READS: usize = 512;
const ACCEPTS: usize = 64;
/// How long a stream that is being closed is still read. Closing it with bytes unread would reset it, and the
/// other side might lose the reason.
const LINGER: Duration = Duration::from_secs(1);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(5)];

fn prepared(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nonblocking(true)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Gives `take` what has come, until it returns false. The error says why the stream has ended.
fn read(
    mut stream: &TcpStream,
    reads: usize,
    mut take: impl FnMut(&[u8]) -> bool,
) -> Result<(), String> {
    let mut buffer: [u8; BUFFER] = [0; BUFFER];
    for _ in 0..reads {
        match stream.read(&mut buffer) {
            Ok(0) => return Err("the other side closed it".to_owned()),
            Ok(len) if take(&buffer[..len]) => {}
            Err(error) if !is_passing(&error) => return Err(error.to_string()),
            _ => break,
        }
    }
    Ok(())
}

/// How many bytes the system took. A stream that is broken takes none, and says so to the next read.
fn write(mut stream: &TcpStream, bytes: &[u8]) -> usize {
    stream.write(bytes).unwrap_or(0)
}

/// Accepts viewers for one [`Host`].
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
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    streams: Vec<(Connection, TcpStream)>,
    closing: Vec<(Instant, TcpStream)>,
}

impl Listener {
    /// Listens on a port of the loopback address, which only this machine can reach. Port 0 is any free one.
    ///
    /// # Errors
    /// If the system refuses, as when the port is in use.
    pub fn local(port: u16) -> io::Result<Listener> {
        Listener::bind((Ipv4Addr::LOCALHOST, port).into())
    }

    /// Listens on any address. Whoever is on the way can read and change everything, tokens too.
    ///
    /// # Errors
    /// As for [`local`](Self::local).
    pub fn bind(address: SocketAddr) -> io::Result<Listener> {
        let socket: TcpListener = TcpListener::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Listener {
            address: socket.local_addr()?,
            socket,
            streams: Vec::new(),
            closing: Vec::new(),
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
        for (stream, _) in (0..ACCEPTS).map_while(|_: usize| self.socket.accept().ok()) {
            self.streams.extend(prepared(stream).map(|stream: TcpStream| (host.connect(), stream)));
        }
        let has_ended = |(connection, stream): &mut (Connection, TcpStream)| -> bool {
            match read(stream, HOST_READS, |bytes: &[u8]| host.receive(*connection, bytes) > 0) {
                Ok(()) => !host.send(*connection, |bytes: &[u8]| write(stream, bytes)),
                Err(cause) => {
                    host.disconnect(*connection, &cause);
                    host.send(*connection, |bytes: &[u8]| write(stream, bytes));
                    true
                }
            }
        };
        for (_, stream) in self.streams.extract_if(.., has_ended) {
            if stream.shutdown(Shutdown::Write).is_ok() && self.closing.len() < ACCEPTS {
                self.closing.push((Instant::now(), stream));
            }
        }
        self.closing.retain(|(since, stream): &(Instant, TcpStream)| {
            since.elapsed() < LINGER && read(stream, HOST_READS, |_: &[u8]| true).is_ok()
        });
    }
}

#[derive(Debug)]
enum Stage {
    /// It dials at this time, if at all.
    Waiting(Option<Instant>),
    Dialing(JoinHandle<io::Result<TcpStream>>),
    Open(TcpStream),
    /// The viewer is still to take in what had come, and to end.
    Closed,
}

/// Connects one [`Viewer`] to a [`Listener`], which has an example. After a
/// [transient](NetError::is_transient) error it connects again by itself, with pauses of up to 5 seconds.
/// After any other, it waits for [`Viewer::reconnect`].
#[derive(Debug)]
pub struct Dialer {
    address: SocketAddr,
    stage: Stage,
    pause: Duration,
    /// The viewer's count of connections when it last dialed.
    link: u64,
    /// What has been read, and what the viewer had no room for.
    unread: Vec<u8>,
}

impl Dialer {
    /// It dials at the first [`exchange`](Self::exchange), on a thread of its own.
    pub fn new(address: SocketAddr) -> Dialer {
        Dialer {
            address,
            stage: Stage::Waiting(None),
            pause: PAUSES[0],
            link: 0,
            unread: Vec::new(),
        }
    }

    /// Connects, reads and writes as much as can be done at once. Call it before and after each
    /// [`Viewer::update`].
    pub fn exchange<R>(&mut self, viewer: &mut Viewer<R>) {
        if viewer.links != self.link {
            self.stage = Stage::Waiting(None);
        }
        if viewer.name().is_some() {
            self.pause = PAUSES[0];
        }
        let failed = |viewer: &mut Viewer<R>, cause: &str| -> Stage {
            viewer.disconnect(cause);
            Stage::Closed
        };
        self.stage = match (
            std::mem::replace(&mut self.stage, Stage::Closed),
            viewer.error().map(NetError::is_transient),
        ) {
            (Stage::Waiting(time), _)
                if time.is_none_or(|time: Instant| time <= Instant::now()) =>
            {
                viewer.reconnect();
                self.link = viewer.links;
                self.unread.clear();
                let address: SocketAddr = self.address;
                match thread::Builder::new()
                    .spawn(move || prepared(TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?))
                {
                    Ok(dialing) => Stage::Dialing(dialing),
                    Err(error) => failed(viewer, &error.to_string()),
                }
            }
            (stage @ Stage::Waiting(_), _) => stage,
            (_, Some(true)) => {
                self.pause = PAUSES[1].min(2 * self.pause);
                Stage::Waiting(Some(Instant::now() + self.pause / 2))
            }
            (_, Some(false)) => Stage::Closed,
            (Stage::Dialing(dialing), None) if dialing.is_finished() => {
                match dialing.join().expect("dialing doesn't panic") {
                    Ok(stream) => Stage::Open(stream),
                    Err(error) => failed(viewer, &format!("can't reach {}: {error}", self.address)),
                }
            }
            (stage, None) => stage,
        };
        if let Stage::Open(stream) = &self.stage {
            viewer.send(|bytes: &[u8]| write(stream, bytes));
            self.unread.drain(..viewer.receive(&self.unread));
            let reads: usize = if self.unread.is_empty() { VIEWER_READS } else { 0 };
            let outcome: Result<(), String> = read(stream, reads, |bytes: &[u8]| {
                self.unread.extend_from_slice(&bytes[viewer.receive(bytes)..]);
                self.unread.is_empty()
            });
            if let Err(cause) = outcome {
                self.stage = failed(viewer, &cause);
            }
        }
    }
}
