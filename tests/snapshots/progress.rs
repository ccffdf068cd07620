//! Snapshots and files hold the time of each schedule, and what its systems have yet to read.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::save::{Load, SaveError, Schema, SnapshotRing, Type};
use harrow_ecs::storage::Removals;
use serde::{Deserialize, Serialize};

const MS: Duration = Duration::from_millis(1);

#[derive(Clone, Serialize, Deserialize)]
struct Hit(Entity, u64);

type Log = Vec<String>;

fn schema() -> Schema {
    Schema::new()
        .with(Type::<u64>::component("born"))
        .with(Type::<Log>::resource("log"))
        .with(Type::<State<u8>>::resource("round"))
        .with(Type::<Hit>::event("hit"))
}

fn empty(schema: &Schema) -> World {
    let mut world = World::with_config(Config::new().seed(1)).unwrap();
    world.set_schema(schema).unwrap();
    world.insert_resource(Log::new());
    world
}

fn every(ticks: u64) -> impl Fn(Res<Time>) -> bool {
    move |time| time.tick().is_multiple_of(ticks)
}

/// The readers come before the writer, and one is in a slower schedule, under the same name.
fn build(world: &mut World) -> [Schedule; 2] {
    let hear = |time: Res<Time>, hits: EventReader<Hit>, mut log: ResMut<Log>| {
        log.extend(hits.iter().map(|hit| format!("{} {} {}", time.tick(), hit.0, hit.1)));
    };
    let mourn = |gone: &mut Removals<u64>, mut log: ResMut<Log>| {
        log.extend(gone.read().iter().map(Entity::to_string));
    };
    let strike = |(time, all): (Res<Time>, Query<Entity>),
                  mut hits: EventWriter<Hit>,
                  mut commands: Commands| {
        for entity in all {
            hits.send(Hit(entity, time.tick()));
            commands.despawn(entity);
        }
        commands.spawn(time.tick());
    };
    let go = |name, next: u8| System::new(name, move |mut it: ResMut<State<u8>>| it.set(next));
    let fast = Schedule::builder()
        .fixed_step(10 * MS, 8)
        .add_state(0_u8)
        .on_enter(0_u8, go("one", 1))
        .on_enter(1_u8, go("zero", 0))
        .add(Phase::SIMULATION, System::new("hear", hear))
        .add(Phase::SIMULATION, System::new("odd", hear).in_state(1_u8))
        .add(
            Phase::SIMULATION,
            System::new("late", hear)
                .run_if(|hits: EventReader<Hit>| hits.is_empty())
                .run_if(every(2)),
        )
        .add(Phase::SIMULATION, System::new("seldom", hear).run_if(every(7)))
        .add(Phase::SIMULATION, System::new("mourn", mourn).run_if(every(3)))
        .add(Phase::SIMULATION, System::new("strike", strike));
    let slow = Schedule::builder()
        .fixed_step(45 * MS, 8)
        .add(Phase::SIMULATION, System::new("hear", hear));
    [fast, slow].map(|builder| builder.build(world).unwrap())
}

fn play(world: &mut World, schedules: &mut [Schedule; 2], frames: usize) {
    for _ in 0..frames {
        schedules.iter_mut().for_each(|schedule| _ = schedule.run(world, 7 * MS));
    }
}

#[test]
fn a_loaded_game_goes_on_as_the_original_does_whenever_its_schedules_are_built() {
    let mut original = empty(&schema());
    let mut schedules = build(&mut original);
    let files = Vec::from_iter((0..12).map(|frame| {
        play(&mut original, &mut schedules, 1);
        let file =
            if frame % 4 < 2 { original.to_binary() } else { original.to_json().map(Vec::from) };
        (file.unwrap(), original.checksum().unwrap())
    }));
    play(&mut original, &mut schedules, 18);
    assert!(original.resource::<Log>().unwrap().len() > 60);
    for (frame, (file, checksum)) in files.iter().enumerate() {
        let mut copy = empty(&schema());
        let early = (frame % 2 == 0).then(|| build(&mut copy));
        copy.load(file, Load::world()).unwrap();
        assert_eq!(copy.checksum().unwrap(), *checksum);
        let mut schedules = early.unwrap_or_else(|| build(&mut copy));
        play(&mut copy, &mut schedules, 29 - frame);
        assert_eq!(copy.to_json().unwrap(), original.to_json().unwrap(), "frame {frame}");
    }
}

#[test]
fn schedules_find_their_own_times_in_a_file_whichever_runs_first() {
    let build = |world: &mut World| {
        [10, 100].map(|step| Schedule::builder().fixed_step(step * MS, 99).build(world).unwrap())
    };
    let (mut original, mut copy) = (empty(&schema()), empty(&schema()));
    let mut schedules = build(&mut original);
    schedules.iter_mut().for_each(|it| _ = it.run(&mut original, 795 * MS));
    copy.load(&original.to_binary().unwrap(), Load::world()).unwrap();
    let [fast, slow] = build(&mut copy);
    let ticks = [slow, fast].each_mut().map(|schedule| {
        schedule.run(&mut copy, 5 * MS);
        copy.resource::<Time>().unwrap().tick()
    });
    assert_eq!(ticks, [8, 80]);
}

#[test]
fn a_game_that_is_rolled_back_and_rebuilt_equals_one_that_never_was() {
    for seed in 0..4 {
        let (mut rng, mut ring) = (Rng::with_seed(seed), SnapshotRing::new(40));
        let [mut straight, mut undone] = [(); 2].map(|()| empty(&schema()));
        let (mut first, mut second) = (build(&mut straight), build(&mut undone));
        let mut frame = 0;
        while frame < 40 {
            ring.save(&mut undone, frame).unwrap();
            play(&mut undone, &mut second, 1);
            frame += 1;
            if rng.u8(..5) == 0 {
                frame = rng.u64(frame.saturating_sub(4)..frame);
                ring.restore(&mut undone, frame).unwrap();
            } else if seed > 1 && rng.u8(..5) == 0 {
                second = build(&mut undone);
            }
        }
        play(&mut straight, &mut first, 40);
        assert_eq!(undone.to_json().unwrap(), straight.to_json().unwrap(), "seed {seed}");
    }
}

#[test]
fn unread_events_that_a_file_cannot_hold_refuse_the_save_unless_they_are_left_out_by_name() {
    let base = || Schema::new().local::<Log>();
    for (schema, is_refused) in [
        (base(), true),
        (base().events::<Hit>(), true),
        (base().local::<Hit>(), false),
        (base().with(Type::<Hit>::event("hit").saved(false)), false),
    ] {
        let mut world = empty(&schema);
        let hurt = System::new("hurt", |_: EventReader<Hit>| {});
        let mut schedule =
            Schedule::builder().add(Phase::SIMULATION, hurt).build(&mut world).unwrap();
        world.event_writer().send(Hit(Entity::DANGLING, 30));
        world.checksum().unwrap();
        for error in [world.to_json().err(), world.to_binary().err()] {
            assert_eq!(matches!(error, Some(SaveError::UnreadEvents { .. })), is_refused);
            let says = |error: SaveError| {
                ["Hit", "`hurt`", "Type::event"].map(|part| error.to_string().contains(part))
            };
            assert!(error.is_none_or(|error| says(error) == [true; 3]));
        }
        schedule.run(&mut world, MS);
        world.to_binary().unwrap();
    }
}

#[test]
fn peers_have_one_checksum_whatever_their_presentation_has_yet_to_read() {
    let (mut server, mut player) = (empty(&schema()), empty(&schema()));
    let _sounds = player.event_cursor::<Hit>();
    for world in [&mut server, &mut player] {
        world.event_writer().send(Hit(Entity::DANGLING, 30));
    }
    assert_eq!(server.diff(&player), Ok(None));
}

#[test]
fn an_event_is_never_required() {
    let mut world = empty(&schema().with(Type::<Hit>::event("hit").required(true)));
    assert!(world.load(&world.to_binary().unwrap(), Load::world()).is_ok());
}

#[test]
fn old_events_are_migrated_and_wrong_progress_is_refused() {
    let hit = Type::<Hit>::event("hit").version(2).migrate(1, |old| Hit(Entity::DANGLING, old));
    let mut world = empty(&schema().with(hit));
    let mut load = |resource: &str| {
        let file =
            format!(r#"{{"harrow": 2, "types": {{"hit": 1}}, "resources": {{{resource}}}}}"#);
        world.load(file.as_bytes(), Load::world()).map(drop).map_err(|error| error.to_string())
    };
    load(r#""hit": {"events": [4, 5], "readers": [["", 1]]}"#).unwrap();
    for (resource, expected) in [
        (r#""hit": {"events": [4], "readers": [["a", 2]]}"#, "`a` has 2 events to read"),
        (r#""hit": {"events": [4, true], "readers": []}"#, "hit.events[1]"),
        (r#""hit": [4]"#, "expected a list of `events`"),
        (r#""harrow.schedules": []"#, "just one schedule"),
    ] {
        let message = load(resource).unwrap_err();
        assert!(message.contains(expected), "{message}");
    }
    let mut cursor = world.event_cursor::<Hit>();
    assert!(world.read_events(&mut cursor).iter().map(|hit| hit.1).eq([5]));
}

struct Counted(Arc<AtomicUsize>, usize);

impl Clone for Counted {
    fn clone(&self) -> Counted {
        self.0.fetch_add(1, Relaxed);
        Counted(Arc::clone(&self.0), self.1)
    }
}

#[test]
fn snapshots_and_restores_copy_only_the_new_events_of_a_backlog() {
    let (mut world, clones) = (empty(&schema().events::<Counted>()), Arc::default());
    let (mut ring, mut idle) = (SnapshotRing::new(4), world.event_cursor::<Counted>());
    for frame in 0..2000 {
        world.event_writer().send(Counted(Arc::clone(&clones), frame));
        ring.save(&mut world, frame as u64).unwrap();
        world.event_writer().send(Counted(Arc::clone(&clones), 0));
        ring.restore(&mut world, frame.saturating_sub(1) as u64).unwrap();
        ring.restore(&mut world, frame as u64).unwrap();
    }
    assert!(clones.load(Relaxed) <= 2 * 2000);
    assert!(world.read_events(&mut idle).iter().map(|event| event.1).eq(0..2000));
}

#[test]
fn a_long_backlog_of_removals_is_restored_in_order() {
    let mut world = empty(&schema());
    let mut gone = world.removals::<u64>();
    let ids = world.spawn_n(700, |_| 0_u64).unwrap();
    let snapshots = Vec::from_iter(ids.chunks(100).map(|some| {
        some.iter().for_each(|id| world.despawn(*id).unwrap());
        world.snapshot().unwrap()
    }));
    for (index, snapshot) in snapshots.iter().enumerate() {
        world.restore(snapshot).unwrap();
        assert_eq!(gone.read(), &ids[..100 * (index + 1)]);
    }
}

#[test]
fn a_backlog_behind_a_false_condition_is_cut_at_its_limit_and_reported() {
    const LIMIT: usize = 1 << 20;
    let (mut world, (log, failures)) = (World::new(), mpsc::channel());
    world.set_error_handler(move |failure| _ = log.send(failure));
    world.insert_resource(0_usize);
    let count = |events: EventReader<()>, mut count: ResMut<usize>| *count = events.len();
    let reader = System::new("count", count).run_if(every(4));
    let mut schedule =
        Schedule::builder().add(Phase::SIMULATION, reader).build(&mut world).unwrap();
    // However many come at once, a reader that runs gets them all.
    for (sent, reports) in [(LIMIT, 0), (1, 1), (1, 0), (LIMIT, 0)] {
        world.event_writer().extend(std::iter::repeat_n((), sent));
        schedule.run(&mut world, MS);
        let failures = Vec::from_iter(failures.try_iter());
        assert_eq!(failures.len(), reports);
        for failure in failures {
            let (what, lost) = ("events of `()`".to_owned(), LIMIT / 2 + 1);
            assert_eq!(failure.source, "count");
            assert_eq!(
                failure.error.downcast_ref(),
                Some(&Error::Backlog { what, limit: LIMIT, lost })
            );
        }
    }
    assert_eq!(world.resource(), Ok(&(LIMIT / 2 + 1 + LIMIT)));
}
