//! The rows that the per-chunk driver gives, with the slices of its terms.

use std::any::type_name;
use std::marker::PhantomData;

use harrow_kernels::__private::MAX_LANES;
use harrow_kernels::random::{Draws, Id, Stream};

use super::condition::Name;
use super::mask::RowMask;
use super::terms::{ChunkItem, Padded, Terms, Visit};
use crate::base::debug;
use crate::chunk::{Bits, RawChunk};
use crate::component::Watch;
use crate::entity::Version;
use crate::{Component, Entity};

/// Some neighbouring rows of one chunk of a [`Query`](crate::Query). It is never empty. If it has the whole
/// chunk, each of its slices starts on 64 bytes, or on the type's own alignment if that is larger.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Lanes, Clone, Copy)]
/// #[harrow(split)]
/// struct Point {
///     x: f32,
///     y: f32,
/// }
///
/// let mut world = World::new();
/// world.spawn((Point { x: 1.0, y: 2.0 }, 7_u8));
/// for mut chunk in world.query::<(&mut Point, &u8)>().chunks() {
///     let (points, tags) = chunk.columns();
///     points.x.copy_from_slice(points.y);
///     assert_eq!((&*points.x, tags), (&[2.0][..], &[7][..]));
/// }
/// ```
pub struct QueryChunk<'w, Q: Terms> {
    pub(super) visit: Visit<'w>,
    pub(super) key: Q::Key,
    pub(super) rows: RawChunk<'w>,
    pub(super) since: Version,
    /// `None` if all the rows match, and are alike in which optional terms they have.
    pub(super) mask: Option<RowMask>,
    /// In a system, the components that its query names.
    pub(super) named: Option<&'w [Name]>,
    pub(super) terms: PhantomData<fn(Q) -> Q>,
}

#[allow(clippy::len_without_is_empty)]
impl<'w, Q: Terms> QueryChunk<'w, Q> {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.rows.len
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'w [Entity] {
        self.rows.entities()
    }

    /// The rows that match. They are all of them, unless it is one of the
    /// [`whole_chunks`](crate::Query::whole_chunks).
    #[inline]
    pub fn mask(&self) -> Bits<'_> {
        Bits::new(self.mask.as_ref().map_or(&[], RowMask::off), self.rows.len)
    }

    /// The rows in which `T` is enabled, if the table has it.
    ///
    /// # Panics
    /// In a system, if neither a term nor a filter of the query names `T`.
    #[inline]
    #[track_caller]
    pub fn enabled<T: Component>(&self) -> Option<Bits<'w>> {
        self.check_named::<T>();
        Some(self.rows.enabled(self.rows.table.column::<T>()?))
    }

    /// Whether the table has `T`, and a row's may have changed since the query's cursor, or ever if
    /// it uses none. This chunk's own writes count.
    ///
    /// # Panics
    /// As [`enabled`](Self::enabled) does.
    #[inline]
    #[track_caller]
    pub fn changed<T: Component>(&self) -> bool {
        self.check_named::<T>();
        let Some(column) = self.rows.table.column::<T>() else { return false };
        self.rows.table.info(column).watch(Watch::Writes, self.visit.now);
        self.rows.changed_at(column) > self.since
    }

    /// The schedule may run a system that writes any other component at the same time.
    #[inline]
    #[track_caller]
    fn check_named<T: Component>(&self) {
        assert!(
            self.named.is_none_or(|named| named.contains(&Name::of::<T>())),
            "a system asks a chunk about `{}`, which its query doesn't name; add a term or a filter for it",
            type_name::<T>()
        );
    }

    /// The slices of each term. This marks every row of each `&mut T` as changed; to decide for each
    /// column, make it [`Lazy`](super::Lazy).
    #[inline]
    pub fn columns(&mut self) -> ChunkItem<'_, Q> {
        self.masked_columns().1
    }

    /// The [`mask`](Self::mask) and the [`columns`](Self::columns) at once.
    #[inline]
    pub fn masked_columns(&mut self) -> (Bits<'_>, ChunkItem<'_, Q>) {
        // SAFETY: the result borrows this handle mutably.
        (self.mask(), unsafe { self.fetch() })
    }

    /// As [`columns`](Self::columns), for as long as the world is borrowed.
    #[inline]
    pub fn into_columns(self) -> ChunkItem<'w, Q> {
        // SAFETY: the handle is given up.
        unsafe { self.fetch() }
    }

    /// # Safety
    /// `'a` is within `'w`, and no other columns of this handle are used during it.
    #[inline(always)]
    unsafe fn fetch<'a>(&self) -> ChunkItem<'a, Q> {
        // SAFETY: this handle alone has the accesses of `Q` to these rows.
        unsafe {
            Q::columns(Q::ptrs(self.key, self.rows, self.visit), self.rows.len, self.mask.is_none())
        }
    }

    /// Calls `work` with the [`mask`](Self::mask) and with slices for your own SIMD code: each starts on 64 bytes,
    /// and is padded to a multiple of 16 rows. The padding holds any values, and what you write there never shows.
    ///
    /// The slices of a whole chunk are its own memory. Those of a shorter run may be copies, which are copied back
    /// when `work` returns.
    /// The terms are `&T` and `&mut T`, where `T` is split, or is `Copy` and `bytemuck::Zeroable`.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_n(20, |_| 1.0_f32)?;
    /// for mut chunk in world.query::<&mut f32>().chunks() {
    ///     chunk.with_padded(|mask, heats| {
    ///         assert_eq!((mask.count(), heats.len()), (20, 32));
    ///         heats.fill(0.5);
    ///     });
    /// }
    /// assert_eq!(world.query_ref::<&f32>().iter().sum::<f32>(), 10.0);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline(always)]
    pub fn with_padded<R>(&mut self, work: impl FnOnce(Bits<'_>, ChunkItem<'_, Q>) -> R) -> R
    where
        Q: Padded,
    {
        let (len, padded) = (self.rows.len, self.rows.len.next_multiple_of(MAX_LANES));
        // SAFETY: this handle alone has the accesses of `Q` to these rows, and to any padding after them. That
        // holds valid values of such terms, and `work` can't keep the slices.
        unsafe {
            self.rows.padded(
                Q::listed(self.key),
                #[inline(always)]
                |rows| {
                    work(self.mask(), Q::padded(Q::ptrs(self.key, rows, self.visit), len, padded))
                },
            )
        }
    }
}

impl<Q: Terms> harrow_kernels::random::Owner for &QueryChunk<'_, Q> {}

/// A chunk's draws are those of an id that no entity has, made from its first entity. So each run of a chunk
/// has its own.
impl<Q: Terms> Id for &QueryChunk<'_, Q> {
    type Draws = Draws;

    #[inline]
    fn draws(self, stream: Stream) -> Draws {
        stream.of(self.entities()[0].to_bits() | 1 << 63)
    }
}

debug!([Q: Terms] QueryChunk<'_, Q>, |it| rows: it.len(), mask: it.mask());
