//! What a simulated player does with the controller.

use harrow_ecs::kernels::random::{Draws, Stream};

/// The ticks for which a player keeps an input.
const HELD: u32 = 12;
const STREAM: u64 = u64::from_be_bytes(*b"controls");
/// A player is always pushing the stick. So the first guess, [`Input::IDLE`], is always wrong.
const STICKS: [[i32; 2]; 8] =
    [[1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1], [0, -1], [1, -1]];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// The way in which the player moves their banner.
    pub stick: [i32; 2],
    /// Whether they call for more units.
    pub recruit: bool,
}

impl Input {
    pub const IDLE: Input = Input { stick: [0, 0], recruit: false };

    /// It depends on nothing in the world, so a player does the same at any delay.
    pub fn of(seed: u64, player: usize, tick: u32) -> Input {
        let draws: Draws = Stream::new(seed, (tick / HELD).into(), STREAM).of(player as u64);
        Input {
            stick: STICKS[draws.bits(0) as usize % STICKS.len()],
            recruit: draws.bits(1).is_multiple_of(2),
        }
    }
}

/// The inputs of both players for the tick that is being played.
pub struct Inputs(pub [Input; 2]);
