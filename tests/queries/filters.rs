//! Filters go by enabled components, and single entities are found through them.

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{
    Extractor, Filter, IncludeDisabled, Lazy, OneOf, RuntimeFilter, RuntimeQuery,
};

use crate::common::{Mixed, Tag, panic_of, worlds};

#[derive(Component, Clone, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u8);

#[kernel]
fn list(entity: Entity, #[extract] found: &mut Extractor<Entity>) {
    found.push(entity);
}

#[track_caller]
fn assert_gives<F: Filter>(world: &World, same: RuntimeFilter, expected: &[Entity]) {
    let query = || world.query_ref::<Entity>().filter::<F>();
    assert_eq!(Vec::from_iter(query()), expected);

    let mut found = Vec::new();
    for chunk in query().chunks() {
        found.extend(chunk.mask().rows().map(|row| chunk.entities()[row]));
    }
    for mut chunk in RuntimeQuery::new(world, &[], &[same]).unwrap().chunks_ref(world) {
        let entities = chunk.entities();
        found.extend(chunk.columns().0.rows().map(|row| entities[row]));
    }
    assert_eq!(found, expected.repeat(2));

    let mut extractor = Extractor::new(&mut found);
    world.query_ref().filter::<F>().run(list(&mut extractor));
    assert_eq!(extractor.finish().unwrap(), expected);
}

#[test]
fn exactly_one_of_counts_a_disabled_component_as_absent() {
    fn give<T: Component>(world: &mut World, entity: Entity, value: T, state: u32) {
        if state > 0 {
            world.insert(entity, value).unwrap();
            world.set_enabled::<T>(entity, state == 2).unwrap();
        }
    }
    // Each of the three is absent, disabled or enabled.
    let states = |n: u32| [n % 3, n / 3 % 3, n / 9 % 3];
    for mut world in worlds() {
        for n in 0..27 * 11 {
            let (entity, [a, b, c]) = (world.spawn(n), states(n));
            give(&mut world, entity, Tag, a);
            give(&mut world, entity, Mixed::new(n), b);
            give(&mut world, entity, Team(1), c);
        }
        let ids =
            vec![world.register::<Tag>(), world.register::<Mixed>(), world.register::<Team>()];
        let having = |counts: &[usize]| {
            let count = |n| states(n).into_iter().filter(|state| *state == 2).count();
            let all = world.query_ref::<(Entity, &u32)>().iter();
            Vec::from_iter(all.filter(|row| counts.contains(&count(*row.1))).map(|row| row.0))
        };
        let (one, some) = (having(&[1]), having(&[1, 2, 3]));
        assert_eq!((one.len(), some.len()), (12 * 11, 19 * 11));
        assert_gives::<OneOf<(Tag, Mixed, Team)>>(&world, RuntimeFilter::OneOf(ids.clone()), &one);
        assert_gives::<AnyOf<(Tag, Mixed, Team)>>(&world, RuntimeFilter::AnyOf(ids), &some);
    }
}

#[test]
fn a_query_that_was_used_before_anything_was_disabled_honours_the_bits() {
    let mut world = World::new();
    let ids = world.spawn_batch([1_u32, 2]).unwrap();
    let mut prepared = harrow_ecs::PreparedQuery::<Option<&u32>>::new(&world);
    let mut values = |world: &World| {
        let options = Vec::from_iter(prepared.query_ref(world).iter().map(|value| value.copied()));
        (options, world.query_ref::<&u32>().count())
    };
    assert_eq!(values(&world), (vec![Some(1), Some(2)], 2));
    world.set_enabled::<u32>(ids[0], false).unwrap();
    assert_eq!(values(&world), (vec![None, Some(2)], 1));
}

#[test]
fn an_optional_tuple_needs_all_of_its_members_enabled() {
    let mut world = World::new();
    let ids = world.spawn_n(3, |_| (1_u8, 1_u16)).unwrap();
    world.spawn(1_u8);
    world.set_enabled::<u8>(ids[0], false).unwrap();
    world.set_enabled::<u16>(ids[1], false).unwrap();
    let pairs = world.query::<Option<(&u8, &mut u16)>>().iter().map(|pair| pair.is_some());
    assert_eq!(Vec::from_iter(pairs), [false, false, true, false]);
}

#[test]
fn a_lookup_says_why_it_gives_no_item() {
    let mut world = World::new();
    let [a, b, disabled, dead] = [0, 1, 2, 3].map(|n| world.spawn((Mixed::new(n), Team(1))));
    let others = [
        disabled,
        world.spawn((Mixed::new(4), Team(1), Tag)),
        world.spawn((Mixed::new(5), Team(2))),
        world.spawn(Team(1)),
    ];
    world.set_enabled::<Mixed>(disabled, false).unwrap();
    world.despawn(dead).unwrap();
    // It takes the dead one's slot.
    world.spawn((Mixed::new(6), Team(1)));

    let query = world.query::<&mut Mixed>().filter::<Without<Tag>>().with_shared(Team(1));
    let mut lookup = query.lookup();
    for other in others {
        let error = lookup.get_many_mut([a, other]).unwrap_err();
        assert!(
            matches!(error, Error::NoMatch { entity, terms } if entity == other && terms.contains("Mixed"))
        );
        assert_eq!(lookup.get_mut(other).err(), Some(error));
    }
    for gone in [dead, Entity::DANGLING] {
        assert_eq!(lookup.get_many_mut([a, gone]).err(), Some(Error::NoSuchEntity(gone)));
    }
    assert_eq!(lookup.get_many_mut([a, b, a]).err(), Some(Error::DuplicateEntity(a)));
    assert!(lookup.get_many_mut([]).is_ok());
    drop(lookup);

    let [mut second, mut first] = world.query::<&mut Mixed>().get_many([b, a]).unwrap();
    std::mem::swap(&mut *first, &mut *second);
    drop((first, second));
    assert_eq!([a, b].map(|entity| world.get::<Mixed>(entity).unwrap().small), [1, 0]);
}

#[test]
fn single_says_how_many_entities_match() {
    let mut world = World::new();
    let single = |world: &World| match world.query_ref::<&usize>().single() {
        Ok(value) => Ok(*value),
        Err(Error::NotSingle { count, .. }) => Err(count),
        Err(other) => panic!("{other}"),
    };
    assert_eq!(single(&world), Err(0));
    let ids = world.spawn_n(200, |i| i).unwrap();
    for (left, entity) in (2..=200).rev().zip(&ids) {
        assert_eq!(single(&world), Err(left));
        world.set_enabled::<usize>(*entity, false).unwrap();
    }
    assert_eq!(single(&world), Ok(199));
}

#[test]
fn no_wrapper_hides_a_second_use_of_what_a_query_writes() {
    let mut world = World::new();
    let messages = [
        panic_of(|| world.query::<(Lazy<&mut Tag>, Option<&Tag>)>().count()),
        panic_of(|| world.query::<(IncludeDisabled<&Tag>, Option<(&u8, &mut Tag)>)>().count()),
        panic_of(|| world.query::<(&mut Enabled<Tag>, &Enabled<Tag>)>().count()),
    ];
    assert!(messages.iter().all(|message| message.contains("common::Tag")), "{messages:?}");
    assert_eq!(world.query::<(&mut Enabled<Tag>, &mut Tag)>().count(), 0);
}
