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
