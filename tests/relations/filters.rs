//! The four filters and `OfTarget` agree with the lists: per entity, per chunk and in a kernel.

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::query::{Extractor, Filter};
use harrow_ecs::relation::shape::{ManyTargets, OneTarget, Pairs, Single};
use harrow_ecs::relation::{Link, OfTarget, Relation, WithSource, WithoutSource};

use crate::common::{Mixed, Tag, effort, worlds};
use crate::kinds::Loose;

const ABSENT: u32 = u32::MAX;

#[kernel]
fn ids(entity: Entity, _value: &u32, #[extract] out: &mut Extractor<Entity>) {
    out.push(entity);
}

#[kernel]
fn of_parents(_value: &u32, above: OfParent<u32>, #[extract] out: &mut Extractor<u32>) {
    out.push(above.unwrap_or(ABSENT));
}

#[kernel]
fn of_partners(
    _value: &u32,
    other: OfTarget<Loose<Pairs>, u32>,
    #[extract] out: &mut Extractor<u32>,
) {
    out.push(other.unwrap_or(ABSENT));
}

fn rows(world: &World) -> Vec<Entity> {
    world.query_ref::<Entity>().filter::<With<u32>>().iter().collect()
}

fn compare_filter<F: Filter>(world: &World, passes: &dyn Fn(Entity) -> bool) {
    let (name, rows) = (std::any::type_name::<F>(), rows(world));
    let expected: Vec<_> = rows.iter().copied().filter(|entity| passes(*entity)).collect();
    let query = || world.query_ref::<(Entity, &u32)>().filter::<F>();
    assert_eq!(Vec::from_iter(query().iter().map(|(id, _)| id)), expected, "{name}");
    assert_eq!(query().count(), expected.len(), "{name}");
    let lookup = query().lookup();
    assert!(rows.iter().all(|entity| lookup.contains(*entity) == passes(*entity)), "{name}");

    let mut by_chunk = Vec::new();
    for chunk in query().chunks() {
        by_chunk.extend(chunk.mask().rows().map(|row| chunk.entities()[row]));
    }
    assert_eq!(by_chunk, expected, "{name}");

    let mut buffer = vec![Entity::DANGLING; rows.len()];
    let mut by_kernel = Extractor::new(&mut buffer);
    world.query_ref().filter::<F>().run(ids(&mut by_kernel));
    assert_eq!(by_kernel.finish().unwrap(), expected, "{name}");
}

fn compare_filters<R: Relation>(world: &World) {
    let has_target = |entity| world.relations::<R>().targets(entity).next().is_some();
    let has_source = |entity| world.relations::<R>().sources(entity).next().is_some();
    compare_filter::<WithTarget<R>>(world, &has_target);
    compare_filter::<WithoutTarget<R>>(world, &|entity| !has_target(entity));
    compare_filter::<WithSource<R>>(world, &has_source);
    compare_filter::<WithoutSource<R>>(world, &|entity| !has_source(entity));
}

/// Returns what a kernel should extract.
fn compare_targets<R: Relation<Shape: Single>>(world: &World) -> Vec<u32> {
    let of_target = |entity| {
        let target = world.relations::<R>().target(entity)?;
        world.query_ref::<&u32>().get(target).ok().copied()
    };
    let expected: Vec<_> = rows(world).into_iter().map(of_target).collect();
    let query = || world.query_ref::<OfTarget<R, u32>>().filter::<With<u32>>();
    assert_eq!(Vec::from_iter(query().iter().map(|value| value.copied())), expected);
    let lookup = query().lookup();
    assert_eq!(
        Vec::from_iter(rows(world).iter().map(|id| lookup.get(*id).unwrap().copied())),
        expected
    );

    let mut by_chunk = Vec::new();
    for mut chunk in query().chunks() {
        let (mask, column) = chunk.masked_columns();
        by_chunk.extend(mask.rows().map(|row| column.get(row).copied()));
    }
    assert_eq!(by_chunk, expected);
    expected.into_iter().map(|value| value.unwrap_or(ABSENT)).collect()
}

pub fn compare(world: &World) {
    compare_filters::<ChildOf>(world);
    compare_filters::<Link>(world);
    compare_filters::<Loose<ManyTargets>>(world);
    compare_filter::<Or<(WithTarget<Link>, (With<Tag>, WithoutSource<ChildOf>))>>(
        world,
        &|entity| {
            world.relations::<Link>().targets(entity).next().is_some()
                || world.has::<Tag>(entity) && world.hierarchy().children(entity).next().is_none()
        },
    );

    let mut buffers = [vec![0; world.len()], vec![0; world.len()]];
    let [mut parents, mut partners] = buffers.each_mut().map(|buffer| Extractor::new(buffer));
    world.run_ref(of_parents(&mut parents));
    world.run_ref(of_partners(&mut partners));
    assert_eq!(parents.finish().unwrap(), compare_targets::<ChildOf>(world));
    assert_eq!(partners.finish().unwrap(), compare_targets::<Loose<Pairs>>(world));
    compare_targets::<Loose<OneTarget>>(world);
}

#[test]
fn filters_and_targets_agree_with_the_lists_over_many_chunks_at_every_level() {
    let rows = effort(20_030).min(5003);
    for mut world in worlds() {
        let mut rng = Rng::with_seed(1);
        let mut all = world.spawn_n(rows, |index| index as u32).unwrap();
        all.extend(world.spawn_n(301, |index| (index as u32, Tag)).unwrap());
        all.extend(world.spawn_n(200, |_| Tag).unwrap());
        compare(&world);

        // Stretches of every length give full, mixed and empty blocks.
        let mut is_related = true;
        for (index, &entity) in all.iter().enumerate() {
            is_related ^= rng.u8(..if index % 600 < 200 { 2 } else { 90 }) == 0;
            let mut other = || all[rng.usize(..all.len())];
            if is_related {
                // Some are cycles or links to itself, and are refused.
                _ = world.set_parent(entity, other());
                _ = world.relate::<Link>(entity, all[index.saturating_sub(1)]);
                _ = world.relate::<Loose<Pairs>>(entity, other());
                world.relate::<Loose<ManyTargets>>(entity, other()).unwrap();
                world.relate::<Loose<OneTarget>>(entity, other()).unwrap();
            }
        }
        compare(&world);

        for &entity in all[..rows + 301].iter().filter(|_| rng.u8(..4) == 0) {
            world.set_enabled::<u32>(entity, false).unwrap();
        }
        // Their slots are past those that any edge has had.
        world.spawn_n(700, |index| index as u32).unwrap();
        compare(&world);
    }
}

#[test]
fn a_kernel_reads_a_split_component_of_the_parent_at_every_level() {
    #[kernel]
    fn inherit(speed: &mut f32, above: OfParent<Mixed>) {
        *speed = above.is_some().select(above.value.speed, -1.0);
    }
    for mut world in worlds() {
        let parents = world.spawn_n(37, |index| Mixed::new(index as u32)).unwrap();
        let children = world.spawn_n(40, |_| 0.5_f32).unwrap();
        for (child, parent) in children.iter().zip(parents.iter().rev()) {
            world.set_parent(*child, *parent).unwrap();
        }
        world.set_enabled::<Mixed>(parents[30], false).unwrap();
        world.run(inherit());

        for (index, child) in children.iter().enumerate() {
            let expected = if index == 6 || index > 36 { -1.0 } else { 36.0 - index as f32 };
            assert_eq!(world.get::<f32>(*child), Ok(&expected));
        }
        let above = world.query_ref::<OfParent<Mixed>>().get(children[1]).unwrap();
        assert_eq!(*above.unwrap(), Mixed::new(35));
    }
}
