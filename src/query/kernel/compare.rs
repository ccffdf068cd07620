//! Runs a kernel at every level from the same start, and finds where the results part.

use std::any::Any;
use std::fmt;
use std::sync::atomic::Ordering::Relaxed;

use harrow_kernels::{Cpu, Level};

use super::Kernel;
use super::difference::Difference;
use super::outputs::Outputs;
use super::recorder::Recorder;
use super::terms::KernelTerms;
use crate::{Cursor, Entity, World};

/// The first value that a level got differently from the scalar level.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The level.
    pub level: Level,
    /// The entity, or `None` if only a reduction or an extractor differs.
    pub entity: Option<Entity>,
    /// The type and the path to the field, such as `game::Position.0.x`.
    pub field: String,
    /// The value at the scalar level.
    pub expected: String,
    /// The value at `level`.
    pub found: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Mismatch { level, entity, field, expected, found }: &Mismatch = self;
        match entity {
            Some(entity) => write!(f, "entity {entity}")?,
            None => write!(f, "a reduction or an extractor")?,
        }
        write!(f, " differs at {level}: `{field}` is {found}, but {expected} at the scalar level")
    }
}

impl std::error::Error for Mismatch {}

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
    type State<K> = (Vec<Box<dyn Any>>, <<K as Kernel>::Outputs as Outputs>::Record);

    let mut recorders: Vec<Recorder> = Vec::new();
    K::Terms::recorders(&mut recorders);
    let record = |world: &World, kernel: &mut K| -> State<K> {
        let columns = recorders.iter().map(|recorder: &Recorder| (recorder.record)(world));
        (columns.collect(), kernel.outputs().record())
    };
    <K::Terms as crate::query::terms::Fetch>::prepare(world);
    let mut marks = Vec::new();
    world.tables().for_each(|table| table.each_mark(&mut |word| marks.push(word.load(Relaxed))));
    let start: State<K> = record(world, &mut kernel);
    let mut oracle: Option<State<K>> = None;
    for cpu in Cpu::all() {
        world.query().since(&mut Cursor::new()).run_at(cpu, &mut kernel);
        let result: State<K> = record(world, &mut kernel);
        for (recorder, values) in recorders.iter().zip(&start.0) {
            (recorder.restore)(world, &**values);
        }
        let mut saved = marks.iter();
        world.tables().for_each(|table| {
            table.each_mark(&mut |word| {
                word.store(*saved.next().expect("the tables are the same"), Relaxed)
            })
        });
        kernel.outputs().restore(&start.1);

        let Some(expected) = &oracle else {
            oracle = Some(result);
            continue;
        };
        let in_rows = (0..recorders.len()).filter_map(|index: usize| {
            (recorders[index].difference)(&*expected.0[index], &*result.0[index])
        });
        let in_rows: Vec<(Entity, Difference)> = in_rows.collect();
        let first: Option<(Entity, &Difference)> =
            world.query_ref::<Entity>().iter().find_map(|entity: Entity| {
                let own =
                    in_rows.iter().find(|(other, _): &&(Entity, Difference)| *other == entity);
                Some((entity, &own?.1))
            });
        let (entity, difference): (Option<Entity>, Option<Difference>) = match first {
            Some((entity, difference)) => (Some(entity), Some(difference.clone())),
            None => (None, K::Outputs::difference(&expected.1, &result.1)),
        };
        if let Some(Difference { field, expected, found, .. }) = difference {
            return Err(Mismatch { level: cpu.level(), entity, field, expected, found });
        }
    }
    Ok(Cpu::all().map(Cpu::level).collect())
}
