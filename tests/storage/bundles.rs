//! Structs that derive `Bundle`, and components that come disabled.

#![forbid(unsafe_code)]

use harrow_ecs::Error;
use harrow_ecs::command::{Replay, all};
use harrow_ecs::prelude::*;

use crate::common::{Drops, Mixed, Tag, Tracked};

#[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u8);

// These have the names of types that the derive uses.
#[derive(Component, Clone, Debug, PartialEq)]
struct Part(Entity);
#[derive(Component, Clone, Debug, PartialEq)]
struct Table;

#[derive(Bundle, Clone, Debug, PartialEq)]
struct Body<T>(Mixed, T);

/// Public, with private members.
#[derive(Bundle, Clone, Debug, PartialEq)]
pub struct Knight {
    body: Body<u32>,
    gear: (Part, Table),
    team: Team,
    nothing: Nothing,
}

#[derive(Bundle, Clone, Debug, PartialEq)]
struct Nothing;

fn knight(n: u32) -> Knight {
    let gear = (Part(Entity::DANGLING), Table);
    Knight { body: Body(Mixed::new(n), n), gear, team: Team(n as u8 % 2), nothing: Nothing }
}

#[test]
fn a_nested_struct_goes_wherever_a_tuple_does() {
    let mut world = World::new();
    let mut ids = vec![world.spawn(knight(0)), world.spawn(Tag), world.spawn((knight(9), true))];
    world.insert(ids[1], knight(1)).unwrap();
    world.set(ids[2], knight(2)).unwrap();
    ids.extend(world.spawn_batch((3..50).map(knight)).unwrap());
    ids.extend(world.spawn_n(50, |index| 50 + index as u64).unwrap());
    world.query::<&u64>().insert_with(|n| knight(*n as u32)).unwrap();
    for (n, id) in (0..).zip(ids) {
        assert_eq!(world.remove::<Knight>(id), Ok(knight(n)));
        assert!(!world.has::<Mixed>(id));
    }
}

#[test]
fn commands_clone_a_struct_and_replace_the_placeholders_in_it() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::with_replay(Replay::Many));
    let mut commands = buffer.record().unwrap();
    let horse = commands.spawn("horse");
    let rider = commands.spawn(Knight { gear: (Part(horse), Table), ..knight(1) });
    commands.insert(all::<With<&str>>(), Body(Mixed::new(7), 7_u8));
    for _ in 0..2 {
        let played = buffer.play(&mut world).unwrap();
        let [horse, rider] = [horse, rider].map(|it| played.resolve(it).unwrap());
        assert_eq!((world.get::<Part>(rider), world.get::<u8>(horse)), (Ok(&Part(horse)), Ok(&7)));
    }
}

#[test]
fn a_struct_that_is_refused_is_given_back_and_each_value_is_dropped_once() {
    let (mut world, drops) = (World::new(), Drops::default());
    let twice = (Body(Mixed::new(1), drops.track::<0>(1, false)), Mixed::new(2));
    let refused = world.try_spawn(twice).unwrap_err();
    assert!(matches!(refused.error, Error::DuplicateComponent { .. }));
    let entity = world.spawn(refused.value.0);
    world.insert(entity, Body(Mixed::new(1), drops.track::<0>(2, false))).unwrap();
    assert_eq!((drops.sorted(), world.get::<Tracked<0>>(entity).unwrap().number), (vec![1], 2));
}

#[derive(Bundle, Clone)]
struct Unlit {
    flame: Disabled<f32>,
    fuel: u32,
}

#[test]
fn a_component_comes_disabled_by_every_way_in_and_observers_see_it_so() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    world.observe::<f32>(On::Set, "look", |world, id, _| {
        assert_eq!(world.is_enabled::<f32>(id), Ok(false))
    });
    let unlit = || Unlit { flame: Disabled(1.0), fuel: 3 };
    world.spawn(unlit());
    world.spawn_n(100, |_| unlit()).unwrap();
    let bare = world.spawn(());
    world.insert(bare, unlit()).unwrap();
    world.set_enabled::<f32>(bare, true).unwrap();
    world.set(bare, unlit()).unwrap();
    world.spawn_n(100, |_| Tag).unwrap();
    world.query::<&Tag>().insert(unlit()).unwrap();
    buffer.record().unwrap().spawn(unlit());
    buffer.play(&mut world).unwrap();
    assert_eq!(world.query_ref::<&u32>().filter::<Disabled<f32>>().count(), 203);
}
