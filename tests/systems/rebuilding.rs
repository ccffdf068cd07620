//! A dropped schedule leaves its waiting commands to the one in its place, and no garbage piles up.

use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::storage::Removals;

use crate::common::heap::peak_of;

/// Each frame ends with a spawn that waits.
fn late(world: &mut World, name: impl Into<String>) -> Schedule {
    let spawn = |_: EventReader<u8>, _: &mut Removals<u8>, mut commands: Commands| {
        commands.spawn(0_u32);
    };
    let builder = Schedule::builder().add(Phase::PRESENTATION, System::new(name.into(), spawn));
    builder.build(world).unwrap()
}

#[test]
fn a_schedule_that_is_built_again_plays_the_commands_that_waited_in_the_old() {
    let mut world = World::new();
    let mut schedule = late(&mut world, "a");
    schedule.run(&mut world, Duration::ZERO);
    schedule = late(&mut world, "a");
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!(world.len(), 1);

    drop(schedule);
    late(&mut world, "another").flush(&mut world);
    assert_eq!(world.len(), 1);
    drop(late(&mut world, "a"));
    let mut schedule = late(&mut world, "a");
    for _ in 0..2 {
        schedule.flush(&mut world);
        assert_eq!(world.len(), 2);
    }
}

#[test]
#[cfg(feature = "save")]
fn commands_from_an_old_schedule_hold_up_a_snapshot_and_are_undone_by_a_restore() {
    let mut world = World::new();
    let mut schedule = late(&mut world, "a");
    world.set_schema(&harrow_ecs::save::Schema::new().events::<u8>().unsaved::<u32>()).unwrap();
    let before = world.snapshot().unwrap();
    schedule.run(&mut world, Duration::ZERO);
    schedule = late(&mut world, "a");
    assert!(world.snapshot().is_err());
    world.restore(&before).unwrap();
    schedule.flush(&mut world);
    assert_eq!(world.len(), 0);

    schedule.run(&mut world, Duration::ZERO);
    schedule = late(&mut world, "a");
    schedule.flush(&mut world);
    assert_eq!((world.len(), world.snapshot().is_ok()), (1, true));

    schedule.run(&mut world, Duration::ZERO);
    drop(schedule);
    world.snapshot().unwrap();
    late(&mut world, "a").flush(&mut world);
    assert_eq!(world.len(), 1);
}

#[test]
fn building_running_and_dropping_schedules_takes_no_more_and_more_memory() {
    let mut world = World::with_config(Config::new().threads(1)).unwrap();
    let mut jobs = |numbers: std::ops::Range<u32>| {
        for number in numbers {
            late(&mut world, format!("job {number}")).run(&mut world, Duration::ZERO);
        }
    };
    jobs(1000..1300);
    let ((), peak) = peak_of(|| jobs(1300..1600));
    assert!(peak < 16 << 10, "{peak}");
}
