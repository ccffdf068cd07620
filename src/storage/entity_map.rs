//! Finding the entity ids inside a value.

#![forbid(unsafe_code)]

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};

use super::Entity;

/// A value whose entity ids can be replaced, as a command buffer does with its placeholders.
///
/// `#[derive(Component)]` finds the fields that have this trait by itself, unless their type is a
/// generic parameter. Derive it for a struct or an enum inside a component. If the component itself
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

/// What is called for a type that lacks the trait.
pub trait NoEntities: Sized {
    /// Returns false.
    #[inline(always)]
    fn try_map(self, _: &mut dyn FnMut(Entity) -> Entity) -> bool {
        false
    }
}

impl<T: ?Sized> NoEntities for Field<'_, T> {}
