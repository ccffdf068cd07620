//! Tables and their slabs, and the directory that leads from an address to a row.

mod column;
mod derived;
mod directory;
mod geometry;
mod growth;
mod row_copy;
mod rows;
mod tables;
mod versions;

pub use column::*;
pub(crate) use derived::*;
pub(crate) use directory::*;
pub(crate) use geometry::*;
pub(crate) use growth::*;
pub(crate) use row_copy::*;
pub use rows::*;
pub(crate) use tables::*;
pub(crate) use versions::*;
