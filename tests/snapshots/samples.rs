//! A component of every sort, in a table that a random number can index, and their schema.

use harrow_ecs::ComponentId;
use harrow_ecs::prelude::*;
use harrow_ecs::relation::shape::{ManyTargets, OneTarget, Pairs, Symmetric, Tree};
use harrow_ecs::save::{Schema, Type};
use serde::{Deserialize, Serialize};

use crate::counted::Counted;
use crate::kinds::{Bound, Loose};

#[derive(Component, Lanes, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plain(pub u32);

#[derive(Component, Lanes, Clone, Copy, Serialize, Deserialize)]
#[harrow(split)]
pub struct Split {
    pub count: u32,
    pub small: u8,
    pub time: f64,
}

#[derive(Component, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[harrow(shared)]
pub struct Team(pub String);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[harrow(row_versions)]
pub struct Exact(pub u32);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[repr(align(128))]
pub struct Wide(pub u32);

/// It is neither `Copy` nor dropped.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Cloned(pub u16);

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Marker;

#[derive(Component, Clone, Copy, Serialize, Deserialize)]
pub struct Aim(pub Entity);

/// It is derived, and can't be cloned.
#[derive(Component, Default)]
pub struct Handle(pub Counted);

/// A resource.
#[derive(Clone, Serialize, Deserialize)]
pub struct Score(pub Counted);

pub trait Sample: Component {
    fn new(number: u32) -> Self;
    /// What a snapshot and a file keep of it.
    fn bits(&self) -> u64;
}

macro_rules! samples {
    ($($ty:ty: $new:expr, $bits:expr;)*) => {
        $(impl Sample for $ty {
            fn new(number: u32) -> Self {
                ($new as fn(u32) -> Self)(number)
            }

            fn bits(&self) -> u64 {
                ($bits as fn(&Self) -> u64)(self)
            }
        })*

        pub static COLUMNS: &[Column] = &[$(Column::of::<$ty>(),)* RUNTIME];
    };
}

samples! {
    Plain: Plain, |it| it.0.into();
    Split: |n| Split { count: n, small: n as u8, time: f64::from(n) / 7.0 },
        |it| it.time.to_bits() ^ (u64::from(it.count) << 8 | u64::from(it.small));
    Team: |n| Team((n % 3).to_string()), |it| it.0.parse().unwrap();
    Exact: Exact, |it| it.0.into();
    Wide: Wide, |it| it.0.into();
    Cloned: |n| Cloned(n as u16), |it| it.0.into();
    Marker: |_| Marker, |_| 0;
    Aim: |_| Aim(Entity::DANGLING), |it| it.0.to_bits();
    Counted: Counted::from, |it| (*it.number).into();
    Handle: |n| Handle(n.into()), |_| 0;
}

/// The calls for one component. Those for one entity do nothing if it lacks that.
pub struct Column {
    pub insert: fn(&mut World, Entity, u32),
    pub remove: fn(&mut World, Entity),
    pub set_enabled: fn(&mut World, Entity, bool),
    /// The value, and whether it is enabled.
    pub read: fn(&World, Entity) -> Option<(u64, bool)>,
}

impl Column {
    const fn of<T: Sample>() -> Column {
        Column {
            insert: |world, entity, number| world.insert(entity, T::new(number)).unwrap(),
            remove: |world, entity| _ = world.remove::<T>(entity),
            set_enabled: |world, entity, on| _ = world.set_enabled::<T>(entity, on),
            read: |world, entity| {
                let read = || {
                    (world.get::<T>(entity).unwrap().bits(), world.is_enabled::<T>(entity).unwrap())
                };
                world.has::<T>(entity).then(read)
            },
        }
    }
}

fn mana(world: &World) -> ComponentId {
    world.component_named("mana").unwrap().id()
}

const RUNTIME: Column = Column {
    insert: |world, entity, number| {
        world.insert_bytes(entity, mana(world), &number.to_le_bytes()).unwrap()
    },
    remove: |world, entity| _ = world.remove_by_id(entity, mana(world)),
    set_enabled: |world, entity, on| _ = world.set_enabled_by_id(entity, mana(world), on),
    read: |world, entity| {
        let id = world.components_of(entity).unwrap().find(|info| info.name() == "mana")?.id();
        let bytes = world.get_bytes(entity, id).unwrap()[..].try_into().unwrap();
        Some((u32::from_le_bytes(bytes).into(), world.is_enabled_by_id(entity, id).unwrap()))
    },
};

pub fn schema() -> Schema {
    Schema::new()
        .with(Type::<Plain>::component("plain"))
        .with(Type::<Split>::component("split"))
        .with(Type::<Team>::component("team"))
        .with(Type::<Exact>::component("exact"))
        .with(Type::<Wide>::component("wide"))
        .with(Type::<Cloned>::component("cloned"))
        .with(Type::<Marker>::component("marker"))
        .with(Type::<Aim>::component("aim"))
        .with(Type::<Counted>::component("counted"))
        .with(Type::<Handle>::derived("handle"))
        .with(Type::runtime("mana", 4, 4))
        .with(Type::<Score>::resource("score"))
        .with(Type::<Loose<Tree>>::relation("loose.tree"))
        .with(Type::<Loose<OneTarget>>::relation("loose.one"))
        .with(Type::<Loose<ManyTargets>>::relation("loose.many"))
        .with(Type::<Loose<Pairs>>::relation("loose.pairs"))
        .with(Type::<Bound<OneTarget>>::relation("bound.one"))
        .with(Type::<Bound<ManyTargets>>::relation("bound.many"))
        .with(Type::<Bound<Pairs>>::relation("bound.pairs"))
        .with(Type::<Bound<Symmetric>>::relation("bound.symmetric"))
}

/// One thread and small chunks, so that there are many.
pub fn small() -> Config {
    Config::new().seed(1).threads(1).chunk_bytes(1024)
}

pub fn world_with(config: Config, schema: &Schema) -> World {
    let mut world = World::with_config(config).unwrap();
    world.set_schema(schema).unwrap();
    world
}

/// An empty world that knows all the samples.
pub fn world() -> World {
    world_with(small(), &schema())
}
