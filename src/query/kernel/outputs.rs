//! A kernel's results other than components: its reductions and extractors, as nested pairs.

#![forbid(unsafe_code)]

use harrow_kernels::__private::Reduce;
use harrow_kernels::{Block, Lanes, Simd};

use super::compare::{Difference, first_difference};
use crate::query::{ExtractLanes, Extractor};

/// Marks an `#[extract]` argument.
pub struct Extracting<E>(pub E);

/// What the body gets for its outputs. In [`Outputs`] it would need `Self: 'a`, and a closure that
/// takes it for every `'a` could then borrow nothing.
#[doc(hidden)]
pub trait Handles {
    type Handles<'a, S: Simd>;
}

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "a kernel can't have these outputs: `{Self}`",
    note = "`#[reduce]` takes `&mut Sum<T>`, `Min` or `Max`; `#[extract]` takes `&mut Extractor<T>`, where `T` has lanes"
)]
pub trait Outputs: Handles {
    /// Their state, to compare or to go back to.
    type Record;
    /// Whether they can tell where a chunk ends.
    const CHUNKED: bool;

    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Handles<'_, S>;
    fn end_chunk(&mut self);
    fn record(&self) -> Self::Record;
    fn restore(&mut self, record: &Self::Record);
    fn difference(expected: &Self::Record, found: &Self::Record) -> Option<Difference>;
}

impl Handles for () {
    type Handles<'a, S: Simd> = ();
}

impl Outputs for () {
    type Record = ();
    const CHUNKED: bool = false;

    #[inline(always)]
    fn at<S: Simd>(&mut self, _: Block<S>) {}

    #[inline(always)]
    fn end_chunk(&mut self) {}

    fn record(&self) {}

    fn restore(&mut self, (): &()) {}

    fn difference((): &(), (): &()) -> Option<Difference> {
        None
    }
}

impl<First: Reduce, Rest: Handles> Handles for (&mut First, Rest) {
    type Handles<'a, S: Simd> = (First::Accumulator<'a, S>, Rest::Handles<'a, S>);
}

impl<First: Reduce, Rest: Outputs> Outputs for (&mut First, Rest) {
    type Record = (First, Rest::Record);
    const CHUNKED: bool = true;

    #[inline(always)]
    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Handles<'_, S> {
        (self.0.accumulator(block), self.1.at(block))
    }

    #[inline(always)]
    fn end_chunk(&mut self) {
        self.0.end_chunk();
        self.1.end_chunk();
    }

    fn record(&self) -> Self::Record {
        (*self.0, self.1.record())
    }

    fn restore(&mut self, record: &Self::Record) {
        *self.0 = record.0;
        self.1.restore(&record.1);
    }

    fn difference(expected: &Self::Record, found: &Self::Record) -> Option<Difference> {
        first_difference(&[expected.0.result()], &[found.0.result()])
            .or_else(|| Rest::difference(&expected.1, &found.1))
    }
}

impl<T: Lanes, Rest: Handles> Handles for (Extracting<&mut Extractor<'_, T>>, Rest) {
    type Handles<'a, S: Simd> = (ExtractLanes<'a, S, T>, Rest::Handles<'a, S>);
}

impl<T: Lanes, Rest: Outputs> Outputs for (Extracting<&mut Extractor<'_, T>>, Rest) {
    /// The buffer and the count.
    type Record = (Vec<T>, usize, Rest::Record);
    const CHUNKED: bool = Rest::CHUNKED;

    #[inline(always)]
    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Handles<'_, S> {
        (self.0.0.at(block.active()), self.1.at(block))
    }

    #[inline(always)]
    fn end_chunk(&mut self) {
        self.1.end_chunk();
    }

    fn record(&self) -> Self::Record {
        (self.0.0.buffer.to_vec(), self.0.0.len, self.1.record())
    }

    fn restore(&mut self, record: &Self::Record) {
        self.0.0.buffer.copy_from_slice(&record.0);
        self.0.0.len = record.1;
        self.1.restore(&record.2);
    }

    fn difference(expected: &Self::Record, found: &Self::Record) -> Option<Difference> {
        Difference::of_counts("len", expected.1, found.1)
            .or_else(|| first_difference(&expected.0, &found.0))
            .or_else(|| Rest::difference(&expected.2, &found.2))
    }
}
