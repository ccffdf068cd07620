//! The tools that say where two worlds, two programs or two runs of a tick differ.

use std::time::Duration;

use harrow_ecs::prelude::*;
use harrow_ecs::relation::Link;
use harrow_ecs::save::{Difference, Fingerprint, SaveError, Schema, Type};
use harrow_ecs::testing::repeat_tick;

use crate::game::{Game, play};
use crate::samples::*;

fn parts(difference: &Difference) -> (Option<Entity>, [&str; 3]) {
    (
        difference.place.entity,
        [&difference.place.field, &difference.ours, &difference.theirs].map(String::as_str),
    )
}

#[test]
fn a_diff_names_the_first_entity_by_index_and_its_first_component_by_name() {
    let [mut ours, mut theirs] = [(); 2].map(|()| world());
    let [ids, _] = [&mut ours, &mut theirs]
        .map(|world| world.spawn_n(30, |_| (Split::new(1), Exact(1))).unwrap());
    assert_eq!(ours.diff(&theirs), Ok(None));
    let mut after = |change: &dyn Fn(&mut World)| {
        change(&mut theirs);
        ours.diff(&theirs).unwrap().unwrap()
    };
    let score = after(&|world| _ = world.insert_resource(Score(3.into())));
    assert_eq!(parts(&score), (None, ["score", "nothing", "3"]));
    let small = after(&|world| world.get_mut::<Split>(ids[10]).unwrap().small = 2);
    assert_eq!(parts(&small), (Some(ids[10]), ["split.small", "1", "2"]));
    let exact = after(&|world| world.get_mut::<Exact>(ids[10]).unwrap().0 = 4);
    assert_eq!(parts(&exact), (Some(ids[10]), ["exact", "1", "4"]));
    // As text, 9 would come after 10.
    let plain = after(&|world| world.insert(ids[9], Plain(5)).unwrap());
    assert_eq!(parts(&plain), (Some(ids[9]), ["plain", "nothing", "5"]));
    let gone = after(&|world| world.despawn(ids[2]).unwrap());
    assert_eq!((gone.place.entity, &*gone.theirs), (Some(ids[2]), "nothing"));
}

fn field_that_differs(config: Config, schema: Schema) -> Option<String> {
    let (ours, theirs) = (world().fingerprint(), world_with(config, &schema).fingerprint());
    let sent =
        serde_json::from_str::<Fingerprint>(&serde_json::to_string(&theirs).unwrap()).unwrap();
    assert_eq!((&sent, ours == theirs), (&theirs, ours.diff(&theirs).is_none()));
    ours.diff(&sent).map(|difference| difference.place.field)
}

#[test]
fn a_fingerprint_names_the_setting_or_the_saved_type_that_differs() {
    let replaced = |schema: Schema| schema.unsaved::<Plain>();
    let cases = [
        (small().chunk_bytes(2048), schema(), "chunk_bytes"),
        (small(), schema().with(Type::<u8>::component("extra")), "component extra"),
        (small(), schema().with(Type::<Plain>::component("plain").version(2)), "component plain"),
        (small(), replaced(schema()), "component plain"),
        (small(), replaced(schema()).with(Type::<u64>::component("plain")), "component plain"),
        (small(), schema().local::<Score>(), "resource score"),
        (small(), schema().unsaved::<Link>(), "relation harrow.link"),
    ];
    for (config, schema, field) in cases {
        assert_eq!(field_that_differs(config, schema).as_deref(), Some(field));
    }
    let private = schema().with(Type::<u8>::component("extra").saved(false)).local::<u16>();
    assert_eq!(field_that_differs(small().seed(9).threads(2).first_capacity(500), private), None);
}

#[cfg(all(target_arch = "x86_64", not(miri)))]
#[test]
fn a_fingerprint_shows_a_thread_that_flushes_to_zero_or_rounds_otherwise() {
    const DEFAULT: u32 = 0x1f80;
    let world = world();
    // Flush to zero, subnormals as zero, and rounding down, up and towards zero.
    for mode in [1 << 15, 1 << 6, 1 << 13, 2 << 13, 3 << 13] {
        let on_such_a_thread = || {
            // SAFETY: it sets only defined bits of this thread's own mode, as a host's library might. The
            // thread then ends, and does no arithmetic but for the probe, which is opaque to the compiler.
            unsafe { std::arch::asm!("ldmxcsr [{}]", in(reg) &(DEFAULT | mode), options(nostack)) };
            world.fingerprint()
        };
        let theirs = std::thread::scope(|scope| scope.spawn(on_such_a_thread).join().unwrap());
        let difference = world.fingerprint().diff(&theirs).unwrap();
        assert_eq!((&*difference.place.field, &*difference.ours), ("floats", "IEEE 754"));
    }
}

#[cfg(feature = "threads")]
#[test]
fn a_fingerprint_does_not_wait_for_a_job_on_the_pool() {
    use std::sync::mpsc::channel;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    let ((started, has_started), (done, is_done)) = (channel(), channel());
    let (verdict, was_released) = channel();
    pool.spawn(move || {
        started.send(()).unwrap();
        // The limit only turns a deadlock into a failure.
        verdict.send(is_done.recv_timeout(Duration::from_secs(120)).is_ok()).unwrap();
    });
    has_started.recv().unwrap();
    pool.install(|| World::new().fingerprint());
    _ = done.send(());
    assert!(was_released.recv().unwrap());
}

#[test]
fn repeating_each_tick_of_a_sound_game_finds_nothing_and_changes_nothing() {
    let [mut straight, Game { mut world, mut schedule }] = [(); 2].map(|()| Game::new(small()));
    for input in 0..40 {
        straight.play(input);
        assert_eq!(repeat_tick(&mut world, |world| play(world, &mut schedule, input)), Ok(()));
    }
    assert_eq!(world.diff(&straight.world), Ok(None));
}

#[test]
fn repeating_a_tick_catches_a_local_and_ends_after_the_second_run() {
    let mut world = world();
    world.spawn(Marker);
    let entity = world.spawn(Plain(0));
    let count = |mut runs: Local<u32>, query: Query<&mut Plain>| {
        *runs += 1;
        query.for_each(|mut plain| plain.0 = *runs);
    };
    let builder = Schedule::builder().add(Phase::SIMULATION, System::new("count", count));
    let mut schedule = builder.build(&mut world).unwrap();
    let outcome = repeat_tick(&mut world, |world| _ = schedule.run(world, Duration::ZERO));
    let Err(SaveError::Desync(difference)) = outcome else { panic!("{outcome:?}") };
    assert_eq!(parts(&difference), (Some(entity), ["plain", "1", "2"]));
    assert_eq!(world.get::<Plain>(entity), Ok(&Plain(2)));
}
