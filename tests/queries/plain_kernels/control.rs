//! Branches, loops and exits.

use super::*;
use crate::common::panic_of;

#[test]
fn branches_and_matches_are_statements_and_values() {
    same_as_plain!(|unit, table, log, total| {
        if unit.n % 5 == 0 && unit.x < 0.0 || unit.team == Team(3) {
            return;
        }
        unit.mood = match unit.mood {
            Mood::Idle if unit.x.abs() < 5.0 => Mood::Chase,
            Mood::Chase | Mood::Idle if unit.small < -20 => Mood::Flee,
            other => other,
        };
        let (scale, bonus) = if unit.x > 3.0 {
            (2.0, 1)
        } else if unit.mood > Mood::Idle {
            unit.small = 0;
            (unit.x, unit.n)
        } else {
            return;
        };
        unit.x *= scale;
        unit.n = match (unit.n, unit.team) {
            (0..10, _) => 0,
            (n @ (20..=30 | 77), Team(1 | 2)) => n + bonus,
            (_, Team(team)) if matches!(unit.mood, Mood::Flee) => team as u32,
            _ => unit.mood as u32,
        };
    });
}

#[test]
fn each_lane_leaves_a_loop_in_its_own_turn() {
    same_as_plain!(|unit, table, log, total| {
        let mut steps = 0;
        while steps < 8 && unit.x > 1.5 {
            unit.x -= 1.5;
            steps += 1;
        }
        'outer: for i in 0..=unit.n % 4 {
            for weight in table {
                if (i + weight + unit.n) % 7 == 0 {
                    continue 'outer;
                } else if i * weight > 12 {
                    break 'outer;
                } else if unit.n + i == 62 {
                    return;
                }
                total.add(*weight);
            }
            unit.small = unit.small.wrapping_add(100);
        }
        let mut n = unit.n + 1;
        let odd = loop {
            if n % 2 == 1 {
                break n;
            }
            n /= 2;
        };
        let sign = 'sign: {
            if unit.small < 0 {
                break 'sign -1.0;
            }
            1.0
        };
        unit.x += steps as f32 * sign;
        unit.n = odd;
    });
}

#[test]
fn only_the_lanes_that_get_there_index_or_divide() {
    same_as_plain!(|unit, table, log, total| {
        let i = unit.n as usize;
        if i < table.len() && table[i] > 2 {
            unit.n = table[table[i] as usize % 7];
        }
        if unit.team.0 != 0 {
            unit.n /= unit.team.0 as u32;
            unit.slots[unit.team.0 as usize - 1] += unit.slots[i % 3];
        }
        for entry in &table[i % 3..i % 5 + 2] {
            total.add(*entry);
        }
        if let Some(entry) = table.get(i / 8) {
            unit.x += *entry as f32;
        }
        if unit.x > 1e9 {
            unit.n = table[99] - table[1] / (table[1] - 1);
        }
    });
}

#[test]
fn a_lane_that_gets_there_panics_as_plain_rust_does() {
    #[kernel]
    fn trip(unit: &mut Unit, #[uniform] table: &[u32], #[uniform] way: u32) {
        if unit.n == 7 {
            match way {
                0 => unit.n = table[unit.n as usize],
                1 => unit.slots[unit.n as usize] = 0,
                2 => unit.n %= unit.n - 7,
                _ => assert!(unit.x > 100.0, "unit {} is lost", unit.n),
            }
        }
    }

    let messages = [
        "the len is 7 but the index is 7",
        "the len is 3 but the index is 7",
        "by zero",
        "unit 7 is lost",
    ];
    for mut world in worlds() {
        world.spawn_n(20, |n| Unit::new(n as u32)).unwrap();
        for (way, message) in (0..).zip(messages) {
            let found = panic_of(|| world.run(trip(&TABLE, way)));
            assert!(found.contains(message), "{found}");
        }
    }
}

#[test]
fn options_closures_and_iterators_hold_lanes() {
    same_as_plain!(|unit, table, log, total| {
        let mut best = None;
        let mut least = f32::MAX;
        let far = |k: f32| (k - unit.x).abs();
        for (index, entry) in table.iter().enumerate() {
            let distance = far(*entry as f32);
            if distance < least && distance < 4.0 {
                (least, best) = (distance, Some(index as u32));
            }
        }
        let Some(index) = best else { return };
        if table.iter().any(|entry| *entry == unit.n) || (40..60).contains(&unit.n) {
            for slot in &mut unit.slots {
                *slot += 1;
            }
            std::mem::swap(&mut unit.n, &mut best.map_or(0, |index| index + 9));
        }
        let sum = unit.slots.iter().map(|slot| *slot as u32).sum::<u32>();
        *unit = Unit {
            n: sum + index + unit.n.checked_sub(50).unwrap_or(0),
            team: Team(index as u8),
            ..*unit
        };
    });
}

#[test]
fn what_is_under_any_happens_only_in_the_lanes_of_its_mask() {
    #[kernel]
    fn leaky(unit: &mut Unit, active: Active, #[reduce] total: &mut Sum<u32>) {
        if active.any(unit.n.eq(55)) {
            unit.x = F32::splat(7.0);
            total.add(1);
        }
        while !active.all(unit.n.lt(20)) {
            unit.n /= 2;
        }
    }

    compare(
        |world, _, total| world.run(leaky(total)),
        |unit, _, _, total| {
            if unit.n == 55 {
                unit.x = 7.0;
                total.add(1);
            }
            while unit.n >= 20 {
                unit.n /= 2;
            }
        },
    );
}

#[test]
fn each_part_of_an_expression_is_evaluated_once() {
    same_as_plain!(|unit, table, log, total| {
        let mut calls = 0;
        let mut grid = [[0_u32; 3]; 2];
        grid[{
            calls += 1;
            1
        }][unit.n as usize % 3] += 5;
        let default = unit.n.checked_sub(5).map_or(std::mem::replace(&mut calls, 9), |n| n + 1);
        table.iter().for_each(|entry| calls += (*entry > unit.n) as u32);
        if unit.x > 0.0 {
            unit.n = grid[1].iter().sum();
        }
        unit.n += calls * 100 + default + grid[1][1];
        total.add(if unit.small > 90 { return } else { 3 });
        unit.x = if unit.small < -50 {
            log.push(unit.n);
            return;
        } else {
            1.0
        };
    });
}

#[test]
fn a_return_in_a_closure_leaves_only_the_closure() {
    same_as_plain!(|unit, table, log, total| {
        let is_listed = table.iter().any(|entry| {
            if *entry > unit.n {
                return false;
            }
            unit.n % *entry == 2
        });
        let mut less = unit.n.checked_sub(9).and_then(|n| Some(n.checked_sub(20)? + 1));
        if unit.x > 0.0 {
            total.add(less.take().unwrap_or_default());
        }
        let less = less.filter(|n| *n % 2 == 0);
        unit.x = table.iter().map(|entry| unit.x * *entry as f32).fold(f32::MAX, f32::min);
        unit.team.0 = std::cmp::max(unit.team.0, 2);
        unit.small = std::cmp::min(9, unit.small);
        let mut spend = |cost: u32| {
            unit.n += cost;
            unit.n
        };
        let mut sum = spend(1);
        sum += spend(sum);
        unit.n = sum + less.unwrap_or(7) + is_listed as u32;
    });
}
