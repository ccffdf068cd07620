//! One component for each way of being stored. Each value is made from a number.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use harrow_ecs::prelude::*;
use harrow_ecs::storage::SlicesMut;
use harrow_ecs::{Bundle, Mutable};

#[derive(Component, Lanes, Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Plain(pub u32);

#[derive(Component, Lanes, Clone, Copy, PartialEq, Pod, Zeroable)]
#[harrow(split)]
#[repr(C)]
pub struct Split(pub u32, pub u32);

#[derive(Component, Lanes, Clone, Copy, PartialEq, Pod, Zeroable)]
#[harrow(row_versions)]
#[repr(C)]
pub struct Exact(pub u32);

#[derive(Component, Lanes, Clone, Copy, PartialEq, Pod, Zeroable)]
#[harrow(split, row_versions)]
#[repr(C)]
pub struct SplitExact(pub u32, pub u32);

/// Its count of references tells whether each was dropped exactly once.
#[derive(Component, Clone, PartialEq)]
pub struct Owned(Arc<()>, u32);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[harrow(shared)]
pub struct Team(pub u32);

#[derive(Component, Clone, PartialEq)]
pub struct Tag;

pub const KINDS: usize = 7;
pub const TEAMS: u32 = 3;

pub fn has_row_versions(kind: usize) -> bool {
    kind == Exact::KIND || kind == SplitExact::KIND
}

pub trait Modelled: Bundle + Clone {
    const KINDS: &[usize];
    fn make(n: u32, owner: &Arc<()>) -> Self;
}

pub trait Kind: Modelled + Component + PartialEq {
    const KIND: usize = Self::KINDS[0];
}

macro_rules! modelled {
    ($($kind:literal $t:ty = |$n:ident, $owner:ident| $make:expr;)*) => {$(
        impl Kind for $t {}

        impl Modelled for $t {
            const KINDS: &[usize] = &[$kind];

            fn make($n: u32, $owner: &Arc<()>) -> Self {
                $make
            }
        }
    )*};
    ($(($($t:ident),*))*) => {$(
        impl Modelled for ($($t,)*) {
            const KINDS: &[usize] = &[$($t::KIND),*];

            fn make(n: u32, owner: &Arc<()>) -> Self {
                ($($t::make(n, owner),)*)
            }
        }
    )*};
}

modelled! {
    0 Plain = |n, _owner| Plain(n);
    1 Split = |n, _owner| Split(n, !n);
    2 Exact = |n, _owner| Exact(n);
    3 SplitExact = |n, _owner| SplitExact(n, !n);
    4 Owned = |n, owner| Owned(owner.clone(), n);
    5 Team = |n, _owner| Team(n % TEAMS);
    6 Tag = |_n, _owner| Tag;
}
modelled!((Plain, Split)(Plain, Exact)(Split, Owned, Team)(Plain, Split, Exact, SplitExact, Tag));

/// A kind that can be written through every path.
pub trait Number: Kind + Mutable + Lanes {
    fn put(slices: &mut SlicesMut<'_, Self>, row: usize, value: Self);
}

macro_rules! numbers {
    ($($whole:ty, $split:ty;)*) => {$(
        impl Number for $whole {
            fn put(slices: &mut SlicesMut<'_, Self>, row: usize, value: Self) {
                slices[row] = value;
            }
        }

        impl Number for $split {
            fn put(slices: &mut SlicesMut<'_, Self>, row: usize, value: Self) {
                (slices.0[row], slices.1[row]) = (value.0, value.1);
            }
        }
    )*};
}
numbers!(Plain, Split; Exact, SplitExact;);

/// An array of one generic function for each kind, in order.
macro_rules! for_kinds {
    ($($function:ident)::+) => {
        [
            $($function)::+::<Plain>,
            $($function)::+::<Split>,
            $($function)::+::<Exact>,
            $($function)::+::<SplitExact>,
            $($function)::+::<Owned>,
            $($function)::+::<Team>,
            $($function)::+::<Tag>,
        ]
    };
}
pub(crate) use for_kinds;
