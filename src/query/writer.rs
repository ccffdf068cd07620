//! Recording from several threads at once, in an order that doesn't depend on them.

#![forbid(unsafe_code)]

use std::sync::{Mutex, PoisonError};

use crate::base::debug;
use crate::id::for_tuples;

/// Something that threads can record into, each in a part of its own:
/// [`Commands`](crate::Commands), an [`EventWriter`](crate::EventWriter), or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "threads can't record into `{Self}`",
    note = "use `Commands`, an `EventWriter`, or a tuple of those"
)]
pub trait Writer: Parted {
    /// Lets any threads record until the result is dropped.
    fn parallel(&mut self) -> ParallelWriter<'_, Self> {
        ParallelWriter { shared: self.shared(), writer: self, parts: Mutex::default() }
    }
}

impl<W: Parted> Writer for W {}

/// The workings of a [`Writer`], which also seal it.
#[doc(hidden)]
pub trait Parted: Sized + Send + Sync {
    type Shared: Sync;
    type Part: Default + Send;
    /// A writer of the same kind, into one part.
    type Handle<'a>;

    fn shared(&self) -> Self::Shared;
    fn open<'a>(shared: &'a Self::Shared, part: &'a mut Self::Part) -> Self::Handle<'a>;
    /// Adds what the part holds to the end, and leaves it empty.
    fn absorb(&mut self, part: &mut Self::Part);
}

/// A [`Writer`] that threads share. What they record is added when this is dropped, in the order of
/// the sort keys. The parallel drivers of a [`Query`](crate::Query) use one for you.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// use harrow_ecs::query::Writer;
///
/// let mut buffer = CommandBuffer::new();
/// let mut commands = buffer.record()?;
/// let shared = commands.parallel();
/// std::thread::scope(|scope| {
///     for key in 0..4_u64 {
///         let shared = &shared;
///         scope.spawn(move || shared.write(key, |mut commands| commands.spawn(key)));
///     }
/// });
/// drop(shared);
///
/// let mut world = World::new();
/// buffer.play(&mut world)?;
/// assert!(world.query_ref::<&u64>().iter().eq(&[0, 1, 2, 3]));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct ParallelWriter<'a, W: Writer> {
    writer: &'a mut W,
    shared: W::Shared,
    parts: Mutex<Vec<(u64, W::Part)>>,
}

impl<W: Writer> ParallelWriter<'_, W> {
    /// Records under a sort key. Calls with one key keep their order, so use each key on one thread.
    /// If `record` panics, what it has recorded is dropped.
    pub fn write<R>(&self, key: u64, record: impl FnOnce(W::Handle<'_>) -> R) -> R {
        self.write_part(key, |shared: &W::Shared, part: &mut W::Part| record(W::open(shared, part)))
    }

    pub(super) fn write_part<R>(
        &self,
        key: u64,
        record: impl FnOnce(&W::Shared, &mut W::Part) -> R,
    ) -> R {
        let mut part: W::Part = W::Part::default();
        let result: R = record(&self.shared, &mut part);
        self.parts.lock().unwrap_or_else(PoisonError::into_inner).push((key, part));
        result
    }
}

impl<W: Writer> Drop for ParallelWriter<'_, W> {
    fn drop(&mut self) {
        let parts: &mut Vec<(u64, W::Part)> =
            self.parts.get_mut().unwrap_or_else(PoisonError::into_inner);
        parts.sort_by_key(|(key, _): &(u64, W::Part)| *key);
        for (_, part) in parts {
            self.writer.absorb(part);
        }
    }
}

debug!([W: Writer] ParallelWriter<'_, W>);

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($name: Parted),*> Parted for ($($name,)*) {
            type Shared = ($($name::Shared,)*);
            type Part = crate::id::Tuple<($($name::Part,)*)>;
            type Handle<'a> = ($($name::Handle<'a>,)*);

            fn shared(&self) -> Self::Shared {
                ($(self.$index.shared(),)*)
            }

            #[inline(always)]
            fn open<'a>(shared: &'a Self::Shared, part: &'a mut Self::Part) -> Self::Handle<'a> {
                ($($name::open(&shared.$index, &mut part.0.$index),)*)
            }

            fn absorb(&mut self, part: &mut Self::Part) {
                $(self.$index.absorb(&mut part.0.$index);)*
            }
        }
    };
}
for_tuples!(tuple);
