//! The traits of a term.

use std::any::TypeId;
use std::mem::MaybeUninit;
use std::slice;

use crate::World;
use crate::chunk::{Index, RawChunk};
use crate::component::Turn;
use crate::edit::Store;
use crate::entity::{Address, Version};
use crate::query::access::Access;
use crate::query::condition::Condition;
use crate::table::{ColumnId, Table};

/// What a query fetches: one of these, a tuple of up to 16 terms, or a struct of terms that
/// [derives](macro@crate::Terms) this.
///
/// | term | for an entity | for a chunk |
/// |---|---|---|
/// | `&T` | `&T`, or [`Ref`](crate::Ref) if `T` is split | [`Slices`](crate::storage::Slices) |
/// | `&mut T` | [`Mut`](crate::Mut) | [`SlicesMut`](crate::storage::SlicesMut) |
/// | `Entity` | `Entity` | `&[Entity]` |
/// | `Option<Q>` | `None` if a component of `Q` is absent or disabled | The same |
/// | [`&Enabled<T>`](super::Enabled) | `bool` | [`Bits`](crate::storage::Bits) |
/// | [`&mut Enabled<T>`](super::Enabled) | [`Switch`](crate::storage::Switch) | [`BitsMut`](crate::storage::BitsMut) |
/// | [`IncludeDisabled<Q>`](super::IncludeDisabled) | As `Q` | As `Q` |
/// | [`Lazy<Q>`](super::Lazy) | As `Q` | As `&T`, or a [`LazyColumn`](super::LazyColumn) for `&mut T` |
/// | [`OfChunk<C>`](super::OfChunk) | `Option<&C>` | `Option<&C>` |
/// | [`OfParent<T>`](crate::relation::OfParent), [`OfTarget<R, T>`](crate::relation::OfTarget) | An `Option` of what `&T` gives | A [`TargetColumn`](crate::relation::TargetColumn) |
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not something that a query can fetch",
    note = "use `&T`, `&mut T`, `Option<&T>`, `Entity`, a tuple of those or a struct with `#[derive(Terms)]`; `With` and `Without` go in the filter: `Query<&A, With<B>>` in a system, and `.filter::<With<B>>()` elsewhere"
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

/// Seals [`ReadOnly`].
///
/// # Safety
/// No item or column of the terms can write.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` writes, so it needs `&mut World`",
    note = "use `query` or `run` in place of `query_ref` or `run_ref`"
)]
pub unsafe trait NeverWrites {}

impl<Q: Terms + NeverWrites> ReadOnly for Q {}

/// What a term needs to know of one use of a query.
#[derive(Clone, Copy)]
pub struct Visit<'w> {
    pub(crate) store: &'w Store,
    /// What its writes are marked with.
    pub(crate) now: Version,
}

/// The workings of [`Terms`], which also seal it.
///
/// Each unsafe function needs `key` to come from the chunk's table, and the rows to be the chunk's, and in the
/// same chunk as its first if `BY_CHUNK`. The caller has prepared the world, and holds the accesses for as long
/// as the result lives, with no other user of a row that is written.
///
/// # Safety
/// `accesses` lists all that it fetches, and two terms with one `Static` match and fetch the same.
#[doc(hidden)]
pub unsafe trait Fetch {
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
    const BY_CHUNK: bool = false;
    /// Whether `next_item` uses `Turn::thrice`.
    const BY_THREES: bool = false;
    /// Whether it reads a chunk component, and so the versions of columns that it doesn't name.
    const OF_CHUNK: bool = false;
    /// How many indexes find all of it, or else more than a lookup keeps.
    const INDEXES: usize = 100;

    fn accesses(_list: &mut Vec<Access>) {}

    fn all_accesses() -> Vec<Access> {
        let mut list = Vec::new();
        Self::accesses(&mut list);
        list
    }

    /// What it needs of an entity, as one of the terms `Q`.
    fn condition<Q: Fetch>() -> Condition {
        Condition::Always(true)
    }

    /// Whether it gives the enable bit of a component. Then the other terms take that even where it is off.
    #[inline(always)]
    fn has_switch(_component: TypeId) -> bool {
        false
    }

    /// Gives the world what the terms need.
    #[inline(always)]
    fn prepare(_world: &mut World) {}

    /// `None` if the table lacks a column.
    fn key(table: &Table) -> Option<Self::Key>;

    /// Whether any row of the table can fail the condition.
    fn is_switchable<Q: Fetch>(_key: Self::Key, _table: &Table) -> bool {
        false
    }

    /// Those that do, of the 64 rows of the table from `row`.
    #[inline(always)]
    fn disabled<Q: Fetch>(_key: Self::Key, _table: &Table, _row: usize) -> u64 {
        0
    }

    /// How many of the first rows are alike in which optional terms they have.
    #[inline(always)]
    fn alike(_key: Self::Key, rows: RawChunk<'_>) -> usize {
        rows.len()
    }

    #[inline(always)]
    fn indexes<'s>(_store: &'s Store, _each: &mut impl FnMut(Index<'s>)) {}

    /// The row at a live entity's address, if the next of what `indexes` gave know of it.
    #[inline(always)]
    unsafe fn indexed(
        _indexes: &mut slice::Iter<'_, Index<'_>>,
        _address: Address,
    ) -> Option<Self::Ptrs> {
        None
    }

    unsafe fn ptrs(key: Self::Key, rows: RawChunk<'_>, visit: Visit<'_>) -> Self::Ptrs;

    unsafe fn item<'w>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'w>;

    /// An item for a loop that takes each row in turn from the first. It may change the pointers.
    #[inline(always)]
    unsafe fn next_item<'w>(ptrs: &mut Self::Ptrs, turn: Turn) -> Self::Item<'w> {
        // SAFETY: the same contract.
        unsafe { Self::item(*ptrs, turn.row) }
    }

    /// All `len` rows, which are in one chunk. If they are `alike`, an optional term goes by the first.
    unsafe fn columns<'w>(ptrs: Self::Ptrs, len: usize, alike: bool) -> Self::Columns<'w>;

    /// The 16 rows from `row`, copied where a loop vectorises better. The result is for `staged_item`.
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

    /// Pointers whose items mark `flags` in place of the chunk. The flags must outlive those items, and then
    /// go to `flush`.
    #[inline(always)]
    fn localise(ptrs: Self::Ptrs, _flags: &Self::Flags) -> Self::Ptrs {
        ptrs
    }

    #[inline(always)]
    unsafe fn flush(_ptrs: Self::Ptrs, _flags: &Self::Flags) {}
}

/// Terms whose slices can be [padded](crate::query::QueryChunk::with_padded), with the contract of `Fetch`.
///
/// # Safety
/// `listed` gives each column that `padded` reaches.
#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no padded slices",
    note = "use `&T` and `&mut T`, of components that are split, or that are `Copy` and `bytemuck::Zeroable`"
)]
pub unsafe trait Padded: Terms {
    /// Each column, with whether it is written.
    fn listed(key: Self::Key) -> impl Iterator<Item = (ColumnId, bool)> + Clone;
    /// As `columns`, with the padding up to `padded`.
    unsafe fn padded<'w>(ptrs: Self::Ptrs, len: usize, padded: usize) -> Self::Columns<'w>;
}
