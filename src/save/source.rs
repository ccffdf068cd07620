//! How the values of one type in one file are read: as they are, or through a migration.

use std::any::Any;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::Problem;
use super::value::{Node, Reading};

/// Reads an old version of a `T`. A schema holds it as `dyn Any`.
pub(super) type Migration<T> = Box<dyn Fn(&Node, &Reading) -> Result<T, Problem> + Send + Sync>;

#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub(crate) reading: &'a Reading,
    pub(crate) migration: Option<&'a Arc<dyn Any + Send + Sync>>,
}

impl Source<'_> {
    pub(super) fn read<T: Serialize + DeserializeOwned + 'static>(
        self,
        node: &Node,
    ) -> Result<T, Problem> {
        match self.migration {
            Some(migration) => migration
                .downcast_ref::<Migration<T>>()
                .expect("it is of this type")(node, self.reading),
            None => node.read(self.reading),
        }
    }
}
