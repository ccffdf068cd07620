//! Each search from plain code gives what a look at every entity gives, in the index's one order.

use std::cell::Cell;

use fastrand::Rng;
use harrow_ecs::prelude::*;
use harrow_ecs::spatial::{Neighbour, Point};

use super::{SCENES, scene, square};
use crate::common::{effort, levels};

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Radius(f32);

type Found<const N: usize> = Neighbour<[f32; N], Radius>;

fn passes<const N: usize>(one_in: u32) -> impl Fn(Found<N>) -> bool + Copy {
    move |other| other.entity.index().is_multiple_of(one_in)
}

fn ids<const N: usize>(found: impl IntoIterator<Item = Found<N>>) -> Vec<Entity> {
    found.into_iter().map(|other| other.entity).collect()
}

/// Where a ray of unit length enters a sphere.
fn entry<const N: usize>(origin: [f32; N], direction: [f64; N], other: Found<N>) -> Option<f64> {
    let to: [f64; N] =
        std::array::from_fn(|axis| other.position[axis] as f64 - origin[axis] as f64);
    let sum = |part: &dyn Fn(usize) -> f64| (0..N).map(part).sum::<f64>();
    let (along, radius) = (sum(&|axis| to[axis] * direction[axis]), other.components.0 as f64);
    let depth = radius * radius - sum(&|axis| (to[axis] - direction[axis] * along).powi(2));
    let is_inside = sum(&|axis| to[axis] * to[axis]) <= radius * radius;
    let is_met = radius >= 0.0 && (is_inside || depth >= 0.0 && along > 0.0);
    is_met.then(|| if is_inside { 0.0 } else { (along - depth.sqrt()).max(0.0) })
}

fn check<const N: usize>(seed: u64)
where
    [f32; N]: Point + Place<Point = [f32; N]>,
{
    let mut random = Rng::with_seed(seed);
    let count = [300, 1200, 40, 2, 150, 0, 1][(seed % 7) as usize] + usize::from(seed > 30) * 9;
    let points = scene::<N>(seed, count, &mut random);
    let any =
        |random: &mut Rng| points.get(random.usize(..count.max(1))).map_or([0.0; N], |it| *it);
    let gap = |random: &mut Rng| square(any(random), any(random)).sqrt();
    let unit = (0..9).map(|_| gap(&mut random)).fold(f32::MAX, f32::min).max(1e-30) / 8.0;
    let radii = Vec::from_iter((0..count).map(|_| match random.u32(..100) {
        0 => unit * 100.0,
        1 => [f32::NAN, -1.0, 0.0][random.usize(..3)],
        _ => unit * (0.2 + random.f32()),
    }));
    let index = |config: Config| {
        let mut world = World::with_config(config).unwrap();
        world.spawn_n(count, |index| (points[index], Radius(radii[index]))).unwrap();
        world.near::<[f32; N], Radius, ()>()
    };
    let level = levels()[(seed / 2) as usize % levels().len()].level();
    let near = index(Config::new().level(level).threads(1));
    let all = Vec::from_iter(near.within([0.0; N], f32::INFINITY));
    let mut sorted = all.clone();
    sorted.sort_by_key(|other| other.entity.index());
    let placed = points.iter().zip(&radii).filter(|it| it.0.iter().all(|it| it.is_finite()));
    assert!(
        sorted
            .iter()
            .map(|it| (it.position, it.components.0.to_bits()))
            .eq(placed.map(|it| (*it.0, it.1.to_bits())))
    );
    assert_eq!(near.len(), all.len());
    let other = index(Config::new().threads(3).parallel_rows(1));
    assert_eq!(ids(other.within([0.0; N], f32::INFINITY)), ids(all.clone()), "seed {seed}");

    for turn in 0..12 {
        let mut centre = any(&mut random);
        if turn % 2 == 0 {
            centre = centre.map(|it| it + unit * (random.f32() - 0.5) * [1.0, 100.0][turn / 2 % 2]);
        }
        let odd = [0.0, -1.0, f32::NAN, f32::INFINITY, 1e25][random.usize(..5)];
        // The first is the distance of some point, so that it lies on the very edge.
        let radius = [square(centre, any(&mut random)).sqrt(), unit * 3.0, odd][turn % 3];
        let context = format!("seed {seed}, {centre:?}, {radius}");
        let is_asked = radius >= 0.0 && centre.iter().all(|it| it.is_finite());
        let is_within = |it: &Found<N>| is_asked && square(it.position, centre) <= radius * radius;
        let mut expected = Vec::from_iter(all.iter().copied().filter(is_within));
        assert_eq!(ids(near.within(centre, radius)), ids(expected.clone()), "{context}");

        let test = passes([1, 2, 50, u32::MAX][random.usize(..4)]);
        expected.retain(|it| test(*it));
        expected.sort_by(|a, b| square(a.position, centre).total_cmp(&square(b.position, centre)));
        assert_eq!(
            ids(near.nearest(centre, radius, test)),
            ids(expected.first().copied()),
            "{context}"
        );
        let k = [0, 1, 5, 70, usize::MAX][random.usize(..5)];
        expected.truncate(k);
        assert_eq!(ids(near.k_nearest(centre, radius, k, test)), ids(expected), "{context}, {k}");

        let (min, max) = (centre.map(|it| it - radius), any(&mut random).map(|it| it + radius));
        let is_in = |it: &&Found<N>| {
            (0..N).all(|axis| (min[axis]..=max[axis]).contains(&it.position[axis]))
        };
        assert_eq!(ids(near.in_box(min, max)), ids(all.iter().filter(is_in).copied()), "{context}");

        let aim = any(&mut random);
        let way: [f32; N] = std::array::from_fn(|axis| match random.u32(..5) {
            0 => 0.0,
            1 => random.f32() - 0.5,
            _ => aim[axis] - centre[axis],
        });
        let pace = way.iter().map(|it| (*it as f64).powi(2)).sum::<f64>().sqrt();
        let hits = all.iter().filter(|it| is_asked && pace.is_normal() && test(**it));
        let hits = hits.filter_map(|it| {
            Some((it.entity, entry(centre, way.map(|it| it as f64 / pace), *it)?))
        });
        let first = hits.filter(|it| it.1 <= radius as f64).min_by(|a, b| a.1.total_cmp(&b.1));
        let found = near.spheres(|it| it.components.0).ray(centre, way, radius, test);
        assert_eq!(
            found.map(|it| (it.0.entity, it.1)),
            first.map(|it| (it.0, it.1 as f32)),
            "{context}"
        );
    }

    if count < 1000 {
        let ordered = |a: Found<N>, b: Found<N>| {
            let [a, b] = [a, b].map(|it| it.entity.index() as usize);
            a.min(b) * count + a.max(b)
        };
        let mut calls = vec![0_u8; count * count];
        near.spheres(|it| it.components.0).pairs(|a, b| calls[ordered(a, b)] += 1);
        for (place, a) in all.iter().enumerate() {
            for b in &all[place..] {
                let (own, theirs) = (a.components.0, b.components.0);
                let touch = square(a.position, b.position) <= (own + theirs) * (own + theirs);
                let is_pair = a.entity != b.entity && own >= 0.0 && theirs >= 0.0 && touch;
                assert_eq!(
                    calls[ordered(*a, *b)],
                    u8::from(is_pair),
                    "seed {seed}: {a:?} and {b:?}"
                );
            }
        }
    }
}

#[test]
fn every_search_agrees_with_brute_force_in_two_dimensions() {
    (0..effort(77).max(SCENES as usize) as u64).for_each(check::<2>);
}

#[test]
fn every_search_agrees_with_brute_force_in_three_dimensions() {
    (0..effort(77).max(SCENES as usize) as u64).for_each(check::<3>);
}

#[test]
fn in_a_crowd_the_nearest_are_found_by_asking_about_few() {
    for jitter in [0.0, 1e-4] {
        let (mut world, mut random) = (World::new(), Rng::with_seed(1));
        let ids = world.spawn_n(4000, |_| [(); 2].map(|()| 7.0 + random.f32() * jitter)).unwrap();
        world.spawn_n(900, |_| [(); 2].map(|()| random.f32() * 1000.0)).unwrap();
        let (near, asked) = (world.near::<[f32; 2], (), ()>(), Cell::new(0));
        for me in ids.into_iter().step_by(400) {
            let test = |other: Neighbour<[f32; 2]>| {
                asked.set(asked.get() + 1);
                other.entity != me
            };
            let at = *world.get::<[f32; 2]>(me).unwrap();
            assert!(near.nearest(at, f32::INFINITY, test).is_some());
            assert_eq!(near.k_nearest(at, f32::INFINITY, 8, test).len(), 8);
            assert!(asked.replace(0) < 200);
        }
    }
}
