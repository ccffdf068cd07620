//! Culling loses nothing, skips most chunks, and follows the objects that move.

use harrow_ecs::Entity;
use harrow_ecs::kernels::Cpu;

use super::scene::{Model, Sphere};
use super::*;

fn world_of(count: u32) -> World {
    scene::world(scene::config(), &scene::spheres(count, 1)).unwrap()
}

/// The culled frame, which must be that of brute force.
fn visible(world: &mut World, frustum: Frustum) -> Vec<Model> {
    let [mut first, mut second] = std::array::repeat(vec![Model::default(); world.len()]);
    let culled = frame::culled(world, frustum, &mut first).unwrap();
    assert_eq!(culled, frame::brute_force(world, frustum, &mut second).unwrap());
    culled.to_vec()
}

fn naive(spheres: &[Sphere], Frustum { planes }: Frustum) -> Vec<Model> {
    (0..)
        .zip(spheres)
        .filter(|(_, sphere)| {
            planes.iter().all(|plane| plane.distance(sphere.centre) >= -sphere.radius)
        })
        .map(|(index, _)| Model(index))
        .collect()
}

#[test]
fn every_level_sees_what_a_plain_loop_does() {
    for (seed, count) in (0..).zip([0, 1, 17, 1000, 1000, 30_011, 200_003]) {
        let spheres = scene::spheres(count, seed);
        for level in Cpu::all().map(Cpu::level) {
            let mut world = scene::world(scene::config().level(level), &spheres).unwrap();
            for frustum in [camera(), Frustum::new(Vec3::splat(900.0), Vec3::new(-1.0, -3.0, 0.0))]
            {
                let mut found = visible(&mut world, frustum);
                found.sort_by_key(|model| model.0);
                assert_eq!(found, naive(&spheres, frustum), "{count} at {level:?}");
            }
        }
    }
}

#[test]
fn a_sphere_that_just_touches_a_plane_keeps_its_chunk() {
    let frustum = camera();
    let touching = scene::spheres(300, 2).into_iter().map(|Sphere { centre, .. }| {
        let outside = frustum.planes.map(|plane| -plane.distance(centre));
        Sphere { centre, radius: outside.into_iter().fold(0.0, f32::max) }
    });
    for sphere in touching.filter(|sphere| sphere.radius > 0.0) {
        for (radius, expected) in [(sphere.radius, 1), (sphere.radius.next_down(), 0)] {
            let mut world = World::new();
            world.spawn((Sphere { radius, ..sphere }, Model(0)));
            assert_eq!(visible(&mut world, frustum).len(), expected);
        }
    }
}

#[test]
fn the_frustum_has_the_shape_of_the_camera() {
    let frustum = Frustum::new(Vec3::ZERO, Vec3::X);
    let sees =
        |point: [f32; 3]| frustum.planes.iter().all(|plane| plane.distance(point.into()) > 0.0);
    for point in [[0.6, 0.0, 0.0], [1270.0, 0.0, 0.0], [100.0, 57.0, 102.0], [100.0, -57.0, -102.0]]
    {
        assert!(sees(point), "{point:?}");
    }
    for point in [[0.4, 0.0, 0.0], [1290.0, 0.0, 0.0], [100.0, 58.0, 0.0], [100.0, 0.0, -103.0]] {
        assert!(!sees(point), "{point:?}");
    }
}

#[test]
fn a_tenth_is_in_view_and_most_chunks_are_skipped() {
    let report = measure::run(&mut world_of(200_000), camera()).unwrap();
    assert!((19_000..22_000).contains(&report.visible), "{}", report.visible);
    assert_eq!(report.visible, report.visible_brute_force);
    assert!(report.chunks_skipped > report.chunks * 3 / 4);
}

#[test]
fn an_object_that_moves_into_view_is_seen_and_only_its_chunk_is_measured_again() {
    let mut world = world_of(20_000);
    let before = visible(&mut world, camera());
    assert_eq!(bounds::update(&mut world), 0);

    // The first row is in a corner of the land, behind the camera.
    let (entity, model) = world.query_ref::<(Entity, &Model)>().iter().next().unwrap();
    let model = *model;
    let in_view = scene::spheres(20_000, 1)[before[0].0 as usize];
    *world.get_mut::<Sphere>(entity).unwrap() = in_view;
    assert_eq!(bounds::update(&mut world), 1);

    let after = visible(&mut world, camera());
    assert_eq!((after[0], &after[1..]), (model, &before[..]));
}

#[test]
fn an_empty_scene_has_every_field_of_the_json() {
    let json = to_json(&measure::run(&mut world_of(0), camera()).unwrap());
    for field in ["visible", "visible_brute_force", "chunks", "chunks_skipped"] {
        assert_eq!(json[field], 0, "{field}");
    }
    assert!(json["ns"].is_u64() && json["ns_brute_force"].is_u64());
}

#[test]
fn bad_flags_are_refused_by_name() {
    for flags in [
        ["--entities", "-1"],
        ["--entities", "many"],
        ["--entities", "4000000000"],
        ["--seed", "1.5"],
        ["--speed", "1"],
    ] {
        let error = Flags::try_parse_from(["culling"].into_iter().chain(flags)).err().unwrap();
        assert!(error.to_string().contains(flags[0]), "{error}");
    }
}
