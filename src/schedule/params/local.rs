//! What a system has to itself: local state, scratch, random numbers and a reader of removals.

use std::any::{TypeId, type_name};
use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use harrow_kernels::random::Stream;

use super::{Moment, Provide, ScheduleError, Setup};
use crate::base::short_name;
use crate::change::{RemovalQueue, Removals};
use crate::schedule::mailbox::Inbox;
use crate::schedule::roster::Roster;
use crate::{Component, Scratch, World};

/// A value that one system keeps between its runs. It starts as the default.
#[derive(Debug)]
pub struct Local<'a, T>(&'a mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

/// A value that is shared among threads, but that the schedule lets only one use at a time.
#[derive(Default)]
pub struct Alone<T>(UnsafeCell<T>);

// SAFETY: `get` is the only way in from a shared reference, and its callers take turns.
unsafe impl<T: Send> Sync for Alone<T> {}

impl<T> Alone<T> {
    pub(in crate::schedule) fn new(value: T) -> Self {
        Alone(UnsafeCell::new(value))
    }

    /// # Safety
    /// No other result of this lives at the same time.
    #[inline(always)]
    #[allow(clippy::mut_from_ref)]
    pub(in crate::schedule) unsafe fn get(&self) -> &mut T {
        // SAFETY: the caller's promise.
        unsafe { &mut *self.0.get() }
    }

    #[inline(always)]
    pub(in crate::schedule) fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl<T: Default + Send + 'static> Provide for Local<'_, T> {
    type Item<'a> = Local<'a, T>;
    type State = Alone<T>;
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Alone<T>, ScheduleError> {
        setup.serial = Some("`Local`");
        Ok(Alone::default())
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &'a Alone<T>, (): &'a mut (), _: &'a World) -> Self::Item<'a> {
        // SAFETY: the parameter is serial.
        Local(unsafe { state.get() })
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl Provide for &mut Scratch {
    type Item<'a> = &'a mut Scratch;
    type State = ();
    type Task = Scratch;

    fn declare(_: &mut Setup<'_>) -> Result<(), ScheduleError> {
        Ok(())
    }

    #[inline(always)]
    unsafe fn item<'a>((): &'a (), task: &'a mut Scratch, _: &'a World) -> Self::Item<'a> {
        task
    }
}

/// FNV-1a. A stream's number must be the same in every build, so no library's hasher may choose it.
fn stream_number(name: &str) -> u64 {
    name.bytes().fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte: u8| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl Provide for Stream {
    type Item<'a> = Stream;
    type State = (u64, Stream);
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
        // A second stream of a system, or one of its condition, must not repeat the first.
        setup.tally.streams += 1;
        Ok((stream_number(setup.name).wrapping_add(setup.tally.streams - 1), Stream::new(0, 0, 0)))
    }

    #[inline]
    fn begin((number, stream): &mut Self::State, world: &mut World, moment: Moment) {
        *stream = Stream::new(world.seed(), moment.count, *number);
    }

    #[inline(always)]
    unsafe fn item<'a>(
        (_, stream): &'a Self::State,
        (): &'a mut (),
        _: &'a World,
    ) -> Self::Item<'a> {
        *stream
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl<T: Component> Provide for &mut Removals<T> {
    type Item<'a> = &'a mut Removals<T>;
    type State = Alone<Removals<T>>;
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
        setup.serial = Some("`Removals`");
        let (removals, name) =
            (setup.world.removals(), setup.reader_name(TypeId::of::<RemovalQueue>()));
        setup.world.resource_or_default::<Roster>().add_removals(
            name,
            setup.tally.lineage,
            &removals.queue,
        );
        setup.tally.inboxes.push(Box::new(Removed(Arc::clone(&removals.queue), type_name::<T>())));
        Ok(Alone::new(removals))
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &'a Self::State, (): &'a mut (), _: &'a World) -> Self::Item<'a> {
        // SAFETY: the parameter is serial.
        unsafe { state.get() }
    }

    fn gather(state: &mut Self::State, (): &mut (), _: &mut World) {
        state.get_mut().commit();
    }

    fn recover(state: &mut Self::State, _: bool) {
        state.get_mut().unread();
    }
}

/// With the name of the component.
struct Removed(Arc<RemovalQueue>, &'static str);

impl Inbox for Removed {
    fn subject(&self) -> String {
        format!("removals of `{}`", short_name(self.1))
    }

    fn unread(&self, _: &World) -> usize {
        self.0.len()
    }

    fn keep(&self, _: &World, kept: usize) {
        self.0.keep(kept);
    }
}
