//! The scenes in which only Harrow and ISPC race.

use fastrand::Rng;
use glam::Vec2;

use crate::checksum::Checksum;
use crate::scenes::{SEED, Scene};

pub const MOST_TURNS: u32 = 256;

/// The points of a picture of the whole Mandelbrot set, line by line.
pub struct Picture(pub Vec<Vec2>);

impl Picture {
    pub fn new(width: usize, height: usize) -> Picture {
        let share = |pixel: usize| {
            Vec2::new((pixel % width) as f32 / width as f32, (pixel / width) as f32 / height as f32)
        };
        Picture(
            (0..width * height)
                .map(|pixel| Vec2::new(-2.0, -1.0) + share(pixel) * Vec2::new(3.0, 2.0))
                .collect(),
        )
    }

    pub fn sum(&self, turns: impl IntoIterator<Item = u32>) -> Checksum {
        let mut checksum = Checksum::default();
        for (point, turns) in self.0.iter().zip(turns) {
            checksum.add_value(point.extend(0.0), turns as f32);
        }
        checksum
    }
}

impl Scene for Picture {
    fn entities(&self) -> usize {
        self.0.len()
    }
}

/// Calls to price. Each is its spot, strike, years, rate and volatility.
pub struct Calls(pub Vec<[f32; 5]>);

/// The normal distribution's tail is a polynomial times its density (Abramowitz and Stegun, 26.2.17).
pub const TAIL: [f32; 5] = [0.319_381_53, -0.356_563_78, 1.781_477_9, -1.821_256, 1.330_274_5];
pub const TAIL_SCALE: f32 = 0.231_641_9;
pub const DENSITY: f32 = 0.398_942_3;

impl Calls {
    pub fn new(count: usize) -> Calls {
        let mut random = Rng::with_seed(SEED);
        let ranges = [(50.0, 150.0), (50.0, 150.0), (0.1, 3.0), (0.0, 0.1), (0.1, 0.6)];
        Calls(
            (0..count)
                .map(|_| ranges.map(|(low, high)| low + random.f32() * (high - low)))
                .collect(),
        )
    }

    /// Each contender has its own `exp` and `ln`, so this counts the prices that are right to a tenth of a cent.
    ///
    /// # Panics
    /// If one isn't.
    pub fn sum(&self, prices: impl IntoIterator<Item = f32>) -> Checksum {
        let below = |x: f64| {
            let step = 1.0 / (1.0 + f64::from(TAIL_SCALE) * x.abs());
            let tail = TAIL.iter().rfold(0.0, |sum, term| (sum + f64::from(*term)) * step)
                * f64::from(DENSITY)
                * (-0.5 * x * x).exp();
            if x > 0.0 { 1.0 - tail } else { tail }
        };
        let checked = self.0.iter().zip(prices).inspect(|(call, price)| {
            let [spot, strike, years, rate, volatility] = call.map(f64::from);
            let spread = volatility * years.sqrt();
            let upper =
                ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / spread;
            let exact =
                spot * below(upper) - strike * (-rate * years).exp() * below(upper - spread);
            assert!(
                (f64::from(*price) - exact).abs() < 1e-3,
                "{call:?} costs {exact}, not {price}"
            );
        });
        Checksum::of(checked.count() as u64)
    }
}

impl Scene for Calls {
    fn entities(&self) -> usize {
        self.0.len()
    }
}
