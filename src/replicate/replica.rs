//! What a viewer has from its host, and taking in one tick.

use std::time::Duration;

use super::apply::apply;
use super::delta::Delta;
use super::held::Held;
use super::repair::repair;
use super::slots::WORLD;
use super::smooth::Smoothing;
use super::synced::Synced;
use super::tick::{FRESH, WHOLE};
use super::{Limits, NetError};
use crate::World;
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

#[derive(Default)]
pub(super) struct Replica {
    held: Held,
    /// The host's number for the last tick.
    pub(super) tick: u64,
    /// The id of its session and the ticks of that which it has applied, unless the last one failed.
    session: Option<(u64, u64)>,
    greetings: u64,
    /// Whether its session began on an earlier connection, so that its world is still to be put right.
    is_resumed: bool,
    pub(super) smoothing: Smoothing,
}

impl Replica {
    /// Starts a connection, and writes its part of the greeting.
    pub(super) fn greet(&mut self, out: &mut Vec<u8>) {
        let (session, ticks) = self.session.unwrap_or_default();
        (self.greetings, self.is_resumed) = (self.greetings + 1, true);
        out.number(self.greetings);
        out.word(session);
        out.number(ticks);
    }

    pub(super) fn wait(&mut self, elapsed: Duration) {
        self.smoothing.wait(elapsed);
    }

    /// Returns whether it has just caught up, for the first time on this connection.
    pub(super) fn take_tick(
        &mut self,
        mut input: Input<'_>,
        world: &mut World,
        synced: &Synced,
        limits: &Limits,
    ) -> Result<bool, NetError> {
        let (session, tick, micros, flags) =
            (self.session.take(), input.number()?, input.number()?, input.byte()?);
        let (id, ticks) = match session {
            _ if flags & FRESH != 0 => (input.word()?, 0),
            Some(session) => session,
            None => return Err(Problem::new("a first tick must start a session").into()),
        };
        // One that is sent again may be for an earlier connection.
        let is_whole = flags & WHOLE != 0 && input.number()? == self.greetings;
        if flags & FRESH != 0 {
            self.held.start_again();
        }
        let delta = NetError::check_memory(limits.tick_memory, || {
            let mut news = self.held.take(input, synced, limits.tick_bytes)?;
            if flags & FRESH != 0 {
                news.whole.push(WORLD);
                self.is_resumed = false;
            }
            if is_whole && self.is_resumed {
                repair(&self.held, world, synced, &mut news);
            }
            // What an earlier session left stays until it is certain not to come again.
            if flags & WHOLE != 0 {
                news.gone.extend(self.held.ids.iter().filter(|it| !it.1).map(|it| *it.0));
            }
            news.gone.retain(|id| self.held.ids.get(id) == Some(&false));
            Ok((Delta::new(&self.held, &mut news, world, synced)?, news.gone))
        });
        let (delta, gone) = delta?;
        self.smoothing.before_tick(world, Duration::from_micros(micros));
        // They count as the host's until they are gone, so that joining again can finish the work.
        apply(world, delta, &|id| self.held.ids.contains_key(&id), synced)
            .map_err(|error| NetError::Failed(error.to_string()))?;
        gone.iter().for_each(|id| _ = self.held.ids.remove(id));
        self.smoothing.after_tick(world).map_err(|error| NetError::Failed(error.to_string()))?;
        (self.session, self.tick) = (Some((id, ticks + 1)), tick);
        Ok(is_whole)
    }
}
