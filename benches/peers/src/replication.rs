//! A host of 100,000 positions and one viewer, over pipes in memory. The time is all of the host's for one tick, with
//! taking the acknowledgements, and the checksum is of the viewer's world.

use fastrand::Rng;
use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::checksum::Checksum;
use crate::scenes::{Scene, point};

/// The ticks of a turn, of which the first few aren't timed.
pub const TICKS: usize = 8;
pub const WARM_TICKS: usize = 3;

#[derive(harrow_ecs::Component, Clone, Copy, Serialize, Deserialize)]
pub struct Spot(pub [f32; 3]);

pub struct Shown {
    pub spots: Vec<Spot>,
    /// One in so many changes in each tick.
    stride: usize,
}

impl Shown {
    pub fn new(stride: usize) -> Shown {
        let mut random = Rng::with_seed(1);
        Shown {
            spots: (0..100_000).map(|_| Spot(point(&mut random, 100.0).into())).collect(),
            stride,
        }
    }

    /// The number and the new value of each that changes. They are spread evenly, and all three fields differ.
    pub fn changes(&self, tick: usize) -> impl Iterator<Item = (usize, Spot)> {
        let mut random = Rng::with_seed(tick as u64 + 2);
        let numbers = (random.usize(..self.stride)..self.spots.len()).step_by(self.stride);
        numbers.map(move |number| (number, Spot(point(&mut random, 100.0).into())))
    }

    /// Prints the bytes of the last tick.
    pub fn finish(
        &self,
        name: &str,
        bytes: usize,
        spots: impl Iterator<Item = [f32; 3]>,
    ) -> Checksum {
        eprintln!(
            "  {name} sent {:.2} bytes for each change",
            (bytes * self.stride) as f64 / self.spots.len() as f64
        );
        let mut checksum = Checksum::default();
        spots.for_each(|spot| checksum.add_value(Vec3::from(spot), 0.0));
        checksum
    }
}

impl Scene for Shown {
    fn entities(&self) -> usize {
        self.spots.len() * (TICKS - WARM_TICKS)
    }
}
