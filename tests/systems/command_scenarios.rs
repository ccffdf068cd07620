//! Situations with commands and observers that other libraries have got wrong.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use harrow_ecs::Error;
use harrow_ecs::command::{Replay, all};
use harrow_ecs::prelude::*;
use harrow_ecs::query::Writer;
use harrow_ecs::testing::check_invariants;

use crate::common::{Drops, Tag, Tracked};

fn threaded_worlds() -> [World; 3] {
    let config = |threads| Config::new().threads(threads).parallel_rows(1).chunk_bytes(1024);
    [1, 2, 8].map(|threads| World::with_config(config(threads)).unwrap())
}

#[test]
fn an_insert_on_what_an_earlier_system_despawned_is_skipped_reported_and_dropped_once() {
    for mut world in threaded_worlds() {
        let (ids, drops) = (world.spawn_n(600, |i| i as u32).unwrap(), Drops::default());
        let reap =
            System::for_each::<(Entity, &u32), (), Commands>("reap", |(id, n), mut commands| {
                if n % 3 == 0 {
                    commands.despawn(id);
                }
            });
        let source = drops.clone();
        let arm = System::for_each::<(Entity, &u32), (), Commands>(
            "arm",
            move |(id, n), mut commands| {
                commands.insert(id, source.track::<0>(*n, false));
            },
        );
        let builder = Schedule::builder().add(Phase::SIMULATION, reap).add(Phase::SIMULATION, arm);
        let mut schedule = builder.build(&mut world).unwrap();

        let skipped = schedule.run(&mut world, Duration::ZERO);
        assert_eq!(skipped.len(), 200);
        for (one, index) in skipped.iter().zip((0..).step_by(3)) {
            assert_eq!((&*one.source, one.index, one.command), ("arm", index, "insert"));
            assert_eq!(one.error, Error::NoSuchEntity(ids[index]));
        }
        assert_eq!(drops.sorted(), Vec::from_iter((0..600).step_by(3)));
        assert_eq!(world.query_ref::<&Tracked<0>>().count(), 400);
        check_invariants(&world);
        drop((schedule, world));
        assert_eq!(drops.sorted(), Vec::from_iter(0..600));
    }
}

#[test]
fn of_two_systems_that_set_one_component_the_later_in_the_declared_order_wins() {
    fn setter(name: &'static str) -> System {
        System::for_each::<Entity, (), Commands>(name, move |id, mut commands| {
            commands.set(id, name)
        })
    }
    for mut world in threaded_worlds() {
        world.spawn_n(600, |_| "neither").unwrap();
        for (first, second, winner) in [
            (setter("a"), setter("b"), "b"),
            (setter("a").after("b"), setter("b"), "a"),
            (setter("b"), setter("a").before("b"), "b"),
        ] {
            let builder = Schedule::builder().add(Phase::SIMULATION, first);
            let mut schedule = builder.add(Phase::SIMULATION, second).build(&mut world).unwrap();
            for _ in 0..3 {
                assert_eq!(schedule.run(&mut world, Duration::ZERO), []);
                assert!(world.query_ref::<&&str>().iter().all(|name| *name == winner));
            }
        }
    }
}

#[test]
fn add_remove_add_and_set_among_other_commands_are_not_merged() {
    let [(mut played, heard), (mut direct, expected)] = [(); 2].map(|()| {
        let (mut world, heard) = (World::new(), Arc::new(Mutex::new(Vec::new())));
        for on in [On::Add, On::Set, On::Remove, On::Despawn] {
            let heard = heard.clone();
            world.observe::<u32>(on, "log", move |world, id, _| {
                heard.lock().unwrap().push((on, id, *world.get::<u32>(id).unwrap()));
            });
        }
        world.spawn_n(3, |_| Tag).unwrap();
        (world, heard)
    });
    let [a, b, c] = Vec::from_iter(direct.query_ref::<Entity>())[..] else { panic!() };
    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.record().unwrap();
    macro_rules! both {
        ($($call:tt)*) => {{
            commands.$($call)*;
            direct.$($call)*.unwrap();
        }};
    }
    both!(insert(a, 1_u32));
    both!(insert(b, 2_u32));
    both!(remove::<u32>(a));
    both!(insert(c, 3_u32));
    both!(insert(a, 4_u32));
    both!(despawn(b));
    both!(set(a, 5_u32));
    assert_eq!(buffer.play(&mut played).unwrap().skipped(), []);

    let heard = heard.lock().unwrap();
    assert_eq!(*heard, *expected.lock().unwrap());
    let of_a = heard.iter().filter(|call| call.1 == a).map(|call| (call.0, call.2));
    assert_eq!(
        Vec::from_iter(of_a),
        [(On::Add, 1), (On::Set, 1), (On::Remove, 1), (On::Add, 4), (On::Set, 4), (On::Set, 5)]
    );
    assert!(played.query_ref::<(Entity, &u32)>().iter().eq(direct.query_ref::<(Entity, &u32)>()));
}

#[test]
fn a_buffer_that_is_dropped_or_cleared_unplayed_drops_each_payload_once() {
    for (policy, clears) in
        [Replay::Once, Replay::Many].into_iter().flat_map(|p| [(p, false), (p, true)])
    {
        let (mut buffer, drops) = (CommandBuffer::with_replay(policy), Drops::default());
        let payload = |n: u32| (n.to_string(), drops.track::<0>(n, false));
        let mut commands = buffer.record().unwrap();
        for n in (0..400).step_by(4) {
            let id = commands.spawn(payload(n));
            commands.insert(all::<()>(), payload(n + 1));
            commands.set(id, payload(n + 2));
            commands.parallel().write(0, |mut commands| commands.insert(id, payload(n + 3)));
        }
        assert!(drops.sorted().is_empty());
        if clears {
            buffer.clear();
            assert_eq!((drops.sorted().len(), buffer.len()), (400, 0));
        }
        drop(buffer);
        assert_eq!(drops.sorted(), Vec::from_iter(0..400));
    }
}

#[test]
fn hits_on_one_unit_from_several_threads_all_count_in_the_order_of_the_projectiles() {
    for mut world in threaded_worlds() {
        let units = world.spawn_n(3, |_| Vec::<u32>::new()).unwrap();
        world.spawn_n(1500, |i| i as u32).unwrap();
        let mut cursor = world.event_cursor::<(Entity, u32)>();
        world.insert_resource(units.clone());
        let hit = System::for_each::<&u32, (), (Res<Vec<Entity>>, EventWriter<(Entity, u32)>)>(
            "hit",
            |n, (units, mut hits)| hits.send((units[*n as usize % 3], *n)),
        );
        let mut schedule =
            Schedule::builder().add(Phase::SIMULATION, hit).build(&mut world).unwrap();
        schedule.run(&mut world, Duration::ZERO);

        let hits = world.read_events(&mut cursor).to_vec();
        let mut wounds = world.query::<&mut Vec<u32>>().lookup();
        assert_eq!(wounds.apply(hits, |hit| hit.0, |mut wounds, hit| wounds.push(hit.1)), 0);
        for (unit, first) in units.into_iter().zip(0..) {
            let expected = Vec::from_iter((first..1500).step_by(3));
            assert_eq!(*world.get::<Vec<u32>>(unit).unwrap(), expected);
        }
    }
}

#[test]
fn spawns_from_a_parallel_loop_get_the_same_ids_and_rows_on_any_number_of_threads() {
    #[derive(Component)]
    struct Parent(Entity);

    let [one, two, eight] = threaded_worlds().map(|mut world| {
        world.spawn_n(700, |i| i as u32).unwrap();
        let mut buffer = CommandBuffer::new();
        // Later rounds take the slots that earlier ones freed.
        for _ in 0..3 {
            let query = world.query_ref::<(Entity, &u32)>();
            query.par_for_each_with(&mut buffer.record().unwrap(), |(id, n), mut commands| {
                if n % 3 == 0 {
                    commands.despawn(id);
                    let parent = commands.spawn(n / 3 + 1);
                    commands.spawn((n * 2, Parent(parent)));
                }
            });
            assert_eq!(buffer.play(&mut world).unwrap().skipped(), []);
            buffer.clear();
        }
        check_invariants(&world);
        let rows = world.query_ref::<(Entity, &u32, Option<&Parent>)>().iter();
        Vec::from_iter(rows.map(|(id, n, parent)| (id, *n, parent.map(|parent| parent.0))))
    });
    assert!(one.len() > 1400 && one == two && one == eight);
}

#[test]
fn after_an_observer_despawns_its_entity_and_refills_the_slot_the_old_id_is_skipped() {
    for on in [On::Add, On::Set, On::Remove, On::Despawn] {
        let mut world = World::new();
        let old = world.spawn(1_u32);
        world.observe::<Tag>(on, "replace", |_, id, mut commands| {
            commands.despawn(id);
            commands.spawn(2_u32);
        });
        let mut buffer = CommandBuffer::new();
        let mut commands = buffer.record().unwrap();
        commands.insert(old, Tag);
        match on {
            On::Remove => commands.remove::<Tag>(old),
            _ => commands.despawn(old),
        }
        commands.set(old, 3_u32);
        commands.despawn(old);

        let skipped = buffer.play(&mut world).unwrap().skipped();
        assert!(skipped.iter().all(|one| one.error == Error::NoSuchEntity(old)));
        let own = skipped.iter().filter(|one| one.source.is_empty()).map(|one| one.index);
        let first = if matches!(on, On::Add | On::Set) { 1 } else { 2 };
        assert_eq!(Vec::from_iter(own), Vec::from_iter(first..4), "{on:?}");
        let (new, value) = world.query_ref::<(Entity, &u32)>().single().unwrap();
        assert!(new != old && new.index() == old.index() && *value == 2, "{on:?}");
        check_invariants(&world);
    }
}

#[test]
fn observers_that_trigger_one_another_are_stopped_at_a_depth_of_64_and_named() {
    let mut world = World::new();
    world.observe::<Tag>(On::Add, "ping", |_, id, mut commands| commands.remove::<Tag>(id));
    world.observe::<Tag>(On::Add, "bystander", |_, _, _| {});
    world.observe::<Tag>(On::Remove, "pong", |_, id, mut commands| commands.insert(id, Tag));
    let error = Error::ObserverLoop { depth: 64, observers: vec!["ping".into(), "pong".into()] };
    assert!(["64", "ping", "pong"].iter().all(|word| error.to_string().contains(word)));

    world.spawn(Tag);
    assert_eq!(Vec::from_iter(world.take_skipped().iter().map(|one| &one.error)), [&error]);

    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.record().unwrap();
    let ids = [commands.spawn(Tag), commands.spawn(Tag), commands.spawn(7_u32)];
    let playback = buffer.play(&mut world).unwrap();
    assert_eq!(Vec::from_iter(playback.skipped().iter().map(|one| &one.error)), [&error; 2]);
    assert!(ids.iter().all(|id| world.contains(playback.resolve(*id).unwrap())));
    check_invariants(&world);
}

#[test]
fn a_component_is_aligned_wherever_a_buffer_clones_maps_or_drops_it() {
    macro_rules! check {
        ($($align:literal)*) => {$({
            #[derive(Component)]
            #[repr(align($align))]
            struct Aligned(u8);

            impl Aligned {
                fn check(&self) {
                    // The compiler would otherwise take a reference's alignment on trust.
                    assert_eq!(std::hint::black_box(&raw const *self).addr() % $align, 0);
                }
            }
            impl Clone for Aligned {
                fn clone(&self) -> Aligned {
                    self.check();
                    Aligned(self.0)
                }
            }
            impl harrow_ecs::MapEntities for Aligned {
                fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {
                    self.check();
                }
            }
            impl Drop for Aligned {
                fn drop(&mut self) {
                    self.check();
                }
            }

            for policy in [Replay::Once, Replay::Many] {
                let (mut world, mut buffer) = (World::new(), CommandBuffer::with_replay(policy));
                for plays in [true, false, true] {
                    let mut commands = buffer.record().unwrap();
                    for n in 0..5 {
                        let id = commands.spawn(n);
                        commands.insert(id, (n, Aligned(n)));
                        commands.parallel().write(0, |mut commands| commands.spawn(Aligned(n)));
                        commands.set(all::<()>(), Aligned(9));
                    }
                    if plays {
                        assert_eq!(buffer.play(&mut world).unwrap().skipped(), []);
                    }
                    buffer.clear();
                }
                let values = world.query_ref::<&Aligned>().iter().inspect(|value| value.check());
                assert_eq!(Vec::from_iter(values.map(|value| value.0)), [9; 20]);
            }
        })*};
    }
    check!(32 64 256 4096);
}
