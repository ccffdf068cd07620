//! A request as the host reads it, and its answer.

use serde::de::DeserializeOwned;

use super::NetError;
use super::alias::{Way, translated};
use super::frame::{ANSWER, Frame};
use super::ledger::Ledger;
use super::payload::{resolving, take_references};
use super::view::View;
use crate::World;
use crate::save::error::Problem;
use crate::save::value::{Node, Reading};
use crate::save::wire::{Input, Put};

/// What a viewer is told if the host's code panics. The panic's own text might name what is hidden.
pub(super) const PANICKED: &str = "the host panicked while it handled this request";

/// Reads what follows a request's number, into at most `memory` bytes.
pub(super) fn read<R: DeserializeOwned>(
    mut input: Input<'_>,
    world: &World,
    (view, ledger): (&View, &Ledger),
    memory: usize,
) -> Result<R, NetError> {
    let shown = |id| {
        let entity = world
            .find_stable_id(ledger.aliases.as_ref().map_or(id, |it| it.translate(id, Way::ToHost)));
        entity.filter(|entity| view.id_of(*entity, ledger) == Some(id))
    };
    let mut decode = || -> Result<R, Problem> {
        let entities = take_references(&mut input, shown)?;
        let node = Node::take(&mut input)?;
        input.end()?;
        let read = || resolving(entities, || node.read_part(&Reading::default()));
        translated(ledger.aliases.as_ref(), Way::ToHost, read)
    };
    NetError::check_memory(memory, || decode().map_err(|problem| problem.inside("request").into()))
}

pub(super) fn answer(number: u64, outcome: Result<(), &str>) -> Frame {
    Frame::new(ANSWER, |out| {
        out.number(number);
        out.push(outcome.is_ok().into());
        out.counted(outcome.err().unwrap_or_default().as_bytes());
    })
}
