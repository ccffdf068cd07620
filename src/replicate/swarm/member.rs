//! What the host knows of one viewer's sharing.

use std::collections::BTreeMap;
use std::net::{IpAddr, SocketAddr};

use super::fallback::Fallback;
use super::scope::{FIRST_PORT, Scope};
use crate::replicate::frame::MOST_ADDRESS;
use crate::save::error::Problem;
use crate::save::wire::Input;

/// What a viewer has last said of a link. It only moves on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Report {
    Nothing,
    Ready,
    Lost,
}

#[derive(Default)]
pub(in crate::replicate) struct Member {
    /// Where a `Listener` has seen it. Then the viewer chooses only its port.
    pub(in crate::replicate) ip: Option<IpAddr>,
    /// What others are told to dial, while it shares.
    pub(super) address: Option<String>,
    /// The links that it has been told of.
    pub(super) links: BTreeMap<u64, Report>,
    pub(super) fallback: Fallback,
}

impl Member {
    pub(super) fn scope(&self) -> Scope {
        self.ip.map_or(Scope::Custom, Scope::of)
    }

    /// The viewer starts to share, or stops.
    pub(in crate::replicate) fn share(&mut self, mut input: Input<'_>) -> Result<(), Problem> {
        let text = if input.0.is_empty() { None } else { Some(input.text()?) };
        if text.is_some_and(|text| text.len() > MOST_ADDRESS) {
            return Err(Problem::new(format_args!("an address has over {MOST_ADDRESS} bytes")));
        }
        self.address = text.and_then(|text| match self.ip {
            None => Some(text.to_owned()),
            Some(ip) => {
                let port = text.parse().ok().filter(|port| *port >= FIRST_PORT)?;
                Some(SocketAddr::new(ip.to_canonical(), port).to_string())
            }
        });
        input.end()
    }

    /// The viewer tells of a link, which the host may have ended since.
    pub(in crate::replicate) fn report(&mut self, mut input: Input<'_>) -> Result<(), Problem> {
        let (link, is_ready) = (input.number()?, input.byte()? != 0);
        if let Some(report) = self.links.get_mut(&link) {
            *report = (*report).max(if is_ready { Report::Ready } else { Report::Lost });
        }
        input.end()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::save::wire::Put;

    #[test]
    fn a_viewer_whose_ip_is_known_chooses_only_a_high_port_and_stays_in_its_scope() {
        let seen_at = |ip: &str, text: &str| {
            let (mut member, mut body) = (Member::default(), Vec::new());
            member.ip = ip.parse().ok();
            body.counted(text.as_bytes());
            assert!(member.share(Input(&body)).is_ok());
            (member.scope(), member.address)
        };
        let at = |scope: Scope, address: &str| (scope, Some(address.to_owned()));
        assert_eq!(seen_at("::ffff:192.0.2.1", "4000"), at(Scope::Internet, "192.0.2.1:4000"));
        assert_eq!(seen_at("10.0.0.2", "4000"), at(Scope::Local, "10.0.0.2:4000"));
        assert_eq!(seen_at("::1", "4000"), at(Scope::Machine, "[::1]:4000"));
        assert_eq!(seen_at("", "192.0.2.9:4000"), at(Scope::Custom, "192.0.2.9:4000"));
        for text in ["192.0.2.9:4000", "22", "70000", ""] {
            assert_eq!(seen_at("192.0.2.1", text).1, None);
        }
    }
}
