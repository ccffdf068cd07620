//! Components and helpers that several test files use.
#![allow(dead_code)]

pub mod heap;
#[path = "../../kernels/tests/common/levels.rs"]
mod levels;

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use harrow_ecs::prelude::*;
#[allow(unused_imports)]
pub use levels::{levels, report_skipped};

/// A size for a long test: the percentage of `full` that `HARROW_TEST_EFFORT` gives, or else a quarter.
pub fn effort(full: usize) -> usize {
    let percent = std::env::var("HARROW_TEST_EFFORT").map_or(25, |text| text.parse().unwrap());
    (full * percent).div_ceil(100)
}

/// As many of these seeds as [`effort`] says.
pub fn seeds(all: Range<u64>) -> Range<u64> {
    all.start..all.start + effort((all.end - all.start) as usize) as u64
}

/// An even spread of these cases, as [`effort`] says.
pub fn sampled<I: Iterator>(all: I) -> impl Iterator<Item = I::Item> {
    all.step_by(100_usize.div_ceil(effort(100)) | 1)
}

/// An empty world at each level that can run here.
pub fn worlds() -> Vec<World> {
    levels()
        .iter()
        .map(|cpu| World::with_config(Config::new().level(cpu.level())).unwrap())
        .collect()
}

/// The message that `action` panics with.
#[track_caller]
pub fn panic_of<T>(action: impl FnOnce() -> T) -> String {
    let Err(payload) = catch_unwind(AssertUnwindSafe(action)) else { panic!("it did not panic") };
    match payload.downcast::<String>() {
        Ok(message) => *message,
        Err(payload) => payload.downcast_ref::<&str>().unwrap().to_string(),
    }
}

#[derive(Lanes, Clone, Copy, Debug, PartialEq)]
pub struct Inner {
    pub flag: bool,
    pub pair: [i16; 2],
}

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split)]
pub struct Mixed {
    pub speed: f32,
    pub small: u8,
    pub time: f64,
    pub inner: Inner,
}

impl Mixed {
    pub fn new(n: u32) -> Mixed {
        let inner = Inner { flag: n.is_multiple_of(3), pair: [n as i16, !(n as i16)] };
        Mixed { speed: n as f32, small: n as u8, time: -f64::from(n), inner }
    }
}

#[derive(Component, Clone, Copy, Debug, PartialEq)]
pub struct Tag;

/// The numbers of the [`Tracked`] values that were dropped, in order.
#[derive(Clone, Default, Debug)]
pub struct Drops(Arc<Mutex<Vec<u32>>>);

impl Drops {
    pub fn track<const KIND: u8>(&self, number: u32, panics: bool) -> Tracked<KIND> {
        Tracked { number, panics, drops: self.clone() }
    }

    pub fn sorted(&self) -> Vec<u32> {
        let mut numbers = self.0.lock().unwrap().clone();
        numbers.sort();
        numbers
    }
}

#[derive(Component, Debug)]
pub struct Tracked<const KIND: u8> {
    pub number: u32,
    panics: bool,
    drops: Drops,
}

impl<const KIND: u8> Drop for Tracked<KIND> {
    fn drop(&mut self) {
        self.drops.0.lock().unwrap().push(self.number);
        assert!(!self.panics, "drop of {}", self.number);
    }
}
