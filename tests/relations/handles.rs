//! One entity through its handles, families, and reparenting in place.

use std::sync::mpsc;

use harrow_ecs::glam::{Affine3, Quat, Vec3};
use harrow_ecs::prelude::*;
use harrow_ecs::relation::Link;
use harrow_ecs::{Cursor, Error};

use crate::common::{Mixed, Tag, panic_of, seeds};

#[test]
fn a_handle_follows_its_entity_through_moves() -> Result<(), Error> {
    let (mut world, mut cursor) = (World::new(), Cursor::new());
    let ids = world.spawn_n(5000, |n| (Mixed::new(n as u32), n as u32))?;
    cursor.advance(&world);
    let mut entity = world.entity_mut(ids[4000])?;
    entity.get_mut::<Mixed>()?.speed = -1.0;
    entity
        .insert((Tag, Name::new("Ada")))?
        .set(7_u32)?
        .set_enabled::<Tag>(false)?
        .relate::<Link>(ids[1])?;
    assert_eq!(entity.remove::<Mixed>()?, Mixed { speed: -1.0, ..Mixed::new(4000) });
    assert_eq!(
        (entity.get::<u32>()?, entity.has::<Mixed>(), entity.is_enabled::<Tag>()?),
        (&7, false, false)
    );
    assert!(entity.targets::<Link>().eq([ids[1]]) && entity.sources::<Link>().eq([ids[1]]));
    assert_eq!(format!("{entity:?}"), r#"4000v1 "Ada" (u32, Tag, Name)"#);
    assert_eq!(entity.set(1.5_f32).unwrap_err().value, 1.5);
    assert!(entity.fetch::<(&mut u32, &Tag)>().is_err());
    assert_eq!(entity.unrelate::<Link>(ids[1])?.targets::<Link>().count(), 0);
    Ok(())
}

#[test]
fn a_handle_whose_entity_has_gone_gives_errors_and_never_another_row() {
    let mut world = World::new();
    world.observe::<Tag>(On::Add, "kill", |_, id, mut commands| commands.despawn(id));
    world.observe::<bool>(On::Add, "panic", |_, _, _| panic!("no"));
    let ids = world.spawn_batch([1_u32, 2, 3]).unwrap();
    let mut entity = world.entity_mut(ids[0]).unwrap();
    panic_of(|| entity.insert(true).is_ok());
    assert_eq!(entity.get::<u32>(), Ok(&1));
    entity.insert(Tag).unwrap();
    assert_eq!(entity.get::<u32>(), Err(Error::NoSuchEntity(ids[0])));
    assert!(entity.spawn_child(9_u32).is_err() && world.entity(ids[0]).is_err());
    assert_eq!(world.len(), 2);
}

fn outline(world: &World, top: Entity) -> String {
    let children = world.hierarchy().children(top).map(|child| outline(world, child));
    format!("{}({})", world.get::<&str>(top).unwrap(), String::from_iter(children))
}

#[test]
fn a_family_is_the_same_directly_and_in_commands() {
    let ship = || {
        "ship"
            .with_child("mast".with_children(["a", "b"]))
            .with_children(None::<u8>)
            .with_child("wheel")
    };
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let direct = world.spawn_family(ship()).unwrap();
    world.entity_mut(direct).unwrap().spawn_child("boat".with_child("oar")).unwrap();
    let mut commands = buffer.record().unwrap();
    let recorded = commands.spawn_family(ship());
    commands.entity(recorded).insert(3_u8).spawn_child("boat".with_child("oar"));
    commands.entity(recorded).edit(|mut ship| {
        *ship.get_mut::<u8>()? += ship.children().count() as u8;
        Ok(())
    });
    let recorded = buffer.play(&mut world).unwrap().resolve(recorded).unwrap();
    for top in [direct, recorded] {
        assert_eq!(outline(&world, top), "ship(mast(a()b())wheel()boat(oar()))");
    }
    assert_eq!(world.get::<u8>(recorded), Ok(&6));
}

#[test]
fn a_family_that_fails_or_has_lost_its_parent_leaves_nobody() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let twice = world.spawn_family("ship".with_child("mast".with_child((1_u8, 2_u8))));
    assert!(matches!(twice, Err(Error::DuplicateComponent { .. })));
    buffer.record().unwrap().entity(Entity::DANGLING).spawn_child("boat".with_child("oar"));
    assert_eq!(buffer.play(&mut world).unwrap().skipped().len(), 2);
    assert!(world.is_empty());
}

fn placed(world: &mut World, entity: Entity) -> Affine3 {
    world.propagate_transforms();
    world.get::<WorldTransform>(entity).unwrap().0
}

#[test]
fn reparenting_in_place_keeps_the_world_transform() {
    for seed in seeds(0..80) {
        let (mut random, mut world) = (fastrand::Rng::with_seed(seed), World::new());
        let mut spawn = |stretch: Vec3| {
            let [translation, turn] =
                [(); 2].map(|()| Vec3::from([(); 3].map(|()| random.f32() * 4.0 - 2.0)));
            let scale = stretch * (0.5 + random.f32()) * if random.bool() { 1.0 } else { -1.0 };
            world.spawn(Transform { translation, rotation: Quat::from_scaled_axis(turn), scale })
        };
        let ([a, b, c], child) =
            ([Vec3::ONE; 3].map(&mut spawn), spawn(Vec3::new(1.0, 2.0, seed as f32 % 2.0)));
        let bare = world.spawn(());
        [(b, a), (bare, c), (child, b)]
            .into_iter()
            .for_each(|(child, parent)| world.set_parent(child, parent).unwrap());
        let before = placed(&mut world, child);
        for parent in [Some(bare), Some(a), None, Some(b)] {
            let mut buffer = CommandBuffer::new();
            buffer.record().unwrap().reparent_in_place(child, parent);
            buffer.play(&mut world).unwrap();
            assert_eq!(world.hierarchy().parent(child), parent);
            assert!(placed(&mut world, child).abs_diff_eq(before, 1e-3), "seed {seed}");
        }
    }
}

#[test]
fn reparenting_that_cannot_be_done_changes_nothing() {
    let mut world = World::new();
    let own = Transform::from_translation(Vec3::X);
    let (child, flat) = (world.spawn(own), world.spawn(Transform { scale: Vec3::X, ..own }));
    assert_eq!(world.reparent_in_place(child, Some(flat)), Err(Error::Flattened { child }));
    assert!(matches!(world.reparent_in_place(child, Some(child)), Err(Error::Cycle { .. })));
    assert_eq!(
        (*world.get::<Transform>(child).unwrap(), world.hierarchy().parent(child)),
        (own, None)
    );
}

#[test]
fn failures_panics_and_reports_show_names() {
    fn crash(id: Entity, _: &Name) {
        panic!("{id} is out of bounds");
    }

    let (mut world, mut buffer, (log, failures)) =
        (World::new(), CommandBuffer::new(), mpsc::channel());
    world.set_error_handler(move |failure| log.send(failure.to_string()).unwrap());
    let [cart, horse] = ["cart", "old \"Ned\""].map(|name| world.spawn(Name::new(name)));
    world.set_parent(cart, horse).unwrap();
    buffer.record().unwrap().set_parent(horse, cart);
    buffer.play(&mut world).unwrap();
    assert!(failures.recv().unwrap().ends_with(r#"(1v1 is "old \"Ned\"", 0v1 is "cart")"#));
    assert!(world.report().to_string().contains(r#"Name: "cart", "old"#));

    let mut schedule = Schedule::builder().add(Phase::SIMULATION, crash).build(&mut world).unwrap();
    let message = panic_of(|| schedule.run(&mut world, Default::default()).len());
    assert_eq!(message, r#"the system `crash` panicked: 0v1 is out of bounds (0v1 is "cart")"#);
}
