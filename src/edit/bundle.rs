//! Sets of components that are spawned, inserted or removed together.

use std::any::TypeId;
use std::slice;
use std::sync::Arc;

use crate::base::{Error, Unwind};
use crate::component::{
    Cell, Component, ComponentInfo, Components, Ptrs, RawLayout, Row, SharedValue, SharedValues,
};
use crate::id::{Entity, for_tuples};
use crate::table::{ColumnId, Table};

/// One component, or a tuple of up to 16 bundles.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    note = "add `#[derive(Component)]` to each type"
)]
pub trait Bundle: Parts {}

impl<T: Parts> Bundle for T {}

/// Where one component of a bundle goes in a table.
#[derive(Clone, Copy)]
pub struct Part {
    pub(crate) column: ColumnId,
    /// Whether the row has a value there already.
    pub(crate) occupied: bool,
}

/// The workings of a [`Bundle`], which also seal it. Each function goes through the components in
/// the same order; the unsafe ones have the contract of `RawLayout`.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    note = "add `#[derive(Component)]` to each type"
)]
pub trait Parts: Sized + Send + Sync + 'static {
    type Ptrs: Copy;
    /// A clone of each shared value.
    type Clones;
    /// Whether the values decide the table.
    const SHARES: bool;

    fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>);
    fn holds(info: &ComponentInfo) -> bool;
    /// Checks that the table of `entity` has each component.
    fn require(table: &Table, entity: Entity) -> Result<(), Error>;
    fn try_clone(&self, components: &mut Components) -> Result<Self, Error>;
    fn map_all_ids(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
    /// Lists the world's copy of each shared value.
    fn share(&self, values: &mut SharedValues, list: &mut Vec<SharedValue>);
    /// `parts` has the place of each component in the table of `row`.
    unsafe fn ptrs(row: Row, parts: &mut slice::Iter<'_, Part>) -> Self::Ptrs;
    unsafe fn clone_shared(ptrs: Self::Ptrs) -> Self::Clones;
    unsafe fn read(ptrs: Self::Ptrs, clones: Self::Clones) -> Self;
    /// Shared values, which the table has already, are dropped.
    unsafe fn write(self, ptrs: Self::Ptrs, row: usize, unwind: &mut Unwind);
    /// As `write`, and drops the values that were there.
    unsafe fn replace(
        self,
        ptrs: Self::Ptrs,
        row: usize,
        parts: &mut slice::Iter<'_, Part>,
        unwind: &mut Unwind,
    );
}

#[diagnostic::do_not_recommend]
impl<T: Component> Parts for T {
    type Ptrs = Ptrs<T>;
    type Clones = Option<T>;
    const SHARES: bool = T::Layout::SHARED;

    fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>) {
        infos.push(Arc::clone(components.register::<T>()));
    }

    fn holds(info: &ComponentInfo) -> bool {
        info.type_id == Some(TypeId::of::<T>())
    }

    #[inline]
    fn require(table: &Table, entity: Entity) -> Result<(), Error> {
        table.require::<T>(entity).map(|_: ColumnId| ())
    }

    fn try_clone(&self, components: &mut Components) -> Result<T, Error> {
        components.register::<T>().clone_of(self)
    }

    #[inline(always)]
    fn map_all_ids(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        self.map_ids(map);
    }

    fn share(&self, values: &mut SharedValues, list: &mut Vec<SharedValue>) {
        list.extend(T::Layout::share(self, values));
    }

    #[inline(always)]
    unsafe fn ptrs(row: Row, parts: &mut slice::Iter<'_, Part>) -> Ptrs<T> {
        // SAFETY: the caller gives a part for this component.
        unsafe { Cell { row, strip: parts.next().unwrap_unchecked().column.strip }.ptrs::<T>() }
    }

    #[inline(always)]
    unsafe fn clone_shared(ptrs: Ptrs<T>) -> Option<T> {
        // SAFETY: the same contract.
        Self::SHARES.then(|| unsafe { T::Layout::read(ptrs, 0) })
    }

    #[inline(always)]
    unsafe fn read(ptrs: Ptrs<T>, clone: Option<T>) -> T {
        // SAFETY: the same contract.
        clone.unwrap_or_else(|| unsafe { T::Layout::read(ptrs, 0) })
    }

    #[inline(always)]
    unsafe fn write(self, ptrs: Ptrs<T>, row: usize, unwind: &mut Unwind) {
        if Self::SHARES {
            return unwind.discard(self);
        }
        // SAFETY: the same contract.
        unsafe { T::Layout::write(ptrs, row, self) }
    }

    #[inline(always)]
    unsafe fn replace(
        self,
        ptrs: Ptrs<T>,
        row: usize,
        parts: &mut slice::Iter<'_, Part>,
        unwind: &mut Unwind,
    ) {
        // SAFETY: the caller gives a part for this component, which says whether it holds a value.
        unsafe {
            if parts.next().unwrap_unchecked().occupied && !Self::SHARES {
                unwind.discard(T::Layout::read(ptrs, row));
            }
            self.write(ptrs, row, unwind);
        }
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: Parts),*> Parts for ($($name,)*) {
            type Ptrs = ($($name::Ptrs,)*);
            type Clones = ($($name::Clones,)*);
            const SHARES: bool = false $(|| $name::SHARES)*;

            fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>) {
                $($name::register(components, infos);)*
            }

            fn holds(info: &ComponentInfo) -> bool {
                false $(|| $name::holds(info))*
            }

            #[inline]
            fn require(table: &Table, entity: Entity) -> Result<(), Error> {
                $($name::require(table, entity)?;)*
                Ok(())
            }

            fn try_clone(&self, components: &mut Components) -> Result<Self, Error> {
                Ok(($(self.$index.try_clone(components)?,)*))
            }

            #[inline(always)]
            fn map_all_ids(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                $(self.$index.map_all_ids(map);)*
            }

            fn share(&self, values: &mut SharedValues, list: &mut Vec<SharedValue>) {
                $(self.$index.share(values, list);)*
            }

            #[inline(always)]
            unsafe fn ptrs(row: Row, parts: &mut slice::Iter<'_, Part>) -> Self::Ptrs {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::ptrs(row, parts),)*) }
            }

            #[inline(always)]
            unsafe fn clone_shared(ptrs: Self::Ptrs) -> Self::Clones {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::clone_shared(ptrs.$index),)*) }
            }

            #[inline(always)]
            unsafe fn read(ptrs: Self::Ptrs, clones: Self::Clones) -> Self {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::read(ptrs.$index, clones.$index),)*) }
            }

            #[inline(always)]
            unsafe fn write(self, ptrs: Self::Ptrs, row: usize, unwind: &mut Unwind) {
                // SAFETY: the same contract, for each member.
                unsafe { $(self.$index.write(ptrs.$index, row, unwind);)* }
            }

            #[inline(always)]
            unsafe fn replace(self, ptrs: Self::Ptrs, row: usize, parts: &mut slice::Iter<'_, Part>, unwind: &mut Unwind) {
                // SAFETY: the same contract, for each member.
                unsafe { $(self.$index.replace(ptrs.$index, row, parts, unwind);)* }
            }
        }
    };
}
for_tuples!(tuple);
