//! Splits the rows of some tables into tasks for threads.
//!
//! Each task is a stretch of whole chunks, and the tasks are in the order of the rows. So whatever they
//! record, put end to end, is what one thread would have recorded, however they were cut.

#![forbid(unsafe_code)]

use crate::World;
use crate::table::TableId;

/// Some neighbouring chunks of one table, as their rows.
#[derive(Clone, Copy)]
pub struct Piece {
    pub(crate) table: TableId,
    pub(crate) start: usize,
    pub(crate) end: usize,
}

impl Piece {
    /// Its parts between the multiples of `rows`.
    #[inline]
    pub(crate) fn parts(self, rows: usize) -> impl Iterator<Item = Piece> {
        let starts = (self.start / rows * rows..self.end).step_by(rows);
        starts.map(move |start| Piece {
            start: start.max(self.start),
            end: self.end.min(start + rows),
            ..self
        })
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
        self.cut_at(world, tables, parallel, 1);
    }

    /// The same, and only at multiples of `step`, which is a power of two.
    pub(crate) fn cut_at(
        &mut self,
        world: &World,
        tables: impl Iterator<Item = TableId> + Clone,
        parallel: bool,
        step: usize,
    ) {
        self.pieces.clear();
        self.ends.clear();
        let total: usize = tables.clone().map(|id| world.store.tables[id].len()).sum();
        let (quota, mut filled) =
            (total.div_ceil(if parallel { Split::wanted(world, total) } else { 1 }), 0);
        for table in tables.map(|id| &world.store.tables[id]) {
            let mut start = 0;
            while start < table.len() {
                let end = (start + quota - filled)
                    .next_multiple_of(table.chunk_capacity().max(step))
                    .min(table.len());
                self.pieces.push(Piece { table: table.id, start, end });
                (filled, start) = (filled + end - start, end);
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
