//! Runs the contenders on one workload, in turns, and checks that they agree.
//!
//! A round gives each way of each contender one turn, on a world of its own that is built for that
//! turn. So noise and the luck of placement fall on all alike, and a figure is the least of any round.

use std::hint::black_box;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::contenders::{Contender, Role, Way};
use crate::scenes::Scene;

/// The least time of one way.
pub struct Timing {
    pub contender: &'static str,
    pub role: Role,
    pub way: &'static str,
    pub ns: f64,
    /// As a [`Clock`] has them, from the same turn.
    pub systems: Vec<(String, f64)>,
}

/// The result of one workload.
pub struct Row {
    pub workload: &'static str,
    pub timings: Vec<Timing>,
}

impl Row {
    /// The contender's fastest way, unless it lacks the feature.
    pub fn ns(&self, contender: &str) -> Option<f64> {
        self.fastest(|timing: &Timing| timing.contender == contender)
            .map(|timing: &Timing| timing.ns)
    }

    /// The best peer, and its time divided by Harrow's.
    pub fn lead(&self) -> Option<(&'static str, f64)> {
        let harrow: &Timing = self.fastest(|timing: &Timing| timing.role == Role::Harrow)?;
        let peer: &Timing = self.fastest(|timing: &Timing| timing.role == Role::Peer)?;
        Some((peer.contender, peer.ns / harrow.ns))
    }

    fn fastest(&self, wanted: impl Fn(&Timing) -> bool) -> Option<&Timing> {
        self.timings
            .iter()
            .filter(|timing: &&Timing| wanted(timing))
            .min_by(|a: &&Timing, b: &&Timing| a.ns.total_cmp(&b.ns))
    }
}

/// Two contenders did different work, so their times can't be compared.
#[derive(Debug, thiserror::Error)]
#[error("the results of {workload} differ: {first}, but {other}")]
pub struct Mismatch {
    workload: &'static str,
    first: String,
    other: String,
}

/// Times every way that `ways` picks from a contender.
pub fn race<S: Scene>(
    workload: &'static str,
    scene: &S,
    rounds: usize,
    contenders: &[Contender],
    ways: fn(&Contender) -> &'static [Way<S>],
) -> Result<Row, Mismatch> {
    let mut turns: Vec<&Way<S>> = Vec::new();
    let mut timings: Vec<Timing> = Vec::new();
    for contender in contenders {
        for way in ways(contender) {
            turns.push(way);
            let (contender, role): (&str, Role) = (contender.name, contender.role);
            timings.push(Timing {
                contender,
                role,
                way: way.0,
                ns: f64::INFINITY,
                systems: Vec::new(),
            });
        }
    }

    let mut first: Option<Checksum> = None;
    for _ in 0..rounds {
        for (index, Way(_, turn)) in turns.iter().enumerate() {
            let mut clock: Clock = Clock::new(scene.entities());
            let checksum: Checksum = turn(scene, &mut clock);
            let expected: Checksum = *first.get_or_insert(checksum);
            if checksum != expected {
                let describe = |timing: &Timing, checksum: Checksum| -> String {
                    format!("{} ({}) gave {checksum}", timing.contender, timing.way)
                };
                return Err(Mismatch {
                    workload,
                    first: describe(&timings[0], expected),
                    other: describe(&timings[index], checksum),
                });
            }
            if clock.ns_per_entity() < timings[index].ns {
                (timings[index].ns, timings[index].systems) =
                    (clock.ns_per_entity(), clock.systems);
            }
        }
    }
    Ok(Row { workload, timings })
}

/// Once glibc has freed a large block, it keeps memory up to that size and stops returning it to the
/// system. Doing so first spares the peers page faults, and makes `--only` agree with a whole run.
pub fn warm_allocator() {
    // The effect ends at 32 MiB.
    drop(black_box(Vec::<u8>::with_capacity(31 << 20)));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contenders::ALL;
    use crate::scenes::Bodies;

    #[test]
    fn a_contender_with_another_result_is_named_in_an_error() {
        let idle: Contender = Contender {
            name: "idle",
            motion: &[Way("nothing", |_: &Bodies, _: &mut Clock| Checksum::default())],
            ..ALL[1]
        };
        let outcome: Result<Row, Mismatch> =
            race("move", &Bodies::new(2, 500), 1, &[ALL[0], idle], |of: &Contender| of.motion);
        let message: String = outcome.err().expect("the results differ").to_string();
        assert!(message.contains("but idle (nothing) gave"), "{message}");
    }
}
