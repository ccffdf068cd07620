//! Commands, events and other effects come out in the order of a plain loop.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

use harrow_ecs::query::Extractor;

use super::*;

#[test]
fn effects_in_branches_and_loops_are_in_the_order_of_rows() {
    let log = same_as_plain!(|unit, table, log, total| {
        log.push(unit.n);
        for turn in 0..unit.n % 3 {
            unit.n += 100;
            match unit.mood {
                Mood::Idle => log.push(unit.n + turn),
                Mood::Chase => continue,
                Mood::Flee => log.extend([table[turn as usize], unit.team.0.into()]),
            }
        }
        if unit.x > 15.0 {
            let place = log.len() / 2;
            log[place] += unit.n;
        }
    });
    assert!(log.len() > 100);
}

#[derive(Component, Debug, PartialEq)]
struct Named(String);

#[derive(Component, Lanes, Clone, Copy)]
struct Aim(Option<Entity>);

#[test]
fn a_kernel_uses_commands_and_events_as_plain_code_does() {
    #[kernel]
    fn fire(
        me: Entity,
        unit: &Unit,
        aim: &Aim,
        mut commands: Commands,
        mut hits: EventWriter<(Entity, f32)>,
    ) {
        if let Some(target) = aim.0
            && unit.x > 0.0
        {
            let damage = unit.x * 2.0;
            commands.modify(target, move |health: &mut f32| *health = *health * 0.5 - damage);
            hits.send((me, damage));
            let shell = commands.spawn((Named(format!("shell {}", unit.n)), unit.x));
            commands.set_parent(shell, me);
        } else if unit.n % 4 == 0 {
            commands.despawn(me);
        }
    }

    let units = Vec::from_iter((0..45).map(Unit::new));
    let firing = Vec::from_iter(units.iter().filter(|unit| unit.n % 3 != 0 && unit.x > 0.0));
    for mut world in worlds() {
        let boss = world.spawn(1000.0_f32);
        let ids = world
            .spawn_batch(units.iter().map(|unit| (*unit, Aim((unit.n % 3 != 0).then_some(boss)))))
            .unwrap();
        let (mut buffer, mut hits) = (CommandBuffer::new(), Vec::new());
        world.run(fire(buffer.record().unwrap(), EventWriter::new(&mut hits)));
        assert_eq!(world.get::<f32>(boss), Ok(&1000.0));
        buffer.play(&mut world).unwrap();

        assert_eq!(
            hits,
            Vec::from_iter(firing.iter().map(|unit| (ids[unit.n as usize], unit.x * 2.0)))
        );
        assert_eq!(
            *world.get::<f32>(boss).unwrap(),
            hits.iter().fold(1000.0, |health, hit| health * 0.5 - hit.1)
        );
        let names = Vec::from_iter(
            world
                .query_ref::<(Entity, &Named)>()
                .iter()
                .map(|(shell, name)| (world.hierarchy().parent(shell), name.0.clone())),
        );
        assert_eq!(
            names,
            Vec::from_iter(
                firing.iter().map(|unit| (Some(ids[unit.n as usize]), format!("shell {}", unit.n)))
            )
        );
        for unit in &units {
            assert_eq!(
                world.contains(ids[unit.n as usize]),
                unit.n % 4 != 0 || firing.contains(&unit)
            );
        }
    }
}

#[test]
fn a_side_effect_happens_once_for_each_entity_however_it_is_written() {
    static TOTAL: Mutex<u32> = Mutex::new(0);

    macro_rules! bump {
        ($calls:ident) => {
            $calls.set($calls.get() + 1)
        };
    }

    #[kernel]
    fn count(unit: &Unit, #[uniform] calls: &Cell<u32>, #[uniform] ids: &AtomicU32) {
        *TOTAL.lock().unwrap() += 1;
        let mut guard = TOTAL.lock().unwrap();
        *guard += 100;
        let id = ids.fetch_add(1, Ordering::Relaxed);
        assert_eq!(id, unit.n);
        match unit.n % 3 {
            0 => calls.set(calls.get() + 100),
            _ => bump!(calls),
        }
    }

    for mut world in worlds() {
        world.spawn_n(30, |n| Unit::new(n as u32)).unwrap();
        let calls = Cell::new(0);
        world.run(count(&calls, &AtomicU32::new(0)));
        assert_eq!((calls.get(), std::mem::take(&mut *TOTAL.lock().unwrap())), (1020, 3030));
    }
}

#[test]
fn every_write_to_a_cell_or_a_shared_value_counts() {
    #[kernel]
    fn weigh(
        unit: &Unit,
        #[act] grid: &mut [f32],
        #[uniform] calls: &Cell<u32>,
        #[extract] out: &mut Extractor<u32>,
    ) {
        calls.set(calls.get() + 1);
        grid[unit.n as usize % 3] += unit.x * 0.1;
        for turn in 0..unit.n % 3 {
            out.push(unit.n * 10 + turn);
        }
    }

    let units = Vec::from_iter((0..45).map(Unit::new));
    let (mut grid, mut pushed) = ([0.0; 3], Vec::new());
    for unit in &units {
        grid[unit.n as usize % 3] += unit.x * 0.1;
        pushed.extend((0..unit.n % 3).map(|turn| unit.n * 10 + turn));
    }
    for mut world in worlds() {
        world.spawn_batch(units.clone()).unwrap();
        let (mut own, calls, mut buffer) = ([0.0; 3], Cell::new(0), [0; 99]);
        let mut out = Extractor::new(&mut buffer);
        world.run(weigh(&mut own, &calls, &mut out));
        assert_eq!((own, calls.get(), &*out.finish().unwrap()), (grid, 45, &pushed[..]));
    }
}
