//! Rollback of all but the resources.

use std::fmt;
use std::sync::Arc;

use crate::base::Unwind;
use crate::component::ComponentInfo;
use crate::entity::Version;
use crate::{Error, World, snapshot};

/// A copy of a world's entities, ids to come, order of rows, enable bits, relations, stable ids and seed, and
/// of what its systems had not yet read of changes and removals. It has no resources or events, and is cheap
/// to clone.
///
/// ```
/// # use harrow_ecs::{prelude::*, transfer::Image};
/// let mut world = World::new();
/// let hero = world.spawn(10_u32);
/// let image = Image::take(&mut world, |_| false)?;
/// world.despawn(hero)?;
/// image.restore(&mut world)?.resume();
/// assert_eq!(*world.get::<u32>(hero)?, 10);
/// # Ok::<(), harrow_ecs::Error>(())
/// ```
#[derive(Clone)]
pub struct Image {
    world: u64,
    seed: u64,
    store: Arc<snapshot::Image>,
}

impl Image {
    /// It shares what hasn't changed with the last image that was taken or restored, while that exists.
    ///
    /// `may_skip` is asked about each component that can't be cloned. The values of one that is skipped come
    /// back as its default, in each chunk whose rows have changed.
    ///
    /// # Errors
    /// If a component can't be cloned, and may not be skipped or has no default.
    pub fn take(
        world: &mut World,
        may_skip: impl Fn(&ComponentInfo) -> bool,
    ) -> Result<Image, Error> {
        Ok(Image { world: world.id, seed: world.seed, store: world.store.image(&may_skip)? })
    }

    /// Takes the world back, or forward, to it. No observer is called. If a `Clone` panics, nothing has
    /// changed. Put your resources back before you resume the result.
    ///
    /// # Errors
    /// If memory runs out. Then nothing has changed.
    ///
    /// # Panics
    /// If it is of another world.
    #[track_caller]
    pub fn restore(&self, world: &mut World) -> Result<Unwind, Error> {
        assert!(self.world == world.id, "this image is of another world");
        let mut unwind = world.store.restore(&self.store)?;
        world.seed = self.seed;
        unwind.catch(|| world.store.sweep());
        Ok(unwind)
    }

    /// Whatever has changed since it was taken has a later version.
    pub fn time(&self) -> Version {
        self.store.time
    }

    /// The bytes of the ids and values in some images, without what those point to. What they share counts
    /// once.
    pub fn bytes<'a>(images: impl IntoIterator<Item = &'a Image>) -> usize {
        snapshot::Image::row_bytes(&Vec::from_iter(images.into_iter().map(|it| &*it.store)))
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Image").field("bytes", &Image::bytes([self])).finish_non_exhaustive()
    }
}
