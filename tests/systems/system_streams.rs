//! A system's random numbers depend on the seed, its name, the tick and the entity, and nothing else.

use std::collections::HashSet;
use std::time::Duration;

use harrow_ecs::kernels::random::Stream;
use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleBuilder;

const STEP: Duration = Duration::from_millis(1);

/// Wide enough that no two are equal by chance.
type Draw = [u32; 4];

fn plain(name: &'static str) -> System {
    System::new(name, |random: Stream, mut out: EventWriter<Draw>| out.send(random.of(()).bits4(0)))
}

fn by_entity(name: &'static str) -> System {
    System::for_each::<(Entity, &u32), (), (Stream, EventWriter<Draw>)>(
        name,
        |(me, _), (random, mut out)| out.send(random.of(me).bits4(0)),
    )
}

/// Every draw of three frames, of two, no and two ticks.
fn draws(config: Config, builder: ScheduleBuilder) -> (u64, Vec<Draw>) {
    let mut world = World::with_config(config.parallel_rows(1)).unwrap();
    world.spawn_n(500, |_| 0_u32).unwrap();
    let mut cursor = world.event_cursor();
    let mut schedule = builder.fixed_step(STEP, 2).build(&mut world).unwrap();
    for ticks in [2, 0, 2] {
        schedule.run(&mut world, STEP * ticks);
    }
    (world.seed(), world.read_events(&mut cursor).to_vec())
}

fn small() -> Config {
    Config::new().threads(1).chunk_bytes(1024)
}

fn only(system: System) -> ScheduleBuilder {
    Schedule::builder().add(Phase::SIMULATION, system)
}

fn every_kind() -> ScheduleBuilder {
    let by_chunk = System::for_each_chunk::<&u32, (), (Stream, EventWriter<Draw>)>(
        "chunks",
        |chunk, (random, mut out)| {
            out.extend([random.of(&chunk).bits4(0), random.of(chunk.entities()[0]).bits4(0)]);
        },
    );
    let twice = |first: Stream, second: Stream, mut out: EventWriter<Draw>| {
        out.extend([first, second].map(|random| random.of(()).bits4(0)));
    };
    Schedule::builder()
        .add(Phase::INITIALIZATION, plain("start"))
        .add(Phase::SIMULATION, by_entity("a"))
        .add(Phase::SIMULATION, by_entity("b"))
        .add(Phase::SIMULATION, by_chunk)
        .add(Phase::SIMULATION, System::new("twice", twice))
        .add(Phase::PRESENTATION, by_entity("draw"))
}

#[test]
fn no_two_systems_ticks_frames_entities_or_chunks_share_a_draw() {
    let (_, all) = draws(small().seed(1), every_kind());
    assert!(all.len() > 500 * 11 + 3 + 8 + 4 * 4);
    assert_eq!(all.iter().collect::<HashSet<_>>().len(), all.len());
}

#[test]
fn a_condition_does_not_share_its_systems_draws() {
    let (sender, asked) = std::sync::mpsc::channel();
    let gated =
        plain("a").run_if(move |random: Stream| sender.send(random.of(()).bits4(0)).is_ok());
    let (_, own) = draws(small().seed(1), only(gated));
    assert_eq!(own, draws(small().seed(1), only(plain("a"))).1);
    assert_eq!(asked.iter().chain(own).collect::<HashSet<_>>().len(), 8);
}

#[test]
fn draws_do_not_depend_on_threads() {
    let [one, two, eight] =
        [1, 2, 8].map(|threads| draws(small().seed(1).threads(threads), every_kind()));
    assert!(one == two && one == eight);
}

#[test]
fn an_entitys_draws_do_not_depend_on_chunks_or_on_other_systems() {
    let crowded = only(System::new("other", |_: Stream| {})).add(Phase::SIMULATION, by_entity("a"));
    assert!(draws(small().seed(1), only(by_entity("a"))) == draws(Config::new().seed(1), crowded));
}

#[test]
fn a_kernel_draws_what_a_function_of_the_same_name_does() {
    #[kernel]
    fn roll(me: Entity, _n: &u32, #[uniform] random: Stream, #[act] out: EventWriter<Draw>) {
        out.each(Mask::splat(true), random.of(me).bits(2), |out, bits| out.send([bits; 4]));
    }
    let [lanes, scalar] = [System::kernel("a", roll), by_entity("a")]
        .map(|system| draws(small().seed(1), only(system)).1);
    assert!(lanes.iter().map(|draw| draw[2]).eq(scalar.iter().map(|draw| draw[2])));
}

#[test]
fn two_worlds_without_a_seed_differ_and_the_seed_read_back_repeats() {
    let [first, second] = [(); 2].map(|()| draws(small(), only(plain("a"))));
    assert!(first.0 != second.0 && first.1 != second.1);
    assert_eq!(draws(small().seed(first.0), only(plain("a"))), first);
}

/// Saved replays depend on these.
#[test]
fn a_named_systems_stream_is_the_same_in_every_build() {
    let (_, all) = draws(small().seed(42), only(plain("foobar")));
    // The published FNV-1a hash of that name.
    assert_eq!(all[0], Stream::new(42, 1, 0x8594_4171_f739_67e8).of(()).bits4(0));
    let (_, rows) = draws(small().seed(42), only(by_entity("foobar")));
    assert_eq!(
        [all[0][0], all[3][0], rows[0][0], rows[499][0]],
        [272_913_922, 837_917_478, 647_393_074, 816_474_684]
    );
}
