use harrow_ecs::prelude::*;

#[derive(Lanes, Clone, Copy)]
#[repr(u8)]
enum Mood { Idle, Chase, Flee }

#[derive(Component, Lanes, Clone, Copy)]
struct Unit { n: u32, mood: Mood, slots: [f32; 4] }

#[kernel]
fn lost_write(unit: &mut Unit) {
    let slot = &mut unit.slots[unit.n as usize]; //~ cannot borrow
    *slot = 1.0;
}

#[kernel]
fn left_out(unit: &mut Unit) {
    match unit.mood { //~ `Mood::Flee` not covered
        Mood::Idle => unit.n = 0,
        Mood::Chase => unit.n = 1,
    }
}

#[kernel]
fn written_in_an_effect(unit: &mut Unit, #[act] list: &mut Vec<u32>) {
    unit.n = list.len() as u32; //~ can't write the kernel's variables
}

fn main() {}
