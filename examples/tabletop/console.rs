//! What a loop of frames needs: a clock, lines that never make it wait, and output without repeats.

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use super::game::TICK;

pub struct Clock {
    last: Instant,
    due: Instant,
}

impl Clock {
    pub fn start() -> Clock {
        Clock { last: Instant::now(), due: Instant::now() }
    }

    /// Sleeps until the next tick, and returns the time since the last. It never hurries to catch up.
    pub fn wait(&mut self) -> Duration {
        self.due = Instant::now().max(self.due + TICK);
        thread::sleep(self.due.saturating_duration_since(Instant::now()));
        std::mem::replace(&mut self.last, Instant::now()).elapsed()
    }
}

/// The lines of standard input that aren't blank. The channel closes when the input does.
pub fn typed_lines() -> Receiver<String> {
    let (sender, receiver): (SyncSender<String>, Receiver<String>) = mpsc::sync_channel(16);
    thread::spawn(move || {
        for bytes in io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let line: String = String::from_utf8_lossy(&bytes).into_owned();
            if !line.trim().is_empty() && sender.send(line).is_err() {
                return;
            }
        }
    });
    receiver
}

/// Unlike `println!`, it doesn't panic if the output is closed.
pub fn say(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// Text that is printed whenever it changes.
#[derive(Default)]
pub struct Panel(String);

impl Panel {
    pub fn show(&mut self, text: String) -> io::Result<()> {
        if text != self.0 {
            say(&text)?;
            self.0 = text;
        }
        Ok(())
    }
}
