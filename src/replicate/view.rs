//! Which entities one viewer has, and what it is still owed.
//!
//! What takes an entity away, and the edges among those that it has, go out with the next tick. So its relations always
//! obey their rules. New entities and changed values may wait for a join's next slice, or for its budget.

use std::any::TypeId;
use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::BlobId;
use super::changes::Changes;
use super::interest::{Interest, Surroundings};
use super::ledger::Ledger;
use super::sight::{Rules, Sight};
use super::slots::{Handle, Handles, Slot, Slots, Stamp, WORLD, slot_of};
use super::synced::{Key, Synced};
use crate::relation::OwnedBy;
use crate::save::maps::{Map, Set};
use crate::{Entity, StableId, World};

/// A slice of a join looks at this many times as many slots as it may send entities.
const LOOKS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Wait {
    /// The tick whose values the viewer has, if it has the entity.
    pub(super) since: Stamp,
    /// When it began to wait.
    pub(super) due: Stamp,
    /// Whether it is new because the view is being filled, so that it goes in a slice.
    pub(super) is_sliced: bool,
}

/// What the viewer's copy of a part refers to.
#[derive(Default)]
pub(super) struct Mentions {
    /// A hash of the entities.
    pub(super) entities: u64,
    pub(super) blobs: Box<[BlobId]>,
}

pub(super) struct View {
    pub(super) handles: Handles,
    /// Its last tick. All that isn't waiting is as it was then.
    pub(super) time: Stamp,
    pub(super) waiting: Map<Slot, Wait>,
    /// The parts that refer to an entity that has come or gone.
    pub(super) relinked: BTreeSet<(Slot, Key)>,
    /// The members that may have come, gone or moved in a list, and the entities whose lists must be sent whole.
    pub(super) edits: Set<(Slot, Key, Slot)>,
    pub(super) reshaped: Set<Slot>,
    pub(super) mentions: BTreeMap<(Slot, Key), Mentions>,
    /// How many parts mention each.
    blobs: BTreeMap<BlobId, usize>,
    doubtful: Slots,
    doubts_all: bool,
    surroundings: Surroundings,
    /// The component that its interest goes by.
    place: Option<TypeId>,
    /// The next slot to look at, while it is being filled.
    pub(super) scan: Option<Slot>,
}

impl View {
    pub(super) fn new(synced: &Synced, now: Stamp) -> View {
        View {
            handles: Handles::new(synced.parts.len()),
            time: 0,
            waiting: Map::from_iter([(WORLD, Wait { since: 0, due: now, is_sliced: false })]),
            relinked: BTreeSet::new(),
            edits: Set::default(),
            reshaped: Set::default(),
            mentions: BTreeMap::new(),
            blobs: BTreeMap::new(),
            doubtful: Slots::default(),
            doubts_all: false,
            surroundings: Surroundings::default(),
            place: None,
            scan: Some(1),
        }
    }

    /// The handle of an entity that the viewer has.
    #[inline]
    pub(super) fn handle_of(&self, entity: Entity, ledger: &Ledger) -> Option<Handle> {
        let slot = slot_of(entity);
        self.handles.get(slot).filter(|_| ledger.entries[slot as usize].entity == Some(entity))
    }

    /// The id that the viewer has been shown for an entity.
    pub(super) fn id_of(&self, entity: Entity, ledger: &Ledger) -> Option<StableId> {
        let slot = self.handle_of(entity, ledger).map(|_| slot_of(entity))?;
        (ledger.entries[slot as usize].born <= self.time).then(|| ledger.id(slot))
    }

    pub(super) fn wait(&mut self, slot: Slot, now: Stamp) -> &mut Wait {
        self.waiting.entry(slot).or_insert(Wait { since: self.time, due: now, is_sliced: false })
    }

    /// Whether the viewer has just the parts of an entity that it may see.
    fn has_parts(
        &self,
        slot: Slot,
        handle: Handle,
        (world, rules, ledger): (&World, Rules<'_>, &Ledger),
    ) -> bool {
        let hidden = rules.of(world, || ledger.entries[slot as usize].entity);
        let may_have = |key: Key| {
            ledger.columns[key].get(slot).0.state != 0
                && !hidden.is_some_and(|it| rules.hide(it, key))
        };
        rules.synced.components.iter().all(|key| self.handles.has(handle, *key) == may_have(*key))
    }

    /// Takes in the structural changes of a tick, whether or not it gets that. With an interest, it is told which of the
    /// doubtful entities are [`loose`](Interest::loose).
    pub(super) fn follow(
        &mut self,
        synced: &Synced,
        changes: &Changes,
        ledger: &Ledger,
        loose: Option<&[Slot]>,
    ) {
        let has = |slot: &Slot| self.handles.get(*slot).is_some();
        self.doubts_all |= changes.everything && self.time > 0;
        self.reshaped.extend(ledger.reshaped.iter().copied().filter(has));
        for (key, source, target) in
            changes.edges.iter().map(|it| (it.0, slot_of(it.1), slot_of(it.2)))
        {
            if has(&source) && has(&target) {
                self.edits
                    .extend([(source, key, target), (target, synced.list(key).opposite, source)]);
            }
        }
        let all = &changes.doubtful;
        match loose {
            _ if all.list.is_empty() => {}
            // The next search finds those that have come near.
            Some(loose) => {
                let own = self
                    .handles
                    .iter()
                    .map(|it| it.1)
                    .chain(self.waiting.keys().chain(&self.surroundings.near.list).copied());
                own.filter(|slot| all.bits.contains(*slot))
                    .chain(loose.iter().copied())
                    .for_each(|slot| self.doubtful.insert(slot));
            }
            None => {
                let is_scanned = |slot: &Slot| self.scan.is_none_or(|next| *slot < next);
                let own = all.list.iter().filter(|slot| {
                    is_scanned(slot) || has(slot) || self.waiting.contains_key(slot)
                });
                own.for_each(|slot| self.doubtful.insert(*slot));
            }
        }
    }

    /// Decides about each doubtful entity, and returns the handles of those that have gone. While it is being filled,
    /// it goes on until a `slice` of new ones is waiting.
    pub(super) fn settle(
        &mut self,
        world: &World,
        rules: Rules<'_>,
        interest: Option<&Interest>,
        ledger: &mut Ledger,
        (end, slice): (Slot, usize),
    ) -> Vec<Handle> {
        let (mut doubtful, mut surroundings) =
            (std::mem::take(&mut self.doubtful), std::mem::take(&mut self.surroundings));
        let is_changed =
            std::mem::replace(&mut self.place, interest.map(|it| it.place)) != self.place;
        if is_changed {
            (surroundings, self.scan) = (Surroundings::default(), Some(1));
        }
        let is_filling = is_changed || self.doubts_all;
        if is_filling {
            let own = self.handles.iter().map(|it| it.1).chain(self.waiting.keys().copied());
            own.filter(|slot| *slot != WORLD).for_each(|slot| doubtful.insert(slot));
        }
        if std::mem::take(&mut self.doubts_all) {
            (1..self.scan.unwrap_or(end)).for_each(|slot| doubtful.insert(slot));
        }
        interest.into_iter().for_each(|it| surroundings.follow(world, it, &mut doubtful));

        let mut sight = Sight::new(world, rules, interest.zip(Some(&surroundings)));
        let (mut gone, mut done) = (Vec::new(), 0);
        while let Some(&slot) = doubtful.list.get(done) {
            done += 1;
            let entity = world.entity_at(slot - 1);
            let instances =
                entity.into_iter().flat_map(|it| world.relations::<OwnedBy>().sources(it));
            let followers = entity.zip(interest).into_iter().flat_map(|(parent, interest)| {
                world.hierarchy().children(parent).filter(|it| !(interest.has_place)(world, *it))
            });
            instances.chain(followers).for_each(|it| doubtful.insert(slot_of(it)));
            let is_seen = entity.is_some_and(|it| sight.sees(it));
            if let Some(handle) = self.handles.get(slot)
                && (!is_seen || ledger.entries[slot as usize].born > self.time)
            {
                self.forget(slot, handle, ledger, rules.synced);
                gone.push((handle, slot));
            }
            match self.handles.get(slot) {
                _ if !is_seen => _ = self.waiting.remove(&slot),
                Some(handle) if self.has_parts(slot, handle, (world, rules, ledger)) => {}
                handle => self.wait(slot, ledger.now).is_sliced |= is_filling && handle.is_none(),
            }
        }
        gone.iter().for_each(|it| self.relink(ledger.referrers(it.1, None), ledger.now));
        self.look_further(world, &mut sight, (end, slice), ledger.now);
        doubtful.clear();
        (self.doubtful, self.surroundings) = (doubtful, surroundings);
        // The order in which they are used again must not depend on the slots.
        gone.sort_unstable();
        self.handles.sort_free(gone.len());
        gone.into_iter().map(|it| it.0).collect()
    }

    fn look_further(
        &mut self,
        world: &World,
        sight: &mut Sight<'_>,
        (end, slice): (Slot, usize),
        now: Stamp,
    ) {
        let Some(start) = self.scan else { return };
        let mut new = self.waiting.values().filter(|wait| wait.is_sliced).count();
        let mut slots = start..end;
        for _ in 0..LOOKS * slice {
            let Some(slot) = (new < slice).then(|| slots.next()).flatten() else { break };
            if self.handles.get(slot).is_none()
                && world.entity_at(slot - 1).is_some_and(|it| sight.sees(it))
            {
                self.wait(slot, now).is_sliced = true;
                new += 1;
            }
        }
        self.scan = slots.next();
    }

    fn forget(&mut self, slot: Slot, handle: Handle, ledger: &mut Ledger, synced: &Synced) {
        self.handles.remove(handle);
        ledger.release(slot, synced);
        self.clear_relinked(slot);
        for key in Vec::from_iter(self.mentions.range((slot, 0)..(slot + 1, 0)).map(|it| it.0.1)) {
            self.mention(slot, key, None);
        }
    }

    /// Gives up all that it watches.
    pub(super) fn close(self, ledger: &mut Ledger, synced: &Synced) {
        self.handles.iter().filter(|it| it.1 != WORLD).for_each(|it| ledger.release(it.1, synced));
    }

    /// Has the references of these parts sent again, if the viewer has them.
    pub(super) fn relink(&mut self, parts: impl Iterator<Item = (Slot, Key)>, now: Stamp) {
        for (slot, key) in parts {
            if self.handles.get(slot).is_some_and(|handle| self.handles.has(handle, key)) {
                self.relinked.insert((slot, key));
                self.wait(slot, now);
            }
        }
    }

    /// No part of this entity is owed its references any more.
    #[inline]
    pub(super) fn clear_relinked(&mut self, slot: Slot) {
        if !self.relinked.is_empty() {
            self.relinked.extract_if((slot, 0)..(slot + 1, 0), |_| true).for_each(drop);
        }
    }

    pub(super) fn mention(&mut self, slot: Slot, key: Key, new: Option<Mentions>) {
        new.iter().flat_map(|it| &it.blobs).for_each(|id| *self.blobs.entry(*id).or_default() += 1);
        let old = match new {
            Some(new) => self.mentions.insert((slot, key), new),
            None => self.mentions.remove(&(slot, key)),
        };
        for id in old.into_iter().flat_map(|it| it.blobs) {
            if *self.blobs.entry(id).and_modify(|count| *count -= 1).or_default() == 0 {
                self.blobs.remove(&id);
            }
        }
    }

    /// The blobs that the viewer's parts mention, but for those that it may no longer see.
    pub(super) fn blobs(
        &self,
        world: &World,
        rules: Rules<'_>,
        ledger: &Ledger,
    ) -> Cow<'_, BTreeMap<BlobId, usize>> {
        if self.blobs.is_empty() || self.time == ledger.now && self.waiting.is_empty() {
            return Cow::Borrowed(&self.blobs);
        }
        let (mut sight, mut allowed) = (Sight::new(world, rules, None), BTreeMap::new());
        for (&(slot, key), own) in self.mentions.iter().filter(|it| !it.1.blobs.is_empty()) {
            let entity = ledger.entries[slot as usize].entity;
            let is_hidden =
                rules.of(world, || entity).is_some_and(|hidden| rules.hide(hidden, key));
            if let Some(now) = ledger.columns[key].boxed.get(&slot)
                && !is_hidden
                && entity.is_none_or(|it| sight.sees(it))
            {
                allowed.extend(
                    own.blobs.iter().filter(|id| now.blobs.contains(id)).map(|id| (*id, 1)),
                );
            }
        }
        Cow::Owned(allowed)
    }
}
