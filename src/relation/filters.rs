//! Filters by whether an entity has an edge.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::marker::PhantomData;

use super::Relation;
use super::kind::kind;
use crate::graph::Side;
use crate::query::Filter;
use crate::query::condition::{Condition, Fact};
use crate::query::filter::Asks;

fn related<R: Relation>(side: Side) -> Condition {
    // With one name for one fact, the two filters of a symmetric kind are seen to be the same.
    let side: Side = if kind::<R>().rules.symmetric { Side::Targets } else { side };
    Condition::Is(Fact::Related(TypeId::of::<R>(), side))
}

macro_rules! filters {
    ($($(#[$doc:meta])* $name:ident = $condition:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<R>(PhantomData<R>);

        impl<R: Relation> Filter for $name<R> {}

        impl<R: Relation> Asks for $name<R> {
            fn condition() -> Condition {
                $condition
            }
        }
    )*};
}

filters! {
    /// Only entities that have a target: with [`ChildOf`](super::ChildOf), a parent.
    ///
    /// Edges don't decide an entity's table, so this and its kin look at every row, and cut
    /// [`chunks`](crate::Query::chunks) into runs.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// # use harrow_ecs::relation::WithSource;
    /// let mut world = World::new();
    /// let [root, leaf, loner] = [0_u8, 1, 2].map(|number| world.spawn(number));
    /// world.set_parent(leaf, root)?;
    /// let all = || world.query_ref::<Entity>();
    /// assert!(all().filter::<WithTarget<ChildOf>>().iter().eq([leaf]));
    /// assert!(all().filter::<WithoutTarget<ChildOf>>().iter().eq([root, loner]));
    /// assert!(all().filter::<WithSource<ChildOf>>().iter().eq([root]));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    WithTarget = related::<R>(Side::Targets);
    /// Only entities that have no target: with [`ChildOf`](super::ChildOf), no parent.
    WithoutTarget = related::<R>(Side::Targets).negated();
    /// Only entities that have a source: with [`ChildOf`](super::ChildOf), a child.
    WithSource = related::<R>(Side::Sources);
    /// Only entities that have no source: with [`ChildOf`](super::ChildOf), no child.
    WithoutSource = related::<R>(Side::Sources).negated();
}
