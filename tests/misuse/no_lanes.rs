use harrow_ecs::prelude::*;

#[derive(Lanes, Clone, Copy)] //~ `char` has no lanes
struct Letter {
    value: char, //~ `char` has no lanes
}

#[derive(Lanes, Clone)]
struct Labelled {
    size: f32,
    label: String, //~ move the field to a component of its own
}

#[derive(Component)]
struct Name(String);

#[kernel] //~ `Name` has no lanes
fn shout(name: &mut Name) {}

fn main() {}
