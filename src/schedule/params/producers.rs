//! Command buffers that come from background jobs.

use std::fmt;
use std::sync::mpsc::{self, Receiver, Sender};

use super::local::Alone;
use super::{Provide, ScheduleError, Setup};
use crate::command::Skipped;
use crate::{CommandBuffer, Commands, World};

/// A command buffer for a background job. Its sync point waits until it is dropped, and then plays it,
/// so the result doesn't depend on how long the job took. If the job panics, nothing is played.
///
/// Don't hold one on the thread that runs the schedule: the sync point would wait for ever.
pub struct Producer {
    buffer: CommandBuffer,
    back: Sender<CommandBuffer>,
}

impl Producer {
    /// A handle that adds commands to the end.
    pub fn commands(&mut self) -> Commands<'_> {
        self.buffer.record().expect("a producer's buffer has not been played")
    }
}

impl Drop for Producer {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            // If the schedule is gone, so is the need for the commands.
            let _ = self.back.send(std::mem::take(&mut self.buffer));
        }
    }
}

impl fmt::Debug for Producer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Producer").field(&self.buffer).finish()
    }
}

/// The producers that one sync point waits for, in the order in which they were started.
#[derive(Default)]
pub struct Awaited(std::collections::VecDeque<Receiver<CommandBuffer>>);

impl Awaited {
    pub(in crate::schedule) fn start(&mut self) -> Producer {
        let (back, receiver): (Sender<CommandBuffer>, Receiver<CommandBuffer>) = mpsc::channel();
        self.0.push_back(receiver);
        Producer { buffer: CommandBuffer::new(), back }
    }

    pub(in crate::schedule) fn play(
        &mut self,
        world: &mut World,
        name: &str,
        skipped: &mut Vec<Skipped>,
    ) {
        while let Some(receiver) = self.0.pop_front() {
            if let Some(mut buffer) = wait_for(&receiver) {
                buffer.flush(world, name, skipped);
            } else {
                skipped.push(Skipped {
                    source: name.to_owned().into(),
                    ..Skipped::new("all of a producer", crate::Error::ProducerPanicked)
                });
                world.fail_commands(&skipped[skipped.len() - 1..]);
            }
        }
    }
}

/// `None` if the job panicked. A thread of a pool does the pool's work meanwhile, since the job may be
/// among that, with no other thread to take it.
fn wait_for(receiver: &Receiver<CommandBuffer>) -> Option<CommandBuffer> {
    #[cfg(feature = "threads")]
    loop {
        match receiver.try_recv() {
            Err(mpsc::TryRecvError::Empty) => {}
            outcome => return outcome.ok(),
        }
        match rayon_core::yield_now() {
            Some(rayon_core::Yield::Executed) => {}
            // Nothing wakes a thread for both a channel and a pool.
            Some(rayon_core::Yield::Idle) => {
                std::thread::sleep(std::time::Duration::from_micros(50))
            }
            None => break,
        }
    }
    receiver.recv().ok()
}

/// Lets a system hand buffers to background jobs. They are played at its sync point.
///
/// ```
/// # use harrow_ecs::{prelude::*, schedule::Producers};
/// fn load(mut producers: Producers) {
///     let mut producer = producers.start();
///     std::thread::spawn(move || producer.commands().spawn("terrain"));
/// }
///
/// let mut world = World::new();
/// let mut schedule = Schedule::builder().add(Phase::INITIALIZATION, System::new("load", load)).build(&mut world)?;
/// schedule.run(&mut world, Default::default());
/// assert_eq!(world.len(), 1);
/// # Ok::<(), harrow_ecs::schedule::ScheduleError>(())
/// ```
pub struct Producers<'a>(&'a mut Awaited);

impl Producers<'_> {
    /// A new producer, which is played after those that were started before it.
    pub fn start(&mut self) -> Producer {
        self.0.start()
    }
}

impl fmt::Debug for Producers<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Producers").field("started", &self.0.0.len()).finish()
    }
}

// SAFETY: `item` uses only what `declare` says.
unsafe impl Provide for Producers<'_> {
    type Item<'a> = Producers<'a>;
    /// With how many of them are from runs that came to their end.
    type State = (Alone<Awaited>, usize);
    type Task = ();

    fn declare(setup: &mut Setup<'_>) -> Result<Self::State, ScheduleError> {
        (setup.serial, setup.records) = (Some("`Producers`"), setup.records.or(Some("Producers")));
        Ok((Alone::default(), 0))
    }

    #[inline(always)]
    unsafe fn item<'a>(state: &'a Self::State, (): &'a mut (), _: &'a World) -> Self::Item<'a> {
        // SAFETY: the parameter is serial.
        Producers(unsafe { state.0.get() })
    }

    fn gather((awaited, kept): &mut Self::State, (): &mut (), _: &mut World) {
        *kept = awaited.get_mut().0.len();
    }

    fn sync(
        (awaited, kept): &mut Self::State,
        world: &mut World,
        name: &str,
        skipped: &mut Vec<Skipped>,
    ) {
        awaited.get_mut().play(world, name, skipped);
        *kept = 0;
    }

    fn recover((awaited, kept): &mut Self::State, _: bool) {
        awaited.get_mut().0.truncate(*kept);
        *kept = awaited.get_mut().0.len();
    }
}
