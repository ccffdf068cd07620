//! What a kind of relation is, and the kinds that Harrow has.

#![forbid(unsafe_code)]

use std::any::{TypeId, type_name};

use crate::graph::Kind;
use crate::graph::Rules;

/// A kind of edge from a *source* entity to a *target*. It can be looked up from either end, and goes
/// when either end is despawned.
///
/// ```
/// use harrow_ecs::prelude::*;
/// use harrow_ecs::relation::{OnTargetDespawn, Relation, shape};
///
/// struct Haunts;
///
/// impl Relation for Haunts {
///     type Shape = shape::OneTarget;
///     const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::DespawnSource;
/// }
///
/// let mut world = World::new();
/// let (ghost, house) = (world.spawn("ghost"), world.spawn("house"));
/// world.relate::<Haunts>(ghost, house)?;
/// assert_eq!(world.relations::<Haunts>().sources(house).next(), Some(ghost));
/// world.despawn(house)?;
/// assert!(!world.contains(ghost));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kind of relation",
    note = "implement `Relation` for it, or use `ChildOf` or `Link`"
)]
pub trait Relation: 'static {
    /// Which edges it allows: one of those in [`shape`].
    type Shape: shape::Shape;
    /// What becomes of a source when one of its targets is despawned.
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::DropEdge;
}

/// The policy of a [`Relation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnTargetDespawn {
    /// It only loses the edge.
    DropEdge,
    /// It is despawned too. In a [`Tree`](shape::Tree), this also makes it a part of its target, which
    /// is [cloned](crate::World::spawn_clone) with that.
    DespawnSource,
}

#[inline(always)]
pub(crate) fn kind<R: Relation>() -> Kind {
    let dependent: bool = matches!(R::ON_TARGET_DESPAWN, OnTargetDespawn::DespawnSource);
    let rules: Rules = Rules { dependent, ..<R::Shape as Allows>::RULES };
    Kind { id: TypeId::of::<R>(), name: type_name::<R>(), rules }
}

impl Kind {
    /// That of a type.
    #[inline]
    pub fn of<R: Relation>() -> Kind {
        kind::<R>()
    }
}

/// The workings of a shape, which also seal it.
#[doc(hidden)]
pub trait Allows {
    const RULES: Rules;
}

/// Which edges a [`Relation`] allows.
///
/// | | one target | many |
/// |---|---|---|
/// | directed | [`OneTarget`](shape::OneTarget), or [`Tree`](shape::Tree) to refuse cycles | [`ManyTargets`](shape::ManyTargets) |
/// | symmetric | [`Pairs`](shape::Pairs) | [`Symmetric`](shape::Symmetric) |
///
/// Each end of a symmetric edge is both a source and a target of the other.
pub mod shape {
    use super::{Allows, Rules};

    /// One of the types of this module.
    pub trait Shape: Allows {}

    /// A shape that gives a source at most one target. A new one replaces the old.
    #[diagnostic::on_unimplemented(
        message = "in the shape `{Self}`, a source can have many targets",
        note = "use `targets`, or give the relation the shape `Tree`, `OneTarget` or `Pairs`"
    )]
    pub trait Single: Shape {}

    macro_rules! shapes {
        ($($(#[$doc:meta])* $name:ident: $symmetric:literal, $one_target:literal, $acyclic:literal;)*) => {$(
            $(#[$doc])*
            #[derive(Debug)]
            pub enum $name {}

            impl Shape for $name {}

            impl Allows for $name {
                const RULES: Rules =
                    Rules { symmetric: $symmetric, one_target: $one_target, acyclic: $acyclic, dependent: false };
            }
        )*};
    }

    shapes! {
        /// A source has one target, its parent, and is never its own ancestor.
        Tree: false, true, true;
        /// A source has one target, which may be itself.
        OneTarget: false, true, false;
        /// A source has any number of targets, among which may be itself.
        ManyTargets: false, false, false;
        /// An entity has one partner, whose partner it is.
        Pairs: true, true, false;
        /// An entity is linked to any number of others, and they to it.
        Symmetric: true, false, false;
    }

    impl Single for Tree {}
    impl Single for OneTarget {}
    impl Single for Pairs {}
}

/// The hierarchy, from a child to its parent. A child is despawned and cloned with its parent.
#[derive(Debug)]
pub enum ChildOf {}

impl Relation for ChildOf {
    type Shape = shape::Tree;
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::DespawnSource;
}

/// From an [instance of a multi-component](crate::World::add_instance) to its owner.
#[derive(Debug)]
pub enum OwnedBy {}

impl Relation for OwnedBy {
    type Shape = shape::Tree;
    const ON_TARGET_DESPAWN: OnTargetDespawn = OnTargetDespawn::DespawnSource;
}

/// A symmetric link between any two entities.
#[derive(Debug)]
pub enum Link {}

impl Relation for Link {
    type Shape = shape::Symmetric;
}
