//! What a schedule adds to a call. The work is [`ENTITIES`] calls of a function that does nothing.

use std::hint::black_box;
use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::schedule::ScheduleBuilder;

use super::{ENTITIES, Work};

const SYSTEMS: usize = 100;

fn nothing() {
    black_box(());
}

pub fn empty_call() -> Work {
    let functions: Vec<fn()> = black_box(vec![nothing; SYSTEMS]);
    Box::new(move || {
        for _ in 0..ENTITIES / SYSTEMS {
            functions.iter().for_each(|function: &fn()| function());
        }
    })
}

/// Each frame's own cost is shared among its systems.
pub fn empty_system() -> Work {
    let mut world: World = World::with_config(Config::new().threads(1)).unwrap();
    let add = |builder: ScheduleBuilder, number: usize| -> ScheduleBuilder {
        builder.add(Phase::SIMULATION, System::new(number.to_string(), nothing))
    };
    let mut schedule: Schedule =
        (0..SYSTEMS).fold(Schedule::builder(), add).build(&mut world).unwrap();
    Box::new(move || {
        for _ in 0..ENTITIES / SYSTEMS {
            schedule.run(&mut world, Duration::ZERO);
        }
    })
}
