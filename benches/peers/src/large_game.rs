//! A game of 300 systems, 200 types of component and 2,000 tables, in which nothing happens.
//!
//! The first 100 types are inputs and the rest outputs. Each table has eight of either. Each system waits for
//! one input to change: 100 look at its 160 tables, and 200 at the dozen or so that have one output too.

use crate::scenes::Scene;

#[derive(harrow_ecs::Component, bevy_ecs::component::Component, Clone, Copy)]
pub struct Stat<const N: usize>(pub u32);

/// The greatest input so far.
#[derive(bevy_ecs::resource::Resource, Default)]
pub struct Record(pub u32);

pub struct LargeGame {
    /// Whether the time is that of building the schedule and of its first frame, and not of an idle one.
    pub times_build: bool,
}

impl Scene for LargeGame {
    fn entities(&self) -> usize {
        300
    }
}

/// The entities of each table.
pub const ROWS: u32 = 4;

/// Calls a macro with each number whose digits are in those lists.
macro_rules! for_numbers {
    ($each:ident, [$($tens:literal)*]) => {
        $($crate::large_game::for_numbers!($each, $tens, [0 1 2 3 4 5 6 7 8 9]);)*
    };
    ($each:ident, $tens:literal, [$($ones:literal)*]) => {
        $($each!(10 * $tens + $ones);)*
    };
}
pub(crate) use for_numbers;

/// Calls `$spawn` with each of 50 bundles of inputs, and `$insert` with each of 40 bundles of outputs.
macro_rules! for_bundles {
    ($spawn:ident, $insert:ident) => {
        macro_rules! inputs {
            ($n:expr) => {
                $spawn!(|value: u32| $crate::large_game::bundle!(value, 0, 2 * $n, [0 1 12 13 38 39 70 71]))
            };
        }
        macro_rules! outputs {
            ($n:expr) => {
                $insert!($crate::large_game::bundle!(0, 100, 5 * $n / 2, [0 1 2 31 32 33 64 65]))
            };
        }
        $crate::large_game::for_numbers!(inputs, [0 1 2 3 4]);
        $crate::large_game::for_numbers!(outputs, [0 1 2 3]);
    };
}
pub(crate) use for_bundles;

macro_rules! bundle {
    ($value:expr, $base:literal, $first:expr, [$($offset:literal)*]) => {
        ($($crate::large_game::Stat::<{ $base + ($first + $offset) % 100 }>($value),)*)
    };
}
pub(crate) use bundle;

/// Calls `$add` with each system, from two generic functions.
macro_rules! for_systems {
    ($add:ident, $record:ident, $follow:ident) => {
        macro_rules! three {
            ($n:expr) => {
                $add!($record::<{ $n }>);
                $add!($follow::<{ $n }, { 100 + $n }>);
                $add!($follow::<{ $n }, { 100 + ($n + 50) % 100 }>);
            };
        }
        $crate::large_game::for_numbers!(three, [0 1 2 3 4 5 6 7 8 9]);
    };
}
pub(crate) use for_systems;
