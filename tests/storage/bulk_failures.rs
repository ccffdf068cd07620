//! Clones, defaults and whole-query operations leave the world whole when they fail or user code
//! panics in them, and drop each value exactly once.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use harrow_ecs::prelude::*;
use harrow_ecs::query::RowsChanged;
use harrow_ecs::{Cursor, Error, Pages, testing};

use crate::common::{Mixed, Tag};

thread_local! {
    static LIVE: RefCell<BTreeSet<u32>> = const { RefCell::new(BTreeSet::new()) };
    static SERIAL: Cell<u32> = const { Cell::new(0) };
    /// The number of calls of user code that pass before one panics.
    static FUSE: Cell<Option<u32>> = const { Cell::new(None) };
    /// A panic would be taken for the planned one.
    static DROPPED_TWICE: Cell<bool> = const { Cell::new(false) };
}

fn burn() {
    let fuse = FUSE.get();
    FUSE.set(fuse.and_then(|left| left.checked_sub(1)));
    if fuse == Some(0) {
        // It skips the hook, which is slow and loud.
        resume_unwind(Box::new(()));
    }
}

/// Any of its `Default`, `Clone` and `Drop` may panic.
struct Touchy(u32);

impl Default for Touchy {
    fn default() -> Touchy {
        burn();
        let serial = SERIAL.replace(SERIAL.get() + 1);
        LIVE.with_borrow_mut(|live| live.insert(serial));
        Touchy(serial)
    }
}

impl Clone for Touchy {
    fn clone(&self) -> Touchy {
        Touchy::default()
    }
}

impl Drop for Touchy {
    fn drop(&mut self) {
        let was_live = LIVE.with_borrow_mut(|live| live.remove(&self.0));
        DROPPED_TWICE.set(DROPPED_TWICE.get() || !was_live);
        burn();
    }
}

#[derive(Component, Clone, Default)]
struct First(Touchy);

#[derive(Component, Clone, Default)]
#[harrow(row_versions)]
struct Second(Touchy);

/// Its `Hash` and `Eq` may panic too.
#[derive(Component, Clone, Default)]
#[harrow(shared)]
struct Group(u32, #[allow(dead_code)] Touchy);

impl Hash for Group {
    fn hash<H: Hasher>(&self, state: &mut H) {
        burn();
        self.0.hash(state);
    }
}

impl PartialEq for Group {
    fn eq(&self, other: &Group) -> bool {
        burn();
        self.0 == other.0
    }
}

impl Eq for Group {}

fn group(number: u32) -> Group {
    Group(number, Touchy::default())
}

/// Panics at each call of user code in `operation` in turn. `is_whole` judges the world after it.
fn panic_everywhere(operation: fn(&mut World, Entity), is_whole: fn(&World) -> bool) {
    for fuse in 0.. {
        let config = Config::new().chunk_bytes(1024).pages(Pages::Heap);
        let mut world = World::with_config(config).unwrap();
        let row = |i| (First::default(), Second::default(), group(u32::from(i > 18)), 0_u8);
        let ids = world.spawn_n(24, row).unwrap();
        ids.iter().step_by(3).for_each(|entity| world.set_enabled::<u8>(*entity, false).unwrap());

        FUSE.set(Some(fuse));
        let result = catch_unwind(AssertUnwindSafe(|| operation(&mut world, ids[0])));
        let finished = FUSE.take().is_some();
        assert_eq!(result.is_ok(), finished, "call {fuse}");
        testing::check_invariants(&world);
        assert!(is_whole(&world), "call {fuse}");
        for (first, second) in world.query_ref::<(Option<&First>, Option<&Second>)>() {
            let mut held =
                first.map(|first| first.0.0).into_iter().chain(second.map(|second| second.0.0));
            assert!(
                held.all(|serial| LIVE.with_borrow(|live| live.contains(&serial))),
                "call {fuse}"
            );
        }
        world.spawn((First::default(), group(7)));
        drop(world);
        assert!(LIVE.with_borrow(BTreeSet::is_empty), "call {fuse} leaks");
        assert!(!DROPPED_TWICE.get(), "call {fuse} drops a value twice");
        if finished {
            return assert!(fuse > 0);
        }
    }
}

fn all_have_everything(world: &World) -> bool {
    world.query_ref::<(&First, &Second, &Group)>().count() == world.len()
}

#[test]
fn a_panic_in_a_clone_leaves_only_whole_entities_with_the_bits_of_their_prefab() {
    panic_everywhere(
        |world, prefab| _ = world.spawn_clones(prefab, 30).unwrap(),
        |world| all_have_everything(world) && world.query_ref::<&u8>().count() == 16,
    );
}

#[test]
fn a_panic_in_a_default_leaves_only_whole_entities() {
    let spawn = |world: &mut World, _| {
        let ids = Vec::from_iter(world.components().map(|info| info.id()));
        world.spawn_defaults(&ids, 30).unwrap();
    };
    panic_everywhere(spawn, all_have_everything);
}

#[test]
fn a_panic_in_a_drop_does_not_stop_a_whole_query_despawn_or_removal() {
    panic_everywhere(|world, _| _ = world.query::<&u8>().despawn(), |world| world.len() == 8);
    panic_everywhere(
        |world, _| _ = world.query::<&u8>().remove::<(Second, Group, First)>().unwrap(),
        |world| world.query_ref::<()>().filter::<AnyOf<(First, Second, Group)>>().count() == 8,
    );
}

#[test]
fn a_whole_query_insert_that_panics_anywhere_is_all_or_nothing() {
    let all_or_none = |world: &World| {
        all_have_everything(world) && [0, 16].contains(&world.query_ref::<&Tag>().count())
    };
    panic_everywhere(
        |world, _| _ = world.query::<&u8>().insert((First::default(), group(5), Tag)).unwrap(),
        all_or_none,
    );
    panic_everywhere(
        |world, _| {
            let query = world.query::<(Entity, &u8)>();
            query.insert_with(|(id, _)| (Second::default(), group(id.index() % 7), Tag)).unwrap();
        },
        all_or_none,
    );
}

#[test]
fn a_panic_in_a_shared_value_leaves_spawning_inserting_and_shrinking_whole() {
    panic_everywhere(
        |world, entity| {
            let row = |i| (First::default(), Second::default(), group(i as u32));
            world.spawn_n(9, row).unwrap();
            world.spawn(row(20));
            world.insert(entity, (group(21), First::default())).unwrap();
            world.query::<()>().filter::<Without<u8>>().despawn();
            world.shrink();
        },
        all_have_everything,
    );
}

#[test]
fn a_prefab_that_is_dead_or_cannot_be_cloned_makes_nothing() {
    #[derive(Component)]
    struct Unique;

    let mut world = World::new();
    let prefab = world.spawn((First::default(), vec![1_u8], Unique));
    for culprit in ["Vec<u8>", "Unique"] {
        let error = world.spawn_clones(prefab, 5).unwrap_err();
        assert!(
            matches!(&error, Error::NotClone { component } if component.ends_with(culprit)),
            "{error}"
        );
        world.register_clone::<Vec<u8>>();
    }
    world.remove::<Unique>(prefab).unwrap();
    assert!(world.spawn_clones(prefab, usize::MAX).is_err());
    assert_eq!((world.len(), LIVE.with_borrow(BTreeSet::len)), (1, 1));

    let clone = world.spawn_clone(prefab).unwrap();
    world.despawn(prefab).unwrap();
    assert_eq!(world.get::<Vec<u8>>(clone), Ok(&vec![1]));
    assert_eq!(world.spawn_clone(prefab), Err(Error::NoSuchEntity(prefab)));
}

#[test]
fn a_whole_query_operation_that_is_refused_changes_nothing() {
    type Operation = fn(&mut World, Entity) -> Result<usize, Error>;
    let operations: [Operation; 4] = [
        |world, _| Ok(world.query::<&u32>().insert((First::default(), 1_u64))?),
        |world, _| {
            let result = world.query::<&u32>().insert_with(|n| (group(n % 3), First::default()));
            Ok(result.inspect_err(|refused| assert_eq!(refused.value.len(), 399))?)
        },
        |world, _| world.query::<&u32>().remove::<First>(),
        |world, prefab| Ok(world.spawn_clones(prefab, 399)?.len()),
    ];
    let state = |world: &World| {
        let rows = world.query_ref::<(Entity, Option<&u32>, &Mixed, &First)>().iter();
        let rows = rows.map(|(entity, n, mixed, first)| (entity, n.copied(), *mixed, first.0.0));
        (Vec::from_iter(rows), Vec::from_iter(world.tables().map(|table| table.len())))
    };
    let build = |limit| {
        let config = Config::new().chunk_bytes(2048).pages(Pages::Heap).memory_limit(limit);
        let mut world = World::with_config(config).unwrap();
        let row = |i| (i as u32, Mixed::new(i as u32), First::default());
        let prefab = world.spawn_n(200, row).unwrap()[7];
        world.spawn_n(200, |i| (row(i), Tag)).unwrap();
        world.set_enabled::<u32>(prefab, false).unwrap();
        (world, prefab)
    };
    let needed = build(usize::MAX).0.report().slab_bytes;
    for operation in operations {
        // The limit rises until it fits, so that each slab is once the one that is refused.
        for (refusals, limit) in (needed..).step_by(3000).enumerate() {
            let (mut world, prefab) = build(limit);
            let (before, mut cursor, mut removals) =
                (state(&world), Cursor::new(), world.removals::<First>());
            cursor.advance(&world);
            let result = operation(&mut world, prefab);
            testing::check_invariants(&world);
            if result == Ok(399) {
                assert!(refusals > 1);
                break;
            }
            assert!(matches!(result, Err(Error::MemoryLimit { .. })), "{result:?}");
            assert_eq!((state(&world), removals.read()), (before, &[][..]));
            let marked = world.query_ref::<()>().filter::<Or<(RowsChanged, Changed<First>)>>();
            assert_eq!(marked.since(&mut cursor).count(), 0);
            world.shrink();
            assert_eq!(LIVE.with_borrow(BTreeSet::len), 400);
        }
    }
}

#[test]
fn a_whole_query_operation_refuses_a_bundle_with_one_type_twice() {
    let mut world = World::new();
    world.spawn(1_u8);
    let twice = Error::DuplicateComponent { component: "u8".into() };
    let refused = world.query::<()>().insert((2_u8, 3_u8)).unwrap_err();
    assert_eq!((&refused.error, refused.value), (&twice, (2, 3)));
    assert_eq!(world.query::<()>().remove::<(u8, u8)>(), Err(twice));
    assert_eq!(world.query_ref::<&u8>().single(), Ok(&1));
}
