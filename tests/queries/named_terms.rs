//! Structs that derive `Terms`.

#![forbid(unsafe_code)]

use harrow_ecs::prelude::*;
use harrow_ecs::{Cursor, Mutable};

use crate::common::{Mixed, Tag, panic_of, worlds};

#[derive(Component)]
struct Secret(u32);

/// Public, with private members.
#[derive(Terms)]
pub struct Mover<'w> {
    id: Entity,
    mixed: &'w mut Mixed,
    secret: Option<&'w Secret>,
    inner: Inner<'w, u32>,
}

#[derive(Terms)]
struct Inner<'a, T: Mutable> {
    value: &'a mut T,
}

#[derive(Terms)]
struct Seen<'a, 'b> {
    value: &'a u32,
    tag: &'b Enabled<Tag>,
}

#[test]
fn a_struct_gives_what_its_tuple_gives_by_every_way_through() {
    for mut world in worlds() {
        let ids = world.spawn_n(100, |n| (Mixed::new(n as u32), 0_u32)).unwrap();
        world.insert(ids[3], Secret(100)).unwrap();
        world.set_enabled::<u32>(ids[5], false).unwrap();
        let step = |mut it: MoverItem| {
            it.mixed.speed += 1.0;
            *it.inner.value += it.secret.map_or(1, |secret| secret.0) + it.id.index();
        };
        world.query::<Mover>().for_each(step);
        world.query::<Mover>().par_for_each(step);
        world.query::<Mover>().iter().for_each(step);
        let mut lookup = world.query::<Mover>().lookup();
        ids.iter().for_each(|id| _ = lookup.get_mut(*id).map(step));
        for mut chunk in world.query::<Mover>().chunks() {
            let columns = chunk.columns();
            columns.mixed.speed.iter_mut().for_each(|speed| *speed += 1.0);
            assert_eq!(columns.id.len(), columns.inner.value.len());
        }
        for (n, id) in (0..).zip(&ids) {
            let (speed, value) = match n {
                3 => (8.0, 4 * 103),
                5 => (5.0, 0),
                _ => (n as f32 + 5.0, 4 * (n + 1)),
            };
            assert_eq!(
                (world.get::<Mixed>(*id).unwrap().speed, world.get::<u32>(*id)),
                (speed, Ok(&value))
            );
        }
    }
}

#[test]
fn a_struct_marks_only_what_it_writes_and_one_that_only_reads_needs_no_mutable_world() {
    let (mut world, mut cursor) = (World::new(), Cursor::new());
    let entity = world.spawn((Mixed::new(1), 4_u32, Disabled(Tag)));
    cursor.advance(&world);
    world.query::<Mover>().for_each(|mut it| *it.inner.value += 1);
    assert_eq!(
        world.query_ref::<()>().filter::<Changed<Mixed>>().since(&mut cursor.clone()).count(),
        0
    );
    let SeenItem { value, tag } =
        world.query_ref::<Seen>().filter::<Changed<u32>>().since(&mut cursor).get(entity).unwrap();
    assert_eq!((*value, tag), (5, false));
}

#[test]
fn a_struct_that_aliases_is_refused_as_a_tuple_is() {
    assert!(panic_of(|| World::new().query::<(Mover, Seen)>().count()).contains("writes `u32`"));
}
