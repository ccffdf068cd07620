//! Splits the rows of some tables into tasks for threads.
//!
//! Each task is a stretch of whole chunks, and the tasks are in the order of the rows. So whatever they
//! record, put end to end, is what one thread would have recorded, however they were cut.

#![forbid(unsafe_code)]

use harrow_kernels::__private::MAX_LANES;

use super::condition::Name;
use crate::World;
use crate::storage::{Prefetch, Span, Table, TableId, Walk};

/// Some neighbouring chunks of one table.
#[derive(Clone, Copy)]
pub struct Piece {
    pub(crate) table: TableId,
    pub(crate) walk: Walk<'static>,
}

impl Piece {
    /// Calls `turn` on each of its chunks, with each number below `turns`. Meanwhile it prefetches the
    /// `columns` of the next chunk, a share for each turn, so that memory is never idle.
    #[inline]
    pub(crate) fn take_turns(
        self,
        world: &World,
        columns: &[Name],
        turns: usize,
        mut turn: impl FnMut(usize, &Piece),
    ) {
        let table: &Table = &world.store.tables[self.table];
        let slots = columns.iter().filter_map(|name: &Name| name.find(table));
        let prefetch: Option<Prefetch> =
            (self.walk.rows() > table.chunk_capacity()).then(|| Prefetch::new(table, slots));
        let share: usize = table.chunk_capacity().div_ceil(turns).next_multiple_of(MAX_LANES);
        let mut walk: Walk<'_> = self.walk.on(table);
        while walk.rows() > 0 {
            let start: Walk<'_> = walk;
            let chunk: Piece = Piece { walk: start.first(walk.take_chunks(table, 1).len), ..self };
            let next: Option<Span<'_>> = (walk.rows() > 0).then(|| { walk }.take_chunks(table, 1));
            for number in 0..turns {
                if let (Some(prefetch), Some(next)) = (&prefetch, next) {
                    prefetch.rows(next, number * share..next.len.min((number + 1) * share));
                }
                turn(number, &chunk);
            }
        }
    }
}

/// More tasks than threads even out chunks that differ in cost.
const TASKS_FOR_EACH_THREAD: usize = 8;

#[derive(Default)]
pub(crate) struct Split {
    pieces: Vec<Piece>,
    /// Where each task's pieces end.
    ends: Vec<usize>,
}

impl Split {
    /// The number of tasks to aim for. It is 1 for few rows, or without threads.
    pub(crate) fn wanted(world: &World, rows: usize) -> usize {
        let least: usize = world.store.config.parallel_rows;
        if rows < least {
            return 1;
        }
        match world.threads.count() {
            1 => 1,
            threads => (threads * TASKS_FOR_EACH_THREAD).min(4 * (rows / least)),
        }
    }

    /// Cuts the tables, which aren't empty. There is one task unless `parallel`.
    pub(crate) fn cut(
        &mut self,
        world: &World,
        tables: impl Iterator<Item = TableId> + Clone,
        parallel: bool,
    ) {
        self.pieces.clear();
        self.ends.clear();
        let total: usize = tables.clone().map(|id: TableId| world.store.tables[id].len()).sum();
        let quota: usize = total.div_ceil(if parallel { Split::wanted(world, total) } else { 1 });
        let mut filled: usize = 0;
        for id in tables {
            let table: &Table = &world.store.tables[id];
            let mut walk: Walk<'_> = Walk::new(table);
            while walk.rows() > 0 {
                let start: Walk<'_> = walk;
                while filled < quota && walk.rows() > 0 {
                    filled += walk
                        .take_chunks(table, (quota - filled).div_ceil(table.chunk_capacity()))
                        .len;
                }
                self.pieces
                    .push(Piece { table: id, walk: start.first(start.rows() - walk.rows()) });
                if filled >= quota {
                    self.ends.push(self.pieces.len());
                    filled = 0;
                }
            }
        }
        if filled > 0 {
            self.ends.push(self.pieces.len());
        }
    }

    pub(crate) fn tasks(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn pieces(&self, task: usize) -> &[Piece] {
        &self.pieces
            [task.checked_sub(1).map_or(0, |before: usize| self.ends[before])..self.ends[task]]
    }
}
