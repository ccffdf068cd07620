//! Runs a kernel at every level from the same start, and finds where the results part.

use std::any::type_name;
use std::fmt;

use harrow_kernels::__private::{FieldInfo, Reduce, describe};
use harrow_kernels::{Cpu, Lanes, Level};

use super::plan::Runs;
use super::{Kernel, Terms};
use crate::storage::RawLayout;
use crate::{Component, Entity, World};

/// The first value that a level got differently from the scalar level.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mismatch {
    /// The level.
    pub level: Level,
    /// The entity, or `None` if only a reduction differs.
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
            None => write!(f, "a reduction")?,
        }
        write!(f, " differs at {level}: `{field}` is {found}, but {expected} at the scalar level")
    }
}

impl std::error::Error for Mismatch {}

/// Runs `kernel` at every level that this CPU has, each time from the world as it is now, and
/// compares all that it writes and reduces bit for bit. All NaNs count as one.
///
/// It returns the levels that ran, and leaves the world and the reductions as they were.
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
    type State<K> = (
        <<K as Kernel>::Terms as RecordedTerms>::Record,
        <<K as Kernel>::Reductions as Recorded>::Record,
    );

    let start: State<K> = (record::<K>(world), kernel.reductions().record());
    let mut oracle: Option<State<K>> = None;
    for cpu in Cpu::all() {
        world.run_at(cpu, &mut kernel);
        let result: State<K> = (record::<K>(world), kernel.reductions().record());
        restore::<K>(world, &start.0);
        kernel.reductions().restore(&start.1);

        let Some(expected) = &oracle else {
            oracle = Some(result);
            continue;
        };
        let in_row: Option<Difference> = K::Terms::difference(&expected.0, &result.0);
        let entity: Option<Entity> = in_row.as_ref().and_then(|difference: &Difference| {
            let rows = world.query::<(Entity, K::Terms)>().filter::<K::Filter>().chunks();
            rows.flat_map(|chunk: super::QueryChunk<'_, _>| chunk.entities())
                .nth(difference.row)
                .copied()
        });
        if let Some(Difference { field, expected, found, .. }) =
            in_row.or_else(|| K::Reductions::difference(&expected.1, &result.1))
        {
            return Err(Mismatch { level: cpu.level(), entity, field, expected, found });
        }
    }
    Ok(Cpu::all().map(Cpu::level).collect())
}

fn record<K: Kernel>(world: &mut World) -> <K::Terms as RecordedTerms>::Record {
    let mut record: <K::Terms as RecordedTerms>::Record = Default::default();
    let mut runs: Runs<'_, K::Terms> = world.query::<K::Terms>().filter::<K::Filter>().runs();
    while let Some(run) = runs.next() {
        // SAFETY: `runs` gives the accesses to these live rows.
        unsafe {
            K::Terms::record(
                <K::Terms as super::terms::Fetch>::ptrs(run.key, run.span),
                run.span.len,
                &mut record,
            )
        };
    }
    record
}

fn restore<K: Kernel>(world: &mut World, record: &<K::Terms as RecordedTerms>::Record) {
    let mut start: usize = 0;
    let mut runs: Runs<'_, K::Terms> = world.query::<K::Terms>().filter::<K::Filter>().runs();
    while let Some(run) = runs.next() {
        // SAFETY: `runs` gives the accesses to these live rows.
        unsafe {
            K::Terms::restore(
                <K::Terms as super::terms::Fetch>::ptrs(run.key, run.span),
                start..start + run.span.len,
                record,
            )
        };
        start += run.span.len;
    }
}

pub struct Difference {
    row: usize,
    field: String,
    expected: String,
    found: String,
}

fn first_difference<T: Lanes>(expected: &[T], found: &[T]) -> Option<Difference> {
    let fields: Vec<FieldInfo> = describe::<T>();
    for (row, values) in expected.iter().zip(found).enumerate() {
        for field in &fields {
            let at = |value: &T| -> *const u8 {
                std::ptr::from_ref(value).cast::<u8>().wrapping_add(field.offset)
            };
            let (expected, found): (*const u8, *const u8) = (at(values.0), at(values.1));
            // SAFETY: both point to this field of a valid `T`.
            unsafe {
                if field.canonical_bits(expected) != field.canonical_bits(found) {
                    let (expected, found): (String, String) =
                        (field.show(expected), field.show(found));
                    return Some(Difference {
                        row,
                        field: format!("{}{}", type_name::<T>(), field.path),
                        expected,
                        found,
                    });
                }
            }
        }
    }
    None
}

/// Terms whose written values can be kept and put back. The unsafe functions have the contract of
/// `Fetch`. The defaults are for a term that writes nothing.
#[doc(hidden)]
pub trait RecordedTerms: Terms {
    type Record: Default;

    unsafe fn record(_ptrs: Self::Ptrs, _len: usize, _record: &mut Self::Record) {}
    unsafe fn restore(_ptrs: Self::Ptrs, _rows: std::ops::Range<usize>, _record: &Self::Record) {}

    fn difference(_expected: &Self::Record, _found: &Self::Record) -> Option<Difference> {
        None
    }
}

impl RecordedTerms for () {
    type Record = ();
}

impl RecordedTerms for Entity {
    type Record = ();
}

impl<T: Component> RecordedTerms for &'static T {
    type Record = ();
}

impl<T: Component + Lanes> RecordedTerms for &'static mut T {
    type Record = Vec<T>;

    unsafe fn record(ptrs: Self::Ptrs, len: usize, record: &mut Vec<T>) {
        // SAFETY: the rows are live, and `T` is `Copy`.
        record.extend((0..len).map(|row: usize| unsafe { T::Layout::read(ptrs, row) }));
    }

    unsafe fn restore(ptrs: Self::Ptrs, rows: std::ops::Range<usize>, record: &Vec<T>) {
        let values: &[T] = &record[rows];
        // SAFETY: the caller may write that many rows, and `T` is `Copy`.
        unsafe { T::Layout::write_all(ptrs, values.as_ptr(), values.len()) }
    }

    fn difference(expected: &Vec<T>, found: &Vec<T>) -> Option<Difference> {
        first_difference(expected, found)
    }
}

impl<First: RecordedTerms, Rest: RecordedTerms> RecordedTerms for (First, Rest) {
    type Record = (First::Record, Rest::Record);

    unsafe fn record(ptrs: Self::Ptrs, len: usize, record: &mut Self::Record) {
        // SAFETY: the same contract, for each member.
        unsafe {
            First::record(ptrs.0, len, &mut record.0);
            Rest::record(ptrs.1, len, &mut record.1);
        }
    }

    unsafe fn restore(ptrs: Self::Ptrs, rows: std::ops::Range<usize>, record: &Self::Record) {
        // SAFETY: the same contract, for each member.
        unsafe {
            First::restore(ptrs.0, rows.clone(), &record.0);
            Rest::restore(ptrs.1, rows, &record.1);
        }
    }

    fn difference(expected: &Self::Record, found: &Self::Record) -> Option<Difference> {
        let both: [Option<Difference>; 2] =
            [First::difference(&expected.0, &found.0), Rest::difference(&expected.1, &found.1)];
        both.into_iter().flatten().min_by_key(|difference: &Difference| difference.row)
    }
}

/// Reductions that can be kept and put back.
#[doc(hidden)]
pub trait Recorded {
    type Record;

    fn record(&self) -> Self::Record;
    fn restore(&mut self, record: &Self::Record);
    fn difference(expected: &Self::Record, found: &Self::Record) -> Option<Difference>;
}

impl Recorded for () {
    type Record = ();

    fn record(&self) {}

    fn restore(&mut self, (): &()) {}

    fn difference((): &(), (): &()) -> Option<Difference> {
        None
    }
}

impl<First: Reduce, Rest: Recorded> Recorded for (&mut First, Rest) {
    type Record = (First, Rest::Record);

    fn record(&self) -> Self::Record {
        (*self.0, self.1.record())
    }

    fn restore(&mut self, record: &Self::Record) {
        *self.0 = record.0;
        self.1.restore(&record.1);
    }

    fn difference(expected: &Self::Record, found: &Self::Record) -> Option<Difference> {
        first_difference(&[expected.0.result()], &[found.0.result()])
            .or_else(|| Rest::difference(&expected.1, &found.1))
    }
}
