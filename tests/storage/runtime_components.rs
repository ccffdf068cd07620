//! Components are reached by id and as bytes, and bad input is a typed error.

use bytemuck::{Pod, Zeroable};
use harrow_ecs::prelude::*;
use harrow_ecs::query::{RuntimeFilter, RuntimeQuery, RuntimeTerm};
use harrow_ecs::{Error, testing};

use crate::common::Tag;

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[harrow(split)]
#[repr(C)]
struct Pair {
    wide: u32,
    narrow: [u16; 2],
}

impl Default for Pair {
    fn default() -> Pair {
        Pair { wide: 1, narrow: [2, 3] }
    }
}

#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[harrow(shared)]
#[repr(C)]
struct Team(u32);

#[test]
fn a_layout_that_no_type_can_have_is_refused() {
    let mut world = World::new();
    let too_large = [(0, 4 << 20), (usize::MAX, 1), (usize::MAX - 7, 8)];
    for (size, align) in [(0, 0), (4, 0), (6, 3), (12, 12), (6, 4)].into_iter().chain(too_large) {
        let error = Error::BadLayout { name: "odd".into(), size, align };
        assert_eq!(world.register_runtime("odd", size, align), Err(error));
    }
    assert_eq!(world.components().len(), 0);
}

#[test]
fn a_component_too_large_for_memory_is_an_error_and_not_an_abort() {
    for size in [1 << 30, isize::MAX as usize / 16, isize::MAX as usize / 2, isize::MAX as usize] {
        let mut world = World::with_config(Config::new().memory_limit(1 << 20)).unwrap();
        let ids = ["a", "b", "c"].map(|name| world.register_runtime(name, size, 1));
        if let [Ok(a), Ok(b), Ok(c)] = ids {
            assert!(world.spawn_defaults(&[a], 1).is_err());
            assert!(world.spawn_defaults(&[a, b, c], 1).is_err());
        }
        testing::check_invariants(&world);
    }
}

#[test]
fn a_name_is_taken_by_a_type_or_by_another_layout() {
    let mut world = World::new();
    let mana = world.register_runtime("mana", 8, 4).unwrap();
    assert_eq!(world.register_runtime("mana", 8, 4), Ok(mana));
    let taken = |name: &str, size| Err(Error::NameTaken { name: name.into(), size, align: 4 });
    assert_eq!(world.register_runtime("mana", 4, 4), taken("mana", 8));
    assert_eq!(world.register_runtime("mana", 8, 8), taken("mana", 8));
    world.register::<u32>();
    assert_eq!(world.register_runtime("u32", 4, 4), taken("u32", 4));
    assert_eq!(world.component_named("mana").map(|info| info.id()), Some(mana));
    assert!(world.component_named("man").is_none());
}

#[test]
fn bytes_of_the_wrong_size_or_for_a_type_that_is_not_pod_change_nothing() {
    let mut world = World::new();
    let mana = world.register_runtime("mana", 4, 4).unwrap();
    let entity = world.spawn((true, Team(1), String::new()));
    for given in [0, 3, 5, 8] {
        let error = Error::WrongSize { component: "mana".into(), size: 4, given };
        assert_eq!(world.insert_bytes(entity, mana, &vec![1; given]), Err(error));
    }
    assert!(matches!(world.get_bytes(entity, mana), Err(Error::MissingComponent { .. })));

    let own = world.components_of(entity).unwrap().map(|info| (info.id(), info.size()));
    for (id, size) in Vec::from_iter(own) {
        let errors = [
            world.insert_bytes(entity, id, &vec![7; size]).err(),
            world.get_bytes(entity, id).err(),
            RuntimeQuery::new(&world, &[RuntimeTerm::OptionalRead(id)], &[]).err(),
        ];
        assert!(errors.iter().all(|error| matches!(error, Some(Error::NotPod { .. }))));
    }
    assert_eq!(world.query_ref::<(&bool, &Team)>().single(), Ok((&true, &Team(1))));
}

#[test]
fn an_id_that_the_world_never_gave_is_refused() {
    let (mut world, mut other) = (World::new(), World::new());
    other.register::<u8>();
    let (entity, id) = (world.spawn(1_u8), other.register::<u16>());
    let nested = RuntimeFilter::Or(vec![RuntimeFilter::OneOf(vec![id])]);
    let errors = [
        world.spawn_defaults(&[id], 1).err(),
        world.insert_bytes(entity, id, &[0, 0]).err(),
        world.get_bytes(entity, id).err(),
        world.remove_by_id(entity, id).err(),
        world.set_enabled_by_id(entity, id, false).err(),
        world.is_enabled_by_id(entity, id).err(),
        RuntimeQuery::new(&world, &[RuntimeTerm::Read(id)], &[]).err(),
        RuntimeQuery::new(&world, &[], &[nested]).err(),
    ];
    assert_eq!(errors.to_vec(), vec![Some(Error::NoSuchComponent(id)); 8]);
}

#[test]
fn byte_columns_are_aligned_start_as_zeros_and_survive_moves_and_clones() {
    for (size, align) in
        [(0, 1), (0, 256), (1, 1), (3, 1), (12, 4), (96, 32), (256, 256), (4096, 4096)]
    {
        let mut world = World::new();
        // The defaults must not be what this leaves behind.
        world.spawn_n(4000, |_| u64::MAX).unwrap();
        world.clear();
        world.shrink();
        let ids = [world.register::<u8>(), world.register_runtime("blob", size, align).unwrap()];
        let entities = world.spawn_defaults(&ids, 150).unwrap();
        let value =
            |entity: Entity| Vec::from_iter((0..size).map(|at| (at as u32 + entity.index()) as u8));

        let mut query = RuntimeQuery::new(&world, &[RuntimeTerm::Write(ids[1])], &[]).unwrap();
        for mut chunk in query.chunks(&mut world) {
            let values = Vec::from_iter(chunk.entities().iter().flat_map(|entity| value(*entity)));
            let mut column = chunk.columns().1.next().flatten().unwrap();
            let bytes = column.bytes_mut().unwrap();
            assert!(bytes.as_ptr().addr().is_multiple_of(align.max(64)), "{size}, {align}");
            assert!(bytes.iter().all(|byte| *byte == 0));
            bytes.copy_from_slice(&values);
        }
        world.insert(entities[3], Tag).unwrap();
        world.remove_by_id(entities[70], ids[0]).unwrap();
        world.query::<&u8>().insert(1.0_f64).unwrap();
        let clone = world.spawn_clones(entities[9], 40).unwrap()[39];
        assert_eq!(*world.get_bytes(clone, ids[1]).unwrap(), value(entities[9]));
        for entity in entities {
            assert_eq!(*world.get_bytes(entity, ids[1]).unwrap(), value(entity));
        }
        testing::check_invariants(&world);
    }
}

#[test]
fn a_split_component_has_whole_bytes_for_an_entity_and_a_slice_for_each_field() {
    let mut world = World::new();
    let (id, entity) = (world.register::<Pair>(), world.spawn(()));
    let pair = Pair { wide: 7, narrow: [8, 9] };
    let unaligned = [&[0], bytemuck::bytes_of(&pair)].concat();
    world.insert_bytes(entity, id, &unaligned[1..]).unwrap();
    assert_eq!(*world.get::<Pair>(entity).unwrap(), pair);
    assert_eq!(*world.get_bytes(entity, id).unwrap(), unaligned[1..]);

    let mut query = RuntimeQuery::new(&world, &[RuntimeTerm::Write(id)], &[]).unwrap();
    for mut chunk in query.chunks(&mut world) {
        let mut column = chunk.columns().1.next().flatten().unwrap();
        assert!(matches!(column.bytes(), Err(Error::SplitColumn { .. })));
        assert!(matches!(column.bytes_mut(), Err(Error::SplitColumn { .. })));
        assert!(column.fields().map(<[u8]>::len).eq([4, 2, 2]));
        assert!(column.fields().all(|field| field.as_ptr().addr().is_multiple_of(64)));
        column.fields_mut().unwrap().nth(1).unwrap().fill(0);
    }
    assert_eq!(*world.get::<Pair>(entity).unwrap(), Pair { wide: 7, narrow: [0, 9] });
}

#[test]
fn a_byte_column_is_written_only_with_the_right_to_and_marked_only_then() {
    let mut world = World::new();
    world.spawn((1_u8, 1_u16, 1_u32));
    let [a, b, c] = ["u8", "u16", "u32"].map(|name| world.component_named(name).unwrap().id());
    let twice =
        RuntimeQuery::new(&world, &[RuntimeTerm::Read(a), RuntimeTerm::OptionalWrite(a)], &[]);
    assert_eq!(twice.err(), Some(Error::DuplicateTerm { component: "u8".into() }));

    let terms = [RuntimeTerm::Read(a), RuntimeTerm::Write(b), RuntimeTerm::OptionalWrite(c)];
    let mut query = RuntimeQuery::new(&world, &terms, &[]).unwrap();
    let mut readers =
        [a, b, c].map(|id| RuntimeQuery::new(&world, &[], &[RuntimeFilter::Changed(id)]).unwrap());
    let mut changed =
        |world: &World| readers.each_mut().map(|reader| reader.chunks_ref(world).count());
    assert_eq!(changed(&world), [1, 1, 1]);

    for mut chunk in query.chunks_ref(&world) {
        for mut column in chunk.columns().1.flatten() {
            assert!(matches!(column.bytes_mut(), Err(Error::ReadOnlyColumn { .. })));
            assert!(column.fields_mut().is_err());
        }
    }
    for mut chunk in query.chunks(&mut world) {
        let mut columns = Vec::from_iter(chunk.columns().1.flatten());
        assert!(matches!(columns[0].bytes_mut(), Err(Error::ReadOnlyColumn { .. })));
        assert_eq!(columns[1].bytes().unwrap(), 1_u16.to_ne_bytes());
        columns[2].bytes_mut().unwrap();
    }
    assert_eq!(changed(&world), [0, 0, 1]);
}

#[test]
fn defaults_of_every_layout_are_spawned_from_a_list_of_ids() {
    let mut world = World::new();
    let ids = [
        world.register::<Pair>(),
        world.register::<Team>(),
        world.register::<String>(),
        world.register_runtime("marker", 0, 1).unwrap(),
        world.register::<Box<u8>>(),
    ];
    assert!(matches!(world.spawn_defaults(&ids, 1), Err(Error::NoDefault { .. })));
    world.register_default::<Box<u8>>();
    let twice = world.spawn_defaults(&[ids[1], ids[0], ids[1]], 1);
    assert!(matches!(twice, Err(Error::DuplicateComponent { .. })));
    assert!(world.spawn_defaults(&ids, usize::MAX).is_err());
    assert_eq!((world.spawn_defaults(&ids, 0), world.len()), (Ok(vec![]), 0));

    let entities = world.spawn_defaults(&[ids[4], ids[3], ids[2], ids[1], ids[0]], 700).unwrap();
    let query = world.query_ref::<(&Pair, &String, &Box<u8>)>().with_shared(Team(0));
    let defaults = (Pair::default(), &String::new(), &Box::new(0));
    assert_eq!(Vec::from_iter(query.iter().map(|row| (*row.0, row.1, row.2))), [defaults; 700]);

    world.set_enabled_by_id(entities[5], ids[3], false).unwrap();
    assert_eq!(world.is_enabled_by_id(entities[5], ids[3]), Ok(false));
    assert!(world.components_of(entities[5]).unwrap().map(|info| info.id()).eq(ids));
    let bare = world.spawn_defaults(&[], 1).unwrap()[0];
    assert_eq!(world.components_of(bare).unwrap().len(), 0);
    world.despawn(bare).unwrap();
    assert_eq!(world.components_of(bare).err(), Some(Error::NoSuchEntity(bare)));
    testing::check_invariants(&world);
}
