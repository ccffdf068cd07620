//! Sums, minima and maxima whose result doesn't depend on the number of lanes.
//!
//! Row `r` goes to partial result `r % 16` at every level. At the end of each block of rows the 16 are folded
//! in a fixed tree, and that is combined with the total so far. In a world, a block is 4,096 rows of a table.

use std::fmt;
use std::marker::PhantomData;

use crate::backend::{MAX_LANES, Scalar};
use crate::field::Stage;
use crate::float_mode::{has_standard_floats, with_standard_floats};
use crate::{Active, Block, Lanes, Mask, Simd, Vector};

/// A sum. It is 0 over no rows, and integers wrap. To count, sum ones.
pub type Sum<T> = Reduction<T, Add>;
/// The least value, for each field of a vector. It ignores NaN, and over no rows it is +∞ or the
/// greatest integer.
pub type Min<T> = Reduction<T, Least>;
/// The greatest value, for each field of a vector. It ignores NaN, and over no rows it is −∞ or the
/// least integer.
pub type Max<T> = Reduction<T, Greatest>;

/// A type that can be reduced: a number of 32 or 64 bits, or a glam vector of those.
pub trait Reducible: Lanes + Arithmetic {}

impl<T: Arithmetic> Reducible for T {}

pub trait Arithmetic: Lanes {
    const NOTHING: Self;
    const LOWEST: Self;
    const HIGHEST: Self;
    fn sum_of<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S>;
    fn min_of<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S>;
    fn max_of<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S>;
}

macro_rules! reducible {
    ($least:ident, $greatest:ident; $($plain:ty: $zero:expr, $lowest:expr, $highest:expr;)*) => {$(
        impl $crate::reduce::Arithmetic for $plain {
            const NOTHING: Self = $zero;
            const LOWEST: Self = $lowest;
            const HIGHEST: Self = $highest;

            #[inline(always)]
            fn sum_of<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
                a + b
            }

            #[inline(always)]
            fn min_of<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
                a.$least(b)
            }

            #[inline(always)]
            fn max_of<S: Simd>(a: Self::Of<S>, b: Self::Of<S>) -> Self::Of<S> {
                a.$greatest(b)
            }
        }
    )*};
}
#[cfg(feature = "glam")]
pub(crate) use reducible;

reducible! {
    lesser, greater;
    f32: 0.0, f32::NEG_INFINITY, f32::INFINITY;
    f64: 0.0, f64::NEG_INFINITY, f64::INFINITY;
    i32: 0, i32::MIN, i32::MAX;
    u32: 0, u32::MIN, u32::MAX;
    i64: 0, i64::MIN, i64::MAX;
    u64: 0, u64::MIN, u64::MAX;
}

/// What a reduction does with one more value.
pub trait Operation: Copy + Send + Sync {
    fn identity<T: Reducible>() -> T;
    fn combine<T: Reducible, S: Simd>(so_far: T::Of<S>, value: T::Of<S>) -> T::Of<S>;
}

macro_rules! operations {
    ($($name:ident: $identity:ident, $combine:ident;)*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Operation for $name {
            #[inline(always)]
            fn identity<T: Reducible>() -> T {
                T::$identity
            }

            #[inline(always)]
            fn combine<T: Reducible, S: Simd>(so_far: T::Of<S>, value: T::Of<S>) -> T::Of<S> {
                // In this order, `min` and `max` drop a NaN value.
                T::$combine::<S>(value, so_far)
            }
        }
    )*};
}

operations! {
    Add: NOTHING, sum_of;
    Least: HIGHEST, min_of;
    Greatest: LOWEST, max_of;
}

/// A [`Sum`], [`Min`] or [`Max`] over many rows, with the same bits at every level.
///
/// ```
/// use harrow_kernels::{Cpu, Simd, Sum, blocks, dispatch};
///
/// #[dispatch]
/// fn count_above<S: Simd>(values: &[f32], limit: f32) -> u32 {
///     let mut count = Sum::<u32>::new();
///     for block in blocks::<S>(values.len()) {
///         count.at(block).add_where(block.load(values).gt(limit), 1);
///     }
///     count.value()
/// }
///
/// assert_eq!(count_above(Cpu::detect()?, &[1.0, -2.0, 3.0], -1.0), 2);
/// # Ok::<(), harrow_kernels::LevelError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Reduction<T: Reducible, Op: Operation> {
    /// Every row holds a valid value.
    partials: Stage<T>,
    total: T,
    operation: PhantomData<Op>,
}

impl<T: Reducible, Op: Operation> Reduction<T, Op> {
    /// A reduction over no rows yet.
    #[inline(always)]
    pub fn new() -> Self {
        let mut partials: Stage<T> = Stage::zeroed();
        for row in 0..MAX_LANES {
            partials.set(row, Op::identity());
        }
        Self { partials, total: Op::identity(), operation: PhantomData }
    }

    /// Takes values for the rows of `block`. A kernel gets this from its `#[reduce]` parameter.
    #[inline(always)]
    pub fn at<S: Simd>(&mut self, block: Block<S>) -> Accumulator<'_, S, T, Op> {
        Accumulator { reduction: self, row: block.rows().start, active: block.active() }
    }

    /// The result so far.
    #[inline]
    pub fn value(&self) -> T {
        if has_standard_floats() {
            return self.fold();
        }
        // A copy, so that the original can stay in registers while it is added to.
        let copy = *self;
        with_standard_floats(move || copy.fold())
    }

    /// The value, where the float mode has been set.
    #[inline]
    pub(crate) fn fold(&self) -> T {
        let mut partials: Stage<T> = self.partials;
        for width in [8, 4, 2, 1] {
            for row in 0..width {
                let folded: T::Of<Scalar> = Op::combine::<T, Scalar>(
                    partials.load::<Scalar>(row),
                    partials.load::<Scalar>(row + width),
                );
                partials.store::<Scalar>(row, folded);
            }
        }
        let total: T::Of<Scalar> =
            Op::combine::<T, Scalar>(self.total.to_lanes(), partials.load::<Scalar>(0));
        partials.store::<Scalar>(0, total);
        // SAFETY: the row was just stored.
        unsafe { partials.get(0) }
    }
}

impl<T: Reducible, Op: Operation> Default for Reduction<T, Op> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T: Reducible + fmt::Debug, Op: Operation> fmt::Debug for Reduction<T, Op> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Reduction").field(&self.value()).finish()
    }
}

/// A reduction, as the driver of a kernel sees it.
#[doc(hidden)]
pub trait Reduce: Copy + Default + Send + 'static {
    /// What is reduced.
    type Value: Lanes;
    /// What the kernel's body gets.
    type Accumulator<'a, S: Simd>;

    /// Takes values for the rows of `block`.
    fn accumulator<S: Simd>(&mut self, block: Block<S>) -> Self::Accumulator<'_, S>;
    /// The result so far.
    fn result(&self) -> Self::Value;
    /// Folds the partial results into the total.
    fn end_block(&mut self);
    /// Takes in a reduction over just the next chunk. It has no partial results of its own.
    fn join(&mut self, block: Self);
}

impl<T: Reducible, Op: Operation + 'static> Reduce for Reduction<T, Op> {
    type Value = T;
    type Accumulator<'a, S: Simd> = Accumulator<'a, S, T, Op>;

    #[inline(always)]
    fn accumulator<S: Simd>(&mut self, block: Block<S>) -> Accumulator<'_, S, T, Op> {
        self.at(block)
    }

    fn result(&self) -> T {
        self.value()
    }

    #[inline]
    fn end_block(&mut self) {
        *self = Self { total: self.fold(), ..Self::new() };
    }

    fn join(&mut self, block: Self) {
        self.partials.set(0, block.fold());
        self.end_block();
    }
}

/// Takes one block's values into a [`Reduction`]. It leaves out the lanes that aren't active.
pub struct Accumulator<'a, S: Simd, T: Reducible, Op: Operation> {
    reduction: &'a mut Reduction<T, Op>,
    row: usize,
    active: Active<S>,
}

impl<S: Simd, T: Reducible, Op: Operation> Accumulator<'_, S, T, Op> {
    #[doc(hidden)]
    #[inline(always)]
    pub fn __under(&mut self, running: Mask<S>) -> Accumulator<'_, S, T, Op> {
        Accumulator { reduction: self.reduction, row: self.row, active: self.active.only(running) }
    }

    /// Takes `value` from every active lane.
    #[inline(always)]
    pub fn add(&mut self, value: impl Into<T::Of<S>>) {
        self.add_where(self.active.0, value);
    }

    /// Takes `value` from the active lanes in which `mask` is set.
    #[inline(always)]
    pub fn add_where(&mut self, mask: Mask<S>, value: impl Into<T::Of<S>>) {
        let so_far: T::Of<S> = self.reduction.partials.load::<S>(self.row);
        let combined: T::Of<S> = Op::combine::<T, S>(so_far, value.into());
        self.reduction
            .partials
            .store::<S>(self.row, Vector::blend(self.active.0 & mask, combined, so_far));
    }
}
