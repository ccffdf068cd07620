//! Lanes that each may lack a value.

use std::fmt;

use crate::flow::{Blend, Running, Widen};
use crate::{Mask, Simd};

/// An `Option` for each lane. In a kernel, match it with `Some` and `None`.
///
/// ```
/// # use harrow_kernels::helper;
/// #[helper]
/// fn share(loot: u32, players: u32) -> u32 {
///     match loot.checked_div(players) {
///         Some(each) => each,
///         None => loot,
///     }
/// }
///
/// assert_eq!((share(9, 3), share(9, 0)), (3, 9));
/// ```
#[derive(Clone, Copy)]
pub struct Optional<V, S: Simd> {
    /// The values. What a lane that has none holds here is never stored.
    pub value: V,
    present: Mask<S>,
}

impl<V, S: Simd> Optional<V, S> {
    /// `value` in the lanes that are `present`, and `None` in the others.
    #[inline(always)]
    pub fn new(value: V, present: Mask<S>) -> Self {
        Self { value, present }
    }

    /// The lanes that have a value.
    #[inline(always)]
    pub fn is_some(&self) -> Mask<S> {
        self.present
    }

    /// The lanes that have none.
    #[inline(always)]
    pub fn is_none(&self) -> Mask<S> {
        !self.present
    }
}

impl<V: Blend<S>, S: Simd> Optional<V, S> {
    /// The value, and `default` in the lanes that have none.
    #[inline(always)]
    pub fn unwrap_or(&self, default: impl Widen<S, Lanes = V>) -> V {
        V::mix(self.present, self.value, default.widen())
    }

    /// This, and `other` in the lanes that have no value.
    #[inline(always)]
    pub fn or(&self, other: impl Widen<S, Lanes = Self>) -> Self {
        Self::mix(self.present, *self, other.widen())
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn copied(&self) -> Self {
        *self
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __helper_take(&mut self, running: impl Running<S>) -> Self {
        let old = *self;
        self.present &= !running.lanes();
        old
    }

    #[doc(hidden)]
    #[inline(always)]
    pub fn __helper_unwrap_or_default(self, _running: impl Running<S>) -> V
    where
        V::One: Default,
    {
        V::mix(self.present, self.value, V::One::default().widen())
    }
}

impl<V: fmt::Debug, S: Simd> fmt::Debug for Optional<V, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Optional")
            .field("value", &self.value)
            .field("present", &self.present)
            .finish()
    }
}
