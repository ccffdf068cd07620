//! Copies of what a kernel writes, for comparing its levels.

use std::any::{Any, type_name};

use harrow_kernels::Lanes;

use super::difference::{Difference, first_difference};
use crate::component::Borrowed;
use crate::query::{Enabled, IncludeDisabled};
use crate::{Component, Entity, Mut, Mutable, World};

/// Keeps, compares and puts back one thing that a kernel writes, for every entity that has it.
pub struct Recorder {
    pub(super) record: fn(&World) -> Box<dyn Any>,
    pub(super) restore: fn(&mut World, &dyn Any),
    #[allow(clippy::type_complexity)]
    pub(super) difference: fn(&dyn Any, &dyn Any) -> Option<(Entity, Difference)>,
}

/// What a [`Recorder`] keeps.
type Column<T> = (Vec<Entity>, Vec<T>);

fn column<T: 'static>(record: &dyn Any) -> &Column<T> {
    record.downcast_ref().expect("a recorder reads only its own records")
}

fn first_entity<T: Lanes>(expected: &dyn Any, found: &dyn Any) -> Option<(Entity, Difference)> {
    let ((entities, expected), (_, found)): (&Column<T>, &Column<T>) =
        (column(expected), column(found));
    first_difference(expected, found)
        .map(|difference: Difference| (entities[difference.row], difference))
}

impl Recorder {
    pub(super) fn values<T: Mutable + Lanes>() -> Recorder {
        Recorder {
            record: |world: &World| {
                let rows = world.query_ref::<(Entity, IncludeDisabled<&T>)>().iter();
                let rows = rows.map(|(entity, value): (Entity, Borrowed<'_, T>)| (entity, *value));
                Box::new(rows.collect::<Column<T>>())
            },
            restore: |world: &mut World, record: &dyn Any| {
                let rows =
                    world.query::<IncludeDisabled<&mut T>>().iter().zip(&column::<T>(record).1);
                rows.for_each(|(mut value, old): (Mut<'_, T>, &T)| *value = *old);
            },
            difference: first_entity::<T>,
        }
    }

    pub(super) fn bits<T: Component>() -> Recorder {
        Recorder {
            record: |world: &World| {
                Box::new(
                    world.query_ref::<(Entity, &Enabled<T>)>().iter().collect::<Column<bool>>(),
                )
            },
            // They go back with the other marks.
            restore: |_: &mut World, _: &dyn Any| {},
            difference: |expected: &dyn Any, found: &dyn Any| {
                let (entity, difference): (Entity, Difference) =
                    first_entity::<bool>(expected, found)?;
                Some((entity, Difference { field: type_name::<Enabled<T>>().into(), ..difference }))
            },
        }
    }
}
