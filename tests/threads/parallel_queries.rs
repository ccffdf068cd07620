//! The parallel drivers give what one thread would, and use threads only where that pays.
#![cfg(feature = "threads")]

use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::{Arc, Condvar, LazyLock, Mutex};
use std::thread::{self, ThreadId};
use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::Cursor;
use harrow_ecs::kernels::{Max, Min, Sum};
use harrow_ecs::prelude::*;
use harrow_ecs::query::Extractor;
use harrow_ecs::testing::check_invariants;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::common::{Drops, Mixed, Tag, levels, panic_of};

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(row_versions)]
struct Score(u32);

#[derive(Component, Lanes, Clone, Copy)]
struct Target(Entity);

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u32);

struct FirstKey(u32);

static POOL: LazyLock<Arc<ThreadPool>> = LazyLock::new(|| {
    let builder = ThreadPoolBuilder::new().num_threads(3);
    Arc::new(builder.thread_name(|_| "host".into()).build().unwrap())
});

/// Tables from one row to many chunks, in which components are disabled in stretches.
fn populate(config: Config) -> World {
    let mut world = World::with_config(config.parallel_rows(1).chunk_bytes(4096)).unwrap();
    let (mut rng, mut ids) = (Rng::with_seed(1), Vec::new());
    for (team, count) in (0..).zip([901, 1, 17, 333]) {
        for _ in 0..count {
            let (key, mass) = (ids.len() as u32, (rng.f32() - 0.5) * (1 << rng.u8(..24)) as f32);
            let target = Target(*rng.choice(&ids).unwrap_or(&Entity::DANGLING));
            ids.push(world.spawn((key, mass, Mixed::new(key), Score(0), Tag, target, Team(team))));
        }
    }
    let mut enabled = [true; 3];
    for id in ids {
        enabled = enabled.map(|on| on ^ (rng.u8(..if on { 60 } else { 20 }) == 0));
        world.set_enabled::<u32>(id, enabled[0]).unwrap();
        world.set_enabled::<f32>(id, enabled[1]).unwrap();
        world.set_enabled::<Tag>(id, enabled[2]).unwrap();
    }
    world
}

/// `run` is told whether to use the parallel driver. That must leave the same result, values, enable
/// bits and marks of change as the plain one.
fn compare<R: PartialEq + Debug>(config: Config, run: impl Fn(&mut World, bool) -> R) {
    let outcome = |config, parallel| {
        let (mut world, mut cursor) = (populate(config), Cursor::new());
        cursor.advance(&world);
        let result = run(&mut world, parallel);
        check_invariants(&world);
        let rows = world.query_ref::<(Entity, Option<&u32>, &Mixed, &Score, Option<&Tag>)>().iter();
        let rows = rows
            .map(|(id, key, mixed, score, tag)| (id, key.copied(), *mixed, *score, tag.copied()));
        let query = || world.query_ref::<Entity>();
        let by_row = Vec::from_iter(query().filter::<Changed<Score>>().since(&mut cursor.clone()));
        let by_chunk = Vec::from_iter(query().filter::<Changed<Mixed>>().since(&mut cursor));
        (result, Vec::from_iter(rows), by_row, by_chunk)
    };
    let expected = outcome(config.clone().threads(1), false);
    let own = [1, 2, 8].map(|threads| config.clone().threads(threads));
    for (index, config) in own.into_iter().chain([config.thread_pool(POOL.clone())]).enumerate() {
        let found = outcome(config, true);
        assert_eq!(found.0, expected.0, "configuration {index}");
        assert!(found == expected, "configuration {index}");
    }
}

/// Calls the plain driver or the parallel one.
macro_rules! either {
    ($parallel:expr, $query:expr, $plain:ident | $threaded:ident, $argument:expr) => {
        if $parallel { $query.$threaded($argument) } else { $query.$plain($argument) }
    };
}

#[test]
fn par_for_each_writes_values_bits_and_marks_as_for_each_does() {
    compare(Config::new(), |world, parallel| {
        let query = world.query::<(&u32, &mut Mixed, &mut Score, &mut Enabled<Tag>)>();
        either!(parallel, query, for_each | par_for_each, |(
            key,
            mut mixed,
            mut score,
            mut tag,
        )| {
            if key % 400 == 7 {
                mixed.speed += 1.0;
            }
            if key % 5 == 0 {
                score.0 += 1;
                tag.set(key % 2 == 0);
            }
        });
    });
}

#[test]
fn filters_by_value_by_chunk_and_by_change_hold_on_every_thread() {
    compare(Config::new(), |world, parallel| {
        let mut cursor = Cursor::new();
        cursor.advance(world);
        let first =
            |chunk: harrow_ecs::query::QueryChunk<()>| FirstKey(chunk.entities()[0].index());
        world.query::<()>().update_chunk_component(first);
        let query = world.query::<&mut Score>().filter::<With<Tag>>();
        let query = query.filter_shared(|team: &Team| team.0 != 2);
        let query = query.skip_chunks(|first: &FirstKey| first.0.is_multiple_of(3));
        either!(parallel, query, for_each | par_for_each, |mut score| score.0 += 1);
        for _ in 0..2 {
            let query = world.query::<&mut Mixed>().filter::<Changed<Score>>().since(&mut cursor);
            either!(parallel, query, for_each | par_for_each, |mut mixed| mixed.time += 1.0);
        }
        let none = world.query::<&mut Score>().with_shared(Team(9));
        either!(parallel, none, for_each | par_for_each, |_| panic!("nothing matches"));
        either!(parallel, world.query::<&i8>(), for_each | par_for_each, |_| panic!("no table"));
    });
}

#[test]
fn par_chunks_gives_the_chunks_and_masks_that_chunks_does() {
    compare(Config::new(), |world, parallel| {
        let seen = Mutex::new(Vec::new());
        let each = |mut chunk: harrow_ecs::query::QueryChunk<(&u32, &mut Score)>| {
            let ids = chunk.entities().to_vec();
            let (mask, (keys, scores)) = chunk.masked_columns();
            mask.rows().for_each(|row| scores[row].0 += keys[row]);
            seen.lock().unwrap().push((ids, Vec::from_iter(mask.rows())));
        };
        let query = world.query::<(&u32, &mut Score)>().filter::<With<Tag>>();
        if parallel {
            query.par_chunks(each)
        } else {
            query.chunks().for_each(each)
        }
        let mut seen = seen.into_inner().unwrap();
        seen.sort();
        seen
    });
}

#[test]
fn the_with_forms_record_commands_and_events_in_the_order_of_the_rows() {
    fn act(id: Entity, key: u32, commands: &mut Commands, events: &mut EventWriter<u32>) {
        events.send(key);
        match key % 7 {
            0 => commands.despawn(id),
            1 => _ = commands.spawn((key, Mixed::new(key), Score(key))),
            2 => commands.remove::<i8>(id),
            _ => {}
        }
    }
    for by_chunk in [false, true] {
        compare(Config::new(), |world, parallel| {
            let (mut mailbox, mut buffer) = (World::new(), CommandBuffer::new());
            let mut cursor = mailbox.event_cursor::<u32>();
            let mut out = (buffer.record().unwrap(), mailbox.event_writer::<u32>());
            let query = world.query_ref::<(Entity, &u32)>();
            match (parallel, by_chunk) {
                (false, _) => query.for_each(|(id, key)| act(id, *key, &mut out.0, &mut out.1)),
                (_, false) => query.par_for_each_with(&mut out, |(id, key), mut out| {
                    act(id, *key, &mut out.0, &mut out.1);
                }),
                (_, true) => query.par_chunks_with(&mut out, |mut chunk, mut out| {
                    let (mask, (ids, keys)) = chunk.masked_columns();
                    mask.rows().for_each(|row| act(ids[row], keys[row], &mut out.0, &mut out.1));
                }),
            }
            let skipped = buffer.play(world).unwrap().skipped().to_vec();
            (skipped, mailbox.read_events(&mut cursor).to_vec())
        });
    }
}

#[test]
fn par_run_has_the_bits_of_run_with_masks_lookups_and_reductions_at_every_level() {
    #[kernel]
    fn step(
        mass: &f32,
        target: &Target,
        mixed: &mut Mixed,
        tag: &mut Enabled<Tag>,
        keys: Lookup<&u32>,
        #[reduce] sum: &mut Sum<f32>,
        #[reduce] least: &mut Min<f32>,
        #[reduce] most: &mut Max<u32>,
    ) {
        let (key, found) = keys.get(target.0);
        mixed.speed += found.select(key.to_f32(), *mass);
        *tag ^= found;
        sum.add(*mass);
        least.add(*mass);
        most.add_where(found, key);
    }
    let results = Mutex::new(HashSet::new());
    for cpu in levels() {
        compare(Config::new().level(cpu.level()), |world, parallel| {
            let (mut sum, mut least, mut most) = (Sum::new(), Min::new(), Max::new());
            // The second run adds to what the first has left in the reductions.
            for team in [9, 0] {
                let query = world.query().filter_shared(move |other: &Team| other.0 != team);
                either!(parallel, query, run | par_run, step(&mut sum, &mut least, &mut most));
            }
            let bits = (sum.value().to_bits(), least.value().to_bits(), most.value());
            results.lock().unwrap().insert(bits);
            bits
        });
    }
    assert_eq!(results.into_inner().unwrap().len(), 1);
}

#[test]
fn a_parallel_kernel_may_look_up_what_it_writes_in_the_rows_that_it_leaves_out() {
    #[kernel(With<Tag>)]
    fn follow(score: &mut Score, target: &Target, others: Lookup<&Score, Without<Tag>>) {
        let (other, found) = others.get(target.0);
        score.0 += found.select(other.0 + 1, 100);
    }
    compare(Config::new(), |world, parallel| {
        either!(parallel, world.query(), run | par_run, follow())
    });
}

#[test]
fn a_kernel_acts_and_extracts_in_the_order_of_the_rows_at_every_level() {
    #[kernel]
    fn reap(
        entity: Entity,
        key: &u32,
        #[act] commands: Commands,
        #[act] list: &mut Vec<u32>,
        #[extract] keys: &mut Extractor<u32>,
    ) {
        let doomed = (*key % 3).eq(0);
        commands.each(doomed, entity, |commands, entity| commands.despawn(entity));
        list.each(doomed, *key, |list, key| list.push(key));
        keys.push_where(doomed, *key);
    }
    for cpu in levels() {
        compare(Config::new().level(cpu.level()), |world, parallel| {
            let expected = world.query_ref::<&u32>().iter().copied().filter(|key| key % 3 == 0);
            let (expected, before) = (Vec::from_iter(expected), world.len());
            let (mut buffer, mut list, mut room) = (CommandBuffer::new(), Vec::new(), [0; 500]);
            let mut keys = Extractor::new(&mut room);
            let kernel = reap(buffer.record().unwrap(), &mut list, &mut keys);
            either!(parallel, world.query(), run | par_run, kernel);
            assert!(list == expected && *keys.finish().unwrap() == expected);
            assert_eq!(buffer.play(world).unwrap().skipped(), []);
            assert_eq!(world.len(), before - expected.len());
        });
    }
}

/// Holds each thread that arrives until `wanted` have, so that one can't do all the work by being first.
struct Meeting {
    wanted: usize,
    threads: Mutex<HashSet<(ThreadId, Option<String>)>>,
    arrived: Condvar,
}

impl Meeting {
    fn attend(&self) {
        let mut threads = self.threads.lock().unwrap();
        if threads.insert((thread::current().id(), thread::current().name().map(String::from))) {
            self.arrived.notify_all();
        }
        // The limit only turns a hang into a failure.
        let limit = Duration::from_secs(120);
        let waited = self.arrived.wait_timeout_while(threads, limit, |all| all.len() < self.wanted);
        assert!(!waited.unwrap().1.timed_out(), "too few threads came");
    }
}

/// The threads that each driver uses for a query of `rows`.
fn threads_used(
    config: Config,
    rows: usize,
    wanted: usize,
) -> [HashSet<(ThreadId, Option<String>)>; 3] {
    #[kernel]
    fn attend(key: &u32, active: Active, #[uniform] meeting: &Meeting) {
        active.map(*key, |key| {
            meeting.attend();
            key
        });
    }
    let mut world = World::with_config(config.chunk_bytes(1024)).unwrap();
    world.spawn_n(rows, |_| 1_u32).unwrap();
    world.spawn_n(2000, |_| Tag).unwrap();
    [0, 1, 2].map(|driver| {
        let meeting = Meeting { wanted, threads: Mutex::default(), arrived: Condvar::new() };
        match driver {
            0 => world.query::<&u32>().par_for_each(|_| meeting.attend()),
            1 => world.query::<&u32>().par_chunks(|_| meeting.attend()),
            _ => world.query().par_run(attend(&meeting)),
        }
        meeting.threads.into_inner().unwrap()
    })
}

#[test]
fn a_large_query_runs_on_several_of_the_worlds_threads_or_of_the_hosts() {
    let check = |config: Config, name: &str, most| {
        for threads in threads_used(config.parallel_rows(1000), 1000, 2) {
            assert!((2..=most).contains(&threads.len()));
            assert!(threads.iter().all(|thread| thread.1.as_ref().unwrap().starts_with(name)));
        }
    };
    check(Config::new().threads(2), "harrow-", 2);
    check(Config::new().threads(8), "harrow-", 8);
    // Threads are held up here, so the pool is not the one that other tests use.
    let builder = ThreadPoolBuilder::new().num_threads(3).thread_name(|_| "host".into());
    let pool = Arc::new(builder.build().unwrap());
    check(Config::new().threads(1).thread_pool(pool.clone()), "host", 3);
    pool.install(|| check(Config::new(), "host", 3));
}

#[test]
fn a_small_query_or_a_world_with_one_thread_uses_only_the_callers() {
    for (config, rows) in [
        (Config::new().threads(8), 32_767),
        (Config::new().thread_pool(POOL.clone()).parallel_rows(1000), 999),
        (Config::new().threads(1).parallel_rows(1), 1000),
    ] {
        for threads in threads_used(config, rows, 1) {
            assert!(threads.iter().map(|thread| thread.0).eq([thread::current().id()]));
        }
    }
}

#[test]
fn a_panic_on_any_thread_reaches_the_caller_and_loses_no_recorded_value() {
    for threads in [1, 2, 8] {
        let (mut world, drops) = (populate(Config::new().threads(threads)), Drops::default());
        let (mut buffer, made) = (CommandBuffer::new(), Mutex::new(Vec::new()));
        let message = panic_of(|| {
            let query = world.query::<(Entity, &mut Score)>();
            query.par_for_each_with(
                &mut buffer.record().unwrap(),
                |(id, mut score), mut commands| {
                    score.0 += 1;
                    made.lock().unwrap().push(id.index());
                    commands.insert(id, drops.track::<0>(id.index(), false));
                    assert!(id.index() != 700, "row 700");
                },
            );
        });
        assert_eq!(message, "row 700");
        assert_eq!(buffer.play(&mut world).unwrap().skipped(), []);
        world.query::<&mut Score>().par_for_each(|mut score| score.0 += 1);
        check_invariants(&world);
        drop(world);
        let mut made = made.into_inner().unwrap();
        made.sort();
        assert_eq!(drops.sorted(), made);
    }
}
