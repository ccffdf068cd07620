//! A count of ticks.

#![forbid(unsafe_code)]

use crate::Component;
use crate::kernels::{Lanes, helper};

/// Counts ticks down, once or again and again. It has no rounding, so it ends on the same tick everywhere. Use it as
/// a component or as a field of one, in kernels too. The default has ended already.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Gun {
///     reload: Timer,
///     shots: u32,
/// }
///
/// #[kernel]
/// fn fire(gun: &mut Gun) {
///     if gun.reload.tick() {
///         gun.shots += 1;
///     }
/// }
///
/// let mut world = World::new();
/// let gun = world.spawn(Gun { reload: Timer::every(30), shots: 0 });
/// (0..90).for_each(|_| world.run(fire()));
/// assert_eq!(world.get::<Gun>(gun)?.shots, 3);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Component, Lanes, Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "save", derive(serde::Serialize, serde::Deserialize))]
#[harrow(split)]
pub struct Timer {
    /// The ticks until it next ends, or 0 if it has ended for good.
    pub left: u32,
    /// The ticks that it starts from again each time, or 0 if it runs only once.
    pub period: u32,
}

#[helper]
impl Timer {
    /// One that ends on the last of that many ticks. With 0 it has ended already.
    pub fn once(ticks: u32) -> Timer {
        Timer { left: ticks, period: 0 }
    }

    /// One that ends each time that so many ticks have passed. 0 counts as 1.
    pub fn every(ticks: u32) -> Timer {
        Timer { left: ticks.max(1), period: ticks.max(1) }
    }

    /// Counts one tick, and returns whether it has ended on this one.
    pub fn tick(&mut self) -> bool {
        let ends = self.left == 1;
        self.left = if ends { self.period } else { self.left.max(1) - 1 };
        ends
    }

    /// Whether it has ended for good.
    pub fn is_done(&self) -> bool {
        self.left == 0
    }
}
