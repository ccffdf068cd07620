//! Answers the page between two frames, and undoes what it switched on once the page has gone.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::ask::{self, Ask, Field, Question, Refusal, Reply};
use super::clock::Clock;
use super::{entities, map, overview};
use crate::kernels::Cpu;
use crate::{Schedule, World};

/// The frames of a profile.
const FRAMES: usize = 120;
/// After this long without a question, nobody is watching.
const SILENCE: Duration = Duration::from_secs(5);
/// After this long, a pause ends. A browser lets a hidden page ask only once in a minute.
const ABSENCE: Duration = Duration::from_secs(90);
/// Once a frame has spent this long on answers, the rest wait for the next.
const BUDGET: Duration = Duration::from_millis(2);

#[derive(Default)]
pub(super) struct Session {
    /// When the page last asked, unless it is known to have gone.
    heard: Option<Instant>,
    /// Whether the profile and the pause are the page's, and not the game's own.
    profiles: bool,
    pauses: bool,
    clock: Clock,
}

impl Session {
    pub(super) fn serve<H>(
        &mut self,
        schedule: &mut Schedule<H>,
        world: &mut World,
        questions: impl Iterator<Item = Question>,
    ) {
        let mut spent = Duration::ZERO;
        // One that the server has given up on was reported as not done.
        for Question { ask, answer } in questions.filter(|it| !it.answer.is_closed()) {
            let (start, steps) = (*self.heard.insert(Instant::now()), matches!(ask, Ask::Step));
            let reply = self.answer(ask, schedule, world).map_err(|error| world.describe(error));
            spent += start.elapsed();
            _ = answer.send((reply, start.elapsed().as_secs_f64() * 1e3));
            if steps || spent > BUDGET {
                break;
            }
        }
        match self.heard.map(|heard| heard.elapsed()) {
            Some(quiet) if quiet > ABSENCE => self.leave(schedule),
            Some(quiet) if quiet > SILENCE && !schedule.is_paused() => {
                self.stop_profiling(schedule)
            }
            Some(_) if schedule.profile_capacity() == 0 => {
                schedule.keep_profile(FRAMES);
                self.profiles = true;
            }
            _ => {}
        }
    }

    pub(super) fn leave<H>(&mut self, schedule: &mut Schedule<H>) {
        self.stop_profiling(schedule);
        if self.pauses {
            schedule.set_paused(false);
        }
        (self.heard, self.pauses, self.clock) = (None, false, Clock::default());
    }

    fn stop_profiling<H>(&mut self, schedule: &mut Schedule<H>) {
        if std::mem::take(&mut self.profiles) {
            schedule.keep_profile(0);
        }
    }

    fn pause<H>(&mut self, schedule: &mut Schedule<H>) {
        self.pauses |= !schedule.is_paused();
        schedule.set_paused(true);
    }

    fn answer<H>(
        &mut self,
        ask: Ask,
        schedule: &mut Schedule<H>,
        world: &mut World,
    ) -> Result<Reply, Refusal> {
        let json = |value| Ok(Reply::Json(value));
        match ask {
            Ask::Frame => return json(overview::frame(&schedule.profile(world), world)),
            Ask::Trace => return Ok(Reply::Bytes(schedule.profile(world).to_trace().into())),
            Ask::World => return json(overview::world(world)),
            Ask::Search { words, page } => return json(entities::search(world, &words, page)),
            Ask::Entity { id } => return json(entities::entity(world, ask::entity(&id)?)?),
            Ask::Map { x, y, colour } => {
                return Ok(Reply::Bytes(map::dots(world, [Some(x), Some(y), colour])?));
            }
            Ask::Clock => return json(self.clock.show(schedule, world)),
            Ask::Checksum => return json(overview::checksum(world)?),
            Ask::SetField { id, field: Field(number, path), text } => {
                world.set_field(ask::entity(&id)?, ask::component(world, number)?, &path, &text)?;
            }
            Ask::SetJson { id, name, text } => {
                entities::set_json(world, ask::entity(&id)?, &name, &text)?
            }
            Ask::SetEnabled { id, component, enabled } => {
                world.set_enabled_by_id(
                    ask::entity(&id)?,
                    ask::component(world, component)?,
                    enabled,
                )?;
            }
            Ask::Despawn { id } => world.despawn(ask::entity(&id)?)?,
            Ask::Pause => self.pause(schedule),
            Ask::Resume => {
                schedule.set_paused(false);
                (self.pauses, self.clock) = (false, Clock::default());
            }
            Ask::Leave => self.leave(schedule),
            Ask::Step => {
                self.pause(schedule);
                self.clock.remember(world);
                schedule.step();
            }
            Ask::Back => {
                self.clock.go_back(world)?;
                self.pause(schedule);
            }
            Ask::Level { name } => {
                world.set_cpu(Cpu::at(name.parse()?)?);
                // The times of the old level would blur those of the new.
                let frames = schedule.profile_capacity();
                [0, frames].into_iter().for_each(|frames| schedule.keep_profile(frames));
            }
        }
        json(Value::Null)
    }
}
