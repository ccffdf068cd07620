//! A user's own SIMD code on the slices: padding, the mask of real rows, and `pulp`.

use bytemuck::{cast, cast_slice, cast_slice_mut};
use harrow_ecs::kernels::{Max, Sum};
use harrow_ecs::prelude::*;
use wide::f32x8;

use crate::common::worlds;

#[derive(Component, Lanes, Clone, Copy)]
#[harrow(split)]
struct Mass(f32);

/// Spawns masses of 1, 2, 3 and so on, and disables those at `off`.
fn spawn(world: &mut World, count: usize, off: &[usize]) -> Vec<Entity> {
    let ids = world.spawn_batch((0..count).map(|index| Mass(index as f32 + 1.0))).unwrap();
    for &index in off {
        world.set_enabled::<Mass>(ids[index], false).unwrap();
    }
    ids
}

fn masses(world: &World, ids: &[Entity]) -> Vec<f32> {
    ids.iter().map(|id| world.get::<Mass>(*id).unwrap().0).collect()
}

/// What [`spawn`] gave, after `change` on those that are enabled.
fn expected(count: usize, off: &[usize], change: fn(f32) -> f32) -> Vec<f32> {
    let mass = |index| index as f32 + 1.0;
    (0..count).map(|at| if off.contains(&at) { mass(at) } else { change(mass(at)) }).collect()
}

const SCENES: [(usize, &[usize]); 5] =
    [(1, &[]), (16, &[]), (45, &[]), (45, &[44]), (150, &[0, 3, 4, 21, 64, 100])];

#[test]
fn padded_slices_cast_to_registers_and_leave_disabled_rows_untouched() {
    for (count, off) in SCENES {
        let mut world = World::new();
        let ids = spawn(&mut world, count, off);
        for mut chunk in world.query::<&mut Mass>().chunks() {
            chunk.with_padded(|_, mass| {
                assert_eq!((mass.0.as_ptr().addr() % 64, mass.0.len() % 16), (0, 0));
                cast_slice_mut::<f32, f32x8>(mass.0).iter_mut().for_each(|x| *x = *x * 2.0 + 1.0);
            });
        }
        assert_eq!(masses(&world, &ids), expected(count, off, |mass| mass * 2.0 + 1.0));
    }
}

#[kernel]
fn weigh(mass: &Mass, #[reduce] total: &mut Sum<f32>, #[reduce] most: &mut Max<f32>) {
    total.add(mass.0);
    most.add(mass.0);
}

fn masked_sum(world: &World) -> f32 {
    let mut total = f32x8::ZERO;
    for mut chunk in world.query_ref::<&Mass>().chunks() {
        chunk.with_padded(|rows, mass| {
            for (x, real) in cast_slice::<f32, f32x8>(mass.0).iter().zip(rows.lanes::<8>()) {
                total += *x & cast::<[u32; 8], f32x8>(real);
            }
        });
    }
    total.reduce_add()
}

#[test]
fn garbage_in_the_padding_shows_in_no_sum_kernel_count_or_later_spawn() {
    for garbage in [f32::NAN, f32::INFINITY, 1e9] {
        for (count, off) in SCENES {
            for mut world in worlds() {
                let mut ids = spawn(&mut world, count, off);
                for mut chunk in world.query::<&mut Mass>().chunks() {
                    chunk.with_padded(|rows, mass| {
                        for (x, [real]) in mass.0.iter_mut().zip(rows.lanes::<1>()) {
                            *x = if real == 0 { garbage } else { *x };
                        }
                    });
                }

                let on = (0..count).filter(|at| !off.contains(at)).map(|at| at as f32 + 1.0);
                let (mut total, mut most) = (Sum::new(), Max::new());
                world.run(weigh(&mut total, &mut most));
                assert_eq!([total.value(), masked_sum(&world)], [on.clone().sum::<f32>(); 2]);
                assert_eq!(most.value(), on.clone().fold(0.0, f32::max));
                assert_eq!(world.query_ref::<&Mass>().count(), on.count());

                ids.push(world.spawn(Mass(count as f32 + 1.0)));
                assert_eq!(masses(&world, &ids), expected(count + 1, off, |mass| mass));
            }
        }
    }
}

#[cfg(feature = "pulp")]
#[test]
fn pulp_runs_on_every_matching_row_at_the_level_of_the_world() {
    use harrow_ecs::pulp;
    use harrow_ecs::query::QueryChunk;

    struct Square<'w>(QueryChunk<'w, &'static mut Mass>, usize);

    impl pulp::WithSimd for Square<'_> {
        type Output = ();

        fn with_simd<S: pulp::Simd>(mut self, simd: S) {
            assert_eq!(S::F32_LANES, self.1);
            self.0.with_padded(|_, mass| {
                cast_slice_mut(mass.0).iter_mut().for_each(|x| *x = simd.mul_f32s(*x, *x));
            });
        }
    }

    for (count, off) in SCENES {
        for mut world in worlds() {
            let (ids, lanes) = (spawn(&mut world, count, off), world.cpu().level().lanes());
            world.query().run_pulp(|chunk| Square(chunk, lanes));
            assert_eq!(masses(&world, &ids), expected(count, off, |mass| mass * mass));
        }
    }
}

#[test]
fn padding_has_valid_ids_in_a_split_component_and_leaves_a_shared_one_whole() {
    #[derive(Component, Lanes, Clone, Copy)]
    #[harrow(split)]
    struct Aim {
        at: Entity,
        shots: u8,
    }
    #[derive(Component, Clone, PartialEq, Eq, Hash)]
    #[harrow(shared)]
    struct Side(String);

    let mut world = World::with_config(Config::new().chunk_bytes(1024)).unwrap();
    let at = world.spawn(());
    let ids = world.spawn_n(75, |_| (Aim { at, shots: 0 }, Side("red".into()))).unwrap();
    for off in [ids[74], ids[3], ids[40]] {
        for mut chunk in world.query::<(&mut Aim, &Side)>().chunks() {
            chunk.with_padded(|mask, (aims, side)| {
                assert_eq!((&*side.0, aims.shots.len() % 16), ("red", 0));
                assert!(aims.at.iter().all(|id| Entity::from_bits(id.to_bits()) == Some(*id)));
                assert!(mask.rows().all(|row| aims.at[row] == at));
                aims.shots.iter_mut().for_each(|shots| *shots = shots.wrapping_add(1));
            });
        }
        world.set_enabled::<Aim>(off, false).unwrap();
    }
    let shots = [74, 3, 40, 2, 4, 73].map(|index| world.get::<Aim>(ids[index]).unwrap().shots);
    assert_eq!(shots, [1, 2, 3, 3, 3, 3]);
}
