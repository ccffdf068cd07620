//! The handle of an index, and its searches from plain code.

#![forbid(unsafe_code)]

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::{Arc, PoisonError};

use harrow_kernels::__private::flow::{Scalar, any, plain};
use harrow_kernels::{F32, Mask};

use super::balls::Balls;
use super::carried::{Carried, Copied};
use super::frame::Bounds;
use super::index::{Index, names};
use super::nearest::nearest;
use super::neighbour::Neighbour;
use super::place::{Coordinates, Place};
use super::regions::limit_of;
use super::search::{InBall, in_box, k_nearest};
use super::spheres::Spheres;
use crate::World;
use crate::base::debug;
use crate::query::Filter;
use crate::query::condition::Fact;

/// A spatial index of the entities that have the position `P` and the components `T`, and pass the filter `F`.
/// The [`spatial`](super) module has an example.
///
/// A system takes `&Near<P, T, F>`, a kernel takes that as a `#[uniform]`, and other code calls [`World::near`].
/// It holds copies from when it was asked for, so you can change the world while you search it. The world keeps
/// one for each such type, and sorts it again only when those entities or their positions have changed.
///
/// An entity whose position is NaN or infinite is left out. The order of neighbours follows from the positions and
/// the order of the rows alone, and it also decides between those that are equally near.
pub struct Near<P: Place, T: Copied = (), F = ()> {
    pub(super) index: Arc<Index<P::Point, T>>,
    filter: PhantomData<fn() -> F>,
}

impl World {
    /// The spatial index of that type, as the world is now.
    ///
    /// Drop it before you ask for the next, so that its memory is used again. If nothing has changed, this only
    /// looks at the versions of each chunk.
    ///
    /// # Panics
    /// If the filter asks about changes.
    #[track_caller]
    pub fn near<P: Place, T: Carried, F: Filter>(&self) -> Near<P, T, F> {
        let key = TypeId::of::<Near<P, T, F>>();
        let caches = || self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        // It is out of the cache meanwhile: its threads may take up other work that needs the lock, and a panic
        // must leave no index that is half made.
        let kept = caches().remove(&key).and_then(|it| it.downcast::<Index<P::Point, T>>().ok());
        let usable = kept.filter(|it| !it.is_wasteful()).and_then(|mut index| {
            if let Some(own) = Arc::get_mut(&mut index) {
                own.update::<P>(self);
            } else if index.check(self).is_some() {
                return None;
            }
            Some(index)
        });
        let index = match usable {
            Some(index) => index,
            None => {
                assert!(
                    !asks_about_changes::<F>(),
                    "the filter `{}` of a spatial index asks about changes; put that on the query that searches",
                    type_name::<F>()
                );
                let mut index = Index::new(self, names::<P, T>(), F::condition());
                index.update::<P>(self);
                Arc::new(index)
            }
        };
        caches().insert(key, index.clone());
        Near { index, filter: PhantomData }
    }
}

pub(super) fn asks_about_changes<F: Filter>() -> bool {
    F::condition().leaves().into_iter().any(Fact::needs_cursor)
}

impl<P: Place, T: Carried, F> Near<P, T, F> {
    /// The number of entities in it.
    #[inline]
    pub fn len(&self) -> usize {
        self.index.grid.len()
    }

    /// Whether it has none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The entities for which `distance_squared(position) <= radius * radius`, which include one that is at
    /// `position` itself. A kernel can have this in the head of a `for` loop.
    ///
    /// They are found a few dozen at a time, so a loop that stops early costs little in a crowd. A negative or NaN
    /// radius finds none, and nor does a position that isn't finite.
    #[inline]
    pub fn within(
        &self,
        position: P::Point,
        radius: f32,
    ) -> impl Iterator<Item = Neighbour<P::Point, T>> {
        let (index, centre) = (&*self.index, position.axes());
        let ranks = InBall::new(&index.grid, &index.scanner, centre, limit_of(centre, radius));
        ranks.map(|rank| index.neighbour(rank))
    }

    /// The entities from `min` to `max` on each axis, both included.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_n(100, |index| [(index % 10) as f32, (index / 10) as f32])?;
    /// let near: Near<[f32; 2]> = world.near();
    /// assert_eq!(near.in_box([2.0, 2.0], [4.0, 3.5]).count(), 6);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline]
    pub fn in_box(
        &self,
        min: P::Point,
        max: P::Point,
    ) -> impl Iterator<Item = Neighbour<P::Point, T>> {
        let ranks = in_box(&self.index.grid, Bounds { low: min.axes(), high: max.axes() });
        ranks.map(|rank| self.index.neighbour(rank))
    }

    /// The nearest of the entities [`within`](Self::within) `radius` that passes `test`. The radius may be infinite.
    /// A kernel can call this too.
    ///
    /// The test may be asked about any of them, and more than once. Where most fail, an index with a filter that
    /// leaves those out is faster.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let ids = world.spawn_batch([[0.0_f32, 0.0], [5.0, 0.0], [0.0, 3.0]])?;
    /// let near: Near<[f32; 2]> = world.near();
    /// let found = near.nearest([0.0, 0.0], f32::INFINITY, |other| other.entity != ids[0]);
    /// assert_eq!(found.map(|other| other.entity), Some(ids[2]));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline]
    pub fn nearest(
        &self,
        position: P::Point,
        radius: f32,
        mut test: impl FnMut(Neighbour<P::Point, T>) -> bool,
    ) -> Option<Neighbour<P::Point, T>> {
        let (index, centre, lane) =
            (&*self.index, position.axes().map(F32::splat), Mask::splat(true));
        let balls = Balls::new::<Scalar, P::Point>(centre, F32::splat(radius), lane);
        let neighbour = |rank| index.neighbour(plain::<Scalar, _>(&rank, 0));
        let (passed, rank) =
            nearest(index, balls, |_| (), |_, rank, ()| test(neighbour(rank)).into());
        any(passed).then(|| neighbour(rank))
    }

    /// As [`nearest`](Self::nearest), but up to `k` of them, the nearest first.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_n(100, |index| [index as f32, 0.0])?;
    /// let near: Near<[f32; 2]> = world.near();
    /// let three = near.k_nearest([7.2, 0.0], 50.0, 3, |_| true);
    /// assert!(three.map(|other| other.position[0]).eq([7.0, 8.0, 6.0]));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn k_nearest(
        &self,
        position: P::Point,
        radius: f32,
        k: usize,
        mut test: impl FnMut(Neighbour<P::Point, T>) -> bool,
    ) -> impl ExactSizeIterator<Item = Neighbour<P::Point, T>> {
        let (index, centre) = (&*self.index, position.axes());
        let (loops, ball) = ((&index.grid, &index.scanner), (centre, limit_of(centre, radius)));
        let keys = k_nearest(loops, ball, k, |rank| test(index.neighbour(rank)));
        (0..keys.0.len()).map(move |place| index.neighbour(keys.0[place] as u32))
    }

    /// The entities as circles or spheres, for rays and overlaps. This asks `radius` about every entity, so keep
    /// the result for all your rays. A negative or NaN radius leaves the entity out.
    pub fn spheres(
        &self,
        radius: impl FnMut(Neighbour<P::Point, T>) -> f32,
    ) -> Spheres<'_, P::Point, T> {
        Spheres::new(&self.index, radius)
    }
}

debug!([P: Place, T: Carried, F] Near<P, T, F>, |it| len: it.len());
