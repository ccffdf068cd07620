//! Playing a random buffer equals making its changes directly, one by one, on a twin world.
//!
//! The twin uses no buffer at all: its observers queue what they want, and the test applies that.

use std::sync::{Arc, Mutex};

use fastrand::Rng;
use harrow_ecs::command::{Replay, Subject, all};
use harrow_ecs::prelude::*;
use harrow_ecs::query::{Filter, RuntimeFilter};
use harrow_ecs::testing::check_invariants;
use harrow_ecs::{Bundle, ComponentId, Cursor, Error};

use crate::common::{Mixed, Tag, seeds};

#[derive(Component, Clone, Debug)]
#[harrow(row_versions)]
struct Link(Entity);

#[derive(Component, Clone, Debug, Default, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u32);

/// Those of `u32`, `Tag`, `Team`, `Link`, `Mixed`, `String` and a runtime component.
type Ids = [ComponentId; 7];

const COMMANDS: [&str; 13] = [
    "spawn",
    "spawn_default",
    "spawn_clone",
    "despawn",
    "insert",
    "set",
    "remove",
    "set_enabled",
    "insert_default",
    "insert_bytes",
    "set_bytes",
    "remove_by_id",
    "set_enabled_by_id",
];

#[derive(Clone, Copy, Debug)]
enum Who {
    Real(Entity),
    /// Counts the spawns of the same list.
    Spawned(usize),
}

impl Who {
    fn among(self, spawned: &[Entity]) -> Entity {
        match self {
            Who::Real(entity) => entity,
            Who::Spawned(index) => spawned[index],
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Step {
    command: &'static str,
    who: Who,
    /// A filter in place of `who`, and whether it is given at run time.
    filter: Option<(u8, bool)>,
    link: Who,
    component: usize,
    number: u32,
}

impl Step {
    fn spawns(&self) -> bool {
        self.command.starts_with("spawn")
    }

    fn enables(&self) -> bool {
        self.number.is_multiple_of(3)
    }

    fn bytes(&self) -> Vec<u8> {
        self.number.to_ne_bytes()[usize::from(self.number.is_multiple_of(11))..].to_vec()
    }

    fn defaults(&self, ids: &Ids) -> [ComponentId; 2] {
        [ids[self.component], ids[self.number as usize % 7]]
    }
}

fn random_steps(rng: &mut Rng, count: usize, known: &[Entity]) -> Vec<Step> {
    let mut spawns = 0;
    let step = |_| {
        let [who, link] = [(); 2].map(|()| match spawns > 0 && rng.u8(..3) == 0 {
            true => Who::Spawned(rng.usize(..spawns)),
            false => Who::Real(*rng.choice(known).unwrap_or(&Entity::DANGLING)),
        });
        let command =
            rng.choice(COMMANDS.into_iter().chain(["spawn", "insert"]).collect::<Vec<_>>());
        let command = command.unwrap();
        let filter = (rng.u8(..6) == 0).then(|| (rng.u8(..4), rng.bool()));
        let (component, number) = (rng.usize(..7), rng.u32(..1000));
        let step = Step { command, who, filter, link, component, number };
        spawns += usize::from(step.spawns());
        step
    };
    (0..count).map(step).collect()
}

macro_rules! with_bundle {
    ($step:expr, $spawned:expr, |$bundle:ident| $body:expr) => {{
        let (n, link) = ($step.number, Link($step.link.among($spawned)));
        with_bundle!(@ $step.component, $bundle, $body;
            0 => n, 1 => (Mixed::new(n), Tag), 2 => Team(n % 3), 3 => link,
            4 | 5 => (n, n.to_string(), link), _ => (Tag, Tag))
    }};
    (@ $which:expr, $bundle:ident, $body:expr; $($case:pat => $value:expr),*) => {
        match $which { $($case => { let $bundle = $value; $body })* }
    };
}

type First = With<Tag>;
type Second = (With<u32>, Without<Team>);
type Third = Or<(Disabled<u32>, Disabled<Tag>)>;
type Fourth = (Changed<Link>, Without<Tag>);

fn runtime_filter(which: u8, &[number, tag, team, link, ..]: &Ids) -> RuntimeFilter {
    use RuntimeFilter::{All, Changed, Disabled, Or, With, Without};
    match which {
        0 => With(tag),
        1 => All(vec![With(number), Without(team)]),
        2 => Or(vec![Disabled(number), Disabled(tag)]),
        _ => All(vec![Changed(link), Without(tag)]),
    }
}

/// Returns the placeholders.
fn record(commands: &mut Commands, steps: &[Step], ids: &Ids) -> Vec<Entity> {
    let mut spawned = Vec::new();
    for step in steps {
        let who = step.who.among(&spawned);
        match (step.command, step.filter) {
            ("spawn", _) => spawned.push(with_bundle!(step, &spawned, |b| commands.spawn(b))),
            ("spawn_default", _) => spawned.push(commands.spawn_default(&step.defaults(ids))),
            ("spawn_clone", _) => spawned.push(commands.spawn_clone(who)),
            (_, None) => record_on(commands, who, step, &spawned, ids),
            (_, Some((which, true))) => {
                record_on(commands, runtime_filter(which, ids), step, &spawned, ids);
            }
            (_, Some((0, _))) => record_on(commands, all::<First>(), step, &spawned, ids),
            (_, Some((1, _))) => record_on(commands, all::<Second>(), step, &spawned, ids),
            (_, Some((2, _))) => record_on(commands, all::<Third>(), step, &spawned, ids),
            (_, Some(_)) => record_on(commands, all::<Fourth>(), step, &spawned, ids),
        }
    }
    spawned
}

fn record_on(
    commands: &mut Commands,
    to: impl Subject,
    step: &Step,
    spawned: &[Entity],
    ids: &Ids,
) {
    fn remove<B: Bundle>(commands: &mut Commands, to: impl Subject, _: B) {
        commands.remove::<B>(to);
    }
    let id = ids[step.component];
    match step.command {
        "despawn" => commands.despawn(to),
        "insert" => with_bundle!(step, spawned, |bundle| commands.insert(to, bundle)),
        "set" => with_bundle!(step, spawned, |bundle| commands.set(to, bundle)),
        "remove" => with_bundle!(step, spawned, |bundle| remove(commands, to, bundle)),
        "set_enabled" => commands.set_enabled::<u32>(to, step.enables()),
        "insert_default" => commands.insert_default(to, id),
        "insert_bytes" => commands.insert_bytes(to, id, &step.bytes()),
        "set_bytes" => commands.set_bytes(to, id, &step.bytes()),
        "remove_by_id" => commands.remove_by_id(to, id),
        _ => commands.set_enabled_by_id(to, id, step.enables()),
    }
}

#[derive(Default)]
struct Heard {
    calls: Vec<(usize, Entity, String)>,
    /// How many more calls may record, which keeps chains short of the greatest depth.
    budget: usize,
    /// What the twin's observers want, and which wants it.
    queue: Vec<(usize, Vec<Step>)>,
}

struct Side {
    world: World,
    ids: Ids,
    heard: Arc<Mutex<Heard>>,
    skipped: Vec<(String, usize, &'static str, Error)>,
}

fn describe(world: &World, entity: Entity, ids: &Ids) -> String {
    let values = (
        world.get::<u32>(entity).ok(),
        world.get::<Team>(entity).ok(),
        world.get::<Link>(entity).ok().map(|link| link.0),
        world.get::<Mixed>(entity).ok().map(|mixed| *mixed),
        world.get::<String>(entity).ok(),
        world.get_bytes(entity, ids[6]).ok(),
    );
    format!("{entity} {values:?} {:?}", ids.map(|id| world.is_enabled_by_id(entity, id).ok()))
}

impl Side {
    fn new(observers: usize, seed: u64, is_twin: bool) -> Side {
        let mut world = World::with_config(Config::new().chunk_bytes(1024)).unwrap();
        let ids = [
            world.register::<u32>(),
            world.register::<Tag>(),
            world.register::<Team>(),
            world.register::<Link>(),
            world.register::<Mixed>(),
            world.register::<String>(),
            world.register_runtime("mana", 4, 4).unwrap(),
        ];
        let (heard, mut rng) = (Arc::new(Mutex::new(Heard::default())), Rng::with_seed(seed));
        for number in 0..observers {
            let on = [On::Add, On::Set, On::Remove, On::Despawn][number % 4];
            let (id, heard, mut rng) = (ids[rng.usize(..7)], heard.clone(), rng.fork());
            let observer = move |world: &World, entity, mut commands: Commands| {
                let mut heard = heard.lock().unwrap();
                heard.calls.push((number, entity, describe(world, entity, &ids)));
                if heard.budget > 0 && rng.u8(..3) == 0 {
                    heard.budget -= 1;
                    let steps = random_steps(&mut rng, 3, &[entity]);
                    match is_twin {
                        true => heard.queue.push((number, steps)),
                        false => drop(record(&mut commands, &steps, &ids)),
                    }
                }
            };
            world.observe_by_id(id, on, number.to_string(), observer).unwrap();
        }
        Side { world, ids, heard, skipped: Vec::new() }
    }

    fn rows(&self) -> Vec<Vec<String>> {
        let rows = |table: &harrow_ecs::storage::Table| {
            let entities = table.chunks().flat_map(|chunk| chunk.entities());
            entities.map(|entity| describe(&self.world, *entity, &self.ids)).collect()
        };
        self.world.tables().map(rows).collect()
    }

    /// Returns the new ids, with a dead one for each spawn that failed.
    fn apply(&mut self, steps: &[Step], source: &str, first: usize) -> Vec<Entity> {
        let mut spawned = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let who = step.who.among(&spawned);
            let outcome = match step.filter {
                _ if step.spawns() => {
                    let made = self.spawn(step, who, &spawned);
                    spawned.push(made.clone().unwrap_or(Entity::DANGLING));
                    made.map(drop)
                }
                None => self.change(step, who, &spawned),
                Some((0, _)) => self.change_all::<First>(step, &spawned),
                Some((1, _)) => self.change_all::<Second>(step, &spawned),
                Some((2, _)) => self.change_all::<Third>(step, &spawned),
                Some(_) => self.change_all::<Fourth>(step, &spawned),
            };
            if let Err(error) = outcome {
                self.skipped.push((source.to_owned(), first + index, step.command, error));
            }
            self.settle();
        }
        spawned
    }

    fn settle(&mut self) {
        let queue = std::mem::take(&mut self.heard.lock().unwrap().queue);
        let numbers = std::collections::BTreeSet::from_iter(queue.iter().map(|entry| entry.0));
        let source = Vec::from_iter(numbers.iter().map(usize::to_string)).join("`, `");
        let mut first = 0;
        for (_, steps) in queue {
            self.apply(&steps, &source, first);
            first += steps.len();
        }
    }

    fn spawn(&mut self, step: &Step, who: Entity, spawned: &[Entity]) -> Result<Entity, Error> {
        match step.command {
            "spawn" => with_bundle!(step, spawned, |bundle| Ok(self.world.try_spawn(bundle)?)),
            "spawn_default" => Ok(self.world.spawn_defaults(&step.defaults(&self.ids), 1)?[0]),
            _ => self.world.spawn_clone(who),
        }
    }

    fn change(&mut self, step: &Step, who: Entity, spawned: &[Entity]) -> Result<(), Error> {
        fn remove<B: Bundle>(world: &mut World, who: Entity, _: B) -> Result<(), Error> {
            world.remove::<B>(who).map(drop)
        }
        let (world, id) = (&mut self.world, self.ids[step.component]);
        match step.command {
            "despawn" => world.despawn(who),
            "insert" => with_bundle!(step, spawned, |bundle| Ok(world.insert(who, bundle)?)),
            "set" => with_bundle!(step, spawned, |bundle| Ok(world.set(who, bundle)?)),
            "remove" => with_bundle!(step, spawned, |bundle| remove(world, who, bundle)),
            "set_enabled" => world.set_enabled::<u32>(who, step.enables()),
            "insert_default" => world.insert_default(who, id),
            "insert_bytes" => world.insert_bytes(who, id, &step.bytes()),
            "set_bytes" => world.set_bytes(who, id, &step.bytes()),
            "remove_by_id" => world.remove_by_id(who, id),
            _ => world.set_enabled_by_id(who, id, step.enables()),
        }
    }

    fn change_all<F: Filter>(&mut self, step: &Step, spawned: &[Entity]) -> Result<(), Error> {
        fn remove<F: Filter, B: Bundle>(world: &mut World, _: B) -> Result<usize, Error> {
            world.query::<()>().filter::<F>().since(&mut Cursor::new()).remove::<B>()
        }
        let mut cursor = Cursor::new();
        let query = self.world.query::<Entity>().filter::<F>().since(&mut cursor);
        match step.command {
            "despawn" => _ = query.despawn(),
            "insert" => _ = with_bundle!(step, spawned, |bundle| query.insert(bundle)?),
            "remove" => _ = with_bundle!(step, spawned, |b| remove::<F, _>(&mut self.world, b)?),
            _ => {
                for entity in Vec::from_iter(query) {
                    match self.change(step, entity, spawned) {
                        Err(Error::MissingComponent { .. } | Error::NoSuchEntity(_)) => {}
                        outcome => outcome?,
                    }
                    self.settle();
                }
            }
        }
        Ok(())
    }
}

fn compare(seed: u64, observers: usize) {
    let [mut real, mut twin] = [false, true].map(|is_twin| Side::new(observers, seed, is_twin));
    let policy = [Replay::Once, Replay::Many][seed as usize % 2];
    let (mut rng, mut buffer) = (Rng::with_seed(seed), CommandBuffer::with_replay(policy));
    for round in 0..12 {
        let mut known = Vec::from_iter(twin.world.query_ref::<Entity>());
        for side in [&mut real, &mut twin] {
            side.heard.lock().unwrap().budget = 0;
            side.world
                .spawn_n(round, |i| (i as u32, Mixed::new(7), Link(Entity::DANGLING)))
                .unwrap();
            known.iter().take(2).for_each(|entity| side.world.despawn(*entity).unwrap());
        }
        known.extend(twin.world.query_ref::<Entity>().iter().last());
        let steps = random_steps(&mut rng, 50, &known);
        buffer.clear();
        let placeholders = record(&mut buffer.record().unwrap(), &steps, &real.ids);
        assert_eq!(buffer.len(), steps.len());

        for _ in 0..1 + usize::from(policy == Replay::Many) {
            let at = format!("seed {seed}, round {round}");
            [&real, &twin].iter().for_each(|side| side.heard.lock().unwrap().budget = 20);
            let playback = buffer.play(&mut real.world).unwrap();
            let resolve = |id: &Entity| playback.resolve(*id).unwrap_or(Entity::DANGLING);
            let made = Vec::from_iter(placeholders.iter().map(resolve));
            assert_eq!(made, twin.apply(&steps, "", 0), "{at}");

            let skipped = playback.skipped().iter().cloned();
            let skipped = skipped.map(|one| (one.source.into(), one.index, one.command, one.error));
            assert_eq!(Vec::from_iter(skipped), std::mem::take(&mut twin.skipped), "{at}");
            let calls = |side: &Side| std::mem::take(&mut side.heard.lock().unwrap().calls);
            assert_eq!(calls(&real), calls(&twin), "{at}");
            assert_eq!(real.rows(), twin.rows(), "{at}");
            assert_eq!(real.world.take_skipped(), [], "{at}");
            check_invariants(&real.world);
        }
    }
}

#[test]
fn a_random_buffer_equals_its_changes_made_directly() {
    (0..16).for_each(|seed| compare(seed, 0));
}

#[test]
fn a_random_buffer_makes_the_observer_calls_and_their_changes_as_direct_changes_would() {
    seeds(100..124).for_each(|seed| compare(seed, 12));
}
