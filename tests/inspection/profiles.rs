//! A profile's counts, and the advice that follows from them. No test here depends on how long anything takes.

use std::time::Duration;

use harrow_ecs::kernels::{Cpu, Level};
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::Profile;

#[derive(Component, Lanes, Clone, Copy)]
struct Heat(f32);

#[kernel]
fn warm(heat: &mut Heat) {
    heat.0 += 1.0;
}

#[kernel]
fn cool(heat: &mut Heat) {
    heat.0 *= 0.5;
}

fn stir(heat: &mut Heat) {
    heat.0 = -heat.0;
}

fn profile_of(world: &mut World, builder: ScheduleBuilder) -> Profile {
    let mut schedule = builder.build(world).unwrap();
    schedule.keep_profile(3);
    (0..5).for_each(|_| _ = schedule.run(world, Duration::ZERO));
    schedule.profile(world)
}

#[test]
fn each_entity_is_counted_once_on_any_number_of_threads() {
    for threads in [1, 3] {
        let mut world = World::with_config(Config::new().threads(threads)).unwrap();
        world.spawn_n(60_000, |_| Heat(0.0)).unwrap();
        world.spawn_n(40_000, |_| Disabled(Heat(0.0))).unwrap();
        let chunks = world.tables().map(|table| table.chunks().count()).sum::<usize>() as f64;
        let look = System::new("look", |all: Query<&Heat>| assert_eq!(all.iter().count(), 60_000));
        let profile = profile_of(
            &mut world,
            Schedule::builder().add(Phase::SIMULATION, (warm, cool, look, stir)),
        );
        let level = Some(world.cpu().level());
        for (system, (name, level)) in profile.systems.iter().zip([
            ("warm", level),
            ("cool", level),
            ("look", None),
            ("stir", None),
        ]) {
            assert_eq!((&*system.name, system.level), (name, level));
            assert_eq!((system.entities, system.skipped_entities), (60_000.0, 40_000.0), "{name}");
            assert!(
                system.skipped_chunks > 0.0 && system.chunks + system.skipped_chunks == chunks,
                "{name}"
            );
        }
        assert_eq!(profile.systems[0].fused_with, ["cool"]);
        assert!(profile.systems[2].why_not_fused.as_ref().unwrap().contains("plain function"));
        assert_eq!(profile.frames.len(), 3);
        for frame in &profile.frames {
            assert!((0..4).all(|system| frame.spans.iter().any(|span| span.system == system)));
            assert!(
                frame
                    .spans
                    .iter()
                    .all(|span| span.thread <= threads && span.start + span.length <= frame.length)
            );
        }
    }
}

#[test]
fn the_text_and_the_trace_have_the_systems_as_they_are_named() {
    let (mut world, name) = (World::new(), "a \"name\" \\ <b>");
    let profile = profile_of(
        &mut world,
        Schedule::builder().add(Phase::SIMULATION, System::new(name, || {})),
    );
    assert!(profile.to_string().starts_with("3 frames") && profile.to_string().contains(name));
    let trace: serde_json::Value = serde_json::from_str(&profile.to_trace()).unwrap();
    let count = |name| {
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|it| it["name"] == name && it["ph"] == "X")
            .count()
    };
    assert_eq!([name, "frame"].map(count), [3, 3]);
}

#[test]
fn there_is_advice_only_where_the_figures_support_it() {
    #[derive(Component, Clone, Copy, PartialEq, Eq, Hash)]
    #[harrow(shared)]
    struct Team(u32);

    let mut world = World::new();
    world.set_cpu(Cpu::all().last().unwrap());
    let mut advice = |change: fn(&mut World)| {
        change(&mut world);
        let profile = profile_of(&mut world, Schedule::builder().add(Phase::SIMULATION, stir));
        [&profile.systems[0].advice[..], &profile.advice].concat().join(" ")
    };
    assert_eq!(advice(|world| _ = world.spawn(Heat(0.0))), "");
    assert!(
        advice(|world| _ = world.spawn_n(5000, |_| Heat(0.0)))
            .contains("100% of the systems' time and is not a kernel")
    );
    assert!(
        advice(|world| (0..2700).for_each(|row| _ = world.spawn(Team(row / 3))))
            .contains("900 tables hold 3.0 rows each")
    );
    assert!(
        advice(|world| world.set_cpu(Cpu::at(Level::Scalar).unwrap()))
            .contains("Kernels run at `scalar`")
    );
}
