//! Where an address has its meaning.

use std::net::IpAddr;

/// The ports below this are those of the system's services, and are never dialed.
pub(in crate::replicate) const FIRST_PORT: u16 = 1024;

/// An address is given only to viewers in its own scope. To any other it would name the wrong machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::replicate) enum Scope {
    /// The user's own transport, whose addresses are any text.
    Custom,
    Machine,
    Local,
    Internet,
}

impl Scope {
    pub(in crate::replicate) fn of(ip: IpAddr) -> Scope {
        match ip.to_canonical() {
            ip if ip.is_loopback() || ip.is_unspecified() => Scope::Machine,
            IpAddr::V4(ip) if ip.is_private() || ip.is_link_local() => Scope::Local,
            // The range that carriers and overlay networks share.
            IpAddr::V4(ip) if matches!(ip.octets(), [100, 64..128, ..]) => Scope::Local,
            IpAddr::V6(ip) if ip.is_unique_local() || ip.is_unicast_link_local() => Scope::Local,
            _ => Scope::Internet,
        }
    }
}
