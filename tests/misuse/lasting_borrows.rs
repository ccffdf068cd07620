use harrow_ecs::prelude::*;

fn nests_a_query_that_writes(mut all: Query<&mut u32>) {
    for _first in &mut all {
        for _second in &mut all {} //~ more than once
    }
}

fn copies_a_query_that_writes(all: Query<&mut u32>) {
    let _first = all.iter();
    let _second = all.iter(); //~ use of moved value
}

fn keeps_a_value_over_a_move(mut entity: harrow_ecs::EntityMut) {
    let value = entity.get::<u32>().unwrap();
    entity.insert(1_u8).unwrap(); //~ also borrowed as immutable
    println!("{value}");
}

fn main() {}
