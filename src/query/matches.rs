//! Which tables a condition matches and what is left to ask in each, kept up to date at the cost of the tables
//! that came and went.

#![forbid(unsafe_code)]

use super::condition::{Check, Condition, Fact, Name};
use crate::edit::Store;
use crate::table::{Sketch, Table, TableId, Tables, Track};

pub(crate) struct Matched {
    /// `GONE` once the table has been empty.
    pub(crate) table: TableId,
    /// A version that must be after the cursor for a row to match, or `Track::NONE`.
    pub(super) gate: Track,
    stamp: u64,
    /// `None` if every row matches.
    pub(crate) residual: Option<Box<Condition<Check>>>,
}

const GONE: TableId = TableId::MAX;

/// The non-empty tables of one world that may have a match, in order, as of `epoch`.
pub(crate) struct Matches {
    pub(crate) condition: Condition,
    /// Every component that its query fetches, and then every other that it asks about.
    pub(crate) names: Vec<Name>,
    /// The types that every match has. Most tables are ruled out by these alone.
    needed: Sketch,
    pub(crate) needs_cursor: bool,
    list: Vec<Matched>,
    /// How many of those are gone: in all, and before the first that isn't.
    gone: usize,
    first: usize,
    /// For a table that is not empty, its place in the list, or a number past the end of that.
    places: Vec<u32>,
    /// How many have a residual.
    pub(crate) residuals: usize,
    pub(super) epoch: u64,
}

impl Matches {
    pub(super) fn new(condition: Condition, mut names: Vec<Name>, store: &Store) -> Matches {
        let facts = condition.leaves();
        for fact in &facts {
            fact.watch(store);
            names.extend(fact.name().filter(|name| !names.contains(name)));
        }
        let needs_cursor = facts.into_iter().any(Fact::needs_cursor);
        let is_needed = |name: &Name| {
            condition.constant(&|fact| (fact.name() == Some(*name)).then_some(false)) == Some(false)
        };
        Matches {
            needed: Sketch::of(names.iter().copied().filter(is_needed).filter_map(Name::type_id)),
            condition,
            names,
            needs_cursor,
            list: Vec::new(),
            gone: 0,
            first: 0,
            places: Vec::new(),
            residuals: 0,
            epoch: 0,
        }
    }

    /// Whether it knows of all the tables that have come and gone.
    #[inline(always)]
    pub(crate) fn is_fresh(&self, store: &Store) -> bool {
        self.epoch == store.tables.epoch()
    }

    /// Some may be gone, and then name no table.
    #[inline(always)]
    pub(crate) fn list(&self) -> &[Matched] {
        self.list.get(self.first..).unwrap_or_default()
    }

    pub(crate) fn tables(&self) -> impl Iterator<Item = TableId> + Clone {
        self.list().iter().map(|matched| matched.table).filter(|id| *id != GONE)
    }

    /// The entry of a table that is not empty.
    #[inline]
    pub(crate) fn find(&self, table: TableId) -> Option<&Matched> {
        self.list.get(*self.places.get(table as usize)? as usize)
    }

    /// Tells `found` of each table that now matches, with whether all its rows do. It returns false if what
    /// it had told of before is void, and then it has to be called again.
    pub(super) fn catch_up(
        &mut self,
        tables: &Tables,
        found: &mut dyn FnMut(&Table, bool),
    ) -> bool {
        if (1..tables.reset()).contains(&self.epoch) {
            self.list.clear();
            self.places.clear();
            (self.gone, self.first, self.residuals, self.epoch) = (0, 0, 0, 0);
            return false;
        }
        match tables.left_since(self.epoch) {
            Some(left) => left.for_each(|id| {
                self.check(
                    self.places.get(id as usize).map_or(usize::MAX, |it| *it as usize),
                    tables,
                )
            }),
            None => (0..self.list.len()).for_each(|place| self.check(place, tables)),
        }
        if 2 * self.gone > self.list.len() {
            self.list.retain(|matched| matched.table != GONE);
            (0..)
                .zip(&self.list)
                .for_each(|(place, matched)| self.places[matched.table as usize] = place);
            (self.gone, self.first) = (0, 0);
        }
        self.first += self.list().iter().take_while(|matched| matched.table == GONE).count();
        for id in tables.since(self.epoch) {
            if !tables.may_have(id, self.needed) {
                continue;
            }
            let residual = match self.condition.resolve(&|fact| fact.in_table(&tables[id])) {
                Condition::Always(false) => continue,
                Condition::Always(true) => None,
                residual => Some(Box::new(residual)),
            };
            found(&tables[id], residual.is_none());
            self.residuals += usize::from(residual.is_some());
            self.places.resize(self.places.len().max(id as usize + 1), u32::MAX);
            self.places[id as usize] = self.list.len() as u32;
            let gate = residual.as_ref().and_then(|it| it.gate()).unwrap_or(Track::NONE);
            self.list.push(Matched { table: id, gate, stamp: tables.stamp(id), residual });
        }
        self.epoch = tables.epoch();
        true
    }

    /// Strikes out the entry at a place, if there is one and its table has been empty.
    fn check(&mut self, place: usize, tables: &Tables) {
        let is_stale = |it: &&mut Matched| it.table != GONE && tables.stamp(it.table) != it.stamp;
        if let Some(matched) = self.list.get_mut(place).filter(is_stale) {
            self.places[std::mem::replace(&mut matched.table, GONE) as usize] = u32::MAX;
            self.residuals -= usize::from(matched.residual.take().is_some());
            self.gone += 1;
        }
    }
}
