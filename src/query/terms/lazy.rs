//! Terms that are fetched only where the code asks for them.

use std::fmt;
use std::marker::PhantomData;

use super::component::{items_of, needs_enabled};
use super::{Access, Fetch, NeverWrites, Terms};
use crate::query::condition::{Condition, Name};
use crate::query::runs::Visit;
use crate::storage::{Marks, Ptrs, Slices, SlicesMut, Slot, Span, Table, word_of};
use crate::{Component, Mutable};

/// The term `&T` or `&mut T`, but neither loaded nor marked as changed until the code asks for it.
///
/// A chunk gives a [`LazyColumn`] for `&mut T`, and a kernel gets [`LazyLanes`](crate::query::LazyLanes).
/// An entity's item and a slice to read are lazy already, so they are the same as without it.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// # use harrow_ecs::query::Lazy;
/// #[derive(Component)]
/// struct Ammo(u32);
///
/// let mut world = World::new();
/// let gunner = world.spawn(Ammo(0));
/// for mut chunk in world.query::<Lazy<&mut Ammo>>().chunks() {
///     let mut ammo = chunk.columns();
///     if ammo.read().iter().any(|ammo| ammo.0 == 0) {
///         ammo.write().iter_mut().for_each(|ammo| ammo.0 = 6);
///     }
/// }
/// assert_eq!(world.get::<Ammo>(gunner)?.0, 6);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Debug)]
pub struct Lazy<Q>(PhantomData<Q>);

impl<T: Component> Terms for Lazy<&T> {}
impl<T: Component> NeverWrites for Lazy<&T> {}

impl<'a, T: Component> Fetch for Lazy<&'a T> {
    type Static = Lazy<&'static T>;
    type Columns<'w> = Slices<'w, T>;
    type Stage = ();

    items_of!(&'a T);
    needs_enabled!(T);

    #[inline(always)]
    unsafe fn columns<'w>(ptrs: Ptrs<T>, len: usize) -> Self::Columns<'w> {
        // SAFETY: the same contract.
        unsafe { <&T>::columns(ptrs, len) }
    }
}

impl<T: Mutable> Terms for Lazy<&mut T> {}

impl<'a, T: Mutable> Fetch for Lazy<&'a mut T> {
    type Static = Lazy<&'static mut T>;
    type Columns<'w> = LazyColumn<'w, T>;
    type Stage = ();

    items_of!(&'a mut T);
    needs_enabled!(T);

    #[inline(always)]
    unsafe fn columns<'w>(ptrs: Self::Ptrs, len: usize) -> Self::Columns<'w> {
        LazyColumn { ptrs, len, borrow: PhantomData }
    }
}

/// A chunk's column, which is marked as changed only if it is taken to be written.
pub struct LazyColumn<'w, T: Mutable> {
    ptrs: (Ptrs<T>, Marks),
    len: usize,
    borrow: PhantomData<&'w mut T>,
}

// SAFETY: it stands for a mutable slice of components, which are `Send + Sync`.
unsafe impl<T: Mutable> Send for LazyColumn<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Mutable> Sync for LazyColumn<'_, T> {}

impl<T: Mutable> LazyColumn<'_, T> {
    /// The slices, to be read.
    #[inline]
    pub fn read(&self) -> Slices<'_, T> {
        // SAFETY: this handle alone has the column of this chunk, and the result borrows it.
        unsafe { <&T>::columns(self.ptrs.0, self.len) }
    }

    /// The slices, to be written. This marks every row as changed.
    #[inline]
    pub fn write(&mut self) -> SlicesMut<'_, T> {
        // SAFETY: as above, and the result borrows it mutably.
        unsafe { <&mut T>::columns(self.ptrs, self.len) }
    }
}

impl<T: Mutable> fmt::Debug for LazyColumn<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LazyColumn").field("rows", &self.len).finish_non_exhaustive()
    }
}
