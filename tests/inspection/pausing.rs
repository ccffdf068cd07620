//! Pausing a schedule, and the tools that it calls.

use std::time::Duration;

use harrow_ecs::prelude::*;

const STEP: Duration = Duration::from_millis(10);

#[derive(Default, PartialEq, Debug)]
struct Runs {
    ticks: u32,
    frames: u32,
}

#[test]
fn a_pause_stops_only_ticks_and_its_time_is_not_made_up() {
    for builder in [Schedule::builder(), Schedule::builder().fixed_step(STEP, 50)] {
        let mut world = World::new();
        let mut schedule = builder
            .add_resource(Runs::default())
            .add(Phase::SIMULATION, System::new("tick", |mut runs: ResMut<Runs>| runs.ticks += 1))
            .add(
                Phase::PRESENTATION,
                System::new("draw", |mut runs: ResMut<Runs>| runs.frames += 1),
            )
            .build(&mut world)
            .unwrap();
        // Before each frame, and the ticks after it.
        for (frame, (paused, steps, ticks)) in (1..).zip([
            (false, false, 1),
            (true, false, 1),
            (true, true, 2),
            (true, false, 2),
            (false, true, 3),
            (true, false, 3),
        ]) {
            schedule.set_paused(paused);
            if steps {
                schedule.step();
            }
            schedule.run(&mut world, STEP);
            assert_eq!(*world.resource::<Runs>().unwrap(), Runs { ticks, frames: frame });
        }
    }
}

#[test]
fn a_tool_acts_before_the_frame_and_outlasts_its_panic() {
    let mut world = World::new();
    let mut schedule = Schedule::builder().build(&mut world).unwrap();
    schedule.before_frame(|schedule, world| {
        world.spawn(());
        assert_ne!(world.len(), 1, "the first call");
        schedule.set_paused(true);
    });
    let mut frame = || _ = schedule.run(&mut world, STEP);
    assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(&mut frame)).is_err());
    frame();
    assert_eq!((world.len(), world.resource().map_or(0, Time::tick)), (2, 0));
}

#[test]
fn steps_are_of_one_length_and_a_tool_sees_its_own_schedules_time() {
    let mut world = World::new();
    let note = |time: Res<Time>, mut all: ResMut<Vec<f32>>| all.push(time.delta_secs());
    let builder = Schedule::builder().add_resource(Vec::<f32>::new());
    let mut ticking =
        builder.add(Phase::SIMULATION, System::new("note", note)).build(&mut world).unwrap();
    let mut other = Schedule::builder().build(&mut world).unwrap();
    ticking.before_frame(|_, world| {
        assert_eq!(
            world.resource::<Time>().unwrap().tick(),
            world.resource::<Vec<f32>>().unwrap().len() as u64
        );
    });
    for frame in 1..4 {
        ticking.run(&mut world, STEP * frame);
        ticking.set_paused(true);
        ticking.step();
        (0..5).for_each(|_| _ = other.run(&mut world, STEP));
    }
    assert_eq!(world.resource::<Vec<f32>>().unwrap(), &[STEP.as_secs_f32(); 3]);
}
