//! An open explorer, and attaching it to a schedule.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fmt, io};

use super::ask::Question;
use super::server::Server;
use super::session::Session;
use crate::Schedule;

/// The questions that may wait for a frame.
const MOST_WAITING: usize = 32;

/// The server of the page. It runs for as long as this value, a clone of it or a schedule that it is attached to
/// lives. The [`explorer`](super) module has an example.
#[derive(Clone)]
pub struct Explorer(Arc<Shared>);

struct Shared {
    server: Server,
    questions: Mutex<Receiver<Question>>,
    /// How often it has been attached. Only the last schedule answers.
    turns: AtomicU64,
}

impl Explorer {
    /// Listens on a port of this machine alone, and prints the page's address to the standard error. With 0 it
    /// takes a free port.
    ///
    /// # Errors
    /// If the port is taken, or the system gives no thread or no random bytes.
    pub fn open(port: u16) -> io::Result<Explorer> {
        let (sender, questions) = mpsc::sync_channel(MOST_WAITING);
        let server = Server::start(port, sender)?;
        eprintln!("harrow: the explorer is at {}", server.address);
        Ok(Explorer(Arc::new(Shared {
            server,
            questions: questions.into(),
            turns: AtomicU64::new(0),
        })))
    }

    /// The page's address. It holds a random token, and whoever has that can read and change the world.
    pub fn address(&self) -> &str {
        &self.0.server.address
    }

    /// Shows this schedule and its world, in place of any that it showed before. Your loop stays as it is.
    pub fn attach<H>(&self, schedule: &mut Schedule<H>) {
        let (explorer, mut session) = (self.clone(), Session::default());
        let turn = self.0.turns.fetch_add(1, Relaxed) + 1;
        schedule.before_frame(move |schedule, world| {
            let Shared { questions, turns, .. } = &*explorer.0;
            let next = || questions.lock().unwrap_or_else(PoisonError::into_inner).try_recv().ok();
            match turns.load(Relaxed) == turn {
                true => session.serve(schedule, world, std::iter::from_fn(next).take(MOST_WAITING)),
                false => session.leave(schedule),
            }
        });
    }
}

impl fmt::Debug for Explorer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explorer").finish_non_exhaustive()
    }
}
