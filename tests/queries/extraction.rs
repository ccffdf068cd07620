//! Matches are packed in order, and never past the end of the buffer.

use harrow_ecs::Error;
use harrow_ecs::prelude::*;
use harrow_ecs::query::Extractor;

use crate::common::{Mixed, Tag, worlds};

#[kernel]
fn pick(key: &u32, mixed: &Mixed, #[extract] out: &mut Extractor<Mixed>) {
    out.push_where((*key % 3).ne(0), *mixed);
}

type Way = fn(&World, &mut [Mixed]) -> Result<usize, Error>;

const WAYS: [Way; 3] = [
    |world, buffer| {
        let query = world.query_ref::<(&u32, &Mixed)>();
        Ok(query.extract(buffer, |(key, mixed)| (key % 3 != 0).then_some(*mixed))?.len())
    },
    |world, buffer| {
        let mut out = Extractor::new(buffer);
        for mut chunk in world.query_ref::<&u32>().chunks() {
            let (mask, keys) = chunk.masked_columns();
            for rows in mask.ranges() {
                let picked = keys[rows].iter().filter(|key| *key % 3 != 0);
                out.extend_from_slice(&Vec::from_iter(picked.map(|key| Mixed::new(*key))));
            }
        }
        Ok(out.finish()?.len())
    },
    |world, buffer| {
        let mut out = Extractor::new(buffer);
        world.run_ref(pick(&mut out));
        Ok(out.finish()?.len())
    },
];

#[test]
fn each_way_packs_the_same_values_and_says_how_much_room_they_need() {
    let untouched = Mixed::new(99_999);
    for mut world in worlds() {
        let mut rng = fastrand::Rng::with_seed(1);
        let keys = (0..900).map(|_| rng.u32(..10_000));
        for entity in world
            .spawn_batch(keys.map(|key| (key, Mixed::new(key))))
            .unwrap_or_else(|refused| panic!("{refused}"))
        {
            match rng.u8(..8) {
                0 => world.set_enabled::<u32>(entity, false).unwrap(),
                1 => world.insert(entity, Tag).unwrap(),
                _ => {}
            }
        }
        let keys = world.query_ref::<&u32>().iter().filter(|key| *key % 3 != 0);
        let expected = Vec::from_iter(keys.map(|key| Mixed::new(*key)));
        let needed = expected.len();

        for capacity in [0, 1, 15, 16, 17, needed - 1, needed, needed + 1, needed + 40] {
            for (index, way) in WAYS.iter().enumerate() {
                let mut buffer = vec![untouched; needed + 60];
                let too_small = Error::BufferTooSmall { needed, capacity };
                let result = if capacity < needed { Err(too_small) } else { Ok(needed) };
                assert_eq!(way(&world, &mut buffer[..capacity]), result, "way {index}");
                let (filled, rest) = buffer.split_at(capacity.min(needed));
                assert_eq!(filled, &expected[..filled.len()], "way {index}");
                assert!(rest.iter().all(|value| *value == untouched), "way {index}");
            }
        }
    }
}

#[test]
fn a_kernel_fills_several_extractors_and_each_goes_on_where_it_was() {
    #[kernel]
    fn part(key: &u32, #[extract] low: &mut Extractor<u8>, #[extract] high: &mut Extractor<f64>) {
        low.push_where(key.lt(21), *key as u8);
        high.push_where(key.ge(21), key.to_f64());
    }
    for mut world in worlds() {
        world.spawn_batch(0..37_u32).unwrap();
        let (mut bytes, mut floats) = ([0; 50], [0.0; 50]);
        let (mut low, mut high) = (Extractor::new(&mut bytes), Extractor::new(&mut floats));
        world.run_ref(part(&mut low, &mut high));
        low.push(200);
        world.run_ref(part(&mut low, &mut high));
        assert_eq!(low.finish().unwrap(), Vec::from_iter((0..21).chain([200]).chain(0..21)));
        assert_eq!(high.finish().unwrap(), Vec::from_iter((21..37).map(f64::from)).repeat(2));
    }
}
