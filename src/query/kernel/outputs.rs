//! A kernel's results other than components: its reductions, extractors and actions, as nested pairs.

use harrow_kernels::__private::Reduce;
use harrow_kernels::{Block, Lanes, Simd};

use super::mismatch::Mismatch;
use crate::query::{ActLanes, ExtractLanes, Extractor};

/// Marks an `#[extract]` argument.
pub struct Extracting<E>(pub E);

/// Marks an `#[act]` argument.
pub struct Acting<X>(pub X);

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
    /// What they take from one block, on another thread.
    type Part: Default + Send;
    /// Whether they must be told where each block of rows ends.
    const FOLDS: bool;
    /// Whether they can be forked.
    const SPLITS: bool;
    const ARE_NONE: bool = false;

    /// Outputs that go to `part`.
    ///
    /// # Safety
    /// They split, and the result is gone before `part` is used again.
    unsafe fn fork(part: &mut Self::Part) -> Self;
    /// Takes in the next block's part.
    fn join(&mut self, _part: Self::Part) {}

    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Handles<'_, S>;
    fn end_block(&mut self);
    fn record(&self) -> Self::Record;
    fn restore(&mut self, record: &Self::Record);
    fn compare(&self, expected: &Self::Record) -> Option<Mismatch>;
}

impl Handles for () {
    type Handles<'a, S: Simd> = ();
}

impl Outputs for () {
    type Record = ();
    type Part = ();
    const FOLDS: bool = false;
    const SPLITS: bool = true;
    const ARE_NONE: bool = true;

    unsafe fn fork((): &mut ()) {}

    #[inline(always)]
    fn at<S: Simd>(&mut self, _: Block<S>) {}

    #[inline(always)]
    fn end_block(&mut self) {}

    fn record(&self) {}

    fn restore(&mut self, (): &()) {}

    fn compare(&self, (): &()) -> Option<Mismatch> {
        None
    }
}

impl<First: Reduce, Rest: Handles> Handles for (&mut First, Rest) {
    type Handles<'a, S: Simd> = (First::Accumulator<'a, S>, Rest::Handles<'a, S>);
}

impl<First: Reduce, Rest: Outputs> Outputs for (&mut First, Rest) {
    type Record = (First, Rest::Record);
    type Part = (First, Rest::Part);
    const FOLDS: bool = true;
    const SPLITS: bool = Rest::SPLITS;

    unsafe fn fork((first, rest): &mut Self::Part) -> Self {
        // SAFETY: the caller ends the borrow, whose lifetime the type can't shorten.
        unsafe { (&mut *std::ptr::from_mut(first), Rest::fork(rest)) }
    }

    fn join(&mut self, (first, rest): Self::Part) {
        self.0.join(first);
        self.1.join(rest);
    }

    #[inline(always)]
    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Handles<'_, S> {
        (self.0.accumulator(block), self.1.at(block))
    }

    #[inline(always)]
    fn end_block(&mut self) {
        self.0.end_block();
        self.1.end_block();
    }

    fn record(&self) -> Self::Record {
        (*self.0, self.1.record())
    }

    fn restore(&mut self, record: &Self::Record) {
        *self.0 = record.0;
        self.1.restore(&record.1);
    }

    fn compare(&self, expected: &Self::Record) -> Option<Mismatch> {
        let own = Mismatch::first(&[expected.0.result()], &[self.0.result()]);
        own.map(|it| it.1).or_else(|| self.1.compare(&expected.1))
    }
}

/// The items of `Outputs` for one that stays on its thread, before the outputs `Rest`.
macro_rules! unsplit {
    () => {
        type Part = ();
        const FOLDS: bool = Rest::FOLDS;
        const SPLITS: bool = false;

        unsafe fn fork((): &mut ()) -> Self {
            unreachable!("these outputs don't split")
        }

        #[inline(always)]
        fn end_block(&mut self) {
            self.1.end_block();
        }
    };
}

impl<X, Rest: Handles> Handles for (Acting<X>, Rest) {
    type Handles<'a, S: Simd> = (ActLanes<'a, S, X>, Rest::Handles<'a, S>);
}

impl<X, Rest: Outputs> Outputs for (Acting<X>, Rest) {
    type Record = Rest::Record;

    unsplit!();

    #[inline(always)]
    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Handles<'_, S> {
        (ActLanes::new(&mut self.0.0, block.active()), self.1.at(block))
    }

    fn record(&self) -> Rest::Record {
        self.1.record()
    }

    fn restore(&mut self, record: &Rest::Record) {
        self.1.restore(record);
    }

    fn compare(&self, expected: &Rest::Record) -> Option<Mismatch> {
        self.1.compare(expected)
    }
}

impl<T: Lanes, Rest: Handles> Handles for (Extracting<&mut Extractor<'_, T>>, Rest) {
    type Handles<'a, S: Simd> = (ExtractLanes<'a, S, T>, Rest::Handles<'a, S>);
}

impl<T: Lanes, Rest: Outputs> Outputs for (Extracting<&mut Extractor<'_, T>>, Rest) {
    /// The buffer and the count.
    type Record = (Vec<T>, usize, Rest::Record);

    unsplit!();

    #[inline(always)]
    fn at<S: Simd>(&mut self, block: Block<S>) -> Self::Handles<'_, S> {
        (self.0.0.at(block.active()), self.1.at(block))
    }

    fn record(&self) -> Self::Record {
        (self.0.0.buffer.to_vec(), self.0.0.len, self.1.record())
    }

    fn restore(&mut self, record: &Self::Record) {
        self.0.0.buffer.copy_from_slice(&record.0);
        self.0.0.len = record.1;
        self.1.restore(&record.2);
    }

    fn compare(&self, (values, len, rest): &Self::Record) -> Option<Mismatch> {
        if *len != self.0.0.len {
            return Some(Mismatch::new("len".into(), len.to_string(), self.0.0.len.to_string()));
        }
        Mismatch::first(values, self.0.0.buffer).map(|it| it.1).or_else(|| self.1.compare(rest))
    }
}
