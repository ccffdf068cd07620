//! Tells a later module of each structural change. A world that has none tests one pointer.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};

use super::hooks::{Chosen, Notify, Observed, On};
use super::whole::Hooks;
use crate::base::Unwind;
use crate::component::ComponentInfo;
use crate::edit::{Location, Store};
use crate::graph::{Members, Rules};
use crate::table::{Table, TableId};
use crate::{Entity, Error, World};

impl World {
    #[inline(always)]
    pub(crate) fn is_observed(&self) -> bool {
        self.hooks.is_some()
    }

    /// Tells the hooks, in order, of the `chosen` components that a live entity has.
    pub(crate) fn notify(
        &mut self,
        entity: Entity,
        on: On,
        chosen: impl Fn(&World, &ComponentInfo) -> bool,
    ) {
        self.with_hooks(|world: &World, notify: Notify<'_>| {
            for info in world.store.table_of(entity).into_iter().flat_map(Table::components) {
                if chosen(world, info) {
                    notify(on, Observed::Component(info.id()), (entity, entity));
                }
            }
        });
    }

    pub(super) fn with_hooks(&mut self, tell: impl FnOnce(&World, Notify<'_>)) {
        let Some(mut hooks) = self.hooks.take() else { return };
        let outcome: std::thread::Result<()> = panic::catch_unwind(AssertUnwindSafe(|| {
            tell(self, &mut |on: On, subject: Observed, ends: (Entity, Entity)| {
                hooks.notify(self, on, subject, ends);
            });
        }));
        if outcome.is_err() {
            self.hooks.insert(hooks).forget();
            drop(self.store.take_held());
        } else {
            self.hooks = Some(hooks);
        }
        outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload));
    }

    #[inline]
    pub(crate) fn settle(&mut self) {
        if let Some(hooks) = &self.hooks {
            self.settle_with(hooks.settler());
        }
    }

    /// A panic of one of the change's drops goes on after the hooks are done.
    #[cold]
    fn settle_with(&mut self, settler: fn(&mut World)) {
        let held: Unwind = self.store.take_held();
        settler(self);
        held.resume();
    }

    pub(crate) fn hooks_or(&mut self, new: impl FnOnce() -> Box<dyn Hooks>) {
        self.store.held.get_or_insert_default();
        self.hooks.get_or_insert_with(new);
    }

    #[inline]
    pub(crate) fn spawned(&mut self, entities: &[Entity]) {
        if self.is_observed() {
            self.tell_spawned(entities);
        }
    }

    #[cold]
    fn tell_spawned(&mut self, entities: &[Entity]) {
        for entity in entities {
            self.notify(*entity, On::Add, |_: &World, _: &ComponentInfo| true);
            self.notify(*entity, On::Set, |_: &World, _: &ComponentInfo| true);
        }
        if self.store.graphs.any() {
            let members: Members = self.store.graphs.closure(entities, |_: Rules| false);
            self.notify_edges_of(&members, &[On::Add, On::Set]);
            self.store.graphs.recycle(members);
        }
        self.settle();
    }

    /// Spawns a batch, and tells of the entities that `made` finds in its result, or that a panic left.
    pub(super) fn spawning<R>(
        &mut self,
        spawn: impl FnOnce(&mut Store) -> R,
        made: impl Fn(&R) -> &[Entity],
    ) -> R {
        let before: usize = self.len();
        match panic::catch_unwind(AssertUnwindSafe(|| spawn(&mut self.store))) {
            Ok(result) => {
                self.spawned(made(&result));
                self.store.sweep();
                result
            }
            Err(payload) => {
                if self.is_observed() {
                    self.tell_spawned(&self.store.last_filled(self.len() - before));
                }
                panic::resume_unwind(payload)
            }
        }
    }

    /// The same, for a batch that makes none if it fails.
    pub(super) fn spawning_all<E>(
        &mut self,
        spawn: impl FnOnce(&mut Store) -> Result<Vec<Entity>, E>,
    ) -> Result<Vec<Entity>, E> {
        self.spawning(spawn, |ids: &Result<Vec<Entity>, E>| ids.as_deref().unwrap_or_default())
    }

    /// The entity was in the table `before`, and the `chosen` components have been written.
    #[cold]
    pub(crate) fn tell_inserted(&mut self, entity: Entity, before: TableId, chosen: Chosen<'_>) {
        let is_new = |world: &World, info: &ComponentInfo| {
            world.store.tables[before].column_by_id(info.id()).is_none()
        };
        self.notify(entity, On::Add, is_new);
        self.notify(entity, On::Set, |world, info| chosen(info) || is_new(world, info));
    }

    #[inline(always)]
    pub(super) fn inserting<E>(
        &mut self,
        entity: Entity,
        chosen: Chosen<'_>,
        insert: impl FnOnce(&mut Store) -> Result<(), E>,
    ) -> Result<(), E> {
        let before: Option<TableId> = match self.is_observed() {
            true => self.store.locate(entity).ok().map(|at: Location| at.table),
            false => None,
        };
        insert(&mut self.store)?;
        if let Some(before) = before {
            self.tell_inserted(entity, before, chosen);
            self.settle();
        }
        Ok(())
    }

    /// After `reserve` has succeeded, `remove` can't fail. So no observer hears of a removal in vain.
    #[inline(always)]
    pub(super) fn removing<T>(
        &mut self,
        entity: Entity,
        chosen: Chosen<'_>,
        reserve: impl FnOnce(&mut Store) -> Result<(), Error>,
        remove: impl FnOnce(&mut Store) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.is_observed() {
            reserve(&mut self.store)?;
            self.tell_removing(entity, chosen);
        }
        let removed: T = remove(&mut self.store)?;
        self.settle();
        Ok(removed)
    }

    #[cold]
    pub(crate) fn tell_removing(&mut self, entity: Entity, chosen: Chosen<'_>) {
        self.notify(entity, On::Remove, |_: &World, info: &ComponentInfo| chosen(info));
    }

    #[cold]
    pub(super) fn tell_despawning(&mut self, entity: Entity) {
        self.notify(entity, On::Despawn, |_: &World, _: &ComponentInfo| true);
        self.tell_removing(entity, &|_: &ComponentInfo| true);
    }
}
