//! Adds up the time that each system takes, in a schedule that asks for it.

use super::runnable::Runnable;
use super::stopwatch::Meter;
use crate::command::Skipped;
use crate::query::tasks::Piece;
use crate::table::TableId;
use crate::{CommandBuffer, World};

/// A system whose work goes on a meter.
pub(super) struct Timed(pub(super) Box<dyn Runnable>, pub(super) Meter);

impl Runnable for Timed {
    fn begin(&mut self, world: &mut World, count: u64) {
        self.1.time(|| self.0.begin(world, count));
    }

    fn tables(&self, world: &World, list: &mut Vec<TableId>) -> bool {
        self.0.tables(world, list)
    }

    fn spread(&mut self, tasks: usize) {
        self.0.spread(tasks);
    }

    unsafe fn run(&self, world: &World, task: usize, piece: Option<&Piece>) {
        // SAFETY: the same contract.
        self.1.time(|| unsafe { self.0.run(world, task, piece) });
    }

    fn end(&mut self, world: &mut World) {
        self.1.time(|| self.0.end(world));
    }

    fn run_alone(&mut self, world: &mut World, count: u64) {
        self.1.time(|| self.0.run_alone(world, count));
    }

    fn sync(&mut self, world: &mut World, name: &str, skipped: &mut Vec<Skipped>) {
        self.1.time(|| self.0.sync(world, name, skipped));
    }

    fn buffer(&mut self) -> Option<&mut CommandBuffer> {
        self.0.buffer()
    }

    fn recover(&mut self, undo: bool) -> bool {
        self.0.recover(undo)
    }
}
