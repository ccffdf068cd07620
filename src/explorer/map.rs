//! The dots of the map.

use super::ask::{self, Field, Refusal};
use crate::World;
use crate::storage::Table;

/// Of more entities, an even sample is drawn.
const MOST_DOTS: usize = 100_000;

/// Words of four bytes, in this machine's order: the number of entities, and then for each dot its x, y and colour as
/// floats, and its index and generation. A colour that is missing is a NaN.
pub(super) fn dots(world: &World, fields: [Option<Field>; 3]) -> Result<Vec<u8>, Refusal> {
    let mut wanted = Vec::new();
    for (place, Field(number, path)) in
        fields.iter().enumerate().filter_map(|(place, it)| Some((place, it.as_ref()?)))
    {
        wanted.push((place, ask::component(world, *number)?, path));
    }
    let is_placed =
        |table: &&Table| wanted[..2].iter().all(|it| table.column_by_id(it.1).is_some());
    let total: usize = world.tables().filter(is_placed).map(Table::len).sum();
    let step = total.div_ceil(MOST_DOTS).max(1);
    let mut dots: Vec<[u32; 5]> = Vec::with_capacity(total / step);
    for table in world.tables().filter(is_placed) {
        let first = dots.len();
        for slab in table.slabs() {
            let sample = slab
                .entities()
                .iter()
                .skip(slab.rows().start.next_multiple_of(step) - slab.rows().start)
                .step_by(step);
            dots.extend(sample.map(|id| [0, 0, f32::NAN.to_bits(), id.index(), id.generation()]));
        }
        for &(place, component, path) in &wanted {
            let Some(column) = table.column_by_id(component) else { continue };
            let mut own = dots[first..].iter_mut();
            table.numbers(column, path, step)?.for_each(|number| {
                own.next().expect("it has a dot")[place] = (number as f32).to_bits()
            });
        }
    }
    Ok([&(total as u32).to_ne_bytes(), bytemuck::cast_slice::<_, u8>(&dots)].concat())
}
