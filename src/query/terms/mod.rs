//! What a query fetches, and how it finds that in a table.

mod component;
mod enabled;
mod lazy;
mod of_chunk;
mod optional;

use std::any::type_name;
use std::mem::MaybeUninit;
use std::slice;

use super::condition::{Condition, Name};
use crate::query::runs::Visit;
use crate::storage::{Span, Table, Tuple, for_tuples};
use crate::{Entity, World};
pub use component::IncludeDisabled;
pub(super) use component::Reference;
pub use enabled::Enabled;
pub use lazy::{Lazy, LazyColumn};
pub use of_chunk::OfChunk;
pub(super) use optional::OptionalPtrs;

/// What a query fetches: one of these, or a tuple of up to 16 terms.
///
/// | term | for an entity | for a chunk |
/// |---|---|---|
/// | `&T` | `&T`, or [`Ref`](crate::Ref) if `T` is split | [`Slices`](crate::storage::Slices) |
/// | `&mut T` | [`Mut`](crate::Mut) | [`SlicesMut`](crate::storage::SlicesMut) |
/// | `Entity` | `Entity` | `&[Entity]` |
/// | `Option<Q>` | `None` if a component of `Q` is absent or disabled | `None` if the table lacks one |
/// | [`&Enabled<T>`](Enabled) | `bool` | [`Bits`](crate::storage::Bits) |
/// | [`&mut Enabled<T>`](Enabled) | [`Switch`](crate::storage::Switch) | [`BitsMut`](crate::storage::BitsMut) |
/// | [`IncludeDisabled<Q>`] | As `Q` | As `Q` |
/// | [`Lazy<Q>`] | As `Q` | As `&T`, or a [`LazyColumn`] for `&mut T` |
/// | [`OfChunk<C>`] | `Option<&C>` | `Option<&C>` |
/// | [`OfParent<T>`](crate::relation::OfParent), [`OfTarget<R, T>`](crate::relation::OfTarget) | An `Option` of what `&T` gives | A [`TargetColumn`](crate::relation::TargetColumn) |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can fetch",
    note = "use `&T`, `&mut T`, `Option<&T>`, `Entity` or a tuple of those; `With` and `Without` go in `.filter::<…>()`"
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
    pub(crate) name: Name,
    pub(crate) label: &'static str,
    /// Whether it is of the enable bits, and not of the values.
    pub(crate) bits: bool,
    pub(crate) writes: bool,
    /// Whether it is of other entities than those that match, whatever the filter.
    pub(crate) remote: bool,
}

impl Access {
    pub(crate) fn to<T: 'static>(bits: bool, writes: bool) -> Access {
        Access { name: Name::of::<T>(), label: type_name::<T>(), bits, writes, remote: false }
    }

    pub(crate) fn of<Q: Fetch>() -> Vec<Access> {
        let mut list: Vec<Access> = Vec::new();
        Q::accesses(&mut list);
        list
    }

    pub(crate) fn aliases(&self, other: &Access) -> bool {
        (other.name, other.bits) == (self.name, self.bits) && (other.writes || self.writes)
    }

    /// The first that aliases an earlier one.
    pub(crate) fn first_alias(accesses: &[Access]) -> Option<&Access> {
        let mut all = accesses.iter().enumerate();
        all.find_map(|(index, access): (usize, &Access)| {
            accesses[..index].iter().any(|other: &Access| access.aliases(other)).then_some(access)
        })
    }

    #[track_caller]
    pub(crate) fn refuse_aliasing(accesses: &[Access]) {
        if let Some(access) = Access::first_alias(accesses) {
            assert!(
                !accesses.iter().any(|other: &Access| other.remote && other.name == access.name),
                "a query or kernel writes `{}` and also reads that of a parent or a target, so the result would depend on the order; walk the relation, or read from another component",
                access.label
            );
            panic!(
                "a query or kernel writes {}`{}` and also uses it a second time; keep only one `&mut`",
                if access.bits { "the enable bit of " } else { "" },
                access.label
            );
        }
    }
}

/// The workings of [`Terms`], which also seal it.
///
/// Each unsafe function needs `key` to come from the span's table, the span to be one chunk if
/// `BY_CHUNK`, and the rows to be the span's. The caller has prepared the world, and holds the
/// accesses for as long as the result lives, with no other user of a row that is written.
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
    /// Room for [`localise`](Self::localise).
    type Flags: Default;
    const STAGED: bool = false;
    const BY_CHUNK: bool;
    /// Whether it reads a chunk component, and so the versions of columns that it doesn't name.
    const OF_CHUNK: bool = false;

    fn accesses(_list: &mut Vec<Access>) {}

    fn condition() -> Condition {
        Condition::Always(true)
    }

    /// Gives the world what the terms need.
    #[inline(always)]
    fn prepare(_world: &mut World) {}

    /// `None` if the table lacks a column.
    fn key(table: &Table) -> Option<Self::Key>;

    /// Whether any row of the table can fail the condition.
    fn is_switchable(_key: Self::Key, _table: &Table) -> bool {
        false
    }

    /// Those that do, of the 64 rows of a chunk from `64 * word`.
    #[inline(always)]
    fn disabled(_key: Self::Key, _table: &Table, _chunk: usize, _word: usize) -> u64 {
        0
    }

    unsafe fn ptrs(key: Self::Key, span: Span<'_>, visit: Visit<'_>) -> Self::Ptrs;
    unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w>;
    /// The span is one chunk or a part of one, of `len` rows.
    unsafe fn columns<'w>(ptrs: Self::Ptrs, len: usize) -> Self::Columns<'w>;

    /// The span of the columns was only a part of a chunk, from its row `first`.
    #[inline(always)]
    fn start_at(_columns: &mut Self::Columns<'_>, _first: usize) {}

    /// Copies the 16 rows from `row` as `RawLayout::stage` does. The result is for `staged_item`.
    #[inline(always)]
    unsafe fn stage(ptrs: Self::Ptrs, _row: usize, _: &mut MaybeUninit<Self::Stage>) -> Self::Ptrs {
        ptrs
    }

    /// The item of the row `row + lane`, from the stage of `row`.
    #[inline(always)]
    unsafe fn staged_item<'w>(staged: Self::Ptrs, row: usize, lane: usize) -> Self::Item<'w> {
        // SAFETY: the same contract.
        unsafe { Self::item(staged, row + lane) }
    }

    /// Copies back the columns that are written.
    #[inline(always)]
    unsafe fn unstage(_staged: Self::Ptrs, _ptrs: Self::Ptrs, _row: usize) {}

    /// Pointers whose items mark `flags` in place of the chunk, as `Marks::through` does. The flags
    /// must outlive those items, and then go to `flush`.
    #[inline(always)]
    fn localise(ptrs: Self::Ptrs, _flags: &Self::Flags) -> Self::Ptrs {
        ptrs
    }

    #[inline(always)]
    unsafe fn flush(_ptrs: Self::Ptrs, _flags: &Self::Flags) {}
}

impl NeverWrites for Entity {}
impl Terms for Entity {}

impl Fetch for Entity {
    type Static = Entity;
    type Item<'w> = Entity;
    type Columns<'w> = &'w [Entity];
    type Key = ();
    type Ptrs = *const Entity;
    type Stage = ();
    type Flags = ();
    const BY_CHUNK: bool = false;

    fn key(_: &Table) -> Option<()> {
        Some(())
    }

    #[inline(always)]
    unsafe fn ptrs((): (), span: Span<'_>, _: Visit<'_>) -> *const Entity {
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
            type Flags = Tuple<($($name::Flags,)*)>;
            const STAGED: bool = false $(|| $name::STAGED)*;
            const BY_CHUNK: bool = false $(|| $name::BY_CHUNK)*;
            const OF_CHUNK: bool = false $(|| $name::OF_CHUNK)*;

            fn accesses(list: &mut Vec<Access>) {
                $($name::accesses(list);)*
            }

            fn condition() -> Condition {
                Condition::All(vec![$($name::condition()),*])
            }

            #[inline(always)]
            fn prepare(world: &mut World) {
                $($name::prepare(world);)*
            }

            fn key(table: &Table) -> Option<Self::Key> {
                Some(($($name::key(table)?,)*))
            }

            fn is_switchable(key: Self::Key, table: &Table) -> bool {
                false $(|| $name::is_switchable(key.$index, table))*
            }

            #[inline(always)]
            fn disabled(key: Self::Key, table: &Table, chunk: usize, word: usize) -> u64 {
                0 $(| $name::disabled(key.$index, table, chunk, word))*
            }

            #[inline(always)]
            unsafe fn ptrs(key: Self::Key, span: Span<'_>, visit: Visit<'_>) -> Self::Ptrs {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::ptrs(key.$index, span, visit),)*) }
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
            fn start_at(columns: &mut Self::Columns<'_>, first: usize) {
                $($name::start_at(&mut columns.$index, first);)*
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
            unsafe fn staged_item<'w>(staged: Self::Ptrs, row: usize, lane: usize) -> Self::Item<'w> {
                // SAFETY: the same contract, for each member.
                unsafe { ($($name::staged_item(staged.$index, row, lane),)*) }
            }

            #[inline(always)]
            unsafe fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize) {
                // SAFETY: the same contract, for each member.
                unsafe { $($name::unstage(staged.$index, ptrs.$index, row);)* }
            }

            #[inline(always)]
            fn localise(ptrs: Self::Ptrs, flags: &Self::Flags) -> Self::Ptrs {
                ($($name::localise(ptrs.$index, &flags.0.$index),)*)
            }

            #[inline(always)]
            unsafe fn flush(ptrs: Self::Ptrs, flags: &Self::Flags) {
                // SAFETY: the same contract, for each member.
                unsafe { $($name::flush(ptrs.$index, &flags.0.$index);)* }
            }
        }
    };
}
for_tuples!(tuple);
