//! What a program says about its types: their names in files, and what becomes of each in a snapshot.

use std::any::{Any, TypeId};
use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, LazyLock};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::SaveError;
use super::codec::{ComponentCodec, Derived, ResourceCodec, Runtime, Typed, TypedResource};
use super::form::Form;
use super::maps::Map;
use super::plain::Shape;
use super::progress::{EventCodec, REMOVALS, RemovalCodec, SCHEDULES, ScheduleCodec};
use super::rollback::Rollback;
use super::source::Migration;
use super::value::{Node, Reading, Value};
use crate::relation::{ChildOf, Link, OwnedBy, Relation};
use crate::schedule::saved::{Clocks, Roster, Schedules};
use crate::schedule::{Time, Timer};
use crate::storage::ComponentInfo;
use crate::transfer::Kind;
use crate::{Component, Mutable, World};

#[derive(Clone)]
pub(crate) enum Role {
    Component(Arc<dyn ComponentCodec>),
    Resource(Arc<dyn ResourceCodec>),
    Relation(Kind),
}

impl Role {
    pub(crate) fn word(&self) -> &'static str {
        match self {
            Role::Component(_) => "component",
            Role::Resource(_) => "resource",
            Role::Relation(_) => "relation",
        }
    }
}

/// One named type.
#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) name: String,
    pub(crate) role: Role,
    /// A runtime component has none.
    type_id: Option<TypeId>,
    is_event: bool,
    pub(crate) version: u32,
    pub(crate) saved: bool,
    pub(crate) synced: bool,
    /// The path of some floats, and what a host rounds them to.
    #[cfg(feature = "replicate")]
    pub(crate) steps: Vec<(String, f64)>,
    pub(super) required: bool,
    former_names: Vec<String>,
    pub(super) migrations: Vec<(u32, Arc<dyn Any + Send + Sync>)>,
}

impl Entry {
    fn key(&self) -> Option<Key> {
        Some((self.type_id?, if self.is_event { "event" } else { self.role.word() }))
    }
}

/// A component, a resource, an event or a kind of relation, under a name that lasts, for [`Schema::with`]. It is
/// saved and not synced, unless it says otherwise.
///
/// A new field of a struct with named fields needs only `#[serde(default)]`. For any other change, raise the version:
///
/// ```
/// # use harrow_ecs::{prelude::*, save::*};
/// # use serde::{Deserialize, Serialize};
/// #[derive(Component, Serialize, Deserialize)]
/// struct Health {
///     now: u32,
///     most: u32,
/// }
///
/// let health = Type::<Health>::component("health")
///     .renamed_from("hit_points")
///     .version(2)
///     .migrate(1, |points: u32| Health { now: points, most: points });
/// let mut world = World::new();
/// world.set_schema(&Schema::new().with(health))?;
///
/// let old = r#"{"harrow": 1, "types": {"hit_points": 1},
///     "entities": {"0v1": {"components": {"hit_points": 7}}}}"#;
/// world.load(old.as_bytes(), Load::world())?;
/// assert_eq!(world.query_ref::<&Health>().single()?.most, 7);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "a type does nothing until it is added to a schema"]
pub struct Type<T> {
    pub(crate) entry: Entry,
    rollback: Option<Rollback>,
    ty: PhantomData<fn(T) -> T>,
}

impl<T: 'static> Type<T> {
    fn new(name: &str, role: Role, rollback: Option<Rollback>) -> Self {
        let entry: Entry = Entry {
            name: name.to_owned(),
            role,
            type_id: Some(TypeId::of::<T>()),
            is_event: false,
            version: 1,
            saved: true,
            synced: false,
            #[cfg(feature = "replicate")]
            steps: Vec::new(),
            required: false,
            former_names: Vec::new(),
            migrations: Vec::new(),
        };
        Type { entry, rollback, ty: PhantomData }
    }

    /// A component. If it is only numbers and `bool`s, in structs, tuples and arrays, binary files have its
    /// columns in bulk. A snapshot needs it to be `Clone` and, if it is generic,
    /// [registered](World::register_clone) as that.
    pub fn component(name: &str) -> Self
    where
        T: Component + Serialize + DeserializeOwned,
    {
        Type::new(name, Role::Component(Arc::new(Typed::<T>::new())), None)
    }

    /// A component that is worked out from others, or that holds a handle. A file says only which entities
    /// have one, and they load with its default.
    ///
    /// If it can't be cloned, a snapshot doesn't hold it either. Then restoring leaves each entity the
    /// value that it has, and gives the default to one that has none.
    pub fn derived(name: &str) -> Self
    where
        T: Mutable + Default,
    {
        let shape: Shape = Shape { tree: Value::Null.into(), size: 0 };
        Type::new(
            name,
            Role::Component(Arc::new(Derived::<T>(shape, PhantomData))),
            Some(Rollback::derived::<T>()),
        )
    }

    /// A resource, such as a [`State`](crate::schedule::State).
    pub fn resource(name: &str) -> Self
    where
        T: Clone + Serialize + DeserializeOwned + Send + Sync,
    {
        Type::new(
            name,
            Role::Resource(Arc::new(TypedResource::<T>(Form::of::<T>(), PhantomData))),
            Some(Rollback::resource::<T>()),
        )
    }

    /// A type of event. Snapshots and files hold those that are unread, and how many of them each reader
    /// has yet to read. A file knows a reader by the name of its system. No checksum covers events, and no
    /// host sends them.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, save::*};
    /// #[derive(Clone, serde::Serialize, serde::Deserialize)]
    /// struct Hit(u32);
    ///
    /// let mut world = World::new();
    /// world.set_schema(&Schema::new().with(Type::<Hit>::event("hit")))?;
    /// let mut cursor = world.event_cursor::<Hit>();
    /// world.event_writer().send(Hit(30));
    /// let file = world.to_binary()?;
    /// for _ in 0..2 {
    ///     assert_eq!(world.read_events(&mut cursor)[0].0, 30);
    ///     world.load(&file, Load::world())?;
    /// }
    /// # Ok::<(), SaveError>(())
    /// ```
    pub fn event(name: &str) -> Self
    where
        T: Clone + Serialize + DeserializeOwned + Send + Sync,
    {
        let role = Role::Resource(Arc::new(EventCodec::<T>(Form::of::<T>(), PhantomData)));
        let mut this = Type::new(name, role, Some(Rollback::events::<T>()));
        this.entry.is_event = true;
        this
    }

    /// A kind of relation.
    pub fn relation(name: &str) -> Self
    where
        T: Relation,
    {
        Type::new(name, Role::Relation(Kind::of::<T>()), None)
    }

    /// Whether files and checksums have it. By default they do. Without that, a file drops unread events.
    pub fn saved(mut self, saved: bool) -> Self {
        self.entry.saved = saved;
        self
    }

    /// Whether a host sends it to viewers. By default it doesn't.
    pub fn synced(mut self, synced: bool) -> Self {
        self.entry.synced = synced;
        self
    }

    /// For a saved resource: whether [`Load::world`](super::Load::world) refuses a file that has no value
    /// for it, older files too, and a world without it can't be saved. By default it doesn't. This means
    /// nothing to other types.
    pub fn required(mut self, required: bool) -> Self {
        self.entry.required = required && !self.entry.is_event;
        self
    }

    /// Also reads what files have under an earlier name.
    pub fn renamed_from(mut self, name: &str) -> Self {
        self.entry.former_names.push(name.to_owned());
        self
    }

    /// The version that it is written with. The default is 1. A file that has another needs a migration,
    /// unless this is a relation, which has no values.
    pub fn version(mut self, version: u32) -> Self {
        self.entry.version = version;
        self
    }

    /// Reads the values of an old `version` as an `Old`, which may leave fields out, and converts them.
    pub fn migrate<Old: DeserializeOwned>(
        mut self,
        version: u32,
        convert: impl Fn(Old) -> T + Send + Sync + 'static,
    ) -> Self {
        let migration: Migration<T> =
            Box::new(move |node: &Node, reading: &Reading| node.read_part(reading).map(&convert));
        self.entry.migrations.push((version, Arc::new(migration)));
        self
    }
}

impl Type<Vec<u8>> {
    /// A [runtime component](World::register_runtime), under its own name. Its value is its bytes.
    pub fn runtime(name: &str, size: usize, align: usize) -> Self {
        let codec: Runtime = Runtime { name: name.to_owned(), align, shape: Shape::bytes(size) };
        let mut this: Self = Type::new(name, Role::Component(Arc::new(codec)), None);
        this.entry.type_id = None;
        this
    }
}

impl<T> fmt::Debug for Type<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Type").field(&self.entry.name).finish()
    }
}

/// A type in one role. The same one can be a component and a resource.
type Key = (TypeId, &'static str);

#[derive(Clone, Default)]
struct Declarations {
    /// In the order of their names.
    entries: Vec<Entry>,
    /// The components and relations that have no name.
    unsaved: Vec<TypeId>,
    rollbacks: Vec<(Key, Rollback)>,
    /// The index of each entry that has a type.
    places: Map<Key, usize>,
}

/// What becomes of each of a program's types in files and snapshots. It is cheap to clone. The
/// [`save`](super) module has an example.
///
/// Nothing is left out in silence: a file needs every component, resource and relation of its world to be
/// declared, and a snapshot every resource and type of event. Declaring a type again replaces what was
/// said of it. Harrow's own types are declared already, saved and synced, with names that start `harrow.`.
#[derive(Clone)]
#[must_use = "a schema does nothing until it is given to `World::set_schema`"]
pub struct Schema(Arc<Declarations>);

static STOCK: LazyLock<Schema> = LazyLock::new(|| {
    let schema: Schema = Schema(Arc::default())
        .with(Type::<ChildOf>::relation("harrow.child_of").synced(true))
        .with(Type::<Link>::relation("harrow.link").synced(true))
        .with(Type::<OwnedBy>::relation("harrow.owned_by").synced(true))
        .with(Type::<crate::Name>::component("harrow.name").synced(true))
        .with(Type::<Timer>::component("harrow.timer").synced(true))
        .unsaved_resource::<Time>()
        .with(Type::<Clocks>::new(
            SCHEDULES,
            Role::Resource(Arc::new(ScheduleCodec)),
            Some(Rollback::resource::<Clocks>()),
        ))
        .with(Type::<Roster>::new(
            REMOVALS,
            Role::Resource(Arc::new(RemovalCodec)),
            Some(Rollback::Local),
        ))
        .local::<Schema>()
        .local::<Added>()
        .local::<Schedules>();
    #[cfg(feature = "glam")]
    let schema: Schema = schema
        .with(Type::<crate::relation::Transform>::component("harrow.transform").synced(true))
        .with(
            Type::<crate::relation::WorldTransform>::derived("harrow.world_transform").synced(true),
        )
        .unsaved_resource::<crate::relation::Propagated>()
        .local::<crate::relation::Propagation>();
    schema.with(Type::<super::hidden::Hidden>::component("harrow.hidden"))
});

// Not generic, so that a program has one copy and not one for each of its types.
impl Declarations {
    fn forget(&mut self, keys: &[Key]) {
        self.entries.retain(|entry| entry.key().is_none_or(|key| !keys.contains(&key)));
        self.rollbacks.retain(|(key, _)| !keys.contains(key));
    }

    fn put_in_order(&mut self) {
        self.entries.sort_by(|a, b| a.name.cmp(&b.name));
        let numbered = self.entries.iter().zip(0..);
        self.places = numbered.filter_map(|(entry, index)| Some((entry.key()?, index))).collect();
    }
}

impl Schema {
    /// One that has only Harrow's own types.
    pub fn new() -> Schema {
        STOCK.clone()
    }

    /// Forgets what was said of some keys, and says more.
    fn amend(mut self, keys: &[Key], say: impl FnOnce(&mut Declarations)) -> Schema {
        let all: &mut Declarations = Arc::make_mut(&mut self.0);
        all.forget(keys);
        say(all);
        all.put_in_order();
        self
    }

    /// Adds a type that has a name.
    pub fn with<T>(self, Type { entry, rollback, .. }: Type<T>) -> Schema {
        let key = entry.key();
        self.amend(key.as_slice(), |all: &mut Declarations| {
            all.entries.push(entry);
            all.rollbacks.extend(key.zip(rollback));
        })
    }

    /// A component or a kind of relation that files leave out, such as a selection. Snapshots hold it. An
    /// entity that has such a component may load in another row.
    pub fn unsaved<T: 'static>(self) -> Schema {
        let id: TypeId = TypeId::of::<T>();
        self.amend(&[(id, "component"), (id, "relation")], |all: &mut Declarations| {
            all.unsaved.push(id)
        })
    }

    /// A resource that snapshots hold, and files leave out.
    pub fn unsaved_resource<T: Clone + Send + Sync + 'static>(self) -> Schema {
        self.rolling_back::<T>("resource", Rollback::resource::<T>())
    }

    /// A type of event that has no name, as one from [`Type::event`] has. Snapshots hold those that are
    /// unread, and no file can be written while any is.
    pub fn events<E: Clone + Send + Sync + 'static>(self) -> Schema {
        self.rolling_back::<E>("event", Rollback::events::<E>())
    }

    /// A resource or a type of event that belongs to the program, such as a window or its input. No
    /// snapshot or file holds it or changes it.
    pub fn local<T: 'static>(self) -> Schema {
        self.rolling_back::<T>("resource", Rollback::Local)
            .rolling_back::<T>("event", Rollback::Local)
    }

    fn rolling_back<T: 'static>(self, role: &'static str, rollback: Rollback) -> Schema {
        let key: Key = (TypeId::of::<T>(), role);
        self.amend(&[key], |all: &mut Declarations| all.rollbacks.push((key, rollback)))
    }

    /// Adds what `other` says of the types that this says nothing about.
    fn or(self, other: &Schema) -> Schema {
        let own = Arc::clone(&self.0);
        let is_new = |key: &Key| {
            !own.places.contains_key(key)
                && own.rollbacks.iter().all(|it| it.0 != *key)
                && !own.unsaved.contains(&key.0)
        };
        let is_added = |entry: &&Entry| match entry.key() {
            Some(key) => is_new(&key),
            None => own.entries.iter().all(|it| it.name != entry.name),
        };
        self.amend(&[], |all| {
            all.entries.extend(other.0.entries.iter().filter(is_added).cloned());
            all.rollbacks.extend(other.0.rollbacks.iter().filter(|it| is_new(&it.0)).cloned());
            all.unsaved.extend(other.0.unsaved.iter().filter(|id| is_new(&(**id, "component"))));
        })
    }

    /// Whether one is a clone of the other.
    #[cfg(feature = "replicate")]
    pub(crate) fn is_same(&self, other: &Schema) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// In the order of their names.
    pub(crate) fn entries(&self) -> &[Entry] {
        &self.0.entries
    }

    pub(super) fn rollbacks(&self) -> impl Iterator<Item = (TypeId, &Rollback)> {
        self.0.rollbacks.iter().map(|((id, _), rollback): &(Key, Rollback)| (*id, rollback))
    }

    pub(super) fn rollback(&self, id: TypeId, role: &'static str) -> Option<&Rollback> {
        Some(&self.0.rollbacks.iter().find(|(key, _): &&(Key, Rollback)| *key == (id, role))?.1)
    }

    pub(crate) fn index_of(&self, id: TypeId, role: &'static str) -> Option<usize> {
        self.0.places.get(&(id, role)).copied()
    }

    pub(crate) fn index_of_component(&self, info: &ComponentInfo) -> Option<usize> {
        match info.rust_type() {
            Some(id) => self.index_of(id, "component"),
            None => self
                .0
                .entries
                .iter()
                .position(|entry: &Entry| entry.type_id.is_none() && entry.name == info.name()),
        }
    }

    pub(super) fn is_unsaved(&self, id: Option<TypeId>) -> bool {
        id.is_some_and(|id: TypeId| self.0.unsaved.contains(&id))
    }

    /// The entry that has or had a name.
    pub(crate) fn named(&self, name: &str) -> Option<&Entry> {
        let entries: &[Entry] = &self.0.entries;
        match entries.binary_search_by(|entry: &Entry| entry.name.as_str().cmp(name)) {
            Ok(index) => Some(&entries[index]),
            Err(_) => entries
                .iter()
                .find(|entry: &&Entry| entry.former_names.iter().any(|old: &String| old == name)),
        }
    }

    fn check_names(&self) -> Result<(), SaveError> {
        let mut names: Vec<&String> = Vec::new();
        self.0
            .entries
            .iter()
            .for_each(|entry: &Entry| names.extend(entry.former_names.iter().chain([&entry.name])));
        names.sort_unstable();
        let type_of =
            |schema: &Schema, name: &str| -> Option<TypeId> { schema.named(name)?.type_id };
        let is_stock = |name: &str| {
            type_of(&STOCK, name).is_some_and(|id: TypeId| type_of(self, name) == Some(id))
        };
        for (index, name) in names.iter().enumerate() {
            let why: &str = match name.len() {
                _ if names.get(index + 1) == Some(name) => {
                    "two types have or had it; give each its own"
                }
                _ if name.starts_with("harrow.") && !is_stock(name) => {
                    "names that start `harrow.` are kept for Harrow's own types; choose another"
                }
                1..=MOST_NAME if !name.starts_with('$') => continue,
                _ => "a name has from 1 to 255 bytes, and doesn't start with `$`",
            };
            return Err(SaveError::BadName { name: name.to_string(), why });
        }
        Ok(())
    }
}

/// The resource that holds the world's schema as it was after the last `add_schema`.
pub(super) struct Added(pub(super) Schema);

/// The most bytes of a name.
pub(super) const MOST_NAME: usize = 255;

impl Default for Schema {
    fn default() -> Schema {
        Schema::new()
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.entries.iter().map(|entry: &Entry| &entry.name)).finish()
    }
}

impl World {
    /// Says what becomes of the world's types in files and snapshots, and registers its components. Until
    /// then a world has [`Schema::new`]. What [plugins have declared](crate::schedule::ScheduleBuilder::add_schema) stays,
    /// unless this says otherwise.
    ///
    /// # Errors
    /// If a name is empty, too long, used twice or starts `harrow.`, or a runtime component can't be registered.
    pub fn set_schema(&mut self, schema: &Schema) -> Result<(), SaveError> {
        let schema =
            &self.resource::<Added>().map_or(schema.clone(), |added| schema.clone().or(&added.0));
        schema.check_names()?;
        for entry in schema.entries() {
            if let Role::Component(codec) = &entry.role {
                codec.register(self)?;
            }
        }
        self.insert_resource(schema.clone());
        Ok(())
    }

    pub(crate) fn schema(&self) -> &Schema {
        self.resource::<Schema>().unwrap_or(&STOCK)
    }
}
