//! A viewer's side: it connects, and connects again.

use std::fmt;
use std::io;
use std::net::{SocketAddr, TcpStream};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::links::Links;
use super::socket::{dial, read, write};
use crate::replicate::channel::Channel;
use crate::replicate::frame::hash_token;
use crate::replicate::{NetError, Viewer};

/// The most reads in one call.
const READS: usize = 512;
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(5)];
/// How many unproven refusals in a row it doesn't believe, once the true host has answered. There is an end
/// to them because a token may be revoked meanwhile, and because each gives a false host more guesses.
const DOUBTS: u8 = 8;

#[derive(Debug)]
enum Stage {
    /// It dials at this time, if at all.
    Waiting(Option<Instant>),
    Dialing(JoinHandle<io::Result<TcpStream>>, Channel),
    Open(TcpStream, Channel),
    /// The viewer is still to take in what had come, and to end.
    Closed,
}

/// Connects one [`Viewer`] to a [`Listener`](super::Listener), which has an example. After a
/// [transient](NetError::is_transient) error it connects again by itself, with pauses of up to 5 seconds.
/// After any other, it waits for [`Viewer::reconnect`].
///
/// Anyone on the way can fake an error of the handshake, such as [`NetError::WrongToken`]. So once it has
/// reached the true host, it reports the next 8 of those as [`NetError::Lost`], and keeps trying.
pub struct Dialer {
    address: SocketAddr,
    stage: Stage,
    pause: Duration,
    /// The viewer's count of connections when it last dialed.
    line: u64,
    /// How many more unproven refusals it takes for passing faults.
    doubts: u8,
    /// What has been read, and what the viewer had no room for.
    unread: Vec<u8>,
    /// While it shares blobs.
    links: Option<Links>,
}

impl Dialer {
    /// It dials at the first [`exchange`](Self::exchange), on a thread of its own.
    pub fn new(address: SocketAddr) -> Dialer {
        Dialer {
            address,
            stage: Stage::Waiting(None),
            pause: PAUSES[0],
            line: 0,
            doubts: 0,
            unread: Vec::new(),
            links: None,
        }
    }

    /// Opens a port, and shares blobs with other viewers if the host [lets them](crate::replicate::Host::share_blobs).
    /// They are shown this machine's address. Port 0 is any free one, and one below 1024 is never dialed.
    ///
    /// Returns where it listens: on loopback if the host's address is that, and else on every interface.
    ///
    /// # Errors
    /// If the system refuses, as when the port is in use.
    pub fn share_blobs(&mut self, port: u16) -> io::Result<SocketAddr> {
        self.stop_sharing();
        Ok(self.links.insert(Links::bind(self.address.ip(), port)?).address)
    }

    /// Closes that port, and the links to other viewers. With a dialer, these two calls decide whether its viewer shares.
    pub fn stop_sharing(&mut self) {
        self.links = None;
    }

    /// Connects, reads and writes as much as can be done at once. Call it before and after each
    /// [`Viewer::update`].
    pub fn exchange<R>(&mut self, viewer: &mut Viewer<R>) {
        if viewer.lines != self.line {
            self.stage = Stage::Waiting(None);
        }
        if viewer.name().is_some() {
            self.pause = PAUSES[0];
        }
        if let Err(error) = self.advance(viewer).and_then(|()| self.carry(viewer)) {
            viewer.end(error);
            self.stage = Stage::Closed;
        }
        // The host adds the IP that it sees.
        viewer.share_blobs(self.links.as_ref().map(|it| it.address.port().to_string()).as_deref());
        if let Some(links) = &mut self.links {
            links.exchange(viewer);
        }
    }

    fn advance<R>(&mut self, viewer: &mut Viewer<R>) -> Result<(), NetError> {
        let gives_up = viewer.error().map(|error| !error.is_transient());
        self.stage = match (std::mem::replace(&mut self.stage, Stage::Closed), gives_up) {
            (Stage::Waiting(time), _) if time.is_none_or(|time| time <= Instant::now()) => {
                self.dial(viewer)?
            }
            (stage @ Stage::Waiting(_), _) => stage,
            (_, Some(false)) => {
                self.pause = PAUSES[1].min(2 * self.pause);
                Stage::Waiting(Some(Instant::now() + self.pause / 2))
            }
            (_, Some(true)) => Stage::Closed,
            (Stage::Dialing(dialing, channel), None) if dialing.is_finished() => {
                let unreachable =
                    |error| NetError::Lost(format!("can't reach {}: {error}", self.address));
                Stage::Open(
                    dialing.join().expect("dialing doesn't panic").map_err(unreachable)?,
                    channel,
                )
            }
            (stage, None) => stage,
        };
        Ok(())
    }

    fn dial<R>(&mut self, viewer: &mut Viewer<R>) -> Result<Stage, NetError> {
        viewer.reconnect();
        self.line = viewer.lines;
        self.unread.clear();
        let mut channel = Channel::calling(hash_token(&viewer.token), viewer.limits.invitations);
        let dialing = dial(self.address, &mut channel);
        Ok(Stage::Dialing(dialing.map_err(|error| NetError::Lost(error.to_string()))?, channel))
    }

    fn carry<R>(&mut self, viewer: &mut Viewer<R>) -> Result<(), NetError> {
        let Stage::Open(stream, channel) = &mut self.stage else { return Ok(()) };
        self.unread.drain(..viewer.receive(&self.unread));
        let (reads, mut outcome) = (if self.unread.is_empty() { READS } else { 0 }, Ok(()));
        let ending = read(stream, reads, |bytes| {
            outcome = channel.receive(bytes, &mut self.unread);
            self.unread.drain(..viewer.receive(&self.unread));
            outcome.is_ok() && self.unread.is_empty()
        });
        if channel.is_open() {
            self.doubts = DOUBTS;
        } else if let Err(error) = &mut outcome
            && !error.is_transient()
            && self.doubts > 0
        {
            self.doubts -= 1;
            *error = NetError::Lost(format!("the handshake failed, and may be a fake: {error}"));
        }
        viewer.send(|bytes| channel.send(bytes, |sealed| write(stream, sealed)));
        channel.flush(|sealed| write(stream, sealed));
        outcome.and(ending.map_err(|cause| channel.ended(&cause)))
    }
}

/// It leaves out what has been decrypted.
impl fmt::Debug for Dialer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dialer")
            .field("address", &self.address)
            .field("stage", &self.stage)
            .finish()
    }
}
