//! The scalar fields of a component that has lanes, without its type.

use harrow_kernels::__private::FieldInfo;

use super::{Part, Store};
use crate::base::Error;
use crate::chunk::RawChunk;
use crate::component::ComponentInfo;
use crate::id::{ComponentId, Entity};
use crate::table::{ColumnId, Table};

impl ComponentInfo {
    /// The path to each scalar field, such as `.position.x`, if it has lanes and is split or at most 1 KiB. A
    /// component that is one number has one field, whose path is empty.
    pub fn fields(&self) -> impl ExactSizeIterator<Item = &str> {
        self.fields.get().map_or(&[][..], |all| all).iter().map(|field| &*field.path)
    }

    /// With the strip that holds it and its offset in that, of all the strips of a column.
    fn field(&self, path: &str) -> Result<(&FieldInfo, usize, usize), Error> {
        let mut all = self.fields.get().into_iter().flatten().enumerate();
        match all.find(|(_, field)| field.path == path) {
            Some((index, field)) if self.is_split() => Ok((field, index, 0)),
            Some((_, field)) => Ok((field, 0, field.offset)),
            None => Err(Error::NoSuchField { component: self.label(), field: path.to_owned() }),
        }
    }
}

/// Where one field is in the first of some rows, and the bytes from one row's to the next.
fn place(rows: RawChunk<'_>, column: ColumnId, strip: usize, offset: usize) -> (*mut u8, usize) {
    let (start, bytes) = rows.stretches(column).nth(strip).expect("the column has that strip");
    (start.wrapping_add(offset), bytes / rows.len)
}

impl Table {
    /// One [field](ComponentInfo::fields) of a column on a scale, in every `step`th row from the first. An enum gives
    /// its discriminant, an id its index, and `None` a NaN.
    ///
    /// # Errors
    /// If the component has no such field.
    ///
    /// # Panics
    /// If the column is another table's, or `step` is 0.
    pub fn numbers(
        &self,
        column: ColumnId,
        field: &str,
        step: usize,
    ) -> Result<impl Iterator<Item = f64>, Error> {
        assert!(step > 0 && self.columns.iter().any(|own| own.id == column));
        let (field, strip, offset) = self.info(column).field(field)?;
        Ok(self.slabs().flat_map(move |slab| {
            let (start, stride) = place(slab, column, strip, offset);
            let rows = (slab.start.next_multiple_of(step) - slab.start..slab.len).step_by(step);
            // SAFETY: the row is live, and nothing writes it while its table is borrowed from the world.
            rows.map(move |row| unsafe { field.number(start.add(row * stride)) })
        }))
    }
}

impl Store {
    pub(crate) fn get_field(
        &self,
        entity: Entity,
        id: ComponentId,
        path: &str,
    ) -> Result<String, Error> {
        let (row, column) = self.require(entity, id)?;
        let (field, strip, offset) = row.table.info(column).field(path)?;
        // SAFETY: the row is live, and the store is borrowed.
        Ok(unsafe { field.show(place(row, column, strip, offset).0) })
    }

    pub(crate) fn set_field(
        &mut self,
        entity: Entity,
        id: ComponentId,
        path: &str,
        text: &str,
    ) -> Result<(), Error> {
        let (row, column) = self.require(entity, id)?;
        let info = row.table.info(column);
        let (field, strip, offset) = info.field(path)?;
        let written = match info.is_shared() {
            true => {
                Err("left as it is, since a shared component changes only by `insert`".to_owned())
            }
            // SAFETY: the row is live and its own, the store is borrowed mutably, and a type with lanes stays valid
            // whatever valid value one field has.
            false => unsafe { field.parse(text.trim(), place(row, column, strip, offset).0) },
        };
        written.map_err(|wanted| Error::BadField { field: info.short_name() + path, wanted })?;
        let (table, start) = (row.table.id, row.start);
        self.history.written(
            (&self.tables[table], &[Part { column, occupied: true }]),
            start,
            &[entity],
            false,
        );
        Ok(())
    }
}
