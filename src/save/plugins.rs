//! Lets each plugin declare its own types.

use super::Schema;
use super::schema::Added;
use crate::schedule::ScheduleBuilder;

impl<H> ScheduleBuilder<H> {
    /// Adds declarations to the world's schema, as a [setup](Self::add_setup), so that each plugin can declare its
    /// own types. Build the schedule before you load a file that has those.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, save::{Schema, Type}};
    /// let mut world = World::new();
    /// Schedule::builder().add_schema(|all| all.with(Type::<u32>::component("health"))).build(&mut world)?;
    /// world.set_schema(&Schema::new().with(Type::<f32>::component("speed")))?;
    /// world.spawn((7_u32, 0.5_f32));
    /// assert!(world.to_json()?.contains("health"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn add_schema(self, declare: impl FnOnce(Schema) -> Schema + Send + 'static) -> Self {
        self.add_setup(|world| {
            let schema = declare(world.schema().clone());
            world.set_schema(&schema).map(|()| _ = world.insert_resource(Added(schema)))
        })
    }
}
