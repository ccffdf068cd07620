//! A placeholder stands for its entity in its own buffer, also inside values, and nowhere else.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::fmt::Debug;

use harrow_ecs::command::{Replay, all};
use harrow_ecs::prelude::*;
use harrow_ecs::testing::check_invariants;
use harrow_ecs::{Error, MapEntities};

use crate::common::Tag;

/// `make` gets two placeholders and a real id. Whichever command carries its value, under either
/// policy, the world must end up with what `make` gives for the real ids.
fn check_mapped<T: Component + Clone + PartialEq + Debug>(make: impl Fn([Entity; 3]) -> T) {
    for (policy, plays) in [(Replay::Once, 1), (Replay::Many, 2)] {
        let (mut world, mut buffer) = (World::new(), CommandBuffer::with_replay(policy));
        world.register_clone::<T>();
        let old = world.spawn(());
        let mut commands = buffer.record().unwrap();
        let (a, b) = (commands.spawn(()), commands.spawn(()));
        let (value, other) = (make([a, b, old]), make([old; 3]));
        let holders = [
            commands.spawn(value.clone()),
            commands.spawn((1_u8, (Tag, value.clone()))),
            commands.spawn(()),
            commands.spawn(other.clone()),
            commands.spawn(1_u16),
            commands.spawn((1_u32, other)),
        ];
        commands.insert(holders[2], value.clone());
        commands.set(holders[3], value.clone());
        commands.insert(all::<With<u16>>(), value.clone());
        commands.set(all::<With<u32>>(), value);
        for _ in 0..plays {
            let playback = buffer.play(&mut world).unwrap();
            assert_eq!(playback.skipped(), []);
            let real = |id| playback.resolve(id).unwrap();
            check_invariants(&world);
            for holder in holders {
                assert_eq!(world.remove::<T>(real(holder)), Ok(make([a, b, old].map(real))));
            }
        }
    }
}

#[test]
fn placeholders_in_the_fields_of_structs_and_enums_become_real() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Named {
        name: String,
        first: Entity,
        second: Entity,
        old: Entity,
    }
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Generic<T>(T, Entity);
    #[derive(Component, Clone, Debug, PartialEq)]
    enum Order {
        Wait,
        Attack(u8, Entity),
        Guard { ward: Entity, from: Entity },
    }
    check_mapped(|[first, second, old]| Named { name: "a".into(), first, second, old });
    check_mapped(|[a, ..]| Generic(1.5_f32, a));
    check_mapped(|_| Order::Wait);
    check_mapped(|[a, ..]| Order::Attack(3, a));
    check_mapped(|[from, ward, _]| Order::Guard { ward, from });
}

#[test]
fn placeholders_in_collections_become_real_and_keys_are_found_again() {
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Lists(Option<Entity>, Option<Entity>, Vec<Option<Entity>>, [Entity; 3], Box<[Entity]>);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Sets(VecDeque<Entity>, BTreeSet<Entity>, HashSet<Entity>);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Maps(BTreeMap<Entity, u8>, HashMap<Entity, u8>);

    check_mapped(|ids| Lists(Some(ids[1]), None, ids.map(Some).into(), ids, ids.into()));
    check_mapped(|ids| Sets(ids.into(), ids.into(), ids.into()));
    check_mapped(|[a, b, old]| Maps([(a, 1), (old, 2)].into(), [(a, 1), (b, 2), (old, 3)].into()));
    check_mapped(Vec::from);
}

#[test]
fn placeholders_in_nested_types_that_derive_the_trait_become_real() {
    #[derive(MapEntities, Clone, Debug, PartialEq)]
    enum Tree {
        Leaf(Entity),
        Fork { weight: f32, left: Box<Tree>, right: Vec<Tree> },
    }
    #[derive(MapEntities, Clone, Debug, PartialEq)]
    struct Pair<T: MapEntities>(T, Entity);
    #[derive(Component, Clone, Debug, PartialEq)]
    struct Plan(Pair<Tree>);

    check_mapped(|[a, b, old]| {
        let (left, right) = (Box::new(Tree::Leaf(a)), vec![Tree::Leaf(old), Tree::Leaf(b)]);
        Plan(Pair(Tree::Fork { weight: 1.0, left, right }, b))
    });
}

#[test]
fn placeholders_in_split_and_shared_components_become_real() {
    #[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
    #[harrow(split)]
    struct Spring(Entity, f32, Entity);
    #[derive(Component, Clone, Debug, PartialEq, Eq, Hash)]
    #[harrow(shared)]
    struct Squad(Entity);

    check_mapped(|[a, b, _]| Spring(a, 0.5, b));
    check_mapped(|[_, b, _]| Squad(b));
}

#[test]
fn a_components_own_implementation_is_used_once_and_in_place_of_its_fields() {
    #[derive(Component, Debug, PartialEq)]
    struct Custom {
        hidden: (u8, Entity),
        kept: Entity,
        calls: u8,
    }
    impl MapEntities for Custom {
        fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
            self.hidden.1 = map(self.hidden.1);
            self.calls += 1;
        }
    }
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let mut commands = buffer.record().unwrap();
    let id = commands.spawn(());
    commands.insert(id, Custom { hidden: (1, id), kept: id, calls: 0 });
    let real = buffer.play(&mut world).unwrap().resolve(id).unwrap();
    assert_eq!(world.get::<Custom>(real), Ok(&Custom { hidden: (1, real), kept: id, calls: 1 }));
}

#[derive(Component)]
struct Link(Entity);

/// Plays `buffer` with a spawn of its own, which a mix-up would take `stranger` for.
fn check_dead(stranger: Entity, buffer: &mut CommandBuffer) {
    let mut world = World::new();
    let mut commands = buffer.record().unwrap();
    let own = commands.spawn(Link(stranger));
    commands.insert(stranger, Tag);
    commands.despawn(stranger);
    let clone = commands.spawn_clone(stranger);

    let playback = buffer.play(&mut world).unwrap();
    assert_eq!(Vec::from_iter(playback.skipped().iter().map(|one| one.index)), [1, 2, 3]);
    assert!(playback.skipped().iter().all(|one| matches!(one.error, Error::NoSuchEntity(_))));
    assert_eq!((playback.resolve(stranger), playback.resolve(clone)), (None, None));
    let link = world.get::<Link>(playback.resolve(own).unwrap()).unwrap();
    assert!(!world.contains(link.0) && world.len() == 1);
}

#[test]
fn a_placeholder_is_dead_in_another_buffer_and_in_its_own_after_a_clear() {
    for plays in [false, true] {
        let mut buffer = CommandBuffer::new();
        let id = buffer.record().unwrap().spawn(());
        check_dead(id, &mut CommandBuffer::new());
        if plays {
            buffer.play(&mut World::new()).unwrap();
        }
        buffer.clear();
        check_dead(id, &mut buffer);
    }
}

#[test]
fn a_placeholder_is_dead_in_the_world_before_and_after_playback() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    world.spawn(1_u32);
    let id = buffer.record().unwrap().spawn(2_u32);
    for plays in [false, true] {
        if plays {
            buffer.play(&mut world).unwrap();
        }
        assert!(!world.contains(id) && world.query_ref::<&u32>().get(id).is_err());
        assert_eq!(world.get::<u32>(id), Err(Error::NoSuchEntity(id)));
        assert_eq!(world.despawn(id), Err(Error::NoSuchEntity(id)));
    }
    assert_eq!(world.len(), 2);
}

#[test]
fn the_placeholder_of_a_skipped_spawn_is_dead_and_a_real_id_stands_for_itself() {
    let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    let mut commands = buffer.record().unwrap();
    let failed = commands.spawn((Tag, Tag));
    let holder = commands.spawn(Link(failed));
    commands.despawn(failed);

    let playback = buffer.play(&mut world).unwrap();
    let holder = playback.resolve(holder).unwrap();
    assert_eq!((playback.resolve(failed), playback.resolve(holder)), (None, Some(holder)));
    assert_eq!(
        Vec::from_iter(playback.skipped().iter().map(|one| one.command)),
        ["spawn", "despawn"]
    );
    assert!(!world.contains(world.get::<Link>(holder).unwrap().0));
}
