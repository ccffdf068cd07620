//! What a component is, and a world's registry of them.

#![forbid(unsafe_code)]

use std::alloc;
use std::any::{TypeId, type_name};
use std::sync::Arc;

use harrow_kernels::__private::FieldInfo;

use super::dropping::{DropFn, drop_values};
use super::{Layout, Map, RawLayout, Whole};

/// A type that entities can hold. Any `'static + Send + Sync` type can derive it, and numbers,
/// arrays, `String`, `Vec`, `Box`, `Arc` and glam's types have it already.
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
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a struct that has that"
)]
pub trait Component: Sized + Send + Sync + 'static {
    /// [`Whole`], or [`Split`](super::Split) with `#[harrow(split)]`.
    type Layout: Layout<Self>;
}

macro_rules! whole_components {
    ($($([$($generics:tt)*])? for $ty:ty),*) => {$(
        impl$(<$($generics)*>)? Component for $ty {
            type Layout = Whole;
        }
    )*};
}

whole_components!(for bool, for char, for f32, for f64, for String, for &'static str);
whole_components!(for u8, for u16, for u32, for u64, for u128, for usize);
whole_components!(for i8, for i16, for i32, for i64, for i128, for isize);
whole_components!([T: Send + Sync + 'static, const N: usize] for [T; N], [T: Send + Sync + 'static] for Vec<T>);
whole_components!([T: ?Sized + Send + Sync + 'static] for Box<T>, [T: ?Sized + Send + Sync + 'static] for Arc<T>);

#[cfg(feature = "glam")]
mod glam_components {
    use glam::*;

    use super::{Component, Whole};

    whole_components!(for Vec2, for Vec3, for Vec3A, for Vec4, for DVec2, for DVec3, for DVec4);
    whole_components!(for IVec2, for IVec3, for IVec4, for UVec2, for UVec3, for UVec4, for Quat);
    whole_components!(for Mat2, for Mat3, for Mat3A, for Mat4, for Affine2, for Affine3, for Affine3A);
}

/// A component's number in one world. They count up in the order of registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(u32);

/// What a world knows about a component.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let info = world.register::<[u16; 3]>();
/// assert_eq!((info.name(), info.size(), info.align()), ("[u16; 3]", 6, 2));
/// ```
#[derive(Debug)]
pub struct ComponentInfo {
    id: ComponentId,
    name: &'static str,
    pub(super) type_id: TypeId,
    layout: alloc::Layout,
    split: bool,
    /// The element of each of its strips.
    pub(super) strips: Box<[alloc::Layout]>,
    /// Only a whole component can have one.
    pub(super) drop: Option<DropFn>,
}

impl ComponentInfo {
    /// Its number in its world.
    pub fn id(&self) -> ComponentId {
        self.id
    }

    /// The name of the type, for people.
    pub fn name(&self) -> &str {
        self.name
    }

    /// The size of one whole value.
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// The alignment of one whole value.
    pub fn align(&self) -> usize {
        self.layout.align()
    }

    /// Whether each scalar field has a slice of its own.
    pub fn is_split(&self) -> bool {
        self.split
    }

    pub(super) fn type_name(&self) -> &'static str {
        self.name
    }
}

#[derive(Default)]
pub struct Components {
    infos: Vec<Arc<ComponentInfo>>,
    ids: Map<TypeId, ComponentId>,
}

impl Components {
    pub(crate) fn register<T: Component>(&mut self) -> &Arc<ComponentInfo> {
        let id: ComponentId = *self.ids.entry(TypeId::of::<T>()).or_insert_with(|| {
            let id: ComponentId = ComponentId(self.infos.len() as u32);
            let layout: alloc::Layout = alloc::Layout::new::<T>();
            let fields: Option<Vec<FieldInfo>> = T::Layout::fields();
            let element = |field: &FieldInfo| -> alloc::Layout {
                alloc::Layout::from_size_align(field.size, field.size)
                    .expect("a field's size is a power of two")
            };
            self.infos.push(Arc::new(ComponentInfo {
                id,
                name: type_name::<T>(),
                type_id: TypeId::of::<T>(),
                layout,
                split: fields.is_some(),
                strips: match fields {
                    Some(fields) => fields.iter().map(element).collect(),
                    None => Box::new([layout]),
                },
                drop: std::mem::needs_drop::<T>().then_some(drop_values::<T> as DropFn),
            }));
            id
        });
        &self.infos[id.0 as usize]
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &ComponentInfo> {
        self.infos.iter().map(Arc::as_ref)
    }
}
