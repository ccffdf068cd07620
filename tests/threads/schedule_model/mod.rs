//! A random schedule gives what its systems give when they are run by hand, one by one.

mod pool;

use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::kernels::Sum;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::SyncPoint;
use harrow_ecs::testing::check_invariants;
use pool::{A, B, C, CONDITIONS, Own, POOL, Total};

use crate::common::Tag;

const STEP: Duration = Duration::from_millis(10);
/// The ticks of each frame.
const FRAMES: [u32; 5] = [1, 2, 0, 1, 1];
/// Each with its fixed sync points and one of the user's.
const PHASES: [(Phase, &str, &str, Option<&str>); 3] = [
    (Phase::INITIALIZATION, "BeginInitialization", "early", Some("EndInitialization")),
    (Phase::SIMULATION, "BeginSimulation", "middle", Some("EndSimulation")),
    (Phase::PRESENTATION, "BeginPresentation", "late", None),
];

#[derive(Clone, Debug)]
enum Part {
    Sync(&'static str),
    System { name: String, kind: usize, condition: Option<usize>, play_at: Option<&'static str> },
}

impl Part {
    fn name(&self) -> String {
        match self {
            Part::Sync(name) => (*name).to_owned(),
            Part::System { name, .. } => name.clone(),
        }
    }
}

/// The parts of one phase as they are declared, and pairs of them that must keep their order.
#[derive(Debug)]
struct Recipe {
    parts: Vec<Part>,
    orderings: Vec<(usize, usize)>,
}

fn recipe(rng: &mut Rng, own_point: &'static str) -> Recipe {
    let points = ["BeginInitialization", "middle", "EndSimulation", "BeginPresentation", "late"];
    let mut parts: Vec<_> = (0..rng.usize(2..12))
        .map(|index| Part::System {
            name: format!("{own_point} {index}"),
            kind: rng.usize(..POOL.len()),
            condition: (rng.u8(..5) == 0).then(|| rng.usize(..CONDITIONS.len())),
            play_at: rng.choice(points).filter(|_| rng.u8(..4) == 0),
        })
        .collect();
    parts.insert(rng.usize(..=parts.len()), Part::Sync(own_point));
    // Orderings that all agree with one shuffle have no cycle.
    let mut ranked: Vec<_> = (0..parts.len()).collect();
    rng.shuffle(&mut ranked);
    let orderings = (0..rng.usize(..4))
        .map(|_| rng.usize(1..ranked.len()))
        .collect::<Vec<_>>()
        .into_iter()
        .map(|later| (ranked[rng.usize(..later)], ranked[later]))
        .collect();
    Recipe { parts, orderings }
}

fn populate(seed: u64, config: Config) -> World {
    let mut world = World::with_config(config.seed(seed).chunk_bytes(1024)).unwrap();
    let mut rng = Rng::with_seed(seed);
    let mut n = || rng.u32(..);
    // Otherwise the order of declaration would give the twins different component ids.
    world.spawn((A(0), B(0), C(0), Tag, 0.5_f32));
    world.spawn_n(90, |_| (A(n()), B(n()))).unwrap();
    let ids = world.spawn_n(150, |_| (A(n()), B(n()), C(n()), Tag, 0.1_f32)).unwrap();
    world.spawn_n(70, |_| (B(n()), C(n()))).unwrap();
    let far = world.spawn_n(80, |_| (A(n()), C(n()), 3.3_f32)).unwrap();
    ids.iter().step_by(3).for_each(|entity| world.set_enabled::<Tag>(*entity, false).unwrap());
    world.insert_resource(far[40]);
    world.insert_resource(Total(n()));
    world.insert_resource(Sum::<f32>::new());
    world
}

/// An entity, its values and its enable bits.
type Row = (Entity, [Option<u32>; 4], [Option<bool>; 3]);

/// All that a frame leaves behind, with the rows in their order.
#[derive(Debug, PartialEq)]
struct Outcome {
    skipped: Vec<(String, usize, &'static str)>,
    resources: [u32; 2],
    rows: Vec<Row>,
}

fn outcome(world: &World, skipped: Vec<(String, usize, &'static str)>) -> Outcome {
    let row = |entity| {
        let values = [
            world.get::<A>(entity).ok().map(|a| a.0),
            world.get::<B>(entity).ok().map(|b| b.0),
            world.get::<C>(entity).ok().map(|c| c.0),
            world.get::<f32>(entity).ok().map(|weight| weight.to_bits()),
        ];
        let bits = [World::is_enabled::<B>, World::is_enabled::<C>, World::is_enabled::<Tag>];
        (entity, values, bits.map(|is_enabled| is_enabled(world, entity).ok()))
    };
    let sum = world.resource::<Sum<f32>>().unwrap().value();
    Outcome {
        skipped,
        resources: [world.resource::<Total>().unwrap().0, sum.to_bits()],
        rows: world.query_ref::<Entity>().iter().map(row).collect(),
    }
}

/// Puts a part in the order, after bringing forward those that must come before it.
fn place(recipe: &Recipe, index: usize, order: &mut Vec<usize>) {
    if !order.contains(&index) {
        (0..recipe.parts.len())
            .filter(|earlier| recipe.orderings.contains(&(*earlier, index)))
            .for_each(|earlier| place(recipe, earlier, order));
        order.push(index);
    }
}

fn stream_number(name: &str) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    name.bytes().fold(0xcbf2_9ce4_8422_2325, step)
}

fn by_hand(seed: u64, recipes: &[Recipe]) -> Vec<Outcome> {
    let mut parts = Vec::new();
    for (recipe, (phase, begin, _, end)) in recipes.iter().zip(PHASES) {
        let mut order = Vec::new();
        (0..recipe.parts.len()).for_each(|index| place(recipe, index, &mut order));
        parts.push((phase, Part::Sync(begin)));
        parts.extend(order.iter().map(|index| (phase, recipe.parts[*index].clone())));
        parts.extend(end.map(|end| (phase, Part::Sync(end))));
    }
    let point_of = |index: usize| match parts[index].1 {
        Part::System { play_at: Some(point), .. } => Some(point),
        _ => parts.iter().cycle().skip(index).find_map(|(_, part)| match part {
            Part::Sync(point) => Some(*point),
            Part::System { .. } => None,
        }),
    };

    let mut world = populate(seed, Config::new().threads(1));
    let mut owns: Vec<_> = parts.iter().map(|_| Own::new(&mut world)).collect();
    let (mut tick, mut outcomes) = (0, Vec::new());
    for (frame, ticks) in (1..).zip(FRAMES) {
        let mut passes = vec![(Phase::INITIALIZATION, frame)];
        passes.extend((1..=u64::from(ticks)).map(|nth| (Phase::SIMULATION, tick + nth)));
        passes.push((Phase::PRESENTATION, frame));
        tick += u64::from(ticks);
        let mut skipped = Vec::new();
        for (phase, count) in passes {
            for index in (0..parts.len()).filter(|index| parts[*index].0 == phase) {
                match &parts[index].1 {
                    Part::System { name, kind, condition, .. } => {
                        if condition.is_none_or(|which| CONDITIONS[which].1(&world)) {
                            owns[index].random = Stream::new(seed, count, stream_number(name));
                            POOL[*kind].1(&mut world, &mut owns[index]);
                        }
                    }
                    Part::Sync(point) => {
                        for due in (0..parts.len()).filter(|due| point_of(*due) == Some(point)) {
                            let playback = owns[due].buffer.play(&mut world).unwrap();
                            let all = playback.skipped().iter();
                            skipped.extend(
                                all.map(|one| (parts[due].1.name(), one.index, one.command)),
                            );
                            owns[due].buffer.clear();
                        }
                    }
                }
            }
        }
        outcomes.push(outcome(&world, skipped));
    }
    outcomes
}

fn schedule(world: &mut World, recipes: &[Recipe], fusion: bool) -> Schedule {
    let mut builder = Schedule::builder().fixed_step(STEP, 4).fusion(fusion);
    for (Recipe { parts, orderings }, (phase, ..)) in recipes.iter().zip(PHASES) {
        for (index, part) in parts.iter().enumerate() {
            let Part::System { name, kind, condition, play_at } = part.clone() else {
                let Part::Sync(point) = part else { unreachable!() };
                builder = builder.add_sync_point(phase, SyncPoint::new(point));
                continue;
            };
            let mut system = POOL[kind].0(name);
            if let Some(which) = condition {
                system = CONDITIONS[which].0(system);
            }
            if let Some(point) = play_at {
                system = system.play_at(SyncPoint::new(point));
            }
            for &(earlier, later) in orderings {
                let is_said_by_earlier = match (&parts[earlier], &parts[later]) {
                    (Part::Sync(_), _) => false,
                    (_, Part::Sync(_)) => true,
                    _ => earlier.is_multiple_of(2),
                };
                if is_said_by_earlier && earlier == index {
                    system = system.before(parts[later].name());
                } else if !is_said_by_earlier && later == index {
                    system = system.after(parts[earlier].name());
                }
            }
            builder = builder.add(phase, system);
        }
    }
    builder.build(world).unwrap()
}

/// How many fused groups a plan has, and how many units share a wave with an earlier one.
fn shape(plan: &str) -> [usize; 2] {
    let (mut fused, mut beside, mut waves) = (0, 0, Vec::new());
    for line in plan.lines().filter(|line| !line.starts_with("    ")) {
        match line.strip_prefix("  wave ").and_then(|rest| rest.split_once(':')) {
            Some((wave, names)) => {
                fused += usize::from(names.contains(" + "));
                beside += usize::from(waves.contains(&wave));
                waves.push(wave);
            }
            None => waves.clear(),
        }
    }
    [fused, beside]
}

#[test]
fn a_schedule_equals_its_systems_run_one_by_one_whatever_the_threads_and_fusion() {
    let count = crate::common::effort(48);
    let (mut fused, mut beside, mut skipped) = (0, 0, 0);
    for seed in 0..count as u64 {
        let mut rng = Rng::with_seed(seed);
        let recipes = PHASES.map(|(_, _, own_point, _)| recipe(&mut rng, own_point));
        let expected = by_hand(seed, &recipes);
        skipped += expected.iter().map(|frame| frame.skipped.len()).sum::<usize>();
        for (threads, fusion) in [1, 2, 8].into_iter().flat_map(|n| [(n, true), (n, false)]) {
            let mut world = populate(seed, Config::new().threads(threads).parallel_rows(1));
            let mut schedule = schedule(&mut world, &recipes, fusion);
            let plan = schedule.explain();
            let [groups, pairs] = shape(&plan);
            assert!(fusion || groups == 0, "{plan}");
            if threads == 8 && fusion {
                (fused, beside) = (fused + groups, beside + pairs);
            }
            for (frame, (ticks, expected)) in FRAMES.iter().zip(&expected).enumerate() {
                let skipped = schedule.run(&mut world, STEP * *ticks).iter();
                let skipped = skipped.map(|one| (one.source.to_string(), one.index, one.command));
                assert!(
                    outcome(&world, skipped.collect()) == *expected,
                    "seed {seed}, frame {frame}, {threads} threads\n{plan}\n{recipes:?}"
                );
            }
            check_invariants(&world);
        }
    }
    assert!(fused > count && beside > count && skipped > count, "{fused}, {beside}, {skipped}");
}
