//! Times one piece of work.

use std::time::{Duration, Instant};

pub fn time(work: impl FnOnce()) -> Duration {
    let start: Instant = Instant::now();
    work();
    start.elapsed()
}
