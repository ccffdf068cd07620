//! Random histories on a world and on a naive one, which must agree after each operation: on values,
//! enable bits, drops, removals, the order of rows, and what random filters give in every way.

mod filters;
mod kinds;
mod naive;
mod structure;
mod writes;

use std::sync::Arc;

use fastrand::Rng;
use filters::{Kept, Reader};
use harrow_ecs::prelude::*;
use harrow_ecs::query::IncludeDisabled;
use harrow_ecs::{ComponentId, testing};
use kinds::*;
use naive::Naive;

/// A reader of removals, and how many it has read.
type Watcher = (Box<dyn FnMut() -> Vec<Entity>>, usize);

struct Pair {
    world: World,
    naive: Naive,
    rng: Rng,
    owner: Arc<()>,
    ever: Vec<Entity>,
    /// The number of entities at which batches stop.
    crowd: usize,
    readers: [Reader; 4],
    kept: Vec<Kept>,
    watchers: [Watcher; KINDS],
}

fn register<T: Kind>(world: &mut World) -> ComponentId {
    world.register::<T>()
}

fn watch<T: Kind>(world: &mut World) -> Watcher {
    let mut removals = world.removals::<T>();
    (Box::new(move || removals.read().to_vec()), 0)
}

impl Pair {
    fn new(seed: u64, config: Config, crowd: usize) -> Pair {
        let mut world = World::with_config(config).unwrap();
        let mut naive = Naive::default();
        naive.ids = for_kinds!(register).map(|register| register(&mut world)).to_vec();
        Pair {
            watchers: for_kinds!(watch).map(|watch| watch(&mut world)),
            world,
            naive,
            rng: Rng::with_seed(seed),
            owner: Arc::new(()),
            ever: Vec::new(),
            crowd,
            readers: Default::default(),
            kept: Vec::new(),
        }
    }

    fn any_entity(&mut self) -> Option<Entity> {
        self.rng.choice(self.naive.rows.keys()).copied()
    }

    fn one_of<const N: usize>(&mut self, operations: [fn(&mut Pair); N]) {
        operations[self.rng.usize(..N)](self);
    }

    fn step(&mut self) {
        self.naive.now += 1;
        match self.rng.u8(..200) {
            0..45 => self.one_of(for_kinds!(Pair::change)),
            45..90 => self.one_of([
                Pair::change::<(Plain, Exact)>,
                Pair::change::<(Split, Owned, Team)>,
                Pair::change::<(Plain, Split, Exact, SplitExact, Tag)>,
            ]),
            90..105 => self.one_of([
                Pair::write_one::<Plain>,
                Pair::write_one::<Split>,
                Pair::write_one::<Exact>,
                Pair::write_one::<SplitExact>,
            ]),
            105..140 => self.one_of([
                Pair::write_many::<Plain>,
                Pair::write_many::<Split>,
                Pair::write_many::<Exact>,
                Pair::write_many::<SplitExact>,
            ]),
            140..155 => self.one_of(for_kinds!(Pair::switch_one)),
            155..175 => self.one_of([
                Pair::switch_many::<Plain>,
                Pair::switch_many::<SplitExact>,
                Pair::switch_many::<Team>,
                Pair::switch_many::<Tag>,
            ]),
            175..181 => self.clone_one(),
            181..187 => self.despawn(1),
            187..194 => self.despawn(self.naive.rows.len() / 3),
            194..199 => self.world.shrink(),
            _ => self.clear(),
        }
    }

    /// Tables with no enable bits and no row versions take shorter paths, and `step` soon has none.
    fn step_without_row_marks(&mut self) {
        self.naive.now += 1;
        match self.rng.u8(..20) {
            0..9 => self.one_of([
                Pair::change::<Plain>,
                Pair::change::<Tag>,
                Pair::change::<(Plain, Split)>,
                Pair::change::<(Split, Owned, Team)>,
            ]),
            9..13 => self.one_of([Pair::write_one::<Plain>, Pair::write_one::<Split>]),
            13 | 14 => self.one_of([Pair::write_many::<Plain>, Pair::write_many::<Split>]),
            15 => self.clone_one(),
            16 => self.world.shrink(),
            _ => self.despawn(self.naive.rows.len() / 10),
        }
    }

    fn compare_values<T: Kind>(&self) {
        let found = self.world.query_ref::<(Entity, IncludeDisabled<&T>, &Enabled<T>)>().iter();
        let found = found.map(|(entity, value, enabled)| (entity, T::clone(&value), enabled));
        let expected = self.naive.in_order().filter_map(|(entity, row)| {
            row.cells[T::KIND].map(|cell| (entity, T::make(cell.number, &self.owner), cell.enabled))
        });
        assert!(found.eq(expected), "the column of kind {} differs", T::KIND);
        let options = self.world.query_ref::<Option<&T>>().iter().map(|value| value.is_some());
        assert!(options.eq(self.naive.in_order().map(|(_, row)| row.has(T::KIND))));

        let runs = self.world.query_ref::<Option<&T>>().chunks();
        let options = runs
            .flat_map(|run| (0..run.len()).zip(std::iter::repeat(run.into_columns().is_some())));
        assert!(options.map(|it| it.1).eq(self.naive.in_order().map(|(_, row)| row.has(T::KIND))));

        let lookup = self.world.query_ref::<&T>().lookup();
        for entity in self.ever.iter().rev().take(2 * self.crowd) {
            let cell = self.naive.rows.get(entity).and_then(|row| row.cells[T::KIND]);
            let expected =
                cell.filter(|cell| cell.enabled).map(|cell| T::make(cell.number, &self.owner));
            assert!(lookup.get(*entity).ok().map(|value| T::clone(&value)) == expected);
        }
    }

    fn compare(&mut self) {
        testing::check_invariants(&self.world);
        assert_eq!(Vec::from_iter(self.world.query_ref::<Entity>()), self.naive.select(|_| true));
        let owners = self.naive.rows.values().filter(|row| row.cells[Owned::KIND].is_some());
        assert_eq!(Arc::strong_count(&self.owner) - 1, owners.count());
        for_kinds!(Pair::compare_values).iter().for_each(|compare| compare(self));
        self.compare_removals();
    }

    fn compare_removals(&mut self) {
        let kind = self.rng.usize(..KINDS);
        let (read, count) = &mut self.watchers[kind];
        assert_eq!(read(), self.naive.removals[kind][*count..]);
        *count = self.naive.removals[kind].len();
    }
}

fn live(seed: u64, config: Config, crowd: usize, steps: u32, advance: fn(&mut Pair)) {
    println!("seed {seed}, {config:?}");
    let mut pair = Pair::new(seed, config, crowd);
    let steps = crate::common::effort(steps as usize);
    // Until its first reader a world skips its marks, so some histories start without one.
    let unread = if seed % 2 == 1 { steps / 8 } else { 0 };
    for step in 0..steps {
        advance(&mut pair);
        pair.compare();
        if step == unread {
            pair.watch_disables();
            pair.kept = (0..pair.readers.len()).map(|_| pair.random_query()).collect();
        }
        if step >= unread {
            pair.ask_filters();
        }
    }
    drop(pair.world);
    assert_eq!(Arc::strong_count(&pair.owner), 1);
}

#[test]
fn queries_agree_with_a_naive_world_in_small_chunks_at_every_level() {
    for (seed, cpu) in (0..).zip(crate::common::levels().iter().cycle().take(10)) {
        let config = Config::new().level(cpu.level()).chunk_bytes([1024, 2048][seed / 2 % 2]);
        live(seed as u64, config.first_capacity([16, 1, 40][seed % 3]), 120, 400, Pair::step);
    }
}

#[test]
fn queries_agree_with_a_naive_world_in_chunks_of_many_words_at_every_level() {
    for (seed, cpu) in (100..).zip(crate::common::levels()) {
        let config = Config::new().level(cpu.level()).first_capacity([16, 2000][seed / 2 % 2]);
        live(seed as u64, config, 1000, 100, Pair::step);
    }
}

#[test]
fn queries_agree_with_a_naive_world_that_has_no_marks_for_rows() {
    for (seed, cpu) in (200..).zip(crate::common::levels().iter().cycle().take(6)) {
        let config = Config::new().level(cpu.level()).chunk_bytes(1024);
        live(seed, config, 300, 200, Pair::step_without_row_marks);
    }
}
