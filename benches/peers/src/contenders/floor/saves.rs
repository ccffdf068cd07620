//! The rows that write the arrays as bytes, and read them back, with no header and no checks.

use std::hint::black_box;

use bytemuck::{Pod, cast_slice};

use super::structure::Columns;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Key, Life, Position, Velocity};
use crate::scenes::Drops;

const ROW_BYTES: usize = size_of::<u64>() + size_of::<(Position, Velocity, Life)>();

/// An id for each row, and its components.
type Arrays = (Vec<u64>, Columns);

fn filled(drops: &Drops) -> Arrays {
    let mut columns: Columns = Columns::default();
    columns.extend(drops);
    (drops.keys.iter().map(|key: &Key| key.0.to_bits()).collect(), columns)
}

fn encode((ids, columns): &Arrays, bytes: &mut Vec<u8>) {
    bytes.clear();
    bytes.reserve_exact(ids.len() * ROW_BYTES);
    bytes.extend_from_slice(cast_slice(ids));
    bytes.extend_from_slice(cast_slice(&columns.positions));
    bytes.extend_from_slice(cast_slice(&columns.velocities));
    bytes.extend_from_slice(cast_slice(&columns.lives));
}

/// The cast leans on the allocator to align a buffer of bytes for a `u64`, and panics if it didn't.
fn take<T: Pod>(bytes: &mut &[u8], rows: usize) -> Vec<T> {
    cast_slice(bytes.split_off(..rows * size_of::<T>()).expect("the bytes are whole")).to_vec()
}

fn decode(mut bytes: &[u8]) -> Arrays {
    let rows: usize = bytes.len() / ROW_BYTES;
    let rest: &mut &[u8] = &mut bytes;
    let ids: Vec<u64> = take(rest, rows);
    (
        ids,
        Columns {
            positions: take(rest, rows),
            velocities: take(rest, rows),
            lives: take(rest, rows),
        },
    )
}

pub fn save<const REUSED: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let arrays: Arrays = filled(drops);
    let mut bytes: Vec<u8> = Vec::new();
    encode(&arrays, black_box(&mut bytes));
    if !REUSED {
        bytes = Vec::new();
    }
    clock.once(|| encode(&arrays, &mut bytes));
    decode(&bytes).1.sum()
}

pub fn load(drops: &Drops, clock: &mut Clock) -> Checksum {
    let mut bytes: Vec<u8> = Vec::new();
    encode(&filled(drops), &mut bytes);
    let mut loaded: Arrays = Arrays::default();
    clock.once(|| loaded = decode(&bytes));
    loaded.1.sum()
}
