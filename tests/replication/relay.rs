//! Stands on loopback between a viewer and a room's host, to record, change and cut what they say.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};

use crate::room::Room;

#[derive(Clone, Copy, Debug)]
pub enum Harm {
    Flip,
    Drop,
    /// Sends this many of the bytes before it again.
    Replay(usize),
}

/// One direction of the latest connection.
#[derive(Default)]
pub struct Way {
    /// All that its sender wrote.
    pub log: Vec<u8>,
    /// What is still to be done, and to which byte.
    pub harm: Option<(Harm, usize)>,
    waiting: Vec<u8>,
}

impl Way {
    fn carry(&mut self, mut from: &TcpStream, mut to: &TcpStream) {
        let start = self.log.len();
        _ = from.read_to_end(&mut self.log);
        let mut new = self.log[start..].to_vec();
        if let Some((harm, at)) = self.harm.take_if(|(_, at)| (start..self.log.len()).contains(at))
        {
            match harm {
                Harm::Flip => new[at - start] ^= 4,
                Harm::Drop => _ = new.remove(at - start),
                Harm::Replay(len) => {
                    new.splice(at - start..at - start, self.log[at - len..at].iter().copied());
                }
            }
        }
        self.waiting.append(&mut new);
        self.waiting.drain(..to.write(&self.waiting).unwrap_or(0));
    }
}

pub struct Relay {
    socket: TcpListener,
    /// The viewer's and the host's.
    ends: Option<[TcpStream; 2]>,
    pub up: Way,
    pub down: Way,
}

impl Relay {
    pub fn new() -> Relay {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        socket.set_nonblocking(true).unwrap();
        Relay { socket, ends: None, up: Way::default(), down: Way::default() }
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.local_addr().unwrap()
    }

    pub fn cut(&mut self) {
        self.ends = None;
    }

    /// The stream of a viewer that has dialed, for a test that poses as the host.
    pub fn accept(&self) -> Option<TcpStream> {
        self.socket.accept().ok().map(|(stream, _)| prepared(stream))
    }

    pub fn pump(&mut self, room: &Room) {
        if let Some(near) = self.accept() {
            self.ends = Some([near, prepared(room.raw_stream())]);
            for way in [&mut self.up, &mut self.down] {
                *way = Way { harm: way.harm, ..Way::default() };
            }
        }
        if let Some([near, far]) = &self.ends {
            self.up.carry(near, far);
            self.down.carry(far, near);
        }
    }
}

fn prepared(stream: TcpStream) -> TcpStream {
    stream.set_nonblocking(true).unwrap();
    stream.set_nodelay(true).unwrap();
    stream
}
