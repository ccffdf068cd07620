//! How a query holds its world: all of it, or the part that a system may use while others use the rest.

#![forbid(unsafe_code)]

use std::any::type_name;

use harrow_kernels::__private::StandardFloats;

use super::condition::{Check, Condition, Fact};
use super::matches::Matches;
use crate::World;
use crate::table::TableId;

/// `&World` or `&mut World`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a system's query can't take a cursor, or run a kernel after a filter by value",
    note = "changes count from the system's last run"
)]
pub trait Whole {}

/// One of those, or a system's part of a world.
#[doc(hidden)]
pub trait Borrow<'w> {
    fn world(&self) -> &World;
    fn into_world(self) -> &'w World;

    #[inline(always)]
    fn declared(&self) -> Option<&'w Declared> {
        None
    }

    /// Sets the float mode for a walk, unless a schedule has.
    #[inline(always)]
    fn standard_floats(&self) -> Option<StandardFloats> {
        self.declared().is_none().then(StandardFloats::enter)
    }
}

macro_rules! borrow {
    ($($reference:ty),*) => {$(
        impl<'w> Whole for $reference {}

        impl<'w> Borrow<'w> for $reference {
            #[inline(always)]
            fn world(&self) -> &World {
                self
            }

            #[inline(always)]
            fn into_world(self) -> &'w World {
                self
            }
        }
    )*};
}

borrow!(&'w World, &'w mut World);

/// How a system's [`Query`](crate::Query) holds the world: only for its own terms and filter.
///
/// So it can't take a cursor or change the structure, and a filter that is added to it may ask only
/// what its own already does. `skip_chunks` needs an `OfChunk` term.
#[derive(Clone, Copy)]
pub struct Granted<'w> {
    pub(super) world: &'w World,
    pub(super) declared: &'w Declared,
}

/// What a system said about one of its queries.
pub struct Declared {
    pub(crate) facts: Vec<Fact>,
    /// Its other queries that could see what this one writes, or the other way round, in a table that
    /// they share.
    pub(crate) rivals: Vec<Rival>,
}

#[derive(Clone)]
pub(crate) struct Rival {
    pub(crate) condition: Condition,
    /// Whether only filters keep the two from aliasing. Then they have no row in common, but in a
    /// table that they share, a slice or a block of lanes covers rows of both.
    pub(crate) aliases: bool,
}

impl Rival {
    fn shares_a_table(&self, world: &World, matches: &Matches) -> bool {
        matches.tables().any(|id: TableId| {
            let known =
                |fact: Fact| fact.in_table(&world.store.tables[id]).constant(&|_: Check| None);
            self.condition.constant(&known) != Some(false)
        })
    }
}

impl Declared {
    /// Whether the query's rows give the same result in any order just now.
    pub(crate) fn may_split(&self, world: &World, matches: &Matches) -> bool {
        !self.rivals.iter().any(|rival: &Rival| rival.shares_a_table(world, matches))
    }

    /// Whether a slice of a whole chunk, or a block of lanes, could cover another query's rows just now.
    pub(crate) fn shares_chunks(&self, world: &World, matches: &Matches) -> bool {
        self.rivals.iter().any(|rival| rival.aliases && rival.shares_a_table(world, matches))
    }

    #[track_caller]
    pub(super) fn check_filter<F>(&self, condition: &Condition) {
        assert!(
            condition.all_leaves(&|fact: Fact| self.facts.contains(&fact)),
            "the filter `{}` asks about more than this system declared; put all of it in the parameter's type",
            type_name::<F>()
        );
    }
}

impl<'w> Borrow<'w> for Granted<'w> {
    #[inline(always)]
    fn world(&self) -> &World {
        self.world
    }

    #[inline(always)]
    fn into_world(self) -> &'w World {
        self.world
    }

    #[inline(always)]
    fn declared(&self) -> Option<&'w Declared> {
        Some(self.declared)
    }
}
