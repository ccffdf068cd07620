//! Terms that are fetched only where the code asks for them.

use std::any::TypeId;
use std::marker::PhantomData;

use super::component::{items_of, needs_enabled};
use super::fetch::{Fetch, NeverWrites, Terms, Visit};
use crate::base::{bits_at, debug, forward};
use crate::chunk::RawChunk;
use crate::chunk::{RawColumn, RawColumnMut};
use crate::component::{Slices, SlicesMut};
use crate::query::access::Access;
use crate::query::condition::{Condition, Fact, Name};
use crate::table::{ColumnId, Table};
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
// SAFETY: it only reads.
unsafe impl<T: Component> NeverWrites for Lazy<&T> {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<'a, T: Component> Fetch for Lazy<&'a T> {
    type Static = Lazy<&'static T>;
    type Columns<'w> = Slices<'w, T>;

    items_of!(&'a T);
    needs_enabled!(T);

    forward! {
        fn columns<'w>(ptrs: RawColumn<T>, len: usize, _: bool) -> Self::Columns<'w> = ptrs.slices(len);
    }
}

impl<T: Mutable> Terms for Lazy<&mut T> {}

// SAFETY: it fetches only what `accesses` lists.
unsafe impl<'a, T: Mutable> Fetch for Lazy<&'a mut T> {
    type Static = Lazy<&'static mut T>;
    type Columns<'w> = LazyColumn<'w, T>;

    items_of!(&'a mut T);
    needs_enabled!(T);

    forward! {
        fn columns<'w>(ptrs: Self::Ptrs, len: usize, _: bool) -> Self::Columns<'w> = LazyColumn { ptrs, len, borrow: PhantomData };
    }
}

/// A chunk's column, which is marked as changed only if it is taken to be written.
pub struct LazyColumn<'w, T: Mutable> {
    ptrs: RawColumnMut<T>,
    len: usize,
    borrow: PhantomData<&'w mut T>,
}

impl<T: Mutable> LazyColumn<'_, T> {
    /// The slices, to be read.
    #[inline]
    pub fn read(&self) -> Slices<'_, T> {
        // SAFETY: this handle alone has the column of this chunk, and the result borrows it.
        unsafe { self.ptrs.read().slices(self.len) }
    }

    /// The slices, to be written. This marks every row as changed.
    #[inline]
    pub fn write(&mut self) -> SlicesMut<'_, T> {
        // SAFETY: as above, and the result borrows it mutably.
        unsafe { self.ptrs.slices_mut(self.len) }
    }
}

debug!([T: Mutable] LazyColumn<'_, T>, |it| rows: it.len);
