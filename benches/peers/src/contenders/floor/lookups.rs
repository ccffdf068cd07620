//! The rows in which an entity reads the components of another, by its index.

use glam::Vec3;

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Aim, Offset};
use crate::logic;
use crate::scenes::{Families, Hunt, Scene};

pub fn follow(hunt: &Hunt, clock: &mut Clock) -> Checksum {
    let bodies: Vec<_> = hunt.bodies.rows().map(|(_, at, velocity)| (at, velocity)).collect();
    let mut aims = vec![Aim(Vec3::ZERO); hunt.entities()];
    clock.repeat(|_| {
        for ((aim, (at, _)), &target) in aims.iter_mut().zip(&bodies).zip(&hunt.targets) {
            let (there, velocity) = &bodies[target as usize];
            *aim = logic::follow(at, (there, velocity));
        }
    });

    let mut checksum = Checksum::default();
    for ((position, _), aim) in bodies.iter().zip(aims) {
        checksum.add_body(position.0, aim.0);
    }
    checksum
}

pub fn of_parent(families: &Families, clock: &mut Clock) -> Checksum {
    let mut parents = Vec::new();
    let mut children: Vec<(Offset, u32)> = Vec::new();
    for (parent, offsets) in families.iter() {
        children.extend(offsets.iter().map(|&offset| (offset, parents.len() as u32)));
        parents.push(parent);
    }
    let mut aims = vec![Aim(Vec3::ZERO); children.len()];
    clock.repeat(|_| {
        for (aim, (offset, parent)) in aims.iter_mut().zip(&children) {
            let (position, velocity, radius) = &parents[*parent as usize];
            *aim = logic::attach(offset, (position, velocity, radius));
        }
    });

    let mut checksum = Checksum::default();
    for ((offset, _), aim) in children.iter().zip(aims) {
        checksum.add_body(offset.0, aim.0);
    }
    checksum
}
