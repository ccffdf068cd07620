//! Finding the entity ids inside a value.

#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use super::Entity;

/// A value whose entity ids can be replaced, as a command buffer does with its placeholders.
///
/// `#[derive(Component)]` finds by itself the fields that have this trait, and what has it inside
/// tuples, arrays, `Option`, `Box` and the collections of `std`. It can't see through a generic
/// parameter, a type alias of a tuple or a map, or `repr(packed)`, and of the types that are
/// components already it maps only `Vec<Entity>`. Derive the trait for a struct or
/// an enum inside a component. If the component itself
/// implements it, that is used in place of its fields.
///
/// ```
/// use harrow_ecs::{MapEntities, prelude::*};
///
/// #[derive(MapEntities)]
/// enum Order {
///     Wait,
///     Follow { leader: Entity, distance: f32 },
/// }
///
/// #[derive(Component)]
/// struct Orders(Vec<Order>);
///
/// let mut world = World::new();
/// let mut buffer = CommandBuffer::new();
/// let mut commands = buffer.record()?;
/// let leader = commands.spawn(());
/// commands.spawn(Orders(vec![Order::Wait, Order::Follow { leader, distance: 2.0 }]));
/// let real = buffer.play(&mut world)?.resolve(leader);
///
/// let orders = world.query_ref::<&Orders>().single()?;
/// assert!(matches!(orders.0[1], Order::Follow { leader, .. } if Some(leader) == real));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub trait MapEntities {
    /// Replaces each id with what `map` gives for it.
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity);
}

impl MapEntities for Entity {
    #[inline]
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        *self = map(*self);
    }
}

impl<T: MapEntities + ?Sized> MapEntities for Box<T> {
    fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
        (**self).map_entities(map);
    }
}

macro_rules! in_place {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        impl<T: MapEntities, $($generics)*> MapEntities for $ty {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                self.iter_mut().for_each(|value: &mut T| value.map_entities(map));
            }
        }
    )*};
}

in_place! {
    [] Option<T>;
    [] [T];
    [const N: usize] [T; N];
    [] Vec<T>;
    [] VecDeque<T>;
}

/// Collections that are ordered or hashed by what may change.
macro_rules! rebuilt {
    ($([$($generics:tt)*] $ty:ty: $item:ty, |$value:ident| $key:expr;)*) => {$(
        impl<$($generics)*> MapEntities for $ty {
            fn map_entities(&mut self, map: &mut dyn FnMut(Entity) -> Entity) {
                let mapped = std::mem::take(self).into_iter().map(|mut $value: $item| {
                    $key.map_entities(map);
                    $value
                });
                *self = mapped.collect();
            }
        }
    )*};
}

rebuilt! {
    [T: MapEntities + Ord] BTreeSet<T>: T, |value| value;
    [T: MapEntities + Eq + Hash, H: BuildHasher + Default] HashSet<T, H>: T, |value| value;
    [K: MapEntities + Ord, V] BTreeMap<K, V>: (K, V), |entry| entry.0;
    [K: MapEntities + Eq + Hash, V, H: BuildHasher + Default] HashMap<K, V, H>: (K, V), |entry| entry.0;
}

/// Maps a field if its type has the trait where the derive is written. An inherent method wins over
/// a trait's, but only if its bounds hold.
pub struct Field<'a, T: ?Sized>(pub &'a mut T);

impl<T: MapEntities + ?Sized> Field<'_, T> {
    /// Maps it, and returns true.
    #[inline]
    pub fn try_map(self, map: &mut dyn FnMut(Entity) -> Entity) -> bool {
        self.0.map_entities(map);
        true
    }
}

/// A container whose contents the derive can go into.
pub trait Holds {
    type Inner: ?Sized;
    fn each(&mut self, visit: impl FnMut(&mut Self::Inner));
}

macro_rules! holds {
    ($([$($generics:tt)*] $ty:ty, |$this:ident| $inner:expr;)*) => {$(
        impl<$($generics)*> Holds for $ty {
            type Inner = T;

            #[inline]
            fn each(&mut self, visit: impl FnMut(&mut T)) {
                let $this: &mut Self = self;
                $inner.for_each(visit);
            }
        }
    )*};
}

holds! {
    [T] Option<T>, |all| all.iter_mut();
    [T] [T], |all| all.iter_mut();
    [T, const N: usize] [T; N], |all| all.iter_mut();
    [T] Vec<T>, |all| all.iter_mut();
    [T] VecDeque<T>, |all| all.iter_mut();
    [T: ?Sized] Box<T>, |one| std::iter::once(&mut **one);
    [K, T] BTreeMap<K, T>, |map| map.values_mut();
    [K, T, H] HashMap<K, T, H>, |map| map.values_mut();
}

impl<C: Holds + ?Sized> Field<'_, C> {
    /// Visits what it holds.
    #[inline]
    pub fn each_inner(self, visit: impl FnMut(&mut C::Inner)) {
        self.0.each(visit);
    }
}

/// What is called for a type that lacks the trait.
pub trait NoEntities: Sized {
    /// Returns false.
    #[inline(always)]
    fn try_map(self, _: &mut dyn FnMut(Entity) -> Entity) -> bool {
        false
    }

    /// Visits nothing.
    #[inline(always)]
    fn each_inner<T: ?Sized>(self, _: impl FnMut(&mut T)) {}
}

impl<T: ?Sized> NoEntities for Field<'_, T> {}
