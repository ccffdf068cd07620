//! Plugins, and what they add beside systems.

#![forbid(unsafe_code)]

use std::any::{Any, TypeId};
use std::panic::Location;

use super::outcome::Outcome;
use super::preparations::Step;
use super::{ScheduleBuilder, ScheduleError};
use crate::World;

/// One part of a game, with all that it adds to a schedule and its world. To serve schedules of any context,
/// write `impl<H> Plugin<H>`.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// struct Gravity(f32);
///
/// fn fall(speed: &mut f32, gravity: Res<Gravity>) {
///     *speed -= gravity.0;
/// }
///
/// pub struct Physics;
///
/// impl Plugin for Physics {
///     const NAME: &str = "physics";
///
///     fn build(self, builder: ScheduleBuilder) -> ScheduleBuilder {
///         builder.add_resource(Gravity(9.8)).add(Phase::SIMULATION, fall)
///     }
/// }
///
/// let schedule = Schedule::builder().add_plugin(Physics).build(&mut World::new())?;
/// assert!(schedule.explain().contains("physics::fall"));
/// # Ok::<(), harrow_ecs::schedule::ScheduleError>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a plugin for this schedule",
    note = "write `impl Plugin for {Self}`, or `impl<H> Plugin<H>` if the schedule has a context; a system goes in `add`"
)]
pub trait Plugin<H = ()>: 'static {
    /// What the names of its systems start with, before `::`. Their random numbers and their places in files go by
    /// those names, so keep it the same.
    const NAME: &'static str;

    /// Adds its parts.
    fn build(self, builder: ScheduleBuilder<H>) -> ScheduleBuilder<H>;
}

impl<H> ScheduleBuilder<H> {
    /// Lets a plugin add its parts. One without fields is added only the first time, so each plugin can add those
    /// that it needs. To add any other twice is an error at `build`.
    #[track_caller]
    pub fn add_plugin<P: Plugin<H>>(mut self, plugin: P) -> Self {
        if self.plugins.added.contains(&TypeId::of::<P>()) {
            if size_of::<P>() > 0 {
                let again = ScheduleError::DuplicatePlugin {
                    plugin: P::NAME,
                    added_at: Location::caller(),
                };
                self.plugins.refusal.get_or_insert(again);
            }
            return self;
        }
        self.plugins.added.push(TypeId::of::<P>());
        let outer = self.plugins.current.replace(P::NAME);
        let mut builder = plugin.build(self);
        builder.plugins.current = outer;
        builder
    }

    /// Gives the world a resource at `build`. A world that has one of that type keeps its own.
    #[track_caller]
    pub fn add_resource<T: Send + Sync + 'static>(self, value: T) -> Self {
        self.at_build(None, |world| {
            if world.resource::<T>().is_err() {
                world.insert_resource(value);
            }
        })
    }

    /// Calls `setup` at `build`, to add observers or first entities. It runs once for each world, so not again when a
    /// schedule is rebuilt. It may return a [`Result`](super::Fallible), whose error fails the build.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let builder = Schedule::builder().add_setup(|world| {
    ///     world.observe::<Name>(On::Add, "greet", |_, entity, _| println!("hello, {entity}"));
    /// });
    /// ```
    #[track_caller]
    pub fn add_setup<O: Outcome>(
        self,
        setup: impl FnOnce(&mut World) -> O + Send + 'static,
    ) -> Self {
        self.at_build(Some(setup.type_id()), setup)
    }

    #[track_caller]
    fn at_build<O: Outcome>(
        mut self,
        once: Option<TypeId>,
        step: impl FnOnce(&mut World) -> O + Send + 'static,
    ) -> Self {
        let run = Box::new(|world: &mut World| step(world).into_error());
        self.plugins
            .steps
            .push((self.plugins.current, Step { once, added_at: Location::caller(), run }));
        self
    }
}
