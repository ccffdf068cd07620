//! Who may ask. Any page in the browser can reach a port of this machine, and so can its other users.

use std::fmt::Write;
use std::io;

use hyper::header::{HOST, HeaderMap, ORIGIN};

pub(super) struct Guard {
    token: String,
    port: u16,
}

impl Guard {
    pub(super) fn new(port: u16) -> io::Result<Guard> {
        let (mut bytes, mut token) = ([0; 16], String::new());
        getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
        bytes.iter().for_each(|byte| _ = write!(token, "{byte:02x}"));
        Ok(Guard { token, port })
    }

    pub(super) fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// The part of the path after the token, or why the request is refused.
    pub(super) fn admit<'a>(
        &self,
        path: &'a str,
        headers: &HeaderMap,
    ) -> Result<&'a str, &'static str> {
        let hosts =
            Vec::from_iter(headers.get_all(HOST).iter().map(|it| it.to_str().unwrap_or_default()));
        // A name that someone else controls may lead here too.
        let is_own = |host: &str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
        };
        let [host] = hosts[..] else { return Err("a request needs one Host") };
        if !is_own(host) {
            return Err("the Host is foreign; open the address that the game printed");
        } else if headers.get_all(ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
            return Err("the Origin is foreign; only the explorer's own page may ask");
        }
        let given = path.strip_prefix('/').and_then(|path| path.split_at_checked(self.token.len()));
        // It takes as long whichever byte is wrong.
        let differs = |token: &str| {
            token.bytes().zip(self.token.bytes()).fold(0, |all, (a, b)| all | a ^ b) != 0
        };
        match given {
            Some((token, rest)) if !differs(token) => Ok(rest),
            _ => Err("the token is missing or wrong; open the address that the game printed"),
        }
    }
}
