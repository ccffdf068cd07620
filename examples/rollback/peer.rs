//! One player's machine: it predicts, rolls back and simulates again.
//!
//! Ticks count from 0. The ring has, under each recent tick, the world as it was before that tick.

use harrow_ecs::save::{SaveError, SnapshotRing};

use super::game::Game;
use super::input::Input;

pub struct Peer {
    pub game: Game,
    pub rollbacks: u64,
    pub repeated_ticks: u64,
    player: usize,
    ring: SnapshotRing,
    /// This player's input for each tick so far.
    own: Vec<Input>,
    /// The other's, as far as they have arrived. They come in order.
    received: Vec<Input>,
    /// What each tick in the world's past took the other's input to be.
    assumed: Vec<Input>,
    /// The first tick for which that has turned out wrong.
    first_wrong: Option<usize>,
}

impl Peer {
    /// No input may come more than `delay` ticks late.
    pub fn new(game: Game, player: usize, delay: u32) -> Peer {
        Peer {
            game,
            rollbacks: 0,
            repeated_ticks: 0,
            player,
            ring: SnapshotRing::new(delay as usize),
            own: Vec::new(),
            received: Vec::new(),
            assumed: Vec::new(),
            first_wrong: None,
        }
    }

    /// Takes the other player's next input.
    pub fn receive(&mut self, input: Input) {
        let tick: usize = self.received.len();
        self.received.push(input);
        if self.assumed.get(tick).is_some_and(|assumed: &Input| *assumed != input) {
            self.first_wrong.get_or_insert(tick);
        }
    }

    /// Plays one more tick, without waiting for the other player.
    pub fn advance(&mut self, input: Input) -> Result<(), SaveError> {
        self.correct()?;
        self.own.push(input);
        self.catch_up()
    }

    /// Goes back to the first wrong guess, if there is one, and from there to the present.
    pub fn correct(&mut self) -> Result<(), SaveError> {
        let Some(tick): Option<usize> = self.first_wrong.take() else { return Ok(()) };
        self.ring.restore(&mut self.game.world, tick as u64)?;
        self.assumed.truncate(tick);
        self.rollbacks += 1;
        self.repeated_ticks += (self.own.len() - tick) as u64;
        self.catch_up()
    }

    fn catch_up(&mut self) -> Result<(), SaveError> {
        for tick in self.assumed.len()..self.own.len() {
            let other: Input = match self.received.get(tick) {
                // Nothing can undo this tick, so it needs no snapshot.
                Some(input) => *input,
                None => {
                    self.ring.save(&mut self.game.world, tick as u64)?;
                    // People hold a button for many ticks, so the last input is a good guess.
                    self.received.last().copied().unwrap_or(Input::IDLE)
                }
            };
            self.assumed.push(other);
            let mut inputs: [Input; 2] = [other; 2];
            inputs[self.player] = self.own[tick];
            self.game.tick(inputs);
        }
        Ok(())
    }
}
