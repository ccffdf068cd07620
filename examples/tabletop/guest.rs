//! A viewer in a soak. It carries the core's bytes over a loopback socket of its own, without
//! encryption, so that it can read them slowly and search them for secrets.
//!
//! What the host and other viewers send it waits in one queue, as before a slow link.

use std::collections::{HashMap, VecDeque};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Connection, Host, Viewer, ViewerEvent};

use super::Outcome;
use super::game::{self, Request, Square, TICK};
use super::script::{self, MARKER, MARKER_BYTES};

/// Counts the markers in a stream that aren't for its reader, however the stream is cut.
pub struct Scanner {
    own: String,
    /// The last bytes, which are too few for a marker.
    tail: Vec<u8>,
    pub found: usize,
}

impl Scanner {
    pub fn new(reader: usize) -> Scanner {
        Scanner { own: script::marker(reader), tail: Vec::new(), found: 0 }
    }

    pub fn scan(&mut self, bytes: &[u8]) {
        self.tail.extend_from_slice(bytes);
        let starts: usize = self.tail.len().saturating_sub(MARKER_BYTES - 1);
        let (marker, all): (&[u8], &[u8]) = (MARKER.as_bytes(), &self.tail);
        for start in 0..starts {
            // Comparing one byte first keeps the search from slowing the game down.
            if all[start] == marker[0] && all[start..].starts_with(marker) {
                self.found += usize::from(!all[start..].starts_with(self.own.as_bytes()));
            }
        }
        self.tail.drain(..starts);
    }
}

/// Bytes in the queue before a guest's link.
struct Packet {
    /// The secret of the link that they come over, unless they are the host's.
    link: Option<[u8; 32]>,
    bytes: Vec<u8>,
}

/// Puts what guests have for each other in their queues. These links are in memory.
pub fn carry_links(guests: &mut [Guest]) {
    let mut ends: HashMap<[u8; 32], Vec<usize>> = HashMap::new();
    for Guest { number, viewer, .. } in guests.iter_mut() {
        viewer.links_mut().for_each(|link| ends.entry(link.secret()).or_default().push(*number));
    }
    let mut packets: Vec<(usize, Packet)> = Vec::new();
    for Guest { number, viewer, .. } in guests.iter_mut() {
        for link in viewer.links_mut() {
            let secret = link.secret();
            let Some(&to) = ends[&secret].iter().find(|end| *end != number) else { continue };
            link.send(|bytes| {
                packets.push((to, Packet { link: Some(secret), bytes: bytes.to_vec() }));
                bytes.len()
            });
        }
    }
    packets.into_iter().for_each(|(to, packet)| guests[to].queue.push_back(packet));
}

pub struct Guest {
    pub number: usize,
    pub world: World,
    pub viewer: Viewer<Request>,
    pub scanner: Scanner,
    /// Its requests that have no answer yet.
    pub waiting: usize,
    queue: VecDeque<Packet>,
    stream: TcpStream,
    /// The host's end of the stream, and its name for that.
    far_end: TcpStream,
    connection: Connection,
}

impl Guest {
    pub fn connect(number: usize, connection: Connection, token: &str) -> Outcome<Guest> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let stream = TcpStream::connect(socket.local_addr()?)?;
        let (far_end, _) = socket.accept()?;
        for end in [&stream, &far_end] {
            end.set_nonblocking(true)?;
            end.set_nodelay(true)?;
        }
        let mut world: World = game::empty_world()?;
        let viewer: Viewer<Request> = Viewer::new(&mut world, token);
        Ok(Guest {
            number,
            world,
            viewer,
            scanner: Scanner::new(number),
            waiting: 0,
            queue: VecDeque::new(),
            stream,
            far_end,
            connection,
        })
    }

    pub fn share(&mut self, bytes_per_second: usize) {
        self.viewer.share_blobs(Some(&script::player(self.number)));
        self.viewer.limits_mut().upload_rate = bytes_per_second;
    }

    /// Carries bytes between the host and its end of the stream.
    pub fn serve(&mut self, host: &mut Host<Request>) {
        let mut bytes = Vec::new();
        // It fails once there is no more to read, and keeps what there was.
        _ = self.far_end.read_to_end(&mut bytes);
        host.receive(self.connection, &bytes);
        host.send(self.connection, |bytes| self.far_end.write(bytes).unwrap_or(0));
    }

    pub fn ask_to_move(&mut self, to: Square) -> Outcome {
        let token: Entity = game::find(&self.world, &script::player(self.number))?;
        self.viewer.request(&self.world, &Request::Move { token, to })?;
        self.waiting += 1;
        Ok(())
    }

    /// Takes at most `bytes` from its queue. What it leaves unused is lost, so there are no bursts.
    pub fn tick(&mut self, bytes: usize) -> Outcome {
        self.read()?;
        self.take(bytes);
        for event in self.viewer.update(&mut self.world, TICK) {
            match event {
                ViewerEvent::Answered { outcome, .. } => {
                    outcome?;
                    self.waiting -= 1;
                }
                ViewerEvent::Left(error) => {
                    return Err(format!("{} left: {error}", script::player(self.number)).into());
                }
                _ => {}
            }
        }
        // A broken stream takes nothing, and says so to the next read.
        self.viewer.send(|bytes: &[u8]| self.stream.write(bytes).unwrap_or(0));
        Ok(())
    }

    fn read(&mut self) -> io::Result<()> {
        let mut bytes = Vec::new();
        match self.stream.read_to_end(&mut bytes) {
            Ok(_) => self.viewer.disconnect("the host closed it"),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        self.queue.push_back(Packet { link: None, bytes });
        Ok(())
    }

    fn take(&mut self, mut room: usize) {
        while let Some(Packet { link, mut bytes }) = self.queue.pop_front() {
            let rest = bytes.split_off(room.min(bytes.len()));
            room -= bytes.len();
            if link.is_none() {
                self.scanner.scan(&bytes);
                let taken = self.viewer.receive(&bytes);
                assert_eq!(taken, bytes.len(), "a viewer that updates after each read has room");
            } else if let Some(end) = self.viewer.links_mut().find(|it| Some(it.secret()) == link) {
                end.receive(&bytes);
            }
            if !rest.is_empty() {
                return self.queue.push_front(Packet { link, bytes: rest });
            }
        }
    }
}
