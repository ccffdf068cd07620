use std::cell::Cell;

use harrow_ecs::prelude::*;

#[derive(Lanes, Clone, Copy)]
#[repr(u8)]
enum Mood { Idle, Chase, Flee }

#[derive(Component, Lanes, Clone, Copy)]
struct Unit { x: f32, n: u32, mood: Mood, slots: [f32; 4] }

impl Unit {
    fn speed(&self) -> f32 { self.x }
    fn from_x(_: f32) -> Unit { todo!() }
}

fn plain(x: f32) -> f32 { x }

fn unmarked<S: Simd>(x: F32<S>) -> F32<S> { x }

macro_rules! reset {
    ($place:expr) => { $place = 0.0 };
}

#[kernel]
fn calls(unit: &mut Unit) {
    unit.x = plain(unit.x); //~ mark it `#[helper]`
    unit.x = unmarked(unit.x); //~ mark it `#[helper]`
    unit.x = unit.speed(); //~ put `#[helper]` on its `impl`
    *unit = Unit::from_x(unit.x); //~ put `#[helper]` on its `impl`
    unit.x = unit.x.mul_add(2.0, 1.0); //~ neither a method of the lanes nor a helper
}

#[kernel]
fn hidden_writes(unit: &mut Unit) {
    if unit.n > 0 {
        unit.slots.swap(0, 1); //~ neither a method of the lanes nor a helper
    }
}

#[kernel]
fn writes_without_a_semicolon(unit: &mut Unit) {
    match unit.mood {
        Mood::Idle => unit.slots.reverse(), //~ neither a method of the lanes nor a helper
        Mood::Chase => unit.slots.rotate_left(1), //~ neither a method of the lanes nor a helper
        Mood::Flee => unit.slots.as_mut_slice().reverse(), //~ for the entities that didn't take it
    }
}

#[kernel]
fn writes_out_of_sight(unit: &mut Unit) {
    let mut speed = 1.0;
    let _ = if unit.n > 0 { unit.slots.rotate_left(1) } else {}; //~ would change the array
    macro_rules! stop {
        () => { unit.x *= 0.0 };
    }
    if unit.x > 0.0 {
        stop!(); //~ write it out, or make it a `#[helper]`
        reset!(speed); //~ write it out, or make it a `#[helper]`
        <_ as std::ops::AddAssign<f32>>::add_assign(&mut unit.x, 1.0); //~ call a `#[helper]`
    }
}

#[kernel]
fn writes_in_effects(unit: &mut Unit, #[act] list: &mut Vec<u32>, #[uniform] ids: &std::sync::atomic::AtomicU32) {
    let mut n = 0;
    if list.is_empty() {
        n = 1; //~ can't write the kernel's variables
    }
    unit.n = n + ids.fetch_add(1, std::sync::atomic::Ordering::Relaxed); //~ would get the same value
}

#[kernel]
fn macros(unit: &mut Unit) {
    if unit.n > 0 {
        reset!(unit.x); //~ write it out, or make it a `#[helper]`
    }
}

#[kernel]
fn ranges(unit: &mut Unit) {
    for _ in (0..unit.n).rev() {} //~ `for i in a..b`
}

#[kernel]
fn searches(unit: &Unit, #[uniform] table: &[u32]) {
    let _ = table.iter().position(|n| *n == unit.n); //~ write a `for` loop
    let _ = unit.slots.iter().filter(|x| **x > 0.0); //~ write a `for` loop
}

#[kernel]
fn shared_iterators(unit: &Unit, #[uniform] table: &[u32]) {
    let mut rest = table.iter();
    for n in &mut rest { //~ would advance the iterator
        if *n > unit.n { break; }
    }
}

#[kernel]
fn iterators(unit: &Unit) {
    let mut slots = unit.slots.iter();
    if unit.n > 0 {
        let _first = slots.next(); //~ for the entities that didn't take it
    }
}

#[kernel]
fn patterns(unit: &Unit) {
    if let (0, n) | (n, 0) = (unit.n, unit.n) {} //~ an arm of its own
}

#[kernel]
fn comparisons(unit: &Unit) {
    if *unit == *unit {} //~ PartialEq
    if unit.n {} //~ a condition must be a `bool`
}

#[kernel]
fn no_lanes(unit: &Unit) {
    let _name = if unit.n > 0 { "some" } else { "none" }; //~ `&str`
}

#[kernel]
fn results_of_effects(unit: &mut Unit, #[act] list: &mut Vec<u32>) {
    if list.is_empty() {
        return; //~ can't leave a statement that runs as an effect
    }
}

#[kernel]
fn lookups_in_effects(me: Entity, others: Lookup<&u32>, #[act] list: &mut Vec<u32>) {
    list.push(others.get(me).0); //~ use it in a `let` before the statement
}

#[helper]
fn counts(x: f32, #[uniform] calls: &Cell<u32>) -> f32 {
    calls.set(1); //~ a helper can't have a side effect
    x
}

#[helper]
fn resets(x: f32, #[uniform] calls: &Cell<u32>) {
    calls.set(0) //~ a helper can't have a side effect
}

#[helper]
fn shares(cells: &mut [f32]) {} //~ can't write what all entities share

#[helper]
fn lends(unit: &Unit) -> &f32 {} //~ return the value

#[helper]
fn generic<T>(value: T) {} //~ can't be generic in a type

#[kernel]
fn exits(unit: &mut Unit, #[uniform] table: &[f32]) {
    unit.x = table[if unit.n > 3 { return } else { 0 }]; //~ work it out in a `let`
    let 0..3 = unit.n else { std::process::abort() }; //~ must end in `return`
    break; //~ is outside a loop
}

#[kernel]
fn arms(unit: &mut Unit) {
    if let [.., 1.0] = unit.slots {} //~ can test nothing after `..`
    match unit.mood {
        #[cfg(test)] //~ test `cfg!` in its guard
        Mood::Idle => {}
        _ => {}
    }
}

#[kernel]
fn renamed_closures(unit: &mut Unit) {
    let n = unit.n;
    let mut clear = || unit.x = 0.0;
    let mut other = clear;
    if n > 0 {
        other(); //~ by the name that its `let` gave it
    }
}

#[kernel]
fn odd_syntax(unit: &Unit) {
    let _at = vec2(unit.x, 0.0); //~ write `Vec2::new`
    let _later = async { unit.x }; //~ a kernel can't do this
}

#[kernel]
fn values_of_effects(unit: &Unit, #[act] list: &mut Vec<u32>) {
    match unit.n { 0 if list.is_empty() => {} _ => {} } //~ its result can't be used here
}

static mut COUNT: u32 = 0;

#[helper]
fn counts_globally(n: u32) {
    if n > 0 {
        unsafe { COUNT = 1 }; //~ a helper can't have a side effect
    }
}

struct Grid<const N: usize>;

#[helper]
impl<const N: usize> Grid<N> {} //~ an `impl` that is generic

#[helper]
impl Default for Unit {} //~ an `impl` that has no trait

#[helper]
impl Unit {
    fn length(#[uniform] &self) {} //~ needs another name
}

#[helper]
impl Unit {
    fn boxed(self: Box<Self>) {} //~ takes `self`, `&self` or `&mut self`
}

#[kernel]
fn counts_neighbours(at: &[f32; 2], n: &mut usize, #[uniform] near: &Near<[f32; 2]>) {
    let all = near.within(*at, 1.0);
    for _ in all { //~ WithinOnlyInForLoop
        *n += 1;
    }
}

#[kernel]
fn acts_in_a_test(at: &[f32; 2], #[uniform] near: &Near<[f32; 2]>, #[act] asked: &mut Vec<Entity>) {
    let own = *at;
    if near.nearest(own, 1.0, |other| if true { asked.push(other.entity); true } else { false }).is_some() {} //~ can't have effects
}

#[derive(Component, Place)]
struct Nowhere(f32, f32); //~ the one named `position`

fn main() {}
