//! Gives an entity another parent without moving it.

#![forbid(unsafe_code)]

use glam::{Affine3, Vec3};
use harrow_kernels::__private::StandardFloats;

use super::Transform;
use crate::command::EntityCommands;
use crate::{Commands, Entity, EntityMut, Error, World};

impl World {
    /// As [`set_parent`](Self::set_parent) or, with `None`, [`clear_parent`](Self::clear_parent). It also gives
    /// the child the [`Transform`] that keeps it where it is in the world, by the transforms as they are now.
    ///
    /// A `Transform` can't hold shear. So where one of the parents is both turned and stretched unevenly, only the
    /// child's position is kept exactly.
    ///
    /// ```
    /// # use harrow_ecs::{glam::Vec3, prelude::*};
    /// let mut world = World::new();
    /// let [hand, cup] = [Vec3::X, Vec3::Y].map(|at| world.spawn(Transform::from_translation(at)));
    /// world.reparent_in_place(cup, Some(hand))?;
    /// assert_eq!(world.get::<Transform>(cup)?.translation, Vec3::Y - Vec3::X);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for `set_parent`, or if the old or the new parent has a scale of zero. Then nothing changes.
    pub fn reparent_in_place(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
    ) -> Result<(), Error> {
        [child].into_iter().chain(parent).try_for_each(|it| self.row(it).map(drop))?;
        let old = self.hierarchy().parent(child);
        if old == parent {
            return Ok(());
        }
        let local = {
            let _floats = StandardFloats::enter();
            let (own, change) = (self.local(child), self.frame(parent).inverse() * self.frame(old));
            // Its own scale is left out meanwhile, since that may be zero.
            let moved = Transform { scale: Vec3::ONE, ..own }.within(&change);
            if !moved.is_finite() || moved.matrix3.determinant() == 0.0 {
                return Err(Error::Flattened { child });
            }
            let (scale, rotation, translation) = moved.to_scale_rotation_translation();
            Transform { translation, rotation: rotation.normalize(), scale: scale * own.scale }
        };
        // First, since that is the part which can be refused for a cycle.
        match parent {
            Some(parent) => self.set_parent(child, parent)?,
            None => _ = self.clear_parent(child)?,
        }
        Ok(self.insert(child, local)?)
    }

    fn local(&self, entity: Entity) -> Transform {
        let enabled = self
            .get::<Transform>(entity)
            .ok()
            .filter(|_| self.is_enabled::<Transform>(entity) == Ok(true));
        enabled.map_or(Transform::IDENTITY, |local| *local)
    }

    /// The world transform that a propagation would give.
    fn frame(&self, entity: Option<Entity>) -> Affine3 {
        let path = Vec::from_iter(std::iter::successors(entity, |it| self.hierarchy().parent(*it)));
        path.iter().rfold(Affine3::IDENTITY, |above, entity| self.local(*entity).within(&above))
    }
}

impl Commands<'_> {
    /// Gives `child` another parent, or none, and keeps it where it is in the world.
    pub fn reparent_in_place(&mut self, child: Entity, parent: Option<Entity>) {
        self.tying(
            || "reparent_in_place",
            child,
            move |world, ids, child| {
                world.reparent_in_place(ids.real(*child), parent.map(|it| ids.real(it)))
            },
        );
    }
}

impl EntityMut<'_> {
    /// As [`World::reparent_in_place`].
    pub fn reparent_in_place(&mut self, parent: Option<Entity>) -> Result<&mut Self, Error> {
        self.then(|world, id| world.reparent_in_place(id, parent))
    }
}

impl EntityCommands<'_> {
    /// As [`Commands::reparent_in_place`].
    pub fn reparent_in_place(&mut self, parent: Option<Entity>) -> &mut Self {
        self.then(|commands, id| commands.reparent_in_place(id, parent))
    }
}
