//! A viewer's calls for drawing between ticks.

use super::Viewer;
use crate::Component;
use crate::schedule::Blend;

impl<R> Viewer<R> {
    /// From the next tick on, gives each `T` a [`Previous`](crate::schedule::Previous) that holds where it was drawn
    /// when the last tick came. Don't also have a schedule of this world interpolate `T`.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, replicate::Viewer};
    /// let mut world = World::new();
    /// let mut viewer: Viewer = Viewer::new(&mut world, "a long secret");
    /// viewer.interpolate::<f32>();
    /// // In each frame, after `update`:
    /// for (before, now) in world.query_ref::<(&Previous<f32>, &f32)>() {
    ///     println!("draw it at {}", before.at(now, viewer.overstep_fraction()));
    /// }
    /// ```
    pub fn interpolate<T: Component + Blend>(&mut self) {
        self.replica.smoothing.add::<T>();
    }

    /// How far drawing should have come toward the last tick, from 0 when that arrives to 1 once as much time has
    /// passed as it took on the host.
    pub fn overstep_fraction(&self) -> f32 {
        self.replica.smoothing.fraction()
    }
}
