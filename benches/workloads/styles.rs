//! The same kernels with `if` and with `select`.

use harrow_ecs::kernels::Level;
use harrow_ecs::prelude::*;

use super::drivers::{split, warmed};
use super::fountain::{self, Life, Position, Velocity};
use super::{Work, selected};

pub fn fly_by_if(level: Level) -> Work {
    #[kernel]
    fn step(position: &mut Position, velocity: &mut Velocity) {
        fountain::fly(&mut position.0, &mut velocity.0);
    }
    warmed(split(level), |world| world.run(step()))
}

pub fn fly_by_select(level: Level) -> Work {
    #[kernel]
    fn step(position: &mut Position, velocity: &mut Velocity) {
        selected::fly(&mut position.0, &mut velocity.0);
    }
    warmed(split(level), |world| world.run(step()))
}

pub fn wear_by_if(level: Level) -> Work {
    #[kernel]
    fn step(position: &Position, life: &mut Life) {
        let height = position.0.y;
        life.0 -= if height < 1.0 && life.0 > 2.0 {
            life.0 * 0.5
        } else if height > 5.0 {
            height * 0.01
        } else {
            0.1
        };
    }
    warmed(split(level), |world| world.run(step()))
}

pub fn wear_by_select(level: Level) -> Work {
    #[kernel]
    fn step(position: &Position, life: &mut Life) {
        let height = position.0.y;
        let otherwise = height.gt(5.0).select(height * 0.01, 0.1);
        life.0 -= (height.lt(1.0) & life.0.gt(2.0)).select(life.0 * 0.5, otherwise);
    }
    warmed(split(level), |world| world.run(step()))
}
