//! Code that runs at each structural change of a component, and the playback of what it records.

#![forbid(unsafe_code)]

use std::any::Any;
use std::borrow::Cow;
use std::panic::{self, AssertUnwindSafe};

use super::list::Stop;
use super::{CommandBuffer, Commands, Playback, Skipped};
use crate::base::Map;
use crate::world::hooks::Observed;
use crate::world::whole::Hooks;
use crate::{Component, ComponentId, Entity, Error, On, World};

/// How often the commands of observers may trigger observers in turn.
const MOST_DEPTH: usize = 64;
/// The skipped commands that a world keeps for the taking.
const MOST_SKIPPED: usize = 1024;

/// Names an observer of one world, for [`World::unobserve`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObserverId(u64, usize);

type Callback = Box<dyn FnMut(&World, (Entity, Entity), Commands<'_>) + Send + Sync>;

/// The commands of the observers of one change, and which of them recorded any.
#[derive(Default)]
struct Pending {
    buffer: CommandBuffer,
    recorders: Vec<usize>,
}

#[derive(Default)]
struct Observers {
    names: Vec<Cow<'static, str>>,
    /// In the order in which they were added, each with its number.
    waiting: Map<(Observed, On), Vec<(usize, Callback)>>,
    pending: Pending,
    spare: Vec<Pending>,
    /// The recorders of each buffer that is being played, outermost first.
    chain: Vec<usize>,
    depth: usize,
    /// The depth ran out, and every buffer of the chain is being given up.
    stopped: bool,
    /// A buffer is being played, and takes all that is skipped.
    playing: bool,
    skipped: Vec<Skipped>,
}

impl Hooks for Observers {
    fn notify(&mut self, world: &World, on: On, subject: Observed, ends: (Entity, Entity)) {
        let Pending { buffer, recorders }: &mut Pending = &mut self.pending;
        for (number, callback) in self.waiting.get_mut(&(subject, on)).into_iter().flatten() {
            let before: usize = buffer.len();
            callback(world, ends, buffer.record().expect("a pending buffer has not been played"));
            if buffer.len() > before && !recorders.contains(number) {
                recorders.push(*number);
            }
        }
    }

    fn forget(&mut self) {
        self.pending = Pending::default();
    }

    fn settler(&self) -> fn(&mut World) {
        settle
    }
}

fn observers(world: &mut World) -> Option<&mut Observers> {
    (&mut **world.hooks.as_mut()? as &mut dyn Any).downcast_mut()
}

impl Observers {
    fn names_of(&self, numbers: &[usize]) -> Vec<String> {
        let is_among = |(number, _): &(usize, &Cow<'_, str>)| numbers.contains(number);
        let named = self.names.iter().enumerate().filter(is_among);
        named.map(|(_, name): (usize, &Cow<'_, str>)| name.to_string()).collect()
    }
}

/// Plays what the observers of the last change recorded. Each of those changes does the same in turn.
fn settle(world: &mut World) {
    let Some(all) = observers(world).filter(|all: &&mut Observers| !all.pending.buffer.is_empty())
    else {
        return;
    };
    let mut pending: Pending =
        std::mem::replace(&mut all.pending, all.spare.pop().unwrap_or_default());
    let outer: usize = all.chain.len();
    all.chain.extend(&pending.recorders);
    all.depth += 1;
    let mut skipped: Vec<Skipped> = Vec::new();
    if all.depth > MOST_DEPTH && !std::mem::replace(&mut all.stopped, true) {
        let error: Error =
            Error::ObserverLoop { depth: MOST_DEPTH, observers: all.names_of(&all.chain) };
        skipped.push(Skipped::new("all that were left", error));
    }
    let is_stopped: fn(&mut World) -> bool =
        |world: &mut World| observers(world).is_some_and(|all: &mut Observers| all.stopped);
    let outcome: std::thread::Result<()> = panic::catch_unwind(AssertUnwindSafe(|| {
        if !is_stopped(world) {
            skipped.append(&mut play_observed(&mut pending.buffer, world, is_stopped).skipped);
        }
        pending.buffer.clear();
    }));

    let all: &mut Observers = observers(world).expect("a command can't take the observers away");
    all.chain.truncate(outer);
    all.depth -= 1;
    all.stopped &= all.depth > 0;
    outcome.unwrap_or_else(|payload: Box<dyn Any + Send>| panic::resume_unwind(payload));
    for one in skipped.iter_mut().filter(|one: &&mut Skipped| one.source.is_empty()) {
        one.source = all.names_of(&pending.recorders).join("`, `").into();
    }
    pending.recorders.clear();
    all.spare.push(pending);
    if all.playing {
        // The buffer that is being played reports them with its own.
        return all.skipped.append(&mut skipped);
    }
    all.skipped.extend_from_slice(&skipped);
    all.skipped.drain(..all.skipped.len().saturating_sub(MOST_SKIPPED));
    world.fail_commands(&skipped);
}

/// Plays a buffer. Meanwhile [`World::take_skipped`] gives only what is skipped in it, and all of that.
pub(super) fn play_observed<'a>(
    buffer: &'a mut CommandBuffer,
    world: &mut World,
    stop: Stop,
) -> &'a mut Playback {
    let earlier = observers(world)
        .map(|all| (std::mem::replace(&mut all.playing, true), std::mem::take(&mut all.skipped)));
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| { buffer }.play_until(world, stop)));
    if let Some((all, earlier)) = observers(world).zip(earlier) {
        (all.playing, all.skipped) = earlier;
    }
    outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))
}

impl World {
    /// Calls `observer` at each such change of a `T`, whether it is made directly or by a command.
    ///
    /// For one entity, `Add` comes before `Set` and `Despawn` before `Remove`; within each, components
    /// go by their ids, and observers by when they were added. A batch goes entity by entity.
    ///
    /// What observers record is played as soon as the change is complete, before any later command.
    /// That may trigger observers in turn, to a depth of 64. Past it, all their commands that are left
    /// are dropped, and an error with the observers' names goes to the
    /// [error handler](Self::set_error_handler).
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// #[derive(Component)]
    /// struct Loot(u32);
    ///
    /// let mut world = World::new();
    /// world.observe::<Loot>(On::Despawn, "drop loot", |world, entity, mut commands| {
    ///     commands.spawn(world.get::<Loot>(entity).unwrap().0);
    /// });
    /// let goblin = world.spawn(Loot(5));
    /// world.despawn(goblin)?;
    /// assert_eq!(world.query_ref::<&u32>().single()?, &5);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn observe<T: Component>(
        &mut self,
        on: On,
        name: impl Into<Cow<'static, str>>,
        observer: impl FnMut(&World, Entity, Commands<'_>) + Send + Sync + 'static,
    ) -> ObserverId {
        let component: ComponentId = self.register::<T>();
        self.observe_by_id(component, on, name, observer).expect("it was just registered")
    }

    /// As [`observe`](Self::observe), for any component.
    ///
    /// # Errors
    /// If this world has no such component.
    pub fn observe_by_id(
        &mut self,
        component: ComponentId,
        on: On,
        name: impl Into<Cow<'static, str>>,
        mut observer: impl FnMut(&World, Entity, Commands<'_>) + Send + Sync + 'static,
    ) -> Result<ObserverId, Error> {
        self.store.components.get(component)?;
        let callback =
            move |world: &World, (entity, _): (Entity, Entity), commands: Commands<'_>| {
                observer(world, entity, commands);
            };
        Ok(self.add_observer(Observed::Component(component), on, name.into(), Box::new(callback)))
    }

    pub(crate) fn add_observer(
        &mut self,
        subject: Observed,
        on: On,
        name: Cow<'static, str>,
        callback: Callback,
    ) -> ObserverId {
        self.hooks_or(|| Box::<Observers>::default());
        let world: u64 = self.id;
        let all: &mut Observers = observers(self).expect("they were just added");
        all.waiting.entry((subject, on)).or_default().push((all.names.len(), callback));
        all.names.push(name);
        ObserverId(world, all.names.len() - 1)
    }

    /// Drops an observer, and returns whether this world had it.
    pub fn unobserve(&mut self, ObserverId(world, number): ObserverId) -> bool {
        let is_ours: bool = world == self.id;
        let Some(all) = observers(self).filter(|_: &&mut Observers| is_ours) else { return false };
        all.waiting.values_mut().any(|list: &mut Vec<(usize, Callback)>| {
            list.extract_if(.., |(other, _): &mut (usize, Callback)| *other == number)
                .next()
                .is_some()
        })
    }

    /// Takes the last 1,024 commands that observers recorded at direct changes and that were skipped.
    /// Those from the changes of a buffer are in its [`Playback`](super::Playback).
    #[inline]
    pub fn take_skipped(&mut self) -> Vec<Skipped> {
        observers(self)
            .map(|all: &mut Observers| std::mem::take(&mut all.skipped))
            .unwrap_or_default()
    }
}
