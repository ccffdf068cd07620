use harrow_ecs::prelude::*;

fn spawn_while_iterating(world: &mut World) {
    for _ in world.query_ref::<&u8>() {
        world.spawn(1_u8); //~ cannot borrow `*world` as mutable
    }
}

fn two_writers(world: &mut World) {
    let first = world.query::<&mut u8>().iter();
    let second = world.query::<&mut u8>().iter(); //~ more than once
    first.zip(second).count();
}

fn reference_across_a_despawn(world: &mut World, entity: Entity) -> u8 {
    let value = world.get::<u8>(entity).unwrap();
    world.despawn(entity).unwrap(); //~ cannot borrow `*world` as mutable
    *value
}

fn chunk_outlives_its_world() -> usize {
    let world = World::new();
    let chunk = world.tables().next().unwrap().chunks().next().unwrap();
    drop(world); //~ cannot move out of `world`
    chunk.len()
}

fn columns_twice(world: &mut World) {
    for mut chunk in world.query::<&mut u8>().chunks() {
        let first = chunk.columns();
        let second = chunk.columns(); //~ more than once
        first.swap_with_slice(second);
    }
    for mut chunk in world.chunks_mut() {
        let written = chunk.column_mut::<u8>().unwrap();
        let read = chunk.as_chunk().column::<u8>().unwrap(); //~ also borrowed as mutable
        written.copy_from_slice(read);
    }
}

fn item_escapes_for_each(world: &mut World) {
    let mut kept = Vec::new();
    world.query::<&mut u8>().for_each(|value| kept.push(value)); //~ escapes
}

#[kernel]
fn writes_a_read_term(value: &f32) {
    *value += 1.0; //~ cannot borrow
}

fn main() {}
