//! The values of shared components. A world keeps one copy of each, so an address stands for a value.

#![forbid(unsafe_code)]

use std::any::{Any, TypeId};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::base::{Map, Unwind};

/// The world's copy of a value. It never holds the last reference, so dropping it runs no user code.
#[derive(Clone)]
pub struct SharedValue(Arc<dyn Any + Send + Sync>);

impl SharedValue {
    pub(crate) fn address(&self) -> *mut u8 {
        Arc::as_ptr(&self.0).cast::<u8>().cast_mut()
    }

    pub(crate) fn get<T: 'static>(&self) -> Option<&T> {
        self.0.downcast_ref()
    }
}

impl PartialEq for SharedValue {
    fn eq(&self, other: &SharedValue) -> bool {
        self.address() == other.address()
    }
}

impl Eq for SharedValue {}

impl Hash for SharedValue {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.address().hash(state);
    }
}

/// The values of one type, to look up.
type Set<T> = crate::base::Set<Arc<T>>;

trait AnySet: Any + Send + Sync {
    /// Forgets the values that only it and the list hold.
    fn prune(&mut self);
}

impl<T: Send + Sync + 'static> AnySet for Set<T> {
    fn prune(&mut self) {
        self.retain(|value: &Arc<T>| Arc::strong_count(value) > 2);
    }
}

/// A world's copies.
#[derive(Default)]
pub struct SharedValues {
    sets: Map<TypeId, Box<dyn AnySet>>,
    /// Every value, in the order in which they came and so will be dropped.
    list: Vec<Arc<dyn Any + Send + Sync>>,
}

impl SharedValues {
    pub(crate) fn intern<T: Clone + Eq + Hash + Send + Sync + 'static>(
        &mut self,
        value: &T,
    ) -> SharedValue {
        let set: &mut dyn Any = &mut **self
            .sets
            .entry(TypeId::of::<T>())
            .or_insert_with(|| Box::new(Set::<T>::default()));
        let set: &mut Set<T> = set.downcast_mut().expect("the key of a set names its type");
        if let Some(known) = set.get(value) {
            return SharedValue(Arc::<T>::clone(known));
        }
        let copy: Arc<T> = Arc::new(value.clone());
        self.list.push(Arc::<T>::clone(&copy));
        set.insert(Arc::clone(&copy));
        SharedValue(copy)
    }

    /// Drops the values that no table has.
    pub(crate) fn prune(&mut self, unwind: &mut Unwind) {
        self.sets.values_mut().for_each(|set: &mut Box<dyn AnySet>| set.prune());
        let unused = |value: &mut Arc<dyn Any + Send + Sync>| Arc::strong_count(value) == 1;
        for value in self.list.extract_if(.., unused) {
            unwind.discard(value);
        }
    }
}
