//! A system's panic reaches the caller with its name, and the world and the schedule go on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::schedule::{Producers, ScheduleBuilder, SyncPoint};
use harrow_ecs::testing::check_invariants;

use crate::common::{Drops, Tracked, panic_of};

const ROWS: usize = 600;

/// Something to take that panics on request.
#[derive(Clone, Default)]
struct Fuse(Arc<AtomicBool>);

impl Fuse {
    fn test(&self) -> bool {
        assert!(!self.0.load(Ordering::Relaxed), "it blew");
        true
    }

    /// Records a command and an event for each row, and panics halfway.
    fn visit(&self, index: u16, commands: &mut Commands, events: &mut EventWriter<u16>) {
        commands.spawn(0_i8);
        events.send(index);
        if usize::from(index) == ROWS / 2 {
            self.test();
        }
    }
}

type Recording<'a> = (Res<'a, Fuse>, Commands<'a>, EventWriter<'a, u16>);

#[kernel]
fn visit(index: &u16, _shared: &u32, #[act] all: Recording) {
    all.each(Mask::splat(true), *index, |(fuse, commands, events), index| {
        fuse.visit(index as u16, commands, events);
    });
}

fn culprits() -> [System; 6] {
    let plain = |rows: Query<&u16>, (fuse, mut commands, mut events): Recording| {
        rows.for_each(|index| fuse.visit(*index, &mut commands, &mut events));
    };
    let by_entity = || {
        System::for_each::<(&u16, &u32), (), Recording>(
            "culprit",
            |(index, _), (fuse, mut commands, mut events)| {
                fuse.visit(*index, &mut commands, &mut events);
            },
        )
    };
    let by_chunk = System::for_each_chunk::<(&u16, &u32), (), Recording>(
        "culprit",
        |chunk, (fuse, mut commands, mut events)| {
            let (indices, _) = chunk.into_columns();
            indices.iter().for_each(|index| fuse.visit(*index, &mut commands, &mut events));
        },
    );
    let exclusive = |world: &mut World, (): &mut ()| {
        world.resource::<Fuse>().unwrap().test();
        world.spawn_n(ROWS, |_| 0_i8).unwrap();
        world.event_writer().extend(0..ROWS as u16);
    };
    [
        System::new("culprit", plain),
        by_entity(),
        by_chunk,
        System::kernel("culprit", visit),
        System::exclusive("culprit", exclusive),
        by_entity().run_if(|fuse: Res<Fuse>| fuse.test()),
    ]
}

fn of(systems: impl IntoIterator<Item = System>) -> ScheduleBuilder {
    let add = |builder: ScheduleBuilder, system| builder.add(Phase::SIMULATION, system);
    systems.into_iter().fold(Schedule::builder(), add)
}

fn frame(schedule: &mut Schedule, world: &mut World) {
    assert!(schedule.run(world, Duration::ZERO).is_empty());
}

#[test]
fn a_panic_in_any_kind_of_system_names_it_and_leaves_nothing_of_it_for_the_next_frame() {
    for (threads, fusion) in [(1, true), (1, false), (4, true), (4, false)] {
        for (kind, culprit) in culprits().into_iter().enumerate() {
            let config = Config::new().threads(threads).parallel_rows(1).chunk_bytes(1024);
            let (mut world, fuse) = (World::with_config(config).unwrap(), Fuse::default());
            world.spawn_n(ROWS, |index| (index as u16, 0_u32, 0_u64)).unwrap();
            world.insert_resource(fuse.clone());
            world.insert_resource(0_usize);
            let mut events = world.event_cursor::<u16>();
            let systems = [
                System::for_each::<&mut u64, (), ()>("beside", |mut n, ()| *n += 1),
                System::for_each::<&mut u32, (), ()>("fused", |mut n, ()| *n += 1),
                culprit,
            ];
            let late = System::new("late", |mut frames: ResMut<usize>| *frames += 1);
            let builder = of(systems).add(Phase::PRESENTATION, late).fusion(fusion);
            let mut schedule = builder.build(&mut world).unwrap();
            let is_fused = schedule.explain().contains("wave 1: fused + culprit");
            assert_eq!(is_fused, fusion && ![0, 4].contains(&kind));

            for round in 1..=2 {
                fuse.0.store(true, Ordering::Relaxed);
                let message = panic_of(|| frame(&mut schedule, &mut world));
                assert_eq!(message, "the system `culprit` panicked: it blew");
                check_invariants(&world);

                fuse.0.store(false, Ordering::Relaxed);
                world.query::<(&mut u32, &mut u64)>().for_each(|(mut a, mut b)| (*a, *b) = (0, 0));
                frame(&mut schedule, &mut world);
                assert!(world.query::<(&u32, &u64)>().iter().all(|row| row == (&1, &1)));
                assert_eq!(world.query::<&i8>().count(), round * ROWS, "kind {kind}");
                assert!(world.read_events(&mut events).iter().copied().eq(0..ROWS as u16));
                assert_eq!(world.resource::<usize>(), Ok(&round));
            }
        }
    }
}

fn fails_first(time: &Time) {
    assert!(time.frame() > 1, "not yet");
}

#[test]
fn a_panic_drops_the_culprits_values_and_keeps_those_of_the_systems_before_it() {
    let (mut world, drops) =
        (World::with_config(Config::new().threads(1)).unwrap(), Drops::default());
    world.insert_resource(drops.clone());
    let good =
        |drops: Res<Drops>, mut commands: Commands| _ = commands.spawn(drops.track::<0>(1, false));
    let bad = |drops: Res<Drops>, time: Res<Time>, mut commands: Commands| {
        commands.spawn(drops.track::<0>(2, false));
        fails_first(&time);
    };
    let mut schedule =
        of([System::new("good", good), System::new("bad", bad)]).build(&mut world).unwrap();
    assert!(panic_of(|| frame(&mut schedule, &mut world)).contains("`bad`"));
    assert_eq!((drops.sorted(), world.len()), (vec![2], 0));
    frame(&mut schedule, &mut world);
    assert!(world.query::<&Tracked<0>>().iter().map(|value| value.number).eq([1, 1, 2]));
}

#[test]
fn a_panic_drops_the_producers_that_the_culprit_started() {
    let load = |time: Res<Time>, mut producers: Producers| {
        producers.start().commands().spawn(time.frame());
        let _held = producers.start();
        assert_ne!(time.frame(), 2);
    };
    let load = System::new("load", load).play_at(SyncPoint::BEGIN_PRESENTATION);
    let stop = System::new("stop", |time: Res<Time>| fails_first(&time)).after("load");
    let mut world = World::with_config(Config::new().threads(1)).unwrap();
    let mut schedule = of([load, stop]).build(&mut world).unwrap();
    assert!(panic_of(|| frame(&mut schedule, &mut world)).contains("`stop`"));
    assert!(panic_of(|| frame(&mut schedule, &mut world)).contains("`load`"));
    frame(&mut schedule, &mut world);
    assert!(world.query::<&u64>().iter().eq(&[1, 3]));
}

#[test]
fn a_panic_in_playback_names_the_system_and_no_command_is_played_twice() {
    let (mut world, drops) = (World::new(), Drops::default());
    let bomb = world.spawn(drops.track::<0>(0, true));
    let record = move |time: Res<Time>, mut commands: Commands| {
        commands.spawn(time.frame());
        if time.frame() == 1 {
            commands.despawn(bomb);
        }
        commands.spawn(10 * time.frame());
    };
    let mut schedule = of([System::new("record", record)]).build(&mut world).unwrap();
    assert!(panic_of(|| frame(&mut schedule, &mut world)).contains("`record` panicked: drop of 0"));
    frame(&mut schedule, &mut world);
    assert!(world.query::<&u64>().iter().eq(&[1, 2, 20]));
    check_invariants(&world);
}

#[test]
fn a_panic_without_a_message_still_names_the_system() {
    let mut world = World::new();
    let odd = System::exclusive("odd", |_, ()| std::panic::panic_any(7));
    let mut schedule = of([odd]).build(&mut world).unwrap();
    assert_eq!(panic_of(|| frame(&mut schedule, &mut world)), "the system `odd` panicked");
}
