//! A copy of every boid, sorted by cell, so that finding neighbours takes nine cells and not the sky.
//!
//! Because it is a copy, systems can read any boid in it while they write their own rows. That is
//! what lets them be fused, and spread over threads.

use std::ops::Range;

use glam::{IVec2, Vec2};
use harrow_ecs::prelude::*;

use super::boid::{Position, Sky, Velocity};

#[derive(Clone, Copy)]
pub struct Sighting {
    pub entity: Entity,
    pub position: Vec2,
    pub velocity: Vec2,
}

pub struct Grid {
    sky: Sky,
    /// Where each cell's boids start, and then where the last cell's end.
    starts: Vec<usize>,
    boids: Vec<Sighting>,
}

impl Grid {
    pub fn new(sky: Sky) -> Grid {
        Grid { sky, starts: vec![0; sky.cells.element_product() as usize + 1], boids: Vec::new() }
    }

    pub fn population(&self) -> usize {
        self.boids.len()
    }

    /// Visits the boids of the nine cells around `position`, always in the same order. One that is
    /// across an edge of the sky appears where it is seen from there.
    pub fn around(&self, position: Vec2, mut visit: impl FnMut(Sighting)) {
        let middle: IVec2 = self.cell(position);
        for y in -1..=1 {
            for x in -1..=1 {
                let cell: IVec2 = middle + IVec2::new(x, y);
                let wrapped: IVec2 = cell.rem_euclid(self.sky.cells);
                let shift: Vec2 = (cell - wrapped).as_vec2();
                let index: usize = self.index(wrapped);
                let slots: Range<usize> = self.starts[index]..self.starts[index + 1];
                for boid in &self.boids[slots] {
                    visit(Sighting { position: boid.position + shift, ..*boid });
                }
            }
        }
    }

    fn cell(&self, position: Vec2) -> IVec2 {
        // Rounding can leave a boid exactly on the far edge.
        position.as_ivec2().clamp(IVec2::ZERO, self.sky.cells - 1)
    }

    fn index(&self, cell: IVec2) -> usize {
        (cell.y * self.sky.cells.x + cell.x) as usize
    }
}

/// Fills the grid by a counting sort. It needs three passes, so it is a plain function.
pub fn locate(mut boids: Query<(Entity, &Position, &Velocity)>, grid: ResMut<Grid>) {
    let grid: &mut Grid = grid.into_inner();
    grid.starts.fill(0);
    for (_, position, _) in boids.reborrow().iter() {
        let index: usize = grid.index(grid.cell(position.0));
        grid.starts[index] += 1;
    }

    // Each cell gets its end, which becomes its start as it is filled from the back.
    let mut total: usize = 0;
    for start in &mut grid.starts {
        total += *start;
        *start = total;
    }

    let blank: Sighting =
        Sighting { entity: Entity::DANGLING, position: Vec2::ZERO, velocity: Vec2::ZERO };
    grid.boids.resize(total, blank);
    for (entity, position, velocity) in boids.iter() {
        let index: usize = grid.index(grid.cell(position.0));
        grid.starts[index] -= 1;
        grid.boids[grid.starts[index]] =
            Sighting { entity, position: position.0, velocity: velocity.0 };
    }
}
