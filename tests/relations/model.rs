//! Random histories, made directly, through commands, and on the naive graph.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::mem::discriminant;

use fastrand::Rng;
use harrow_ecs::Error;
use harrow_ecs::command::all;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::WithoutSource;
use harrow_ecs::testing::check_invariants;

use crate::common::{Tag, effort, levels, seeds};
use crate::kinds::{Calls, KINDS};
use crate::naive::Naive;
use crate::operations::{Operation, Outcome};
use crate::{filters, reads};

fn steps() -> usize {
    effort(4800).min(1200)
}

struct History {
    seed: u64,
    rng: Rng,
    world: World,
    naive: Naive,
}

fn new_world(seed: u64) -> World {
    let levels = levels();
    let level = levels[seed as usize % levels.len()].level();
    World::with_config(Config::new().level(level).threads(1)).unwrap()
}

impl History {
    fn new(seed: u64) -> History {
        History { seed, rng: Rng::with_seed(seed), world: new_world(seed), naive: Naive::default() }
    }

    /// Makes one operation, after which every list is the naive graph's. That has no edge to a dead
    /// entity, and changes nothing at an error.
    fn step(&mut self) -> (Operation, Result<Outcome, Error>) {
        let operation = Operation::random(&mut self.rng, &self.naive);
        let tagged: Vec<_> =
            self.world.query_ref::<Entity>().filter::<With<Tag>>().iter().collect();
        let outcome = operation.make(&mut self.world);
        let made = if let Ok(Outcome::Made(made)) = &outcome { &made[..] } else { &[] };
        let expected = operation.follow(&mut self.naive, &self.world, made, &tagged);
        assert_eq!(outcome, expected, "{operation:?}");
        check_invariants(&self.world);
        reads::compare_lists(&self.world, &self.naive);
        (operation, outcome)
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("the seed was {}", self.seed);
        }
    }
}

fn listen(world: &mut World) -> Calls {
    let calls = Calls::default();
    KINDS.iter().enumerate().for_each(|(index, kind)| (kind.observe)(world, index, &calls));
    calls
}

#[test]
fn every_read_agrees_with_a_naive_graph_after_each_operation() {
    let (mut errors, mut big_clones, mut big_cascades) = (HashSet::new(), 0, 0);
    for seed in seeds(0..10) {
        let mut history = History::new(seed);
        for step in 0..steps() {
            let before = history.world.len();
            match (history.step(), history.world.len().abs_diff(before)) {
                ((_, Err(error)), _) => _ = errors.insert(discriminant(&error)),
                ((Operation::Clone(_, 1), _), 4..) => big_clones += 1,
                ((Operation::Despawn(_), _), 4..) => big_cascades += 1,
                _ => {}
            }
            reads::compare_walks(&mut history.world, &history.naive, &mut history.rng);
            if step % 4 == 0 {
                filters::compare(&history.world);
            }
        }
    }
    assert_eq!(errors.len(), 6, "the histories should meet each error of a relation");
    assert!(
        steps() < 1200 || big_clones.min(big_cascades) >= effort(20),
        "only {big_clones} and {big_cascades} were big"
    );
}

#[test]
fn an_observer_that_mirrors_adds_and_removes_has_the_same_edges() {
    let edge = |kind: usize, a: Entity, b: Entity| match KINDS[kind].is_symmetric() {
        true => (kind, a.min(b), a.max(b)),
        false => (kind, a, b),
    };
    for seed in seeds(100..108) {
        let mut history = History::new(seed);
        let (calls, mut mirror) = (listen(&mut history.world), BTreeSet::new());
        for _ in 0..steps() {
            let (operation, outcome) = history.step();
            let calls = std::mem::take(&mut *calls.lock().unwrap());
            assert!(
                outcome.is_ok() || calls.is_empty(),
                "{operation:?} failed, but gave {calls:?}"
            );
            for &(kind, on, source, target) in &calls {
                let (edge, heard) =
                    (edge(kind, source, target), |on| calls.contains(&(kind, on, source, target)));
                let loses_an_end = history.naive.alive(&[source, target]).is_err();
                let is_right = match on {
                    On::Add => mirror.insert(edge) && heard(On::Set),
                    On::Remove => mirror.remove(&edge) && heard(On::Despawn) == loses_an_end,
                    On::Despawn => mirror.contains(&edge) && loses_an_end,
                    _ => mirror.contains(&edge),
                };
                assert!(is_right, "{on:?} of {edge:?} in {operation:?}");
            }
            let mut edges = BTreeSet::new();
            for (source, node) in &history.naive.nodes {
                for (kind, targets) in node.targets.iter().enumerate() {
                    edges.extend(targets.iter().map(|target| edge(kind, *source, *target)));
                }
            }
            assert_eq!(mirror, edges, "{operation:?}");
        }
    }
}

#[test]
fn commands_with_placeholders_give_the_same_world_errors_and_observer_calls() {
    let rows = |world: &World| {
        let query = world.query_ref::<(Entity, Option<&u32>, Option<&Tag>)>();
        Vec::from_iter(query.iter().map(|(id, value, tag)| (id, value.copied(), tag.is_some())))
    };
    for seed in seeds(200..208) {
        let (mut history, mut twin) = (History::new(seed), new_world(seed));
        let calls = (seed % 2 == 0).then(|| [&mut history.world, &mut twin].map(listen));
        for _ in 0..steps() / 8 {
            let mut buffer = CommandBuffer::new();
            let mut commands = buffer.record().unwrap();
            let (mut placeholders, mut errors, mut direct) = (BTreeMap::new(), Vec::new(), None);
            for _ in 0..history.rng.usize(1..30) {
                let (operation, outcome) = history.step();
                if !operation.has_command() {
                    direct = Some((operation, outcome));
                    break;
                }
                let placeholder =
                    operation.record(&mut commands, |id| *placeholders.get(&id).unwrap_or(&id));
                match outcome {
                    Ok(Outcome::Made(made)) => {
                        _ = placeholders.insert(made[0], placeholder.unwrap())
                    }
                    Ok(_) => {}
                    Err(error) => errors.push(error),
                }
            }
            let playback = buffer.play(&mut twin).unwrap();
            assert_eq!(
                Vec::from_iter(playback.skipped().iter().map(|skipped| skipped.error.clone())),
                errors
            );
            for (real, placeholder) in placeholders {
                assert_eq!(playback.resolve(placeholder), Some(real));
            }
            if let Some((operation, outcome)) = direct {
                assert_eq!(operation.make(&mut twin), outcome);
            }
            check_invariants(&twin);
            reads::compare_lists(&twin, &history.naive);
            assert_eq!(rows(&twin), rows(&history.world));
            if let Some(calls) = &calls {
                let [direct, played] =
                    calls.each_ref().map(|calls| std::mem::take(&mut *calls.lock().unwrap()));
                assert_eq!(played, direct);
            }
        }
    }
}

#[test]
fn a_command_on_all_that_pass_a_filter_leaves_out_the_target_and_changes_nothing_at_a_cycle() {
    let mut world = World::new();
    let [a, b, c, d] = [0_u8; 4].map(|number| world.spawn(number));
    let mut buffer = CommandBuffer::new();
    buffer.record().unwrap().set_parent(all::<With<u8>>(), b);
    assert!(buffer.play(&mut world).unwrap().skipped().is_empty());
    assert_eq!(Vec::from_iter(world.hierarchy().children(b)), [a, c, d]);

    buffer.clear();
    buffer.record().unwrap().set_parent(all::<With<u8>>(), d);
    let skipped = &buffer.play(&mut world).unwrap().skipped()[0];
    assert!(
        matches!(skipped.error, Error::Cycle { child, parent, .. } if (child, parent) == (b, d))
    );
    assert_eq!(Vec::from_iter(world.hierarchy().descendants(b)), [(a, 1), (c, 1), (d, 1)]);

    world.set_parent(a, d).unwrap();
    buffer.clear();
    buffer.record().unwrap().clear_parent(all::<WithoutSource<ChildOf>>());
    buffer.play(&mut world).unwrap();
    assert_eq!(Vec::from_iter(world.hierarchy().descendants(b)), [(d, 1)]);
}
