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
    plain: Vec<f32>,
}

fn nested(id: Entity) -> Nested {
    Nested {
        weights: vec![(id, 1.0)],
        slots: [(1, Some(id))].into(),
        pairs: [(id, vec![("a".to_owned(), id)])].into(),
        deep: Some(Box::new([((2, id), [id])])),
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
    assert_eq!(visits, 6);
}
