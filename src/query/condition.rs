//! What a query asks of an entity, as data. Types and runtime queries both come down to this.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::cell::Cell;

/// A component, which a world may not have met yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Type(TypeId),
    Id(ComponentId),
}

impl Name {
    pub(crate) fn of<T: 'static>() -> Name {
        Name::Type(TypeId::of::<T>())
    }

    pub(crate) fn type_id(self) -> Option<TypeId> {
        if let Name::Type(type_id) = self { Some(type_id) } else { None }
    }

    pub(crate) fn find(self, table: &Table) -> Option<ColumnId> {
        match self {
            Name::Type(type_id) => table.column_of_type(type_id),
            Name::Id(id) => table.column_by_id(id),
        }
    }
}

/// One thing that may be true of an entity. None is true of a component that it lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Present(Name),
    Enabled(Name),
    Changed(Name),
    Added(Name),
    /// It was disabled, or added, since the cursor.
    Switched(Name),
    RowsChanged,
    /// It has such an edge of this kind.
    Related(TypeId, Side),
}

impl Fact {
    pub(crate) fn name(self) -> Option<Name> {
        match self {
            Fact::Present(name) | Fact::Enabled(name) => Some(name),
            Fact::Changed(name) | Fact::Added(name) | Fact::Switched(name) => Some(name),
            Fact::RowsChanged | Fact::Related(..) => None,
        }
    }

    /// Whether it is about versions. Such a fact is never under `Not` or `One`.
    pub(crate) fn needs_cursor(self) -> bool {
        matches!(self, Fact::Changed(_) | Fact::Added(_) | Fact::Switched(_) | Fact::RowsChanged)
    }

    /// What is left to ask of a row of `table`.
    pub(crate) fn in_table(self, table: &Table) -> Condition<Check> {
        Is(match (self, self.name().and_then(|name| name.find(table))) {
            (Fact::RowsChanged, _) => Check::Rows,
            (Fact::Related(kind, side), _) => Check::Related(kind, side),
            (_, None) => return Always(false),
            (Fact::Enabled(_), Some(column)) if table.info(column).is_switchable() => {
                Check::Enabled(column)
            }
            (Fact::Present(_) | Fact::Enabled(_), _) => return Always(true),
            (Fact::Changed(_), Some(column)) => Check::Changed(column),
            (Fact::Added(_), Some(column)) => Check::Added(column),
            (Fact::Switched(_), Some(column)) => Check::Switched(column),
        })
    }

    /// Has the store keep, from now on, what it takes to answer.
    pub(crate) fn watch(self, store: &Store) {
        let (need, watches): (_, &[_]) = match self {
            Fact::Changed(_) => (Need::Moves, &[Watch::Writes]),
            Fact::Added(_) => (Need::Births, &[Watch::Gains]),
            Fact::Switched(_) => (Need::Births, &[Watch::Writes, Watch::Gains, Watch::Disables]),
            Fact::RowsChanged => (Need::Rows, &[]),
            _ => return,
        };
        store.history.clock.need(need);
        for &watch in watches {
            match self.name() {
                Some(Name::Type(type_id)) => {
                    store.components.watch_type(type_id, watch, store.now())
                }
                Some(Name::Id(id)) => {
                    _ = store.components.get(id).map(|info| info.watch(watch, store.now()))
                }
                None => {}
            }
        }
    }
}

/// A fact that differs between the rows of one table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    Enabled(ColumnId),
    Changed(ColumnId),
    Added(ColumnId),
    Switched(ColumnId),
    Rows,
    Related(TypeId, Side),
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Condition<Leaf = Fact> {
    Always(bool),
    Is(Leaf),
    Not(Box<Condition<Leaf>>),
    All(Vec<Condition<Leaf>>),
    Any(Vec<Condition<Leaf>>),
    /// Exactly one.
    One(Vec<Condition<Leaf>>),
}

use Condition::{All, Always, Any, Is, Not, One};

use crate::ComponentId;
use crate::change::Need;
use crate::component::Watch;
use crate::edit::Store;
use crate::graph::Side;
use crate::table::{ColumnId, Table};

impl Condition {
    pub(crate) fn with(name: Name) -> Condition {
        Is(Fact::Enabled(name))
    }

    pub(crate) fn without(name: Name) -> Condition {
        Condition::with(name).negated()
    }

    pub(crate) fn disabled(name: Name) -> Condition {
        All(vec![Is(Fact::Present(name)), Condition::without(name)])
    }

    pub(crate) fn changed(name: Name) -> Condition {
        All(vec![Condition::with(name), Is(Fact::Changed(name))])
    }

    pub(crate) fn added(name: Name) -> Condition {
        All(vec![Condition::with(name), Is(Fact::Added(name))])
    }

    pub(crate) fn newly_disabled(name: Name) -> Condition {
        All(vec![Condition::disabled(name), Is(Fact::Switched(name))])
    }

    /// Whether some entity could pass both, if the components in `switched` may be enabled or disabled at
    /// any time: by another thread, even between two looks of one condition.
    pub(crate) fn overlaps(&self, other: &Condition, switched: &[Name]) -> bool {
        let looks = Cell::new(0);
        let unknowns = |fact: Fact| -> Condition<Unknown> {
            match fact {
                Fact::Present(name) => Is(Unknown::Present(name)),
                Fact::Enabled(name) => {
                    let look = switched.contains(&name).then(|| looks.replace(looks.get() + 1));
                    All(vec![Is(Unknown::Present(name)), Is(Unknown::Bit(name, look))])
                }
                Fact::Related(kind, side) => Is(Unknown::Related(kind, side)),
                _ => Always(true),
            }
        };
        All(vec![self.resolve(&unknowns), other.resolve(&unknowns)]).is_satisfiable()
    }
}

/// Facts that don't depend on each other.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unknown {
    Present(Name),
    /// The enable bit, with the number of the look at it if it may be switched.
    Bit(Name, Option<u32>),
    Related(TypeId, Side),
}

impl<Leaf: Copy + PartialEq> Condition<Leaf> {
    /// Replaces each leaf, and simplifies until the result is a constant or holds none.
    pub(crate) fn resolve<New: Copy + PartialEq>(
        &self,
        leaf: &dyn Fn(Leaf) -> Condition<New>,
    ) -> Condition<New> {
        let members: &[Self] = match self {
            Always(value) => return Always(*value),
            Is(fact) => return leaf(*fact),
            Not(inner) => return inner.resolve(leaf).negated(),
            All(members) | Any(members) | One(members) => members,
        };
        // Most often one member at the most is left, which needs no list.
        let (mut passed, mut first, mut others) = (0, None, Vec::new());
        for member in members {
            match (self, member.resolve(leaf)) {
                (All(_), Always(false)) => return Always(false),
                (Any(_), Always(true)) => return Always(true),
                (_, Always(value)) => passed += usize::from(value),
                (All(_) | Any(_), same) if first.iter().chain(&others).any(|it| *it == same) => {}
                (_, member) if first.is_none() => first = Some(member),
                (_, member) => others.push(member),
            }
        }
        let join = |kind: fn(_) -> _, none: bool| match others.is_empty() {
            true => first.unwrap_or(Always(none)),
            false => kind(first.into_iter().chain(others).collect()),
        };
        match (self, passed) {
            (All(_), _) => join(All, true),
            (Any(_), _) => join(Any, false),
            (_, 0) => join(One, false),
            (_, 1) => join(Any, false).negated(),
            _ => Always(false),
        }
    }

    /// The constant that [`resolve`](Self::resolve) would give, if any, without allocating.
    pub(crate) fn constant(&self, leaf: &dyn Fn(Leaf) -> Option<bool>) -> Option<bool> {
        let members: &[Self] = match self {
            Always(value) => return Some(*value),
            Is(fact) => return leaf(*fact),
            Not(inner) => return inner.constant(leaf).map(|value: bool| !value),
            All(members) | Any(members) | One(members) => members,
        };
        let (mut passed, mut is_known): (usize, bool) = (0, true);
        for member in members {
            match (self, member.constant(leaf)) {
                (All(_), Some(false)) => return Some(false),
                (Any(_), Some(true)) => return Some(true),
                (_, Some(value)) => passed += usize::from(value),
                (_, None) => is_known = false,
            }
        }
        match self {
            One(_) if passed > 1 => Some(false),
            One(_) => is_known.then_some(passed == 1),
            _ => is_known.then_some(matches!(self, All(_))),
        }
    }

    pub(crate) fn all_leaves(&self, test: &dyn Fn(Leaf) -> bool) -> bool {
        match self {
            Always(_) => true,
            Is(leaf) => test(*leaf),
            Not(inner) => inner.all_leaves(test),
            All(members) | Any(members) | One(members) => {
                members.iter().all(|member: &Self| member.all_leaves(test))
            }
        }
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Always(value) => Always(!value),
            other => Not(Box::new(other)),
        }
    }

    pub(crate) fn leaves(&self) -> Vec<Leaf> {
        match self {
            Always(_) => Vec::new(),
            Is(leaf) => vec![*leaf],
            Not(inner) => inner.leaves(),
            All(members) | Any(members) | One(members) => {
                members.iter().flat_map(Self::leaves).collect()
            }
        }
    }

    fn is_satisfiable(&self) -> bool {
        let Some(&first) = self.leaves().first() else {
            return self.resolve(&Is) == Always(true);
        };
        [true, false].into_iter().any(|value: bool| {
            let assume =
                |leaf: Leaf| -> Self { if leaf == first { Always(value) } else { Is(leaf) } };
            self.resolve(&assume).is_satisfiable()
        })
    }
}
