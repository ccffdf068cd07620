//! Finding out that two worlds differ, and where.

use std::collections::BTreeMap;

use harrow_kernels::__private::StandardFloats;

use super::error::join_path;
use super::outline::Outline;
use super::value::{Node, Value};
use super::{Difference, Place, SaveError, Snapshot};
use crate::{Entity, World};

/// What each of two objects has under each key. `rank` orders the keys.
fn pair_up<K: Ord>(
    objects: [Option<&Node>; 2],
    rank: impl Fn(&str) -> K,
) -> impl Iterator<Item = (String, [Option<&Node>; 2])> {
    let mut both: BTreeMap<(K, String), [Option<&Node>; 2]> = BTreeMap::new();
    for (side, object) in objects.into_iter().enumerate() {
        if let Some(Node { value: Value::Map(entries), .. }) = object {
            for (key, value) in entries {
                both.entry((rank(&key.as_step()), key.as_step())).or_default()[side] = Some(value);
            }
        }
    }
    both.into_iter()
        .map(|((_, key), values): ((K, String), [Option<&Node>; 2])| (key, values))
        .filter(|(_, [a, b]): &(String, [Option<&Node>; 2])| a != b)
}

/// The two are not the same.
fn describe(entity: Option<Entity>, name: &str, values: [Option<&Node>; 2]) -> Difference {
    let whole = || {
        (
            String::new(),
            values.map(|value: Option<&Node>| {
                value.map_or_else(|| "nothing".to_owned(), Node::to_brief)
            }),
        )
    };
    let (path, [ours, theirs]): (String, [String; 2]) = values[0]
        .zip(values[1])
        .and_then(|(a, b): (&Node, &Node)| a.difference(b))
        .unwrap_or_else(whole);
    Difference { place: Place { line: None, entity, field: join_path(name, &path) }, ours, theirs }
}

/// The checksums of the two worlds differ. If their trees don't, their tables end at other rows.
fn difference(ours: &Node, theirs: &Node) -> Difference {
    let tables = || {
        describe(
            None,
            "order",
            [Some(&Node::text("one set of tables")), Some(&Node::text("another"))],
        )
    };
    first_difference(ours, theirs).unwrap_or_else(tables)
}

/// Entities come first, and the order of rows last, since that follows from most other differences.
fn first_difference(ours: &Node, theirs: &Node) -> Option<Difference> {
    let rank = |key: &str| {
        ["entities", "resources", "time", "seed", "types", "free"]
            .iter()
            .position(|name: &&str| *name == key)
            .unwrap_or(usize::MAX)
    };
    let (part, values): (String, [Option<&Node>; 2]) =
        pair_up([Some(ours), Some(theirs)], rank).next()?;
    let inside = |entity: Option<Entity>, outer: &str, values: [Option<&Node>; 2]| match pair_up(
        values,
        |_: &str| (),
    )
    .next()
    {
        Some((name, values)) => describe(entity, &join_path(outer, &name), values),
        None => describe(entity, outer, values),
    };
    if part != "entities" {
        return Some(inside(None, if part == "resources" { "" } else { &part }, values));
    }
    let (id, values): (String, [Option<&Node>; 2]) =
        pair_up(values, |id: &str| Entity::parse(id).map(Entity::index)).next()?;
    let entity: Option<Entity> = Entity::parse(&id);
    Some(match pair_up(values, |_: &str| ()).next() {
        Some((part, inner)) if values.iter().all(Option::is_some) => {
            inside(entity, if part == "components" { "" } else { &part }, inner)
        }
        _ => describe(entity, "", values),
    })
}

impl World {
    /// A hash of all that a file would hold, but for the count of frames, the time that is not yet
    /// simulated, and unread events and removals. Of several schedules, it counts the ticks of those with a
    /// fixed step, if any has one. Equal worlds have equal checksums at every level, on every architecture and
    /// on any threads, whatever their chunk sizes. A component that isn't saved still counts where it parts a
    /// table.
    ///
    /// # Errors
    /// As for [`to_binary`](Self::to_binary), but it doesn't check that the world would load, or that no
    /// event or command would be lost.
    pub fn checksum(&self) -> Result<u64, SaveError> {
        let _floats = StandardFloats::enter();
        Outline::of_tick(self)?.write(&mut Vec::new())
    }

    /// The first thing that the [checksum](Self::checksum) covers in which this world differs from another,
    /// such as one that was loaded from a peer's file. Entities go by their indices, and components by name.
    ///
    /// ```
    /// # use harrow_ecs::{prelude::*, save::*};
    /// let [ours, theirs] = [2.0_f32, 2.5].map(|height| {
    ///     let mut world = World::with_config(Config::new().seed(1)).unwrap();
    ///     world.set_schema(&Schema::new().with(Type::<[f32; 2]>::component("size"))).unwrap();
    ///     world.spawn([1.0, height]);
    ///     world
    /// });
    /// let difference = ours.diff(&theirs)?.unwrap();
    /// assert_eq!(difference.to_string(), "entity 0v1, `size[1]`: one world has 2.0, and the other 2.5");
    /// # Ok::<(), SaveError>(())
    /// ```
    ///
    /// # Errors
    /// As for [`checksum`](Self::checksum), for either.
    pub fn diff(&self, other: &World) -> Result<Option<Difference>, SaveError> {
        let _floats = StandardFloats::enter();
        if self.checksum()? == other.checksum()? {
            return Ok(None);
        }
        Ok(Some(difference(
            &Outline::of_tick(self)?.to_tree()?,
            &Outline::of_tick(other)?.to_tree()?,
        )))
    }
}

/// Runs `tick`, rolls back, runs it again and compares the two results. Use it in place of each tick to find
/// what a snapshot misses, such as a `Local`, a global or a clock. The world ends after the second run.
/// If commands can wait for the next frame, end `tick` with [`Schedule::flush`](crate::Schedule::flush).
///
/// ```
/// # use harrow_ecs::{prelude::*, save::*, testing::repeat_tick};
/// let mut world = World::new();
/// world.set_schema(&Schema::new().with(Type::<u32>::component("score")))?;
/// world.spawn(0_u32);
/// repeat_tick(&mut world, |world| world.query::<&mut u32>().for_each(|mut score| *score += 1))?;
///
/// let mut bonus = 0;
/// let desync = repeat_tick(&mut world, |world| {
///     bonus += 1;
///     world.query::<&mut u32>().for_each(|mut score| *score += bonus);
/// });
/// assert!(desync.unwrap_err().to_string().contains("entity 0v1, `score`"));
/// # Ok::<(), SaveError>(())
/// ```
///
/// # Errors
/// [`SaveError::Desync`] if they differ, or as for [`World::snapshot`] and [`World::checksum`].
pub fn repeat_tick(world: &mut World, mut tick: impl FnMut(&mut World)) -> Result<(), SaveError> {
    let before: Snapshot = world.snapshot()?;
    tick(world);
    let (checksum, first): (u64, Snapshot) = (world.checksum()?, world.snapshot()?);
    world.restore(&before)?;
    tick(world);
    if world.checksum()? == checksum {
        return Ok(());
    }
    let (theirs, second): (Node, Snapshot) =
        (Outline::of_tick(world)?.to_tree()?, world.snapshot()?);
    world.restore(&first)?;
    let ours: Node = Outline::of_tick(world)?.to_tree()?;
    world.restore(&second)?;
    Err(SaveError::Desync(Box::new(difference(&ours, &theirs))))
}
