//! Resources: one value of each type, which belongs to no entity.

use std::any::{Any, TypeId, type_name};

use crate::Error;
use crate::base::Map;
use crate::entity::Version;

/// A resource, with the time at which it last changed.
pub struct Stored<T> {
    pub(crate) value: T,
    pub(crate) changed: Version,
}

/// A place stays once it is made, so that values are dropped in the order in which their types came.
#[derive(Default)]
pub(crate) struct Resources {
    places: Vec<Option<Box<dyn Any + Send + Sync>>>,
    indices: Map<TypeId, usize>,
    /// The type of each place.
    types: Vec<(TypeId, &'static str)>,
    /// Those that `with_resource` has taken out.
    pub(crate) lent: Vec<(TypeId, &'static str)>,
}

impl Resources {
    /// The types that it has a value of, with their names.
    pub(crate) fn types(&self) -> impl Iterator<Item = (TypeId, &'static str)> {
        (0..self.places.len())
            .filter(|index: &usize| self.places[*index].is_some())
            .map(|index: usize| self.types[index])
    }

    pub(crate) fn get<T: 'static>(&self) -> Result<&Stored<T>, Error> {
        let find = |index: &usize| self.places[*index].as_ref()?.downcast_ref();
        self.indices.get(&TypeId::of::<T>()).and_then(find).ok_or_else(missing::<T>)
    }

    pub(crate) fn get_mut<T: 'static>(&mut self) -> Result<&mut Stored<T>, Error> {
        let index: usize = *self.indices.get(&TypeId::of::<T>()).ok_or_else(missing::<T>)?;
        let place: Option<&mut (dyn Any + Send + Sync)> = self.places[index].as_deref_mut();
        place.and_then(<dyn Any + Send + Sync>::downcast_mut).ok_or_else(missing::<T>)
    }

    pub(super) fn take<T: 'static>(&mut self) -> Result<Box<Stored<T>>, Error> {
        let find = |index: &usize| self.places[*index].take()?.downcast().ok();
        self.indices.get(&TypeId::of::<T>()).and_then(find).ok_or_else(missing::<T>)
    }

    pub(super) fn put<T: Send + Sync + 'static>(&mut self, stored: Box<Stored<T>>) -> Option<T> {
        let old: Option<Box<Stored<T>>> = self.take().ok();
        let index: usize = *self.indices.entry(TypeId::of::<T>()).or_insert(self.places.len());
        if index == self.places.len() {
            self.places.push(None);
            self.types.push((TypeId::of::<T>(), type_name::<T>()));
        }
        self.places[index] = Some(stored);
        old.map(|old: Box<Stored<T>>| old.value)
    }
}

fn missing<T>() -> Error {
    Error::MissingResource { resource: type_name::<T>() }
}
