use harrow_ecs::prelude::*;

#[derive(Lanes, Clone, Copy)]
pub struct Guarded(f32); //~ mark it `pub`

#[derive(Lanes, Clone, Copy)]
enum Choice { One } //~ needs `#[repr(u8)]`

#[derive(Lanes, Clone, Copy)]
#[repr(u8)]
enum Loaded { One(f32) } //~ keep the fields beside it

#[derive(Lanes, Clone, Copy)] //~ a struct without fields has no lanes
struct Empty;

#[derive(Component)]
#[harrow(splat)] //~ they are `split`, `shared`, `row_versions` and
struct Misspelt;

#[kernel]
fn unmarked(value: &mut f32, dt: f32) {} //~ mark a value from the caller `#[uniform]`

#[kernel]
fn written(#[uniform] total: &mut f32) {} //~ a uniform can't be written

#[kernel]
fn returns(value: &f32) -> f32 {} //~ a kernel returns nothing

#[helper]
fn no_level(x: F32<S>) {} //~ write `fn no_level<S: Simd>(…)`

fn main() {}

#[helper]
fn opaque<S: Simd>(x: F32<S>) -> impl Copy {} //~ can't return `impl Trait`

#[kernel]
fn unnamed(#[uniform] scale: impl Copy) {} //~ use a named type parameter
