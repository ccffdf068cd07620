//! The rows that write a world as bytes, and read it back. Both times include the file's checksum.

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, Schema, Type};

use super::structure::sum_drops;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Life, Position, Velocity};
use crate::scenes::Drops;

fn empty() -> World {
    let schema: Schema = Schema::new()
        .with(Type::<Position>::component("position"))
        .with(Type::<Velocity>::component("velocity"))
        .with(Type::<Life>::component("life"));
    let mut world: World = World::new();
    world.set_schema(&schema).expect("the names differ");
    world
}

fn filled(drops: &Drops) -> World {
    let mut world: World = empty();
    world.spawn_batch(drops.rows()).expect("the drops fit in memory");
    world
}

fn encode(world: &World) -> Vec<u8> {
    world.to_binary().expect("every type is declared")
}

fn decode(bytes: &[u8]) -> World {
    let mut world: World = empty();
    world.load(bytes, Load::world()).expect("the bytes are whole");
    world
}

pub fn save(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = filled(drops);
    drop(encode(&world));
    let mut bytes: Vec<u8> = Vec::new();
    clock.once(|| bytes = encode(&world));
    sum_drops(&decode(&bytes))
}

pub fn save_to_reused_buffer(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: World = filled(drops);
    let mut bytes: Vec<u8> = encode(&world);
    // Or the first save would pass the check for the second.
    bytes.fill(0);
    clock.once(|| world.to_binary_into(&mut bytes).expect("every type is declared"));
    sum_drops(&decode(&bytes))
}

pub fn load(drops: &Drops, clock: &mut Clock) -> Checksum {
    let bytes: Vec<u8> = encode(&filled(drops));
    let mut loaded: Option<World> = None;
    clock.once(|| loaded = Some(decode(&bytes)));
    sum_drops(&loaded.expect("the clock ran it"))
}
