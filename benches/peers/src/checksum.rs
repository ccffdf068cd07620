//! Sums up a world by the bits of its entities, whatever order they come in.

use std::fmt;

use glam::Vec3;
use xxhash_rust::xxh3::xxh3_64;

/// The wrapping sum of one hash for each row, and the number of rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Checksum {
    sum: u64,
    rows: u64,
}

impl Checksum {
    /// Of a result that is one number.
    pub fn of(total: u64) -> Checksum {
        Checksum { sum: total, rows: 1 }
    }

    pub fn add_body(&mut self, position: Vec3, velocity: Vec3) {
        self.add_drop(position, velocity, 0.0);
    }

    pub fn add_drop(&mut self, position: Vec3, velocity: Vec3, life: f32) {
        self.add(&[position.x, position.y, position.z, velocity.x, velocity.y, velocity.z, life]);
    }

    /// A value counts together with the position of its entity, so it can't pass on another one.
    pub fn add_value(&mut self, position: Vec3, value: impl Into<f32>) {
        self.add(&[position.x, position.y, position.z, value.into()]);
    }

    /// The two ends are known by their positions.
    pub fn add_edge(&mut self, child: Vec3, parent: Vec3) {
        self.add_body(child, parent);
    }

    pub fn add_affine(&mut self, columns: [f32; 12]) {
        self.add(&columns);
    }

    /// Of two stages of one run. Their order counts.
    pub fn then(self, later: Checksum) -> Checksum {
        Checksum { sum: self.sum.rotate_left(1) ^ later.sum, rows: self.rows + later.rows }
    }

    fn add(&mut self, row: &[f32]) {
        self.sum = self.sum.wrapping_add(xxh3_64(bytemuck::cast_slice(row)));
        self.rows += 1;
    }
}

impl fmt::Display for Checksum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x} over {} rows", self.sum, self.rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_values(values: &[(Vec3, f32)]) -> Checksum {
        let mut checksum: Checksum = Checksum::default();
        for &(position, value) in values {
            checksum.add_value(position, value);
        }
        checksum
    }

    #[test]
    fn order_does_not_count_but_every_bit_and_its_owner_do() {
        let expected: Checksum = of_values(&[(Vec3::X, 0.0), (Vec3::Y, 1.0)]);
        assert_eq!(of_values(&[(Vec3::Y, 1.0), (Vec3::X, 0.0)]), expected);
        assert_ne!(of_values(&[(Vec3::X, -0.0), (Vec3::Y, 1.0)]), expected);
        assert_ne!(of_values(&[(Vec3::X, 1.0), (Vec3::Y, 0.0)]), expected);
    }
}
