//! Sets of components that are spawned, inserted or removed together.

use std::slice;
use std::sync::Arc;

use super::component::Components;
use super::{Component, ComponentInfo, Ptrs, RawLayout, Strips, for_tuples};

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
    pub(super) first_strip: u32,
    /// Whether the row has a value there already.
    pub(super) occupied: bool,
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
    /// The values that `replace` took out.
    type Replaced;

    fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>);
    /// `parts` has the place of each component in the table of `strips`.
    unsafe fn ptrs(strips: Strips, parts: &mut slice::Iter<'_, Part>, row: usize) -> Self::Ptrs;
    unsafe fn read(ptrs: Self::Ptrs) -> Self;
    unsafe fn write(self, ptrs: Self::Ptrs, row: usize);
    unsafe fn replace(self, ptrs: Self::Ptrs, parts: &mut slice::Iter<'_, Part>) -> Self::Replaced;
}

#[diagnostic::do_not_recommend]
impl<T: Component> Parts for T {
    type Ptrs = Ptrs<T>;
    type Replaced = Option<T>;

    fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>) {
        infos.push(Arc::clone(components.register::<T>()));
    }

    #[inline(always)]
    unsafe fn ptrs(strips: Strips, parts: &mut slice::Iter<'_, Part>, row: usize) -> Ptrs<T> {
        // SAFETY: the caller gives a part for this component.
        unsafe { T::Layout::ptrs(strips, parts.next().unwrap_unchecked().first_strip, row) }
    }

    #[inline(always)]
    unsafe fn read(ptrs: Ptrs<T>) -> T {
        // SAFETY: the same contract.
        unsafe { T::Layout::read(ptrs, 0) }
    }

    #[inline(always)]
    unsafe fn write(self, ptrs: Ptrs<T>, row: usize) {
        // SAFETY: the same contract.
        unsafe { T::Layout::write(ptrs, row, self) }
    }

    #[inline(always)]
    unsafe fn replace(self, ptrs: Ptrs<T>, parts: &mut slice::Iter<'_, Part>) -> Option<T> {
        // SAFETY: the caller gives a part for this component, which says whether it holds a value.
        unsafe {
            let old: Option<T> =
                parts.next().unwrap_unchecked().occupied.then(|| T::Layout::read(ptrs, 0));
            T::Layout::write(ptrs, 0, self);
            old
        }
    }
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: Parts),*> Parts for ($($name,)*) {
            type Ptrs = ($($name::Ptrs,)*);
            type Replaced = ($($name::Replaced,)*);

            fn register(components: &mut Components, infos: &mut Vec<Arc<ComponentInfo>>) {
                $($name::register(components, infos);)*
            }

            #[inline(always)]
            unsafe fn ptrs(strips: Strips, parts: &mut slice::Iter<'_, Part>, row: usize) -> Self::Ptrs {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::ptrs(strips, parts, row),)*) }
            }

            #[inline(always)]
            unsafe fn read(ptrs: Self::Ptrs) -> Self {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::read(ptrs.$index),)*) }
            }

            #[inline(always)]
            unsafe fn write(self, ptrs: Self::Ptrs, row: usize) {
                // SAFETY: the same contract, for each member.
                unsafe { $(self.$index.write(ptrs.$index, row);)* }
            }

            #[inline(always)]
            unsafe fn replace(self, ptrs: Self::Ptrs, parts: &mut slice::Iter<'_, Part>) -> Self::Replaced {
                // SAFETY: the same contract, for each member.
                unsafe { ($(self.$index.replace(ptrs.$index, parts),)*) }
            }
        }
    };
}
for_tuples!(tuple);
