//! A frame's `tracing` spans.
//!
//! The test has a process to itself, because whether a span is enabled is cached for all threads.
#![cfg(feature = "tracing")]

use std::fmt::Debug;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use harrow_ecs::prelude::*;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

#[kernel]
fn double(n: &mut u32) {
    *n *= 2;
}

fn writes<T: harrow_ecs::Mutable>(name: &'static str) -> System {
    System::for_each::<&mut T, (), ()>(name, |_, ()| {})
}

/// Writes `kind name(` when a span is entered, and `)` when it is left.
#[derive(Default)]
struct Recorder {
    names: Mutex<Vec<String>>,
    log: Arc<Mutex<String>>,
}

impl Subscriber for Recorder {
    fn enabled(&self, _: &Metadata) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes) -> Id {
        let (kind, mut names) = (span.metadata().name(), self.names.lock().unwrap());
        span.record(&mut |_: &Field, name: &dyn Debug| names.push(format!("{kind} {name:?}(")));
        Id::from_u64(names.len() as u64)
    }

    fn enter(&self, span: &Id) {
        *self.log.lock().unwrap() += &self.names.lock().unwrap()[span.into_u64() as usize - 1];
    }

    fn exit(&self, _: &Id) {
        self.log.lock().unwrap().push(')');
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event) {}
}

#[test]
fn each_system_that_runs_and_each_sync_point_has_a_span() {
    let recorder = Recorder::default();
    let log = Arc::clone(&recorder.log);
    let mut world = World::with_config(Config::new().threads(1)).unwrap();
    world.spawn_n(1000, |_| 0_u32).unwrap();
    let systems = [
        System::new("plain", || drop(tracing::info_span!("own", name = %"work").entered())),
        System::new("off", || {}).run_if(|| false),
        writes::<u32>("a"),
        writes::<u32>("b").run_if(|| false),
        System::kernel("c", double),
        writes::<u8>("d").run_if(|| false),
        writes::<u8>("e").run_if(|| false),
        System::exclusive("host", |_, ()| {}),
    ];
    let builder = systems
        .into_iter()
        .fold(Schedule::builder(), |builder, system| builder.add(Phase::SIMULATION, system));
    let mut schedule = builder.build(&mut world).unwrap();
    tracing::subscriber::with_default(recorder, || schedule.run(&mut world, Duration::ZERO).len());
    let expected = [
        "sync point BeginInitialization()",
        "sync point EndInitialization()",
        "sync point BeginSimulation()",
        "system plain(own work())",
        "system a + c()",
        "system host()",
        "sync point EndSimulation()",
        "sync point BeginPresentation()",
    ];
    assert_eq!(*log.lock().unwrap(), expected.concat());
}
