//! What a world knows of the schedules that were built for it. It keeps none of them alive.

#![forbid(unsafe_code)]

use std::any::TypeId;
use std::sync::{Arc, Weak};

use super::identity::{Identity, Signature};
use super::mailbox::Mailbox;
use crate::base::limit_remains;
use crate::change::RemovalQueue;
use crate::command::queue::EventTypes;
use crate::{Entity, World};

/// The unread removals of some readers, each under the name of its system.
pub(crate) type UnreadRemovals = Vec<(String, Vec<Entity>)>;

#[derive(Default)]
pub struct Roster {
    pub(super) schedules: Vec<Weak<Identity>>,
    /// Those of the systems that a state switches off.
    pub(super) sleepers: Vec<Weak<Mailbox>>,
    /// The plugin and the type of each setup that has run.
    pub(super) setups: Vec<(Option<&'static str>, TypeId)>,
    /// Each lineage with its latest signature, in the order in which those were built. A schedule that is
    /// built again keeps its lineage.
    lineages: Vec<(usize, Arc<Signature>)>,
    lineages_made: usize,
    /// With the name and the lineage of each reader.
    removals: Vec<(String, usize, Weak<RemovalQueue>)>,
    /// From a file, for readers that the program has yet to make.
    awaited: UnreadRemovals,
}

pub(super) fn enlist<T>(list: &mut Vec<Weak<T>>, new: &Arc<T>) {
    list.retain(|other| other.strong_count() > 0);
    list.push(Arc::downgrade(new));
}

/// Each system whose state is off lets its events and removals pass, whichever schedule it is in.
pub(crate) fn pass_sleepers(world: &World) {
    let Ok(Roster { sleepers, .. }) = world.resource() else { return };
    let asleep = sleepers.iter().filter_map(Weak::upgrade).filter(|it| it.is_asleep(world));
    asleep.for_each(|mailbox| mailbox.pass(world));
}

/// Every schedule of a loaded file is back, so a reader that is still missing won't come.
pub(super) fn stop_awaiting(world: &mut World) {
    world.resource_or_default::<Roster>().awaited.clear();
    for kind in world.resource::<EventTypes>().cloned().unwrap_or_default().0 {
        (kind.stop_awaiting)(world);
    }
}

impl Roster {
    #[cfg(feature = "save")]
    pub(crate) fn count_schedules(&self) -> usize {
        self.schedules.iter().filter(|schedule| schedule.strong_count() > 0).count()
    }

    pub(super) fn lineage_of(&mut self, signature: &Arc<Signature>) -> usize {
        let akin = (0..self.lineages.len()).filter(|old| self.lineages[*old].1.is_akin(signature));
        let lineage = match akin.max_by_key(|old| self.lineages[*old].1.likeness(signature)) {
            Some(old) => self.lineages.remove(old).0,
            None => {
                self.lineages_made += 1;
                self.lineages_made
            }
        };
        limit_remains(&mut self.lineages, |(_, latest)| Arc::strong_count(latest) == 1);
        self.lineages.push((lineage, Arc::clone(signature)));
        lineage
    }

    /// A new reader goes on from where one of its name is, in a file or in an earlier schedule.
    pub(super) fn add_removals(&mut self, name: String, lineage: usize, queue: &Arc<RemovalQueue>) {
        self.removals.retain(|(.., other)| other.strong_count() > 0);
        let old = self.removals.iter().rposition(|other| other.0 == name && other.1 == lineage);
        if let Some(index) = self.awaited.iter().position(|(other, _)| *other == name) {
            queue.put_back(self.awaited.remove(index).1);
        } else if let Some(old) = old.and_then(|old| self.removals[old].2.upgrade()) {
            queue.succeed(&old);
        }
        let place = old.map_or(self.removals.len(), |old| old + 1);
        self.removals.insert(place, (name, lineage, Arc::downgrade(queue)));
    }

    #[cfg(feature = "save")]
    fn readers(&self) -> impl Iterator<Item = (&String, Arc<RemovalQueue>)> {
        let all =
            self.removals.iter().filter_map(|(name, _, queue)| Some((name, queue.upgrade()?)));
        all.filter(|(_, queue)| queue.is_read())
    }

    /// By name. A name whose readers have read all is left out.
    #[cfg(feature = "save")]
    pub(crate) fn unread_removals(&self) -> UnreadRemovals {
        let live = self.readers().map(|(name, queue)| (name.clone(), queue.to_vec()));
        let mut all: UnreadRemovals = live.chain(self.awaited.iter().cloned()).collect();
        let late = all.iter().filter(|(_, unread)| !unread.is_empty());
        let late: Vec<String> = late.map(|(name, _)| name.clone()).collect();
        all.retain(|(name, _)| late.contains(name));
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }

    /// Takes what `unread_removals` gave.
    #[cfg(feature = "save")]
    pub(crate) fn set_unread_removals(&mut self, mut unread: UnreadRemovals) {
        for (name, queue) in self.readers() {
            if let Some(index) = unread.iter().position(|(other, _)| other == name) {
                queue.put_back(unread.remove(index).1);
            }
        }
        self.awaited = unread;
    }
}
