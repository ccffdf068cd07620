//! A component that comes disabled.

use super::{Bundle, Parts, Store};
use crate::component::Component;
use crate::id::Entity;
use crate::table::Table;

/// As a filter, only entities that have a disabled `T`. In a [`Bundle`], a `T` that comes disabled.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// world.spawn(("torch", Disabled(1.0_f32)));
/// assert_eq!(world.query_ref::<&f32>().count(), 0);
/// assert_eq!(world.query_ref::<()>().filter::<Disabled<f32>>().count(), 1);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Disabled<T>(pub T);

// SAFETY: there is one component.
unsafe impl<T: Component> Parts for Disabled<T> {
    type Ptrs = (<T as Parts>::Ptrs,);
    type Clones = (<T as Parts>::Clones,);

    crate::__parts!([] [] [Disabled(value)] [T] 0 0 value: T,);
}

impl Store {
    /// Disables those components of a bundle that come so. The entities have just been given it.
    #[inline(always)]
    pub(super) fn disable<B: Bundle>(&mut self, entities: &[Entity]) {
        if B::DISABLES {
            B::disabled(&mut |type_id| {
                for &entity in entities {
                    let find = |table: &Table| {
                        Ok(table.column_of_type(type_id).expect("it is in the bundle"))
                    };
                    self.set_enabled(entity, find, false).expect("it is alive");
                }
            });
        }
    }
}
