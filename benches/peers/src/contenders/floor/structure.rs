//! The rows that add and remove entities and components, at once or from a list.

use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Heat, Life, Position, Velocity};
use crate::scenes::{Drops, Scene};

/// Three components, for the structural rows and for saves.
#[derive(Default)]
pub struct Columns {
    pub positions: Vec<Position>,
    pub velocities: Vec<Velocity>,
    pub lives: Vec<Life>,
}

impl Columns {
    pub fn extend(&mut self, drops: &Drops) {
        self.positions.extend_from_slice(&drops.positions);
        self.velocities.extend_from_slice(&drops.velocities);
        self.lives.extend_from_slice(&drops.lives);
    }

    pub fn sum(&self) -> Checksum {
        let mut checksum: Checksum = Checksum::default();
        for (row, position) in self.positions.iter().enumerate() {
            checksum.add_drop(position.0, self.velocities[row].0, self.lives[row].0);
        }
        checksum
    }

    fn sum_heat(&self, heats: &[Option<Heat>]) -> Checksum {
        let mut checksum: Checksum = Checksum::default();
        for (position, heat) in self.positions.iter().zip(heats) {
            if let Some(heat) = heat {
                checksum.add_value(position.0, heat.0);
            }
        }
        checksum
    }
}

pub fn spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut columns: Columns = Columns::default();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            columns.positions.push(position);
            columns.velocities.push(velocity);
            columns.lives.push(life);
        });
    });
    columns.sum()
}

pub fn spawn_batch(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut columns: Columns = Columns::default();
    clock.once(|| (columns.positions, columns.velocities, columns.lives) = drops.rows().collect());
    columns.sum()
}

pub fn spawn_columns(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut columns: Columns = Columns::default();
    clock.once(|| columns.extend(drops));
    columns.sum()
}

/// The arrays stay dense, so it takes a map from ids to rows, and one back.
pub fn despawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut columns: Columns = Columns::default();
    columns.extend(drops);
    let mut row_of: Vec<u32> = (0..drops.entities() as u32).collect();
    let mut id_at: Vec<u32> = row_of.clone();
    let before: Checksum = columns.sum();
    clock.once(|| {
        for id in 0..row_of.len() {
            let row: usize = row_of[id] as usize;
            columns.positions.swap_remove(row);
            columns.velocities.swap_remove(row);
            columns.lives.swap_remove(row);
            id_at.swap_remove(row);
            if let Some(&moved) = id_at.get(row) {
                row_of[moved as usize] = row as u32;
            }
        }
    });
    before.then(columns.sum())
}

pub fn insert_remove(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut columns: Columns = Columns::default();
    columns.extend(drops);
    let ids: Vec<u32> = (0..drops.entities() as u32).collect();
    let mut heats: Vec<Option<Heat>> = vec![None; ids.len()];
    clock.once(|| {
        for (&id, life) in ids.iter().zip(&drops.lives) {
            heats[id as usize] = Some(Heat(life.0));
        }
    });
    let inserted: Checksum = columns.sum_heat(&heats);
    clock.once(|| {
        for &id in &ids {
            heats[id as usize] = None;
        }
    });
    inserted.then(columns.sum_heat(&heats)).then(columns.sum())
}

pub fn command_spawn(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut columns: Columns = Columns::default();
    let mut list: Vec<(Position, Velocity, Life)> = Vec::new();
    clock.once(|| {
        drops.for_each(|&position: &Position, &velocity: &Velocity, &life: &Life| {
            list.push((position, velocity, life));
        });
        for (position, velocity, life) in &list {
            columns.positions.push(*position);
            columns.velocities.push(*velocity);
            columns.lives.push(*life);
        }
        list.clear();
    });
    columns.sum()
}

pub fn command_insert(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut columns: Columns = Columns::default();
    columns.extend(drops);
    let ids: Vec<u32> = (0..drops.entities() as u32).collect();
    let mut heats: Vec<Option<Heat>> = vec![None; ids.len()];
    let mut list: Vec<(u32, Heat)> = Vec::new();
    clock.once(|| {
        for (&id, life) in ids.iter().zip(&drops.lives) {
            list.push((id, Heat(life.0)));
        }
        for (id, heat) in list.drain(..) {
            heats[id as usize] = Some(heat);
        }
    });
    columns.sum_heat(&heats).then(columns.sum())
}
