//! What a query fetches, and how it finds that in a table.

use std::any::{TypeId, type_name};
use std::mem::MaybeUninit;
use std::slice;

use harrow_kernels::{Read, Write};

use crate::storage::{Ptrs, RawLayout, Shared, Slices, SlicesMut, Span, Table, for_tuples};
use crate::{Component, Entity, Mut};

/// What a query fetches: one of these, or a tuple of up to 16 terms.
///
/// | term | for an entity | for a chunk |
/// |---|---|---|
/// | `&T` | `&T`, or [`Ref`](crate::Ref) if `T` is split | [`Slices`] |
/// | `&mut T` | [`Mut`] | [`SlicesMut`] |
/// | `Entity` | `Entity` | `&[Entity]` |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can fetch",
    note = "use `&T`, `&mut T`, `Entity` or a tuple of those; `With` and `Without` go in `.filter::<…>()`"
)]
pub trait Terms: Fetch {}

/// Terms that write nothing, so that they can run on `&World`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes, so it needs `&mut World`",
    note = "use `query` or `run` in place of `query_ref` or `run_ref`"
)]
pub trait ReadOnly: Terms + NeverWrites {}

/// What the terms `Q` give for one entity.
pub type Item<'w, Q> = <Q as Fetch>::Item<'w>;
/// What the terms `Q` give for one chunk.
pub type ChunkItem<'w, Q> = <Q as Fetch>::Columns<'w>;

/// Seals [`ReadOnly`], on which soundness depends.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes, so it needs `&mut World`",
    note = "use `query` or `run` in place of `query_ref` or `run_ref`"
)]
pub trait NeverWrites {}

impl<Q: Terms + NeverWrites> ReadOnly for Q {}

/// One use of a component.
pub struct Access {
    pub(super) type_id: TypeId,
    pub(super) name: &'static str,
    pub(super) writes: bool,
}

/// The workings of [`Terms`], which also seal it.
///
/// Each unsafe function needs `key` to come from the span's table and the rows to be live, and the
/// caller to hold the accesses for as long as the result lives, with no other user of a row that is
/// written.
#[doc(hidden)]
pub trait Fetch {
    /// The same terms with `'static` references, which name the query in a cache.
    type Static: 'static;
    type Item<'w>;
    type Columns<'w>;
    /// Where the columns are in a table.
    type Key: Copy + Send + Sync + 'static;
    type Ptrs: Copy;
    type Stage;
    const STAGED: bool;

    fn accesses(list: &mut Vec<Access>);
    /// `None` if the table lacks a column.
    fn key(table: &Table) -> Option<Self::Key>;

    unsafe fn ptrs(key: Self::Key, span: Span) -> Self::Ptrs;
    unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w>;
    unsafe fn columns<'w>(ptrs: Self::Ptrs, len: usize) -> Self::Columns<'w>;
    /// As `RawLayout::stage`.
    unsafe fn stage(
        ptrs: Self::Ptrs,
        row: usize,
        stage: &mut MaybeUninit<Self::Stage>,
    ) -> Self::Ptrs;
    /// Copies back the columns that are written.
    unsafe fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize);
}

macro_rules! component {
    ($term:ty, $static:ty, $writes:literal, $item:ident = |$ptrs:ident, $row:ident| $get:expr, $columns:ident = $view:ident) => {
        impl<T: Component> Terms for $term {}

        impl<T: Component> Fetch for $term {
            type Static = $static;
            type Item<'w> = $item<'w, T>;
            type Columns<'w> = $columns<'w, T>;
            type Key = u32;
            type Ptrs = Ptrs<T>;
            type Stage = <T::Layout as RawLayout<T>>::Stage;
            const STAGED: bool = T::Layout::STAGED;

            fn accesses(list: &mut Vec<Access>) {
                list.push(Access {
                    type_id: TypeId::of::<T>(),
                    name: type_name::<T>(),
                    writes: $writes,
                });
            }

            fn key(table: &Table) -> Option<u32> {
                table.find::<T>()
            }

            #[inline(always)]
            unsafe fn ptrs(first: u32, span: Span) -> Ptrs<T> {
                // SAFETY: the key is the first strip of `T` in the span's table.
                unsafe { T::Layout::ptrs(span.strips, first, span.start) }
            }

            #[inline(always)]
            unsafe fn item<'w>($ptrs: Ptrs<T>, $row: usize) -> Self::Item<'w> {
                // SAFETY: the caller holds this term's access to the row.
                unsafe { $get }
            }

            #[inline(always)]
            unsafe fn columns<'w>(ptrs: Ptrs<T>, len: usize) -> Self::Columns<'w> {
                // SAFETY: the caller holds this term's access to the rows.
                unsafe { T::Layout::slices::<$view<'w>>(ptrs, len) }
            }

            #[inline(always)]
            unsafe fn stage(
                ptrs: Ptrs<T>,
                row: usize,
                stage: &mut MaybeUninit<Self::Stage>,
            ) -> Ptrs<T> {
                // SAFETY: the same contract.
                unsafe { T::Layout::stage(ptrs, row, stage) }
            }

            #[inline(always)]
            unsafe fn unstage(staged: Ptrs<T>, ptrs: Ptrs<T>, row: usize) {
                if $writes {
                    // SAFETY: the caller may write the rows.
                    unsafe { T::Layout::unstage(staged, ptrs, row) }
                }
            }
        }
    };
}

component!(&T, &'static T, false, Shared = |ptrs, row| T::Layout::shared(ptrs, row), Slices = Read);
component!(
    &mut T,
    &'static mut T,
    true,
    Mut = |ptrs, row| Mut(T::Layout::guard(ptrs, row)),
    SlicesMut = Write
);

impl<T: Component> NeverWrites for &T {}
impl NeverWrites for Entity {}
impl Terms for Entity {}

impl Fetch for Entity {
    type Static = Entity;
    type Item<'w> = Entity;
    type Columns<'w> = &'w [Entity];
    type Key = ();
    type Ptrs = *const Entity;
    type Stage = ();
    const STAGED: bool = false;

    fn accesses(_: &mut Vec<Access>) {}

    fn key(_: &Table) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn ptrs((): (), span: Span) -> *const Entity {
        // SAFETY: the span's rows are live.
        unsafe { span.strips.ids(span.start) }
    }

    #[inline(always)]
    unsafe fn item<'w>(ids: *const Entity, row: usize) -> Self::Item<'w> {
        // SAFETY: the row is live.
        unsafe { *ids.add(row) }
    }

    #[inline(always)]
    unsafe fn columns<'w>(ids: *const Entity, len: usize) -> Self::Columns<'w> {
        // SAFETY: the rows are live, and no id changes while the world is borrowed.
        unsafe { slice::from_raw_parts(ids, len) }
    }

    #[inline(always)]
    unsafe fn stage(ids: *const Entity, row: usize, _: &mut MaybeUninit<()>) -> *const Entity {
        ids.wrapping_add(row)
    }

    #[inline(always)]
    unsafe fn unstage(_: *const Entity, _: *const Entity, _: usize) {}
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        impl<$($name: Terms),*> Terms for ($($name,)*) {}
        impl<$($name: NeverWrites),*> NeverWrites for ($($name,)*) {}

        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        impl<$($name: Terms),*> Fetch for ($($name,)*) {
            type Static = ($($name::Static,)*);
            type Item<'w> = ($($name::Item<'w>,)*);
            type Columns<'w> = ($($name::Columns<'w>,)*);
            type Key = ($($name::Key,)*);
            type Ptrs = ($($name::Ptrs,)*);
            type Stage = ($(MaybeUninit<$name::Stage>,)*);
            const STAGED: bool = false $(|| $name::STAGED)*;

            fn accesses(list: &mut Vec<Access>) {
                $($name::accesses(list);)*
            }

            fn key(table: &Table) -> Option<Self::Key> {
                Some(($($name::key(table)?,)*))
            }

            #[inline(always)]
            unsafe fn ptrs(key: Self::Key, span: Span) -> Self::Ptrs {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::ptrs(key.$index, span),)*) }
            }

            #[inline(always)]
            unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w> {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::item(ptrs.$index, row),)*) }
            }

            #[inline(always)]
            unsafe fn columns<'w>(ptrs: Self::Ptrs, len: usize) -> Self::Columns<'w> {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::columns(ptrs.$index, len),)*) }
            }

            #[inline(always)]
            unsafe fn stage(ptrs: Self::Ptrs, row: usize, stage: &mut MaybeUninit<Self::Stage>) -> Self::Ptrs {
                // SAFETY: a tuple of `MaybeUninit` needs no initialising; each member has the same
                // contract.
                unsafe {
                    let stage: &mut Self::Stage = stage.assume_init_mut();
                    ($($name::stage(ptrs.$index, row, &mut stage.$index),)*)
                }
            }

            #[inline(always)]
            unsafe fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize) {
                // SAFETY: the same contract, for each member.
                unsafe { $($name::unstage(staged.$index, ptrs.$index, row);)* }
            }
        }
    };
}
for_tuples!(tuple);
