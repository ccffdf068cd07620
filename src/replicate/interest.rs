//! The part of a large world that a viewer cares about.

use std::any::TypeId;
use std::fmt;

use super::slots::{Slot, Slots, slot_of};
use crate::spatial::{Near, Place, Point};
use crate::{Entity, World};

type Axes = [f32; 3];
type Found = Vec<(Slot, Axes)>;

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
        .for_each(|it| found.push((slot_of(it.entity), it.position.axes())));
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

    /// Those of the slots that no search would find, or that others follow.
    pub(super) fn loose(&self, world: &World, slots: &[Slot]) -> Vec<Slot> {
        let is_loose = |it: Entity| {
            !(self.has_place)(world, it) || world.hierarchy().children(it).next().is_some()
        };
        slots
            .iter()
            .copied()
            .filter(|slot| world.entity_at(slot - 1).is_some_and(is_loose))
            .collect()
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
    pub(super) near: Slots,
    centre: Option<Axes>,
}

impl Surroundings {
    /// Searches again. Those that come or go are doubtful.
    pub(super) fn follow(&mut self, world: &World, interest: &Interest, doubtful: &mut Slots) {
        self.centre = match interest.centre {
            Centre::At(point) => Some(point),
            Centre::Around(entity) => (interest.locate)(world, entity).or(self.centre),
        };
        let Slots { list, bits } = &mut self.near;
        let (mut found, mut now) =
            (Vec::with_capacity(2 * list.len()), Vec::with_capacity(list.len() + 64));
        self.centre.into_iter().for_each(|it| {
            (interest.search)(world, it, interest.radius + interest.margin, &mut found)
        });
        let ([x, y, z], reach) =
            (self.centre.unwrap_or_default(), interest.radius * interest.radius);
        // The bits that are left afterwards are of those that have gone.
        for (slot, at) in found {
            let was_near = bits.contains(slot);
            bits.remove(slot);
            if was_near
                || [at[0] - x, at[1] - y, at[2] - z].map(|it| it * it).iter().sum::<f32>() <= reach
            {
                now.push(slot);
                (!was_near).then(|| doubtful.insert(slot));
            }
        }
        for slot in list.iter().copied() {
            if bits.contains(slot) {
                bits.remove(slot);
                doubtful.insert(slot);
            }
        }
        now.iter().for_each(|slot| bits.insert(*slot));
        *list = now;
    }
}
