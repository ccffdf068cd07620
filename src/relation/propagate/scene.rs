//! What a propagation reads.

#![forbid(unsafe_code)]

use glam::Affine3;

use crate::graph::Graph;
use crate::relation::{ChildOf, Transform, WorldTransform};
use crate::{Entity, Lookup, Ref, World};

/// The number of the frame that roots are in.
pub(super) const ORIGIN: u32 = 0;

pub(super) struct Scene<'w> {
    pub(super) graph: &'w Graph,
    locals: Lookup<'w, &'static Transform>,
    pub(super) placed: Lookup<'w, &'static WorldTransform>,
}

impl<'w> Scene<'w> {
    #[inline]
    pub(super) fn of(world: &'w World) -> Self {
        Scene {
            graph: world.graph::<ChildOf>(),
            locals: world.query_ref().lookup(),
            placed: world.query_ref().lookup(),
        }
    }

    /// An entity's own frame, from that of its parent.
    #[inline(always)]
    pub(super) fn frame(&self, entity: Entity, above: &Affine3) -> Affine3 {
        or_identity(self.locals.get(entity).ok()).within(above)
    }
}

#[inline(always)]
pub(super) fn slot(entity: Entity) -> usize {
    entity.index() as usize
}

#[inline(always)]
pub(super) fn or_identity(local: Option<Ref<'_, Transform>>) -> Transform {
    local.map_or(Transform::IDENTITY, |local| *local)
}
