//! The derive finds placeholders inside tuples and the values of maps, and maps each once.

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
