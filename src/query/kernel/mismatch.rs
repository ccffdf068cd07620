//! Records of what a kernel writes, and the first value that differs from one.

use std::any::type_name;
use std::fmt;

use harrow_kernels::__private::describe;
use harrow_kernels::{Lanes, Level};

use crate::query::{Enabled, IncludeDisabled};
use crate::{Component, Entity, Mutable, World};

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

impl Mismatch {
    /// The caller fills in the level and the entity.
    pub(super) fn new(field: String, expected: String, found: String) -> Mismatch {
        Mismatch { level: Level::Scalar, entity: None, field, expected, found }
    }

    /// The first field that differs, with its row.
    pub(super) fn first<T: Lanes>(expected: &[T], found: &[T]) -> Option<(usize, Mismatch)> {
        let fields = describe::<T>();
        for (row, (expected, found)) in expected.iter().zip(found).enumerate() {
            for field in &fields {
                let [old, new] = [expected, found]
                    .map(|value| std::ptr::from_ref(value).cast::<u8>().wrapping_add(field.offset));
                // SAFETY: both point to this field of a valid `T`.
                unsafe {
                    if field.canonical_bits(old) != field.canonical_bits(new) {
                        let name = format!("{}{}", type_name::<T>(), field.path);
                        return Some((row, Mismatch::new(name, field.show(old), field.show(new))));
                    }
                }
            }
        }
        None
    }
}

type Compare = Box<dyn Fn(&World) -> Option<Mismatch>>;

/// A copy of one thing that a kernel writes, for every entity that has it.
pub struct Record {
    pub(super) restore: Box<dyn Fn(&mut World)>,
    pub(super) compare: Compare,
}

fn comparer<T: Lanes>(world: &World, read: fn(&World) -> (Vec<Entity>, Vec<T>)) -> Compare {
    let (entities, expected) = read(world);
    Box::new(move |world| {
        let (row, mismatch) = Mismatch::first(&expected, &read(world).1)?;
        Some(Mismatch { entity: Some(entities[row]), ..mismatch })
    })
}

impl Record {
    pub(super) fn values<T: Mutable + Lanes>(world: &World) -> Record {
        let read = |world: &World| -> (_, Vec<T>) {
            let rows = world.query_ref::<(Entity, IncludeDisabled<&T>)>().iter();
            rows.map(|(entity, value)| (entity, *value)).collect()
        };
        let values = read(world).1;
        let restore = move |world: &mut World| {
            let rows = world.query::<IncludeDisabled<&mut T>>().iter().zip(&values);
            rows.for_each(|(mut value, old)| *value = *old);
        };
        Record { restore: Box::new(restore), compare: comparer(world, read) }
    }

    pub(super) fn bits<T: Component>(world: &World) -> Record {
        let bits = comparer(world, |it| it.query_ref::<(Entity, &Enabled<T>)>().iter().collect());
        let named = |mismatch| Mismatch { field: type_name::<Enabled<T>>().into(), ..mismatch };
        // They go back with the other marks.
        Record { restore: Box::new(|_| {}), compare: Box::new(move |world| bits(world).map(named)) }
    }
}
