//! A server and a client of `bevy_replicon`.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::TimePlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::ServerTestAppExt;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::replication::{Shown, Spot, TICKS, WARM_TICKS};

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))));
    app.replicate::<Spot>().finish();
    app
}

pub fn run(scene: &Shown, clock: &mut Clock) -> Checksum {
    let (mut server, mut client, mut bytes) = (app(), app(), 0);
    let ids = Vec::from_iter(
        server.world_mut().spawn_batch(scene.spots.iter().map(|spot| (Replicated, *spot))),
    );
    server.connect_client(&mut client);
    for tick in 0..TICKS {
        for (number, spot) in scene.changes(tick) {
            *server.world_mut().get_mut::<Spot>(ids[number]).unwrap() = spot;
        }
        // Its acknowledgements, or the server would send the last changes again.
        server.exchange_with_client(&mut client);
        if tick < WARM_TICKS {
            server.update()
        } else {
            clock.once(|| server.update())
        }
        bytes = server
            .world()
            .resource::<ServerMessages>()
            .iter_sent()
            .map(|message| message.2.len())
            .sum();
        server.exchange_with_client(&mut client);
        client.update();
    }
    scene.finish("bevy_replicon", bytes, client.world_mut().query::<&Spot>().iter(client.world()))
}
