//! A server and a client of `bevy_replicon`.

use harrow_replicon_peer::Pair;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::replication::{Shown, TICKS, WARM_TICKS};

pub fn run(scene: &Shown, clock: &mut Clock) -> Checksum {
    let (mut pair, mut bytes) = (Pair::new(scene.spots.iter().map(|spot| spot.0)), 0);
    for tick in 0..TICKS {
        scene.changes(tick).for_each(|(number, spot)| pair.set(number, spot.0));
        if tick < WARM_TICKS {
            pair.update_server()
        } else {
            clock.once(|| pair.update_server())
        }
        bytes = pair.deliver();
    }
    scene.finish("bevy_replicon", bytes, pair.shown().into_iter())
}
