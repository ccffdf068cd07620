//! A world's components: Rust types, and those that are only a name and a layout.

#![forbid(unsafe_code)]

use std::alloc;
use std::any::{Any, TypeId, type_name};
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use harrow_kernels::__private::FieldInfo;

use super::abilities::{Abilities, Clones, Defaults, Remap, remap};
use super::dropping::{DropFn, drop_values};
use super::{Component, Error, Map, RawLayout};
use crate::memory::HUGE_PAGE;

/// A component's number in one world. They count up in the order of registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ComponentId(u32);

/// What a world knows about a component.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let id = world.register::<[u16; 3]>();
/// let info = world.component_info(id).unwrap();
/// assert_eq!((info.name(), info.size(), info.align()), ("[u16; 3]", 6, 2));
/// ```
#[derive(Debug)]
pub struct ComponentInfo {
    id: ComponentId,
    name: Cow<'static, str>,
    /// A runtime component has none. Its default is zeros, and it is cloned as bytes.
    pub(crate) type_id: Option<TypeId>,
    layout: alloc::Layout,
    split: bool,
    shared: bool,
    pub(crate) row_versions: bool,
    pub(super) strips: Box<[Strip]>,
    /// Only a whole component can have one.
    pub(super) drop: Option<DropFn>,
    pub(super) remap: Option<Remap>,
    // These change only through `&mut World`, and are never taken back.
    pub(super) clones: OnceLock<Clones>,
    /// The same as a `fn(&T) -> T`.
    clone_value: OnceLock<Box<dyn Any + Send + Sync>>,
    pub(super) default: OnceLock<Defaults>,
    pod: AtomicBool,
    copy: AtomicBool,
    switchable: AtomicBool,
}

/// The part of a value that one strip holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strip {
    pub(super) element: alloc::Layout,
    pub(super) offset: usize,
}

impl ComponentInfo {
    /// Its number in its world.
    pub fn id(&self) -> ComponentId {
        self.id
    }

    /// The name that it was registered with, or else that of its type, for people.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The size of one whole value.
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// The alignment of one whole value.
    pub fn align(&self) -> usize {
        self.layout.align()
    }

    /// Whether each scalar field has a slice of its own.
    pub fn is_split(&self) -> bool {
        self.split
    }

    /// Whether a table has one value of it for all its rows.
    pub fn is_shared(&self) -> bool {
        self.shared
    }

    /// Whether it can be read and written as bytes.
    pub fn is_pod(&self) -> bool {
        self.pod.load(Ordering::Relaxed)
    }

    pub(crate) fn check_pod(&self) -> Result<(), Error> {
        if self.is_pod() { Ok(()) } else { Err(Error::NotPod { component: self.label() }) }
    }

    /// Whether a copy of the bytes of its rows is a copy of their values.
    pub(super) fn is_bytes(&self) -> bool {
        self.split || self.shared || self.type_id.is_none() || self.copy.load(Ordering::Relaxed)
    }

    pub(crate) fn can_clone(&self) -> bool {
        self.is_bytes() || self.clones.get().is_some()
    }

    /// A clone of a value of this component.
    pub(super) fn clone_of<T: 'static>(&self, value: &T) -> Result<T, Error> {
        match self
            .clone_value
            .get()
            .and_then(|clone: &Box<dyn Any + Send + Sync>| clone.downcast_ref::<fn(&T) -> T>())
        {
            Some(clone) => Ok(clone(value)),
            None => Err(Error::NotClone { component: self.label() }),
        }
    }

    /// Its name, for an error.
    pub(crate) fn label(&self) -> Cow<'static, str> {
        self.name.clone()
    }

    /// Whether its columns have enable bits.
    #[inline]
    pub(crate) fn is_switchable(&self) -> bool {
        self.switchable.load(Ordering::Relaxed)
    }

    pub(super) fn set_switchable(&self) {
        self.switchable.store(true, Ordering::Relaxed);
    }

    /// A whole component that has no type.
    fn plain(id: ComponentId, name: Cow<'static, str>, layout: alloc::Layout) -> ComponentInfo {
        ComponentInfo {
            id,
            name,
            type_id: None,
            layout,
            split: false,
            shared: false,
            row_versions: false,
            strips: Box::new([Strip { element: layout, offset: 0 }]),
            drop: None,
            remap: None,
            clones: OnceLock::new(),
            copy: AtomicBool::new(false),
            clone_value: OnceLock::new(),
            default: OnceLock::new(),
            pod: AtomicBool::new(false),
            switchable: AtomicBool::new(false),
        }
    }

    fn of<T: Component>(id: ComponentId) -> ComponentInfo {
        let mut info: ComponentInfo = ComponentInfo {
            type_id: Some(TypeId::of::<T>()),
            row_versions: T::ROW_VERSIONS,
            remap: Some(remap::<T>),
            ..ComponentInfo::plain(id, type_name::<T>().into(), alloc::Layout::new::<T>())
        };
        if let Some(fields) = T::Layout::fields() {
            let strip = |field: &FieldInfo| -> Strip {
                let element: alloc::Layout = alloc::Layout::from_size_align(field.size, field.size)
                    .expect("a field's size is a power of two");
                Strip { element, offset: field.offset }
            };
            (info.split, info.strips) = (true, fields.iter().map(strip).collect());
        } else if T::Layout::SHARED {
            (info.shared, info.strips[0].element) = (true, alloc::Layout::new::<()>());
        } else if std::mem::needs_drop::<T>() {
            info.drop = Some(drop_values::<T>);
        }
        info.learn(T::abilities());
        info
    }

    /// It must be the info of `T`.
    fn learn<T: Component>(&self, abilities: Abilities<T>) {
        if let Some((clone, clone_value)) = abilities.clone {
            self.clones.get_or_init(|| clone);
            self.clone_value.get_or_init(|| Box::new(clone_value));
        }
        if let Some(default) = abilities.default {
            self.default.get_or_init(|| default);
        }
        self.copy.fetch_or(abilities.copy, Ordering::Relaxed);
        self.pod.fetch_or(abilities.pod, Ordering::Relaxed);
    }
}

#[derive(Default)]
pub struct Components {
    infos: Vec<Arc<ComponentInfo>>,
    ids: Map<TypeId, ComponentId>,
    /// The first component of each name. Two types can have the same one.
    names: Map<Cow<'static, str>, ComponentId>,
}

impl Components {
    pub(crate) fn register<T: Component>(&mut self) -> &Arc<ComponentInfo> {
        let id: ComponentId = match self.ids.get(&TypeId::of::<T>()) {
            Some(id) => *id,
            None => self.add(ComponentInfo::of::<T>(self.next_id())),
        };
        &self.infos[id.0 as usize]
    }

    /// Registers `T`, and adds to what it can do.
    pub(crate) fn teach<T: Component>(&mut self, abilities: Abilities<T>) -> &ComponentInfo {
        let info: &ComponentInfo = self.register::<T>();
        info.learn(abilities);
        info
    }

    pub(crate) fn register_runtime(
        &mut self,
        name: &str,
        size: usize,
        align: usize,
    ) -> Result<ComponentId, Error> {
        let layout: alloc::Layout = alloc::Layout::from_size_align(size, align)
            .ok()
            .filter(|_: &alloc::Layout| align <= HUGE_PAGE && size.is_multiple_of(align))
            .ok_or_else(|| Error::BadLayout { name: name.to_owned(), size, align })?;
        match self.named(name) {
            Some(old) if old.type_id.is_none() && old.layout == layout => Ok(old.id),
            Some(old) => Err(Error::NameTaken {
                name: name.to_owned(),
                size: old.size(),
                align: old.align(),
            }),
            None => Ok(self.add(ComponentInfo {
                pod: AtomicBool::new(true),
                ..ComponentInfo::plain(self.next_id(), name.to_owned().into(), layout)
            })),
        }
    }

    fn next_id(&self) -> ComponentId {
        ComponentId(self.infos.len() as u32)
    }

    fn add(&mut self, info: ComponentInfo) -> ComponentId {
        let id: ComponentId = info.id;
        self.ids.extend(info.type_id.map(|type_id: TypeId| (type_id, id)));
        self.names.entry(info.label()).or_insert(id);
        self.infos.push(Arc::new(info));
        id
    }

    pub(crate) fn get(&self, id: ComponentId) -> Result<&Arc<ComponentInfo>, Error> {
        self.infos.get(id.0 as usize).ok_or(Error::NoSuchComponent(id))
    }

    pub(crate) fn named(&self, name: &str) -> Option<&ComponentInfo> {
        Some(&self.infos[self.names.get(name)?.0 as usize])
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &ComponentInfo> {
        self.infos.iter().map(Arc::as_ref)
    }
}
