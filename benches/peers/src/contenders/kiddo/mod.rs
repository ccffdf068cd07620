//! `kiddo`, a k-d tree and no ECS. In the other rows about neighbours, it is one of the ways of `hecs`.

use super::{Contender, Near, Way};
use crate::near::swarm;
use crate::near::tree::Tree;

pub const CONTENDER: Contender = Contender {
    name: "kiddo",
    near: Near {
        nearest: &[Way("ImmutableKdTree, nearest_n", |scene, clock| {
            swarm::nearest(scene, clock, |tree: &Tree<u32>, at, _| tree.gap(at))
        })],
        ..Near::ABSENT
    },
    ..Contender::ABSENT
};
