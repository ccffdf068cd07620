//! Why a schedule can't be built.

#![forbid(unsafe_code)]

use std::panic::Location;

/// Why a schedule can't be built.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ScheduleError {
    /// A system's parameters would alias.
    #[error(
        "the system `{system}` writes `{what}` and also uses it a second time; keep one parameter or term for it or, for two queries, keep them apart with `With` and `Without` (no filter keeps `OfParent` or `OfTarget` apart)"
    )]
    Conflict { system: String, what: String },
    /// A run condition has a parameter that writes or records.
    #[error("a run condition of `{system}` writes `{what}`; a condition may only read")]
    ConditionWrites { system: String, what: String },
    /// A system takes a spatial index whose filter asks about changes.
    #[error(
        "the filter of a spatial index of `{system}` asks about changes; put that on the query that searches"
    )]
    ChangesInIndex { system: String },
    /// The orderings can't all hold. Each of these must come before the next, and the last before the
    /// first.
    #[error(
        "each of these must come before the next, and the last before the first: {systems:?}; drop a `before` or an `after`, or check that it doesn't go against their phases"
    )]
    Cycle { systems: Vec<String> },
    /// Two systems, sets, sync points or phases have one name.
    #[error(
        "the name `{0}` is used twice; each system, set, sync point and phase needs its own, so add it once, or give one of the two systems `.named(..)`"
    )]
    DuplicateName(String),
    /// A closure or a function pointer has been given no name.
    #[error(
        "the closure that is added at {added_at} has no name; write `(|..| ..).named(\"a name\")`, or make it a function"
    )]
    Unnamed { added_at: &'static Location<'static> },
    /// A set has systems, but is in no phase.
    #[error(
        "`{system}` is added to the set `{set}`, which is in no phase; place the set, as in `.add(Phase::SIMULATION, set)`"
    )]
    UnplacedSet { set: &'static str, system: String },
    /// A plugin that has settings is added twice.
    #[error(
        "the plugin `{plugin}` is added again at {added_at}, and only one of its two values could count; add it once"
    )]
    DuplicatePlugin { plugin: &'static str, added_at: &'static Location<'static> },
    /// A step that prepares the world has failed. Those before it have run.
    #[error("the step that is added at {added_at} failed: {cause}")]
    Setup { added_at: &'static Location<'static>, cause: String },
    /// Something names a system, a sync point or a phase that the schedule lacks.
    #[error(
        "`{by}` refers to `{name}`, which is not in the schedule; add it, or give a plugin's system as its function or as `plugin::name`"
    )]
    UnknownName { by: String, name: String },
    /// A system depends on a type of state that the schedule lacks.
    #[error(
        "the system `{system}` depends on the state `{state}`; give the schedule its first value with `add_state`"
    )]
    MissingState { system: String, state: &'static str },
    /// The fixed step is no time at all, or no step may run.
    #[error("a fixed step needs a length, and a limit of at least one step for each frame")]
    EmptyStep,
}

/// The message, since `unwrap` and a `?` in `main` print this form.
impl std::fmt::Debug for ScheduleError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
