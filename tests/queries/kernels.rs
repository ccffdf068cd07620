//! Kernels see each entity once, never see padding, and agree at every level.

use harrow_ecs::kernels::random::Stream;
use harrow_ecs::kernels::{Level, Max, Min, Sum};
use harrow_ecs::prelude::*;
use harrow_ecs::testing::compare_levels;

use crate::common::{Mixed, Tag, levels, panic_of, worlds};

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
struct Whole([f32; 3]);

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split)]
struct Split([f32; 3]);

#[kernel]
fn visit(
    whole: &mut Whole,
    split: &mut Split,
    #[reduce] count: &mut Sum<u32>,
    #[reduce] sum: &mut Sum<f64>,
    #[reduce] least: &mut Min<f32>,
    #[reduce] greatest: &mut Max<f32>,
) {
    whole.0[1] += 1.0;
    split.0[2] += 1.0;
    count.add(1);
    sum.add((whole.0[0] + 1.0).to_f64());
    least.add(whole.0[0]);
    greatest.add(-split.0[0]);
}

#[test]
fn each_entity_is_processed_once_and_reductions_ignore_the_padding() {
    for mut world in worlds() {
        let lanes = world.cpu().level().lanes();
        world.spawn((Whole([0.0; 3]), Split([0.0; 3])));
        let capacity = world.tables().next().unwrap().chunk_capacity();
        // Where the first slab, the short chunks, the first full chunk and the first long slab end.
        let ends =
            [lanes, 16, capacity, 496, 496 + capacity, 496 + 2 * capacity, 496 + 3 * capacity];
        // From the largest down, so that the padding holds old values.
        for len in ends.into_iter().rev().flat_map(|end| [end + 1, end, end - 1]).chain([1, 0]) {
            world.clear();
            let start = |i: usize| [(i + 5) as f32, 0.0, 0.0];
            let ids = world.spawn_n(len, |i| (Whole(start(i)), Split(start(i)))).unwrap();
            let mut totals = (Sum::new(), Sum::new(), Min::new(), Max::new());
            world.run(visit(&mut totals.0, &mut totals.1, &mut totals.2, &mut totals.3));

            let least = if len == 0 { f32::INFINITY } else { 5.0 };
            assert_eq!(
                (totals.0.value(), totals.1.value(), totals.2.value(), totals.3.value()),
                (len as u32, (6..len + 6).sum::<usize>() as f64, least, -least)
            );
            for (i, entity) in ids.into_iter().enumerate() {
                assert_eq!(world.get::<Whole>(entity).unwrap().0, [(i + 5) as f32, 1.0, 0.0]);
                assert_eq!(world.get::<Split>(entity).unwrap().0, [(i + 5) as f32, 0.0, 1.0]);
            }
        }
    }
}

#[test]
fn a_sum_folds_sixteen_accumulators_for_each_chunk_and_adds_the_chunks_in_order() {
    #[kernel]
    fn add(value: &f32, #[reduce] total: &mut Sum<f32>) {
        total.add(*value);
    }
    for mut world in worlds() {
        let mut rng = fastrand::Rng::with_seed(1);
        world.spawn_n(9001, |_| rng.f32() * 1e4).unwrap();
        world.spawn_n(77, |_| (rng.f32(), Tag)).unwrap();
        let sums = world
            .query_ref::<&f32>()
            .chunks()
            .map(|chunk| harrow_ecs::kernels::slices::sum(world.cpu(), chunk.into_columns()));
        let expected = sums.fold(0.0, |total, sum| total + sum);
        let mut total = Sum::new();
        world.run_ref(add(&mut total));
        assert_eq!(total.value().to_bits(), expected.to_bits());
    }
}

/// Rolls until a die shows one of its last faces, and adds up prizes on the way.
#[kernel]
fn gamble(
    entity: Entity,
    faces: &u8,
    winnings: &mut u32,
    active: Active,
    #[uniform] random: Stream,
    #[uniform] prizes: &[u16],
) {
    let mut rolls = U32::splat(0);
    let mut rolling = Mask::splat(true);
    // Padding has 0 faces, so it would never stop, and its index would be out of bounds.
    while active.any(rolling) {
        let roll = random.of(entity).bits(rolls) % *faces as u32;
        rolls += rolling.select(1_u32, 0);
        *winnings += active.only(rolling).gather(prizes, roll) as u32;
        rolling &= roll.ne(*faces as u32 - 1);
    }
}

#[test]
fn a_masked_loop_with_draws_and_a_gather_ends_as_the_plain_loop_does() {
    let (random, prizes) = (Stream::new(3, 4, 5), [1, 10, 100, 1000, 10_000]);
    for mut world in worlds() {
        world.spawn_n(203, |i| (i as u8 % 5 + 1, 0_u32)).unwrap();
        world.run(gamble(random, &prizes));
        for (entity, faces, winnings) in world.query_ref::<(Entity, &u8, &u32)>() {
            let mut expected = 0;
            for index in 0.. {
                let roll = random.of(entity).bits(index) % u32::from(*faces);
                expected += u32::from(prizes[roll as usize]);
                if roll == u32::from(*faces) - 1 {
                    break;
                }
            }
            assert_eq!(*winnings, expected, "{:?}", world.cpu());
        }
    }
}

#[test]
fn a_gather_out_of_bounds_panics_and_the_world_stays_usable() {
    for mut world in worlds() {
        let entity = world.spawn((200_u8, 0_u32));
        assert!(
            panic_of(|| world.run(gamble(Stream::new(0, 0, 0), &[])))
                .contains("gather out of bounds")
        );
        world.despawn(entity).unwrap();
        harrow_ecs::testing::check_invariants(&world);
    }
}

#[test]
fn entities_can_be_fields() {
    #[derive(Component, Lanes, Clone, Copy)]
    #[harrow(split)]
    struct Friend(Entity, u8);
    #[derive(Component, Lanes, Clone, Copy)]
    struct Foe(u8, Entity);

    #[kernel]
    fn befriend(
        me: Entity,
        friend: &mut Friend,
        foe: &mut Foe,
        active: Active,
        #[uniform] all: &[Entity],
    ) {
        let odd = (me.index() & 1).eq(1);
        friend.0 = odd.select(me, friend.0);
        // A lane that is left out gathers zeros, which are no entity.
        foe.1 = active.only(odd).gather(all, me.index() - 1);
    }

    for mut world in worlds() {
        let ids =
            world.spawn_n(21, |_| (Friend(Entity::DANGLING, 0), Foe(0, Entity::DANGLING))).unwrap();
        world.run(befriend(&ids));
        for (i, (friend, foe)) in world.query_ref::<(&Friend, &Foe)>().iter().enumerate() {
            let expected = if i % 2 == 1 {
                (ids[i], ids[i - 1])
            } else {
                (Entity::DANGLING, Entity::DANGLING)
            };
            assert_eq!((friend.0, foe.1), expected);
        }
    }
}

#[helper]
fn twice<S: Simd>(x: F32<S>, function: impl Fn(F32<S>) -> F32<S>) -> F32<S> {
    function(function(x))
}

#[test]
fn a_kernel_can_be_generic_filtered_return_early_and_use_helpers_and_closures() {
    #[kernel(With<T>, Without<Mixed>)]
    fn grow<T: Component, const TIMES: usize>(
        value: &mut f32,
        #[uniform] (scale, mut offset): (f32, f32),
        #[uniform] skip: bool,
    ) {
        if skip {
            return;
        }
        offset += 1.0;
        for _ in 0..TIMES {
            *value = twice(*value, |x| x * scale + offset);
        }
    }
    for mut world in worlds() {
        world.spawn_n(40, |_| (1.0_f32, Tag)).unwrap();
        world.spawn(1.0_f32);
        world.spawn((1.0_f32, Tag, Mixed::new(0)));
        world.run(grow::<Tag, 2>((2.0, 0.0), false));
        world.run(grow::<Tag, 2>((2.0, 0.0), true));
        let values: Vec<f32> = world.query_ref::<&f32>().iter().copied().collect();
        assert_eq!(values, [&[31.0; 40][..], &[1.0; 2]].concat());
    }
}

#[test]
fn comparing_levels_passes_a_sound_kernel_and_leaves_the_world_alone() {
    let mut world = World::new();
    world.spawn_n(500, |i| (Whole([i as f32, f32::NAN, 0.0]), Split([0.5; 3]))).unwrap();
    let mut totals = (Sum::new(), Sum::new(), Min::new(), Max::new());
    let ran = compare_levels(
        &mut world,
        visit(&mut totals.0, &mut totals.1, &mut totals.2, &mut totals.3),
    );
    assert_eq!(ran, Ok(levels().iter().map(|cpu| cpu.level()).collect()));
    assert_eq!(totals.0.value(), 0);
    assert!(world.query_ref::<&Split>().iter().all(|split| split.0 == [0.5; 3]));
}

#[test]
fn comparing_levels_names_the_first_entity_that_depends_on_the_level() {
    #[kernel]
    fn leaky(mixed: &mut Mixed) {
        if S::LANES > 1 && mixed.speed >= 32.0 {
            mixed.inner.pair[1] = 7;
        }
    }
    #[kernel]
    fn leaky_sum(mixed: &Mixed, #[reduce] total: &mut Sum<u32>) {
        if mixed.speed == 35.0 {
            total.add(S::LANES as u32);
        }
    }

    let mut world = World::new();
    let ids = world.spawn_n(100, |i| Mixed::new(i as u32)).unwrap();
    let narrowest: Level = levels()[1].level();
    let mismatch = compare_levels(&mut world, leaky()).unwrap_err();
    assert_eq!(mismatch.entity, Some(ids[32]));
    assert_eq!(
        mismatch.to_string(),
        format!(
            "entity 32v1 differs at {narrowest}: `queries::common::Mixed.inner.pair.1` is 7, but -33 at the scalar level"
        )
    );
    let mismatch = compare_levels(&mut world, leaky_sum(&mut Sum::new())).unwrap_err();
    assert_eq!((mismatch.entity, &*mismatch.expected, &*mismatch.found), (None, "1", "4"));
}
