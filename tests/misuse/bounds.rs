use harrow_ecs::prelude::*;

struct Bare;

#[derive(Component)]
struct Local(std::rc::Rc<u8>); //~ cannot be sent between threads

#[derive(Component, Clone, Copy)] //~ add `#[derive(Lanes, Clone, Copy)]`
#[harrow(split)]
struct SplitWithoutLanes(f32);

#[kernel]
fn writes(value: &mut f32) {
    if value.lt(0.0) { //~ choose with `mask.select(yes, no)`
        *value = value.lt(1.0).select(*value, value.to_i32()); //~ a mask can't select between
    }
}

#[helper]
fn halves<S: Simd>(mut value: F32<S>) -> F32<S> {
    while value.gt(1.0) { //~ ask `active.any(mask)`
        value *= 0.5;
    }
    value
}

fn misuse(world: &mut World) {
    world.spawn((1_u8, Bare)); //~ add `#[derive(Component)]`
    world.query::<u8>(); //~ use `&T`, `&mut T`, `Option<&T>`
    world.query::<(&u8, With<f32>)>(); //~ go in `.filter
    world.query_ref::<(&u8, &mut f32)>(); //~ writes, so it needs `&mut World`
    world.run_ref(writes()); //~ writes, so it needs `&mut World`
    world.run(writes); //~ call the `#[kernel]` function
}

fn main() {}
