//! Signs, remainders and distances on a grid, for vectors of integers.

#![forbid(unsafe_code)]

use super::{Xy, Xyz, Xyzw};
use crate::{I32, Simd, U32};

macro_rules! integer {
    (@distances $name:ident<$lanes:ident>, |$gaps:ident| $unsigned:expr) => {
        impl<S: Simd> $name<$lanes<S>> {
            /// The sum of the distances along each axis.
            #[inline(always)]
            pub fn manhattan_distance(self, other: impl Into<Self>) -> U32<S> {
                self.gaps(other.into()).element_sum()
            }

            /// The greatest of the distances along each axis.
            #[inline(always)]
            pub fn chebyshev_distance(self, other: impl Into<Self>) -> U32<S> {
                self.gaps(other.into()).max_element()
            }

            #[inline(always)]
            fn gaps(self, other: Self) -> $name<U32<S>> {
                let $gaps = self.max(other) - self.min(other);
                $unsigned
            }
        }
    };
    ($name:ident, $($member:ident)*) => {
        integer!(@distances $name<I32>, |gaps| $name { $($member: gaps.$member.to_u32()),* });
        integer!(@distances $name<U32>, |gaps| gaps);

        impl<S: Simd> $name<I32<S>> {
            /// −1, 0 or 1 for each field, by its sign.
            #[inline(always)]
            pub fn signum(self) -> Self {
                self.clamp(Self::splat(-1), Self::splat(1))
            }

            /// The remainder of each field that is not negative.
            #[inline(always)]
            pub fn rem_euclid(self, divisor: impl Into<Self>) -> Self {
                let divisor: Self = divisor.into();
                let rest = self % divisor;
                Self { $($member: rest.$member + ((rest.$member >> 31) & divisor.$member.abs())),* }
            }

            /// The quotient of each field that goes with [`rem_euclid`](Self::rem_euclid).
            #[inline(always)]
            pub fn div_euclid(self, divisor: impl Into<Self>) -> Self {
                let divisor: Self = divisor.into();
                let count = self / divisor;
                let rest = self - count * divisor;
                count - Self { $($member: rest.$member >> 31),* }.abs() * divisor.signum()
            }
        }
    };
}

integer!(Xy, x y);
integer!(Xyz, x y z);
integer!(Xyzw, x y z w);
