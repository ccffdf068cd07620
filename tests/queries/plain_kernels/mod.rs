//! A kernel means what its body means as plain Rust, on one entity after another.

/// Runs one body as a kernel, at every level, and as a plain loop. Both must leave the same units, and log and sum
/// the same. It gives the log.
macro_rules! same_as_plain {
    (|$unit:ident, $table:ident, $log:ident, $total:ident| $body:block) => {{
        #[allow(unused_variables)]
        #[kernel]
        fn lanes($unit: &mut Unit, #[uniform] $table: &[u32], #[act] $log: &mut Vec<u32>, #[reduce] $total: &mut Sum<u32>) $body

        #[allow(unused_variables, clippy::all)]
        fn plain($unit: &mut Unit, $table: &[u32], $log: &mut Vec<u32>, $total: &mut Total) $body

        compare(|world, log, total| world.run(lanes(&TABLE, log, total)), plain)
    }};
}

mod control;
mod driver;
mod effects;
mod fields;
mod helpers;

use harrow_ecs::kernels::Sum;
use harrow_ecs::prelude::*;

use crate::common::worlds;

#[derive(Lanes, Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[repr(u8)]
enum Mood {
    #[default]
    Idle = 1,
    Chase,
    Flee = 200,
}

#[derive(Lanes, Clone, Copy, Debug, Default, PartialEq)]
struct Team(u8);

#[derive(Component, Lanes, Clone, Copy, Debug, Default, PartialEq)]
#[harrow(split)]
struct Unit {
    x: f32,
    n: u32,
    small: i8,
    mood: Mood,
    team: Team,
    slots: [u16; 3],
}

impl Unit {
    fn new(n: u32) -> Unit {
        let mood = [Mood::Idle, Mood::Chase, Mood::Flee][(n / 2 % 3) as usize];
        let (small, slots) = ((n * 37) as i8, [1, 20, 300].map(|slot| slot + n as u16));
        Unit { x: (n * 13 % 29) as f32 - 9.5, n, small, mood, team: Team(n as u8 % 4), slots }
    }
}

const TABLE: [u32; 7] = [3, 1, 4, 1, 5, 9, 2];

struct Total(u32);

impl Total {
    fn add(&mut self, value: u32) {
        self.0 += value;
    }
}

/// The rows fill no register exactly, and some are disabled.
#[track_caller]
fn compare(
    lanes: fn(&mut World, &mut Vec<u32>, &mut Sum<u32>),
    plain: fn(&mut Unit, &[u32], &mut Vec<u32>, &mut Total),
) -> Vec<u32> {
    let is_enabled = |n: u32| n % 11 != 3 && !(32..48).contains(&n);
    let (mut units, mut log, mut total) =
        (Vec::from_iter((0..85).map(Unit::new)), Vec::new(), Total(0));
    for unit in units.iter_mut().filter(|unit| is_enabled(unit.n)) {
        plain(unit, &TABLE, &mut log, &mut total);
    }
    for mut world in worlds() {
        let ids = world.spawn_n(units.len(), |n| Unit::new(n as u32)).unwrap();
        for (n, id) in (0..).zip(&ids) {
            world.set_enabled::<Unit>(*id, is_enabled(n)).unwrap();
        }
        let (mut own_log, mut own_total, level) = (Vec::new(), Sum::new(), world.cpu().level());
        lanes(&mut world, &mut own_log, &mut own_total);
        for (n, (id, unit)) in ids.iter().zip(&units).enumerate() {
            assert_eq!(*world.get::<Unit>(*id).unwrap(), *unit, "row {n} at {level}");
        }
        assert_eq!((&own_log, own_total.value()), (&log, total.0), "at {level}");
    }
    assert!(
        !log.is_empty()
            || total.0 > 0
            || units.iter().zip(0..).any(|(unit, n)| *unit != Unit::new(n)),
        "it does nothing"
    );
    log
}
