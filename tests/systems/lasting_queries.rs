//! A system that uses its query more than once, or runs a kernel on it.

use harrow_ecs::kernels::Sum;
use harrow_ecs::prelude::*;

use crate::common::{Mixed, Tag, panic_of, worlds};

fn frame<M>(world: &mut World, system: impl IntoSystem<(), M>) {
    let builder = Schedule::builder().add(Phase::SIMULATION, system.into_system().named("system"));
    builder.build(world).unwrap().run(world, Default::default());
}

#[test]
fn a_query_is_used_again_and_nested_and_sees_the_same_changes_each_time() {
    let mut world = World::new();
    let ids = world.spawn_n(4, |n| (n as u32, 0_u64)).unwrap();
    frame(&mut world, |values: Query<(Entity, &u32), Changed<u32>>, mut ranks: Query<&mut u64>| {
        for (id, own) in &values {
            *ranks.get_mut(id).unwrap() = values.iter().filter(|it| it.1 < own).count() as u64;
            assert_eq!((values.get(id).unwrap().1, values.count()), (own, 4));
        }
        for mut rank in &mut ranks {
            *rank += 1;
        }
        ranks.for_each_mut(|mut rank| *rank *= 2);
        assert!(ranks.single_mut().is_err() && ranks.count() == 4);
    });
    assert!(ids.iter().map(|id| *world.get::<u64>(*id).unwrap()).eq([2, 4, 6, 8]));
}

#[test]
fn each_pair_comes_once_and_writes_to_split_components_stay() {
    let mut world = World::new();
    let ids = world.spawn_n(40, |n| Mixed { speed: 0.0, ..Mixed::new(n as u32) }).unwrap();
    world.insert(ids[7], Tag).unwrap();
    world.set_enabled::<Mixed>(ids[0], false).unwrap();
    world.query::<&mut Mixed>().for_each_pair(|a, b| {
        a.speed += f32::from(b.small);
        b.speed += f32::from(a.small);
    });
    let sorted = world.query_ref::<&Mixed>().sorted_by(|a, b| a.speed.total_cmp(&b.speed));
    assert!(sorted.map(|it| it.speed as u32).eq((1..40).rev().map(|n| 780 - n)));
}

#[kernel(Without<bool>)]
fn grow(value: &mut f32, #[reduce] total: &mut Sum<f32>) {
    *value += 1.0;
    total.add(*value);
}

#[test]
fn a_kernel_runs_on_the_rows_that_both_it_and_the_query_match() {
    type Growing = (Entity, Option<&'static bool>, &'static mut f32);
    fn tend(mut growing: Query<Growing, With<Tag>>, mut rest: Query<&mut f32, Without<Tag>>) {
        // These share chunks with the kernel's rows.
        let mut held = Vec::from_iter(&mut rest);
        let mut totals = [Sum::new(), Sum::new()];
        growing.run(grow(&mut totals[0]));
        growing.par_run(grow(&mut totals[1]));
        assert_eq!(totals.map(|it| it.value()), [49.0, 98.0]);
        held.iter_mut().for_each(|value| **value -= 1.0);
        assert_eq!(growing.iter_mut().map(|it| *it.2).sum::<f32>(), 98.0);
    }

    for mut world in worlds() {
        let ids = world.spawn_n(100, |_| (0.0_f32, Tag)).unwrap();
        ids.iter().step_by(2).for_each(|id| world.set_enabled::<Tag>(*id, false).unwrap());
        world.insert(ids[1], true).unwrap();
        frame(&mut world, tend);
        assert_eq!(world.query_ref::<&f32>().iter().sum::<f32>(), 48.0);
    }
}

#[kernel]
fn peek(id: Entity, value: &mut f32, others: Lookup<&u32>) {
    if let Ok(other) = others.get(id) {
        *value = *other as f32;
    }
}

#[test]
fn a_kernel_that_needs_more_than_the_query_has_is_refused_by_name() {
    let refusal = |system: System| panic_of(|| frame(&mut World::new(), system));
    let reads =
        refusal((|mut it: Query<&f32, Without<bool>>| it.run(grow(&mut Sum::new()))).into_system());
    assert!(reads.contains("needs `&mut f32`"), "{reads}");
    let filters = refusal((|mut it: Query<&mut f32>| it.run(grow(&mut Sum::new()))).into_system());
    assert!(filters.contains("Without<bool>"), "{filters}");
    let looks = refusal((|mut it: Query<(Entity, &mut f32, &u32)>| it.run(peek())).into_system());
    assert!(looks.contains("a system of its own"), "{looks}");
}
