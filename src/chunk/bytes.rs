//! A chunk's column as bytes.
//!
//! Only a component that is `Pod` has bytes, so all of them are initialised and any will do.

use std::marker::PhantomData;
use std::slice;

use super::{Bits, RawChunk};
use crate::base::{Error, debug};
use crate::component::ComponentInfo;
use crate::entity::Version;
use crate::table::ColumnId;

/// One column of a chunk of a [`RuntimeQuery`](crate::query::RuntimeQuery). Its slices start on 64
/// bytes, or on the component's alignment if that is larger, so `bytemuck` can cast them.
///
/// It marks every row as changed when a slice is taken to be written, and not before.
pub struct ByteColumn<'a> {
    rows: RawChunk<'a>,
    column: ColumnId,
    /// The time to mark, if it may be written.
    now: Option<Version>,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> ByteColumn<'a> {
    /// # Safety
    /// The rows are one chunk, and the column is a `Pod` column of it that is borrowed for `'a`:
    /// mutably, if there is a time to mark.
    pub(crate) unsafe fn new(rows: RawChunk<'a>, column: ColumnId, now: Option<Version>) -> Self {
        ByteColumn { rows, column, now, borrow: PhantomData }
    }

    /// Its component.
    pub fn info(&self) -> &'a ComponentInfo {
        self.rows.table.info(self.column)
    }

    /// The rows in which it is enabled.
    pub fn enabled(&self) -> Bits<'a> {
        self.rows.enabled(self.column)
    }

    /// The values, one after another.
    ///
    /// # Errors
    /// If the component is split.
    pub fn bytes(&self) -> Result<&[u8], Error> {
        self.check_whole()?;
        Ok(self.fields().next().unwrap_or_default())
    }

    /// The values, to be written.
    ///
    /// # Errors
    /// If the component is split, or was fetched only to be read.
    pub fn bytes_mut(&mut self) -> Result<&mut [u8], Error> {
        self.check_whole()?;
        Ok(self.fields_mut()?.next().unwrap_or_default())
    }

    /// One slice for each scalar field of a split component, in the order of declaration, or the one
    /// slice of a whole one.
    pub fn fields(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: the strips are initialised, and the result borrows the column.
        self.rows
            .stretches(self.column)
            .map(|(start, len): (*mut u8, usize)| unsafe { slice::from_raw_parts(start, len) })
    }

    /// The same slices, to be written.
    ///
    /// # Errors
    /// If the component was fetched only to be read.
    pub fn fields_mut(&mut self) -> Result<impl Iterator<Item = &mut [u8]>, Error> {
        let Some(now) = self.now else {
            return Err(Error::ReadOnlyColumn { component: self.info().label() });
        };
        // SAFETY: the column is this chunk's and may be written. Its strips are apart, and the
        // result borrows it mutably.
        unsafe {
            self.rows.table.mark_written(self.column, self.rows.start, self.rows.len, now);
            Ok(self
                .rows
                .stretches(self.column)
                .map(|(start, len): (*mut u8, usize)| slice::from_raw_parts_mut(start, len)))
        }
    }

    fn check_whole(&self) -> Result<(), Error> {
        match self.info().is_split() {
            true => Err(Error::SplitColumn { component: self.info().label() }),
            false => Ok(()),
        }
    }
}

debug!([] ByteColumn<'_>, |it| component: it.info().name(), rows: it.rows.len);
