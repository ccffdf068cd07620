//! Components that bring others with them.

use std::cell::Cell;
use std::sync::{Arc, Mutex};

use harrow_ecs::prelude::*;
use harrow_ecs::{Cursor, testing};

use crate::common::{Tag, panic_of};

#[derive(Component, Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[harrow(requires(Speed, Inventory))]
#[repr(C)]
struct Unit(u32);

/// It closes a cycle.
#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split, row_versions, requires(Unit), requires(Side))]
struct Speed(f32, u8);

impl Default for Speed {
    fn default() -> Speed {
        Speed(1.5, 7)
    }
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Inventory(String);

impl Default for Inventory {
    fn default() -> Inventory {
        Inventory("bread".into())
    }
}

#[derive(Component, Clone, Default, Debug, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Side(u8);

fn whole(world: &World) -> usize {
    let rows = world.query_ref::<(&Unit, &Speed, &Inventory, &Side)>().iter();
    rows.filter(|it| (*it.1, it.2, it.3) == (Speed::default(), &Inventory::default(), &Side(0)))
        .count()
}

#[test]
fn every_way_to_gain_a_component_brings_all_that_it_requires() {
    let ways: [fn(&mut World, usize); 8] = [
        |world, count| (0..count).for_each(|_| _ = world.spawn(Unit(1))),
        |world, count| _ = world.spawn_batch((0..count).filter(|_| true).map(|_| Unit(1))),
        |world, count| _ = world.spawn_columns(vec![Speed::default(); count]),
        |world, count| {
            let unit = world.register::<Unit>();
            world.spawn_defaults(&[unit], count).unwrap();
        },
        |world, count| {
            for id in world.spawn_n(count, |_| Tag).unwrap() {
                world.insert(id, Unit(1)).unwrap();
            }
        },
        |world, count| {
            world.spawn_n(count, |_| Tag).unwrap();
            world.query::<&Tag>().insert(Unit(1)).unwrap();
        },
        |world, count| {
            let unit = world.register::<Unit>();
            for (index, id) in world.spawn_n(count, |_| Tag).unwrap().into_iter().enumerate() {
                match index % 2 {
                    0 => world.insert_default(id, unit).unwrap(),
                    _ => world.insert_bytes(id, unit, &[0; 4]).unwrap(),
                }
            }
        },
        |world, count| {
            let mut buffer = CommandBuffer::new();
            (0..count).for_each(|_| _ = buffer.record().unwrap().spawn(Unit(1)));
            buffer.play(world).unwrap();
        },
    ];
    for (number, way) in ways.into_iter().enumerate() {
        let (mut world, mut cursor) = (World::new(), Cursor::new());
        assert_eq!(world.query_ref::<()>().filter::<Added<Speed>>().since(&mut cursor).count(), 0);
        way(&mut world, 3000);
        assert_eq!(whole(&world), 3000, "way {number}");
        let new = world.query_ref::<()>().filter::<(Added<Speed>, Changed<Speed>)>();
        assert_eq!(new.since(&mut cursor).count(), 3000, "way {number}");
        assert!(world.report().empty_tables <= 1, "way {number} went through other tables");
        testing::check_invariants(&world);
    }
}

#[test]
fn a_value_that_is_given_or_there_already_stays() {
    let mut world = World::new();
    let entity = world.spawn((Inventory("sword".into()), Side(2)));
    world.set_enabled::<Inventory>(entity, false).unwrap();
    world.insert(entity, (Unit(1), Speed(9.0, 9))).unwrap();
    assert_eq!(world.is_enabled::<Inventory>(entity), Ok(false));
    let (speed, inventory, side) = world.remove::<(Speed, Inventory, Side)>(entity).unwrap();
    assert_eq!((speed, &*inventory.0, side), (Speed(9.0, 9), "sword", Side(2)));
}

#[test]
fn one_that_is_removed_comes_back_with_an_insert_but_not_with_a_set_or_a_clone() {
    let mut world = World::new();
    let entity = world.spawn(Unit(1));
    world.remove::<Side>(entity).unwrap();
    world.set(entity, Unit(2)).unwrap();
    let clone = world.spawn_clone(entity).unwrap();
    assert!(!world.has::<Side>(entity) && !world.has::<Side>(clone));
    world.insert(entity, Unit(3)).unwrap();
    assert_eq!(whole(&world), 1);
}

#[test]
fn observers_hear_of_a_required_component_once_the_entity_is_whole() {
    let (mut world, heard) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    for on in [On::Add, On::Set] {
        let heard = Arc::clone(&heard);
        world.observe::<Speed>(on, "hear", move |world, _, _| {
            heard.lock().unwrap().push((on, whole(world)))
        });
    }
    let entity = world.spawn(Tag);
    for _ in 0..2 {
        world.insert(entity, Unit(1)).unwrap();
    }
    assert_eq!(*heard.lock().unwrap(), [(On::Add, 1), (On::Set, 1)]);
}

thread_local!(static ALIVE: Cell<i32> = const { Cell::new(0) });

#[derive(Component)]
struct Counted;

impl Default for Counted {
    fn default() -> Counted {
        ALIVE.set(ALIVE.get() + 1);
        Counted
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
    }
}

#[derive(Component)]
struct Broken;

impl Default for Broken {
    fn default() -> Broken {
        panic!("no default today")
    }
}

#[derive(Component, Clone)]
#[harrow(requires(Counted, Broken))]
struct Cursed;

#[test]
fn a_default_that_panics_changes_nothing_and_leaks_nothing() {
    let mut world = World::new();
    let old = world.spawn(Tag);
    assert_eq!(panic_of(|| world.spawn(Cursed)), "no default today");
    panic_of(|| world.insert(old, Cursed).is_ok());
    panic_of(|| world.spawn_n(10, |_| Cursed));
    panic_of(|| world.query::<&Tag>().insert(Cursed).is_ok());
    assert_eq!((world.len(), world.has::<Cursed>(old), ALIVE.get()), (1, false, 0));
    testing::check_invariants(&world);
}
