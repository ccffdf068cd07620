//! The id of an entity, plain and in lanes.

use std::any::TypeId;
use std::num::NonZeroU64;
use std::{fmt, ptr};

use harrow_kernels::__private::flow::{Equal, OrderedByLane};
use harrow_kernels::__private::{Field, Kind, Locator, NeverZero};
use harrow_kernels::random::{Draws, DrawsLanes, Id, Stream};
use harrow_kernels::{Lanes, Mask, Optional, Simd, U32, U64};

/// The last generation of a slot. The bit above it marks an id that no world hands out, such as a
/// command buffer's placeholder.
pub(crate) const LAST_GENERATION: u32 = u32::MAX >> 1;

/// The id of an entity: the index of a slot, and a generation. Once the entity is despawned, its id
/// is never alive again in that world. `Option<Entity>` is 8 bytes too.
///
/// An id doesn't know its world. In another world it names whatever has the same slot and generation.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let old = world.spawn(());
/// world.despawn(old)?;
/// let new = world.spawn(());
/// assert_eq!(new.index(), old.index());
/// assert!(!world.contains(old));
/// assert_eq!(Entity::from_bits(new.to_bits()), Some(new));
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Entity(NonZeroU64);

impl Entity {
    /// An id that is never alive, for a field that refers to nothing.
    pub const DANGLING: Entity = Entity(NonZeroU64::MAX);

    /// `generation` is at least 1.
    #[inline]
    pub(crate) fn new(index: u32, generation: u32) -> Entity {
        Entity::from_bits(u64::from(generation) << 32 | u64::from(index))
            .unwrap_or(Entity::DANGLING)
    }

    /// The placeholder numbered `index` of the recording `tag`, which is at most `LAST_TAG`.
    #[inline]
    pub(crate) fn placeholder(index: u32, tag: u32) -> Entity {
        Entity::new(index, !LAST_GENERATION | tag)
    }

    /// The greatest tag whose placeholders aren't `DANGLING`.
    pub(crate) const LAST_TAG: u32 = LAST_GENERATION - 1;

    /// Its recording, if it is a placeholder.
    #[inline]
    pub(crate) fn tag(self) -> Option<u32> {
        (self.generation() > LAST_GENERATION).then_some(self.generation() & LAST_GENERATION)
    }

    /// The slot. No two live entities of a world share one.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0.get() as u32
    }

    /// How many entities the slot has held, this one included.
    #[inline]
    pub const fn generation(self) -> u32 {
        (self.0.get() >> 32) as u32
    }

    /// The generation in the high half and the index in the low.
    #[inline]
    pub const fn to_bits(self) -> u64 {
        self.0.get()
    }

    /// The inverse of [`to_bits`](Self::to_bits), or `None` if the generation is 0.
    #[inline]
    pub const fn from_bits(bits: u64) -> Option<Entity> {
        match NonZeroU64::new(bits) {
            Some(id) if bits >> 32 != 0 => Some(Entity(id)),
            _ => None,
        }
    }
}

/// `3v1` is generation 1 of slot 3.
impl Entity {
    /// The id that `Display` writes so, as `3v1`.
    pub fn parse(text: &str) -> Option<Entity> {
        let number = |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+'));
        let (index, generation) = text.split_once('v')?;
        Entity::from_bits(u64::from(number(generation)?) << 32 | u64::from(number(index)?))
    }
}

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.index(), self.generation())
    }
}

impl fmt::Debug for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// One [`Entity`] for each lane.
///
/// ```
/// # use harrow_ecs::prelude::*;
/// #[derive(Component, Lanes, Clone, Copy)]
/// struct Target(Entity);
///
/// #[kernel]
/// fn forget(target: &mut Target, #[uniform] gone: Entity) {
///     if target.0 == gone {
///         target.0 = Entity::DANGLING;
///     }
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct EntityLanes<S: Simd> {
    index: U32<S>,
    /// 0 in a lane that came from zeroed memory.
    generation: U32<S>,
}

impl<S: Simd> EntityLanes<S> {
    /// Each lane's [`Entity::index`].
    #[inline(always)]
    pub fn index(self) -> U32<S> {
        self.index
    }

    /// Each lane's [`Entity::to_bits`].
    #[inline(always)]
    pub fn to_bits(self) -> U64<S> {
        U64::from_halves(self.index, self.generation)
    }

    /// Where the ids are the same.
    #[inline(always)]
    pub fn eq(self, other: impl Into<Self>) -> Mask<S> {
        let other: Self = other.into();
        self.index.eq(other.index) & self.generation.eq(other.generation)
    }

    /// Where the ids differ.
    #[inline(always)]
    pub fn ne(self, other: impl Into<Self>) -> Mask<S> {
        !self.eq(other)
    }
}

harrow_kernels::__impl_plain!(impl[] Entity where []; EntityLanes<__S>);
harrow_kernels::__impl_vector! {
    impl[] EntityLanes<__S> where []; plain Entity;
    |mask, yes, no| Self {
        index: mask.select(yes.index, no.index),
        generation: mask.select(yes.generation, no.generation),
    }
}

impl<S: Simd> Equal<S> for EntityLanes<S> {
    #[inline(always)]
    fn equal(a: Self, b: Self) -> Mask<S> {
        a.eq(b)
    }
}

impl<S: Simd> OrderedByLane for EntityLanes<S> {}

// SAFETY: it is a `u64` that isn't 0. Loading takes any bits, and storing replaces zeros.
#[doc(hidden)]
unsafe impl Field for Entity {
    type Of<S: Simd> = EntityLanes<S>;
    const KIND: Kind = Kind::Exact;
    const FILLER: u64 = u64::MAX;

    #[inline(always)]
    fn splat<S: Simd>(value: Entity) -> EntityLanes<S> {
        EntityLanes { index: value.index().into(), generation: value.generation().into() }
    }

    #[inline(always)]
    unsafe fn load_run<S: Simd>(from: *const Entity) -> EntityLanes<S> {
        // SAFETY: the same contract, for a type of the same size.
        let [index, generation]: [U32<S>; 2] =
            unsafe { u64::load_run::<S>(from.cast()) }.to_halves();
        EntityLanes { index, generation }
    }

    #[inline(always)]
    unsafe fn store_run<S: Simd>(to: *mut Entity, lanes: EntityLanes<S>) {
        let valid: EntityLanes<S> = lanes.generation.eq(0).select(Entity::DANGLING, lanes);
        // SAFETY: the same contract, for a type of the same size.
        unsafe { u64::store_run::<S>(to.cast(), valid.to_bits()) }
    }

    fn show(value: Entity) -> String {
        format!("{value:?}")
    }

    fn parse(text: &str) -> Result<Entity, String> {
        Entity::parse(text).ok_or_else(|| "an id such as `3v1`".to_owned())
    }

    fn number(value: Entity) -> f64 {
        value.index().into()
    }
}

/// Whether a field can be read as an `Option<Entity>`.
#[inline(always)]
fn is_id<F: Field>() -> bool {
    TypeId::of::<F>() == TypeId::of::<Entity>()
        || TypeId::of::<F>() == TypeId::of::<Option<Entity>>()
}

/// Calls `each` on the first field of `value` that is an `Entity` or an `Option` of one.
#[inline(always)]
pub(crate) fn first_id<T: Lanes>(value: &T, each: impl Fn(Entity)) {
    struct First(Option<usize>);

    impl Locator for First {
        #[inline(always)]
        fn field<F: Field>(&mut self, offset: usize) -> *mut F {
            self.0 = self.0.or(is_id::<F>().then_some(offset));
            ptr::null_mut()
        }
    }

    let mut first = First(None);
    T::visit(&mut first, 0);
    if let Some(offset) = first.0 {
        // SAFETY: `Lanes` promises such a field at that offset in the value.
        let id = unsafe {
            ptr::from_ref(value).byte_add(offset).cast::<Option<Entity>>().read_unaligned()
        };
        each(id.unwrap_or(Entity::DANGLING));
    }
}

// SAFETY: it is a transparent `NonZeroU64`, of which any bits are a valid `Option`.
#[doc(hidden)]
unsafe impl NeverZero for Entity {
    type Value<S: Simd> = EntityLanes<S>;

    #[inline(always)]
    fn splat_option<S: Simd>(value: Option<Entity>) -> Optional<EntityLanes<S>, S> {
        Optional::new(value.unwrap_or(Entity::DANGLING).into(), value.is_some().into())
    }

    #[inline(always)]
    unsafe fn load_options<S: Simd>(from: *const Option<Entity>) -> Optional<EntityLanes<S>, S> {
        // SAFETY: the same contract, for a type of the same size whose load takes zeros.
        let value = unsafe { Entity::load_run::<S>(from.cast()) };
        Optional::new(value, value.generation.ne(0))
    }

    #[inline(always)]
    unsafe fn store_options<S: Simd>(to: *mut Option<Entity>, lanes: Optional<EntityLanes<S>, S>) {
        let (set, valid) =
            (lanes.is_some(), lanes.value.generation.eq(0).select(Entity::DANGLING, lanes.value));
        let bits = U64::from_halves(set.select(valid.index, 0), set.select(valid.generation, 0));
        // SAFETY: the same contract, for a type of the same size.
        unsafe { u64::store_run::<S>(to.cast(), bits) }
    }
}

/// Replaces each field of `value` that is an `Entity` or an `Option` of one, however deep.
#[inline]
pub(crate) fn map_fields<T: Lanes>(value: &mut T, map: &mut dyn FnMut(Entity) -> Entity) {
    struct Mapper<'a> {
        value: *mut u8,
        map: &'a mut dyn FnMut(Entity) -> Entity,
    }

    impl Locator for Mapper<'_> {
        #[inline(always)]
        fn field<F: Field>(&mut self, offset: usize) -> *mut F {
            if is_id::<F>() {
                // SAFETY: `Lanes` promises such a field at this offset in the value, which is borrowed
                // mutably, and that the value stays valid whatever id that is given. An `Entity` is a `Some`.
                unsafe {
                    let id = self.value.add(offset).cast::<Option<Entity>>();
                    id.write_unaligned(id.read_unaligned().map(&mut *self.map));
                }
            }
            ptr::null_mut()
        }
    }

    // Most types are all 32-bit fields, and the mere look at one would keep it from being copied whole.
    if const { T::WORDS * 4 < size_of::<T>() } {
        T::visit(&mut Mapper { value: ptr::from_mut(value).cast(), map }, 0);
    }
}

impl harrow_kernels::random::Owner for Entity {}
impl<S: Simd> harrow_kernels::random::Owner for EntityLanes<S> {}

impl Id for Entity {
    type Draws = Draws;

    #[inline(always)]
    fn draws(self, stream: Stream) -> Draws {
        stream.of(self.to_bits())
    }
}

impl<S: Simd> Id for EntityLanes<S> {
    type Draws = DrawsLanes<S>;

    #[inline(always)]
    fn draws(self, stream: Stream) -> DrawsLanes<S> {
        stream.of(self.to_bits())
    }
}
