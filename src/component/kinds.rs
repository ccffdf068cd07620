//! What a component is, and the types that are components already.

use std::sync::Arc;

use super::Abilities;
use super::Whole;
use super::{Cell, Layout, RawLayout, Writable};
use crate::id::{Entity, map_any, map_members};

/// A type that entities can hold. Any `'static + Send + Sync` type can derive it, and numbers,
/// arrays, `String`, `Vec`, `Box`, `Arc` and glam's types have it already.
///
/// | in `#[harrow(…)]` | effect |
/// |---|---|
/// | `split` | A column for each scalar field. It needs `Lanes`. |
/// | `shared` | One value for each table, so that entities are grouped by it. It needs `Clone`, `Eq` and `Hash`, and of equal values any one may be kept. |
/// | `row_versions` | `Changed` is exact, for 8 more bytes in each row. |
/// | `requires(A, B)` | A spawn or an insert also adds the default of each of those that is missing, and of all that they require. |
///
/// The derive notices whether the type is `Clone`, `Default` and `bytemuck::Pod`, for the calls that
/// take a [`ComponentId`](crate::ComponentId) or clone an entity.
///
/// ```
/// use harrow_ecs::prelude::*;
///
/// #[derive(Component)]
/// struct Name(String);
///
/// // Stored as x x x … y y y …, which kernels load fastest.
/// #[derive(Component, Lanes, Clone, Copy)]
/// #[harrow(split)]
/// struct Position {
///     x: f32,
///     y: f32,
/// }
/// ```
///
/// Always derive it: the derive also finds the type's `Clone`, its `Default` and the ids in it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a struct that has that"
)]
pub trait Component: Sized + Send + Sync + 'static {
    /// [`Whole`], [`Split`](super::Split) or [`Shared`](super::Shared).
    type Layout: Layout<Self>;
    /// Whether each row has versions of its own.
    #[doc(hidden)]
    const ROW_VERSIONS: bool = false;
    /// Whether `require` is to be called.
    #[doc(hidden)]
    const REQUIRES: bool = false;

    #[doc(hidden)]
    fn abilities() -> Abilities<Self> {
        Abilities::none()
    }

    #[doc(hidden)]
    fn require(_list: &mut impl Requirements) {}

    /// Replaces the entity ids in it. [`MapEntities`](crate::MapEntities) says which the derive finds.
    /// Returns whether the program's own code did that.
    #[doc(hidden)]
    #[inline(always)]
    fn map_ids(&mut self, _map: &mut dyn FnMut(Entity) -> Entity) -> bool {
        false
    }
}

/// Collects the components that one requires.
pub trait Requirements {
    /// Adds one to the end.
    fn add<T: Component + Required>(&mut self);
}

/// `Default`, under a name that explains its lack.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is required, but has no default to be added",
    note = "add `#[derive(Default)]` to it, or `impl Default`"
)]
pub trait Required: Default {}

#[diagnostic::do_not_recommend]
impl<T: Default> Required for T {}

/// A component that can be written in place: any that is not shared.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be written in place",
    note = "a shared component changes with `insert`; in generic code, bound the type by `Mutable`"
)]
pub trait Mutable: Component<Layout: Writable<Self>> {}

impl<T: Component<Layout: Writable<T>>> Mutable for T {}

/// One entity's component, to be read: `&T`, or [`Ref`](crate::Ref) if it is split.
pub type Borrowed<'a, T> = <<T as Component>::Layout as RawLayout<T>>::Borrowed<'a>;

/// A chunk's column: `&[T]` if it is whole, a struct with a slice for each field if it is split, and
/// `&T` if it is shared.
pub type Slices<'a, T> = <<T as Component>::Layout as RawLayout<T>>::Slices<'a>;

/// As [`Slices`], to be written.
pub type SlicesMut<'a, T> = <<T as Component>::Layout as Writable<T>>::SlicesMut<'a>;

pub(crate) type Ptrs<T> = <<T as Component>::Layout as RawLayout<T>>::Ptrs;

impl Cell {
    /// # Safety
    /// It is a row of a slab that exists, in a column of `T`.
    #[inline(always)]
    pub(crate) unsafe fn ptrs<T: Component>(self) -> Ptrs<T> {
        // SAFETY: the caller's promise.
        unsafe { T::Layout::ptrs(self.row.strips, self.strip, self.row.index) }
    }
}

macro_rules! whole_components {
    ($($([$($generics:tt)*])? for $ty:ty $(: $ids:ident)?),*) => {$(
        impl$(<$($generics)*>)? Component for $ty {
            type Layout = Whole;

            // Inline, so that only the types that a program uses are compiled.
            #[inline]
            fn abilities() -> Abilities<Self> {
                crate::__abilities!()
            }

            #[inline(always)]
            fn map_ids(&mut self, _map: &mut dyn FnMut(Entity) -> Entity) -> bool {
                $($ids(self, _map);)?
                false
            }
        }
    )*};
}

whole_components!(for bool, for char, for f32, for f64, for String, for &'static str);
whole_components!(for u8, for u16, for u32, for u64, for u128, for usize);
whole_components!(for i8, for i16, for i32, for i64, for i128, for isize);
whole_components!([T: Send + Sync + 'static, const N: usize] for [T; N]: map_members);
whole_components!([T: Send + Sync + 'static] for Vec<T>: map_members);
whole_components!([T: ?Sized + Send + Sync + 'static] for Box<T>: map_any);
whole_components!([T: ?Sized + Send + Sync + 'static] for Arc<T>);

#[cfg(feature = "glam")]
mod glam_components {
    use glam::*;

    use super::{Abilities, Component, Entity, Whole};

    whole_components!(for Vec2, for Vec3, for Vec3A, for Vec4, for DVec2, for DVec3, for DVec4);
    whole_components!(for IVec2, for IVec3, for IVec4, for UVec2, for UVec3, for UVec4, for Quat);
    whole_components!(for Mat2, for Mat3, for Mat3A, for Mat4, for Affine2, for Affine3, for Affine3A);
}
