//! Every term works in a kernel, and a lane that is left out is neither seen nor written.

use fastrand::Rng;
use harrow_ecs::Cursor;
use harrow_ecs::kernels::{Max, Min, Sum};
use harrow_ecs::prelude::*;
use harrow_ecs::query::{Extractor, IncludeDisabled, Lazy, OfChunk, OneOf};
use harrow_ecs::testing::{check_invariants, compare_levels};

use crate::common::{Mixed, Tag, levels, panic_of, worlds};

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split, row_versions)]
struct Spot(u32, f32);

#[derive(Component, Lanes, Clone, Copy)]
struct Target(Entity);

#[derive(Component, Lanes, Clone, Copy, PartialEq, Eq, Hash)]
#[harrow(shared)]
struct Team(u32);

struct Rows(u32);

/// Disables stretches of every length, so that there are full, mixed and empty blocks.
fn disable_some<T: Component>(world: &mut World, ids: &[Entity], seed: u64) {
    let (mut rng, mut enabled) = (Rng::with_seed(seed), true);
    for (index, entity) in ids.iter().enumerate() {
        enabled ^= rng.u8(..if index % 300 < 100 { 2 } else { 40 }) == 0;
        world.set_enabled::<T>(*entity, enabled).unwrap();
    }
}

fn is_on<T: Component>(world: &World, entity: Entity) -> bool {
    world.is_enabled::<T>(entity).unwrap_or(false)
}

#[test]
fn loops_gathers_reductions_and_stores_ignore_disabled_lanes() {
    #[kernel]
    fn count_down(
        steps: &u32,
        mixed: &mut Mixed,
        active: Active,
        #[uniform] table: &[f32],
        #[reduce] sum: &mut Sum<u32>,
        #[reduce] least: &mut Min<u32>,
        #[reduce] most: &mut Max<u32>,
    ) {
        let mut left = *steps;
        while active.any(left.ne(0)) {
            mixed.speed += active.only(left.ne(0)).gather(table, left - 1);
            left = left.saturating_sub(1_u32);
        }
        mixed.inner.flag = Mask::splat(false);
        sum.add(*steps);
        least.add(*steps);
        most.add(*steps);
    }
    for mut world in worlds() {
        let ids = world.spawn_n(1203, |i| (i as u32 % 3 + 1, Mixed::new(0))).unwrap();
        disable_some::<u32>(&mut world, &ids, 1);
        // Either would show in a reduction, and the greater is far out of bounds.
        for (index, entity) in ids.iter().enumerate() {
            if !is_on::<u32>(&world, *entity) {
                *world.get_mut::<u32>(*entity).unwrap() = [0, u32::MAX][index % 2];
            }
        }
        let (mut sum, mut least, mut most) = (Sum::new(), Min::new(), Max::new());
        world.run(count_down(&[1.0, 10.0, 100.0], &mut sum, &mut least, &mut most));

        let total = world.query_ref::<&u32>().iter().sum();
        assert_eq!((sum.value(), least.value(), most.value()), (total, 1, 3));
        for (steps, mixed) in world.query_ref::<(Option<&u32>, &Mixed)>() {
            let speed = steps.map_or(0.0, |steps| [1.0, 11.0, 111.0][*steps as usize - 1]);
            assert_eq!((mixed.speed, mixed.inner.flag), (speed, steps.is_none()));
        }
    }
}

#[test]
fn a_sum_of_floats_under_a_mask_has_the_same_bits_at_every_level() {
    #[kernel]
    fn add(value: &f32, #[reduce] total: &mut Sum<f32>) {
        total.add(*value);
    }
    let (mut world, mut rng) = (World::new(), Rng::with_seed(2));
    let ids = world.spawn_n(5000, |_| rng.f32() * 1e4).unwrap();
    disable_some::<f32>(&mut world, &ids, 2);
    compare_levels(&mut world, add(&mut Sum::new())).unwrap();
}

/// Two tables in which each component is disabled here and there, and one has no `Spot` or `u16`.
fn populate(world: &mut World) -> Vec<Entity> {
    let row = |i| (i as u32, 0_u8, 0_i32, Tag, Team(i as u32 % 2 + 10));
    let mut ids = world.spawn_n(1301, |i| (row(i), Spot(1, 1.0), 5_u16)).unwrap();
    disable_some::<Spot>(world, &ids, 3);
    disable_some::<u16>(world, &ids, 4);
    ids.extend(world.spawn_n(45, |i| row(i + 1301)).unwrap());
    disable_some::<u32>(world, &ids, 5);
    disable_some::<u8>(world, &ids, 6);
    disable_some::<Tag>(world, &ids, 7);
    ids
}

#[kernel]
fn every_term(
    key: &u32,
    spot: Option<&mut Spot>,
    bonus: Option<&u16>,
    small: IncludeDisabled<&mut u8>,
    was_on: &Enabled<u8>,
    tagged: &mut Enabled<Tag>,
    rows: Lazy<&mut i32>,
    team: Lazy<&Team>,
    chunk: OfChunk<Rows>,
    #[extract] keys: &mut Extractor<u32>,
) {
    spot.value.0 += bonus.unwrap_or(100) as u32 + team.load().0;
    *small = was_on.select(1_u8, 2) + bonus.value as u8 + spot.is_some().select(20_u8, 0);
    *tagged ^= (*key % 3).eq(0);
    rows.store_where((*key & 2).eq(0), chunk.map_or(-1, |rows| rows.0 as i32));
    keys.push_where(*tagged, *key);
}

/// All that `every_term` writes.
type State = (Option<Spot>, u8, bool, i32);

fn state(world: &World, entity: Entity) -> State {
    (
        world.get::<Spot>(entity).ok().map(|spot| *spot),
        *world.get::<u8>(entity).unwrap(),
        is_on::<Tag>(world, entity),
        *world.get::<i32>(entity).unwrap(),
    )
}

fn expected_state(world: &World, entity: Entity) -> State {
    let (mut spot, _, tagged, rows) = state(world, entity);
    let query = world.query_ref::<(&u32, Option<&u16>, &Team, OfChunk<Rows>)>();
    let Ok((key, bonus, team, chunk)) = query.get(entity) else { return state(world, entity) };
    let has_spot = is_on::<Spot>(world, entity);
    if let Some(spot) = spot.as_mut().filter(|_| has_spot) {
        spot.0 += bonus.map_or(100, |bonus| u32::from(*bonus)) + team.0;
    }
    let small = 2 - u8::from(is_on::<u8>(world, entity)) + bonus.map_or(0, |bonus| *bonus as u8);
    let rows = if key & 2 == 0 { chunk.map_or(-1, |rows| rows.0 as i32) } else { rows };
    (spot, small + 20 * u8::from(has_spot), tagged ^ (key % 3 == 0), rows)
}

#[test]
fn each_term_of_a_kernel_does_what_it_does_for_one_entity() {
    for mut world in worlds() {
        let ids = populate(&mut world);
        let one_team = world.query::<()>().with_shared(Team(10));
        one_team.update_chunk_component(|chunk| Rows(chunk.len() as u32));
        let expected = Vec::from_iter(ids.iter().map(|entity| expected_state(&world, *entity)));

        let mut buffer = vec![0; ids.len()];
        let mut keys = Extractor::new(&mut buffer);
        world.run(every_term(&mut keys));
        for (entity, expected) in ids.iter().zip(expected) {
            assert_eq!(state(&world, *entity), expected, "{entity} at {:?}", world.cpu());
        }
        let tagged = world.query_ref::<&u32>().filter::<With<Tag>>();
        assert!(tagged.iter().eq(&*keys.finish().unwrap()));
        check_invariants(&world);
    }
}

#[test]
fn comparing_levels_leaves_values_bits_versions_and_extractors_alone() {
    let mut world = World::new();
    let ids = populate(&mut world);
    world.query::<&i32>().update_chunk_component(|chunk| Rows(chunk.len() as u32));
    let states = |world: &World| Vec::from_iter(ids.iter().map(|entity| state(world, *entity)));
    let (before, mut cursor) = (states(&world), Cursor::new());
    cursor.advance(&world);
    world.get_mut::<Spot>(ids[0]).unwrap().0 += 0;
    let changed = |world: &World| {
        type Any = Or<(Changed<Spot>, Changed<u8>, Changed<Tag>, Changed<i32>)>;
        Vec::from_iter(world.query_ref::<Entity>().filter::<Any>().since(&mut cursor.clone()))
    };
    let changed_before = changed(&world);

    // One that is too small must be compared too.
    for capacity in [2000, 50] {
        let mut buffer = vec![7; capacity];
        let mut keys = Extractor::new(&mut buffer);
        keys.push(1);
        assert_eq!(
            compare_levels(&mut world, every_term(&mut keys)).unwrap().len(),
            levels().len()
        );
        assert_eq!(keys.finish().unwrap(), [1]);
        assert!(buffer[1..].iter().all(|value| *value == 7));
    }
    assert_eq!((states(&world), changed(&world)), (before, changed_before));
    assert!(world.query_ref::<OfChunk<Rows>>().iter().all(|rows| rows.is_some()));
    check_invariants(&world);
}

#[test]
fn comparing_levels_finds_a_bit_an_option_or_an_extraction_that_depends_on_the_level() {
    #[kernel(Changed<u32>)]
    fn leaky(
        key: &u32,
        on: &mut Enabled<u32>,
        spot: Option<&mut Spot>,
        #[uniform] what: u8,
        #[extract] keys: &mut Extractor<u32>,
    ) {
        if *key == 33 || (*key == 32 && S::LANES > 1) {
            match what {
                0 => *on = Mask::splat(false),
                1 => spot.value.0 += 1,
                _ => keys.push(*key),
            }
        }
    }
    let mut world = World::new();
    let ids = world.spawn_n(100, |i| (i as u32, Spot(0, 0.0))).unwrap();
    for (what, entity, field) in
        [(0, Some(ids[32]), "Enabled<u32>"), (1, Some(ids[32]), "Spot.0"), (2, None, "len")]
    {
        let mut buffer = [0; 100];
        let mismatch =
            compare_levels(&mut world, leaky(what, &mut Extractor::new(&mut buffer))).unwrap_err();
        assert!(mismatch.entity == entity && mismatch.field.ends_with(field), "{mismatch}");
        assert_eq!(
            world.query_ref::<(&u32, &Spot)>().iter().filter(|row| row.1.0 == 0).count(),
            100
        );
    }
}

#[test]
fn a_kernel_reads_a_shared_component_and_is_narrowed_by_its_value() {
    #[kernel]
    fn score(team: &Team, points: &mut u32) {
        *points += team.0;
    }
    for mut world in worlds() {
        world.spawn_n(2000, |i| (Team(i as u32 % 4), 0_u32)).unwrap();
        world.query().filter_shared(|team: &Team| team.0 != 2).run(score());
        world.query().with_shared(Team(3)).run(score());
        for (team, points) in world.query_ref::<(&Team, &u32)>() {
            assert_eq!(*points, [0, 1, 0, 6][team.0 as usize]);
        }
    }
}

#[kernel]
fn follow(
    target: &Target,
    spot: &mut Spot,
    others: Lookup<&Spot, Without<Target>>,
    teams: Lookup<&Team>,
    #[reduce] hits: &mut Sum<u32>,
) {
    let (goal, found) = others.get(target.0);
    *spot = goal;
    spot.0 += teams.get(target.0).0.0;
    hits.add_where(found, 1);
}

#[test]
fn a_kernel_finds_just_the_targets_that_are_alive_enabled_and_match() {
    for mut world in worlds() {
        let mut rng = Rng::with_seed(8);
        let mut targets = world.spawn_n(700, |i| Spot(i as u32 + 1, 2.0)).unwrap();
        disable_some::<Spot>(&mut world, &targets, 9);
        targets.extend(world.spawn_n(50, |i| (Spot(1, 3.0), Team(i as u32 % 2 * 5000))).unwrap());
        targets.extend(world.spawn_n(50, |_| Team(7)).unwrap());
        let dead = rng.choose_multiple(targets.iter().copied(), 100);
        world.despawn_batch(&dead).unwrap();
        // They take the slots of the dead, and a hunter is no prey.
        targets.extend(world.spawn_n(100, |_| (Target(targets[0]), Spot(9, 9.0))).unwrap());
        targets.extend([Entity::DANGLING; 20]);
        let hunter = |_| (Target(*rng.choice(&targets).unwrap()), Spot(9, 9.0));
        let hunters = world.spawn_n(505, hunter).unwrap();
        disable_some::<Spot>(&mut world, &hunters, 10);
        // The padding then holds targets that are alive.
        world.despawn_batch(&hunters[495..]).unwrap();

        compare_levels(&mut world, follow(&mut Sum::new())).unwrap();
        let (mut hits, mut expected_hits) = (Sum::new(), 0);
        world.run(follow(&mut hits));
        let prey = world.query_ref::<&Spot>().filter::<Without<Target>>().lookup();
        for (target, spot) in world.query_ref::<(&Target, &Spot)>() {
            let goal = prey.get(target.0).map_or(Spot(0, 0.0), |goal| *goal);
            let team = world.get::<Team>(target.0).map_or(0, |team| team.0);
            assert_eq!(*spot, Spot(goal.0 + team, goal.1));
            expected_hits += u32::from(prey.contains(target.0));
        }
        assert!(hits.value() == expected_hits && expected_hits > 50);
    }
}

#[test]
fn a_lookup_that_could_see_what_its_kernel_writes_is_refused() {
    #[kernel]
    fn copy(me: Entity, value: &mut u32, others: Lookup<&u32, With<Tag>>) {
        *value = others.get(me).0;
    }
    #[kernel]
    fn switch(me: Entity, on: &mut Enabled<Tag>, others: Lookup<&u32, With<Tag>>) {
        *on = !others.get(me).1;
    }
    #[kernel]
    fn recent(me: Entity, value: &mut u8, others: Lookup<&u32, Changed<u32>>) {
        *value = others.get(me).0 as u8;
    }

    // No entity matches both, but only the filters count.
    let mut world = World::new();
    let entity = world.spawn(5_u32);
    assert!(panic_of(|| world.run(copy())).contains("writes `u32`"));
    let unproven = world.query().filter::<Or<(Without<Tag>, With<u8>)>>();
    assert!(panic_of(|| unproven.run(copy())).contains("writes `u32`"));
    assert_eq!(world.get::<u32>(entity), Ok(&5));

    world.query().filter::<Disabled<Tag>>().run(copy());
    world.query().filter::<(With<u8>, OneOf<(u8, Tag)>)>().run(copy());
    world.query().filter::<Without<Tag>>().run(copy());
    assert_eq!(world.get::<u32>(entity), Ok(&0));

    // A filter on a bit proves nothing if the kernel switches that bit.
    let flipping = world.query().filter::<Without<Tag>>();
    assert!(panic_of(|| flipping.run(switch())).contains("switches `queries::common::Tag`"));
    world.query().filter::<Without<u32>>().run(switch());
    assert!(panic_of(|| world.run(recent())).contains("can't filter by changes"));
}

#[test]
fn an_optional_term_stores_the_lanes_that_it_loaded_whatever_the_kernel_switches() {
    #[kernel]
    fn switch_first(on: &mut Enabled<u32>, value: Option<&mut u32>) {
        value.value += 1;
        *on = !*on;
    }
    #[kernel]
    fn switch_last(value: Option<&mut u32>, on: &mut Enabled<u32>) {
        value.value += 1;
        *on = !*on;
    }
    for mut world in worlds() {
        let ids = world.spawn_batch([50_u32, 70]).unwrap();
        world.set_enabled::<u32>(ids[1], false).unwrap();
        let values =
            |world: &World| Vec::from_iter(ids.iter().map(|id| *world.get::<u32>(*id).unwrap()));
        world.run(switch_first());
        assert_eq!(values(&world), [51, 70]);
        world.run(switch_last());
        assert_eq!(values(&world), [51, 71]);
    }
}
