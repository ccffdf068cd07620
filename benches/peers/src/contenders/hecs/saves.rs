//! The rows that write a world as bytes, and read it back: `serialize::column` with `postcard`.
//!
//! The docs of `hecs` have each value go through serde. With `CAST`, a column is one string of bytes
//! instead, as plain data allows and as Harrow has it. Ids go through serde either way.

use bytemuck::Pod;
use hecs::serialize::column::{self, DeserializeContext, SerializeContext};
use hecs::{Archetype, BatchWriter, ColumnBatchBuilder, ColumnBatchType, Component, World};
use serde::de::{self, DeserializeOwned, SeqAccess};
use serde::ser::SerializeTuple;
use serde::{Deserialize, Serialize, Serializer};

use super::sum_drops;
use crate::checksum::Checksum;
use crate::clock::Clock;
use crate::components::{Life, Position, Velocity};
use crate::scenes::Drops;

#[derive(Serialize, Deserialize)]
enum Id {
    Position,
    Velocity,
    Life,
}

/// A plain `&[u8]` would be written one byte at a time.
struct Bytes<'a>(&'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

struct Writing<const CAST: bool>;

impl<const CAST: bool> Writing<CAST> {
    fn column<T: Component + Pod + Serialize, S: SerializeTuple>(
        archetype: &Archetype,
        out: &mut S,
    ) -> Result<(), S::Error> {
        if !CAST {
            return column::try_serialize::<T, S>(archetype, out);
        }
        match archetype.get::<&T>() {
            Some(values) => out.serialize_element(&Bytes(bytemuck::cast_slice(&values))),
            None => Ok(()),
        }
    }
}

impl<const CAST: bool> SerializeContext for Writing<CAST> {
    /// The scene has no component that is left out.
    fn component_count(&self, archetype: &Archetype) -> usize {
        archetype.component_types().len()
    }

    fn serialize_component_ids<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        column::try_serialize_id::<Position, Id, S>(archetype, &Id::Position, &mut out)?;
        column::try_serialize_id::<Velocity, Id, S>(archetype, &Id::Velocity, &mut out)?;
        column::try_serialize_id::<Life, Id, S>(archetype, &Id::Life, &mut out)?;
        out.end()
    }

    fn serialize_components<S: SerializeTuple>(
        &mut self,
        archetype: &Archetype,
        mut out: S,
    ) -> Result<S::Ok, S::Error> {
        Self::column::<Position, S>(archetype, &mut out)?;
        Self::column::<Velocity, S>(archetype, &mut out)?;
        Self::column::<Life, S>(archetype, &mut out)?;
        out.end()
    }
}

/// It holds the components of the archetype that is being read.
struct Reading<const CAST: bool>(Vec<Id>);

impl<const CAST: bool> Reading<CAST> {
    fn column<'de, T: Component + Pod + DeserializeOwned, A: SeqAccess<'de>>(
        rows: u32,
        columns: &mut A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        if !CAST {
            return column::deserialize_column::<T, A>(rows, columns, batch);
        }
        let bytes: &[u8] =
            columns.next_element()?.ok_or_else(|| de::Error::custom("a column is missing"))?;
        let mut writer: BatchWriter<'_, T> = batch.writer().expect("the batch has the column");
        for value in bytes.chunks_exact(size_of::<T>()) {
            if writer.push(bytemuck::pod_read_unaligned(value)).is_err() {
                return Err(de::Error::custom("a column is too long"));
            }
        }
        Ok(())
    }
}

impl<const CAST: bool> DeserializeContext for Reading<CAST> {
    fn deserialize_component_ids<'de, A: SeqAccess<'de>>(
        &mut self,
        mut ids: A,
    ) -> Result<ColumnBatchType, A::Error> {
        self.0.clear();
        let mut types: ColumnBatchType = ColumnBatchType::new();
        while let Some(id) = ids.next_element()? {
            match id {
                Id::Position => types.add::<Position>(),
                Id::Velocity => types.add::<Velocity>(),
                Id::Life => types.add::<Life>(),
            };
            self.0.push(id);
        }
        Ok(types)
    }

    fn deserialize_components<'de, A: SeqAccess<'de>>(
        &mut self,
        rows: u32,
        mut columns: A,
        batch: &mut ColumnBatchBuilder,
    ) -> Result<(), A::Error> {
        self.0.iter().try_for_each(|id: &Id| match id {
            Id::Position => Self::column::<Position, A>(rows, &mut columns, batch),
            Id::Velocity => Self::column::<Velocity, A>(rows, &mut columns, batch),
            Id::Life => Self::column::<Life, A>(rows, &mut columns, batch),
        })
    }
}

struct Saved<const CAST: bool>(World);

impl<const CAST: bool> Serialize for Saved<CAST> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        column::serialize(&self.0, &mut Writing::<CAST>, serializer)
    }
}

impl<const CAST: bool> Saved<CAST> {
    fn of(drops: &Drops) -> Self {
        let mut world: World = World::new();
        world.spawn_batch(drops.rows());
        Saved(world)
    }

    fn to_vec(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("plain data can be written")
    }

    fn fill(&self, bytes: &mut [u8]) {
        postcard::to_slice(self, bytes).expect("it fitted before");
    }
}

fn decode<const CAST: bool>(bytes: &[u8]) -> World {
    let mut reading: Reading<CAST> = Reading(Vec::new());
    column::deserialize(&mut reading, &mut postcard::Deserializer::from_bytes(bytes))
        .expect("the bytes are whole")
}

/// Times a save into a new buffer. `encode` is told how long the last one was.
fn save_anew<const CAST: bool>(
    drops: &Drops,
    clock: &mut Clock,
    encode: impl Fn(&Saved<CAST>, usize) -> Vec<u8>,
) -> Checksum {
    let world: Saved<CAST> = Saved::of(drops);
    let size: usize = world.to_vec().len();
    let mut bytes: Vec<u8> = Vec::new();
    clock.once(|| bytes = encode(&world, size));
    sum_drops(&mut decode::<CAST>(&bytes))
}

pub fn save_growing<const CAST: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    save_anew(drops, clock, |world: &Saved<CAST>, _: usize| world.to_vec())
}

pub fn save_presized<const CAST: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    save_anew(drops, clock, |world: &Saved<CAST>, size: usize| {
        postcard::to_extend(world, Vec::with_capacity(size)).expect("plain data can be written")
    })
}

pub fn save_to_new_slice<const CAST: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    save_anew(drops, clock, |world: &Saved<CAST>, size: usize| {
        let mut bytes: Vec<u8> = vec![0; size];
        world.fill(&mut bytes);
        bytes
    })
}

pub fn save_to_reused_slice<const CAST: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let world: Saved<CAST> = Saved::of(drops);
    let mut bytes: Vec<u8> = world.to_vec();
    // Or the first save would pass the check for the second.
    bytes.fill(0);
    clock.once(|| world.fill(&mut bytes));
    sum_drops(&mut decode::<CAST>(&bytes))
}

pub fn load<const CAST: bool>(drops: &Drops, clock: &mut Clock) -> Checksum {
    let bytes: Vec<u8> = Saved::<CAST>::of(drops).to_vec();
    let mut loaded: Option<World> = None;
    clock.once(|| loaded = Some(decode::<CAST>(&bytes)));
    sum_drops(&mut loaded.expect("the clock ran it"))
}
