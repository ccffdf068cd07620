//! A clone's ids are replaced wherever the schema's serde reaches them.

use std::collections::BTreeMap;

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Schema, Type};
use harrow_ecs::{Error, MapEntities};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// It has neither `MapEntities` nor lanes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Order {
    Guard(Entity),
    Visit(BTreeMap<Entity, String>),
}

/// A world with a prefab that holds what `make` gives for its child and for an outsider.
fn prefab<T>(make: fn(Entity, Entity) -> T) -> (World, [Entity; 3])
where
    T: Component + Clone + Serialize + DeserializeOwned,
{
    let mut world = World::new();
    world.register_clone::<T>();
    world.set_schema(&Schema::new().with(Type::<T>::component("it"))).unwrap();
    let [child, outsider] = [(); 2].map(|()| world.spawn(()));
    let top = world.spawn(make(child, outsider));
    world.set_parent(child, top).unwrap();
    (world, [top, child, outsider])
}

fn assert_remapped<T>(make: fn(Entity, Entity) -> T)
where
    T: Component + Clone + Serialize + DeserializeOwned + PartialEq + std::fmt::Debug,
{
    let (mut world, [top, _, outsider]) = prefab(make);
    for entity in world.spawn_clones(top, 3).unwrap().into_iter().chain([top]) {
        let child = world.hierarchy().children(entity).next().unwrap();
        assert_eq!(*world.get::<T>(entity).unwrap(), make(child, outsider));
    }
}

#[test]
fn an_id_that_only_serde_sees_becomes_that_of_the_clone() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Orders(Entity, Vec<Order>);
    #[derive(Component, MapEntities, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Derived(Entity, Order);
    #[derive(Component, Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[harrow(shared)]
    struct Shared(Order);

    assert_remapped(|child, outsider| {
        let places = [(child, "in".to_owned()), (outsider, "out".to_owned())];
        Orders(child, vec![Order::Guard(child), Order::Visit(places.into())])
    });
    assert_remapped(|child, _| Derived(child, Order::Guard(child)));
    assert_remapped(|child, _| Shared(Order::Guard(child)));
    assert_remapped(|child, outsider| vec![Order::Guard(outsider), Order::Guard(child)]);
}

#[test]
fn a_value_in_which_serde_finds_nothing_more_keeps_its_skipped_fields() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Cached(Entity, Order, #[serde(skip)] u32);
    assert_remapped(|child, outsider| Cached(child, Order::Guard(outsider), 7));
}

#[test]
fn a_value_in_which_serde_finds_more_gets_the_defaults_of_its_skipped_fields() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Cached(Order, #[serde(skip)] u32);
    let (mut world, [top, ..]) = prefab(|child, _| Cached(Order::Guard(child), 7));
    let clone = world.spawn_clone(top).unwrap();
    let child = world.hierarchy().children(clone).next().unwrap();
    assert_eq!(world.get::<Cached>(clone), Ok(&Cached(Order::Guard(child), 0)));
}

#[test]
fn an_id_that_a_written_map_entities_leaves_alone_stays() {
    #[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Origin(Entity);
    impl MapEntities for Origin {
        fn map_entities(&mut self, _: &mut dyn FnMut(Entity) -> Entity) {}
    }
    let (mut world, [top, child, _]) = prefab(|child, _| Origin(child));
    let clone = world.spawn_clone(top).unwrap();
    assert_eq!(world.get::<Origin>(clone), Ok(&Origin(child)));
}

#[test]
fn a_value_that_serde_cannot_read_again_is_refused_and_no_clone_is_left() {
    #[derive(Component, Clone, Serialize, Deserialize)]
    struct Lopsided {
        #[serde(rename(serialize = "out"))]
        order: Order,
    }
    let (mut world, [top, ..]) = prefab(|child, _| Lopsided { order: Order::Guard(child) });
    let error = world.spawn_clone(top).unwrap_err();
    assert!(
        matches!(&error, Error::NotRemapped { component, .. } if component.ends_with("Lopsided"))
    );
    assert_eq!(world.len(), 3);
}
