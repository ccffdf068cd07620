//! Helpers have the language of kernels, and plain code can call them.

use harrow_ecs::kernels::math;

use super::*;

#[helper]
fn falloff(distance: f32, #[uniform] reach: u32) -> f32 {
    if distance > reach as f32 {
        return 0.0;
    }
    (-distance * 0.1).exp()
}

#[helper]
#[allow(clippy::needless_range_loop, clippy::manual_find)]
fn position_of(wanted: u32, table: &[u32]) -> Option<usize> {
    let wanted = wanted.checked_sub(1)?;
    for index in 0..table.len() {
        if table[index] == wanted {
            return Some(index);
        }
    }
    None
}

#[helper]
impl Unit {
    fn of(n: u32) -> Self {
        Self { n, ..Default::default() }
    }

    /// The lanes have a method of this name too.
    fn length(&self) -> u32 {
        let mut digits = 0;
        let mut rest = self.n;
        // It would never end for padding.
        while rest != 1 {
            rest /= 2;
            digits += 1;
        }
        digits
    }

    fn is_down(&self) -> bool {
        self.x < 0.0
    }

    fn hurt(&mut self, damage: f32) -> bool {
        self.x -= damage;
        if self.is_down() {
            self.mood = self.mood.worse();
        }
        self.x < -5.0
    }
}

#[helper]
impl Mood {
    fn worse(self) -> Mood {
        match self {
            Self::Idle => Self::Chase,
            Self::Chase | Self::Flee => Self::Flee,
        }
    }
}

struct Terrain<'a>(&'a [u32]);

#[helper]
impl Terrain<'_> {
    fn height(#[uniform] &self, x: u32) -> u32 {
        self.0[x as usize]
    }
}

#[test]
fn functions_and_methods_run_only_for_the_lanes_that_call_them() {
    same_as_plain!(|unit, table, log, total| {
        if unit.n > 0 && unit.length() > 3 && unit.hurt(falloff(unit.x, 4) + falloff(1.0, 4)) {
            *unit = Unit::of(unit.n % 9);
        }
        unit.n += unit.is_down() as u32;
        for mood in [unit.mood].iter_mut() {
            total.add(mood.worse() as u32);
        }
        if let Some(index) = position_of(unit.n, table) {
            total.add(Terrain(table).height(index as u32));
        }
    });
}

#[test]
fn plain_code_gets_harrows_maths_from_a_helper() {
    for step in 0..1000 {
        let distance = step as f32 * 0.37;
        assert_eq!(falloff(distance, 999).to_bits(), math::exp(-distance * 0.1).to_bits());
    }
    let mut unit = Unit::of(40);
    assert_eq!((unit.length(), unit.hurt(6.0), unit.x, unit.mood), (5, true, -6.0, Mood::Chase));
    assert_eq!([0, 5, 99].map(|wanted| position_of(wanted, &TABLE)), [None, Some(2), None]);
}

#[helper]
fn halve<S: Simd>(x: &mut F32<S>) {
    *x *= 0.5;
}

impl<S: Simd> UnitLanes<S> {
    #[helper]
    fn clamp(&mut self, most: u32) {
        self.n = self.n.min(most);
    }
}

#[test]
fn a_helper_on_lanes_writes_only_the_lanes_that_call_it() {
    #[kernel]
    fn tire(unit: &mut Unit) {
        if unit.small > 0 {
            halve(&mut unit.x);
            unit.clamp(9);
        }
    }

    compare(
        |world, _, _| world.run(tire()),
        |unit, _, _, _| {
            if unit.small > 0 {
                (unit.x, unit.n) = (unit.x * 0.5, unit.n.min(9));
            }
        },
    );
}
