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

        impl<__S: $crate::Simd, $($generics)*> ::core::convert::From<$plain> for $lanes_type where $($bounds)* {
            #[inline(always)]
            fn from(value: $plain) -> Self {
                <$plain as $crate::Lanes>::to_lanes::<__S>(value)
            }
        }

        $crate::__impl_select!([__S $($generics)*] [$($bounds)*] $lanes_type: $plain, $lanes_type);
        $crate::__impl_select!([__S $($generics)*] [$($bounds)*] $lanes_type: $lanes_type, $plain);
        $crate::__impl_select!([__S $($generics)*] [$($bounds)*] $lanes_type: $plain, $plain);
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

/// Implements `Vector` for the lanes of a struct.
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_vector {
    (impl[$($generics:tt)*] $lanes:ty where [$($bounds:tt)*]; plain $plain:ty; $($member:tt)+) => {
        #[allow(clippy::init_numbered_fields)]
        impl<__S: $crate::Simd, $($generics)*> $crate::Vector for $lanes where $($bounds)* {
            type Simd = __S;
            type Plain = $plain;

            #[inline(always)]
            fn blend(mask: $crate::Mask<__S>, yes: Self, no: Self) -> Self {
                Self { $($member: $crate::Vector::blend(mask, yes.$member, no.$member),)+ }
            }
        }
    };
}
