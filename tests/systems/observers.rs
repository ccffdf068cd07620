//! Observers hear of each change that is made, in a defined order, and their commands follow at once.

use std::sync::{Arc, Mutex};

use harrow_ecs::On::{Add, Despawn, Remove, Set};
use harrow_ecs::command::all;
use harrow_ecs::prelude::*;
use harrow_ecs::testing::check_invariants;
use harrow_ecs::{Error, Pages};

use crate::common::{Drops, Tag, Tracked, panic_of};

type Call = (On, &'static str, Entity);

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<Call>>>);

impl Log {
    /// It adds the observers against the order in which they are called.
    fn watch<T: Component>(&self, world: &mut World, name: &'static str) {
        for on in [Remove, Despawn, Set, Add] {
            let log = self.clone();
            world.observe::<T>(on, name, move |world, id, _| {
                assert!(world.has::<T>(id));
                log.0.lock().unwrap().push((on, name, id));
            });
        }
    }

    fn take(&self) -> Vec<Call> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

/// Entity by entity, then by the kind of change, then by name.
fn calls(ids: &[Entity], ons: &[On], names: &[&'static str]) -> Vec<Call> {
    let of = |id| ons.iter().flat_map(move |on| names.iter().map(move |name| (*on, *name, id)));
    ids.iter().copied().flat_map(of).collect()
}

#[test]
fn observers_go_by_entity_then_kind_then_component_id_then_age() {
    let (mut world, log) = (World::new(), Log::default());
    world.register::<u8>();
    log.watch::<u16>(&mut world, "u16");
    log.watch::<u8>(&mut world, "old u8");
    log.watch::<u8>(&mut world, "new u8");
    let names = ["old u8", "new u8", "u16"];

    let ids = world.spawn_n(3, |_| (1_u16, Tag, 1_u8)).unwrap();
    assert_eq!(log.take(), calls(&ids, &[Add, Set], &names));
    world.remove::<(u16, u8)>(ids[0]).unwrap();
    assert_eq!(log.take(), calls(&ids[..1], &[Remove], &names));
    world.insert(ids[0], 2_u16).unwrap();
    assert_eq!(log.take(), calls(&ids[..1], &[Add, Set], &["u16"]));
    world.insert(ids[0], (3_u16, 3_u8)).unwrap();
    let expected = [calls(&ids[..1], &[Add], &names[..2]), calls(&ids[..1], &[Set], &names)];
    assert_eq!(log.take(), expected.concat());
    world.despawn_batch(&[ids[2], ids[0], ids[2]]).unwrap();
    assert_eq!(log.take(), calls(&[ids[2], ids[0]], &[Despawn, Remove], &names));
}

#[test]
fn every_way_to_make_a_change_is_heard_and_a_write_in_place_is_not() {
    let (mut world, log) = (World::new(), Log::default());
    log.watch::<u32>(&mut world, "");
    let number = world.register::<u32>();
    let heard = |ids: &[Entity], ons: &[On]| assert_eq!(log.take(), calls(ids, ons, &[""]));

    let id = world.spawn(1_u32);
    heard(&[id], &[Add, Set]);
    heard(&world.spawn_batch([1_u32, 2]).unwrap(), &[Add, Set]);
    heard(&world.spawn_columns((vec![1_u32, 2],)).unwrap(), &[Add, Set]);
    heard(&world.spawn_clones(id, 2).unwrap(), &[Add, Set]);
    heard(&world.spawn_defaults(&[number], 2).unwrap(), &[Add, Set]);

    world.set(id, 2_u32).unwrap();
    world.set_bytes(id, number, &[0; 4]).unwrap();
    heard(&[id], &[Set, Set]);
    world.remove_by_id(id, number).unwrap();
    world.insert_bytes(id, number, &[0; 4]).unwrap();
    heard(&[id], &[Remove, Add, Set]);
    world.remove::<u32>(id).unwrap();
    (0..2).for_each(|_| world.insert_default(id, number).unwrap());
    heard(&[id], &[Remove, Add, Set, Set]);

    *world.get_mut::<u32>(id).unwrap() += 1;
    world.set_enabled::<u32>(id, false).unwrap();
    world.insert(id, Tag).unwrap();
    world.remove::<Tag>(id).unwrap();
    heard(&[], &[]);

    let ids = Vec::from_iter(world.query_ref::<Entity>());
    world.query::<()>().remove::<(u32, Tag)>().unwrap();
    heard(&ids, &[Remove]);
    world.query::<()>().remove::<u32>().unwrap();
    world.query::<()>().insert(5_u32).unwrap();
    heard(&ids, &[Add, Set]);
    world.query::<()>().insert_with(|()| 6_u32).unwrap();
    heard(&ids, &[Set]);
    world.query::<()>().despawn();
    heard(&ids, &[Despawn, Remove]);
    let ids = world.spawn_batch([1_u32, 2]).unwrap();
    log.take();
    world.clear();
    heard(&ids, &[Despawn, Remove]);
}

#[test]
fn no_observer_hears_of_a_change_that_is_refused() {
    let (mut world, log) = (World::new(), Log::default());
    let (id, dead) = (world.spawn(1_u32), world.spawn(1_u32));
    let unique = world.spawn((1_u32, Drops::default().track::<0>(0, false)));
    world.despawn(dead).unwrap();
    log.watch::<u32>(&mut world, "u32");
    log.watch::<Tag>(&mut world, "tag");
    let (number, tag) = (world.register::<u32>(), world.register::<Tag>());

    assert!(world.try_spawn((1_u32, 2_u32)).is_err());
    assert!(world.spawn_n(3, |_| (1_u32, 2_u32)).is_err());
    assert!(world.spawn_columns((vec![1_u32], vec![Tag; 2])).is_err());
    assert!(world.spawn_clone(unique).is_err() && world.spawn_defaults(&[number, tag], 1).is_err());
    assert!(world.insert(dead, 1_u32).is_err() && world.insert(id, (Tag, Tag)).is_err());
    assert!(world.set(id, (1_u32, Tag)).is_err() && world.insert_default(id, tag).is_err());
    assert!(world.insert_bytes(id, number, &[]).is_err());
    assert!(world.set_bytes(id, number, &[]).is_err());
    assert!(world.remove::<(u32, Tag)>(id).is_err() && world.remove::<(u32, u32)>(id).is_err());
    assert!(world.remove_by_id(id, tag).is_err() && world.despawn_batch(&[id, dead]).is_err());
    assert!(world.query::<()>().insert((Tag, Tag)).is_err());
    assert!(world.query::<()>().remove::<(u32, u32)>().is_err());
    assert_eq!(log.take(), []);
}

#[test]
fn an_observer_hears_of_a_change_only_once_there_is_memory_for_it() {
    type Change = fn(&mut World, Entity) -> Result<(), Error>;
    let changes: [(Change, usize); 6] = [
        (|world, id| world.remove::<u32>(id).map(drop), 1),
        (|world, id| world.remove_by_id(id, world.component_named("u32").unwrap().id()), 1),
        (|world, _| world.query::<()>().remove::<u32>().map(drop), 200),
        (|world, id| Ok(world.insert(id, (1_u32, 1_u8))?), 1),
        (|world, _| Ok(world.query::<()>().insert((1_u32, 1_u8)).map(drop)?), 200),
        (|world, _| world.spawn_n(200, |_| 1_u32).map(drop), 400),
    ];
    let build = |limit| {
        let config = Config::new().chunk_bytes(1024).pages(Pages::Heap).memory_limit(limit);
        let mut world = World::with_config(config).unwrap();
        let id = world.spawn_n(100, |_| (1_u32, 1_u64)).unwrap()[0];
        world.spawn_n(100, |_| (1_u32, 1_u64, Tag)).unwrap();
        (world, id)
    };
    let needed = build(usize::MAX).0.report().slab_bytes;
    for (change, count) in changes {
        for limit in (needed..).step_by(700) {
            let ((mut world, id), log) = (build(limit), Log::default());
            log.watch::<u32>(&mut world, "");
            let outcome = change(&mut world, id);
            assert_eq!(log.take().len(), if outcome.is_ok() { count } else { 0 });
            check_invariants(&world);
            if outcome.is_ok() {
                assert!(limit > needed);
                break;
            }
        }
    }
}

#[test]
fn unobserve_drops_one_observer_of_its_own_world_and_keeps_the_order_of_the_rest() {
    let (mut world, mut other, log) = (World::new(), World::new(), Log::default());
    let [a, b, _, _] = ["a", "b", "c", "d"].map(|name| {
        let log = log.clone();
        world.observe::<Tag>(Add, name, move |_, id, _| log.0.lock().unwrap().push((Add, name, id)))
    });
    assert!(!other.unobserve(a));
    let foreign = other.observe::<Tag>(Add, "other", |_, _, _| {});
    assert!(!world.unobserve(foreign) && world.unobserve(b) && !world.unobserve(b));
    assert_eq!(Arc::strong_count(&log.0), 4);
    let id = world.spawn(Tag);
    assert_eq!(log.take(), calls(&[id], &[Add], &["a", "c", "d"]));

    let unknown = world.register::<u8>();
    let refused = other.observe_by_id(unknown, Add, "unknown", |_, _, _| {});
    assert_eq!(refused, Err(Error::NoSuchComponent(unknown)));
}

/// A new `u32` below `end` spawns two of the next number.
fn branching(end: u32) -> World {
    let mut world = World::new();
    world.observe::<u32>(Add, "branch", move |world, id, mut commands| {
        let n = *world.get::<u32>(id).unwrap();
        (0..if n < end { 2 } else { 0 }).for_each(|_| _ = commands.spawn(n + 1));
    });
    world
}

#[test]
fn what_an_observer_records_is_played_before_any_later_command() {
    let (mut world, mut buffer) = (branching(2), CommandBuffer::new());
    buffer.record().unwrap().spawn(0_u32);
    buffer.record().unwrap().spawn(9_u32);
    buffer.play(&mut world).unwrap();
    assert!(world.query_ref::<&u32>().iter().eq(&[0, 1, 2, 2, 1, 2, 2, 9]));
}

#[test]
fn a_loop_that_branches_is_given_up_whole_with_one_error_each_time() {
    let mut world = branching(u32::MAX);
    for round in 1..3 {
        world.spawn(0_u32);
        let error = Error::ObserverLoop { depth: 64, observers: vec!["branch".into()] };
        assert_eq!(Vec::from_iter(world.take_skipped().into_iter().map(|one| one.error)), [error]);
        assert_eq!(world.len(), 65 * round);
        check_invariants(&world);
    }
}

#[test]
fn an_observer_may_trigger_itself_64_times_and_the_values_it_had_left_are_dropped() {
    let (mut world, drops) = (World::new(), Drops::default());
    let source = drops.clone();
    world.observe::<Tracked<0>>(Set, "count down", move |world, id, mut commands| {
        if let Some(next) = world.get::<Tracked<0>>(id).unwrap().number.checked_sub(1) {
            commands.set(id, source.track::<0>(next, false));
        }
    });
    let stopped = world.spawn(drops.track::<0>(65, false));
    assert_eq!(
        (world.get::<Tracked<0>>(stopped).unwrap().number, world.take_skipped().len()),
        (1, 1)
    );
    assert_eq!(drops.sorted(), Vec::from_iter((0..=65).filter(|n| *n != 1)));
    let ended = world.spawn(drops.track::<0>(64, false));
    assert_eq!((world.get::<Tracked<0>>(ended).unwrap().number, world.take_skipped()), (0, vec![]));
}

#[test]
fn the_world_keeps_the_last_skips_of_direct_changes_and_a_buffer_gets_its_own() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    world.observe::<Tag>(Add, "clumsy", |_, id, mut commands| commands.remove::<u8>(id));
    let ids = Vec::from_iter((0..1030).map(|_| world.spawn(Tag)));
    buffer.record().unwrap().spawn(Tag);
    let [one] = buffer.play(&mut world).unwrap().skipped() else { panic!("there is not one") };
    assert!(one.to_string().starts_with("`remove`, command 0 of `clumsy`, was skipped: "));

    let missing = |id: &Entity| Error::MissingComponent { entity: *id, component: "u8".into() };
    assert!(world.take_skipped().into_iter().map(|one| one.error).eq(ids[6..].iter().map(missing)));
    assert_eq!(world.take_skipped(), []);
}

#[test]
fn a_playback_reports_every_skip_of_its_observers_however_many_one_command_causes() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    world.spawn_n(1100, |_| 1_u32).unwrap();
    for on in [Set, Despawn] {
        world.observe::<u32>(on, "clumsy", |_, id, mut commands| commands.remove::<u8>(id));
    }
    buffer.record().unwrap().set(all::<()>(), 2_u32);
    buffer.record().unwrap().despawn(all::<()>());
    assert_eq!(buffer.play(&mut world).unwrap().skipped().len(), 2200);
}

#[test]
fn a_panic_in_an_observer_of_a_removal_keeps_the_entity_and_the_observers() {
    let (mut world, mut panics) = (World::new(), true);
    world.observe::<Tag>(Remove, "once", move |_, _, mut commands| {
        commands.spawn(1_u8);
        assert!(!std::mem::take(&mut panics), "not yet");
    });
    let id = world.spawn(Tag);
    assert_eq!(panic_of(|| world.despawn(id)), "not yet");
    assert!(world.has::<Tag>(id));
    world.despawn(id).unwrap();
    assert_eq!((world.len(), world.query_ref::<&u8>().count()), (1, 1));
    check_invariants(&world);
}

#[test]
fn a_removal_whose_drop_panics_is_still_followed_by_the_commands_of_its_observers() {
    let removals: [fn(&mut World, Entity); 6] = [
        |world, id| _ = world.despawn(id),
        |world, _| world.clear(),
        |world, id| _ = world.remove::<Tracked<0>>(id),
        |world, id| {
            let component = world.register::<Tracked<0>>();
            _ = world.remove_by_id(id, component);
        },
        |world, _| _ = world.query::<()>().despawn(),
        |world, _| _ = world.query::<()>().remove::<Tracked<0>>(),
    ];
    for (index, remove) in removals.into_iter().enumerate() {
        let (mut world, drops) = (World::new(), Drops::default());
        let id = world.spawn(drops.track::<0>(0, true));
        world.observe::<Tracked<0>>(Remove, "loot", |_, _, mut commands| _ = commands.spawn(Tag));
        assert_eq!(panic_of(|| remove(&mut world, id)), "drop of 0");
        assert_eq!((world.query_ref::<&Tag>().count(), drops.sorted()), (1, vec![0]), "{index}");
        check_invariants(&world);
    }
}
