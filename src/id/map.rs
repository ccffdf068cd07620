//! Finding the entity ids inside a value.

#![forbid(unsafe_code)]

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::iter;

use harrow_kernels::Lanes;

use super::{Entity, for_tuples, map_fields};

/// A value whose entity ids can be replaced, as a command buffer does with its placeholders.
///
/// `#[derive(Component)]` finds by itself the fields that have this trait or `Lanes`, also inside tuples,
/// arrays, `Option`, `Box`, `Vec`, `VecDeque`, and the maps and sets of `std`. Derive this trait for any
/// other struct or enum inside a component. If the component itself implements it, that is used in place
/// of its fields.
///
/// The derive can't see through a generic parameter that is bound by neither trait, an alias of a tuple
/// or a map, a tuple that is a key, or `repr(packed)` without `Lanes`. An array, a `Vec` or a boxed slice
/// that is itself the component has its members mapped if they are `Entity` or `Option<Entity>`.
/// A [clone](crate::World::spawn_clone) also finds every id that the world's schema would save.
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

    /// Whether it may have missed ids. One that is written by hand leaves them out on purpose.
    #[doc(hidden)]
    fn is_derived(&self) -> bool {
        false
    }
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

    /// Maps it, and returns whether that was by hand.
    #[inline]
    pub fn try_own(self, map: &mut dyn FnMut(Entity) -> Entity) -> Option<bool> {
        self.0.map_entities(map);
        Some(!self.0.is_derived())
    }
}

/// What is called for a type that has lanes, and so a list of its fields.
pub trait ThroughLanes: Sized {
    /// Maps it, and returns true.
    fn try_lanes(self, map: &mut dyn FnMut(Entity) -> Entity) -> bool;

    /// The same, where it lacks [`MapEntities`].
    #[inline]
    fn try_map(self, map: &mut dyn FnMut(Entity) -> Entity) -> bool {
        self.try_lanes(map)
    }
}

impl<T: Lanes> ThroughLanes for Field<'_, T> {
    #[inline]
    fn try_lanes(self, map: &mut dyn FnMut(Entity) -> Entity) -> bool {
        map_fields(self.0, map);
        true
    }
}

/// Maps the members of a list whose type is known only as a parameter.
#[inline(always)]
pub(crate) fn map_members<T: 'static>(members: &mut [T], map: &mut dyn FnMut(Entity) -> Entity) {
    if [TypeId::of::<Entity>(), TypeId::of::<Option<Entity>>()].contains(&TypeId::of::<T>()) {
        members.iter_mut().for_each(|member| map_any(member, map));
    }
}

/// The same for one value.
#[inline(always)]
pub(crate) fn map_any(value: &mut dyn Any, map: &mut dyn FnMut(Entity) -> Entity) {
    macro_rules! each {
        ($($ty:ty),*) => {$(
            if let Some(ids) = value.downcast_mut::<$ty>() {
                return ids.map_entities(map);
            }
        )*};
    }
    each!(Entity, Option<Entity>, Box<Entity>, Box<[Entity]>, Box<[Option<Entity>]>);
}

/// A container whose contents the derive can go into, or a tuple with a member `N`.
pub trait Holds<const N: usize> {
    type Inner: ?Sized;
    fn each(&mut self, visit: impl FnMut(&mut Self::Inner));
}

macro_rules! holds {
    ($([$($generics:tt)*] $ty:ty, $place:tt: $inner:ty, |$this:ident| $all:expr;)*) => {$(
        impl<$($generics)*> Holds<$place> for $ty {
            type Inner = $inner;

            #[inline]
            fn each(&mut self, visit: impl FnMut(&mut $inner)) {
                let $this: &mut Self = self;
                $all.for_each(visit);
            }
        }
    )*};
}

holds! {
    [T] Option<T>, 0: T, |all| all.iter_mut();
    [T] [T], 0: T, |all| all.iter_mut();
    [T, const N: usize] [T; N], 0: T, |all| all.iter_mut();
    [T] Vec<T>, 0: T, |all| all.iter_mut();
    [T] VecDeque<T>, 0: T, |all| all.iter_mut();
    [T: ?Sized] Box<T>, 0: T, |one| iter::once(&mut **one);
    [K, T] BTreeMap<K, T>, 0: T, |map| map.values_mut();
    [K, T, H] HashMap<K, T, H>, 0: T, |map| map.values_mut();
}

macro_rules! tuple {
    (@member [$($all:ident)*] $name:ident $index:tt) => {
        holds!([$($all),*] ($($all,)*), $index: $name, |tuple| iter::once(&mut tuple.$index););
    };
    (@members $all:tt $($name:ident $index:tt)*) => {
        $(tuple!(@member $all $name $index);)*
    };
    ($($name:ident $index:tt)*) => {
        tuple!(@members [$($name)*] $($name $index)*);
    };
}
for_tuples!(tuple);

/// As [`Field`], to go inside.
pub struct Inside<'a, T: ?Sized, const N: usize>(pub &'a mut T);

impl<C: Holds<N> + ?Sized, const N: usize> Inside<'_, C, N> {
    /// Visits what it holds, and returns true.
    #[inline]
    pub fn each_inner(self, visit: impl FnMut(&mut C::Inner)) -> bool {
        self.0.each(visit);
        true
    }
}

/// What is called for a type that lacks both traits. It is tried last, since it takes a reference.
pub trait NoEntities {
    /// Returns false.
    #[inline(always)]
    fn try_map(&self, _: &mut dyn FnMut(Entity) -> Entity) -> bool {
        false
    }

    /// Returns false.
    #[inline(always)]
    fn try_lanes(&self, _: &mut dyn FnMut(Entity) -> Entity) -> bool {
        false
    }

    /// Returns `None`.
    #[inline(always)]
    fn try_own(&self, _: &mut dyn FnMut(Entity) -> Entity) -> Option<bool> {
        None
    }

    /// Returns false.
    #[inline(always)]
    fn each_inner(&self, _: impl FnMut(&mut ())) -> bool {
        false
    }
}

impl<T: ?Sized> NoEntities for Field<'_, T> {}
impl<T: ?Sized, const N: usize> NoEntities for Inside<'_, T, N> {}
