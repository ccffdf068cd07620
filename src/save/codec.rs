//! What is done with the values of a declared type, behind interfaces that don't name it.

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::needs_drop;
use std::sync::OnceLock;

#[cfg(feature = "replicate")]
use foldhash::quality::RandomState;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::document::Data;
use super::error::Problem;
use super::form::Form;
use super::plain::{Misfit, Shape, pack, unpack};
use super::source::Source;
use super::value::{Node, Reading, Value};
#[cfg(feature = "replicate")]
use super::wire::Input;
use crate::storage::Chunk;
#[cfg(feature = "replicate")]
use crate::storage::Version;
use crate::transfer::{Unwind, Update, Values};
use crate::{Component, ComponentId, Entity, Error, World};

/// What a world or a value is written for. All that goes into a file must load from that kind of file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Json,
    Binary,
    /// A checksum, a peer or a person.
    NoFile,
}

/// The tree of a value. For a file, it is read back unless `form` admits it: serde lets a type write what
/// it can't read.
pub(super) fn tree<T: Serialize + DeserializeOwned>(
    value: &T,
    form: &Form,
    purpose: Purpose,
) -> Result<Node, Problem> {
    let node = Node::settled(value)?;
    let read = |node: &Node| node.read::<T>(&Reading::default()).map(drop);
    let outcome = match purpose {
        Purpose::NoFile => Ok(()),
        _ if form.admits(&node) => Ok(()),
        Purpose::Binary => read(&node),
        Purpose::Json => Node::parse(&node.to_json(0)).and_then(|parsed| read(&parsed)),
    };
    outcome.map(|()| node).map_err(|problem| {
        problem.moved(|place| place.line = None).because("it would not load again")
    })
}

/// Gives an entity a value that has been read. If it has one, that keeps its enable bit.
pub(crate) type Give = Box<dyn FnOnce(&mut Update<'_>, Entity) -> Result<(), Error>>;

pub(crate) trait ComponentCodec: Send + Sync {
    fn register(&self, world: &mut World) -> Result<ComponentId, Error>;
    /// What decides where chunks end.
    fn layout(&self) -> String;
    /// If it may be plain data, as much of its shape as is known without a value.
    #[cfg(feature = "replicate")]
    fn outline(&self) -> Option<&Node>;
    /// If it is plain data, by the value of an entity that has it.
    fn shape(&self, world: &World, entity: Entity) -> Option<&Shape>;
    /// Adds the rows of a chunk that has it, as its shape says.
    fn pack(
        &self,
        world: &World,
        chunk: Chunk<'_>,
        id: ComponentId,
        purpose: Purpose,
        out: &mut Vec<u8>,
    ) -> Result<(), Misfit>;
    /// The value of an entity that has it.
    fn get(
        &self,
        world: &World,
        entity: Entity,
        id: ComponentId,
        purpose: Purpose,
    ) -> Result<Node, Problem>;
    /// Adds the tree of each row of a chunk that has it.
    fn put_trees(
        &self,
        world: &World,
        chunk: Chunk<'_>,
        id: ComponentId,
        purpose: Purpose,
        out: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        chunk.entities().iter().try_for_each(|&entity| {
            let node = self.get(world, entity, id, purpose);
            node.map(|node| node.put(out)).map_err(|problem| problem.of(entity))
        })
    }

    fn read(&self, node: &Node, source: Source<'_>) -> Result<Give, Problem>;
    /// The value of an entity that has it, for a peer that has the same type.
    #[cfg(feature = "replicate")]
    fn encode(
        &self,
        world: &World,
        entity: Entity,
        id: ComponentId,
        out: &mut Vec<u8>,
    ) -> Result<(), Problem>;

    /// Its shape, if it is plain data with no ids, and a peer knows that it has the same.
    #[cfg(feature = "replicate")]
    fn plain(&self) -> Option<&Shape>;

    /// Adds the rows of a chunk that has it, in its [`plain`](Self::plain) shape.
    #[cfg(feature = "replicate")]
    fn pack_plain(
        &self,
        world: &World,
        chunk: Chunk<'_>,
        id: ComponentId,
        out: &mut Vec<u8>,
    ) -> Result<(), Misfit> {
        self.pack(world, chunk, id, Purpose::NoFile, out)
    }

    /// It differs whenever what [`encode`](Self::encode) writes does, and takes far less time.
    #[cfg(feature = "replicate")]
    fn digest(&self, _: &World, _: Entity, _secret: &RandomState) -> Option<u64> {
        None
    }

    #[cfg(feature = "replicate")]
    fn decode(&self, mut input: Input<'_>, source: Source<'_>) -> Result<Give, Problem> {
        if let (Some(shape), [PACKED, row @ ..]) = (self.plain(), input.0) {
            let mut value = None;
            shape
                .read(&mut Input(row), |node| self.read(node, source).map(|it| value = Some(it)))?;
            return Ok(value.expect("it has just been read"));
        }
        let node: Node = Node::take(&mut input)?;
        input.end().and_then(|()| self.read(&node, source))
    }

    /// The values of some entities.
    fn stage<'a>(
        &self,
        data: &Data<'a>,
        entities: &[Entity],
        source: Source<'_>,
    ) -> Result<Values<'a>, Problem>;
}

fn give<T: Component>(value: T) -> Give {
    Box::new(|update, entity| update.write(entity, value))
}

fn layout_of<T: Component>() -> String {
    let layout: &str = type_name::<T::Layout>().rsplit("::").next().unwrap_or_default();
    format!(
        "{} bytes, {layout}{}",
        size_of::<T>(),
        if T::ROW_VERSIONS { ", row versions" } else { "" }
    )
}

/// Starts a plain value that is encoded alone. No tree starts with it.
#[cfg(feature = "replicate")]
pub(crate) const PACKED: u8 = 255;

/// A component that goes through serde.
pub(super) struct Typed<T> {
    form: Form,
    outline: Option<Node>,
    /// The outline, if it is a whole shape. Only then do peers know that they have the same.
    #[cfg(feature = "replicate")]
    agreed: Option<Shape>,
    /// From the first value that has shown it.
    shape: OnceLock<Shape>,
    /// Whether the first value for a peer had the agreed shape.
    #[cfg(feature = "replicate")]
    is_as_agreed: OnceLock<bool>,
    ty: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Typed<T> {
    pub(super) fn new() -> Self {
        let form = Form::of::<T>();
        let outline = form.outline();
        #[cfg(feature = "replicate")]
        let agreed = outline.clone().and_then(|tree| Shape::new(tree).ok());
        Typed {
            form,
            outline,
            #[cfg(feature = "replicate")]
            agreed,
            shape: OnceLock::new(),
            #[cfg(feature = "replicate")]
            is_as_agreed: OnceLock::new(),
            ty: PhantomData,
        }
    }
}

#[cfg(feature = "replicate")]
impl<T: Component + Serialize + DeserializeOwned> Typed<T> {
    /// The agreed shape, unless the first value for a peer had another. The entity has a value.
    fn agreed_shape(&self, world: &World, entity: Entity) -> Option<&Shape> {
        let is_so = |shape: &&Shape| {
            *self.is_as_agreed.get_or_init(|| self.shape(world, entity) == Some(shape))
        };
        self.agreed.as_ref().filter(is_so)
    }
}

impl<T: Component + DeserializeOwned> Typed<T> {
    /// The values of some rows in bulk, each of `size` bytes. A list of them all takes fresh pages, which
    /// cost more than the reading does. So where a second reading must give the same, this only checks
    /// the rows, and they are read again on their way into their table.
    fn stage_plain<'a>(
        &self,
        mut bytes: &'a [u8],
        size: usize,
        rows: usize,
    ) -> Result<Values<'a>, Misfit> {
        // Constant, so that other types don't compile it.
        if const { size_of::<T>() > 0 && !needs_drop::<T>() }
            && size == size_of::<T>()
            && !self.form.may_hold_ids()
        {
            for row in bytes.chunks_exact(size_of::<T>()) {
                unpack::<T>(row)?;
            }
            let read = |row: &[u8]| unpack::<T>(row).expect("it has been read before");
            return Ok(Values::packed(bytes, read));
        }
        let mut values = Vec::with_capacity(rows);
        for _ in 0..rows {
            values.push(unpack::<T>(bytes.split_off(..size).ok_or(Misfit)?)?);
        }
        Ok(Values::new(values))
    }
}

impl<T: Component + Serialize + DeserializeOwned> ComponentCodec for Typed<T> {
    fn register(&self, world: &mut World) -> Result<ComponentId, Error> {
        let id = world.register::<T>();
        if self.form.may_hold_ids() {
            world.set_remap(super::clones::remap::<T>);
        }
        Ok(id)
    }

    fn layout(&self) -> String {
        layout_of::<T>()
    }

    #[cfg(feature = "replicate")]
    fn outline(&self) -> Option<&Node> {
        self.outline.as_ref()
    }

    fn shape(&self, world: &World, entity: Entity) -> Option<&Shape> {
        // Only for a sure form does the answer not depend on which value came first.
        self.shape.get().filter(|_| self.form.is_sure()).or_else(|| {
            self.outline.as_ref()?;
            let shape = Shape::of::<T>(&*world.get::<T>(entity).ok()?)?;
            Some(self.shape.get_or_init(|| shape))
        })
    }

    fn pack(
        &self,
        _: &World,
        chunk: Chunk<'_>,
        _: ComponentId,
        purpose: Purpose,
        out: &mut Vec<u8>,
    ) -> Result<(), Misfit> {
        let (size, start): (usize, usize) = (self.shape.get().ok_or(Misfit)?.size, out.len());
        out.resize(start + chunk.len() * size, 0);
        let mut rows: &mut [u8] = &mut out[start..];
        chunk.try_each_value(|value: &T| pack(value, rows.split_off_mut(..size).ok_or(Misfit)?))?;
        if purpose == Purpose::NoFile || self.form.is_sure() {
            return Ok(());
        }
        (0..chunk.len())
            .try_for_each(|row| unpack::<T>(&out[start + row * size..][..size]).map(drop))
    }

    fn get(
        &self,
        world: &World,
        entity: Entity,
        _: ComponentId,
        purpose: Purpose,
    ) -> Result<Node, Problem> {
        tree::<T>(&*world.get::<T>(entity).map_err(Problem::new)?, &self.form, purpose)
    }

    fn put_trees(
        &self,
        _: &World,
        chunk: Chunk<'_>,
        _: ComponentId,
        purpose: Purpose,
        out: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        let mut row = 0;
        let outcome = chunk.try_each_value(|value: &T| {
            tree(value, &self.form, purpose)?.put(out);
            row += 1;
            Ok(())
        });
        outcome.map_err(|problem: Problem| problem.of(chunk.entities()[row]))
    }

    fn read(&self, node: &Node, source: Source<'_>) -> Result<Give, Problem> {
        source.read::<T>(node).map(give)
    }

    #[cfg(feature = "replicate")]
    fn plain(&self) -> Option<&Shape> {
        self.agreed.as_ref().filter(|_| !self.form.may_hold_ids())
    }

    #[cfg(feature = "replicate")]
    fn pack_plain(
        &self,
        world: &World,
        chunk: Chunk<'_>,
        id: ComponentId,
        out: &mut Vec<u8>,
    ) -> Result<(), Misfit> {
        self.agreed_shape(world, *chunk.entities().first().ok_or(Misfit)?).ok_or(Misfit)?;
        self.pack(world, chunk, id, Purpose::NoFile, out)
    }

    #[cfg(feature = "replicate")]
    fn digest(&self, world: &World, entity: Entity, secret: &RandomState) -> Option<u64> {
        super::digest::digest::<T>(&*world.get::<T>(entity).ok()?, secret)
    }

    #[cfg(feature = "replicate")]
    fn encode(
        &self,
        world: &World,
        entity: Entity,
        id: ComponentId,
        out: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        if let Some(shape) = self.agreed_shape(world, entity) {
            let start: usize = out.len();
            out.push(PACKED);
            out.resize(start + 1 + shape.size, 0);
            if pack::<T>(&*world.get::<T>(entity).map_err(Problem::new)?, &mut out[start + 1..])
                .is_ok()
            {
                return Ok(());
            }
            out.truncate(start);
        }
        self.get(world, entity, id, Purpose::NoFile).map(|node: Node| node.put(out))
    }

    #[cfg(feature = "replicate")]
    fn decode(&self, mut input: Input<'_>, source: Source<'_>) -> Result<Give, Problem> {
        if let (Some(shape), [PACKED, row @ ..]) = (&self.agreed, input.0) {
            // It may hold a box, whose memory only the way through a tree counts.
            if needs_drop::<T>() && row.len() == shape.size {
                let compact = Reading { compact: true, ..Reading::default() };
                let mut value = None;
                shape.read(&mut Input(row), |node| {
                    node.read_part::<T>(&compact).map(|it| value = Some(it))
                })?;
                return Ok(give(value.expect("it has just been read")));
            }
            let value: Option<T> = (row.len() == shape.size).then(|| unpack(row).ok()).flatten();
            return value
                .map(give)
                .ok_or_else(|| Problem::new("its bytes are not a value of this type"));
        }
        let node: Node = Node::take(&mut input)?;
        input.end().and_then(|()| self.read(&node, source))
    }

    fn stage<'a>(
        &self,
        data: &Data<'a>,
        entities: &[Entity],
        source: Source<'_>,
    ) -> Result<Values<'a>, Problem> {
        if let (Data::Plain(shape, bytes), None) = (data, source.migration)
            && (self.shape.get() == Some(shape) || shape.fits::<T>(bytes))
            && let Ok(values) = self.stage_plain(bytes, shape.size, entities.len())
        {
            return Ok(values);
        }
        let mut values: Vec<T> = Vec::new();
        data.each(entities, source, &mut |node: &Node, source: Source<'_>| {
            source.read(node).map(|value: T| values.push(value))
        })?;
        Ok(Values::new(values))
    }
}

/// A component whose value is not kept, and comes back as its default.
pub(super) struct Derived<T>(pub(super) Shape, pub(super) PhantomData<fn() -> T>);

impl<T: Component + Default> ComponentCodec for Derived<T> {
    fn register(&self, world: &mut World) -> Result<ComponentId, Error> {
        Ok(world.register_default::<T>())
    }

    fn layout(&self) -> String {
        layout_of::<T>()
    }

    #[cfg(feature = "replicate")]
    fn outline(&self) -> Option<&Node> {
        Some(&self.0.tree)
    }

    #[cfg(feature = "replicate")]
    fn plain(&self) -> Option<&Shape> {
        Some(&self.0)
    }

    #[cfg(feature = "replicate")]
    fn encode(
        &self,
        _: &World,
        _: Entity,
        _: ComponentId,
        out: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        out.push(PACKED);
        Ok(())
    }

    fn shape(&self, _: &World, _: Entity) -> Option<&Shape> {
        Some(&self.0)
    }

    fn pack(
        &self,
        _: &World,
        _: Chunk<'_>,
        _: ComponentId,
        _: Purpose,
        _: &mut Vec<u8>,
    ) -> Result<(), Misfit> {
        Ok(())
    }

    fn get(&self, _: &World, _: Entity, _: ComponentId, _: Purpose) -> Result<Node, Problem> {
        Ok(Value::Null.into())
    }

    fn read(&self, _: &Node, _: Source<'_>) -> Result<Give, Problem> {
        Ok(give(T::default()))
    }

    fn stage<'a>(
        &self,
        _: &Data<'a>,
        entities: &[Entity],
        _: Source<'_>,
    ) -> Result<Values<'a>, Problem> {
        Ok(Values::new(entities.iter().map(|_| T::default()).collect()))
    }
}

/// A runtime component.
pub(super) struct Runtime {
    pub(super) name: String,
    pub(super) align: usize,
    pub(super) shape: Shape,
}

impl Runtime {
    fn bytes(&self, node: &Node, source: Source<'_>) -> Result<Vec<u8>, Problem> {
        let bytes: Vec<u8> = source.read(node)?;
        match (bytes.len(), self.shape.size) {
            (given, size) if given == size => Ok(bytes),
            (given, size) => {
                Err(Problem::new(format_args!("it has {given} bytes, but should have {size}"))
                    .on_line(node.line))
            }
        }
    }
}

impl ComponentCodec for Runtime {
    fn register(&self, world: &mut World) -> Result<ComponentId, Error> {
        world.register_runtime(&self.name, self.shape.size, self.align)
    }

    fn layout(&self) -> String {
        format!("{} bytes, at run time", self.shape.size)
    }

    #[cfg(feature = "replicate")]
    fn outline(&self) -> Option<&Node> {
        Some(&self.shape.tree)
    }

    #[cfg(feature = "replicate")]
    fn plain(&self) -> Option<&Shape> {
        Some(&self.shape)
    }

    #[cfg(feature = "replicate")]
    fn encode(
        &self,
        world: &World,
        entity: Entity,
        id: ComponentId,
        out: &mut Vec<u8>,
    ) -> Result<(), Problem> {
        out.push(PACKED);
        out.extend_from_slice(&world.get_bytes(entity, id).map_err(Problem::new)?);
        Ok(())
    }

    fn shape(&self, _: &World, _: Entity) -> Option<&Shape> {
        Some(&self.shape)
    }

    fn pack(
        &self,
        world: &World,
        chunk: Chunk<'_>,
        id: ComponentId,
        _: Purpose,
        out: &mut Vec<u8>,
    ) -> Result<(), Misfit> {
        chunk.entities().iter().try_for_each(|&entity: &Entity| {
            out.extend_from_slice(&world.get_bytes(entity, id).map_err(|_: Error| Misfit)?);
            Ok(())
        })
    }

    fn get(
        &self,
        world: &World,
        entity: Entity,
        id: ComponentId,
        _: Purpose,
    ) -> Result<Node, Problem> {
        Ok(Value::Bytes(world.get_bytes(entity, id).map_err(Problem::new)?.into_owned()).into())
    }

    fn read(&self, node: &Node, source: Source<'_>) -> Result<Give, Problem> {
        let (bytes, name, align): (Vec<u8>, String, usize) =
            (self.bytes(node, source)?, self.name.clone(), self.align);
        Ok(Box::new(move |update, entity| {
            let id = update.world().register_runtime(&name, bytes.len(), align)?;
            update.write_bytes(entity, id, &bytes)
        }))
    }

    fn stage<'a>(
        &self,
        data: &Data<'a>,
        entities: &[Entity],
        source: Source<'_>,
    ) -> Result<Values<'a>, Problem> {
        let mut all: Vec<u8> = Vec::new();
        match data {
            Data::Plain(shape, bytes) if *shape == self.shape && source.migration.is_none() => {
                all.extend_from_slice(bytes)
            }
            _ => data.each(entities, source, &mut |node: &Node, source: Source<'_>| {
                self.bytes(node, source).map(|bytes: Vec<u8>| all.extend(bytes))
            })?,
        }
        Ok(Values::bytes(all, self.shape.size))
    }
}

/// A change that has been prepared and can't fail. It holds the panics of what it drops.
pub(crate) type Change = Box<dyn FnOnce(&mut World, &mut Unwind)>;

/// Sets or removes a resource.
pub(super) fn replace_resource<T: Send + Sync + 'static>(value: Option<T>) -> Change {
    Box::new(|world: &mut World, unwind: &mut Unwind| {
        unwind.discard(match value {
            Some(value) => world.insert_resource(value),
            None => world.remove_resource::<T>().ok(),
        });
    })
}

pub(crate) trait ResourceCodec: Send + Sync {
    #[cfg(feature = "replicate")]
    fn get(&self, world: &World) -> Option<Result<Node, Problem>> {
        self.tree(world, Purpose::NoFile)
    }

    fn tree(&self, world: &World, purpose: Purpose) -> Option<Result<Node, Problem>>;

    /// Whether it has changed since a time, if the world has it and a host may send it.
    #[cfg(feature = "replicate")]
    fn changed(&self, _: &World, _since: Version) -> Option<bool> {
        None
    }

    /// Without a value, the change removes it.
    fn read(&self, node: Option<&Node>, source: Source<'_>) -> Result<Change, Problem>;
}

/// A resource that goes through serde.
pub(super) struct TypedResource<T>(pub(super) Form, pub(super) PhantomData<fn() -> T>);

impl<T: Serialize + DeserializeOwned + Send + Sync + 'static> ResourceCodec for TypedResource<T> {
    fn tree(&self, world: &World, purpose: Purpose) -> Option<Result<Node, Problem>> {
        world.resource::<T>().ok().map(|value| tree(value, &self.0, purpose))
    }

    #[cfg(feature = "replicate")]
    fn changed(&self, world: &World, since: Version) -> Option<bool> {
        world.resource::<T>().ok().map(|_| world.resource_changed::<T>(since))
    }

    fn read(&self, node: Option<&Node>, source: Source<'_>) -> Result<Change, Problem> {
        Ok(replace_resource(node.map(|node: &Node| source.read::<T>(node)).transpose()?))
    }
}
