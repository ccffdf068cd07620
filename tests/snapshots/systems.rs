//! What systems, observers and other readers see of a rollback.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use harrow_ecs::Cursor;
use harrow_ecs::prelude::*;
use harrow_ecs::save::SaveError;

use crate::common::seeds;
use crate::dump::entities;
use crate::game::{Game, Log};
use crate::kinds::{Calls, KINDS};
use crate::samples::*;

#[test]
fn a_game_that_mispredicts_and_rolls_back_equals_one_that_never_did() {
    for seed in seeds(0..6) {
        let mut rng = Rng::with_seed(seed);
        let [mut straight, mut undone] = [(); 2].map(|()| Game::new(small().seed(seed)));
        for frame in 0..100 {
            if frame == 0 || rng.bool() {
                let snapshot = undone.world.snapshot().unwrap();
                for _ in 0..rng.u8(1..3) {
                    (0..rng.u8(..5)).for_each(|_| undone.play(rng.u64(..)));
                    undone.world.restore(&snapshot).unwrap();
                }
            }
            let input = rng.u64(..);
            straight.play(input);
            undone.play(input);
            let when = format!("in frame {frame} of seed {seed}");
            if undone.world.checksum().unwrap() != straight.world.checksum().unwrap() {
                panic!("{when}: {:?}", undone.world.diff(&straight.world));
            }
            assert_eq!(undone.unsaved().0, straight.unsaved().0, "{when}");
            assert!(undone.unsaved().1 == straight.unsaved().1, "the world transforms, {when}");
        }
        let Log(log) = straight.world.resource().unwrap();
        let heard = HashSet::<_>::from_iter(log.iter().map(|(what, _)| what));
        assert_eq!(heard.len(), 6, "seed {seed} had only {heard:?}");
    }
}

#[test]
fn each_reader_gets_again_just_the_events_and_removals_that_it_had_not_read() {
    let mut world = world_with(small(), &schema().events::<u8>());
    let [a, b, c] = [1, 2, 3].map(|n| world.spawn(Plain(n)));
    let (mut early, mut late) = (world.event_cursor::<u8>(), world.event_cursor::<u8>());
    let mut gone = world.removals::<Plain>();
    world.event_writer().send(1_u8);
    world.despawn(a).unwrap();
    assert_eq!((&*world.read_events(&mut early), gone.read()), (&[1][..], &[a][..]));
    world.event_writer().send(2_u8);
    world.despawn(b).unwrap();

    let snapshot = world.snapshot().unwrap();
    for _ in 0..3 {
        assert_eq!(*world.read_events(&mut early), [2]);
        assert_eq!(*world.read_events(&mut late), [1, 2]);
        assert_eq!(gone.read(), [b]);
        world.event_writer().send(3_u8);
        world.despawn(c).unwrap();
        world.spawn(Plain(4));
        world.restore(&snapshot).unwrap();
    }
}

fn drawing(world: &mut World) -> Schedule {
    let draw = |mut commands: Commands| _ = commands.spawn(Marker);
    Schedule::builder().add(Phase::PRESENTATION, System::new("draw", draw)).build(world).unwrap()
}

#[test]
fn waiting_commands_refuse_a_snapshot_and_a_file_until_they_are_flushed_or_their_schedule_is_gone()
{
    let mut world = world();
    let mut schedule = drawing(&mut world);
    let waiting = Some(SaveError::CommandsWaiting { system: "draw".to_owned() });
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!((world.snapshot().err(), world.len()), (waiting.clone(), 0));
    assert_eq!((world.to_binary().err(), world.checksum().err()), (waiting.clone(), None));

    assert!(schedule.flush(&mut world).is_empty());
    assert_eq!((world.snapshot().err(), world.len()), (None, 1));
    schedule.run(&mut world, Duration::ZERO);
    assert_eq!((world.snapshot().err(), world.len()), (waiting, 1));
    drop(schedule);
    assert_eq!(world.snapshot().err(), None);
}

#[test]
fn restoring_drops_the_commands_that_wait_in_every_schedule() {
    let mut world = world();
    let (mut first, mut second) = (drawing(&mut world), drawing(&mut world));
    let snapshot = world.snapshot().unwrap();
    first.run(&mut world, Duration::ZERO);
    second.run(&mut world, Duration::ZERO);
    world.restore(&snapshot).unwrap();
    assert_eq!(world.snapshot().err(), None);

    first.run(&mut world, Duration::ZERO);
    second.flush(&mut world);
    assert_eq!(world.len(), 0);
    first.flush(&mut world);
    assert_eq!(entities(&world), [World::new().spawn(())]);
}

#[test]
fn restoring_calls_no_observer_and_leaves_them_in_place() {
    let mut world = world();
    let [a, b, c] = [1, 2, 3].map(|n| world.spawn(Plain(n)));
    world.set_parent(b, a).unwrap();
    let snapshot = world.snapshot().unwrap();
    world.despawn(a).unwrap();
    world.set(c, Plain(4)).unwrap();
    let new = world.spawn(Plain(5));
    world.set_parent(new, c).unwrap();

    let (heard, edges) = (Arc::new(Mutex::new(Vec::new())), Calls::default());
    for on in [On::Add, On::Set, On::Remove, On::Despawn] {
        let heard = heard.clone();
        world.observe::<Plain>(on, "hear", move |_, id, _| heard.lock().unwrap().push((on, id)));
    }
    (KINDS[0].observe)(&mut world, 0, &edges);
    world.restore(&snapshot).unwrap();
    assert_eq!((heard.lock().unwrap().len(), edges.lock().unwrap().len()), (0, 0));
    world.set(c, Plain(6)).unwrap();
    assert_eq!(*heard.lock().unwrap(), [(On::Set, c)]);
}

#[test]
fn restoring_marks_just_the_columns_of_the_chunks_that_it_rewrote() {
    let mut world = world();
    let ids = world.spawn_n(1100, |_| (Plain(1), Cloned(1))).unwrap();
    let chunk_of = |world: &World, entity| {
        let mut chunks = world.query_ref::<Entity>().chunks();
        chunks.find(|chunk| chunk.entities().contains(&entity)).unwrap().entities().to_vec()
    };
    let (snapshot, mut cursor) = (world.snapshot().unwrap(), Cursor::new());
    let mut undo = |change: &dyn Fn(&mut World)| {
        change(&mut world);
        cursor.advance(&world);
        world.restore(&snapshot).unwrap();
        let all = || world.query_ref::<Entity>();
        let marked = [
            Vec::from_iter(all().filter::<Changed<Plain>>().since(&mut cursor.clone())),
            Vec::from_iter(all().filter::<Changed<Cloned>>().since(&mut cursor.clone())),
            Vec::from_iter(all().filter::<Added<Plain>>().since(&mut cursor.clone())),
        ];
        (marked, chunk_of(&world, ids[500]), chunk_of(&world, ids[1099]))
    };
    assert_eq!(undo(&|_| {}).0, [[]; 3]);
    let (marked, middle, _) = undo(&|world| world.get_mut::<Plain>(ids[500]).unwrap().0 = 2);
    assert_eq!(marked, [middle, vec![], vec![]]);
    let (marked, _, last) = undo(&|world| world.despawn(ids[1099]).unwrap());
    assert!(last.len() < 100);
    assert_eq!(marked[1..], [last, vec![ids[1099]]]);
}
