//! Finding single entities through a query.

use std::marker::PhantomData;

use super::borrow::Borrow;
use super::seeker::Seeker;
use super::{Filter, Item, Narrowing, Query, ReadOnly, Terms};
use crate::base::debug;
use crate::{Entity, EntityMut, Error};

impl<'w, Q: Terms, F: Filter, W: Borrow<'w>, P: Narrowing> Query<'w, Q, F, W, P> {
    /// The item of one entity. For many, a [`lookup`](Self::lookup) is faster.
    ///
    /// # Errors
    /// If the entity is dead or doesn't match.
    #[inline]
    #[track_caller]
    pub fn get(self, entity: Entity) -> Result<Item<'w, Q>, Error> {
        // SAFETY: the grant is used this once.
        unsafe { self.peek().seeker().item(entity) }
    }

    /// The items of several entities at once.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let (buyer, seller) = (world.spawn(10_u32), world.spawn(0_u32));
    /// let [mut from, mut to] = world.query::<&mut u32>().get_many([buyer, seller])?;
    /// (*from, *to) = (*from - 3, *to + 3);
    /// # drop((from, to));
    /// assert_eq!(*world.get::<u32>(seller)?, 3);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If one is dead, doesn't match, or is listed twice.
    #[inline]
    #[track_caller]
    pub fn get_many<const N: usize>(
        self,
        entities: [Entity; N],
    ) -> Result<[Item<'w, Q>; N], Error> {
        // SAFETY: the grant is used this once.
        unsafe { self.peek().seeker().items(entities) }
    }

    /// A handle that finds any number of entities, each in a few instructions.
    #[inline]
    #[track_caller]
    pub fn lookup(self) -> Lookup<'w, Q, F, P> {
        Lookup { seeker: self.peek().seeker_for(), filter: PhantomData }
    }
}

/// Finds the items of a [`Query`] by entity. A kernel can take one as a parameter, and gets
/// [`LookupLanes`](super::LookupLanes).
///
/// ```
/// # use harrow_ecs::prelude::*;
/// let mut world = World::new();
/// let ids = world.spawn_n(10, |index| index as u32)?;
/// let mut scores = world.query::<&mut u32>().lookup();
/// for hit in [ids[4], ids[9], ids[4]] {
///     *scores.get_mut(hit)? += 10;
/// }
/// assert_eq!(*world.get::<u32>(ids[4])?, 24);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
pub struct Lookup<'w, Q: Terms, F: Filter = (), P = ()> {
    pub(crate) seeker: Seeker<'w, Q, P, F>,
    filter: PhantomData<fn(F) -> F>,
}

impl<'w, Q: Terms, F: Filter, P: Narrowing> Lookup<'w, Q, F, P> {
    /// Whether the entity is alive and matches.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.seeker.find(entity).is_some()
    }

    /// The item of an entity, for terms that only read.
    ///
    /// # Errors
    /// If the entity is dead or doesn't match.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<Item<'w, Q>, Error>
    where
        Q: ReadOnly,
    {
        // SAFETY: nothing is written.
        unsafe { self.seeker.item(entity) }
    }

    /// The item of an entity.
    ///
    /// # Errors
    /// If the entity is dead or doesn't match.
    #[inline(always)]
    pub fn get_mut(&mut self, entity: Entity) -> Result<Item<'_, Q>, Error> {
        // SAFETY: the result borrows the grant mutably.
        unsafe { self.seeker.item(entity) }
    }

    /// The items of several entities at once.
    ///
    /// # Errors
    /// If one is dead, doesn't match, or is listed twice.
    #[inline]
    pub fn get_many_mut<const N: usize>(
        &mut self,
        entities: [Entity; N],
    ) -> Result<[Item<'_, Q>; N], Error> {
        // SAFETY: the result borrows the grant mutably.
        unsafe { self.seeker.items(entities) }
    }
}

impl<Q: Terms, F: Filter, P: Narrowing> Lookup<'_, Q, F, P> {
    /// Calls `apply` for each event, in order, with the item of its target. It returns how many had a
    /// target that is dead or doesn't match. [`EventWriter`](crate::EventWriter) has an example.
    pub fn apply<E>(
        &mut self,
        events: impl IntoIterator<Item = E>,
        target: impl Fn(&E) -> Entity,
        mut apply: impl FnMut(Item<'_, Q>, E),
    ) -> usize {
        let mut missed: usize = 0;
        for event in events {
            match self.get_mut(target(&event)) {
                Ok(item) => apply(item, event),
                Err(_) => missed += 1,
            }
        }
        missed
    }
}

debug!([Q: Terms, F: Filter, P] Lookup<'_, Q, F, P>);

impl EntityMut<'_> {
    /// Several of the entity's components at once, as a query for `Q` gives them.
    ///
    /// ```
    /// # use harrow_ecs::prelude::*;
    /// let mut world = World::new();
    /// let ball = world.spawn((1.0_f32, 2_u8));
    /// let mut ball = world.entity_mut(ball)?;
    /// let (mut place, speed) = ball.fetch::<(&mut f32, &u8)>()?;
    /// *place += f32::from(*speed);
    /// # Ok::<(), harrow_ecs::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the entity doesn't match.
    #[track_caller]
    pub fn fetch<Q: Terms>(&mut self) -> Result<Item<'_, Q>, Error> {
        let id = self.id();
        self.values().query::<Q>().get(id)
    }
}
