//! The lanes that hold real rows, and every operation that must leave the others out.

use super::rows;
use crate::backend::MAX_LANES;
use crate::field::Stage;
use crate::field::gather;
use crate::{I32, Lanes, Mask, Simd, U32, Vector};

/// The lanes that hold real rows: not padding, nor a row that a query leaves out.
///
/// A kernel gets it by taking a parameter of this type, and a loop over slices from
/// [`Block::active`](crate::Block::active).
///
/// ```
/// # use harrow_kernels::{Active, Simd, U32, helper};
/// #[helper]
/// fn digits<S: Simd>(mut n: U32<S>, active: Active<S>) -> U32<S> {
///     let mut count = U32::splat(1);
///     while active.any(n.ge(10)) {
///         // Lanes that are done must not change, however long their neighbours take.
///         count = n.ge(10).select(count + 1, count);
///         n /= 10;
///     }
///     count
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Active<S: Simd>(pub(crate) Mask<S>);

impl<S: Simd> Active<S> {
    /// The first `count` lanes.
    #[inline(always)]
    pub(crate) fn first(count: i32) -> Self {
        Self(
            I32::from_fn(
                #[inline(always)]
                |lane: usize| lane as i32,
            )
            .lt(count),
        )
    }

    /// Whether `mask` is set in any active lane.
    ///
    /// The answer depends on how many lanes the level has. Use it only to skip work or to end a
    /// loop whose effects are all selected by `mask`.
    #[inline(always)]
    pub fn any(self, mask: Mask<S>) -> bool {
        // Most often no lane is set, and then the active lanes need not be worked out.
        mask.bits() != 0 && (self.0 & mask).bits() != 0
    }

    /// Whether `mask` is set in every active lane. The same care applies as for [`any`](Self::any).
    #[inline(always)]
    pub fn all(self, mask: Mask<S>) -> bool {
        !self.any(!mask)
    }

    /// What [`any`](Self::any) gives if each lane is a block of its own.
    #[doc(hidden)]
    #[inline(always)]
    pub fn __any(self, mask: Mask<S>) -> Mask<S> {
        self.0 & mask
    }

    /// The same for [`all`](Self::all).
    #[doc(hidden)]
    #[inline(always)]
    pub fn __all(self, mask: Mask<S>) -> Mask<S> {
        !self.0 | mask
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __lanes(self) -> Mask<S> {
        self.0
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __under(self, running: Mask<S>) -> Self {
        self.only(running)
    }

    /// The active lanes in which `mask` is set, to gather or map only there.
    #[inline(always)]
    pub fn only(self, mask: Mask<S>) -> Self {
        Self(self.0 & mask)
    }

    /// `table[index]` in each active lane, and zeros in the others.
    ///
    /// # Panics
    /// If an active lane's index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn gather<T: Lanes>(self, table: &[T], index: U32<S>) -> T::Of<S> {
        if let Ok(len) = u32::try_from(table.len()) {
            let outside: u32 = (self.0 & index.ge(len)).bits();
            if outside != 0 {
                out_of_bounds(index.to_array()[outside.trailing_zeros() as usize], len);
            }
        }
        crate::flow::note_if_sparse(self.0);
        let zeros: T::Of<S> = rows::zeros::<T, S>();
        if table.is_empty() {
            return zeros;
        }
        let rows: [u32; MAX_LANES] = self.0.select(index, 0).to_array();
        // SAFETY: the active lanes were checked above, and the others name the first element.
        let found: T::Of<S> = unsafe { gather::<T, S>(table.as_ptr(), rows) };
        Vector::blend(self.0, found, zeros)
    }

    /// Calls `function` on the plain value of each active lane, in order. The other lanes of the
    /// result are zeros. Pass an array for several inputs.
    ///
    /// The result has the same bits on every CPU only if `function`'s has; `f32::powf` and its kin
    /// come from the platform's maths library.
    #[inline(always)]
    pub fn map<V: Vector<Simd = S>, T: Lanes>(
        self,
        input: V,
        mut function: impl FnMut(V::Plain) -> T,
    ) -> T::Of<S> {
        let (mut inputs, mut outputs, mut lanes) =
            (Stage::<V::Plain>::zeroed(), Stage::<T>::zeroed(), self.0.bits());
        inputs.store::<S>(0, input);
        while lanes != 0 {
            let lane = lanes.trailing_zeros() as usize;
            // SAFETY: a mask has bits only for the lanes, all of which were just stored.
            outputs.set(lane, function(unsafe { inputs.get(lane) }));
            lanes &= lanes - 1;
        }
        outputs.load::<S>(0)
    }
}

#[cold]
#[track_caller]
fn out_of_bounds(index: u32, len: u32) -> ! {
    panic!(
        "gather out of bounds: the table has {len} elements but an active lane's index is {index}"
    )
}
