//! All that can be seen of a world of samples, read without any of the code that saves it.

use harrow_ecs::StableId;
use harrow_ecs::prelude::*;
use harrow_ecs::testing::check_invariants;

use crate::kinds::KINDS;
use crate::samples::{COLUMNS, Score};

#[derive(Debug, PartialEq)]
struct Row {
    entity: Entity,
    values: Vec<Option<(u64, bool)>>,
    /// The targets and the sources, for each kind that has any.
    edges: Vec<(usize, Vec<Entity>, Vec<Entity>)>,
    stable_id: Option<StableId>,
}

pub struct Dump {
    /// In the order of iteration.
    rows: Vec<Row>,
    table_lens: Vec<usize>,
    roots: Vec<Entity>,
    score: Option<u32>,
    seed: u64,
}

fn row(world: &World, entity: Entity) -> Row {
    let edges = KINDS
        .iter()
        .enumerate()
        .map(|(index, kind)| (index, (kind.targets)(world, entity), (kind.sources)(world, entity)));
    let stable_id = world.stable_id(entity);
    assert!(stable_id.is_none_or(|id| world.find_stable_id(id) == Some(entity)));
    Row {
        entity,
        values: COLUMNS.iter().map(|column| (column.read)(world, entity)).collect(),
        edges: edges.filter(|(_, targets, sources)| targets.len() + sources.len() > 0).collect(),
        stable_id,
    }
}

pub fn entities(world: &World) -> Vec<Entity> {
    Vec::from_iter(world.query_ref::<Entity>())
}

impl Dump {
    pub fn of(world: &World) -> Dump {
        check_invariants(world);
        Dump {
            rows: entities(world).into_iter().map(|entity| row(world, entity)).collect(),
            table_lens: world.tables().map(|table| table.len()).collect(),
            roots: world.hierarchy().roots().collect(),
            score: world.resource::<Score>().ok().map(|score| *score.0.number),
            seed: world.seed(),
        }
    }

    /// Panics with the first thing in which `world` differs.
    #[track_caller]
    pub fn check(&self, world: &World, when: &str) {
        let now = Dump::of(world);
        for (now, then) in now.rows.iter().zip(&self.rows) {
            assert_eq!(now, then, "{when}");
        }
        assert_eq!(now.table_lens, self.table_lens, "the tables, {when}");
        assert_eq!(now.roots, self.roots, "the roots, {when}");
        assert_eq!((now.score, now.seed), (self.score, self.seed), "{when}");
    }
}
