//! A steady frame on one thread allocates nothing.

use std::time::Duration;

use harrow_ecs::kernels::Sum;
use harrow_ecs::kernels::random::Stream;
use harrow_ecs::prelude::*;
use harrow_ecs::{Kernel, Scratch};

use crate::common::heap::ALLOCATIONS;

const STEP: Duration = Duration::from_millis(10);

#[derive(Component, Clone, Copy)]
struct Spark;

#[derive(Component, Clone, Copy)]
struct Lit;

struct Hit(Entity);

type OnOrOff = Or<(With<u8>, Disabled<u8>)>;

#[kernel(With<u8>)]
fn drift(me: Entity, n: &mut u32, others: Lookup<&u16>, #[uniform] random: Stream) {
    *n += random.of(me).bits(0) + others.get(me).0 as u32;
}

#[kernel(With<Spark>)]
fn fade(me: Entity, #[act] commands: Commands) {
    commands.each(Mask::splat(true), me, |commands, spark| commands.despawn(spark));
}

#[kernel]
fn add_up(n: &u32, #[reduce] sum: &mut Sum<u32>) {
    sum.add(*n & 1);
}

fn total(sum: ResMut<Sum<u32>>) -> impl Kernel {
    add_up(sum.into_inner())
}

fn build(world: &mut World, fusion: bool) -> Schedule {
    let emit = System::for_each::<(Entity, &u32, &u16), Changed<u32>, (Commands, EventWriter<Hit>)>(
        "emit",
        |(me, n, index), (mut commands, mut hits)| {
            if index.is_multiple_of(10) {
                let spark = commands.spawn((Spark, *n as f32));
                commands.insert(spark, Lit);
                commands.set(me, *index);
                hits.send(Hit(me));
            }
        },
    );
    let sort =
        System::for_each_chunk::<&mut u32, With<u8>, &mut Scratch>("sort", |mut chunk, scratch| {
            let (mask, values) = chunk.masked_columns();
            let mut list = scratch.list();
            mask.ranges().flatten().for_each(|row| list.push(values[row]));
            values[0] = list.iter().copied().max().unwrap();
        });
    let hurt = |hits: EventReader<Hit>, mut all: Lookup<&mut u32>, mut seen: Local<usize>| {
        *seen += hits.len();
        hits.iter().for_each(|hit| *all.get_mut(hit.0).unwrap() ^= 1);
    };
    let apart = |on: Query<&mut u32, With<u8>>, off: Query<&u32, Disabled<u8>>| {
        on.iter().zip(off).for_each(|(mut on, off)| *on ^= off);
    };
    let narrow = |mut all: Query<&u32, OnOrOff>| {
        assert_eq!(all.reborrow().filter::<Disabled<u8>>().count(), 1000);
        assert!(all.chunks().count() > 1);
    };
    let beside =
        System::for_each::<(&mut u32, &u8), (), Query<&u32, Disabled<u8>>>("beside", |_, _| {});
    let peek = System::for_each::<&u8, (), ()>("peek", |_, ()| {});
    let slices = |on: Query<&mut u8, With<u16>>, rest: Query<&u8, Without<u16>>| {
        assert!(on.chunks().count() > rest.chunks().count());
    };
    let flip = |mut state: ResMut<State<bool>>| {
        let next = !state.get();
        state.set(next);
    };
    let count = |world: &mut World, (): &mut ()| assert!(world.query::<&Spark>().count() > 0);
    Schedule::builder()
        .fusion(fusion)
        .fixed_step(STEP, 4)
        .add_state(false)
        .on_enter(true, System::new("enter", |mut commands: Commands| _ = commands.spawn(Spark)))
        .add(Phase::INITIALIZATION, System::new("flip", flip))
        .add(Phase::SIMULATION, System::kernel("drift", drift))
        .add(Phase::SIMULATION, sort.run_if(|time: Res<Time>| time.tick() > 0))
        .add(Phase::SIMULATION, emit)
        .add(Phase::SIMULATION, System::kernel("total", total))
        .add(Phase::SIMULATION, System::kernel("fade", fade))
        .add(Phase::SIMULATION, System::new("hurt", hurt))
        .add(Phase::SIMULATION, System::new("apart", apart))
        .add(Phase::SIMULATION, System::new("narrow", narrow))
        .add(Phase::SIMULATION, System::new("slices", slices))
        .add(Phase::SIMULATION, beside)
        .add(Phase::SIMULATION, peek)
        .add(Phase::PRESENTATION, System::new("listen", |_: EventReader<Hit>| {}).in_state(true))
        .add(Phase::PRESENTATION, System::exclusive("count", count))
        .build(world)
        .unwrap()
}

#[test]
fn a_steady_frame_with_every_kind_of_system_allocates_nothing() {
    for fusion in [true, false] {
        let mut world = World::with_config(Config::new().threads(1).seed(1)).unwrap();
        let ids = world.spawn_n(3000, |index| (0_u32, index as u16, 0_u8)).unwrap();
        ids.iter().step_by(3).for_each(|entity| world.set_enabled::<u8>(*entity, false).unwrap());
        world.insert_resource(Sum::<u32>::new());
        let mut schedule = build(&mut world, fusion);
        assert_eq!(schedule.explain().contains("drift + sort + emit + total"), fusion);

        let mut frame = || {
            let before = ALLOCATIONS.get();
            assert!(schedule.run(&mut world, 2 * STEP).is_empty());
            assert_eq!(world.len(), 3300);
            ALLOCATIONS.get() - before
        };
        assert!((0..8).map(|_| frame()).sum::<usize>() > 0);
        assert_eq!([(); 24].map(|()| frame()), [0; 24], "fusion: {fusion}");
    }
}
