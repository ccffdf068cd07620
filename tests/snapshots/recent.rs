//! After a restore, filters on changes give the simulation what they gave it the first time, and give the
//! presentation what was rewritten.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::PreparedQuery;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{Filter, NewlyDisabled, RowsChanged};
use harrow_ecs::save::Load;

use crate::common::seeds;
use crate::samples::*;

/// What each system was given, by its name.
type Log = BTreeMap<&'static str, Vec<Entity>>;

#[derive(Default)]
struct Shared {
    log: Mutex<Log>,
    /// A bit for each system.
    awake: AtomicU32,
}

fn reader<F: Filter>(shared: &Arc<Shared>, bit: u32) -> System {
    let (name, shared, gate) = (std::any::type_name::<F>(), shared.clone(), shared.clone());
    let note = move |id, ()| shared.log.lock().unwrap().entry(name).or_default().push(id);
    let note = System::for_each::<Entity, F, ()>(format!("{bit}"), note);
    note.run_if(move || gate.awake.load(Relaxed) >> bit & 1 != 0)
}

struct Game {
    world: World,
    schedule: Schedule,
    shared: Arc<Shared>,
}

/// What the presentation knows of an entity: its `Plain` unless that is disabled, and that it has a `Cloned`.
#[derive(Default)]
struct Screen {
    values: BTreeMap<Entity, Option<u32>>,
    added: BTreeSet<Entity>,
}

impl Game {
    fn new(screen: &Arc<Mutex<Screen>>) -> Game {
        let (mut world, shared) = (world(), Arc::default());
        let follow =
            System::for_each::<&mut Plain, Changed<Exact>, ()>("follow", |mut it, ()| it.0 += 1);
        let simulation = [
            reader::<Added<Plain>>(&shared, 0),
            reader::<Changed<Plain>>(&shared, 1),
            reader::<RowsChanged>(&shared, 2),
            follow,
            reader::<Changed<Exact>>(&shared, 3),
            reader::<NewlyDisabled<Plain>>(&shared, 4),
            reader::<Or<(Added<Exact>, NewlyDisabled<Exact>)>>(&shared, 5),
            reader::<(Changed<Plain>, With<Exact>)>(&shared, 6),
        ];
        let [a, b, c] = [(); 3].map(|()| screen.clone());
        let presentation = [
            System::for_each::<(Entity, &Plain), Changed<Plain>, ()>(
                "show",
                move |(id, it), ()| {
                    a.lock().unwrap().values.insert(id, Some(it.0));
                },
            ),
            System::for_each::<Entity, NewlyDisabled<Plain>, ()>("hide", move |id, ()| {
                b.lock().unwrap().values.insert(id, None);
            }),
            System::for_each::<Entity, Added<Cloned>, ()>("add", move |id, ()| {
                c.lock().unwrap().added.insert(id);
            }),
        ];
        let builder = Schedule::builder().add_all(Phase::SIMULATION, simulation);
        let schedule =
            builder.add_all(Phase::PRESENTATION, presentation).build(&mut world).unwrap();
        Game { world, schedule, shared }
    }

    fn change(&mut self, rng: &mut Rng) {
        let (world, n) = (&mut self.world, rng.u32(..1000));
        let id = rng.choice(Vec::from_iter(world.query::<Entity>())).unwrap_or(Entity::DANGLING);
        match rng.u8(..14) {
            0 => _ = world.spawn_n(rng.usize(..70), |_| (Plain(n), Exact(n))),
            1 => _ = world.spawn_clone(id),
            2 | 3 => _ = world.despawn(id),
            4 => _ = world.insert(id, Plain(n)),
            5 => _ = world.insert(id, (Exact(n), Cloned(0))),
            6 => _ = world.remove::<Plain>(id),
            7 => _ = world.remove::<Exact>(id),
            8 => _ = world.get_mut::<Exact>(id).map(|mut it| it.0 = n),
            9 | 10 => _ = world.set_enabled::<Plain>(id, n % 4 == 0),
            11 => _ = world.set_enabled::<Exact>(id, n % 4 == 0),
            12 if n % 4 == 0 => world.shrink(),
            _ => {
                for (_, mut it) in
                    world.query::<(Entity, &mut Plain)>().iter().filter(|it| it.0 == id)
                {
                    it.0 = n;
                }
            }
        }
    }

    /// Changes come before the systems and after them, so that a snapshot has some that none has seen.
    fn play(&mut self, input: u64) -> Log {
        let mut rng = Rng::with_seed(input);
        (0..rng.u8(..4)).for_each(|_| self.change(&mut rng));
        self.shared.awake.store(rng.u32(..) & rng.u32(..), Relaxed);
        self.schedule.run(&mut self.world, Duration::ZERO);
        (0..rng.u8(..3)).for_each(|_| self.change(&mut rng));
        std::mem::take(&mut self.shared.log.lock().unwrap())
    }
}

#[test]
fn systems_that_sleep_at_random_are_given_the_same_entities_after_any_restores() {
    for seed in seeds(0..40) {
        let (mut rng, screen) = (Rng::with_seed(seed), Arc::<Mutex<Screen>>::default());
        let (mut straight, mut game) = (Game::new(&Arc::default()), Game::new(&screen));
        let logs = Vec::from_iter((0..60).map(|frame| straight.play(seed * 100 + frame)));
        let (mut frame, mut snapshots) = (0, vec![(0, game.world.snapshot().unwrap())]);
        while frame < logs.len() {
            assert_eq!(
                game.play(seed * 100 + frame as u64),
                logs[frame],
                "seed {seed}, frame {frame}"
            );
            frame += 1;
            if rng.bool() {
                snapshots.push((frame, game.world.snapshot().unwrap()));
            }
            while rng.u8(..4) == 0 {
                (0..rng.u8(..4)).for_each(|_| _ = game.play(rng.u64(..)));
                let (then, snapshot) =
                    &snapshots[rng.usize(snapshots.len().saturating_sub(3)..snapshots.len())];
                game.world.restore(snapshot).unwrap();
                frame = *then;
            }
        }
    }
}

#[test]
fn the_presentation_and_lookups_follow_what_a_restore_rewrites() {
    for seed in seeds(0..20) {
        let (mut rng, screen) = (Rng::with_seed(seed), Arc::<Mutex<Screen>>::default());
        let (mut game, mut snapshots) = (Game::new(&screen), Vec::new());
        for _ in 0..40 {
            snapshots.push(game.world.snapshot().unwrap());
            (0..6).for_each(|_| game.change(&mut rng));
            if rng.u8(..3) == 0 {
                game.world.restore(rng.choice(&snapshots).unwrap()).unwrap();
            }
            game.schedule.run(&mut game.world, Duration::ZERO);

            let (world, mut screen) = (&game.world, screen.lock().unwrap());
            screen.values.retain(|id, _| world.has::<Plain>(*id));
            screen.added.retain(|id| world.has::<Cloned>(*id));
            assert_eq!(screen.added.len(), world.query_ref::<&Cloned>().count(), "seed {seed}");
            let lookup = world.query_ref::<&Plain>().lookup();
            for (id, value, on) in world.query_ref::<(Entity, &Plain, &Enabled<Plain>)>() {
                assert_eq!(screen.values.get(&id), Some(&on.then_some(value.0)), "seed {seed}");
                assert_eq!(lookup.get(id).ok(), on.then_some(value));
            }
        }
    }
}

#[test]
fn a_for_loop_leaves_a_snapshot_only_the_chunk_that_it_wrote_to_rewrite() {
    let mut world = world();
    let ids = world.spawn_n(500, |_| Plain(0)).unwrap();
    let write = |world: &mut World| {
        world.query::<&mut Plain>().iter().skip(300).take(1).for_each(|mut it| it.0 += 1);
    };
    write(&mut world);
    let (before, snapshot) = (world.now(), world.snapshot().unwrap());
    write(&mut world);
    let chunks = world.tables().flat_map(|table| table.chunks());
    assert_eq!(chunks.filter(|chunk| chunk.changed::<Plain>(before)).count(), 1);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.get::<Plain>(ids[300]), Ok(&Plain(1)));
}

#[test]
fn what_a_load_brings_is_added_or_newly_disabled_once() {
    let mut source = world();
    let ids = source.spawn_n(3, |_| Plain(0)).unwrap();
    source.set_enabled::<Plain>(ids[1], false).unwrap();
    let (file, mut world) = (source.to_binary().unwrap(), world());
    let mut added = PreparedQuery::<(), Added<Plain>>::new(&world);
    let mut disabled = PreparedQuery::<(), NewlyDisabled<Plain>>::new(&world);
    for how in [Load::world, Load::scene, Load::scene, Load::world] {
        world.load(&file, how()).unwrap();
        for expected in [(2, 1), (0, 0)] {
            assert_eq!(
                (added.query_ref(&world).count(), disabled.query_ref(&world).count()),
                expected
            );
        }
    }
}
