//! Chunk components: a value beside each chunk, which counts only until what it came from changes.

#![forbid(unsafe_code)]

use std::any::Any;

use super::{Table, TableId, Tables, Track};
use crate::base::Unwind;
use crate::entity::Version;

/// A table's values of one type.
pub(crate) struct Derived<C> {
    /// What they were worked out from.
    sources: Vec<Track>,
    /// For each chunk, with the time at which it was.
    values: Vec<Option<(Version, C)>>,
}

impl<C> Derived<C> {
    /// The value of a chunk of its table, if that is up to date.
    #[inline]
    pub(crate) fn get(&self, table: &Table, chunk: usize) -> Option<&C> {
        let (time, value): &(Version, C) = self.values.get(chunk)?.as_ref()?;
        let fresh = |source: &Track| -> bool { table.versions.get(*source, chunk) <= *time };
        self.sources.iter().all(fresh).then_some(value)
    }

    /// Whether [`get`](Self::get) has a value for every chunk of its table.
    pub(crate) fn is_complete(&self, table: &Table) -> bool {
        let Some(values) = self.values.get(..table.chunk_count()) else { return false };
        self.sources.iter().all(|source: &Track| {
            values.iter().enumerate().all(|(chunk, value): (usize, &Option<(Version, C)>)| {
                matches!(value, Some((time, _)) if table.versions.get(*source, chunk) <= *time)
            })
        })
    }

    pub(crate) fn comes_from(&self, sources: impl Iterator<Item = Track>) -> bool {
        sources.eq(self.sources.iter().copied())
    }
}

impl Table {
    #[inline]
    pub(crate) fn derived<C: 'static>(&self) -> Option<&Derived<C>> {
        self.derived.iter().find_map(|derived: &Box<dyn Any + Send + Sync>| derived.downcast_ref())
    }
}

impl Tables {
    /// Sets the values of some chunks, as of `time`. The table's others stay if they have the same
    /// sources.
    pub(crate) fn set_derived<C: Send + Sync + 'static>(
        &mut self,
        table: TableId,
        sources: Vec<Track>,
        time: Version,
        values: Vec<(usize, C)>,
    ) {
        let table: &mut Table = &mut self[table];
        let chunks: usize = table.chunk_count();
        if table.derived::<C>().is_none() {
            table.derived.push(Box::new(Derived::<C> { sources: Vec::new(), values: Vec::new() }));
        }
        let mut all = table.derived.iter_mut();
        let derived: &mut Derived<C> = all
            .find_map(|derived: &mut Box<dyn Any + Send + Sync>| derived.downcast_mut())
            .expect("it was just added");
        if derived.sources != sources {
            derived.values.clear();
            derived.sources = sources;
        }
        derived.values.resize_with(chunks, || None);
        for (chunk, value) in values {
            derived.values[chunk] = Some((time, value));
        }
    }

    pub(crate) fn remove_derived<C: 'static>(&mut self) {
        let mut unwind: Unwind = Unwind::default();
        for table in &mut self.all {
            let is_it = |derived: &mut Box<dyn Any + Send + Sync>| derived.is::<Derived<C>>();
            for derived in table.derived.extract_if(.., is_it) {
                unwind.discard(derived);
            }
        }
        unwind.resume();
    }
}
