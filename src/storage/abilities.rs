//! What the world can do with a component without knowing its type: clone it, make its default,
//! replace the ids in it, and show its bytes.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::dropping::{Unwind, drop_values};
use super::shared::{SharedValue, SharedValues};
use super::{Component, Entity, Error, Ptrs, RawLayout, Slot, Span, Staged, Store, Strips};

/// One row of one column.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub(super) strips: Strips,
    pub(super) strip: u32,
    pub(super) row: usize,
}

/// Writes this many clones of the first cell's value, from the second cell on. If it panics, it
/// leaves none.
pub(super) type CloneFn = unsafe fn(Cell, Cell, usize);

/// Replaces the ids inside a component that the entity has. It marks nothing unless that is shared.
pub(crate) type Remap =
    fn(&mut Store, Entity, &mut dyn FnMut(Entity) -> Entity) -> Result<(), Error>;

pub(super) fn remap<T: Component>(
    store: &mut Store,
    entity: Entity,
    map: &mut dyn FnMut(Entity) -> Entity,
) -> Result<(), Error> {
    edit_ids(store, entity, |value: &mut T| _ = value.map_ids(map))
}

/// The work of a [`Remap`], with `edit` to replace the ids.
pub(crate) fn edit_ids<T: Component>(
    store: &mut Store,
    entity: Entity,
    edit: impl FnOnce(&mut T),
) -> Result<(), Error> {
    let (span, row): (Span<'_>, usize) = store.find(entity)?.in_slab();
    let slot: Slot = span.table.require::<T>(entity)?;
    // SAFETY: the row is live in a column of `T`, and the store is borrowed mutably.
    let other: Option<T> =
        unsafe { T::Layout::edit(T::Layout::ptrs(span.strips, slot.strip, row), edit) };
    other.map_or(Ok(()), |value: T| Ok(store.insert(entity, value, false)?))
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Clones {
    pub(super) fill: CloneFn,
    pub(super) gather: unsafe fn(Cell, usize) -> Staged,
    pub(super) duplicate: fn(&Staged) -> Staged,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Defaults {
    /// Writes this many defaults, from the cell on. If it panics, it leaves none.
    pub(super) fill: unsafe fn(Cell, usize),
    /// The default, if the component is shared.
    pub(super) share: fn(&mut SharedValues) -> Option<SharedValue>,
    pub(super) insert: fn(&mut Store, Entity) -> Result<(), Error>,
}

/// The functions of `T`. Each can be made only for a type that has its trait.
#[allow(clippy::type_complexity)]
pub struct Abilities<T> {
    pub(super) clone: Option<(Clones, fn(&T) -> T)>,
    pub(super) default: Option<Defaults>,
    pub(super) pod: bool,
    pub(super) copy: bool,
    ty: PhantomData<fn(T) -> T>,
}

impl<T: Component> Abilities<T> {
    pub(crate) fn none() -> Self {
        Self { clone: None, default: None, pod: false, copy: false, ty: PhantomData }
    }

    pub(crate) fn with_clone(self) -> Self
    where
        T: Clone,
    {
        let clones: Clones = Clones {
            fill: fill_clones::<T>,
            gather: Staged::gather::<T>,
            duplicate: Staged::duplicate::<T>,
        };
        Self { clone: Some((clones, T::clone)), ..self }
    }

    pub(crate) fn with_copy(self) -> Self
    where
        T: Copy,
    {
        Self { copy: true, ..self }
    }

    pub(crate) fn with_default(self) -> Self
    where
        T: Default,
    {
        let share = |values: &mut SharedValues| -> Option<SharedValue> {
            let value: T = T::Layout::SHARED.then(T::default)?;
            let shared: Option<SharedValue> = T::Layout::share(&value, values);
            // A result that is already being returned would leak if this panicked.
            drop(value);
            shared
        };
        let insert =
            |store: &mut Store, entity: Entity| Ok(store.insert(entity, T::default(), true)?);
        Self { default: Some(Defaults { fill: fill_defaults::<T>, share, insert }), ..self }
    }

    pub(crate) fn with_pod(self) -> Self
    where
        T: Pod,
    {
        Self { pod: !T::Layout::SHARED, ..self.with_copy() }
    }
}

/// # Safety
/// Both cells are in columns of `T`. The first holds a value, and the `count` from the second don't.
unsafe fn fill_clones<T: Component + Clone>(from: Cell, to: Cell, count: usize) {
    // SAFETY: the caller's promise.
    unsafe {
        let from: Ptrs<T> = T::Layout::ptrs(from.strips, from.strip, from.row);
        fill(to, count, || T::clone(&T::Layout::borrow(from, 0)));
    }
}

/// # Safety
/// As for `fill`.
unsafe fn fill_defaults<T: Component + Default>(to: Cell, count: usize) {
    // SAFETY: the same contract.
    unsafe { fill(to, count, T::default) }
}

/// # Safety
/// The `count` rows from `to` are in one slab of a column of `T`, and hold no values.
unsafe fn fill<T: Component>(to: Cell, count: usize, make: impl Fn() -> T) {
    /// The values so far, which are dropped if `make` panics.
    struct Made<T>(Cell, usize, PhantomData<T>);

    impl<T> Drop for Made<T> {
        fn drop(&mut self) {
            if std::mem::needs_drop::<T>() {
                let mut unwind: Unwind = Unwind::default();
                // SAFETY: a type that needs dropping is whole, and these rows were just written.
                unsafe {
                    let first: *mut T = self.0.strips.get(self.0.strip).cast::<T>().add(self.0.row);
                    drop_values::<T>(first.cast(), self.1, &mut unwind);
                }
                unwind.resume();
            }
        }
    }

    if T::Layout::SHARED {
        return;
    }
    // SAFETY: the caller's promise.
    let ptrs: Ptrs<T> = unsafe { T::Layout::ptrs(to.strips, to.strip, to.row) };
    let mut made: Made<T> = Made(to, 0, PhantomData);
    while made.1 < count {
        // SAFETY: the row is one of the caller's.
        unsafe { T::Layout::write(ptrs, made.1, make()) };
        made.1 += 1;
    }
    std::mem::forget(made);
}

/// Finds a type's abilities where its `Component` impl is written. An inherent method wins over a
/// trait's, but only if its bounds hold there.
pub(crate) mod probe {
    use bytemuck::Pod;

    pub use super::Abilities;
    use crate::Component;

    /// The abilities that have been found so far.
    pub struct Probe<T>(Abilities<T>);

    impl<T: Component> Probe<T> {
        /// None yet.
        pub fn start() -> Self {
            Probe(Abilities::none())
        }

        /// All that were found.
        pub fn finish(self) -> Abilities<T> {
            self.0
        }
    }

    macro_rules! probes {
        ($($bound:ident: $method:ident, $add:ident;)*) => {
            $(impl<T: Component + $bound> Probe<T> {
                /// Adds the ability.
                pub fn $method(self) -> Self {
                    Probe(self.0.$add())
                }
            })*

            /// What is called for a type that lacks the trait.
            pub trait Lacking: Sized {
                $(
                    /// Adds nothing.
                    fn $method(self) -> Self {
                        self
                    }
                )*
            }
        };
    }

    probes! {
        Clone: try_clone, with_clone;
        Copy: try_copy, with_copy;
        Default: try_default, with_default;
        Pod: try_pod, with_pod;
    }

    impl<T> Lacking for Probe<T> {}
}

/// The body of `Component::abilities`.
#[doc(hidden)]
#[macro_export]
macro_rules! __abilities {
    () => {{
        #[allow(unused_imports)]
        use $crate::__private::Lacking as _;
        $crate::__private::Probe::<Self>::start()
            .try_clone()
            .try_copy()
            .try_default()
            .try_pod()
            .finish()
    }};
}
