//! What a viewer gets of required components.

use harrow_ecs::prelude::*;
use harrow_ecs::save::{Schema, Type};
use serde::{Deserialize, Serialize};

use crate::pair::Pair;

#[derive(Component, Serialize, Deserialize)]
#[harrow(requires(u32, f32))]
struct Unit;

#[test]
fn a_viewer_gets_what_the_host_shows_and_defaults_for_what_no_host_sends() {
    let schema = Schema::new().with(Type::<Unit>::component("unit").synced(true));
    let schema = schema
        .with(Type::<u32>::component("sent").synced(true))
        .with(Type::<f32>::component("unsent"));
    let mut pair: Pair = Pair::new(&schema, 1);
    let [_, stripped] = [(); 2].map(|()| pair.truth.spawn((Unit, 7_u32, 9.0_f32)));
    pair.truth.remove::<u32>(stripped).unwrap();
    (0..3).for_each(|_| pair.tick());
    let rows = pair.copy.query_ref::<(Option<&u32>, &f32)>().sorted_by_key(|it| it.0);
    assert!(rows.eq([(None, &0.0), (Some(&7), &0.0)]));
}
