//! Checks for a program's own tests.

#![forbid(unsafe_code)]

use crate::World;
pub use crate::query::kernel::compare::compare_levels;
pub use crate::query::kernel::mismatch::Mismatch;
#[cfg(feature = "save")]
pub use crate::save::desync::repeat_tick;

/// Checks that the world's ids, tables and memory agree with each other. It visits every row.
///
/// ```
/// let mut world = harrow_ecs::World::new();
/// world.spawn((1_u8, 2.0_f64));
/// harrow_ecs::testing::check_invariants(&world);
/// ```
///
/// # Panics
/// If they don't, which means a bug in Harrow or in `unsafe` code that wrote past a slice.
pub fn check_invariants(world: &World) {
    world.store.check();
}
