//! Each schedule of a world has its own time.

use std::time::Duration;

use harrow_ecs::prelude::*;

const MS: Duration = Duration::from_millis(1);

fn stepping(world: &mut World, step: u32, names: &[&'static str]) -> Schedule {
    let systems = names.iter().map(|name| System::new(*name, || {}));
    let builder = Schedule::builder().fixed_step(step * MS, 100);
    builder.add_all(Phase::SIMULATION, systems).build(world).unwrap()
}

/// The frame and the tick after a frame of 16 ms.
fn frame(schedule: &mut Schedule, world: &mut World) -> (u64, u64) {
    schedule.run(world, 16 * MS);
    world.resource::<Time>().map(|time| (time.frame(), time.tick())).unwrap()
}

#[test]
fn two_schedules_on_one_world_each_have_their_own_time() {
    for (step, names, ticks) in [(100, ["b"], 16), (100, ["a"], 16), (10, ["a"], 160)] {
        let mut world = World::new();
        let mut both = [stepping(&mut world, 10, &["a"]), stepping(&mut world, step, &names)];
        let last = (0..100).map(|_| both.each_mut().map(|it| frame(it, &mut world))).last();
        assert_eq!(last, Some([(100, 160), (100, ticks)]));
    }
}

#[test]
fn a_schedule_that_is_rebuilt_goes_on_with_its_time_and_one_that_is_added_starts_its_own() {
    let mut world = World::new();
    let (mut fast, mut slow) = (stepping(&mut world, 10, &["a"]), stepping(&mut world, 20, &["b"]));
    assert_eq!([frame(&mut fast, &mut world), frame(&mut slow, &mut world)], [(1, 1), (1, 0)]);
    slow = stepping(&mut world, 20, &["b", "c"]);
    fast = stepping(&mut world, 8, &["a"]);
    assert_eq!([frame(&mut slow, &mut world), frame(&mut fast, &mut world)], [(2, 1), (2, 3)]);

    let mut beside_the_old = stepping(&mut world, 20, &["c"]);
    assert_eq!(frame(&mut beside_the_old, &mut world), (3, 2));
    assert_eq!(frame(&mut stepping(&mut world, 4, &["d"]), &mut world), (1, 4));
}

#[test]
fn a_schedule_that_runs_inside_an_exclusive_system_leaves_no_time_behind() {
    let mut world = World::new();
    let mut inner = stepping(&mut world, 1, &["a"]);
    let nest = move |world: &mut World, (): &mut ()| {
        let before = world.resource::<Time>().unwrap().clone();
        inner.run(world, 5 * MS);
        assert_eq!(world.resource(), Ok(&before));
    };
    let check = |time: Res<Time>| assert_eq!(time.delta_secs(), 0.008);
    let mut outer = Schedule::builder()
        .fixed_step(8 * MS, 4)
        .add_all(Phase::SIMULATION, [System::exclusive("nest", nest), System::new("check", check)])
        .build(&mut world)
        .unwrap();
    assert_eq!([(); 2].map(|()| frame(&mut outer, &mut world)), [(1, 2), (2, 4)]);
}
