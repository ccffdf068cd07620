//! The part of a large world that a viewer cares about.

use std::any::TypeId;
use std::fmt;

use super::slots::{Slots, Stamp, slot_of};
use crate::save::maps::Map;
use crate::spatial::{Near, Place, Point};
use crate::{Entity, World};

type Axes = [f32; 3];
type Found = Vec<(Entity, Axes)>;

#[derive(Clone, Copy, Debug)]
enum Centre {
    At(Axes),
    Around(Entity),
}

/// What is near a point or an entity, for [`Host::set_interest`](super::Host::set_interest).
///
/// The component `P` says where an entity is. One that has none is seen where its parent is, or everywhere if it has
/// no parent. An instance needs its owner to be seen too.
///
/// ```
/// # use harrow_ecs::{prelude::*, replicate::*};
/// let mut world = World::new();
/// let mut host: Host = Host::new(&mut world);
/// let hero = world.spawn([0.0_f32, 0.0]);
/// host.set_interest("ada", Interest::around::<[f32; 2]>(hero, 50.0));
/// host.set_interest("bob", Interest::at::<[f32; 2]>([9.0, 9.0], 50.0).margin(20.0));
/// host.set_interest("cy", None); // she sees everything
/// ```
#[derive(Clone, Copy)]
pub struct Interest {
    centre: Centre,
    radius: f32,
    margin: f32,
    pub(super) place: TypeId,
    pub(super) has_place: fn(&World, Entity) -> bool,
    locate: fn(&World, Entity) -> Option<Axes>,
    search: fn(&World, Axes, f32, &mut Found),
}

fn search<P: Place<Point = V>, V: Point>(
    world: &World,
    centre: Axes,
    radius: f32,
    found: &mut Found,
) {
    let near: Near<P> = world.near();
    near.within(V::from_axes(centre), radius)
        .for_each(|it| found.push((it.entity, it.position.axes())));
}

impl Interest {
    /// What is within `radius` of a point.
    ///
    /// # Panics
    /// If the radius is negative or NaN.
    #[track_caller]
    pub fn at<P: Place>(point: P::Point, radius: f32) -> Interest {
        Interest::new::<P, P::Point>(Centre::At(axes(point)), radius)
    }

    /// What is within `radius` of an entity. While that is dead or has no `P`, its last place counts.
    ///
    /// # Panics
    /// If the radius is negative or NaN.
    #[track_caller]
    pub fn around<P: Place>(entity: Entity, radius: f32) -> Interest {
        Interest::new::<P, P::Point>(Centre::Around(entity), radius)
    }

    /// How much further an entity must go before it leaves the view, so that none flickers at the edge. The default is
    /// a tenth of the radius.
    ///
    /// # Panics
    /// If it is negative or NaN.
    #[track_caller]
    #[must_use]
    pub fn margin(self, margin: f32) -> Interest {
        assert!(margin >= 0.0, "the margin of an interest is {margin}; it must be zero or more");
        Interest { margin, ..self }
    }

    #[track_caller]
    fn new<P: Place<Point = V>, V: Point>(centre: Centre, radius: f32) -> Interest {
        assert!(radius >= 0.0, "the radius of an interest is {radius}; it must be zero or more");
        Interest {
            centre,
            radius,
            margin: radius / 10.0,
            place: TypeId::of::<P>(),
            has_place: World::has::<P>,
            locate: |world, entity| Some(axes(world.get::<P>(entity).ok()?.point())),
            search: search::<P, V>,
        }
    }
}

fn axes(point: impl Point) -> Axes {
    point.axes()
}

impl fmt::Debug for Interest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Interest { centre, radius, margin, .. } = self;
        f.debug_struct("Interest")
            .field("centre", centre)
            .field("radius", radius)
            .field("margin", margin)
            .finish()
    }
}

/// The entities that have a place and are in one viewer's interest, hidden or not.
#[derive(Default)]
pub(super) struct Surroundings {
    /// With when each was last found.
    near: Map<Entity, Stamp>,
    centre: Option<Axes>,
}

impl Surroundings {
    #[inline]
    pub(super) fn contains(&self, entity: Entity) -> bool {
        self.near.contains_key(&entity)
    }

    /// Searches again. Those that come or go are doubtful.
    pub(super) fn follow(
        &mut self,
        world: &World,
        interest: &Interest,
        now: Stamp,
        doubtful: &mut Slots,
    ) {
        let centre = match interest.centre {
            Centre::At(point) => Some(point),
            Centre::Around(entity) => (interest.locate)(world, entity).or(self.centre),
        };
        let mut found = Vec::with_capacity(2 * self.near.len());
        centre.into_iter().for_each(|it| {
            (interest.search)(world, it, interest.radius + interest.margin, &mut found)
        });
        self.centre = centre;
        for (entity, place) in found {
            let distance = || {
                place
                    .iter()
                    .zip(centre.unwrap_or_default())
                    .map(|(a, b)| (a - b) * (a - b))
                    .sum::<f32>()
            };
            match self.near.get_mut(&entity) {
                Some(time) => *time = now,
                None if distance() <= interest.radius * interest.radius => {
                    self.near.insert(entity, now);
                    doubtful.insert(slot_of(entity));
                }
                None => {}
            }
        }
        self.near
            .extract_if(|_, time| *time != now)
            .for_each(|(entity, _)| doubtful.insert(slot_of(entity)));
    }
}
