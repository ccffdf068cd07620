//! The per-chunk driver.

use std::iter;
use std::marker::PhantomData;

use super::plan::{Run, Runs};
use super::terms::Fetch;
use super::{ChunkItem, Filter, Query, Terms};
use crate::Entity;
use crate::storage::Span;

impl<'w, Q: Terms, F: Filter> Query<'w, Q, F> {
    /// The matching chunks. They don't overlap, so they can be kept, or sent to other threads.
    #[inline]
    #[track_caller]
    pub fn chunks(self) -> impl Iterator<Item = QueryChunk<'w, Q>> {
        let mut runs: Runs<'w, Q> = self.runs();
        iter::from_fn(move || runs.next()).flat_map(|run: Run<Q>| {
            run.span.split(run.chunk_rows).map(move |span: Span| QueryChunk {
                key: run.key,
                span,
                borrow: PhantomData,
            })
        })
    }
}

/// One chunk of a [`Query`]. It is never empty, and each of its slices starts on 64 bytes, or on the
/// type's own alignment if that is larger.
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
    key: Q::Key,
    span: Span,
    borrow: PhantomData<&'w ()>,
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
        // SAFETY: the rows are live for `'w`, and ids need no access.
        unsafe { Entity::columns(Entity::ptrs((), self.span), self.span.len) }
    }

    /// The slices of each term.
    #[inline]
    pub fn columns(&mut self) -> ChunkItem<'_, Q> {
        QueryChunk::<'_, Q> { key: self.key, span: self.span, borrow: PhantomData }.into_columns()
    }

    /// The slices of each term, for as long as the world is borrowed.
    #[inline]
    pub fn into_columns(self) -> ChunkItem<'w, Q> {
        // SAFETY: this handle alone has the accesses of `Q` to these rows, and it gives them up.
        unsafe { Q::columns(Q::ptrs(self.key, self.span), self.span.len) }
    }
}
