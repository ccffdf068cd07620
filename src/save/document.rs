//! A file that has been read, in either format, before any of its names or values is looked at.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use super::error::Problem;
use super::plain::Shape;
use super::source::Source;
use super::value::{Node, Reading, Unparsed};
use super::wire::{IdBytes, Input};
use crate::{Entity, StableId};

/// The version of both formats. Each earlier one is a part of it.
pub(super) const FORMAT: u32 = 2;

/// The frame, the tick, and the nanoseconds that are not yet simulated.
pub(super) type Clock = [u64; 3];

#[derive(Default)]
pub(super) struct Document<'a> {
    pub(super) seed: Option<u64>,
    pub(super) clock: Clock,
    /// The version of each type that its writer would have saved.
    pub(super) versions: BTreeMap<String, u32>,
    pub(super) unused: Vec<Entity>,
    /// Runs of entities that have the same components, in the order of their rows.
    pub(super) groups: Vec<Cow<'a, [IdBytes]>>,
    /// For each group.
    pub(super) columns: Vec<Vec<Column<'a>>>,
    pub(super) relations: BTreeMap<String, Edges>,
    pub(super) stable_ids: Vec<(Entity, StableId)>,
    pub(super) resources: Vec<(String, Node)>,
    /// In JSON, where each entity starts.
    pub(super) lines: HashMap<Entity, usize>,
}

pub(super) struct Column<'a> {
    pub(super) name: String,
    /// In JSON, that of its first value.
    pub(super) line: usize,
    pub(super) disabled: Vec<usize>,
    pub(super) data: Data<'a>,
}

/// A value for each entity of a group.
pub(crate) enum Data<'a> {
    /// The bytes are just that many rows.
    Plain(Shape, &'a [u8]),
    Trees(&'a [u8]),
    Texts(Vec<Unparsed<'a>>),
}

/// An entity, one that it is related to, and the line in JSON.
pub(super) type Pair = (Entity, Entity, usize);

#[derive(Default)]
pub(super) struct Edges {
    /// Each source with each of its targets, in order.
    pub(super) targets: Vec<Pair>,
    /// Some targets with their sources, in order.
    pub(super) sources: Vec<Pair>,
}

type ReadValue<'a> = dyn FnMut(&Node, Source<'_>) -> Result<(), Problem> + 'a;

impl Data<'_> {
    /// Calls `read` on the tree of each value.
    pub(super) fn each(
        &self,
        entities: &[Entity],
        source: Source<'_>,
        read: &mut ReadValue<'_>,
    ) -> Result<(), Problem> {
        let compact: Reading = Reading { compact: true, ..source.reading.clone() };
        let mut input: Input<'_> = Input(match self {
            Data::Plain(_, bytes) | Data::Trees(bytes) => bytes,
            Data::Texts(_) => &[],
        });
        for (row, entity) in entities.iter().enumerate() {
            let outcome: Result<(), Problem> = match self {
                Data::Plain(shape, _) => shape
                    .read(&mut input, |node| read(node, Source { reading: &compact, ..source })),
                Data::Trees(_) => Node::take(&mut input).and_then(|node: Node| read(&node, source)),
                Data::Texts(texts) => texts[row].node().and_then(|node| read(&node, source)),
            };
            outcome.map_err(|problem: Problem| problem.of(*entity))?;
        }
        input.end()
    }
}
