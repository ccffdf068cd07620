//! The driver's short cuts change no result: it runs entities alone where lanes idle, and stores only what is written.

use harrow_ecs::Cursor;

use super::*;

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split, row_versions)]
struct Walker {
    steps: u32,
    way: f32,
    mood: Mood,
}

#[test]
fn a_sparse_loop_of_gathers_runs_entities_alone_and_gives_the_same_bits() {
    #[kernel]
    fn walk(
        walker: &mut Walker,
        #[uniform] table: &[u32],
        #[reduce] total: &mut Sum<f32>,
        #[reduce] alone: &mut Sum<u32>,
    ) {
        while walker.steps > 0 {
            walker.way += table[(walker.steps % 7) as usize] as f32 * 0.37;
            walker.steps -= 1;
        }
        walker.way *= 1.1;
        total.add(walker.way);
        alone.add(1 / S::LANES as u32);
    }

    // Only the middle is sparse, so the level changes both ways.
    let steps = |n: usize| if n % 16 == 5 && (300..1500).contains(&n) { 60 } else { 0 };
    let start = |n: usize| Walker { steps: steps(n), way: n as f32 / 7.0, mood: Mood::Chase };
    let is_enabled = |n: usize| n % 11 != 3 && !(560..660).contains(&n);
    let end = |n: usize| {
        let legs = (1..=steps(n)).rev().map(|step| TABLE[step as usize % 7] as f32 * 0.37);
        Walker { steps: 0, way: legs.fold(start(n).way, |way, leg| way + leg) * 1.1, ..start(n) }
    };
    let (rows, mut totals) = (3001, Vec::new());
    let enabled = Vec::from_iter((0..rows).filter(|n| is_enabled(*n)));
    for mut world in worlds() {
        let ids = world.spawn_n(rows, start).unwrap();
        for n in (0..rows).filter(|n| !is_enabled(*n)) {
            world.set_enabled::<Walker>(ids[n], false).unwrap();
        }
        let (mut total, mut alone, level) = (Sum::new(), Sum::new(), world.cpu().level());
        world.run(walk(&TABLE, &mut total, &mut alone));
        for (n, id) in ids.iter().enumerate() {
            let expected = if is_enabled(n) { end(n) } else { start(n) };
            assert_eq!(*world.get::<Walker>(*id).unwrap(), expected, "row {n} at {level}");
        }
        let alone = alone.value() as usize;
        assert!(level.lanes() == 1 || (1..enabled.len()).contains(&alone), "{alone} at {level}");
        totals.push(total.value());
    }
    let exact: f64 = enabled.iter().map(|n| f64::from(end(*n).way)).sum();
    assert!((f64::from(totals[0]) / exact - 1.0).abs() < 1e-5);
    assert!(totals.iter().all(|total| total.to_bits() == totals[0].to_bits()), "{totals:?}");
}

#[test]
fn a_rare_write_of_one_member_keeps_the_others_and_marks_only_matching_rows() {
    #[kernel]
    fn scare(walker: &mut Walker) {
        if walker.steps % 37 == 3 {
            walker.mood = Mood::Flee;
        } else if walker.steps == 70 {
            walker.way = walker.way.sqrt();
        }
    }

    let start = |n: usize| Walker { steps: n as u32, way: n as f32, mood: Mood::Idle };
    let disabled = [2, 40, 71];
    for mut world in worlds() {
        let (ids, mut cursor) = (world.spawn_n(85, start).unwrap(), Cursor::new());
        for n in disabled {
            world.set_enabled::<Walker>(ids[n], false).unwrap();
        }
        let mut changed = |world: &mut World| {
            let query = world.query::<(Entity, harrow_ecs::query::IncludeDisabled<&Walker>)>();
            let query = query.filter::<Changed<Walker>>().since(&mut cursor);
            Vec::from_iter(query.into_iter().map(|(id, _)| id))
        };
        changed(&mut world);
        world.run(scare());
        let changed = changed(&mut world);
        for (n, id) in ids.iter().enumerate() {
            let expected = match n {
                3 | 77 => Walker { mood: Mood::Flee, ..start(n) },
                70 => Walker { way: 70.0_f32.sqrt(), ..start(n) },
                _ => start(n),
            };
            assert_eq!(*world.get::<Walker>(*id).unwrap(), expected, "row {n}");
            assert_eq!(changed.contains(id), !disabled.contains(&n), "row {n}");
        }
    }
}

#[test]
fn a_kernel_of_two_registers_switches_just_its_own_rows_in_parallel() {
    #[kernel]
    fn halve(walker: &mut Walker, odd: &mut harrow_ecs::query::Enabled<u8>) {
        while walker.steps > 9 {
            walker.steps /= 2;
        }
        *odd = walker.steps % 2 == 1;
    }

    let start = |n: usize| Walker { steps: n as u32, way: 0.5, mood: Mood::Flee };
    for level in worlds().iter().map(|world| world.cpu().level()) {
        let config = harrow_ecs::Config::new().level(level).parallel_rows(1);
        let mut world = World::with_config(config).unwrap();
        let ids = world.spawn_n(1101, |n| (start(n), 0_u8)).unwrap();
        for id in ids.iter().step_by(13) {
            world.set_enabled::<Walker>(*id, false).unwrap();
        }
        world.query().par_run(halve());
        for (n, id) in ids.iter().enumerate() {
            let runs = n % 13 != 0;
            let end = (0..).map(|halvings| n >> halvings).find(|left| !runs || *left <= 9).unwrap();
            assert_eq!(*world.get::<Walker>(*id).unwrap(), start(end), "row {n} at {level}");
            assert_eq!(
                world.is_enabled::<u8>(*id),
                Ok(!runs || end % 2 == 1),
                "row {n} at {level}"
            );
        }
    }
}
