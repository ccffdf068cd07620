//! The binary format, as `docs/formats.md` specifies it.

use std::hash::Hasher;

use twox_hash::XxHash3_64;

use super::SaveError;
use super::codec::Purpose;
use super::document::{Column, Data, Document, Edges, FORMAT, Pair};
use super::error::Problem;
use super::outline::{Outline, Saved, unusual_sources};
use super::plain::Shape;
use super::schema::{Entry, MOST_NAME};
use super::value::Node;
use super::wire::{Input, Put, entities, put_ids};
use crate::storage::{Chunk, Table};
use crate::transfer::{Graph, Side, buffer};
use crate::{Entity, StableId};

/// No text starts with this byte, and a transfer that changes line ends breaks the rest.
pub(super) const MAGIC: &[u8; 8] = b"\x89HRRW\r\n\x1a";
const PLAIN: u8 = 0;
const TREES: u8 = 1;

impl Outline<'_> {
    fn put_type(&self, entry: &Entry, out: &mut Vec<u8>) {
        out.count(self.types.partition_point(|other: &&Entry| other.name < entry.name));
    }

    /// Writes the file in place of what `bytes` has, and returns its checksum. If only the checksum is
    /// wanted, it holds only a little at a time.
    pub(super) fn write(&self, bytes: &mut Vec<u8>) -> Result<u64, SaveError> {
        let keep = self.purpose == Purpose::Binary;
        let rows = |(table, columns): &(&Table, Vec<Saved<'_>>)| {
            let size = |column: &Saved<'_>| column.shape(self.world, table).map_or(0, |it| it.size);
            256 + table.len() * (8 + columns.iter().map(size).sum::<usize>())
        };
        let unused: Vec<Entity> = self.world.unused_ids();
        bytes.clear();
        if keep {
            let room = 4096 + 8 * unused.len() + self.tables.iter().map(rows).sum::<usize>();
            if bytes.capacity() < room {
                // One that is used again grows by an eighth, so that a growing world seldom needs another.
                *bytes = buffer(self.world, room + bytes.capacity() / 8);
            }
        }
        let mut sink: Sink<'_> = Sink { bytes, hasher: XxHash3_64::new(), hashed: 0, keep };
        let out: &mut Vec<u8> = sink.bytes;
        out.extend(MAGIC);
        // A checksum covers nothing that a later version has added.
        out.extend(if self.purpose == Purpose::NoFile { 1 } else { FORMAT }.to_le_bytes());
        out.word(self.world.seed());
        self.clock.into_iter().for_each(|count: u64| out.word(count));
        out.count(self.types.len());
        for entry in &self.types {
            out.counted(entry.name.as_bytes());
            out.number(entry.version.into());
        }
        out.count(unused.len());
        put_ids(out, &unused);
        out.count(self.tables.len());
        for (table, columns) in &self.tables {
            sink.bytes.count(table.len());
            for chunk in table.chunks() {
                put_ids(sink.bytes, chunk.entities());
                sink.hash_if_long();
            }
            sink.bytes.count(columns.len());
            columns
                .iter()
                .try_for_each(|column: &Saved<'_>| self.put_column(table, column, &mut sink))?;
        }
        let out: &mut Vec<u8> = sink.bytes;
        out.count(self.relations.len());
        for (entry, graph) in &self.relations {
            self.put_type(entry, out);
            put_edges(*graph, out);
        }
        let stable_ids: Vec<(Entity, StableId)> = self.world.stable_ids();
        out.count(stable_ids.len());
        for (entity, id) in stable_ids {
            put_ids(out, &[entity]);
            out.extend(id.to_bits().to_le_bytes());
        }
        out.count(self.resources.len());
        for (entry, value) in &self.resources {
            self.put_type(entry, out);
            value.put(out);
        }
        sink.hash();
        let checksum: u64 = sink.hasher.finish();
        sink.bytes.word(checksum);
        Ok(checksum)
    }

    fn put_column(
        &self,
        table: &Table,
        column: &Saved<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), SaveError> {
        self.put_type(column.entry, sink.bytes);
        let disabled: Vec<usize> = column.disabled(table);
        sink.bytes.count(disabled.len());
        disabled.into_iter().for_each(|row: usize| sink.bytes.count(row));
        if let Some(shape) = column.shape(self.world, table) {
            sink.hash();
            let (start, hasher): (usize, XxHash3_64) = (sink.bytes.len(), sink.hasher.clone());
            sink.bytes.push(PLAIN);
            shape.tree.put(sink.bytes);
            let is_plain: bool = table.chunks().all(|chunk: Chunk<'_>| {
                sink.hash_if_long();
                column.codec.pack(self.world, chunk, column.id, self.purpose, sink.bytes).is_ok()
            });
            if is_plain {
                return Ok(());
            }
            sink.bytes.truncate(start);
            (sink.hasher, sink.hashed) = (hasher, start);
        }
        let mut trees: Vec<u8> = Vec::new();
        for chunk in table.chunks() {
            let outcome =
                column.codec.put_trees(self.world, chunk, column.id, self.purpose, &mut trees);
            outcome.map_err(|problem| problem.inside(&column.entry.name).unwritable())?;
        }
        sink.bytes.push(TREES);
        sink.bytes.counted(&trees);
        Ok(())
    }
}

/// Bytes that are hashed as they come, while they are still in the cache.
struct Sink<'a> {
    bytes: &'a mut Vec<u8>,
    hasher: XxHash3_64,
    hashed: usize,
    keep: bool,
}

impl Sink<'_> {
    fn hash(&mut self) {
        self.hasher.write(&self.bytes[self.hashed..]);
        if !self.keep {
            self.bytes.clear();
        }
        self.hashed = self.bytes.len();
    }

    fn hash_if_long(&mut self) {
        if self.bytes.len() - self.hashed >= 16 << 10 {
            self.hash();
        }
    }
}

fn put_edges(graph: Graph<'_>, out: &mut Vec<u8>) {
    let (mut targets, mut sources): (Vec<Entity>, Vec<Entity>) = (Vec::new(), Vec::new());
    for source in graph.owners(Side::Targets) {
        targets.extend(
            graph.neighbours(source, Side::Targets).flat_map(|target: Entity| [source, target]),
        );
    }
    for target in graph.owners(Side::Sources) {
        sources.extend(
            unusual_sources(graph, target)
                .into_iter()
                .flatten()
                .flat_map(|source: Entity| [target, source]),
        );
    }
    for pairs in [targets, sources] {
        out.count(pairs.len() / 2);
        put_ids(out, &pairs);
    }
}

pub(super) fn unknown_format(version: impl std::fmt::Display) -> Problem {
    Problem::new(format_args!(
        "the file has format version {version}, but this Harrow reads only up to {FORMAT}; use a newer program"
    ))
}

/// Gives a problem the name of a part of the file.
fn part<T>(name: impl std::fmt::Display, outcome: Result<T, Problem>) -> Result<T, Problem> {
    outcome.map_err(|problem: Problem| problem.inside(name))
}

/// The bytes start with `MAGIC`.
pub(super) fn read(bytes: &[u8]) -> Result<Document<'_>, Problem> {
    let damaged =
        || Problem::new("the file is damaged or cut short: its checksum is wrong; use a backup");
    let (body, checksum): (&[u8], &[u8; 8]) = bytes.split_last_chunk().ok_or_else(damaged)?;
    if XxHash3_64::oneshot(body) != u64::from_le_bytes(*checksum) {
        return Err(damaged());
    }
    let mut input: Input<'_> = Input(body);
    input.bytes(MAGIC.len())?;
    match u32::from_le_bytes(input.array()?) {
        1..=FORMAT => {}
        version => return Err(unknown_format(version)),
    }
    let mut document: Document<'_> = Document {
        seed: Some(input.word()?),
        clock: [input.word()?, input.word()?, input.word()?],
        ..Document::default()
    };
    let types: Vec<(&str, u32)> = part("types", input.list("types", read_type))?;
    for (name, version) in &types {
        if document.versions.insert(name.to_string(), *version).is_some() {
            return part("types", part(name, Err(Problem::new("it is in the file twice"))));
        }
    }
    let name = |input: &mut Input<'_>| -> Result<String, Problem> {
        Ok(types[input.index(types.len(), "type")?].0.to_owned())
    };
    document.unused = entities(part("free", input.ids())?).collect();
    for table in 0..part("tables", input.count(2, "tables"))? {
        let ids = part(format_args!("tables[{table}]"), input.ids())?;
        let columns: Result<Vec<Column<'_>>, Problem> =
            input.list("columns", |input: &mut Input<'_>| {
                let name: String = name(input)?;
                let (disabled, data): (Vec<usize>, Data<'_>) =
                    part(&name, read_column(input, ids.len()))?;
                Ok(Column { name, line: 0, disabled, data })
            });
        document.columns.push(part(format_args!("tables[{table}]"), columns)?);
        document.groups.push(ids.into());
    }
    for _ in 0..part("relations", input.count(3, "relations"))? {
        let name: String = part("relations", name(&mut input))?;
        let pair =
            |input: &mut Input<'_>| -> Result<Pair, Problem> { Ok((input.id()?, input.id()?, 0)) };
        let edges: Edges = Edges {
            targets: part(&name, input.list("edges", pair))?,
            sources: part(&name, input.list("edges", pair))?,
        };
        if document.relations.insert(name.clone(), edges).is_some() {
            return part(name, Err(Problem::new("it is in the file twice")));
        }
    }
    let stable_id = |input: &mut Input<'_>| {
        Ok((input.id()?, StableId::from_bits(u128::from_le_bytes(input.array()?))))
    };
    document.stable_ids = part("stable_id", input.list("stable ids", stable_id))?;
    document.resources = part(
        "resources",
        input.list("resources", |input: &mut Input<'_>| Ok((name(input)?, Node::take(input)?))),
    )?;
    input.end().map(|()| document)
}

fn read_type<'a>(input: &mut Input<'a>) -> Result<(&'a str, u32), Problem> {
    let name: &str = input.text()?;
    if name.len() > MOST_NAME {
        return Err(Problem::new(format_args!(
            "a name has {} bytes, but may have {MOST_NAME}",
            name.len()
        )));
    }
    Ok((
        name,
        u32::try_from(input.number()?)
            .map_err(|_: _| Problem::new("its version has over 32 bits").inside(name))?,
    ))
}

fn read_column<'a>(input: &mut Input<'a>, rows: usize) -> Result<(Vec<usize>, Data<'a>), Problem> {
    let disabled: Vec<usize> =
        input.list("disabled rows", |input: &mut Input<'_>| input.index(rows, "row"))?;
    let data: Data<'a> = match input.byte()? {
        PLAIN => {
            let shape: Shape = Shape::new(Node::take(input)?)?;
            let bytes: &[u8] = input.bytes(rows.saturating_mul(shape.size))?;
            Data::Plain(shape, bytes)
        }
        TREES => Data::Trees(input.counted()?),
        other => return Err(Problem::new(format_args!("it has the unknown encoding {other}"))),
    };
    Ok((disabled, data))
}
