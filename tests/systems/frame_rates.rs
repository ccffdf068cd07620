//! States and events give the same world however the ticks fall into frames.

use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::storage::Removals;

const STEP: Duration = Duration::from_millis(10);

type Log = Vec<String>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Round {
    Fight,
    Score,
    Rest,
}

fn note(name: &'static str) -> System {
    let note = move |(time, random): (Res<Time>, Stream),
                     (all, news): (Query<Entity>, EventReader<u64>),
                     mut log: ResMut<Log>,
                     mut commands: Commands| {
        let (tick, draw) = (time.tick(), random.of(()).bits(0));
        log.push(format!("{name} {tick} {draw} {} {:?}", all.count(), &*news));
        commands.spawn(draw);
    };
    System::new(name, note)
}

/// The log of 30 ticks, in frames of the lengths that `frame` gives.
fn rounds(mut frame: impl FnMut() -> Duration) -> Log {
    let referee = |time: Res<Time>, mut round: ResMut<State<Round>>, mut news: EventWriter<u64>| {
        news.send(time.tick());
        match time.tick() % 7 {
            3 => round.set(Round::Score),
            0 => round.set(Round::Fight),
            _ => {}
        }
    };
    let move_on = |mut round: ResMut<State<Round>>| round.set(Round::Rest);
    let mut world = World::with_config(Config::new().seed(1)).unwrap();
    world.insert_resource(Log::new());
    let mut schedule = Schedule::builder()
        .fixed_step(STEP, 100)
        .add_state(Round::Fight)
        .add(Phase::SIMULATION, note("fight").in_state(Round::Fight))
        .add(Phase::SIMULATION, note("score").in_state(Round::Score))
        .add(Phase::SIMULATION, System::new("referee", referee))
        .on_enter(Round::Fight, note("+fight"))
        .on_exit(Round::Fight, note("-fight"))
        .on_enter(Round::Score, System::new("move on", move_on))
        .on_enter(Round::Rest, note("+rest"))
        .build(&mut world)
        .unwrap();
    let mut left = 30 * STEP;
    while !left.is_zero() {
        let elapsed = frame().min(left);
        schedule.run(&mut world, elapsed);
        left -= elapsed;
    }
    world.remove_resource().unwrap()
}

#[test]
fn a_state_that_a_tick_sets_gives_the_same_world_however_ticks_fall_into_frames() {
    let expected = rounds(|| STEP);
    let start = expected.iter().take(8).map(|line| line.split(' ').take(2).collect::<String>());
    assert_eq!(
        Vec::from_iter(start),
        ["+fight0", "fight1", "fight2", "fight3", "-fight3", "score4", "+rest4", "+fight7"]
    );
    assert_eq!(rounds(|| 30 * STEP), expected);
    assert_eq!(rounds(|| STEP / 4), expected);
    for seed in 0..10 {
        let mut rng = Rng::with_seed(seed);
        assert_eq!(rounds(|| STEP * rng.u32(..12) / 3), expected, "seed {seed}");
    }
}

#[test]
fn what_happens_while_paused_never_reaches_a_playing_reader_however_short_the_frames() {
    let hear = |events: EventReader<u8>, gone: &mut Removals<u8>, mut log: ResMut<Log>| {
        log.extend(events.iter().map(u8::to_string));
        log.extend(gone.read().iter().map(Entity::to_string));
    };
    let lengths = [Duration::ZERO, STEP, 3 * STEP];
    for (paused, resumed) in lengths.into_iter().flat_map(|a| lengths.map(|b| (a, b))) {
        let mut world = World::new();
        world.insert_resource(Log::new());
        // The second schedule doesn't run at all during the pause.
        let [mut game, mut other] = ["hear", "overhear"].map(|name| {
            let builder = Schedule::builder().fixed_step(STEP, 8).add_state(true);
            let reader = System::new(name, hear).in_state(true);
            builder.add(Phase::SIMULATION, reader).build(&mut world).unwrap()
        });
        let mut frame = |world: &mut World, playing: bool, elapsed| {
            world.resource_mut::<State<bool>>().unwrap().set(playing);
            game.run(world, elapsed);
        };
        frame(&mut world, true, STEP);
        frame(&mut world, false, paused);
        world.event_writer().send(1_u8);
        let entity = world.spawn(0_u8);
        world.despawn(entity).unwrap();
        frame(&mut world, true, resumed);
        world.event_writer().send(2_u8);
        frame(&mut world, true, STEP);
        other.run(&mut world, STEP);
        assert_eq!(world.resource::<Log>().unwrap(), &["2", "2"], "{paused:?}, {resumed:?}");
    }
}
