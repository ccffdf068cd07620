//! The per-chunk driver.

use std::any::type_name;
use std::marker::PhantomData;
use std::{fmt, iter};

use harrow_kernels::random::{Draws, Id, Stream};

use super::condition::Name;
use super::handle::Borrow;
use super::runs::{Run, Runs, Window};
use super::sieve::RowMask;
use super::{ChunkItem, Filter, Narrowing, Query, Terms};
use crate::storage::{Bits, Span, next_range};
use crate::{Component, Entity, World};

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// The chunks in which an entity matches. They don't overlap, so they can be kept, or sent to
    /// other threads.
    #[inline]
    #[track_caller]
    pub fn chunks(self) -> impl Iterator<Item = QueryChunk<'w, Q>> {
        let in_parts = self.shares_chunks();
        let in_system = self.world.declared().is_some();
        let grant = self.grant();
        let named = in_system.then_some(&grant.plan.names[..]);
        grant.runs().chunks(in_parts, named)
    }
}

impl<'w, Q: Terms, P: Narrowing> Runs<'w, Q, P> {
    /// With `in_parts`, a chunk in which some rows don't match comes as the stretches of those that do.
    /// In a system, `named` has the components that the chunks may be asked about.
    #[inline(always)]
    pub(crate) fn chunks(
        mut self,
        in_parts: bool,
        named: Option<&'w [Name]>,
    ) -> impl Iterator<Item = QueryChunk<'w, Q>> {
        let mut rest: Option<(Q::Key, Span<'w>, usize)> = None;
        iter::from_fn(
            #[inline(always)]
            move || {
                if in_parts {
                    return Some(QueryChunk { named, ..self.next_part(&mut rest)? });
                }
                let run = self.next(true)?;
                Some(QueryChunk { named, ..self.chunk(run) })
            },
        )
    }

    /// `rest` is the last run, with the row up to which it has been given out.
    #[inline]
    fn next_part(
        &mut self,
        rest: &mut Option<(Q::Key, Span<'w>, usize)>,
    ) -> Option<QueryChunk<'w, Q>> {
        loop {
            if let Some((key, whole, done)) = rest {
                let (first, end) = next_range(self.off(), *done, whole.len);
                *done = end;
                if first < end {
                    return Some(QueryChunk {
                        world: self.world,
                        key: *key,
                        span: Span { start: whole.start + first, len: end - first, ..*whole },
                        first: Some(first),
                        window: self.window,
                        mask: RowMask::default(),
                        named: None,
                        terms: PhantomData,
                    });
                }
            }
            *rest = None;
            let Run { key, span, .. } = self.next(true)?;
            *rest = Some((key, span, 0));
        }
    }

    /// The last run, which is one chunk.
    #[inline(always)]
    pub(super) fn chunk(&mut self, Run { key, span, .. }: Run<'w, Q>) -> QueryChunk<'w, Q> {
        QueryChunk {
            world: self.world,
            key,
            span,
            first: None,
            window: self.window,
            mask: self.take_mask(),
            named: None,
            terms: PhantomData,
        }
    }
}

/// One chunk of a [`Query`]. It is never empty. Unless two queries share it, as below, each of its slices
/// starts on 64 bytes, or on the type's own alignment if that is larger.
///
/// The slices have every row. Where a component is disabled, or a filter goes by row versions, only
/// the rows of the [`mask`](Self::mask) match.
///
/// Two queries of one system share a chunk if only a disabled component or a relation keeps them apart.
/// Each then gets just its own rows: a `QueryChunk` for each stretch of them, which may start at any row.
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
    world: &'w World,
    key: Q::Key,
    span: Span<'w>,
    /// If the span is only a part of a chunk, its first row there.
    first: Option<usize>,
    window: Window,
    mask: RowMask,
    /// In a system, the components that its query names.
    named: Option<&'w [Name]>,
    terms: PhantomData<fn(Q) -> Q>,
}

#[allow(clippy::len_without_is_empty)]
impl<'w, Q: Terms> QueryChunk<'w, Q> {
    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.span.len
    }

    /// The entity of each row.
    #[inline]
    pub fn entities(&self) -> &'w [Entity] {
        self.span.entities()
    }

    /// The rows that matched when the query came to this chunk. There is at least one.
    #[inline]
    pub fn mask(&self) -> Bits<'_> {
        Bits::new(self.mask.off(), self.span.len)
    }

    /// The rows in which `T` is enabled, if the table has it. An `Option<&T>` has a value in those.
    ///
    /// # Panics
    /// In a system, if neither a term nor a filter of the query names `T`.
    #[inline]
    #[track_caller]
    pub fn enabled<T: Component>(&self) -> Option<Bits<'w>> {
        self.check_named::<T>();
        let bits = self.span.enabled(self.span.table.find::<T>()?);
        Some(Bits { first: self.first.unwrap_or(0), ..bits })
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
        self.span.changed::<T>(self.window.since)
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
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let ids = world.spawn_batch([1_u32, 2, 3])?;
    /// world.set_enabled::<u32>(ids[1], false)?;
    /// for mut chunk in world.query::<&mut u32>().chunks() {
    ///     let (mask, values) = chunk.masked_columns();
    ///     mask.ranges().for_each(|rows| values[rows].fill(0));
    /// }
    /// assert_eq!((world.get::<u32>(ids[0])?, world.get::<u32>(ids[1])?), (&0, &2));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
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
        let mut columns = unsafe {
            Q::columns(Q::ptrs(self.key, self.span, self.window.on(self.world)), self.span.len)
        };
        if let Some(first) = self.first {
            Q::start_at(&mut columns, first);
        }
        columns
    }
}

impl<Q: Terms> harrow_kernels::random::Owner for &QueryChunk<'_, Q> {}

/// A chunk's draws are those of an id that no entity has, made from its first.
impl<Q: Terms> Id for &QueryChunk<'_, Q> {
    type Draws = Draws;

    #[inline]
    fn draws(self, stream: Stream) -> Draws {
        stream.of(self.entities()[0].to_bits() | 1 << 63)
    }
}

impl<Q: Terms> fmt::Debug for QueryChunk<'_, Q> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("QueryChunk").field("rows", &self.len()).field("mask", &self.mask()).finish()
    }
}
