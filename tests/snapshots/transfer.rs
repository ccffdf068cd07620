//! The API under saves and replication, as a program with a format of its own uses and misuses it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use harrow_ecs::prelude::*;
use harrow_ecs::transfer::*;

fn id(index: u32, generation: u32) -> Entity {
    Entity::from_bits(u64::from(generation) << 32 | u64::from(index)).unwrap()
}

fn column<'a, T: Component>(world: &mut World, values: Values<'a>) -> Vec<Column<'a>> {
    vec![Column { component: world.register::<T>(), values, disabled: Vec::new() }]
}

fn panic_of<T>(work: impl FnOnce() -> T) -> String {
    let payload = catch_unwind(AssertUnwindSafe(|| _ = work())).unwrap_err();
    let text = payload.downcast_ref::<&str>().map(|text| text.to_string());
    text.unwrap_or_else(|| *payload.downcast().unwrap())
}

#[test]
fn ids_are_checked_alike_whether_or_not_they_are_in_order() {
    let mut world = World::new();
    let ids = Vec::from_iter((0..600).map(|index| id(index, 1 + index % 3)));
    for place in [3, 300, 599] {
        for (bad, why) in
            [(id(2, 9), "same number"), (id(place, 1 << 31), "generation"), (id(70_000, 1), "gap")]
        {
            let mut ids = ids.clone();
            ids[place as usize] = bad;
            let error = Import::new(&world, [ids], &[]).unwrap_err();
            assert!(error.entity == bad && error.why.contains(why), "{error}");
        }
    }
    assert_eq!(Import::new(&world, [ids.clone()], &[id(5, 7)]).unwrap_err().entity, id(5, 7));
    let import = Import::new(&world, [ids[..512].to_vec()], &[]).unwrap();
    import.replace(&mut world, vec![vec![]]).unwrap().1.resume();
    assert!(ids[..512].iter().all(|id| world.contains(*id)));
    assert_eq!(world.spawn(()), id(512, 1));
    harrow_ecs::testing::check_invariants(&world);
}

#[test]
fn an_import_refuses_edges_that_would_break_a_graph() {
    let ([a, b, c], tree) = ([0, 1, 2].map(|index| id(index, 1)), Kind::of::<ChildOf>());
    let mut world = World::new();
    let mut import = Import::new(&world, [[a, b, c]], &[]).unwrap();
    import.relate(tree, a, b).unwrap();
    assert_eq!(import.relate(tree, b, a), Err(BadEdge::Cycle));
    assert_eq!(import.relate(tree, a, c), Err(BadEdge::SourceTaken(b)));
    assert_eq!(import.relate(tree, b, id(0, 2)), Err(BadEdge::Absent));
    world.spawn(());
    let new = import.add(&mut world, vec![vec![]], |_, _| {}).unwrap();
    let graph = Graph::of(&world, tree);
    assert!(graph.neighbours(new[0], Side::Targets).eq([new[1]]));
    assert_eq!(graph.neighbours(id(new[0].index(), 2), Side::Targets).count(), 0);
}

#[test]
fn columns_that_do_not_fit_and_images_of_other_worlds_change_nothing() {
    let mut world = World::new();
    let old = world.spawn(7_u32);
    for values in
        [Values::new(vec![1_u8]), Values::new(vec![1_u32, 2]), Values::bytes(vec![0; 4], 4)]
    {
        let columns = vec![column::<u32>(&mut world, values)];
        let import = Import::new(&world, [[id(0, 5)]], &[]).unwrap();
        assert!(panic_of(|| import.replace(&mut world, columns)).contains("column of `u32`"));
    }
    let image = Image::take(&mut World::new(), |_| false).unwrap();
    assert!(panic_of(|| image.restore(&mut world)).contains("another world"));
    assert!(
        panic_of(|| world.set_backlog(vec![1_u8], vec![("late".into(), 2)])).contains("`late`")
    );
    assert_eq!((world.len(), world.get::<u32>(old)), (1, Ok(&7)));
}

#[test]
fn a_panic_in_reading_packed_values_leaves_none_of_the_entities() {
    for replace in [false, true] {
        let mut world = World::new();
        world.spawn(7_u8);
        let read = |bytes: &[u8]| if bytes[0] == 0 { panic!("unreadable") } else { bytes[0] };
        let columns =
            [&[1, 2], &[3, 0]].map(|bytes| column::<u8>(&mut world, Values::packed(bytes, read)));
        let groups = [[id(0, 1), id(1, 1)], [id(2, 1), id(3, 1)]];
        let import = Import::new(&world, groups, &[]).unwrap();
        let message = panic_of(|| match replace {
            true => drop(import.replace(&mut world, columns.into())),
            false => drop(import.add(&mut world, columns.into(), |_, _| {})),
        });
        assert_eq!((&*message, world.len()), ("unreadable", usize::from(!replace)));
        harrow_ecs::testing::check_invariants(&world);
    }
}

#[test]
fn observers_hear_of_an_update_once_it_is_whole_and_not_of_what_came_and_went() {
    let (mut world, heard) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    let log = Arc::clone(&heard);
    world.observe::<u32>(On::Add, "log", move |world, entity, _| {
        log.lock().unwrap().push((entity, world.has::<u8>(entity)));
    });
    let [kept, brief] = [(); 2].map(|()| world.spawn(()));
    Update::run(&mut world, |update| {
        update.write(brief, 1_u32)?;
        update.write(kept, 1_u32)?;
        update.despawn(&[brief])?;
        assert!(update.despawn(&[brief]).is_err() && update.write(brief, 1_u8).is_err());
        update.reorder(Kind::of::<ChildOf>(), brief, Side::Sources, &[kept]);
        update.write(kept, 1_u8)
    })
    .unwrap();
    assert_eq!(*heard.lock().unwrap(), [(kept, true)]);
}

#[test]
fn imports_restores_and_updates_do_not_pile_up_the_tables_of_old_shared_values() {
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[harrow(shared)]
    struct Team(u32, Arc<()>);

    let (mut world, token) = (World::new(), Arc::new(()));
    let team = |index| Team(index, Arc::clone(&token));
    let mut images = Vec::new();
    for index in 0..400 {
        let columns = vec![column::<Team>(&mut world, Values::new(vec![team(index)]))];
        let import = Import::new(&world, [[id(0, 1)]], &[]).unwrap();
        import.replace(&mut world, columns).unwrap().1.resume();
    }
    assert!(Arc::strong_count(&token) < 200);
    for index in 0..400 {
        Update::run(&mut world, |update| update.write(id(0, 1), team(index))).unwrap();
    }
    assert!(Arc::strong_count(&token) < 200);
    for index in 0..400 {
        world.insert(id(0, 1), team(index)).unwrap();
        images.push(Image::take(&mut world, |_| false).unwrap());
    }
    images.into_iter().for_each(|image| image.restore(&mut world).unwrap().resume());
    assert!(Arc::strong_count(&token) < 200);
}
