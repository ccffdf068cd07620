//! Packs what a query finds into a caller's buffer, in order.

#![forbid(unsafe_code)]

use harrow_kernels::__private::pack;
use harrow_kernels::{Active, Cpu, Lanes, Mask, Simd};

use super::borrow::Borrow;
use super::grant::Grant;
use super::reader::Moved;
use super::{Filter, Item, Narrowing, Query, Terms};
use crate::Error;
use crate::base::debug;

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Packs the values that `pick` gives into `buffer`, in the query's order, and returns the part
    /// that they fill. For chunks and kernels, use an [`Extractor`].
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_n(10, |index| index as u32)?;
    /// let mut buffer = [[0.0_f32; 2]; 8];
    /// let odd = world.query_ref::<&u32>().extract(&mut buffer, |n| (n % 2 == 1).then_some([*n as f32, 0.0]))?;
    /// assert_eq!((odd.len(), odd[4]), (5, [9.0, 0.0]));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Extractor::finish`].
    #[inline]
    #[track_caller]
    pub fn extract<T: Copy>(
        self,
        buffer: &mut [T],
        mut pick: impl FnMut(Item<'_, Q>) -> Option<T>,
    ) -> Result<&mut [T], Error> {
        let mut extractor: Extractor<'_, T> = Extractor::new(buffer);
        let cpu: Cpu = self.world.world().cpu();
        let _floats = self.world.standard_floats();
        let (grant, moved): (Grant<'w, Q, P>, Moved<'w>) = self.try_grant();
        grant.for_each(None, cpu, |item: Item<'_, Q>| {
            if let Some(value) = pick(item) {
                extractor.push(value);
            }
        });
        moved.unless_failed(extractor.finish())
    }
}

/// A buffer that is being filled from its start, such as a renderer's instances. It counts what
/// doesn't fit, and leaves the rest of the buffer alone. A kernel takes one as `#[extract]`.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// # use harrow_ecs::query::Extractor;
/// #[kernel]
/// fn near(distance: &f32, id: &u32, #[extract] ids: &mut Extractor<u32>) {
///     if *distance < 3.0 {
///         ids.push(*id);
///     }
/// }
///
/// let mut world = World::new();
/// world.spawn_n(100, |index| ((index % 50) as f32, index as u32))?;
/// let mut buffer = [0; 100];
/// let mut ids = Extractor::new(&mut buffer);
/// world.run(near(&mut ids));
/// assert_eq!(ids.finish()?, [0, 1, 2, 50, 51, 52]);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct Extractor<'b, T> {
    pub(super) buffer: &'b mut [T],
    /// It may be past the end.
    pub(super) len: usize,
}

impl<'b, T: Copy> Extractor<'b, T> {
    /// Starts at the beginning of `buffer`.
    #[inline]
    pub fn new(buffer: &'b mut [T]) -> Self {
        Extractor { buffer, len: 0 }
    }

    /// Adds one value.
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        Pushes(self.buffer, &mut self.len).push(value);
    }

    /// Adds some values, such as a stretch of a chunk's column.
    #[inline]
    pub fn extend_from_slice(&mut self, values: &[T]) {
        let room: &mut [T] = self.buffer.get_mut(self.len..).unwrap_or_default();
        let count: usize = room.len().min(values.len());
        room[..count].copy_from_slice(&values[..count]);
        self.len += values.len();
    }

    /// The part of the buffer that was filled.
    ///
    /// # Errors
    /// If the values didn't all fit. The error says how many there were, and the buffer holds the
    /// first of them.
    #[inline]
    pub fn finish(self) -> Result<&'b mut [T], Error> {
        let (needed, capacity): (usize, usize) = (self.len, self.buffer.len());
        self.buffer.get_mut(..needed).ok_or(Error::BufferTooSmall { needed, capacity })
    }

    #[inline(always)]
    pub(super) fn at<S: Simd>(&mut self, active: Active<S>) -> ExtractLanes<'_, S, T> {
        ExtractLanes { buffer: self.buffer, len: &mut self.len, active }
    }
}

debug!([T] Extractor<'_, T>, |it| len: it.len, capacity: it.buffer.len());

/// What a kernel gets for an [`Extractor`]. A kernel may `push` any number of times. Any other use, such as
/// `push_where`, uses it up: a second would order the values by how many lanes the level has.
pub struct ExtractLanes<'a, S: Simd, T> {
    buffer: &'a mut [T],
    len: &'a mut usize,
    active: Active<S>,
}

/// An extractor, for the pushes of a kernel that has several.
#[doc(hidden)]
pub struct Pushes<'a, T>(&'a mut [T], &'a mut usize);

impl<T> Pushes<'_, T> {
    #[inline(always)]
    pub fn push(&mut self, value: T) {
        if let Some(place) = self.0.get_mut(*self.1) {
            *place = value;
        }
        *self.1 += 1;
    }
}

impl<'a, S: Simd, T: Lanes> ExtractLanes<'a, S, T> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn __under(self, running: Mask<S>) -> Self {
        Self { active: self.active.only(running), ..self }
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __target(self) -> Pushes<'a, T> {
        Pushes(self.buffer, self.len)
    }

    /// Adds the value of every active lane.
    #[inline(always)]
    pub fn push(self, value: impl Into<T::Of<S>>) {
        let room: &mut [T] = self.buffer.get_mut(*self.len..).unwrap_or_default();
        *self.len += pack::<S, T>(self.active, value.into(), room);
    }

    /// Adds the value of the active lanes in which `mask` is set.
    #[inline(always)]
    pub fn push_where(self, mask: Mask<S>, value: impl Into<T::Of<S>>) {
        // Most blocks of a selective kernel have nothing, and need not find the end of the buffer.
        if self.active.any(mask) {
            ExtractLanes { active: self.active.only(mask), ..self }.push(value);
        }
    }
}

debug!([S: Simd, T] ExtractLanes<'_, S, T>, |it| len: it.len);
