//! Which strangers are served first, when there are too many.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv6Addr, SocketAddr};

/// What one party is likely to have only one of: an IPv4 address, or the first half of an IPv6 one.
pub(super) fn origin(address: SocketAddr) -> IpAddr {
    match address.ip().to_canonical() {
        IpAddr::V6(ip) => Ipv6Addr::from_bits(ip.to_bits() >> 64 << 64).into(),
        ip => ip,
    }
}

/// Puts first those whose origin has the fewest strangers, then those who have spoken, and then the newest.
/// So a flood takes only its own room and time, and silence takes nobody's.
pub(super) fn rank<T, Age: Ord>(strangers: &mut [T], facts: impl Fn(&T) -> (IpAddr, bool, Age)) {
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
