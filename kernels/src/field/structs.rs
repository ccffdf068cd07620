//! Structs of fields that have lanes. The derive and the glam types share these macros.

/// Implements `Lanes` for a struct, and lets a plain value stand for its lanes.
///
/// The lanes and slices types have the struct's member names, and may use `__S` and `__V`. `make`
/// builds the struct from the bindings. The caller vouches for the offsets.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_lanes {
    (
        unsafe impl[$($generics:tt)*] $plain:ty where [$($bounds:tt)*];
        lanes $lanes:ident: $lanes_type:ty;
        slices $slices:ident: $slices_type:ty;
        make $make:expr;
        $($index:tt $member:tt as $binding:ident: $field:ty = $offset:expr;)+
    ) => {
        // SAFETY: every function goes through the same members in the same order.
        #[allow(clippy::init_numbered_fields, clippy::redundant_field_names)]
        unsafe impl<$($generics)*> $crate::Lanes for $plain where $($bounds)* {
            type Of<__S: $crate::Simd> = $lanes_type;
            type Slices<__V: $crate::View> = $slices_type;
            type Ptrs = ($(<$field as $crate::Lanes>::Ptrs,)+);
            const WORDS: usize = 0 $(+ <$field as $crate::Lanes>::WORDS)+;

            #[inline(always)]
            fn to_lanes<__S: $crate::Simd>(self) -> Self::Of<__S> {
                $lanes { $($member: <$field as $crate::Lanes>::to_lanes::<__S>(self.$member),)+ }
            }

            #[inline(always)]
            fn locate(locator: &mut impl $crate::__private::Locator, offset: usize) -> Self::Ptrs {
                $(
                    $crate::__private::Locator::enter(locator, ::core::stringify!($member));
                    let $binding: <$field as $crate::Lanes>::Ptrs = <$field as $crate::Lanes>::locate(locator, offset + $offset);
                    $crate::__private::Locator::leave(locator);
                )+
                ($($binding,)+)
            }

            #[inline(always)]
            fn visit(locator: &mut impl $crate::__private::Locator, offset: usize) {
                $(<$field as $crate::Lanes>::visit(locator, offset + $offset);)+
            }

            #[inline(always)]
            unsafe fn read(($($binding,)+): Self::Ptrs, row: usize) -> Self {
                $(
                    // SAFETY: the same contract, for each member.
                    let $binding: $field = unsafe { <$field as $crate::Lanes>::read($binding, row) };
                )+
                $make
            }

            #[inline(always)]
            unsafe fn write(($($binding,)+): Self::Ptrs, row: usize, value: Self) {
                // SAFETY: the same contract, for each member.
                unsafe { $(<$field as $crate::Lanes>::write($binding, row, value.$member);)+ }
            }

            #[inline(always)]
            unsafe fn load<__S: $crate::Simd>(($($binding,)+): Self::Ptrs, row: usize) -> Self::Of<__S> {
                // SAFETY: the same contract, for each member.
                unsafe { $lanes { $($member: <$field as $crate::Lanes>::load::<__S>($binding, row),)+ } }
            }

            #[inline(always)]
            unsafe fn store<__S: $crate::Simd>(($($binding,)+): Self::Ptrs, row: usize, lanes: Self::Of<__S>) {
                // SAFETY: the same contract, for each member.
                unsafe { $(<$field as $crate::Lanes>::store::<__S>($binding, row, lanes.$member);)+ }
            }

            #[inline(always)]
            unsafe fn store_members<__S: $crate::Simd, __W: $crate::__private::flow::Members>(($($binding,)+): Self::Ptrs, row: usize, lanes: Self::Of<__S>, written: u64) {
                let all = const { !(0 $(| $crate::__private::flow::bit_of(__W::NAMES, ::core::stringify!($member)))+) };
                $(if written & (all | const { $crate::__private::flow::bit_of(__W::NAMES, ::core::stringify!($member)) }) != 0 {
                    // SAFETY: the same contract, for this member.
                    unsafe { <$field as $crate::Lanes>::store::<__S>($binding, row, lanes.$member) }
                })+
            }

            #[inline(always)]
            unsafe fn copy(from: Self::Ptrs, from_row: usize, to: Self::Ptrs, to_row: usize, count: usize) {
                // SAFETY: the same contract, for each member.
                unsafe { $(<$field as $crate::Lanes>::copy(from.$index, from_row, to.$index, to_row, count);)+ }
            }

            #[inline(always)]
            unsafe fn slices<__V: $crate::View>(($($binding,)+): Self::Ptrs, len: usize) -> Self::Slices<__V> {
                // SAFETY: the same contract, for each member.
                unsafe { $slices { $($member: <$field as $crate::Lanes>::slices::<__V>($binding, len),)+ } }
            }
        }

        $crate::__impl_plain!(impl[$($generics)*] $plain where [$($bounds)*]; $lanes_type);
    };
}

/// Lets a plain value that has lanes stand for them.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_plain {
    (impl[$($generics:tt)*] $plain:ty where [$($bounds:tt)*]; $lanes:ty) => {
        impl<__S: $crate::Simd, $($generics)*> ::core::convert::From<$plain> for $lanes where $($bounds)* {
            #[inline(always)]
            fn from(value: $plain) -> Self {
                <$plain as $crate::Lanes>::to_lanes::<__S>(value)
            }
        }

        $crate::__impl_widen!(impl[$($generics)*] $plain where [$($bounds)*]; $lanes);
        $crate::__impl_select!([__S $($generics)*] [$($bounds)*] $lanes: $plain, $lanes);
        $crate::__impl_select!([__S $($generics)*] [$($bounds)*] $lanes: $lanes, $plain);
        $crate::__impl_select!([__S $($generics)*] [$($bounds)*] $lanes: $plain, $plain);
    };
}

/// Takes a type that has lanes into them and back.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_widen {
    (impl[$($generics:tt)*] $plain:ty where [$($bounds:tt)*]; $lanes:ty) => {
        impl<__S: $crate::Simd, $($generics)*> $crate::__private::flow::Widen<__S> for $plain where $($bounds)* {
            type Lanes = $lanes;

            #[inline(always)]
            fn widen(self) -> $lanes {
                <$plain as $crate::Lanes>::to_lanes::<__S>(self)
            }
        }

        impl<__S: $crate::Simd, $($generics)*> $crate::__private::flow::Plain<__S> for $plain where $($bounds)* {
            #[inline(always)]
            fn from_lane(lanes: &$lanes, lane: usize) -> Self {
                $crate::__private::flow::staged_lane::<__S, Self>(lanes, lane)
            }

            #[inline(always)]
            fn from_each(value: impl Fn(usize) -> Self) -> $lanes {
                $crate::__private::from_lanes::<__S, Self>(value)
            }
        }
    };
}

/// Lets `Mask::select` take two types that both convert into the same lanes.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_select {
    ([$level:ident $($generics:tt)*] [$($bounds:tt)*] $lanes:ty: $yes:ty, $no:ty) => {
        impl<$level: $crate::Simd, $($generics)*> $crate::Select<$level, $no> for $yes where $($bounds)* {
            type Output = $lanes;

            #[inline(always)]
            fn select(mask: $crate::Mask<$level>, yes: $yes, no: $no) -> $lanes {
                $crate::Vector::blend(mask, ::core::convert::From::from(yes), ::core::convert::From::from(no))
            }
        }
    };
}

/// Implements `Vector` for the lanes of a struct, from its members or from how it blends.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_vector {
    (impl[$($generics:tt)*] $lanes:ty where [$($bounds:tt)*]; plain $plain:ty; |$mask:ident, $yes:ident, $no:ident| $mix:expr) => {
        impl<__S: $crate::Simd, $($generics)*> $crate::Vector for $lanes where $($bounds)* {
            type Simd = __S;
            type Plain = $plain;
        }

        #[allow(clippy::init_numbered_fields)]
        impl<__S: $crate::Simd, $($generics)*> $crate::__private::flow::Blend<__S> for $lanes where $($bounds)* {
            type One = $plain;

            #[inline(always)]
            fn zero() -> Self {
                $crate::__private::zeros::<$plain, __S>()
            }

            #[inline(always)]
            fn mix($mask: $crate::Mask<__S>, $yes: Self, $no: Self) -> Self {
                $mix
            }
        }

        impl<__S: $crate::Simd, $($generics)*> $crate::__private::flow::Widen<__S> for $lanes where $($bounds)* {
            type Lanes = Self;

            #[inline(always)]
            fn widen(self) -> Self {
                self
            }
        }
    };
    (impl[$($generics:tt)*] $lanes:ty where [$($bounds:tt)*]; plain $plain:ty; $($member:tt)+) => {
        $crate::__impl_vector! {
            impl[$($generics)*] $lanes where [$($bounds)*]; plain $plain;
            |mask, yes, no| Self { $($member: $crate::__private::flow::Blend::mix(mask, yes.$member, no.$member),)+ }
        }

        impl<__S: $crate::Simd, $($generics)*> $crate::__private::flow::EqualByLane for $lanes where $($bounds)* {}
        impl<__S: $crate::Simd, $($generics)*> $crate::__private::flow::OrderedByLane for $lanes where $($bounds)* {}
    };
}
