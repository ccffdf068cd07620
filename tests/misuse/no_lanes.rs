use harrow_ecs::prelude::*;

#[derive(Lanes, Clone, Copy)] //~ `char` has no lanes
struct Letter {
    value: char, //~ `char` has no lanes
}

#[derive(Component)]
struct Name(String);

#[kernel] //~ `Name` has no lanes
fn shout(name: &mut Name) {}

fn main() {}
