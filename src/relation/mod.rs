//! Edges between entities: the hierarchy, links, kinds of your own, and multi-components.
//!
//! They are kept outside the tables, so relating two entities moves no component and makes no table.
//!
//! ```
//! use harrow_ecs::prelude::*;
//!
//! let mut world = World::new();
//! let (cart, crate_, apple) = (world.spawn("cart"), world.spawn(20_u32), world.spawn(1_u32));
//! world.set_parent(crate_, cart)?;
//! world.set_parent(apple, crate_)?;
//! assert_eq!(world.hierarchy().ancestors(apple).collect::<Vec<_>>(), [crate_, cart]);
//!
//! for (mut weight, depth) in world.query::<&mut u32>().hierarchy().descendants(cart) {
//!     *weight += depth as u32;
//! }
//! assert_eq!(world.get::<u32>(apple)?, &3);
//!
//! world.despawn(cart)?;
//! assert!(world.is_empty());
//! # Ok::<(), harrow_ecs::Error>(())
//! ```

mod commands;
mod edit;
mod family;
mod filters;
mod handle;
mod instances;
mod kind;
#[cfg(feature = "glam")]
mod propagate;
#[cfg(feature = "glam")]
mod reparent;
mod terms;
#[cfg(feature = "glam")]
mod transform;
mod walk;

pub use family::{Family, WithChildren};
pub use filters::{WithSource, WithTarget, WithoutSource, WithoutTarget};
pub(crate) use kind::kind;
pub use kind::{ChildOf, Link, OnTargetDespawn, OwnedBy, Relation, shape};
#[cfg(all(feature = "glam", feature = "save"))]
pub(crate) use propagate::{Propagated, Propagation};
pub use terms::{OfParent, OfTarget, TargetColumn};
#[cfg(feature = "glam")]
pub use transform::{Transform, TransformLanes, WorldTransform, WorldTransformLanes};
pub use walk::{AsIds, BreadthFirst, Descendants, Relations, Yields};
