//! A world that keeps a time for every value, and asks a filter of one entity after another.

use std::collections::BTreeMap;

use harrow_ecs::query::RuntimeFilter;
use harrow_ecs::{ComponentId, Entity};

use super::kinds::{KINDS, Kind, TEAMS, Team, has_row_versions};

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    pub number: u32,
    pub enabled: bool,
    changed: u32,
    added: u32,
    switched: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub cells: [Option<Cell>; KINDS],
    /// When it came to its place.
    moved: u32,
}

/// The components and the team, which together choose a table.
type Shape = ([bool; KINDS], Option<u32>);

impl Row {
    pub fn has(&self, kind: usize) -> bool {
        self.cells[kind].is_some_and(|cell| cell.enabled)
    }

    pub fn team(&self) -> Option<u32> {
        self.cells[Team::KIND].map(|cell| cell.number % TEAMS)
    }

    fn shape(&self) -> Shape {
        (self.cells.map(|cell| cell.is_some()), self.team())
    }
}

/// Without row versions, `Changed` has a least and a greatest right answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    Must,
    May,
}

#[derive(Default)]
pub struct Naive {
    pub ids: Vec<ComponentId>,
    pub now: u32,
    pub rows: BTreeMap<Entity, Row>,
    /// The non-empty tables in order, each with its rows in order.
    tables: Vec<(Shape, Vec<Entity>)>,
    /// The entities that ever lost each kind, in order.
    pub removals: [Vec<Entity>; KINDS],
    last_change: [u32; KINDS],
    last_move: u32,
}

impl Naive {
    pub fn in_order(&self) -> impl Iterator<Item = (Entity, &Row)> {
        self.tables.iter().flat_map(|table| &table.1).map(|entity| (*entity, &self.rows[entity]))
    }

    pub fn select(&self, keep: impl Fn(&Row) -> bool) -> Vec<Entity> {
        self.in_order().filter(|(_, row)| keep(row)).map(|(entity, _)| entity).collect()
    }

    /// Marks a value as changed, and lends it.
    pub fn touch(&mut self, entity: Entity, kind: usize) -> &mut Cell {
        let cell = self.rows.get_mut(&entity).unwrap().cells[kind].as_mut().unwrap();
        (cell.changed, self.last_change[kind]) = (self.now, self.now);
        cell
    }

    pub fn switch(&mut self, entity: Entity, kind: usize, enabled: bool) {
        if self.rows[&entity].has(kind) != enabled {
            let (now, cell) = (self.now, self.touch(entity, kind));
            (cell.enabled, cell.switched) = (enabled, now);
        }
    }

    pub fn with(&mut self, mut row: Row, kinds: &[usize], number: u32) -> Row {
        for &kind in kinds {
            let added = row.cells[kind].map_or(self.now, |old| old.added);
            row.cells[kind] =
                Some(Cell { number, enabled: true, changed: self.now, added, switched: self.now });
            self.last_change[kind] = self.now;
        }
        row
    }

    pub fn clone_of(&mut self, prefab: Entity) -> Row {
        let mut row = Row::default();
        for (kind, cell) in self.rows[&prefab].cells.into_iter().enumerate() {
            if let Some(cell) = cell {
                row = self.with(row, &[kind], cell.number);
                row.cells[kind].as_mut().unwrap().enabled = cell.enabled;
            }
        }
        row
    }

    /// One operation, which gives each entity a new row or none. Entities go to the ends of their new
    /// tables in order, and then the last rows of each table fill its gaps, in order.
    pub fn apply(&mut self, changes: impl IntoIterator<Item = (Entity, Option<Row>)>) {
        let mut left = BTreeMap::new();
        for (entity, row) in changes {
            let old = match row {
                Some(row) => self.rows.insert(entity, row),
                None => self.rows.remove(&entity),
            };
            for (kind, removals) in self.removals.iter_mut().enumerate() {
                let holds = |row: Option<Row>| row.is_some_and(|row| row.cells[kind].is_some());
                removals.extend((holds(old) && !holds(row)).then_some(entity));
            }
            let [from, to] = [old, row].map(|row| row.map(|row| row.shape()));
            if from == to {
                continue;
            }
            self.last_move = self.now;
            left.extend(from.map(|shape| (entity, shape)));
            if let Some(shape) = to {
                self.rows.get_mut(&entity).unwrap().moved = self.now;
                match self.tables.iter_mut().find(|table| table.0 == shape) {
                    Some(table) => table.1.push(entity),
                    None => self.tables.push((shape, vec![entity])),
                }
            }
        }
        if left.is_empty() {
            return;
        }
        for (shape, entities) in &mut self.tables {
            let stays = |entity: &Entity| left.get(entity) != Some(shape);
            let len = entities.iter().filter(|entity| stays(entity)).count();
            let mut survivors = entities.split_off(len).into_iter().filter(stays);
            for gap in entities.iter_mut().filter(|entity| !stays(entity)) {
                *gap = survivors.next().unwrap();
                self.rows.get_mut(gap).unwrap().moved = self.now;
            }
        }
        self.tables.retain(|table| !table.1.is_empty());
    }

    pub fn passes(&self, row: &Row, filter: &RuntimeFilter, since: u32, bound: Bound) -> bool {
        let kind = |id: &ComponentId| self.ids.iter().position(|other| other == id).unwrap();
        let has = |id: &ComponentId| row.has(kind(id));
        let cell = |id| row.cells[kind(id)];
        let passes = |member| self.passes(row, member, since, bound);
        match filter {
            RuntimeFilter::With(id) => has(id),
            RuntimeFilter::Without(id) => !has(id),
            RuntimeFilter::Disabled(id) => row.cells[kind(id)].is_some() && !has(id),
            RuntimeFilter::AnyOf(ids) => ids.iter().any(has),
            RuntimeFilter::OneOf(ids) => ids.iter().filter(|id| has(id)).count() == 1,
            RuntimeFilter::Changed(id) if bound == Bound::May && !has_row_versions(kind(id)) => {
                has(id) && since < self.last_change[kind(id)]
            }
            RuntimeFilter::Changed(id) => {
                cell(id).is_some_and(|it| it.enabled && since < it.changed)
            }
            RuntimeFilter::Added(id) => cell(id).is_some_and(|it| it.enabled && since < it.added),
            RuntimeFilter::NewlyDisabled(id) => {
                cell(id).is_some_and(|it| !it.enabled && since < it.switched)
            }
            RuntimeFilter::RowsChanged if bound == Bound::Must => since < row.moved,
            RuntimeFilter::RowsChanged => since < self.last_move,
            RuntimeFilter::Or(members) => members.iter().any(passes),
            RuntimeFilter::All(members) => members.iter().all(passes),
            _ => panic!("the model doesn't know {filter:?}"),
        }
    }

    /// Panics unless `found` is a right answer, in the right order.
    #[track_caller]
    pub fn judge(&self, found: &[Entity], filter: &RuntimeFilter, since: u32) {
        let mut found = found.iter().peekable();
        for (entity, row) in self.in_order() {
            let given = found.next_if_eq(&&entity).is_some();
            let bound = if given { Bound::May } else { Bound::Must };
            assert!(
                self.passes(row, filter, since, bound) == given,
                "{filter:?} since {since} says {given} of {entity}: {row:?}"
            );
        }
        assert_eq!(found.next(), None, "{filter:?} gives an entity out of order");
    }
}
