//! The derive finds placeholders inside tuples, the values of maps and types with lanes, and maps each once.

use std::collections::{BTreeMap, HashMap};

use harrow_ecs::MapEntities;
use harrow_ecs::prelude::*;

#[derive(Component, MapEntities, Clone, Debug, PartialEq)]
#[allow(clippy::type_complexity)]
struct Nested {
    weights: Vec<(Entity, f32)>,
    slots: HashMap<u8, Option<Entity>>,
    pairs: BTreeMap<Entity, Vec<(String, Entity)>>,
    deep: Option<Box<[((u8, Entity), [Entity; 1])]>>,
    maybe: Option<BTreeMap<Entity, Entity>>,
    plain: Vec<f32>,
}

fn nested(id: Entity) -> Nested {
    Nested {
        weights: vec![(id, 1.0)],
        slots: [(1, Some(id))].into(),
        pairs: [(id, vec![("a".to_owned(), id)])].into(),
        deep: Some(Box::new([((2, id), [id])])),
        maybe: Some([(id, id)].into()),
        plain: vec![3.0],
    }
}

#[test]
fn every_id_in_a_nested_field_is_mapped_once() {
    let mut world = World::new();
    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.record().unwrap();
    let placeholder = commands.spawn(());
    commands.spawn(nested(placeholder));
    let real = buffer.play(&mut world).unwrap().resolve(placeholder).unwrap();
    assert_eq!(world.query_ref::<&Nested>().single(), Ok(&nested(real)));

    let mut visits = 0;
    nested(real).map_entities(&mut |id| {
        visits += 1;
        id
    });
    assert_eq!(visits, 8);
}

#[test]
fn a_type_that_only_shares_a_name_with_a_container_is_mapped_as_itself() {
    const SIZE: usize = 1;
    #[derive(MapEntities)]
    struct Vec<const N: usize>([Entity; N]);
    type Box<T> = std::boxed::Box<std::sync::Mutex<T>>;
    #[derive(Component, MapEntities)]
    struct Odd(Vec<SIZE>, Box<(u8, u8)>, std::boxed::Box<dyn Send + Sync>);

    let id = World::new().spawn(());
    let mut odd = Odd(Vec([Entity::DANGLING]), Box::default(), std::boxed::Box::new(()));
    odd.map_entities(&mut |_| id);
    assert_eq!(odd.0.0, [id]);
}

#[derive(Lanes, Clone, Copy, Debug, PartialEq)]
struct Aim {
    range: f32,
    targets: [Entity; 2],
}

#[derive(Component, Clone, Debug, PartialEq)]
struct Turret(Aim, Vec<Option<Aim>>);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split)]
struct SplitTurret(u8, Aim);

#[derive(Component, Clone, Debug, PartialEq)]
struct Generic<T: Lanes>(T);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
struct Packed(u8, Entity);

type Holders =
    (Turret, SplitTurret, Generic<Aim>, Packed, [Entity; 1], Vec<Option<Entity>>, Box<[Entity]>);

fn holders(id: Entity, other: Entity) -> Holders {
    let aim = Aim { range: 2.0, targets: [other, id] };
    let turret = Turret(aim, vec![None, Some(aim)]);
    (turret, SplitTurret(1, aim), Generic(aim), Packed(3, id), [id], vec![Some(id)], [id].into())
}

fn holders_of(world: &World, entity: Entity) -> Holders {
    fn get<T: Component + Clone>(world: &World, entity: Entity) -> T {
        T::clone(&world.get::<T>(entity).unwrap())
    }
    let (w, e) = (world, entity);
    (get(w, e), get(w, e), get(w, e), get(w, e), get(w, e), get(w, e), get(w, e))
}

#[test]
fn placeholders_and_clones_find_the_ids_in_types_that_have_only_lanes() {
    let mut world = World::new();
    world.register_clone::<Generic<Aim>>();
    world.register_clone::<[Entity; 1]>();
    world.register_clone::<Vec<Option<Entity>>>();
    world.register_clone::<Box<[Entity]>>();
    let outsider = world.spawn(());
    let mut buffer = CommandBuffer::new();
    let mut commands = buffer.record().unwrap();
    let child = commands.spawn(());
    let top = commands.spawn(holders(child, outsider));
    commands.set_parent(child, top);
    let playback = buffer.play(&mut world).unwrap();
    let top = playback.resolve(top).unwrap();

    let clones = world.spawn_clones(top, 2).unwrap();
    for entity in [top, clones[0], clones[1]] {
        let child = world.hierarchy().children(entity).next().unwrap();
        assert_eq!(holders_of(&world, entity), holders(child, outsider));
    }
}

#[test]
fn a_value_with_a_long_array_is_mapped_on_a_small_stack() {
    type Tiles = [u8; 1 << 17];
    #[derive(MapEntities)]
    struct Level(Box<Tiles>, Entity);

    let id = World::new().spawn(());
    let mut level = Level(Box::new([7; 1 << 17]), Entity::DANGLING);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(1 << 19);
        thread.spawn_scoped(scope, || level.map_entities(&mut |_| id)).unwrap();
    });
    assert_eq!((level.0[0], level.1), (7, id));
}
