//! Multi-components: three notes on a token.

use std::any::type_name;
use std::sync::{Arc, Mutex};

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::testing::check_invariants;

#[derive(Component, Clone, Debug, PartialEq)]
struct Note(&'static str);

fn token_with_notes(world: &mut World) -> (Entity, [Entity; 3]) {
    let token = world.spawn(());
    (token, ["a", "b", "c"].map(|text| world.add_instance(token, Note(text)).unwrap()))
}

fn notes(world: &World, owner: Entity) -> Vec<(Entity, &'static str)> {
    world.instances::<Note>(owner).map(|(id, note)| (id, note.0)).collect()
}

#[test]
fn each_note_keeps_its_id_while_the_others_come_change_and_go() {
    let mut world = World::new();
    let (token, [a, b, c]) = token_with_notes(&mut world);
    let number = world.add_instance(token, 7_u8).unwrap();
    world.instance_mut::<Note>(token, b).unwrap().0 = "B";
    world.set_instance(token, c, Note("C")).unwrap();
    assert_eq!(world.remove_instance::<Note>(token, a), Ok(Note("a")));
    let d = world.add_instance(token, Note("d")).unwrap();
    world.insert(token, 1.0_f32).unwrap();
    world.shrink();

    assert_eq!(notes(&world, token), [(b, "B"), (c, "C"), (d, "d")]);
    assert_eq!(Vec::from_iter(world.instances::<u8>(token)), [(number, &7)]);
    assert!(!world.contains(a) && !world.has::<Note>(token));
    assert_eq!(world.hierarchy().children(token).count(), 0);
}

#[test]
fn a_disabled_note_is_hidden_from_queries_but_not_from_its_owner() {
    let mut world = World::new();
    let (token, [_, b, _]) = token_with_notes(&mut world);
    world.set_enabled::<Note>(b, false).unwrap();
    assert_eq!((world.query_ref::<&Note>().count(), notes(&world, token).len()), (2, 3));
    assert_eq!(world.instance::<Note>(token, b), Ok(&Note("b")));
}

#[test]
fn an_id_that_is_removed_or_of_another_owner_or_type_is_refused() {
    let mut world = World::new();
    let (owner, [removed, b, c]) = token_with_notes(&mut world);
    let (_, [foreign, ..]) = token_with_notes(&mut world);
    world.remove_instance::<Note>(owner, removed).unwrap();
    let number = world.add_instance(owner, 7_u8).unwrap();
    for id in [removed, foreign, number, owner] {
        let error = Error::NoSuchInstance { owner, id, component: type_name::<Note>().into() };
        assert_eq!(world.instance::<Note>(owner, id).unwrap_err(), error);
        assert_eq!(world.instance_mut::<Note>(owner, id).unwrap_err(), error);
        assert_eq!(world.remove_instance::<Note>(owner, id).unwrap_err(), error);
        let refused = world.set_instance(owner, id, Note("kept")).unwrap_err();
        assert_eq!((refused.error, refused.value), (error, Note("kept")));
    }
    assert_eq!((notes(&world, owner), world.len()), (vec![(b, "b"), (c, "c")], 8));
}

#[test]
fn notes_go_with_their_owner_and_a_dead_owner_takes_none() {
    let mut world = World::new();
    let (token, [a, ..]) = token_with_notes(&mut world);
    let (other, _) = token_with_notes(&mut world);
    world.despawn(token).unwrap();
    assert_eq!((world.len(), notes(&world, other).len()), (4, 3));

    token_with_notes(&mut world);
    let refused = world.add_instance(token, Note("late")).unwrap_err();
    assert_eq!((refused.error, refused.value), (Error::NoSuchEntity(token), Note("late")));
    assert_eq!(world.instance::<Note>(token, a), Err(Error::NoSuchEntity(token)));
    assert_eq!((notes(&world, token), world.len()), (vec![], 8));
    check_invariants(&world);
}

#[test]
fn observers_hear_of_each_note_with_its_owner_and_id() {
    let (mut world, calls) = (World::new(), Arc::new(Mutex::new(Vec::new())));
    for on in [On::Add, On::Set, On::Remove, On::Despawn] {
        let calls = calls.clone();
        world.observe_instances::<Note>(on, "listen", move |world, owner, id, _| {
            calls.lock().unwrap().push((
                on,
                owner,
                id,
                world.instance::<Note>(owner, id).unwrap().0,
            ));
        });
    }
    let heard = || std::mem::take(&mut *calls.lock().unwrap());
    let token = world.spawn(Note("no instance"));
    assert_eq!(heard(), []);

    let a = world.add_instance(token, Note("a")).unwrap();
    assert_eq!(heard(), [(On::Add, token, a, "a"), (On::Set, token, a, "a")]);
    world.set_instance(token, a, Note("A")).unwrap();
    assert_eq!(heard(), [(On::Set, token, a, "A")]);
    let clone = world.spawn_clone(token).unwrap();
    let copy = notes(&world, clone)[0].0;
    assert_eq!(heard(), [(On::Add, clone, copy, "A"), (On::Set, clone, copy, "A")]);
    world.remove_instance::<Note>(token, a).unwrap();
    assert_eq!(heard(), [(On::Despawn, token, a, "A"), (On::Remove, token, a, "A")]);
    world.despawn(clone).unwrap();
    assert_eq!(heard(), [(On::Despawn, clone, copy, "A"), (On::Remove, clone, copy, "A")]);
}

#[test]
fn a_note_is_returned_even_if_an_observer_of_its_removal_despawns_the_owner() {
    let mut world = World::new();
    let (token, [a, ..]) = token_with_notes(&mut world);
    world.observe_instances::<Note>(On::Remove, "end", |_, owner, _, mut commands| {
        commands.despawn(owner)
    });
    assert_eq!(world.remove_instance::<Note>(token, a), Ok(Note("a")));
    assert!(world.is_empty());
}

#[test]
fn commands_add_change_and_remove_notes_by_their_placeholders() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let mut commands = buffer.record().unwrap();
    let token = commands.spawn(());
    let [a, b, c] = ["a", "b", "c"].map(|text| commands.add_instance(token, Note(text)));
    commands.set_instance(token, c, Note("C"));
    commands.remove_instance::<Note>(token, b);
    commands.set_instance(token, b, Note("too late"));
    let orphan = commands.add_instance(b, Note("orphan"));

    let playback = buffer.play(&mut world).unwrap();
    let [token, a, c] = [token, a, c].map(|id| playback.resolve(id).unwrap());
    assert_eq!((notes(&world, token), world.len()), (vec![(a, "a"), (c, "C")], 3));
    let skipped = playback.skipped().iter().map(|skipped| skipped.command);
    assert_eq!(Vec::from_iter(skipped), ["set_instance", "add_instance"]);
    assert_eq!(playback.resolve(orphan), None);
}

#[test]
fn a_clone_has_notes_of_its_own_in_the_same_order() {
    let mut world = World::new();
    let (token, [a, b, c]) = token_with_notes(&mut world);
    for clone in world.spawn_clones(token, 3).unwrap() {
        let (ids, texts): (Vec<_>, Vec<_>) = notes(&world, clone).into_iter().unzip();
        assert_eq!(texts, ["a", "b", "c"]);
        world.set_instance(clone, ids[0], Note("changed")).unwrap();
    }
    assert_eq!((notes(&world, token), world.len()), (vec![(a, "a"), (b, "b"), (c, "c")], 16));
}
