//! The driver for code that is written with `pulp`.

#![forbid(unsafe_code)]

use harrow_kernels::pulp::WithSimd;

use super::borrow::Borrow;
use super::{Filter, Narrowing, Query, QueryChunk, Terms};

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// Runs the [`WithSimd`] that `work` makes of each of the [`chunks`](Self::chunks), in order, with the
    /// [token](crate::kernels::Token) of the world's level and in the standard float mode.
    ///
    /// ```
    /// use harrow_ecs::prelude::*;
    /// use harrow_ecs::pulp;
    /// use harrow_ecs::query::QueryChunk;
    ///
    /// struct Square<'w>(QueryChunk<'w, &'static mut f32>);
    ///
    /// impl pulp::WithSimd for Square<'_> {
    ///     type Output = ();
    ///
    ///     #[inline(always)]
    ///     fn with_simd<S: pulp::Simd>(mut self, simd: S) {
    ///         let (registers, tail) = S::as_mut_simd_f32s(self.0.columns());
    ///         for x in registers {
    ///             *x = simd.mul_f32s(*x, *x);
    ///         }
    ///         tail.iter_mut().for_each(|x| *x *= *x);
    ///     }
    /// }
    ///
    /// let mut world = World::new();
    /// world.spawn_n(100, |_| 3.0_f32)?;
    /// world.query().run_pulp(Square);
    /// assert!(world.query_ref::<&f32>().iter().all(|x| *x == 9.0));
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline]
    #[track_caller]
    pub fn run_pulp<Work: WithSimd<Output = ()>>(
        self,
        mut work: impl FnMut(QueryChunk<'w, Q>) -> Work,
    ) {
        let token = self.world.world().cpu().pulp();
        let _floats = self.world.standard_floats();
        for chunk in self.chunks() {
            token.dispatch(work(chunk));
        }
    }
}
