//! Structs of terms.

/// What `#[derive(Terms)]` expands to. It hands all to `$inner`, the fields as nested pairs, which `$nested`
/// takes apart. Its types are wrapped, so that a public struct can have private members.
#[doc(hidden)]
#[macro_export]
macro_rules! __terms {
    (
        $name:ty, $fixed:ty, [$($generics:tt)*] [$($arguments:tt)*] [$($bounds:tt)*]
        $inner:ty, $nested:pat, $item:ident $columns:ident $($member:tt $field:ident,)*
    ) => {
        pub struct __Key<$($generics)*>(<$inner as $crate::__private::Fetch>::Key) where $($bounds)*;
        pub struct __Ptrs<$($generics)*>(<$inner as $crate::__private::Fetch>::Ptrs) where $($bounds)*;
        pub struct __Stage<$($generics)*>(::std::mem::MaybeUninit<<$inner as $crate::__private::Fetch>::Stage>) where $($bounds)*;
        pub struct __Flags<$($generics)*>(<$inner as $crate::__private::Fetch>::Flags) where $($bounds)*;
        $crate::__copy!(__Key [$($generics)*] [$($arguments)*] [$($bounds)*]);
        $crate::__copy!(__Ptrs [$($generics)*] [$($arguments)*] [$($bounds)*]);

        impl<$($generics)*> ::std::default::Default for __Flags<$($arguments)*> where $($bounds)* {
            #[inline(always)]
            fn default() -> Self {
                __Flags(::std::default::Default::default())
            }
        }

        impl<$($generics)*> $crate::query::Terms for $name where $($bounds)* {}

        // SAFETY: its fields only read. The `for` keeps a bound that is false from being an error.
        unsafe impl<$($generics)*> $crate::__private::NeverWrites for $name where for<'__a> $inner: $crate::__private::NeverWrites, $($bounds)* {}

        // SAFETY: it is its fields in all but the shape of its items, and each call has the same contract.
        unsafe impl<$($generics)*> $crate::__private::Fetch for $name where $($bounds)* {
            type Static = $fixed;
            type Item<'__a> = $item<'__a, $($arguments)*>;
            type Columns<'__a> = $columns<'__a, $($arguments)*>;
            type Key = __Key<$($arguments)*>;
            type Ptrs = __Ptrs<$($arguments)*>;
            type Stage = __Stage<$($arguments)*>;
            type Flags = __Flags<$($arguments)*>;
            const STAGED: bool = <$inner as $crate::__private::Fetch>::STAGED;
            const BY_CHUNK: bool = <$inner as $crate::__private::Fetch>::BY_CHUNK;
            const BY_THREES: bool = <$inner as $crate::__private::Fetch>::BY_THREES;
            const OF_CHUNK: bool = <$inner as $crate::__private::Fetch>::OF_CHUNK;
            const INDEXES: usize = <$inner as $crate::__private::Fetch>::INDEXES;

            fn accesses(list: &mut ::std::vec::Vec<$crate::__private::Access>) {
                <$inner as $crate::__private::Fetch>::accesses(list);
            }

            fn condition<__All: $crate::__private::Fetch>() -> $crate::__private::Condition {
                <$inner as $crate::__private::Fetch>::condition::<__All>()
            }

            fn key(table: &$crate::__private::Table) -> ::std::option::Option<Self::Key> {
                <$inner as $crate::__private::Fetch>::key(table).map(|it| __Key(it))
            }

            fn is_switchable<__All: $crate::__private::Fetch>(key: Self::Key, table: &$crate::__private::Table) -> bool {
                <$inner as $crate::__private::Fetch>::is_switchable::<__All>(key.0, table)
            }

            #[inline(always)]
            fn has_switch(component: ::std::any::TypeId) -> bool {
                <$inner as $crate::__private::Fetch>::has_switch(component)
            }

            #[inline(always)]
            fn prepare(world: &mut $crate::World) {
                <$inner as $crate::__private::Fetch>::prepare(world);
            }

            #[inline(always)]
            fn disabled<__All: $crate::__private::Fetch>(key: Self::Key, table: &$crate::__private::Table, row: usize) -> u64 {
                <$inner as $crate::__private::Fetch>::disabled::<__All>(key.0, table, row)
            }

            #[inline(always)]
            fn alike(key: Self::Key, rows: $crate::__private::RawChunk<'_>) -> usize {
                <$inner as $crate::__private::Fetch>::alike(key.0, rows)
            }

            #[inline(always)]
            fn indexes<'__a>(store: &'__a $crate::__private::Store, each: &mut impl FnMut($crate::__private::Index<'__a>)) {
                <$inner as $crate::__private::Fetch>::indexes(store, each);
            }

            #[inline(always)]
            fn localise(ptrs: Self::Ptrs, flags: &Self::Flags) -> Self::Ptrs {
                __Ptrs(<$inner as $crate::__private::Fetch>::localise(ptrs.0, &flags.0))
            }

            $crate::__forward! {
                fn indexed(indexes: &mut ::std::slice::Iter<'_, $crate::__private::Index<'_>>, address: $crate::__private::Address) -> ::std::option::Option<Self::Ptrs> = <$inner as $crate::__private::Fetch>::indexed(indexes, address).map(|it| __Ptrs(it));
                fn ptrs(key: Self::Key, rows: $crate::__private::RawChunk<'_>, visit: $crate::__private::Visit<'_>) -> Self::Ptrs = __Ptrs(<$inner as $crate::__private::Fetch>::ptrs(key.0, rows, visit));
                fn item<'__a>(ptrs: Self::Ptrs, row: usize) -> Self::Item<'__a> = match <$inner as $crate::__private::Fetch>::item(ptrs.0, row) { $nested => $item { $($member: $field),* } };
                fn next_item<'__a>(ptrs: &mut Self::Ptrs, turn: $crate::__private::Turn) -> Self::Item<'__a> = match <$inner as $crate::__private::Fetch>::next_item(&mut ptrs.0, turn) { $nested => $item { $($member: $field),* } };
                fn staged_item<'__a>(staged: Self::Ptrs, row: usize, lane: usize) -> Self::Item<'__a> = match <$inner as $crate::__private::Fetch>::staged_item(staged.0, row, lane) { $nested => $item { $($member: $field),* } };
                fn columns<'__a>(ptrs: Self::Ptrs, len: usize, alike: bool) -> Self::Columns<'__a> = match <$inner as $crate::__private::Fetch>::columns(ptrs.0, len, alike) { $nested => $columns { $($member: $field),* } };
                // A stage holds only a `MaybeUninit`, so it needs no initialising.
                fn stage(ptrs: Self::Ptrs, row: usize, stage: &mut ::std::mem::MaybeUninit<Self::Stage>) -> Self::Ptrs = __Ptrs(<$inner as $crate::__private::Fetch>::stage(ptrs.0, row, &mut stage.assume_init_mut().0));
                fn unstage(staged: Self::Ptrs, ptrs: Self::Ptrs, row: usize) = <$inner as $crate::__private::Fetch>::unstage(staged.0, ptrs.0, row);
                fn flush(ptrs: Self::Ptrs, flags: &Self::Flags) = <$inner as $crate::__private::Fetch>::flush(ptrs.0, &flags.0);
            }
        }

        impl<$($generics)*> $crate::__private::Argument<$crate::__private::OfEntity> for $item<'_, $($arguments)*> where $($bounds)* {
            $crate::__term_argument!($fixed);
        }
    };
}
