//! Runs a kernel at every level from the same start, and finds where the results part.

use std::sync::atomic::Ordering::Relaxed;

use harrow_kernels::{Cpu, Level};

use super::Kernel;
use super::mismatch::Mismatch;
use super::outputs::Outputs;
use super::terms::KernelTerms;
use crate::query::terms::Fetch;
use crate::{Cursor, Entity, World};

/// Runs `kernel` at every level that this CPU has, each time from the world as it is now, and
/// compares all that it writes, reduces and extracts bit for bit. All NaNs count as one.
///
/// It returns the levels that ran, and leaves the world and the kernel's outputs as they were. To a
/// filter on changes, everything has changed. An `#[act]` parameter acts once for each level.
///
/// ```
/// use harrow_ecs::{prelude::*, testing};
///
/// #[kernel]
/// fn halve(value: &mut f32) {
///     *value *= 0.5;
/// }
///
/// let mut world = World::new();
/// world.spawn_n(100, |index| index as f32)?;
/// let levels = testing::compare_levels(&mut world, halve())?;
/// println!("the same at {levels:?}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// The first entity, in the order of iteration, that differs at the narrowest level that has one.
pub fn compare_levels<K: Kernel>(world: &mut World, mut kernel: K) -> Result<Vec<Level>, Mismatch> {
    let record = |world: &World, kernel: &mut K| {
        let mut columns = Vec::new();
        K::Terms::record(world, &mut columns);
        (columns, kernel.outputs().record())
    };
    K::Terms::prepare(world);
    let mut marks = Vec::new();
    world.tables().for_each(|table| table.each_mark(&mut |word| marks.push(word.load(Relaxed))));
    let (start, mut oracle) = (record(world, &mut kernel), None);
    for cpu in Cpu::all() {
        world.query().since(&mut Cursor::new()).run_at(cpu, &mut kernel);
        let (columns, outputs) = oracle.get_or_insert_with(|| record(world, &mut kernel));
        let in_rows = Vec::from_iter(columns.iter().filter_map(|it| (it.compare)(world)));
        let of = |entity| in_rows.iter().find(|it| it.entity == Some(entity)).cloned();
        let first = world.query_ref::<Entity>().iter().find_map(of);
        let first = first.or_else(|| kernel.outputs().compare(outputs));

        start.0.iter().for_each(|column| (column.restore)(world));
        kernel.outputs().restore(&start.1);
        let mut saved = marks.iter();
        for table in world.tables() {
            table.each_mark(&mut |word| word.store(*saved.next().expect("it was saved"), Relaxed));
        }
        if let Some(mismatch) = first {
            return Err(Mismatch { level: cpu.level(), ..mismatch });
        }
    }
    Ok(Cpu::all().map(Cpu::level).collect())
}
