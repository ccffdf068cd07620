//! A host and a viewer.

use std::io::Write;
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Host, Viewer};
use harrow_ecs::save::{Schema, Type};

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::replication::{Shown, Spot, TICKS, WARM_TICKS};

pub fn run(scene: &Shown, clock: &mut Clock) -> Checksum {
    let schema = Schema::new().with(Type::<Spot>::component("spot").synced(true));
    let [mut truth, mut copy] = [(); 2].map(|()| World::new());
    [&mut truth, &mut copy].into_iter().for_each(|world| world.set_schema(&schema).unwrap());
    let ids = truth.spawn_batch(scene.spots.iter().copied()).unwrap();
    let (mut host, mut viewer): (Host, Viewer) =
        (Host::new(&mut truth), Viewer::new(&mut copy, "secret"));
    host.invite("ada", "secret");
    let (connection, mut pipe, mut tick) = (host.connect(), Vec::new(), 0);
    while tick < TICKS {
        let has_joined = viewer.name().is_some();
        for (number, spot) in scene.changes(tick).filter(|_| has_joined) {
            *truth.get_mut::<Spot>(ids[number]).unwrap() = spot;
        }
        let mut work = || {
            viewer.send(|bytes| host.receive(connection, bytes));
            host.update(&mut truth, Duration::ZERO);
            pipe.clear();
            host.send(connection, |bytes| pipe.write(bytes).unwrap());
        };
        if tick < WARM_TICKS {
            work()
        } else {
            clock.once(work)
        }
        viewer.receive(&pipe);
        viewer.update(&mut copy, Duration::ZERO);
        assert_eq!(viewer.error(), None);
        tick += usize::from(has_joined);
    }
    scene.finish("harrow", pipe.len(), copy.query_ref::<&Spot>().iter().map(|spot| spot.0))
}
