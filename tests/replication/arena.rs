//! A host and several viewers in memory, with places, for tests of interest, budgets and joins.

use std::collections::BTreeSet;
use std::io::Write;
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::replicate::{Connection, Host, Viewer, ViewerEvent};
use harrow_ecs::save::{Schema, Type};

use crate::pair::world;

pub type Spot = [f32; 2];
pub const TICK: Duration = Duration::from_millis(10);

pub struct Seat {
    pub world: World,
    pub viewer: Viewer<u32>,
    connection: Connection,
    /// What the last tick gave it.
    pub bytes: Vec<u8>,
    pub events: Vec<ViewerEvent>,
    /// While this is set, what it is sent is lost.
    pub is_cut: bool,
}

pub struct Arena {
    pub world: World,
    pub host: Host<u32>,
    pub seats: Vec<Seat>,
    schema: Schema,
}

impl Arena {
    /// Nobody has joined. Each viewer's name is its number.
    pub fn new() -> Arena {
        Arena::with(Schema::new().with(Type::<Spot>::component("spot").synced(true)))
    }

    pub fn with(schema: Schema) -> Arena {
        let schema = schema.with(Type::<u32>::component("number").synced(true));
        let mut world = world(&schema, 1);
        Arena { host: Host::new(&mut world), world, seats: Vec::new(), schema }
    }

    pub fn seat(&mut self) {
        let (name, mut world) = (self.seats.len().to_string(), world(&self.schema, 0));
        self.host.invite(&name, &name);
        let (viewer, connection) = (Viewer::new(&mut world, &name), self.host.connect());
        self.seats.push(Seat {
            world,
            viewer,
            connection,
            bytes: Vec::new(),
            events: Vec::new(),
            is_cut: false,
        });
    }

    pub fn reconnect(&mut self, at: usize) {
        self.host.disconnect(self.seats[at].connection, "cut");
        self.seats[at].viewer.reconnect();
        (self.seats[at].connection, self.seats[at].is_cut) = (self.host.connect(), false);
    }

    pub fn upload(&mut self) {
        for seat in &mut self.seats {
            seat.viewer.send(|bytes| self.host.receive(seat.connection, bytes));
        }
    }

    pub fn tick(&mut self) {
        self.upload();
        self.host.update(&mut self.world, TICK);
        for Seat { world, viewer, connection, bytes, events, is_cut } in &mut self.seats {
            bytes.clear();
            self.host.send(*connection, |more| bytes.write(more).unwrap());
            viewer.receive(if *is_cut { &[] } else { bytes });
            events.extend(viewer.update(world, TICK));
            assert_eq!(viewer.error(), None);
        }
    }

    /// Ticks until all have joined, and returns the bytes that the last viewer got in each.
    pub fn join(&mut self) -> Vec<usize> {
        let mut sizes = Vec::new();
        while self.seats.iter().any(|seat| seat.viewer.name().is_none()) {
            self.tick();
            sizes.extend(self.seats.last().map(|seat| seat.bytes.len()));
            assert!(sizes.len() < 1000, "they never joined");
        }
        sizes
    }

    /// The numbers of the entities that a viewer has.
    pub fn numbers(&self, at: usize) -> Vec<u32> {
        Vec::from_iter(BTreeSet::from_iter(
            self.seats[at].world.query_ref::<&u32>().iter().copied(),
        ))
    }

    /// The first viewer's copy of an entity.
    pub fn copy(&self, entity: Entity) -> Entity {
        self.seats[0].world.find_stable_id(self.world.stable_id(entity).unwrap()).unwrap()
    }

    pub fn shown<T: Component + Clone>(&self, entity: Entity) -> T {
        T::clone(&self.seats[0].world.get::<T>(self.copy(entity)).unwrap())
    }
}
