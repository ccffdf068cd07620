//! The commands that can be recorded.

#![forbid(unsafe_code)]

use super::list::List;
use super::placeholders::Placeholders;
use super::subject::Aimed;
use super::{Playback, Subject};
use crate::base::debug;
use crate::query::writer::Parted;
use crate::{Bundle, Component, ComponentId, Entity, Error, World};

/// Records into a [`CommandBuffer`](super::CommandBuffer). Each command does at playback what its
/// namesake on [`World`] does, to a [`Subject`]. Systems and observers get one as a parameter.
///
/// A spawn returns a placeholder. That stands for the new entity in later commands of the same buffer,
/// as a subject and [inside their components](crate::MapEntities). Anywhere else it is dead, and its
/// bits may differ from run to run.
pub struct Commands<'a> {
    pub(super) list: &'a mut List,
    pub(super) placeholders: &'a Placeholders,
}

impl Commands<'_> {
    /// The same handle for a while, to pass on.
    #[inline]
    pub fn reborrow(&mut self) -> Commands<'_> {
        Commands { list: self.list, placeholders: self.placeholders }
    }

    /// Spawns an entity, and returns its placeholder.
    #[inline]
    pub fn spawn<B: Bundle>(&mut self, bundle: B) -> Entity {
        let mut held = Some(bundle);
        let spawn = move |world: &mut World, playback: &Playback| {
            let bundle = playback.value(&mut held, world)?;
            Ok(world.try_spawn(bundle)?)
        };
        self.spawning(|| "spawn", spawn)
    }

    /// Spawns an entity with the default of each component, and returns its placeholder.
    pub fn spawn_default(&mut self, components: &[ComponentId]) -> Entity {
        let ids = Box::<[_]>::from(components);
        self.spawning(|| "spawn_default", move |world, _| Ok(world.spawn_defaults(&ids, 1)?[0]))
    }

    /// Spawns a clone of `prefab`, and returns its placeholder.
    pub fn spawn_clone(&mut self, prefab: Entity) -> Entity {
        self.spawning(|| "spawn_clone", move |world, ids| world.spawn_clone(ids.real(prefab)))
    }

    /// Despawns the subject.
    #[inline]
    pub fn despawn(&mut self, subject: impl Subject) {
        self.aimed(|| "despawn", subject, |aimed| aimed.despawn());
    }

    /// Adds components, or replaces them, and enables them.
    #[inline]
    pub fn insert<B: Bundle>(&mut self, subject: impl Subject, bundle: B) {
        self.with_value(|| "insert", subject, bundle, |aimed, bundle| aimed.insert(bundle));
    }

    /// Replaces components that the subject has already. Each keeps its enable bit.
    #[inline]
    pub fn set<B: Bundle>(&mut self, subject: impl Subject, bundle: B) {
        self.with_value(|| "set", subject, bundle, |aimed, bundle| aimed.set(bundle));
    }

    /// Changes the subject's `T` in place, as it is when the command is played. So of several changes to one
    /// entity, each counts.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let (mut world, mut buffer) = (World::new(), CommandBuffer::new());
    /// let boss = world.spawn(100_u32);
    /// for damage in [10, 25] {
    ///     buffer.record()?.modify(boss, move |health: &mut u32| *health -= damage);
    /// }
    /// buffer.play(&mut world)?;
    /// assert_eq!(*world.get::<u32>(boss)?, 65);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    #[inline]
    pub fn modify<T: crate::Mutable>(
        &mut self,
        subject: impl Subject,
        change: impl Fn(&mut T) + Send + 'static,
    ) {
        self.each(
            || "modify",
            subject,
            move |world, id| world.get_mut::<T>(id).map(|mut value| change(&mut value)),
        );
    }

    /// Removes components, and drops them. A single entity must have them all.
    #[inline]
    pub fn remove<B: Bundle>(&mut self, subject: impl Subject) {
        self.aimed(|| "remove", subject, |aimed| aimed.remove::<B>());
    }

    /// Enables or disables the subject's `T`.
    #[inline]
    pub fn set_enabled<T: Component>(&mut self, subject: impl Subject, enabled: bool) {
        self.each(|| "set_enabled", subject, move |world, id| world.set_enabled::<T>(id, enabled));
    }

    /// Inserts a component's default.
    pub fn insert_default(&mut self, subject: impl Subject, component: ComponentId) {
        let insert = move |world: &mut World, id| world.insert_default(id, component);
        self.each(|| "insert_default", subject, insert);
    }

    /// As [`insert`](Self::insert), from the bytes of one value.
    pub fn insert_bytes(&mut self, subject: impl Subject, component: ComponentId, bytes: &[u8]) {
        let bytes = Box::<[u8]>::from(bytes);
        let insert = move |world: &mut World, id| world.insert_bytes(id, component, &bytes);
        self.each(|| "insert_bytes", subject, insert);
    }

    /// As [`set`](Self::set), from the bytes of one value.
    pub fn set_bytes(&mut self, subject: impl Subject, component: ComponentId, bytes: &[u8]) {
        let bytes = Box::<[u8]>::from(bytes);
        self.each(|| "set_bytes", subject, move |world, id| world.set_bytes(id, component, &bytes));
    }

    /// As [`remove`](Self::remove), for any component.
    pub fn remove_by_id(&mut self, subject: impl Subject, component: ComponentId) {
        self.each(|| "remove_by_id", subject, move |world, id| world.remove_by_id(id, component));
    }

    /// As [`set_enabled`](Self::set_enabled), for any component.
    pub fn set_enabled_by_id(
        &mut self,
        subject: impl Subject,
        component: ComponentId,
        enabled: bool,
    ) {
        let switch = move |world: &mut World, id| world.set_enabled_by_id(id, component, enabled);
        self.each(|| "set_enabled_by_id", subject, switch);
    }

    #[inline]
    pub(crate) fn spawning(
        &mut self,
        name: impl Name,
        mut spawn: impl FnMut(&mut World, &Playback) -> Result<Entity, Error> + Send + 'static,
    ) -> Entity {
        let placeholder: Entity = self.placeholders.next();
        let index: u32 = placeholder.index();
        self.list.push(move |world: &mut World, playback: &mut Playback| {
            match spawn(world, playback) {
                Ok(entity) => playback.ids[index as usize] = Some(entity),
                Err(error) => playback.skip(name(), error, false),
            }
        });
        placeholder
    }

    /// A command of any other kind.
    #[inline]
    pub(crate) fn plain(
        &mut self,
        name: impl Name,
        mut change: impl FnMut(&mut World, &Playback) -> Result<(), Error> + Send + 'static,
    ) {
        self.list.push(move |world: &mut World, playback: &mut Playback| {
            if let Err(error) = change(world, playback) {
                playback.skip(name(), error, false);
            }
        });
    }

    /// A command that ties its subject to another entity, and so fails if only that one has died.
    #[inline]
    pub(crate) fn tying<S: Subject>(
        &mut self,
        name: impl Name,
        subject: S,
        change: impl Fn(&mut World, &Playback, &S) -> Result<(), Error> + Send + 'static,
    ) {
        self.list.push(move |world: &mut World, playback: &mut Playback| {
            if let Err(error) = change(world, playback, &subject) {
                let has_subject = match subject.aim(world, playback) {
                    Ok(Aimed::One(world, entity)) => world.contains(entity),
                    _ => true,
                };
                playback.skip(name(), error, has_subject);
            }
        });
    }

    #[inline]
    fn with_value<B: Bundle>(
        &mut self,
        name: impl Name,
        subject: impl Subject,
        bundle: B,
        change: impl Fn(Aimed<'_>, B) -> Result<(), Error> + Send + 'static,
    ) {
        let mut held: Option<B> = Some(bundle);
        self.plain(name, move |world: &mut World, playback: &Playback| {
            let bundle: B = playback.value(&mut held, world)?;
            change(subject.aim(world, playback)?, bundle)
        });
    }

    #[inline]
    fn aimed(
        &mut self,
        name: impl Name,
        subject: impl Subject,
        change: impl Fn(Aimed<'_>) -> Result<(), Error> + Send + 'static,
    ) {
        self.plain(name, move |world: &mut World, playback: &Playback| {
            change(subject.aim(world, playback)?)
        });
    }

    /// A command of your own, which calls `change` on each entity of the subject. It is
    /// [skipped](super::Skipped) under `name` from the first error on.
    pub fn change(
        &mut self,
        name: &'static str,
        subject: impl Subject,
        change: impl Fn(&mut World, Entity) -> Result<(), Error> + Send + 'static,
    ) {
        self.each(move || name, subject, change);
    }

    #[inline]
    pub(crate) fn each(
        &mut self,
        name: impl Name,
        subject: impl Subject,
        change: impl Fn(&mut World, Entity) -> Result<(), Error> + Send + 'static,
    ) {
        self.aimed(name, subject, move |aimed: Aimed<'_>| aimed.each(&change));
    }
}

/// A command's name as a closure, which takes no room in the list.
pub(crate) trait Name: Fn() -> &'static str + Send + 'static {}

impl<F: Fn() -> &'static str + Send + 'static> Name for F {}

impl<'b> Parted for Commands<'b> {
    type Shared = &'b Placeholders;
    type Part = List;
    type Handle<'a> = Commands<'a>;

    fn shared(&self) -> &'b Placeholders {
        self.placeholders
    }

    #[inline(always)]
    fn open<'a>(placeholders: &'a Self::Shared, list: &'a mut List) -> Commands<'a> {
        Commands { list, placeholders }
    }

    fn absorb(&mut self, part: &mut List) {
        self.list.append(part);
    }
}

debug!([] Commands<'_>, |it| len: it.list.len());
