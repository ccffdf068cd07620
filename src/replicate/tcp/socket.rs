//! Opening, reading and writing a stream without waiting.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::replicate::channel::Channel;

const BUFFER: usize = 32 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Connects on a thread of its own, and sends the channel's greeting.
pub(super) fn dial(
    address: SocketAddr,
    channel: &mut Channel,
) -> io::Result<JoinHandle<io::Result<TcpStream>>> {
    let mut greeting = Vec::new();
    channel.flush(|bytes| {
        greeting.extend_from_slice(bytes);
        bytes.len()
    });
    thread::Builder::new().spawn(move || {
        let mut stream = TcpStream::connect_timeout(&address, CONNECT_TIMEOUT)?;
        // At once, since a crowded listener turns the silent away first.
        stream.write_all(&greeting)?;
        prepared(stream)
    })
}

pub(super) fn prepared(stream: TcpStream) -> io::Result<TcpStream> {
    stream.set_nonblocking(true)?;
    stream.set_nodelay(true)?;
    Ok(stream)
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

/// Gives `take` what has come, until it returns false. The error says why the stream has ended.
pub(super) fn read(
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
pub(super) fn write(mut stream: &TcpStream, bytes: &[u8]) -> usize {
    stream.write(bytes).unwrap_or(0)
}
