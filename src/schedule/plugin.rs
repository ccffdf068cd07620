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
    note = "write `impl Plugin for {Self}`, or `impl<H> Plugin<H>` if the schedule has a context; call `add_plugin` once for each plugin, and a system goes in `add`"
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
        self.plugins.open.push(P::NAME);
        let mut builder = plugin.build(self);
        builder.plugins.open.pop();
        builder
    }

    /// Gives the world a resource at `build`. A world that has one of that type keeps its own. Your value overrides
    /// that of a plugin, whether you add that before or after.
    pub fn add_resource<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.plugins.offer(value);
        self
    }

    /// Calls `setup` at `build`, to add observers or first entities. A later build for the same world leaves that
    /// closure out, whatever values it holds by then. It may return a [`Result`](super::Fallible), whose error fails
    /// the build.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let builder = Schedule::builder().add_setup(|world| -> Fallible {
    ///     world.observe::<Name>(On::Add, "greet", |_, entity, _| println!("hello, {entity}"));
    ///     world.spawn_family(Name::new("ship").with_child(Name::new("mast")))?;
    ///     Ok(())
    /// });
    /// ```
    #[track_caller]
    pub fn add_setup<O: Outcome>(
        mut self,
        setup: impl FnOnce(&mut World) -> O + Send + 'static,
    ) -> Self {
        let closure = setup.type_id();
        let run = Box::new(|world: &mut World| setup(world).into_error());
        self.plugins
            .steps
            .push((self.plugins.current(), Step { closure, added_at: Location::caller(), run }));
        self
    }
}
