//! Values and enable bits are written through every path.

use harrow_ecs::prelude::*;
use harrow_ecs::query::{Lazy, RuntimeFilter, RuntimeQuery, RuntimeTerm};

use super::Pair;
use super::kinds::*;

#[kernel]
fn assign<T: Number>(entity: Entity, value: &mut T, active: Active, #[uniform] values: &[T]) {
    *value = active.gather(values, entity.index());
}

#[kernel]
fn assign_some<T: Number>(
    entity: Entity,
    value: Lazy<&mut T>,
    active: Active,
    #[uniform] values: &[T],
    #[uniform] chosen: &[bool],
) {
    value.store_where(active.gather(chosen, entity.index()), active.gather(values, entity.index()));
}

#[kernel]
fn switch<T: Kind>(entity: Entity, on: &mut Enabled<T>, active: Active, #[uniform] off: &[bool]) {
    *on = !active.gather(off, entity.index());
}

impl Pair {
    /// A choice for each index of an entity: of none, a few, half or all.
    fn choose(&mut self) -> Vec<bool> {
        let slots = self.ever.iter().map(|entity| entity.index() + 1).max().unwrap_or(0);
        let share = [0, 1, 1, 5, 50, 50, 95, 100][self.rng.usize(..8)];
        (0..slots).map(|_| self.rng.u8(..100) < share).collect()
    }

    pub fn write_one<T: Number>(&mut self) {
        let (Some(entity), n) = (self.any_entity(), self.rng.u32(..100_000)) else { return };
        let (value, row) = (T::make(n, &self.owner), self.naive.rows[&entity]);
        let (written, expected) = if self.rng.bool() {
            (self.world.get_mut::<T>(entity), row.cells[T::KIND].is_some())
        } else {
            (self.world.query::<&mut T>().get(entity), row.has(T::KIND))
        };
        assert_eq!(written.map(|mut place| *place = value).is_ok(), expected);
        if expected {
            self.naive.touch(entity, T::KIND).number = n;
        }
    }

    /// Writes some or all of the enabled values of the entities that have no tag.
    pub fn write_many<T: Number>(&mut self) {
        let (chosen, first) = (self.choose(), self.rng.u32(..100_000));
        let Pair { world, naive, rng, owner, .. } = self;
        let values = Vec::from_iter((first..).take(chosen.len()).map(|n| T::make(n, owner)));
        let is_chosen = |entity: &Entity| chosen[entity.index() as usize];
        let write = |(entity, mut place): (Entity, Mut<'_, T>)| {
            if is_chosen(&entity) {
                *place = values[entity.index() as usize];
            }
        };
        let mut written = naive.select(|row| row.has(T::KIND) && !row.has(Tag::KIND));
        let mut sliced = Vec::new();
        let path = rng.u8(..8);
        if path > 0 {
            written.retain(is_chosen);
        }
        let query = world.query::<(Entity, &mut T)>().filter::<Without<Tag>>();
        match path {
            0 => world.query().filter::<Without<Tag>>().run(assign::<T>(&values)),
            1 => world.query().filter::<Without<Tag>>().run(assign_some::<T>(&values, &chosen)),
            2 => query.iter().for_each(write),
            3 => query.for_each(write),
            4 => {
                let mut lookup = query.lookup();
                naive.rows.keys().for_each(|entity| _ = lookup.get_mut(*entity).map(write));
            }
            5 => {
                let query = world.query::<(Entity, Option<&mut T>)>().filter::<Without<Tag>>();
                query.iter().filter_map(|(entity, place)| Some((entity, place?))).for_each(write);
            }
            6 => {
                for mut chunk in
                    query.chunks().filter(|chunk| chunk.entities().iter().any(is_chosen))
                {
                    let (mask, (entities, mut slices)) = chunk.masked_columns();
                    for row in mask.rows().filter(|row| is_chosen(&entities[*row])) {
                        T::put(&mut slices, row, values[entities[row].index() as usize]);
                    }
                    sliced.extend_from_slice(entities);
                }
            }
            _ => {
                let terms = [RuntimeTerm::Write(naive.ids[T::KIND])];
                let filters = [RuntimeFilter::Without(naive.ids[Tag::KIND])];
                let mut query = RuntimeQuery::new(world, &terms, &filters).unwrap();
                for mut chunk in
                    query.chunks(world).filter(|chunk| chunk.entities().iter().any(is_chosen))
                {
                    let entities = chunk.entities();
                    let (mask, mut columns) = chunk.columns();
                    let mut column = columns.next().flatten().unwrap();
                    for (field, flip) in column.fields_mut().unwrap().zip([0, u32::MAX]) {
                        let field: &mut [u32] = bytemuck::cast_slice_mut(field);
                        for row in mask.rows().filter(|row| is_chosen(&entities[*row])) {
                            field[row] = (first + entities[row].index()) ^ flip;
                        }
                    }
                    sliced.extend_from_slice(entities);
                }
            }
        }
        for entity in written {
            naive.touch(entity, T::KIND).number = first + entity.index();
        }
        // A slice marks every row of its chunk.
        sliced.into_iter().for_each(|entity| _ = naive.touch(entity, T::KIND));
    }

    pub fn switch_one<T: Kind>(&mut self) {
        let (Some(entity), enabled) = (self.any_entity(), self.rng.bool()) else { return };
        let result = match self.rng.bool() {
            true => self.world.set_enabled::<T>(entity, enabled),
            false => self.world.set_enabled_by_id(entity, self.naive.ids[T::KIND], enabled),
        };
        assert_eq!(result.is_ok(), self.naive.rows[&entity].cells[T::KIND].is_some());
        if result.is_ok() {
            self.naive.switch(entity, T::KIND, enabled);
        }
    }

    /// Sets the bits of the entities that have no enabled `Owned`.
    pub fn switch_many<T: Kind>(&mut self) {
        let off = self.choose();
        let is_on = |entity: Entity| !off[entity.index() as usize];
        let query = self.world.query::<(Entity, &mut Enabled<T>)>().filter::<Without<Owned>>();
        match self.rng.u8(..3) {
            0 => query.iter().for_each(|(entity, mut switch)| switch.set(is_on(entity))),
            1 => query.chunks().for_each(|mut chunk| {
                let (mask, (entities, mut bits)) = chunk.masked_columns();
                mask.rows().for_each(|row| bits.set(row, is_on(entities[row])));
            }),
            _ => self.world.query().filter::<Without<Owned>>().run(switch::<T>(&off)),
        }
        for entity in self.naive.select(|row| row.cells[T::KIND].is_some() && !row.has(Owned::KIND))
        {
            self.naive.switch(entity, T::KIND, is_on(entity));
        }
    }
}
