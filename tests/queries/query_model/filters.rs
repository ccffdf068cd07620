//! Asks filters in every way, and has the naive world judge the answers.

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{
    Extractor, Filter, NewlyDisabled, OneOf, RowsChanged, RuntimeFilter, RuntimeQuery, RuntimeTerm,
};
use harrow_ecs::{ComponentId, Cursor};

use super::Pair;
use super::kinds::*;

/// A typed filter, as data for the naive world.
pub trait Described: Filter {
    fn describe(ids: &[ComponentId]) -> RuntimeFilter;
}

macro_rules! described {
    ($($filter:ident)*) => {$(
        impl<T: Kind> Described for $filter<T> {
            fn describe(ids: &[ComponentId]) -> RuntimeFilter {
                RuntimeFilter::$filter(ids[T::KIND])
            }
        }
    )*};
    ($(($($t:ident)*))*) => {$(
        described!([Described] ($($t,)*), All, |ids| $($t: $t::describe(ids)),*);
        described!([Described] Or<($($t,)*)>, Or, |ids| $($t: $t::describe(ids)),*);
        described!([Kind] AnyOf<($($t,)*)>, AnyOf, |ids| $($t: ids[$t::KIND]),*);
        described!([Kind] OneOf<($($t,)*)>, OneOf, |ids| $($t: ids[$t::KIND]),*);
    )*};
    ([$bound:ident] $filter:ty, $variant:ident, |$ids:ident| $($t:ident: $member:expr),*) => {
        impl<$($t: $bound),*> Described for $filter {
            fn describe($ids: &[ComponentId]) -> RuntimeFilter {
                RuntimeFilter::$variant(vec![$($member),*])
            }
        }
    };
}
described!(With Without Disabled Changed Added NewlyDisabled);
described!((A B) (A B C));

impl Described for RowsChanged {
    fn describe(_: &[ComponentId]) -> RuntimeFilter {
        RuntimeFilter::RowsChanged
    }
}

/// A cursor, and the naive world's time when it last moved.
#[derive(Clone, Default)]
pub struct Reader {
    pub cursor: Cursor,
    pub seen: u32,
}

/// A runtime query, which has its own cursor.
pub struct Kept {
    query: RuntimeQuery,
    /// With what its terms ask.
    filter: RuntimeFilter,
    kinds: Vec<usize>,
    seen: u32,
}

fn random_filter(rng: &mut Rng, ids: &[ComponentId], depth: u32) -> RuntimeFilter {
    let (id, count) = (ids[rng.usize(..KINDS)], rng.usize(..4));
    let some_ids = |rng: &mut Rng| (0..count).map(|_| ids[rng.usize(..KINDS)]).collect();
    let members = |rng: &mut Rng| (0..count).map(|_| random_filter(rng, ids, depth - 1)).collect();
    match rng.u8(..if depth == 0 { 10 } else { 20 }) {
        0 => RuntimeFilter::With(id),
        1 => RuntimeFilter::Without(id),
        2 if rng.bool() => RuntimeFilter::NewlyDisabled(id),
        2 => RuntimeFilter::Disabled(id),
        3 => RuntimeFilter::AnyOf(some_ids(rng)),
        4 | 5 => RuntimeFilter::OneOf(some_ids(rng)),
        6 | 7 => RuntimeFilter::Changed(id),
        8 => RuntimeFilter::Added(id),
        9 => RuntimeFilter::RowsChanged,
        10..15 => RuntimeFilter::Or(members(rng)),
        _ => RuntimeFilter::All(members(rng)),
    }
}

#[kernel]
fn list(entity: Entity, #[extract] found: &mut Extractor<Entity>) {
    found.push(entity);
}

const TYPED: &[fn(&mut Pair, &Reader)] = &[
    typed::<With<Plain>>,
    typed::<Without<Split>>,
    typed::<Disabled<Team>>,
    typed::<(With<Owned>, Without<Tag>, With<Team>)>,
    typed::<AnyOf<(Exact, Tag)>>,
    typed::<OneOf<(Plain, SplitExact, Team)>>,
    typed::<(OneOf<(Split, Owned)>, AnyOf<(Plain, Exact, Tag)>)>,
    typed::<Or<(Disabled<Plain>, (With<Exact>, Without<Owned>))>>,
    typed::<Changed<Plain>>,
    typed::<Changed<Split>>,
    typed::<Changed<Exact>>,
    typed::<Changed<SplitExact>>,
    typed::<Or<(Changed<Team>, Added<Owned>, Changed<Tag>)>>,
    typed::<Added<Plain>>,
    typed::<Added<Exact>>,
    typed::<(Changed<Exact>, Changed<SplitExact>, Without<Team>)>,
    typed::<Or<(Added<SplitExact>, Changed<Exact>, Disabled<Split>)>>,
    typed::<RowsChanged>,
    typed::<NewlyDisabled<Plain>>,
    typed::<Or<(NewlyDisabled<SplitExact>, NewlyDisabled<Team>, NewlyDisabled<Tag>)>>,
];

fn typed<F: Described>(pair: &mut Pair, reader: &Reader) {
    let Pair { world, naive, ever, rng, .. } = pair;
    let mut copies = vec![reader.cursor.clone(); 16];
    let mut copies = copies.iter_mut();
    let mut query = || world.query_ref::<Entity>().filter::<F>().since(copies.next().unwrap());
    let found: Vec<Entity> = query().iter().collect();
    let filter = F::describe(&naive.ids);
    naive.judge(&found, &filter, reader.seen);

    // The other ways must be just as exact as the first.
    assert_eq!(query().count(), found.len());
    let (mut rest, taken) = (query().iter(), rng.usize(..=found.len()));
    let mut other: Vec<Entity> = rest.by_ref().take(taken).collect();
    let (least, most) = rest.size_hint();
    assert!((least..=most.unwrap()).contains(&(found.len() - taken)));
    rest.for_each(|entity| other.push(entity));
    assert_eq!(other, found, "next, and then fold");

    other.clear();
    // One type of closure, so that the loop isn't compiled for each filter at each level.
    let push: &mut dyn FnMut(Entity) = &mut |entity| other.push(entity);
    query().for_each(push);
    assert_eq!(other, found, "for_each");

    other.clear();
    query().chunks().for_each(|chunk| other.extend(chunk.into_columns()));
    assert_eq!(other, found, "chunks");

    other.clear();
    for chunk in query().whole_chunks() {
        assert!(chunk.mask().count() > 0);
        other.extend(chunk.mask().rows().map(|row| chunk.entities()[row]));
    }
    assert_eq!(other, found, "whole chunks");

    other.fill(Entity::DANGLING);
    let mut extractor = Extractor::new(&mut other);
    let mut cursor = reader.cursor.clone();
    world.query_ref().filter::<F>().since(&mut cursor).run(list(&mut extractor));
    assert_eq!(extractor.finish().unwrap(), found, "a kernel");

    let lookup = query().lookup();
    let live = naive.in_order().map(|(entity, _)| entity);
    assert!(live.filter(|entity| lookup.contains(*entity)).eq(found.iter().copied()), "lookup");
    for entity in rng.choose_multiple(ever.iter().rev().take(100).copied(), 3) {
        assert_eq!(lookup.get(entity).ok(), found.contains(&entity).then_some(entity));
    }
}

impl Pair {
    /// Until something asks, a world doesn't note when a component is disabled.
    pub fn watch_disables(&self) {
        let filters =
            Vec::from_iter(self.naive.ids.iter().copied().map(RuntimeFilter::NewlyDisabled));
        RuntimeQuery::new(&self.world, &[], &filters).unwrap();
    }

    /// Reader `n` reads once in `4ⁿ` steps, on average.
    pub fn ask_filters(&mut self) {
        for index in 0..self.readers.len() {
            if self.rng.u32(..1 << (2 * index)) == 0 {
                let mut reader = self.readers[index].clone();
                for _ in 0..=index {
                    TYPED[self.rng.usize(..TYPED.len())](self, &reader);
                }
                reader.cursor.advance(&self.world);
                self.readers[index] = Reader { seen: self.naive.now, ..reader };
                self.ask_at_run_time(index);
            }
        }
        self.ask_by_team();
    }

    fn ask_by_team(&mut self) {
        let team = self.rng.u32(..=TEAMS);
        let query = self.world.query_ref::<Entity>().filter::<Without<Plain>>();
        let expected = self
            .naive
            .select(|row| row.has(Team::KIND) && row.team() == Some(team) && !row.has(Plain::KIND));
        assert_eq!(Vec::from_iter(query.with_shared(Team(team))), expected);
    }

    pub fn random_query(&mut self) -> Kept {
        let Pair { rng, naive, world, .. } = self;
        let filter = random_filter(rng, &naive.ids, 3);
        let kinds: Vec<usize> = (0..=SplitExact::KIND).filter(|_| rng.u8(..4) == 0).collect();
        let (mut terms, mut all) = (Vec::new(), vec![filter.clone()]);
        for id in kinds.iter().map(|kind| naive.ids[*kind]) {
            if rng.bool() {
                terms.push(RuntimeTerm::OptionalRead(id));
            } else {
                terms.push(RuntimeTerm::Read(id));
                all.push(RuntimeFilter::With(id));
            }
        }
        let query = RuntimeQuery::new(world, &terms, &[filter]).unwrap();
        Kept { query, filter: RuntimeFilter::All(all), kinds, seen: 0 }
    }

    fn ask_at_run_time(&mut self, index: usize) {
        if self.rng.u8(..4) == 0 {
            self.kept[index] = self.random_query();
        }
        let Kept { query, filter, kinds, seen } = &mut self.kept[index];
        let mut found = Vec::new();
        for mut chunk in query.chunks_ref(&self.world) {
            let entities = chunk.entities();
            let (mask, columns) = chunk.columns();
            found.extend(mask.rows().map(|row| entities[row]));
            for (column, kind) in columns.zip(&*kinds) {
                for row in mask.rows() {
                    let cell = self.naive.rows[&entities[row]].cells[*kind];
                    let held = column.as_ref().map(|column| {
                        let numbers: &[u32] = bytemuck::cast_slice(column.fields().next().unwrap());
                        (numbers[row], column.enabled().get(row))
                    });
                    assert_eq!(held, cell.map(|cell| (cell.number, cell.enabled)));
                }
            }
        }
        self.naive.judge(&found, filter, std::mem::replace(seen, self.naive.now));
    }
}
