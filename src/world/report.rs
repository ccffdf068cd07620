//! What a world holds and how well it fills its memory.

use std::any::TypeId;
use std::fmt;

use harrow_kernels::Level;

use crate::base::short_name;
use crate::component::ComponentInfo;
use crate::graph::Graph;
use crate::table::Table;
use crate::{Name, PageKind, World};

/// A world's tables and memory. Print it to read it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The level that kernels run at.
    pub level: Level,
    /// The number of live entities.
    pub entities: usize,
    /// The tables that hold entities, in the order of iteration.
    pub tables: Vec<TableReport>,
    /// The number of tables that hold none. [`World::shrink`] frees them.
    pub empty_tables: usize,
    /// The bytes of all slabs, those of empty tables too.
    pub slab_bytes: usize,
    /// The bytes that map ids to rows.
    pub slot_bytes: usize,
    /// The edges of all relations.
    pub edges: usize,
    /// The bytes that hold those.
    pub edge_bytes: usize,
    /// The bytes that are held for slabs, used or not, on each kind of page.
    pub pages: Vec<PageReport>,
}

/// One kind of page in a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageReport {
    /// Which.
    pub kind: PageKind,
    /// The bytes that are held on it.
    pub bytes: usize,
}

/// One table of a [`Report`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableReport {
    /// The full names of its components.
    pub components: Vec<String>,
    /// The [`Name`]s of its first three entities, if they have that component.
    pub names: Vec<Name>,
    /// The number of entities.
    pub rows: usize,
    /// The rows that its slabs have room for.
    pub capacity: usize,
    /// The number of chunks that hold entities.
    pub chunks: usize,
    /// The bytes of its slabs.
    pub bytes: usize,
}

impl World {
    /// Describes the tables, their occupancy, the memory and the level.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// world.spawn_n(12, |_| 0.0_f32)?;
    /// let report = world.report();
    /// assert_eq!((report.tables[0].rows, report.tables[0].capacity), (12, 16));
    /// println!("{report}");
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    pub fn report(&self) -> Report {
        let describe = |table: &Table| -> TableReport {
            TableReport {
                components: table
                    .components()
                    .map(ComponentInfo::name)
                    .map(str::to_owned)
                    .collect(),
                names: table
                    .entities()
                    .take(3)
                    .flat_map(|it| self.get::<Name>(it))
                    .cloned()
                    .collect(),
                rows: table.len(),
                capacity: table.capacity(),
                chunks: table.chunk_count(),
                bytes: table.slabs.iter().map(|slab| slab.memory.size).sum(),
            }
        };
        let graphs = || self.store.graphs.iter().map(|(_, graph): (TypeId, &Graph)| graph);
        Report {
            level: self.cpu().level(),
            entities: self.len(),
            tables: self.tables().map(describe).collect(),
            empty_tables: self.store.tables.empty().count(),
            slab_bytes: self.store.space.arena.used(),
            slot_bytes: self.store.entities.bytes(),
            edges: graphs().map(Graph::len).sum(),
            edge_bytes: graphs().map(Graph::bytes).sum(),
            pages: self
                .store
                .space
                .arena
                .held()
                .into_iter()
                .map(|(kind, bytes): (PageKind, usize)| PageReport { kind, bytes })
                .collect(),
        }
    }
}

fn size(bytes: usize) -> String {
    match bytes.max(1).ilog2() / 10 {
        0 => format!("{bytes} B"),
        1 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        2 => format!("{:.1} MiB", bytes as f64 / 1024.0_f64.powi(2)),
        _ => format!("{:.1} GiB", bytes as f64 / 1024.0_f64.powi(3)),
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "level     {}", self.level)?;
        writeln!(f, "entities  {}, with {} of slots", self.entities, size(self.slot_bytes))?;
        if self.edge_bytes > 0 {
            writeln!(f, "edges     {}, in {}", self.edges, size(self.edge_bytes))?;
        }
        writeln!(f, "tables    {}, and {} empty", self.tables.len(), self.empty_tables)?;
        write!(f, "slabs     {}", size(self.slab_bytes))?;
        for (index, PageReport { kind, bytes }) in self.pages.iter().enumerate() {
            write!(f, "{} {} of {kind}", if index == 0 { ", in" } else { " and" }, size(*bytes))?;
        }
        if !self.tables.is_empty() {
            write!(
                f,
                "\n\n{:>10} {:>10} {:>5} {:>7} {:>10}  components",
                "rows", "capacity", "full", "chunks", "bytes"
            )?;
        }
        for TableReport { components, names: called, rows, capacity, chunks, bytes } in &self.tables
        {
            let full: f64 = 100.0 * *rows as f64 / *capacity as f64;
            let names: Vec<String> =
                components.iter().map(|name: &String| short_name(name)).collect();
            let names: String =
                if names.is_empty() { "(none)".to_owned() } else { names.join(", ") };
            write!(
                f,
                "\n{rows:>10} {capacity:>10} {full:>4.0}% {chunks:>7} {:>10}  {names}",
                size(*bytes)
            )?;
            for (index, name) in called.iter().enumerate() {
                write!(f, "{} {:?}", if index == 0 { ":" } else { "," }, name.as_str())?;
            }
            if (1..*rows).contains(&called.len()) {
                write!(f, ", …")?;
            }
        }
        Ok(())
    }
}
