//! A server and a client of `bevy_replicon`, joined in memory.

use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy::time::TimePlugin;
use bevy_replicon::prelude::*;
use bevy_replicon::test_app::ServerTestAppExt;
use serde::{Deserialize, Serialize};

#[derive(Component, Serialize, Deserialize)]
struct Spot([f32; 3]);

pub struct Pair {
    server: App,
    client: App,
    ids: Vec<Entity>,
}

fn app() -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, StatesPlugin, RepliconPlugins.set(ServerPlugin::new(PostUpdate))));
    app.replicate::<Spot>().finish();
    app
}

impl Pair {
    pub fn new(spots: impl Iterator<Item = [f32; 3]>) -> Pair {
        let (mut server, mut client) = (app(), app());
        let ids =
            server.world_mut().spawn_batch(spots.map(|spot| (Replicated, Spot(spot)))).collect();
        server.connect_client(&mut client);
        Pair { server, client, ids }
    }

    pub fn set(&mut self, number: usize, spot: [f32; 3]) {
        self.server.world_mut().get_mut::<Spot>(self.ids[number]).unwrap().0 = spot;
    }

    pub fn update_server(&mut self) {
        self.server.update();
    }

    /// Gives the client its tick and the server the acknowledgement, and returns the bytes of the tick.
    pub fn deliver(&mut self) -> usize {
        let bytes = self
            .server
            .world()
            .resource::<ServerMessages>()
            .iter_sent()
            .map(|message| message.2.len())
            .sum();
        self.server.exchange_with_client(&mut self.client);
        self.client.update();
        self.server.exchange_with_client(&mut self.client);
        bytes
    }

    pub fn shown(&mut self) -> Vec<[f32; 3]> {
        self.client
            .world_mut()
            .query::<&Spot>()
            .iter(self.client.world())
            .map(|spot| spot.0)
            .collect()
    }
}
