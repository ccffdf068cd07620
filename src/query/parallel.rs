//! The per-entity and per-chunk drivers on several threads.

#![forbid(unsafe_code)]

use harrow_kernels::Cpu;

use super::borrow::{Borrow, Declared};
use super::grant::Grant;
use super::tasks::{Piece, Split};
use super::{Filter, Item, Narrowing, ParallelWriter, Query, QueryChunk, Terms, Writer};
use crate::World;

/// Each of these gives the result that one thread would, and uses only the caller's if the query has
/// fewer rows than [`Config::parallel_rows`](crate::Config::parallel_rows). After a panic, other
/// threads finish their tasks.
impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing + Sync> Query<'w, Q, F, W, P> {
    /// As [`for_each`](Self::for_each), on the world's threads.
    #[track_caller]
    pub fn par_for_each(self, each: impl Fn(Item<'_, Q>) + Sync) {
        self.par_for_each_with(&mut (), |item: Item<'_, Q>, (): ()| each(item));
    }

    /// The same, and `each` can record commands or events. They are added in the order of the
    /// entities.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_n(100_000, |index| index as u32)?;
    /// let mut buffer = CommandBuffer::new();
    /// world.query_ref::<(Entity, &u32)>().par_for_each_with(&mut buffer.record()?, |(entity, n), mut commands| {
    ///     if n % 2 == 1 {
    ///         commands.despawn(entity);
    ///     }
    /// });
    /// buffer.play(&mut world)?;
    /// assert_eq!(world.len(), 50_000);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[track_caller]
    pub fn par_for_each_with<R: Writer>(
        self,
        writer: &mut R,
        each: impl Fn(Item<'_, Q>, R::Handle<'_>) + Sync,
    ) {
        let cpu: Cpu = self.world.world().cpu();
        self.in_parts(
            writer,
            |grant: &Grant<'w, Q, P>, piece: &Piece, shared: &R::Shared, part: &mut R::Part| {
                grant.for_each(Some(piece), cpu, |item: Item<'_, Q>| {
                    each(item, R::open(shared, part))
                });
            },
        );
    }

    /// Calls `each` for every one of the [`chunks`](Self::chunks), on the world's threads.
    #[track_caller]
    pub fn par_chunks(self, each: impl Fn(QueryChunk<'_, Q>) + Sync) {
        self.par_chunks_with(&mut (), |chunk: QueryChunk<'_, Q>, (): ()| each(chunk));
    }

    /// The same, and `each` can record commands or events. They are added in the order of the chunks.
    #[track_caller]
    pub fn par_chunks_with<R: Writer>(
        self,
        writer: &mut R,
        each: impl Fn(QueryChunk<'_, Q>, R::Handle<'_>) + Sync,
    ) {
        let in_system = self.world.declared().is_some();
        self.in_parts(
            writer,
            |grant: &Grant<'w, Q, P>, piece: &Piece, shared: &R::Shared, part: &mut R::Part| {
                grant.for_each_chunk(Some(piece), in_system, |chunk| {
                    each(chunk, R::open(shared, part))
                });
            },
        );
    }

    #[track_caller]
    fn in_parts<R: Writer>(
        self,
        writer: &mut R,
        work: impl Fn(&Grant<'w, Q, P>, &Piece, &R::Shared, &mut R::Part) + Sync,
    ) {
        let _floats = self.world.standard_floats();
        let declared: Option<&Declared> = self.world.declared();
        let grant: Grant<'w, Q, P> = self.grant();
        let world: &World = grant.world;
        let parallel: bool = declared
            .is_none_or(|declared: &Declared| declared.may_split(world, &grant.plan.matches));
        let mut split: Split = Split::default();
        split.cut(world, grant.plan.matches.tables(), parallel);
        let writer: ParallelWriter<'_, R> = writer.parallel();
        world.threads.run(split.tasks(), &|task: usize| {
            writer.write_part(task as u64, |shared: &R::Shared, part: &mut R::Part| {
                for piece in split.pieces(task) {
                    // The pieces don't overlap, and each is used once.
                    work(&grant, piece, shared, part);
                }
            });
        });
    }
}
