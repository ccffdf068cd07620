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

/// One component, a tuple of up to 16 bundles, or a struct of bundles that derives this. A component in
/// [`Disabled`](crate::query::Disabled) comes disabled.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component)]
/// struct Health(u32);
/// #[derive(Component)]
/// struct Burning;
///
/// #[derive(Bundle)]
/// struct Creature {
///     health: Health,
///     burning: Disabled<Burning>,
/// }
///
/// let mut world = World::new();
/// let troll = world.spawn(("troll", Creature { health: Health(30), burning: Disabled(Burning) }));
/// assert!(!world.is_enabled::<Burning>(troll)?);
/// assert_eq!(world.remove::<Creature>(troll)?.health.0, 30);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    note = "add `#[derive(Component)]` to each type, or `#[derive(Bundle)]` to a struct of components; one with children goes to `spawn_family`"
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

/// The workings of a [`Bundle`]. The unsafe functions have the contract of `RawLayout`.
///
/// # Safety
/// Each item speaks of the same components, in the same order.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component or a tuple of components",
    note = "add `#[derive(Component)]` to each type, or `#[derive(Bundle)]` to a struct of components; one with children goes to `spawn_family`"
)]
pub unsafe trait Parts: Sized + Send + Sync + 'static {
    type Ptrs: Copy;
    /// A clone of each shared value.
    type Clones;
    /// Whether the values decide the table.
    const SHARES: bool;
    /// Whether a component may require others.
    const REQUIRES: bool;
    const DISABLES: bool;

    fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>);
    fn holds(info: &ComponentInfo) -> bool;
    /// Names each component that comes disabled.
    fn disabled(each: &mut dyn FnMut(TypeId));
    /// Checks that the table of `entity` has each component.
    fn check(table: &Table, entity: Entity) -> Result<(), Error>;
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
// SAFETY: there is one component.
unsafe impl<T: Component> Parts for T {
    type Ptrs = Ptrs<T>;
    type Clones = Option<T>;
    const SHARES: bool = T::Layout::SHARED;
    const REQUIRES: bool = <T as Component>::REQUIRES;
    const DISABLES: bool = false;

    fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>) {
        infos.push(Arc::clone(components.register::<T>()));
    }

    fn holds(info: &ComponentInfo) -> bool {
        info.type_id == Some(TypeId::of::<T>())
    }

    fn disabled(_: &mut dyn FnMut(TypeId)) {}

    #[inline]
    fn check(table: &Table, entity: Entity) -> Result<(), Error> {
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

/// The items of `Parts` for a tuple or a struct of bundles, but for its two types. `$ptrs` and `$clones` make those
/// from a list, `$whole` makes `Self` from the `$field`s, and `$off` is a member that comes disabled.
#[doc(hidden)]
#[macro_export]
macro_rules! __parts {
    ([$($ptrs:tt)*] [$($clones:tt)*] [$($whole:tt)*] [$($off:ty)?] $($index:tt $member:tt $field:ident: $ty:ty,)*) => {
        const SHARES: bool = false $(|| <$ty as $crate::__private::Parts>::SHARES)*;
        const REQUIRES: bool = false $(|| <$ty as $crate::__private::Parts>::REQUIRES)*;
        const DISABLES: bool = false $(|| !stringify!($off).is_empty())? $(|| <$ty as $crate::__private::Parts>::DISABLES)*;

        fn register(components: &mut $crate::__private::Components, infos: &mut ::std::vec::Vec<::std::sync::Arc<$crate::__private::ComponentInfo>>) {
            $(<$ty as $crate::__private::Parts>::register(components, infos);)*
        }

        fn holds(info: &$crate::__private::ComponentInfo) -> bool {
            false $(|| <$ty as $crate::__private::Parts>::holds(info))*
        }

        fn disabled(each: &mut dyn FnMut(::std::any::TypeId)) {
            $(each(::std::any::TypeId::of::<$off>());)?
            $(<$ty as $crate::__private::Parts>::disabled(each);)*
        }

        #[inline]
        fn check(table: &$crate::__private::Table, entity: $crate::__private::Entity) -> ::std::result::Result<(), $crate::__private::Error> {
            $(<$ty as $crate::__private::Parts>::check(table, entity)?;)*
            ::std::result::Result::Ok(())
        }

        fn try_clone(&self, components: &mut $crate::__private::Components) -> ::std::result::Result<Self, $crate::__private::Error> {
            $(let $field = $crate::__private::Parts::try_clone(&self.$member, components)?;)*
            ::std::result::Result::Ok($($whole)*)
        }

        #[inline(always)]
        fn map_all_ids(&mut self, map: &mut dyn FnMut($crate::__private::Entity) -> $crate::__private::Entity) {
            $($crate::__private::Parts::map_all_ids(&mut self.$member, map);)*
        }

        fn share(&self, values: &mut $crate::__private::SharedValues, list: &mut ::std::vec::Vec<$crate::__private::SharedValue>) {
            $($crate::__private::Parts::share(&self.$member, values, list);)*
        }

        #[inline(always)]
        unsafe fn ptrs(row: $crate::__private::Row, parts: &mut ::std::slice::Iter<'_, $crate::__private::Part>) -> Self::Ptrs {
            // SAFETY: the same contract, for each member.
            unsafe { $($ptrs)*($(<$ty as $crate::__private::Parts>::ptrs(row, parts),)*) }
        }

        #[inline(always)]
        unsafe fn clone_shared(ptrs: Self::Ptrs) -> Self::Clones {
            // SAFETY: the same contract, for each member.
            unsafe { $($clones)*($(<$ty as $crate::__private::Parts>::clone_shared(ptrs.$index),)*) }
        }

        #[inline(always)]
        unsafe fn read(ptrs: Self::Ptrs, clones: Self::Clones) -> Self {
            // SAFETY: the same contract, for each member.
            $(let $field = unsafe { <$ty as $crate::__private::Parts>::read(ptrs.$index, clones.$index) };)*
            $($whole)*
        }

        #[inline(always)]
        unsafe fn write(self, ptrs: Self::Ptrs, row: usize, unwind: &mut $crate::__private::Unwind) {
            // SAFETY: the same contract, for each member.
            unsafe { $($crate::__private::Parts::write(self.$member, ptrs.$index, row, unwind);)* }
        }

        #[inline(always)]
        unsafe fn replace(self, ptrs: Self::Ptrs, row: usize, parts: &mut ::std::slice::Iter<'_, $crate::__private::Part>, unwind: &mut $crate::__private::Unwind) {
            // SAFETY: the same contract, for each member.
            unsafe { $($crate::__private::Parts::replace(self.$member, ptrs.$index, row, parts, unwind);)* }
        }
    };
}

/// What `#[derive(Bundle)]` expands to. The pointers are wrapped, so that a public bundle can have private members.
#[doc(hidden)]
#[macro_export]
macro_rules! __bundle {
    ($name:ty, [$($generics:tt)*] [$($arguments:tt)*] [$($bounds:tt)*] $($index:tt $member:tt $field:ident: $ty:ty,)*) => {
        pub struct __Ptrs<$($generics)*>($(<$ty as $crate::__private::Parts>::Ptrs,)*) where $($bounds)*;
        pub struct __Clones<$($generics)*>($(<$ty as $crate::__private::Parts>::Clones,)*) where $($bounds)*;
        $crate::__copy!(__Ptrs [$($generics)*] [$($arguments)*] [$($bounds)*]);

        // With `Copy` fields its `Drop` would run in the middle of a change.
        trait ABundleCannotImplementDrop {}
        #[allow(drop_bounds)]
        impl<__T: ::std::ops::Drop> ABundleCannotImplementDrop for __T {}
        impl<$($generics)*> ABundleCannotImplementDrop for $name where $($bounds)* {}

        // SAFETY: each item goes through the fields in order.
        unsafe impl<$($generics)*> $crate::__private::Parts for $name where $($bounds)* {
            type Ptrs = __Ptrs<$($arguments)*>;
            type Clones = __Clones<$($arguments)*>;

            $crate::__parts!([__Ptrs] [__Clones] [Self { $($member: $field),* }] [] $($index $member $field: $ty,)*);
        }
    };
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(non_snake_case, unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: each item goes through the members in order.
        unsafe impl<$($name: Parts),*> Parts for ($($name,)*) {
            type Ptrs = ($($name::Ptrs,)*);
            type Clones = ($($name::Clones,)*);

            __parts!([] [] [($($name,)*)] [] $($index $index $name: $name,)*);
        }
    };
}
for_tuples!(tuple);
