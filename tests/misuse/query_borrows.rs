use harrow_ecs::prelude::*;
use harrow_ecs::query::{Lazy, Extractor, OfChunk};

fn two_items_of_one_lookup(world: &mut World, entity: Entity) {
    let mut lookup = world.query::<&mut u8>().lookup();
    let mut first = lookup.get_mut(entity).unwrap();
    let mut second = lookup.get_mut(entity).unwrap(); //~ more than once
    std::mem::swap(&mut *first, &mut *second);
}

fn lazy_column_read_while_written(world: &mut World) {
    for mut chunk in world.query::<Lazy<&mut u8>>().chunks() {
        let mut column = chunk.columns();
        let read = column.read();
        column.write().copy_from_slice(read); //~ also borrowed as immutable
    }
}

fn chunk_component_across_its_removal(world: &mut World) -> u8 {
    let value = world.query_ref::<OfChunk<u8>>().single().unwrap().unwrap();
    world.remove_chunk_component::<u8>(); //~ cannot borrow `*world` as mutable
    *value
}

fn item_escapes_insert_with(world: &mut World) {
    let mut kept = Vec::new();
    world.query::<&u8>().insert_with(|value| kept.push(value)).unwrap(); //~ escapes
}

#[kernel]
fn pushes_twice(value: &u32, #[extract] out: &mut Extractor<u32>) {
    out.push_where(value.lt(3), *value);
    out.push_where(value.gt(3), *value); //~ use of moved value
}

#[helper]
fn keep<S: Simd, T: 'static>(_: T) {}

#[kernel]
fn lazy_lanes_escape(value: Lazy<&mut u32>) {
    keep::<S, _>(value); //~ escapes
}

#[kernel]
fn lookup_lanes_escape(_value: &u32, others: Lookup<&u8>) {
    keep::<S, _>(others); //~ escapes
}

fn main() {}
