//! A buffer is played as often as its policy allows, and each value is dropped once whatever happens.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use harrow_ecs::Error;
use harrow_ecs::command::{Replay, all};
use harrow_ecs::prelude::*;
use harrow_ecs::query::RuntimeFilter;
use harrow_ecs::testing::check_invariants;

use crate::common::{Drops, Tag, Tracked, panic_of};

/// Each clone has the next number, so that every value can be told apart.
#[derive(Component)]
struct Cloned {
    _tracked: Tracked<9>,
    family: Arc<Family>,
}

#[derive(Default)]
struct Family {
    drops: Drops,
    made: AtomicU32,
    /// The number of the value that can't be made.
    fails_at: Option<u32>,
}

impl Family {
    fn make(self: &Arc<Self>) -> Cloned {
        let number = self.made.fetch_add(1, Ordering::Relaxed);
        assert!(Some(number) != self.fails_at, "clone of {number}");
        Cloned { _tracked: self.drops.track(number, false), family: self.clone() }
    }

    fn check_each_was_dropped_once(&self) {
        let made = (0..self.made.load(Ordering::Relaxed)).filter(|n| Some(*n) != self.fails_at);
        assert_eq!(self.drops.sorted(), Vec::from_iter(made));
    }
}

impl Clone for Cloned {
    fn clone(&self) -> Cloned {
        self.family.make()
    }
}

#[test]
fn a_single_buffer_is_played_once_and_takes_no_more_until_it_is_cleared() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::default());
    for round in 1..4 {
        assert!(buffer.is_empty());
        buffer.record().unwrap().spawn(Tag);
        buffer.record().unwrap().reborrow().spawn(Tag);
        assert_eq!((buffer.len(), world.len()), (2, 2 * round - 2));
        buffer.play(&mut world).unwrap();
        assert_eq!(buffer.play(&mut world).unwrap_err(), Error::AlreadyPlayed);
        assert_eq!(buffer.record().unwrap_err(), Error::RecordedAfterPlayback);
        assert_eq!(world.len(), 2 * round);
        buffer.clear();
    }
}

#[test]
fn a_multiple_buffer_is_played_on_any_worlds_and_each_report_is_new() {
    let (mut worlds, family) = ([World::new(), World::new()], Arc::new(Family::default()));
    let only_in_first = worlds[0].spawn_n(9, |_| ()).unwrap()[8];
    let mut buffer = CommandBuffer::with_replay(Replay::Many);
    let id = buffer.record().unwrap().spawn(family.make());
    buffer.record().unwrap().insert(only_in_first, family.make());
    for round in 1..4 {
        for (skips, world) in worlds.iter_mut().enumerate() {
            let playback = buffer.play(world).unwrap();
            assert_eq!(playback.skipped().len(), skips);
            assert!(world.has::<Cloned>(playback.resolve(id).unwrap()));
            assert_eq!(world.query_ref::<&Cloned>().count(), round + 1 - skips);
        }
        assert_eq!(buffer.record().unwrap_err(), Error::RecordedAfterPlayback);
    }
    assert!(family.drops.sorted().iter().all(|number| *number > 1));
    buffer.clear();
    assert!(buffer.record().is_ok());
    drop(worlds);
    family.check_each_was_dropped_once();
}

#[test]
fn a_value_that_must_be_cloned_and_cant_be_is_skipped_and_dropped_once() {
    for (policy, skips) in [(Replay::Once, &[1, 2][..]), (Replay::Many, &[0, 1, 2])] {
        let (mut world, drops) = (World::new(), Drops::default());
        world.spawn_n(2, |i| drops.track::<0>(3 + i as u32, false)).unwrap();
        let mut buffer = CommandBuffer::with_replay(policy);
        let mut commands = buffer.record().unwrap();
        commands.spawn(drops.track::<1>(0, false));
        commands.insert(all::<()>(), (Tag, drops.track::<0>(1, false)));
        commands.set(all::<()>(), drops.track::<0>(2, false));

        let skipped = buffer.play(&mut world).unwrap().skipped();
        assert_eq!(Vec::from_iter(skipped.iter().map(|one| one.index)), skips);
        assert!(skipped.iter().all(|one| matches!(one.error, Error::NotClone { .. })));
        assert!(world.query_ref::<&Tracked<0>>().iter().map(|value| value.number).eq([3, 4]));
        assert_eq!(world.query_ref::<&Tag>().count(), 0);
        drop((buffer, world));
        assert_eq!(drops.sorted(), [0, 1, 2, 3, 4]);
    }
}

#[test]
fn a_skipped_command_changes_nothing_says_why_and_drops_its_value_once() {
    let (mut world, mut buffer, drops) = (World::new(), CommandBuffer::new(), Drops::default());
    let (alive, dead) = (world.spawn(Tag), world.spawn(Tag));
    world.despawn(dead).unwrap();
    let mut other = World::new();
    let foreign = ["a", "b", "c", "d"].map(|name| other.register_runtime(name, 0, 1).unwrap())[3];
    let value = |number| drops.track::<0>(number, false);
    let mut commands = buffer.record().unwrap();
    commands.insert(dead, value(0));
    commands.set(alive, value(1));
    commands.spawn((value(2), value(3)));
    commands.despawn(RuntimeFilter::Without(foreign));
    commands.insert_default(all::<()>(), foreign);

    let skipped = buffer.play(&mut world).unwrap().skipped().to_vec();
    assert_eq!(
        skipped[0].to_string(),
        format!("`insert`, command 0, was skipped: {}", Error::NoSuchEntity(dead))
    );
    assert!(matches!(skipped[1].error, Error::MissingComponent { entity, .. } if entity == alive));
    assert!(matches!(skipped[2].error, Error::DuplicateComponent { .. }));
    assert_eq!([&skipped[3].error, &skipped[4].error], [&Error::NoSuchComponent(foreign); 2]);
    assert_eq!((world.len(), world.components_of(alive).unwrap().len()), (1, 1));
    drop(buffer);
    assert_eq!(drops.sorted(), [0, 1, 2, 3]);
}

#[test]
fn a_panic_in_a_drop_ends_the_playback_and_loses_no_value() {
    // The value that panics is despawned, replaced, removed, or that of a skipped command.
    for how in 0..6 {
        let (mut world, mut buffer, drops) = (World::new(), CommandBuffer::new(), Drops::default());
        let mut commands = buffer.record().unwrap();
        let id = commands.spawn((Tag, drops.track::<0>(0, how < 5)));
        match how {
            0 => commands.despawn(id),
            1 => commands.despawn(all::<With<Tag>>()),
            2 => commands.set(id, drops.track::<0>(2, false)),
            3 => commands.remove::<Tracked<0>>(id),
            4 => commands.remove::<Tracked<0>>(all::<()>()),
            _ => commands.insert(Entity::DANGLING, drops.track::<0>(2, true)),
        }
        commands.spawn(drops.track::<1>(1, false));

        assert!(panic_of(|| buffer.play(&mut world).map(drop)).starts_with("drop of"));
        check_invariants(&world);
        assert_eq!(world.query_ref::<&Tracked<1>>().count(), 0);
        assert_eq!(buffer.play(&mut world).unwrap_err(), Error::AlreadyPlayed);
        buffer.clear();
        buffer.record().unwrap().despawn(all::<()>());
        assert_eq!(buffer.play(&mut world).unwrap().skipped(), []);
        assert_eq!(drops.sorted(), Vec::from_iter(0..2 + u32::from(how == 2 || how == 5)));
    }
}

#[test]
fn a_panic_in_the_drop_of_an_unplayed_value_still_drops_the_others() {
    for clears in [false, true] {
        let (mut buffer, drops) = (CommandBuffer::new(), Drops::default());
        (0..5).for_each(|n| _ = buffer.record().unwrap().spawn(drops.track::<0>(n, n == 2)));
        if clears {
            assert_eq!(panic_of(|| buffer.clear()), "drop of 2");
            buffer.record().unwrap().spawn(Tag);
            assert_eq!(buffer.play(&mut World::new()).unwrap().skipped(), []);
            drop(buffer);
        } else {
            assert_eq!(panic_of(|| drop(buffer)), "drop of 2");
        }
        assert_eq!(drops.sorted(), [0, 1, 2, 3, 4]);
    }
}

#[test]
fn a_panic_in_any_clone_loses_no_value_and_the_buffer_can_be_played_again() {
    // Three values are recorded, and a playback makes 13 clones.
    for fails_at in 3..16 {
        let family = Arc::new(Family { fails_at: Some(fails_at), ..Family::default() });
        let (mut world, mut buffer) = (World::new(), CommandBuffer::with_replay(Replay::Many));
        world.spawn_n(3, |_| Tag).unwrap();
        let mut commands = buffer.record().unwrap();
        let id = commands.spawn(family.make());
        commands.insert(all::<()>(), family.make());
        commands.spawn_clone(id);
        commands.set(all::<()>(), family.make());

        assert_eq!(panic_of(|| buffer.play(&mut world).map(drop)), format!("clone of {fails_at}"));
        check_invariants(&world);
        assert_eq!(buffer.play(&mut world).unwrap().skipped(), []);
        assert_eq!(world.query_ref::<&Cloned>().count(), world.len());
        drop((buffer, world));
        family.check_each_was_dropped_once();
    }
}

#[test]
fn a_panic_in_an_observer_at_any_depth_loses_no_value_and_leaves_no_command_behind() {
    for depth in 0..4 {
        let (mut world, family) = (World::new(), Arc::new(Family::default()));
        let source = family.clone();
        world.observe::<u32>(On::Add, "count down", move |world, id, mut commands| {
            let left = *world.get::<u32>(id).unwrap();
            commands.spawn((left.wrapping_sub(1), source.make()));
            commands.spawn((Tag, source.make()));
            assert!(left > 0, "none left");
        });
        let mut buffer = CommandBuffer::new();
        buffer.record().unwrap().spawn((depth as u32, family.make()));
        buffer.record().unwrap().spawn((Tag, family.make()));

        assert_eq!(panic_of(|| buffer.play(&mut world).map(drop)), "none left");
        world.spawn(());
        assert_eq!((world.len(), world.query_ref::<&Tag>().count()), (depth + 2, 0));
        check_invariants(&world);
        drop(buffer);
        world.clear();
        family.check_each_was_dropped_once();
    }
}
