//! A query layer on the raw chunk API alone does what Harrow's does. `.ci/counts` compares their speeds.

#[path = "../../benches/workloads/own_layer.rs"]
mod layer;

use harrow_ecs::PreparedQuery;
use harrow_ecs::kernels::Simd;
use harrow_ecs::prelude::*;

use crate::common::worlds;

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq)]
#[harrow(split)]
struct Heat {
    inner: f32,
    outer: f32,
}

#[derive(Component, Lanes, Clone, Copy)]
struct Flow(f32);

#[kernel]
fn warm(heat: &mut Heat, flow: &Flow) {
    heat.inner += flow.0;
}

struct Warm;

impl layer::Step<Heat, Flow> for Warm {
    fn step<S: Simd>(
        mut heat: <Heat as Lanes>::Of<S>,
        flow: <Flow as Lanes>::Of<S>,
    ) -> <Heat as Lanes>::Of<S> {
        heat.inner += flow.0;
        heat
    }
}

#[test]
fn a_layer_of_ones_own_writes_reads_and_marks_what_a_kernel_does() {
    let ways: [fn(&mut World); 2] = [|world| world.run(warm()), layer::run::<Heat, Flow, Warm>];
    for step in ways {
        for mut world in worlds() {
            let ids: Vec<Entity> = (0..3001_u16)
                .map(|n| {
                    let heat = Heat { inner: n.into(), outer: 1.0 };
                    match n % 3 {
                        0 => world.spawn(heat),
                        1 => world.spawn((heat, Flow(0.5))),
                        _ => world.spawn((heat, Flow(2.0), n)),
                    }
                })
                .collect();
            let mut changed = PreparedQuery::<Entity, Changed<Heat>>::new(&world);
            assert_eq!(changed.query(&mut world).iter().count(), 3001);
            step(&mut world);
            assert_eq!(changed.query(&mut world).iter().count(), 2000);
            for (n, id) in ids.iter().enumerate() {
                let expected = Heat { inner: n as f32 + [0.0, 0.5, 2.0][n % 3], outer: 1.0 };
                assert_eq!(*layer::get::<Heat>(&world, *id).unwrap(), expected);
                assert_eq!(layer::get::<Flow>(&world, *id).is_some(), n % 3 != 0);
            }
            world.despawn(ids[0]).unwrap();
            assert!(layer::get::<Heat>(&world, ids[0]).is_none());
        }
    }
}
