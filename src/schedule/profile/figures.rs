//! A profile, as users get it.

use std::time::Duration;

use harrow_kernels::Level;

/// Where the time of a schedule's last frames went. Print it to read it.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// fn age(years: &mut u32) {
///     *years += 1;
/// }
///
/// let mut world = World::new();
/// world.spawn_n(5000, |_| 0_u32)?;
/// let mut schedule = Schedule::builder().add(Phase::SIMULATION, age).build(&mut world)?;
/// schedule.keep_profile(60);
/// (0..100).for_each(|_| _ = schedule.run(&mut world, Default::default()));
/// let profile = schedule.profile(&world);
/// assert_eq!((profile.systems[0].entities, profile.systems[0].level), (5000.0, None));
/// println!("{profile}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Profile {
    /// The oldest first.
    pub frames: Vec<FrameProfile>,
    /// The mean of their lengths.
    pub frame_time: Duration,
    /// In the schedule's order.
    pub systems: Vec<SystemProfile>,
    /// What the figures suggest about the world as a whole, for people.
    pub advice: Vec<String>,
}

/// One frame of a [`Profile`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FrameProfile {
    /// From the first frame that the schedule ever recorded.
    pub start: Duration,
    /// How long it took.
    pub length: Duration,
    /// The earliest first.
    pub spans: Vec<Span>,
}

/// A stretch in which one thread ran one system. Past 32 in a frame, a system's last on each thread covers the rest.
/// Where a plain function calls `par_for_each`, only its own thread has one.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Span {
    /// Its place in [`Profile::systems`].
    pub system: usize,
    /// The thread that runs the schedule is 0.
    pub thread: usize,
    /// From the start of the frame.
    pub start: Duration,
    /// How long it took.
    pub length: Duration,
}

/// One system of a [`Profile`]. Each figure is the mean for one frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SystemProfile {
    /// Its name.
    pub name: String,
    /// The sum over all threads, with the playing of its commands and the updating of an index that it was the first
    /// to need.
    pub time: Duration,
    /// Its part of the time of all systems, from 0 to 1.
    pub share: f64,
    /// The matches of each query that it went through, each time that it did. Lookups and queries that have a filter
    /// by value aren't counted.
    pub entities: f64,
    /// The other entities of those tables, which a filter or an enable bit left out.
    pub skipped_entities: f64,
    /// The chunks that had a match.
    pub chunks: f64,
    /// The other chunks of those tables.
    pub skipped_chunks: f64,
    /// The level of its kernel, if it is one or ran one.
    pub level: Option<Level>,
    /// The entities that the kernel took one at a time, because few of its lanes had been busy.
    pub lone_entities: f64,
    /// The systems that it takes turns with, where their rows don't fit in the cache.
    pub fused_with: Vec<String>,
    /// If there are none, why not, for people.
    pub why_not_fused: Option<String>,
    /// What its figures suggest, for people.
    pub advice: Vec<String>,
}

impl SystemProfile {
    /// Its nanoseconds for each entity, if it had any.
    pub fn ns_per_entity(&self) -> Option<f64> {
        (self.entities > 0.0).then(|| self.time.as_secs_f64() * 1e9 / self.entities)
    }
}
