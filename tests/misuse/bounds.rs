use harrow_ecs::prelude::*;

struct Bare;

#[derive(Component)]
struct Local(std::rc::Rc<u8>); //~ cannot be sent between threads

#[derive(Component, Clone, Copy)] //~ add `#[derive(Lanes, Clone, Copy)]`
#[harrow(split)]
struct SplitWithoutLanes(f32);

#[kernel]
fn writes(value: &mut f32) {
    if value.lt(0.0) {
        *value = value.lt(1.0).select(*value, value.to_i32()); //~ a mask can't select between
    }
}

#[harrow_ecs::kernels::dispatch]
fn halves<S: Simd>(start: f32) {
    let mut value = F32::<S>::splat(start);
    while value.gt(1.0) { //~ ask `active.any(mask)`
        value *= 0.5;
    }
}

fn misuse(world: &mut World) {
    world.spawn((1_u8, Bare)); //~ add `#[derive(Component)]`
    world.query::<u8>(); //~ use `&T`, `&mut T`, `Option<&T>`
    world.query::<(&u8, With<f32>)>(); //~ go in the filter
    world.query_ref::<(&u8, &mut f32)>(); //~ writes, so it needs `&mut World`
    world.run_ref(writes()); //~ writes, so it needs `&mut World`
    world.run(writes); //~ call the `#[kernel]` function
}

fn main() {}
