use harrow_ecs::prelude::*;
use harrow_ecs::query::{Lazy, IncludeDisabled};

#[derive(Component, Lanes, Clone, Copy, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u32);

#[derive(Component, Lanes, Clone, Copy, PartialEq, Eq, Hash)]
#[harrow(split, shared)] //~ a shared component has no column to split
struct Both(u32);

fn writes_a_shared_component(world: &mut World, entity: Entity) {
    world.query::<&mut Team>(); //~ a shared component changes with `insert`
    world.query::<Lazy<&mut Team>>(); //~ a shared component changes with `insert`
    world.get_mut::<Team>(entity); //~ a shared component changes with `insert`
}

fn changes_a_borrowed_world(world: &World) {
    world.query_ref::<&u8>().despawn(); //~ no method named `despawn`
    world.query_ref::<&u8>().insert(1_u16); //~ no method named `insert`
    world.query_ref::<&mut Enabled<u8>>(); //~ writes, so it needs `&mut World`
    world.query_ref::<Option<Lazy<&mut u8>>>(); //~ writes, so it needs `&mut World`
    world.query_ref::<IncludeDisabled<&mut u8>>(); //~ writes, so it needs `&mut World`
}

fn shares_what_a_lookup_writes(world: &mut World, entity: Entity) {
    world.query::<&mut u8>().lookup().get(entity); //~ writes, so it needs `&mut World`
}

fn mixes_up_filters_and_components(world: &World) {
    world.query_ref::<()>().filter::<Or<(u8, u16)>>(); //~ is not a filter
    world.query_ref::<()>().filter::<AnyOf<(With<u8>, u16)>>(); //~ is not a component
    world.query_ref::<()>().with_shared(1_u8); //~ Shared
}

fn main() {}
