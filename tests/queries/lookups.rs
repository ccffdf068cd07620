//! Which entities a query reaches by their ids, and which a switch brings in.

use harrow_ecs::prelude::*;

use crate::common::worlds;

#[derive(Component, Lanes, Clone, Copy)]
struct Burn(u32);

#[kernel]
fn ignite(burn: &mut Burn, on: &mut Enabled<Burn>) {
    burn.0 += 1;
    *on = true.into();
}

#[test]
fn a_query_that_has_a_switch_reaches_the_entities_where_it_is_off() {
    let ways: [fn(&mut World, &[Entity]); 5] = [
        |world, _| world.run(ignite()),
        |world, ids| {
            let mut lookup = world.query::<(&mut u32, &mut Burn, &mut Enabled<Burn>)>().lookup();
            lookup.apply(
                ids,
                |id| **id,
                |(_, mut burn, mut on), _| {
                    burn.0 += 1;
                    on.set(true);
                },
            );
        },
        |world, _| {
            for (mut burn, mut on) in
                world.query::<Option<(&mut Burn, &mut Enabled<Burn>)>>().iter().flatten()
            {
                burn.0 += 1;
                on.set(true);
            }
        },
        |world, _| {
            for (mut burn, on) in world.query::<(&mut Burn, Option<&mut Enabled<Burn>>)>() {
                burn.0 += 1;
                on.unwrap().set(true);
            }
        },
        |world, _| {
            for chunk in world.query::<Option<(&mut Enabled<Burn>, &mut Burn)>>().chunks() {
                let (mut on, burns) = chunk.into_columns().unwrap();
                for (row, burn) in burns.iter_mut().enumerate() {
                    burn.0 += 1;
                    on.set(row, true);
                }
            }
        },
    ];
    for mut world in worlds() {
        let ids = world.spawn_n(70, |_| (0_u32, Burn(0))).unwrap();
        for (round, way) in (1..).zip(ways) {
            ids.iter().step_by(3).for_each(|id| world.set_enabled::<Burn>(*id, false).unwrap());
            let lookup = world.query_ref::<(&Burn, &Enabled<Burn>)>().lookup();
            assert!(!lookup.get(ids[3]).unwrap().1);
            way(&mut world, &ids);
            let lit = world.query_ref::<&Burn>().iter().filter(|burn| burn.0 == round);
            assert_eq!(lit.count(), 70, "way {round}");
        }
    }
}

#[kernel]
fn follow(target: &Target, seen: &mut f32, numbers: Lookup<&u32>) {
    *seen = numbers.get(target.0).0.to_f32();
}

#[derive(Component, Lanes, Clone, Copy)]
struct Target(Entity);

#[test]
fn every_entity_is_found_while_the_list_of_slots_doubles() {
    let mut world = World::new();
    let (seeker, mut ids) = (world.spawn((Target(Entity::DANGLING), 0.0_f32)), Vec::new());
    for number in 0..16_400_u32 {
        ids.push(world.spawn(number));
        if (number + 16) % 4096 > 32 {
            continue;
        }
        for index in [0, number / 3, number - number / 8, number] {
            let id = ids[index as usize];
            assert_eq!(world.query_ref::<&u32>().lookup().get(id), Ok(&index));
            assert_eq!(world.query::<&mut u32>().get(id).map(|it| *it), Ok(index));
            world.set(seeker, Target(id)).unwrap();
            world.run(follow());
            assert_eq!(world.get::<f32>(seeker), Ok(&(index as f32)));
        }
        let gone = ids.pop().unwrap();
        world.despawn(gone).unwrap();
        assert!(!world.query_ref::<&u32>().lookup().contains(gone));
        ids.push(world.spawn(number));
    }
    harrow_ecs::testing::check_invariants(&world);
}

#[derive(Component, Lanes, Clone, Copy)]
struct Pair([u32; 2]);
#[derive(Component, Lanes, Clone, Copy)]
struct Five([u32; 5]);
#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Seen([u32; 7], bool);

#[kernel]
fn read_words(target: &Target, seen: &mut Seen, words: Lookup<(&Pair, &Five)>) {
    let ((pair, five), found) = words.get(target.0);
    seen.0 = [pair.0[0], pair.0[1], five.0[0], five.0[1], five.0[2], five.0[3], five.0[4]];
    seen.1 = found;
}

#[kernel]
fn read_unmarked(target: &Target, seen: &mut f32, pairs: Lookup<&Pair, Without<u8>>) {
    *seen = pairs.get(target.0).0.0[1].to_f32();
}

/// A large world is one in which the driver looks ahead.
#[test]
fn a_kernel_reads_each_word_of_its_targets_and_zeros_for_the_others_in_small_and_large_worlds() {
    for (mut world, others) in worlds().into_iter().zip([0, 33_000].into_iter().cycle()) {
        world.spawn_n(others, |_| ()).unwrap();
        for number in 0..150 {
            let words: [u32; 7] = std::array::from_fn(|word| 7 * number + word as u32 + 1);
            let (pair, five) = (Pair([words[0], words[1]]), Five(words[2..].try_into().unwrap()));
            let mut target = world.spawn((pair, five));
            // The first blocks find every lane, and the last ones none.
            match if number < 120 { number % 11 + 4 * u32::from(number < 40) } else { number % 3 } {
                0 => world.despawn(target).unwrap(),
                1 => _ = world.remove::<Five>(target).unwrap(),
                2 => target = Entity::DANGLING,
                3 => world.insert(target, 0_u8).unwrap(),
                _ => {}
            }
            let has_both = world.get::<Five>(target).is_ok();
            let expected = (if has_both { words } else { [0; 7] }, has_both);
            let passes = world.contains(target) && world.get::<u8>(target).is_err();
            let expected = Expected(expected, if passes { words[1] as f32 } else { 0.0 });
            world.spawn((Target(target), Seen([9; 7], !has_both), -1.0_f32, expected));
        }
        world.run(read_words());
        world.run(read_unmarked());
        for (seen, second, expected) in world.query_ref::<(&Seen, &f32, &Expected)>() {
            assert_eq!(((seen.0, seen.1), *second), (expected.0, expected.1));
        }
    }
}

#[derive(Component)]
struct Expected(([u32; 7], bool), f32);

#[test]
fn a_for_loop_reaches_each_row_of_components_of_any_size() {
    #[derive(Component)]
    #[harrow(row_versions)]
    struct Bytes<const N: usize>([u8; N]);

    fn check<const A: usize, const B: usize>() {
        let mut world = World::with_config(harrow_ecs::Config::new().chunk_bytes(1024)).unwrap();
        let ids = world.spawn_n(250, |row| (Bytes([0; A]), Bytes([row as u8; B]))).unwrap();
        for (mut to, from) in world.query::<(&mut Bytes<A>, &Bytes<B>)>() {
            to.0.fill(from.0[B - 1]);
        }
        let mut rows = world.query_ref::<(Entity, &Bytes<A>)>().iter();
        assert_eq!((rows.next().unwrap().0, rows.size_hint()), (ids[0], (249, Some(249))));
        rows.zip(1..)
            .for_each(|((id, to), row)| assert_eq!((id, to.0), (ids[row], [row as u8; A])));
        let sum = world
            .query_ref::<&Bytes<A>>()
            .iter()
            .skip(1)
            .map(|it| usize::from(it.0[A - 1]))
            .sum::<usize>();
        assert_eq!(sum, 249 * 125);
    }
    check::<3, 24>();
    check::<12, 4>();
    check::<20, 6>();
}
