//! Runs each pass once, between two calls that an emulator's trace shows. `benches/emulated/run` counts what is between.

#![allow(dead_code, unused_imports)]

#[path = "../workloads/passes.rs"]
mod passes;
#[path = "../workloads/mod.rs"]
mod workloads;

use harrow_ecs::kernels::Cpu;

#[inline(never)]
fn turn_the_counter() {
    std::hint::black_box(());
}

fn main() {
    let level = Cpu::detect().unwrap().level();
    println!("path {level}");
    for (name, set_up) in passes::all() {
        let mut work = set_up(level);
        work();
        turn_the_counter();
        work();
        turn_the_counter();
        println!("{name}");
    }
}
