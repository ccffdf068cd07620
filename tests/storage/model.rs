//! Random operations on a world and on a naive one, which must agree after each: on ids, values,
//! errors, drops, and the order of tables and rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::{Bundle, Error, Pages, PreparedQuery, testing};

use crate::common::{Mixed, Tag, effort};

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
struct Count(u32);

/// Its count of references tells whether each was dropped exactly once.
#[derive(Component, Debug)]
struct Owned(Arc<()>, String);

#[derive(Component, Debug, PartialEq)]
#[repr(align(256))]
struct Wide(u32);

/// The number that each of Count, Mixed, Owned, Wide and Tag was made from.
type Row = [Option<u32>; 5];

trait Modelled: Bundle {
    const KINDS: &[usize];
    fn make(n: u32, owner: &Arc<()>) -> Self;
    fn holds(&self, row: &Row) -> bool;
}

macro_rules! modelled {
    ($($kind:literal $t:ty = |$n:ident, $owner:ident| $make:expr;)*) => {$(
        impl Modelled for $t {
            const KINDS: &[usize] = &[$kind];

            fn make($n: u32, $owner: &Arc<()>) -> Self {
                $make
            }

            fn holds(&self, row: &Row) -> bool {
                row[$kind].is_some_and(|n| *self == Self::make(n, &Arc::new(())))
            }
        }
    )*};
    ($(($($t:ident $index:tt),*))*) => {$(
        impl Modelled for ($($t,)*) {
            const KINDS: &[usize] = &[$($t::KINDS[0]),*];

            fn make(_n: u32, _owner: &Arc<()>) -> Self {
                ($($t::make(_n, _owner),)*)
            }

            fn holds(&self, _row: &Row) -> bool {
                true $(&& self.$index.holds(_row))*
            }
        }
    )*};
}

impl PartialEq for Owned {
    fn eq(&self, other: &Owned) -> bool {
        self.1 == other.1 && Arc::strong_count(&self.0) > 0
    }
}

modelled! {
    0 Count = |n, _owner| Count(n);
    1 Mixed = |n, _owner| Mixed::new(n);
    2 Owned = |n, owner| Owned(owner.clone(), n.to_string());
    3 Wide = |n, _owner| Wide(n);
    4 Tag = |_n, _owner| Tag;
}
modelled!((Mixed 0, Count 1) (Owned 0, Tag 1, Count 2) (Count 0, Mixed 1, Owned 2, Wide 3));

#[derive(Default)]
struct Naive {
    rows: BTreeMap<Entity, Row>,
    /// The non-empty tables in order, each with its rows in order.
    tables: Vec<([bool; 5], Vec<Entity>)>,
    generations: Vec<u32>,
    free: Vec<u32>,
}

impl Naive {
    fn spawn(&mut self, row: Row) -> Entity {
        let index = self.free.pop().unwrap_or_else(|| {
            self.generations.push(0);
            self.generations.len() as u32 - 1
        });
        self.generations[index as usize] += 1;
        let entity =
            Entity::from_bits(u64::from(self.generations[index as usize]) << 32 | u64::from(index))
                .unwrap();
        self.set(entity, Some(row));
        entity
    }

    fn set(&mut self, entity: Entity, row: Option<Row>) {
        let shape = |row: Row| row.map(|value| value.is_some());
        let old = match row {
            Some(row) => self.rows.insert(entity, row),
            None => self.rows.remove(&entity),
        };
        if old.map(shape) == row.map(shape) {
            return;
        }
        for (_, entities) in &mut self.tables {
            if let Some(at) = entities.iter().position(|other| *other == entity) {
                entities.swap_remove(at);
            }
        }
        self.tables.retain(|(_, entities)| !entities.is_empty());
        match row.map(shape) {
            None => self.free.push(entity.index()),
            Some(shape) => match self.tables.iter_mut().find(|table| table.0 == shape) {
                Some(table) => table.1.push(entity),
                None => self.tables.push((shape, vec![entity])),
            },
        }
    }

    fn in_order(&self) -> impl Iterator<Item = (Entity, Row)> {
        self.tables.iter().flat_map(|table| &table.1).map(|entity| (*entity, self.rows[entity]))
    }
}

fn with<B: Modelled>(mut row: Row, value: Option<u32>) -> Row {
    B::KINDS.iter().for_each(|kind| row[*kind] = value);
    row
}

#[kernel(Without<Tag>)]
fn bump(count: &mut Count) {
    count.0 += 1;
}

#[kernel]
fn copy_count(count: &Count, mixed: &mut Mixed) {
    let n = count.0;
    *mixed = crate::common::MixedLanes {
        speed: n.to_f32(),
        small: n as u8,
        time: -n.to_f64(),
        inner: crate::common::InnerLanes { flag: (n % 3).eq(0), pair: [n as i16, !n as i16] },
    };
}

struct Pair {
    world: World,
    naive: Naive,
    prepared: PreparedQuery<(Entity, &'static Count), Without<Wide>>,
    rng: Rng,
    owner: Arc<()>,
    ever: Vec<Entity>,
    refusals: usize,
}

impl Pair {
    fn any_entity(&mut self) -> Entity {
        let live =
            self.rng.choice(self.naive.rows.keys()).copied().filter(|_| self.rng.u8(..8) > 0);
        live.or_else(|| self.rng.choice(&self.ever).copied()).unwrap_or(Entity::DANGLING)
    }

    /// An error that the naive world didn't foresee must be the memory limit.
    fn unless_full<T>(&mut self, result: Result<T, impl Into<Error>>) -> Option<T> {
        let result = result.map_err(Into::into);
        assert!(matches!(result, Ok(_) | Err(Error::MemoryLimit { .. })), "{:?}", result.err());
        self.refusals += usize::from(result.is_err());
        result.ok()
    }

    fn spawned<B: Modelled>(&mut self, ids: &[Entity], first: u32) {
        for (entity, n) in ids.iter().zip(first..) {
            assert_eq!(*entity, self.naive.spawn(with::<B>([None; 5], Some(n))));
            self.ever.push(*entity);
        }
    }

    fn change<B: Modelled>(&mut self) {
        let (n, entity, owner) = (self.rng.u32(..100_000), self.any_entity(), self.owner.clone());
        let row = self.naive.rows.get(&entity).copied();
        let count = self.rng.u32(..60);
        match (self.rng.u8(..12), row) {
            (0..2, _) => {
                let result = self.world.try_spawn(B::make(n, &owner));
                let ids = Vec::from_iter(self.unless_full(result));
                self.spawned::<B>(&ids, n);
            }
            (2, _) => {
                let result = self.world.spawn_n(count as usize, |i| B::make(n + i as u32, &owner));
                let ids =
                    self.unless_full(result).inspect(|ids| assert_eq!(ids.len(), count as usize));
                self.spawned::<B>(&ids.unwrap_or_default(), n);
            }
            (3, _) => {
                let unknown_length = (n..n + count).filter(|_| true).map(|n| B::make(n, &owner));
                let ids = self
                    .world
                    .spawn_batch(unknown_length)
                    .unwrap_or_else(|refused| refused.value.spawned().to_vec());
                self.spawned::<B>(&ids, n);
            }
            (4..8, Some(row)) => {
                let result = self.world.insert(entity, B::make(n, &owner));
                if self.unless_full(result).is_some() {
                    self.naive.set(entity, Some(with::<B>(row, Some(n))));
                }
            }
            (_, Some(row)) if B::KINDS.iter().all(|kind| row[*kind].is_some()) => {
                let result = self.world.remove::<B>(entity);
                if let Some(removed) = self.unless_full(result) {
                    assert!(removed.holds(&row));
                    self.naive.set(entity, Some(with::<B>(row, None)));
                }
            }
            (_, Some(_)) => assert!(matches!(
                self.world.remove::<B>(entity),
                Err(Error::MissingComponent { .. })
            )),
            (_, None) => {
                assert_eq!(
                    self.world.insert(entity, B::make(n, &owner)).unwrap_err().error,
                    Error::NoSuchEntity(entity)
                );
                assert_eq!(self.world.remove::<B>(entity).err(), Some(Error::NoSuchEntity(entity)));
            }
        }
    }

    fn despawn(&mut self, count: usize) {
        let mut entities: Vec<Entity> = (0..count).map(|_| self.any_entity()).collect();
        if self.rng.u8(..4) > 0 {
            entities.retain(|entity| self.naive.rows.contains_key(entity));
        }
        let result = match entities[..] {
            [entity] => self.world.despawn(entity),
            _ => self.world.despawn_batch(&entities),
        };
        match entities.iter().find(|entity| !self.naive.rows.contains_key(entity)) {
            Some(dead) => assert_eq!(result, Err(Error::NoSuchEntity(*dead))),
            None => {
                result.unwrap();
                entities.into_iter().for_each(|entity| self.naive.set(entity, None));
            }
        }
    }

    fn write_values(&mut self) {
        let rows = self.naive.rows.values_mut();
        if self.rng.bool() {
            rows.filter(|row| row[4].is_none()).for_each(|row| row[0] = row[0].map(|n| n + 1));
            self.world.run(bump());
            return;
        }
        rows.for_each(|row| row[1] = row[1].map(|old| row[0].unwrap_or(old)));
        let query = self.world.query::<(&Count, &mut Mixed)>();
        match self.rng.u8(..3) {
            0 => query.for_each(|(count, mut mixed)| *mixed = Mixed::new(count.0)),
            1 => query.iter().for_each(|(count, mut mixed)| *mixed = Mixed::new(count.0)),
            _ => self.world.run(copy_count()),
        }
    }

    fn step(&mut self) {
        match self.rng.u8(..200) {
            0..15 => self.change::<Count>(),
            15..30 => self.change::<Mixed>(),
            30..45 => self.change::<Owned>(),
            45..55 => self.change::<Wide>(),
            55..70 => self.change::<Tag>(),
            70..85 => self.change::<(Mixed, Count)>(),
            85..100 => self.change::<(Owned, Tag, Count)>(),
            100..110 => self.change::<(Count, Mixed, Owned, Wide)>(),
            110..114 => {
                let (first, owner) = (self.rng.u32(..1000), self.owner.clone());
                let numbers = first..first + self.rng.u32(..90);
                let owned: Vec<Owned> = numbers.clone().map(|n| Owned::make(n, &owner)).collect();
                let counts: Vec<Count> = numbers.clone().map(Count).collect();
                let mixed: Vec<Mixed> = numbers.clone().map(Mixed::new).collect();
                let result = self.world.spawn_columns((
                    &counts[..],
                    mixed,
                    (owned, numbers.map(Wide).collect::<Vec<_>>()),
                ));
                let ids = self.unless_full(result).unwrap_or_default();
                self.spawned::<(Count, Mixed, Owned, Wide)>(&ids, first);
            }
            114..140 => self.despawn(1),
            140..170 => self.despawn(self.naive.rows.len() / 8),
            170..190 => self.write_values(),
            190..199 => self.world.shrink(),
            _ => {
                self.world.clear();
                let mut live: Vec<Entity> = self.naive.rows.keys().copied().collect();
                live.sort_by_key(|entity| std::cmp::Reverse(entity.index()));
                live.into_iter().for_each(|entity| self.naive.set(entity, None));
            }
        }
    }

    fn compare(&mut self) {
        let Pair { world, naive, .. } = self;
        testing::check_invariants(world);
        assert_eq!(world.len(), naive.rows.len());
        assert!(
            world.query_ref::<Entity>().iter().eq(naive.in_order().map(|row| row.0)),
            "the order differs"
        );
        assert_eq!(
            Arc::strong_count(&self.owner) - 1,
            naive.rows.values().filter(|row| row[2].is_some()).count()
        );

        fn agrees<T: Modelled + Component>(world: &World, entity: Entity, row: &Row) -> bool {
            world.get::<T>(entity).map_or(row[T::KINDS[0]].is_none(), |value| value.holds(row))
        }
        for (entity, row) in naive.in_order() {
            let checks =
                [agrees::<Count>, agrees::<Mixed>, agrees::<Owned>, agrees::<Wide>, agrees::<Tag>];
            assert!(
                checks.iter().all(|check| check(world, entity, &row)),
                "{entity} should be {row:?}"
            );
        }
        for entity in self.ever.iter().rev().take(200) {
            assert_eq!(world.contains(*entity), naive.rows.contains_key(entity));
        }

        let narrow = naive
            .in_order()
            .filter(|(_, row)| row[3].is_none())
            .filter_map(|(entity, row)| Some((entity, row[0]?)));
        assert!(
            self.prepared
                .query_ref(world)
                .iter()
                .map(|(entity, count)| (entity, count.0))
                .eq(narrow)
        );

        let tagged = naive
            .in_order()
            .filter_map(|(entity, row)| row[4].and(row[1]).map(|n| (entity, n as f32)));
        let chunks = world.query_ref::<&Mixed>().filter::<With<Tag>>().chunks();
        let speeds = chunks.flat_map(|chunk| {
            chunk.entities().iter().copied().zip(chunk.into_columns().speed.iter().copied())
        });
        assert!(speeds.eq(tagged));
    }
}

#[test]
fn a_world_behaves_as_a_naive_one() {
    let levels = crate::common::levels();
    let mut refusals = 0;
    // The first five have every level, and both sides of each setting.
    for seed in (10..18).chain(0..10).take(effort(18).max(5)) {
        let config = Config::new()
            .level(levels[seed % levels.len()].level())
            .chunk_bytes([1024, 2048, 16384][seed % 3])
            .first_capacity([16, 1, 40, 200][seed % 4])
            .pages([Pages::Advised, Pages::Heap][seed / 3 % 2])
            .memory_limit(if seed >= 12 { 120_000 } else { usize::MAX });
        let world = World::with_config(config).unwrap();
        let (rng, owner) = (Rng::with_seed(seed as u64), Arc::new(()));
        let prepared = PreparedQuery::new(&world);
        let mut pair = Pair {
            world,
            naive: Naive::default(),
            prepared,
            rng,
            owner,
            ever: Vec::new(),
            refusals: 0,
        };
        for _ in 0..effort(2800).min(700) {
            pair.step();
            pair.compare();
        }
        refusals += pair.refusals;
        drop(pair.world);
        assert_eq!(Arc::strong_count(&pair.owner), 1);
    }
    assert!(refusals > effort(50), "the memory limit was met only {refusals} times");
}
