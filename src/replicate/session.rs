//! One viewer's run of ticks. It outlasts a connection for a while, so that a viewer who comes back gets only what it
//! missed.

use std::collections::VecDeque;
use std::time::Duration;

use super::advance::Pass;
use super::frame::{Frame, TICK};
use super::peer::{Connection, Peer};
use super::slots::Stamp;
use super::tick::{FRESH, WHOLE};
use super::view::View;
use super::{Limits, NetError};
use crate::save::error::Problem;
use crate::save::wire::{Input, Put};

/// The most ticks that are kept for a viewer that may not have had them.
const MOST_KEPT: usize = 1024;
/// The most that the head and the end of a tick's frame take.
const FRAME_BYTES: usize = 32;

/// A viewer draws a change that comes after a lull in no more time than this.
const LONGEST_TICK: Duration = Duration::from_millis(100);

/// What a viewer says of itself when it greets.
#[derive(Clone, Copy)]
pub(super) struct Greeting {
    /// How often it has.
    number: u64,
    /// The session that it had, or 0, and how many of that one's ticks it applied.
    session: u64,
    ticks: u64,
}

impl Greeting {
    pub(super) fn take(input: &mut Input<'_>) -> Result<Greeting, Problem> {
        Ok(Greeting { number: input.number()?, session: input.word()?, ticks: input.number()? })
    }
}

pub(super) struct Session {
    pub(super) view: View,
    id: u64,
    /// Or how long it has had none.
    pub(super) connection: Result<Connection, Duration>,
    /// The seed that the viewer was given.
    pub(super) known_seed: Option<u64>,
    /// Which of the host's ledgers it watches.
    pub(super) ledger: usize,
    /// The number of ticks that it has made, the last of them, and the bytes of those.
    ticks: u64,
    kept: VecDeque<Frame>,
    kept_bytes: usize,
    /// The number of the greeting, until the viewer has been told that it has caught up. It has once nothing waits
    /// that was due by the tick in which the whole world had been looked at.
    joining: Option<(u64, Option<Stamp>)>,
    /// So many of the peer's answers go out once nothing waits that was due by this tick.
    answers: Option<(usize, Stamp)>,
    /// The bytes that it is over its budget.
    debt: usize,
    /// The time since its last tick.
    elapsed: Duration,
}

impl Session {
    pub(super) fn new(view: View, id: u64, known_seed: Option<u64>, ledger: usize) -> Session {
        Session {
            view,
            id,
            connection: Err(Duration::ZERO),
            known_seed,
            ledger,
            ticks: 0,
            kept: VecDeque::new(),
            kept_bytes: 0,
            joining: None,
            answers: None,
            debt: 0,
            elapsed: Duration::ZERO,
        }
    }

    /// Starts from nothing on the same connection, and returns the old view.
    pub(super) fn restart(&mut self, view: View, id: u64, ledger: usize) -> View {
        let joining = Some((self.joining.map_or(0, |(greeting, _)| greeting), None));
        let new = Session {
            connection: self.connection,
            joining,
            ..Session::new(view, id, self.known_seed, ledger)
        };
        std::mem::replace(self, new).view
    }

    /// The ticks that a viewer has missed, if it has them all.
    pub(super) fn missed(&self, greeting: Greeting) -> Option<impl Iterator<Item = &Frame>> {
        let missed =
            self.ticks.checked_sub(greeting.ticks).filter(|_| greeting.session == self.id)?;
        Some(self.kept.range((self.kept.len() as u64).checked_sub(missed)? as usize..))
    }

    pub(super) fn connect(&mut self, connection: Connection, peer: &mut Peer, greeting: Greeting) {
        self.missed(greeting).into_iter().flatten().for_each(|frame| peer.give(Some(frame)));
        (self.connection, self.joining, self.answers) =
            (Ok(connection), Some((greeting.number, None)), None);
    }

    pub(super) fn is_joining(&self) -> bool {
        self.joining.is_some()
    }

    /// Lets a tick's time pass, and returns whether it is a whole tick over its budget.
    pub(super) fn wait(&mut self, elapsed: Duration, budget: Option<usize>) -> bool {
        self.elapsed = self.elapsed.saturating_add(elapsed).min(LONGEST_TICK.max(elapsed));
        self.connection = self.connection.map_err(|time| time.saturating_add(elapsed));
        let rest = budget.and_then(|budget| self.debt.checked_sub(budget));
        self.debt = rest.unwrap_or(self.debt);
        rest.is_some()
    }

    /// Gives the peer its tick, and the answers that the viewer can see the outcome of by then.
    pub(super) fn advance(
        &mut self,
        mut pass: Pass<'_>,
        peer: &mut Peer,
        tick: u64,
        limits: &Limits,
    ) -> Result<(), NetError> {
        let (now, budget, is_fresh, mut body) =
            (pass.ledger.now, pass.room, self.view.time == 0, Vec::new());
        pass.room = budget.map(|budget| budget.saturating_sub(self.debt + FRAME_BYTES));
        let has_news = self
            .view
            .advance(&mut pass, &mut body)
            .map_err(|problem| NetError::Failed(problem.to_string()))?;
        let has_had = |time: Stamp| self.view.waiting.values().all(|wait| wait.due > time);
        let whole = self
            .joining
            .take_if(|(_, looked)| self.view.scan.is_none() && has_had(*looked.get_or_insert(now)));

        let frame = (has_news || is_fresh || whole.is_some()).then(|| {
            Frame::new(TICK, |out| {
                out.reserve_exact(FRAME_BYTES + body.len());
                [tick, std::mem::take(&mut self.elapsed).as_micros() as u64]
                    .into_iter()
                    .for_each(|number| out.number(number));
                out.push(if is_fresh { FRESH } else { 0 } | whole.map_or(0, |_| WHOLE));
                is_fresh.then(|| out.word(self.id));
                whole.into_iter().for_each(|(greeting, _)| out.number(greeting));
                out.extend_from_slice(&body);
            })
        });
        frame.iter().try_for_each(|frame| frame.check_size(limits.tick_bytes))?;

        self.answers =
            self.answers.or((!peer.answers.is_empty()).then_some((peer.answers.len(), now)));
        let due = self.answers.take_if(|(_, time)| has_had(*time)).map_or(0, |(count, _)| count);
        let later = peer.answers.split_off(due);
        peer.give(frame.as_ref());
        peer.answers = later;
        let bytes = frame.as_ref().map_or(0, |frame| frame.bytes().len());
        // What can't wait adds to no debt, or enough of it would hold up the rest for ever.
        if !pass.is_in_debt {
            self.debt = budget.map_or(0, |budget| (self.debt + bytes).saturating_sub(budget));
        }
        frame.into_iter().for_each(|frame| self.keep(frame, limits));
        Ok(())
    }

    /// It got this tick because it had taken all but a backlog of those before.
    fn keep(&mut self, frame: Frame, limits: &Limits) {
        while self.kept_bytes > limits.backlog_bytes || self.kept.len() >= MOST_KEPT {
            self.kept_bytes -= self.kept.pop_front().map_or(0, |old| old.len());
        }
        (self.ticks, self.kept_bytes) = (self.ticks + 1, self.kept_bytes + frame.len());
        self.kept.push_back(frame);
    }
}
