//! Entities and components come and go, one at a time and by whole queries.

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::query::OneOf;

use super::Pair;
use super::filters::Described;
use super::kinds::*;
use super::naive::{Bound, Row};

fn without(mut row: Row, kinds: &[usize]) -> Row {
    kinds.iter().for_each(|kind| row.cells[*kind] = None);
    row
}

impl Pair {
    fn spawned(&mut self, entity: Entity, row: Row) {
        assert!(!self.naive.rows.contains_key(&entity));
        self.naive.apply([(entity, Some(row))]);
        self.ever.push(entity);
    }

    fn batch_size(&mut self) -> usize {
        if self.naive.rows.len() > self.crowd { 1 } else { self.rng.usize(..self.crowd) }
    }

    pub fn change<B: Modelled>(&mut self) {
        let (n, owner) = (self.rng.u32(..100_000), self.owner.clone());
        let (choice, target) = (self.rng.u8(..16), self.any_entity());
        let ids = match (choice, target) {
            (0, _) | (_, None) => vec![self.world.spawn(B::make(n, &owner))],
            (1..4, _) => {
                let count = self.batch_size();
                self.world.spawn_n(count, |i| B::make(n + i as u32, &owner)).unwrap()
            }
            (4..8, Some(entity)) => {
                self.world.insert(entity, B::make(n, &owner)).unwrap();
                let row = self.naive.with(self.naive.rows[&entity], B::KINDS, n);
                return self.naive.apply([(entity, Some(row))]);
            }
            (8..12, Some(entity)) => return self.remove::<B>(entity),
            (12, _) => return self.change_matches::<B, Disabled<Plain>>(),
            (13, _) => return self.change_matches::<B, OneOf<(Split, Exact, Tag)>>(),
            (14, _) => return self.change_matches::<B, (With<Team>, Without<Owned>)>(),
            _ => return self.change_matches::<B, Or<(Changed<Exact>, Added<SplitExact>)>>(),
        };
        for (entity, n) in ids.into_iter().zip(n..) {
            let row = self.naive.with(Row::default(), B::KINDS, n);
            self.spawned(entity, row);
        }
    }

    fn remove<B: Modelled>(&mut self, entity: Entity) {
        let row = self.naive.rows[&entity];
        let result = match B::KINDS {
            [kind] if self.rng.bool() => self.world.remove_by_id(entity, self.naive.ids[*kind]),
            _ => self.world.remove::<B>(entity).map(drop),
        };
        if B::KINDS.iter().all(|kind| row.cells[*kind].is_some()) {
            result.unwrap();
            self.naive.apply([(entity, Some(without(row, B::KINDS)))]);
        } else {
            assert!(matches!(result, Err(Error::MissingComponent { .. })));
        }
    }

    /// `F` has one right answer.
    fn change_matches<B: Modelled, F: Described>(&mut self) {
        let Pair { world, naive, rng, owner, readers, .. } = self;
        let mut reader = readers[rng.usize(..readers.len())].clone();
        let filter = F::describe(&naive.ids);
        let matches = naive.select(|row| naive.passes(row, &filter, reader.seen, Bound::Must));
        let query = world.query::<Entity>().filter::<F>().since(&mut reader.cursor);
        let rows = Vec::from_iter(matches.iter().map(|entity| (*entity, naive.rows[entity])));
        let (n, stretch) = (rng.u32(..100_000), rng.u32(1..9));
        let number = |entity: Entity| n + entity.index() / stretch;
        let mut expected = rows.len();
        let (count, new): (usize, Vec<Option<Row>>) = match rng.u8(..7) {
            0 => (query.despawn(), vec![None; rows.len()]),
            1 | 2 => (
                query.insert(B::make(n, owner)).unwrap(),
                rows.iter().map(|(_, row)| Some(naive.with(*row, B::KINDS, n))).collect(),
            ),
            3 | 4 => (
                query.insert_with(|entity| B::make(number(entity), owner)).unwrap(),
                rows.iter()
                    .map(|(id, row)| Some(naive.with(*row, B::KINDS, number(*id))))
                    .collect(),
            ),
            _ => {
                let has_any = |row: &Row| B::KINDS.iter().any(|kind| row.cells[*kind].is_some());
                expected = rows.iter().filter(|(_, row)| has_any(row)).count();
                let rest = rows.iter().map(|(_, row)| Some(without(*row, B::KINDS)));
                (query.remove::<B>().unwrap(), rest.collect())
            }
        };
        assert_eq!(count, expected);
        naive.apply(matches.into_iter().zip(new));
    }

    pub fn clone_one(&mut self) {
        let Some(prefab) = self.any_entity() else { return };
        let count = self.batch_size() / 2;
        for entity in self.world.spawn_clones(prefab, count).unwrap() {
            let row = self.naive.clone_of(prefab);
            self.spawned(entity, row);
        }
    }

    pub fn despawn(&mut self, count: usize) {
        let mut entities = self.rng.choose_multiple(self.naive.rows.keys().copied(), count);
        self.rng.shuffle(&mut entities);
        self.world.despawn_batch(&entities).unwrap();
        entities.into_iter().for_each(|entity| self.naive.apply([(entity, None)]));
    }

    pub fn clear(&mut self) {
        self.world.clear();
        let all = self.naive.select(|_| true);
        self.naive.apply(all.into_iter().map(|entity| (entity, None)));
    }
}
