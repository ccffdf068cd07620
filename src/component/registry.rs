//! A world's components: Rust types, and those that are only a name and a layout.

#![forbid(unsafe_code)]

use std::alloc;
use std::any::{Any, TypeId, type_name};
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use harrow_kernels::__private::FieldInfo;

use super::Filler;
use super::erased::Functions;
use super::{Abilities, Component, Erased, RawLayout, Required, Requirements, Staged};
use crate::base::{DropFn, Error, Map, Set, debug, drop_values};
use crate::entity::{Stamps, Version};
use crate::id::ComponentId;
use crate::memory::HUGE_PAGE;

/// What a world knows about a component.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let id = world.register::<[u16; 3]>();
/// let info = world.component_info(id).unwrap();
/// assert_eq!((info.name(), info.size(), info.align()), ("[u16; 3]", 6, 2));
/// ```
pub struct ComponentInfo {
    id: ComponentId,
    name: Cow<'static, str>,
    /// A runtime component has none. Its default is zeros, and it is cloned as bytes.
    pub(crate) type_id: Option<TypeId>,
    layout: alloc::Layout,
    split: bool,
    shared: bool,
    pub(crate) row_versions: bool,
    pub(crate) strips: Box<[Strip]>,
    /// Only a whole component can have one.
    pub(crate) drop: Option<DropFn>,
    pub(crate) erased: Option<Box<dyn Erased>>,
    /// The components that it names as required, if it names any. Each has a default.
    requires: OnceLock<Box<[ComponentId]>>,
    /// Its scalar fields, if it is known to have lanes.
    pub(crate) fields: OnceLock<Box<[FieldInfo]>>,
    // These are never taken back.
    watched: AtomicU8,
    /// The time from which it is watched for being disabled.
    pub(crate) disables_from: AtomicU64,
    /// When each entity's was last disabled, since then.
    pub(crate) disables: Mutex<Stamps>,
    // These change only through `&mut World`.
    pod: AtomicBool,
    copy: AtomicBool,
    switchable: AtomicBool,
}

/// The part of a value that one strip holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Strip {
    pub(crate) element: alloc::Layout,
    pub(crate) offset: usize,
    /// What its padding starts as, so that a split column's is a valid value.
    pub(crate) fill: Filler,
}

/// What a reader of changes may ask of a component. Nothing is spent on what none does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Watch {
    Writes = 1,
    Gains = 2,
    Disables = 4,
}

debug!([] ComponentInfo, |it| id: it.id, name: it.name, layout: it.layout);

impl ComponentInfo {
    /// Its number in its world.
    pub fn id(&self) -> ComponentId {
        self.id
    }

    /// The name that it was registered with, or else that of its type, for people.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The same without the paths of modules.
    pub fn short_name(&self) -> String {
        crate::base::short_name(&self.name)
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
    pub(crate) fn is_bytes(&self) -> bool {
        self.split || self.shared || self.type_id.is_none() || self.copy.load(Ordering::Relaxed)
    }

    /// That of its Rust type. A runtime component has none.
    pub fn rust_type(&self) -> Option<TypeId> {
        self.type_id
    }

    /// Whether the world knows how to clone it.
    pub fn can_clone(&self) -> bool {
        self.is_bytes() || self.erased.as_ref().is_some_and(|erased| erased.can_clone())
    }

    /// A clone of a value of this component.
    pub(crate) fn clone_of<T: 'static>(&self, value: &T) -> Result<T, Error> {
        let clone = self
            .functions()
            .clone
            .get()
            .ok_or_else(|| Error::NotClone { component: self.label() })?;
        Ok(clone(value))
    }

    /// It must be the info of `T`.
    fn functions<T: 'static>(&self) -> &Functions<T> {
        self.erased
            .as_deref()
            .and_then(|erased| (erased as &dyn Any).downcast_ref())
            .expect("it is a `T`")
    }

    pub(crate) fn defaults(&self, count: usize) -> Result<Staged, Error> {
        match &self.erased {
            Some(erased) => {
                erased.defaults(count).ok_or_else(|| Error::NoDefault { component: self.label() })
            }
            None => Ok(Staged::bytes(vec![0; count * self.size()], self.size())),
        }
    }

    /// Whether the values are what that many rows of it need.
    pub(crate) fn fits(&self, values: &Staged, rows: usize) -> bool {
        values.fits((self.type_id, self.size()), rows)
    }

    #[inline(always)]
    pub(crate) fn is_watched(&self, watch: Watch) -> bool {
        self.watched.load(Ordering::Relaxed) & watch as u8 != 0
    }

    pub(crate) fn watch(&self, watch: Watch, now: Version) {
        if !self.is_watched(watch) {
            if watch == Watch::Disables {
                self.disables_from.store(now.0, Ordering::Relaxed);
            }
            self.watched.fetch_or(watch as u8, Ordering::Relaxed);
        }
    }

    pub(crate) fn disables(&self) -> std::sync::MutexGuard<'_, Stamps> {
        self.disables.lock().unwrap_or_else(PoisonError::into_inner)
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

    pub(crate) fn set_switchable(&self) {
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
            strips: Box::new([Strip { element: layout, offset: 0, fill: Filler::ZEROS }]),
            drop: None,
            erased: None,
            requires: OnceLock::new(),
            fields: OnceLock::new(),
            watched: AtomicU8::new(0),
            copy: AtomicBool::new(false),
            disables_from: AtomicU64::new(0),
            disables: Mutex::default(),
            pod: AtomicBool::new(false),
            switchable: AtomicBool::new(false),
        }
    }

    fn of<T: Component>(id: ComponentId) -> ComponentInfo {
        let mut info: ComponentInfo = ComponentInfo {
            type_id: Some(TypeId::of::<T>()),
            row_versions: T::ROW_VERSIONS,
            erased: Some(Box::new(Functions::<T> {
                clone: OnceLock::new(),
                default: OnceLock::new(),
            })),
            ..ComponentInfo::plain(id, type_name::<T>().into(), alloc::Layout::new::<T>())
        };
        if let Some(fields) = T::Layout::fields() {
            if cfg!(feature = "inspect") {
                info.fields = OnceLock::from(Box::from(&fields[..]));
            }
            let strips = fields.into_iter().map(|field| Strip {
                element: alloc::Layout::from_size_align(field.size, field.size)
                    .expect("it is a power of two"),
                offset: field.offset,
                fill: Filler(field.filler),
            });
            (info.split, info.strips) = (true, strips.collect());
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
        abilities.clone.map(|clone| self.functions().clone.set(clone));
        abilities.default.map(|default| self.functions().default.set(default));
        abilities.fields.map(|list| self.fields.get_or_init(|| list().into()));
        self.copy.fetch_or(abilities.copy || abilities.pod, Ordering::Relaxed);
        self.pod.fetch_or(abilities.pod && !self.shared, Ordering::Relaxed);
    }
}

/// A world's components.
#[derive(Default)]
pub struct Components {
    infos: Vec<Arc<ComponentInfo>>,
    ids: Map<TypeId, ComponentId>,
    /// The first component of each name. Two types can have the same one.
    names: Map<Cow<'static, str>, ComponentId>,
    /// What is watched of types that it has not met yet.
    awaited: Mutex<Set<(TypeId, u8)>>,
}

impl Components {
    pub(crate) fn register<T: Component>(&mut self) -> &Arc<ComponentInfo> {
        let id: ComponentId = match self.ids.get(&TypeId::of::<T>()) {
            Some(id) => *id,
            None => {
                let id = self.add(ComponentInfo::of::<T>(self.next_id()));
                if T::REQUIRES {
                    // It is known by now, so a cycle ends here.
                    let mut list = (&mut *self, Vec::new());
                    T::require(&mut list);
                    let required = list.1.into();
                    self.infos[id.0 as usize].requires.get_or_init(|| required);
                }
                id
            }
        };
        &self.infos[id.0 as usize]
    }

    /// All that some registered components require, however indirectly, but for those themselves. The nearest
    /// come first.
    pub(crate) fn required_by(&self, mut ids: Vec<ComponentId>) -> Vec<&Arc<ComponentInfo>> {
        let (given, mut next) = (ids.len(), 0);
        while let Some(id) = ids.get(next) {
            for required in self.infos[id.0 as usize].requires.get().into_iter().flatten() {
                if !ids.contains(required) {
                    ids.push(*required);
                }
            }
            next += 1;
        }
        ids[given..].iter().map(|id| &self.infos[id.0 as usize]).collect()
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
        let id = info.id;
        let awaited = self.awaited.get_mut().unwrap_or_else(PoisonError::into_inner);
        for watch in [Watch::Writes, Watch::Gains, Watch::Disables] {
            if info.type_id.is_some_and(|type_id| awaited.remove(&(type_id, watch as u8))) {
                info.watch(watch, Version::default());
            }
        }
        self.ids.extend(info.type_id.map(|type_id: TypeId| (type_id, id)));
        self.names.entry(info.label()).or_insert(id);
        self.infos.push(Arc::new(info));
        id
    }

    pub(crate) fn get(&self, id: ComponentId) -> Result<&Arc<ComponentInfo>, Error> {
        self.infos.get(id.0 as usize).ok_or(Error::NoSuchComponent(id))
    }

    #[inline]
    pub(crate) fn of_type(&self, type_id: TypeId) -> Option<&ComponentInfo> {
        Some(&self.infos[self.ids.get(&type_id)?.0 as usize])
    }

    pub(crate) fn watch_type(&self, type_id: TypeId, watch: Watch, now: Version) {
        match self.of_type(type_id) {
            Some(info) => info.watch(watch, now),
            None => {
                _ = self
                    .awaited
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert((type_id, watch as u8))
            }
        }
    }

    pub(crate) fn named(&self, name: &str) -> Option<&ComponentInfo> {
        Some(&self.infos[self.names.get(name)?.0 as usize])
    }

    pub(crate) fn iter(&self) -> impl ExactSizeIterator<Item = &ComponentInfo> {
        self.infos.iter().map(Arc::as_ref)
    }
}

impl Requirements for (&mut Components, Vec<ComponentId>) {
    fn add<T: Component + Required>(&mut self) {
        self.1.push(self.0.teach(Abilities::<T>::none().with_default()).id);
    }
}
