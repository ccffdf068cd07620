//! The whole components. Every contender stores these same types; `hecs` needs no derive.

use bevy_ecs::component::Component as Bevy;
use bytemuck::{Pod, Zeroable};
use flecs_ecs::macros::Component as Flecs;
use glam::Vec3;
use harrow_ecs::Component as Harrow;
use harrow_ecs::kernels::Lanes;
use serde::{Deserialize, Serialize};

#[derive(Harrow, Lanes, Bevy, Flecs, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Position(pub Vec3);

#[derive(Harrow, Lanes, Bevy, Flecs, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Velocity(pub Vec3);

#[derive(Harrow, Bevy, Flecs, Clone, Copy, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Life(pub f32);

/// A drop's id in Harrow, which keys its random numbers.
#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Key(pub harrow_ecs::Entity);

#[derive(Harrow, Lanes, Bevy, Flecs, Clone, Copy)]
pub struct Radius(pub f32);

#[derive(Bevy, Flecs, Clone, Copy)]
pub struct Visible(pub bool);

/// What `insert_remove` and `churn` insert and remove.
#[derive(Harrow, Lanes, Bevy, Flecs, Clone, Copy)]
pub struct Heat(pub f32);

#[derive(Harrow, Lanes, Bevy, Flecs, Clone, Copy, PartialEq)]
pub struct Health(pub f32);

/// A colour that follows from the health.
#[derive(Harrow, Bevy, Flecs, Clone, Copy)]
pub struct Tint(pub Vec3);

/// What an entity works out from its target or its parent.
#[derive(Harrow, Bevy, Flecs, Clone, Copy)]
pub struct Aim(pub Vec3);

/// A child's place, in radii of its parent.
#[derive(Harrow, Bevy, Flecs, Clone, Copy)]
pub struct Offset(pub Vec3);

/// An entity of archetype `n` has one of these for each bit of `n` that is set.
#[derive(Harrow, Bevy)]
pub struct Tag<const BIT: usize>;

/// The number of tags, which allows 1,024 archetypes.
pub const TAGS: usize = 10;

/// Runs `$insert` with each tag of an archetype. It is a macro because each tag has its own type,
/// and each contender its own bound.
macro_rules! for_tags {
    ($archetype:expr, |$tag:ident| $insert:expr) => {
        for_tags!($archetype, $tag, $insert, 0 1 2 3 4 5 6 7 8 9)
    };
    ($archetype:expr, $tag:ident, $insert:expr, $($bit:literal)*) => {$(
        if $archetype & (1 << $bit) != 0 {
            let $tag: $crate::components::Tag<$bit> = $crate::components::Tag;
            $insert;
        }
    )*};
}
pub(crate) use for_tags;
