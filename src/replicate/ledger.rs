//! The host's one encoded copy of the entities that any viewer has, with when each part last changed.
//!
//! An entity is encoded when a view first watches it, and is compared whenever its chunk has been written. A view
//! keeps no values, and asks here what has changed since its last tick.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::quality::RandomState;

use super::alias::{Aliases, Way, translated};
use super::blob::mentioned_in;
use super::brief::Brief;
use super::changes::Changes;
use super::column::{ALL, BOXED, BYTES, Boxed, Column, DISABLED, REFERENCES};

use super::patch::{self, LARGE};
use super::payload::referring;
use super::secret::Secret;
use super::shadow::Shadows;
use super::slots::{Slot, SlotBits, Stamp, WORLD, slot_of};
use super::synced::{Key, Part, Synced};

use crate::save::codec::PACKED;
use crate::save::error::Problem;

use crate::transfer::Graph;
use crate::{Entity, StableId, World};

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub(super) entity: Option<Entity>,
    /// The stable id that viewers are shown.
    pub(super) id: [u8; 16],
    /// When the slot last got or lost its entity. A view that is older has another in it.
    pub(super) born: Stamp,
    watchers: u32,
    /// The hash of its lists of edges at the last upheaval, or 0 if they have changed since.
    lists: u64,
}

pub(super) struct Ledger {
    /// Unless its viewers know the seed.
    pub(super) aliases: Option<Arc<Aliases>>,
    pub(super) now: Stamp,
    /// These two go by slot.
    pub(super) entries: Vec<Entry>,
    pub(super) briefs: Vec<Brief>,
    /// The slots that are watched and have an entity.
    pub(super) tracked: SlotBits,
    pub(super) columns: Vec<Column>,
    /// The slot and the generation of each entity that is referred to, with the slot and the key of the part that does.
    referrers: BTreeSet<(Slot, u32, Slot, Key)>,
    /// The slots that have changed in this tick, and those whose edges an upheaval in it may have changed.
    pub(super) changed: Vec<Slot>,
    pub(super) reshaped: Vec<Slot>,
    pub(super) hasher: RandomState,
    pub(super) shadows: Shadows,
    scratch: Vec<u8>,
}

impl Ledger {
    pub(super) fn new(
        world: &World,
        synced: &Synced,
        aliases: Option<Arc<Aliases>>,
        now: Stamp,
    ) -> Ledger {
        let mut this = Ledger {
            aliases,
            now,
            entries: vec![Entry::default()],
            briefs: vec![Brief::default()],
            tracked: SlotBits::default(),
            columns: synced
                .layouts
                .iter()
                .map(|it| Column::new(it.as_ref().map_or(0, |it| it.size)))
                .collect(),
            referrers: BTreeSet::new(),
            changed: Vec::new(),
            reshaped: Vec::new(),
            hasher: RandomState::default(),
            scratch: Vec::new(),
            shadows: Shadows::default(),
        };
        this.read_resources(world, synced, None);
        this
    }

    /// The slots and the keys of the parts that refer to the entity in a slot, or to any that has been there.
    pub(super) fn referrers(
        &self,
        slot: Slot,
        generation: Option<u32>,
    ) -> impl Iterator<Item = (Slot, Key)> {
        let (first, last) = generation.map_or((0, u32::MAX), |it| (it, it));
        self.referrers
            .range((slot, first, 0, 0)..=(slot, last, Slot::MAX, Key::MAX))
            .map(|it| (it.2, it.3))
    }

    /// That of a live entity, which gets one if it has none. After a rollback it gets the same again.
    fn shown_id(&self, world: &mut World, secret: &Secret, entity: Entity) -> [u8; 16] {
        let id = match (world.stable_id(entity), &self.aliases) {
            (Some(id), Some(aliases)) => aliases.translate(id, Way::ToViewer),
            (Some(id), None) => id,
            (None, _) => {
                let mut ids = (0..).map(|attempt| secret.stable_id(entity, attempt));
                ids.find(|id| world.set_stable_id(entity, *id).is_ok())
                    .expect("there are more ids than entities")
            }
        };
        id.to_bits().to_le_bytes()
    }

    pub(super) fn id(&self, slot: Slot) -> StableId {
        StableId::from_bits(u128::from_le_bytes(self.entries[slot as usize].id))
    }

    /// Keeps a live entity up to date, until each watch has been released.
    pub(super) fn watch(
        &mut self,
        world: &mut World,
        synced: &Synced,
        secret: &Secret,
        entity: Entity,
    ) {
        let slot = slot_of(entity) as usize;
        if self.entries.len() <= slot {
            self.entries.resize(slot + 1, Entry::default());
            self.briefs.resize(slot + 1, Brief::default());
        }
        let Entry { entity: old, watchers, .. } = self.entries[slot];
        if old.is_none() {
            let id = self.shown_id(world, secret, entity);
            self.entries[slot] =
                Entry { entity: Some(entity), id, born: self.now, watchers, lists: 0 };
            self.tracked.insert(slot as Slot);
            let row = world.row(entity).expect("it is alive");
            let keys = row.table().components().filter_map(|info| synced.keys.get(&info.id()));
            keys.for_each(|key| self.read(world, synced, entity, *key));
        }
        self.entries[slot].watchers += 1;
    }

    pub(super) fn release(&mut self, slot: Slot, synced: &Synced) {
        self.entries[slot as usize].watchers -= 1;
        if self.entries[slot as usize].watchers == 0 {
            self.retire(slot, synced);
        }
    }

    fn retire(&mut self, slot: Slot, synced: &Synced) {
        let entry = &mut self.entries[slot as usize];
        (entry.entity, entry.born) = (None, self.now);
        self.tracked.remove(slot);
        synced.components.iter().for_each(|key| self.clear(slot, *key));
    }

    /// Starts a tick, and takes in all that has changed.
    pub(super) fn refresh(
        &mut self,
        world: &mut World,
        synced: &Synced,
        secret: &Secret,
        changes: &Changes,
        now: Stamp,
    ) {
        self.now = now;
        self.changed.clear();
        self.reshaped.clear();
        self.shadows.turn();
        self.read_resources(world, synced, Some(changes).filter(|it| !it.everything));
        if changes.everything {
            return (1..self.entries.len() as Slot)
                .for_each(|slot| self.read_anew(world, synced, secret, slot));
        }
        for slot in changes.doubtful.list.iter().copied() {
            if self
                .entries
                .get(slot as usize)
                .and_then(|it| it.entity)
                .is_some_and(|it| !world.contains(it))
            {
                self.retire(slot, synced);
            }
        }
        for (entity, key) in changes.removed.iter().copied() {
            if self
                .entries
                .get(slot_of(entity) as usize)
                .is_some_and(|it| it.entity == Some(entity))
            {
                self.read(world, synced, entity, key);
            }
        }
        for end in changes.edges.iter().flat_map(|it| [it.1, it.2]) {
            self.entries
                .get_mut(slot_of(end) as usize)
                .into_iter()
                .for_each(|entry| entry.lists = 0);
        }
        self.read_chunks(world, synced, changes);
    }

    fn read_anew(&mut self, world: &mut World, synced: &Synced, secret: &Secret, slot: Slot) {
        let Entry { entity: Some(entity), id, .. } = self.entries[slot as usize] else { return };
        if !world.contains(entity) || self.shown_id(world, secret, entity) != id {
            return self.retire(slot, synced);
        }
        for key in &synced.components {
            // The aliases in it may be new.
            self.columns[*key].boxed.entry(slot).and_modify(|boxed| boxed.digest = None);
            self.read(world, synced, entity, *key);
        }
        let mut hasher = self.hasher.build_hasher();
        for list in &synced.lists {
            Graph::of(world, list.kind)
                .neighbours(entity, list.side)
                .for_each(|it| (list.key, it).hash(&mut hasher));
        }
        if std::mem::replace(&mut self.entries[slot as usize].lists, hasher.finish() | 1)
            != hasher.finish() | 1
        {
            self.reshaped.push(slot);
        }
    }

    fn read_resources(&mut self, world: &World, synced: &Synced, changes: Option<&Changes>) {
        for key in synced.resources.iter().copied() {
            let Part::Resource(codec) = &synced.parts[key].1 else { continue };
            match codec.changed(world, changes.map(|it| it.since).unwrap_or_default()) {
                None => self.clear(WORLD, key),
                Some(false) if changes.is_some() && self.columns[key].get(WORLD).0.state != 0 => {}
                Some(_) => {
                    let new = self.encode(|out| {
                        codec.get(world).expect("it is there").map(|node| node.put(out))
                    });
                    self.set_boxed(WORLD, key, new, true);
                }
            }
        }
    }

    fn touch(&mut self, slot: Slot, key: Key) {
        if self.briefs[slot as usize].note(self.now, key, None) {
            self.changed.push(slot);
        }
    }

    /// Takes in one component of a tracked entity, or that it has none.
    pub(super) fn read(&mut self, world: &World, synced: &Synced, entity: Entity, key: Key) {
        let (Part::Component(id, codec), slot) = (&synced.parts[key].1, slot_of(entity)) else {
            return;
        };
        let Ok(enabled) = world.is_enabled_by_id(entity, *id) else { return self.clear(slot, key) };
        if let Some(layout) = &synced.layouts[key] {
            let mut bytes = std::mem::take(&mut self.scratch);
            bytes.clear();
            let is_packed =
                codec.encode(world, entity, *id, &mut bytes).is_ok() && bytes[0] == PACKED;
            if is_packed {
                layout.round(&mut bytes[1..]);
                self.unbox(slot, key);
                if self.columns[key].set_packed(slot, layout, &bytes[1..], enabled, self.now) != 0 {
                    self.touch(slot, key);
                }
            }
            self.scratch = bytes;
            if is_packed {
                return;
            }
        }
        let digest = codec.digest(world, entity, &self.hasher);
        if digest.is_some()
            && self.columns[key].boxed.get(&slot).is_some_and(|old| old.digest == digest)
        {
            return self.mark_boxed(slot, key, enabled, 0);
        }
        let new = self.encode(|out| codec.encode(world, entity, *id, out));
        self.set_boxed(slot, key, Boxed { digest, ..new }, enabled);
    }

    fn encode(&self, write: impl FnOnce(&mut Vec<u8>) -> Result<(), Problem>) -> Boxed {
        let mut bytes = Vec::new();
        match translated(self.aliases.as_ref(), Way::ToViewer, || {
            mentioned_in(|| referring(|| write(&mut bytes)))
        }) {
            (Ok(entities), blobs) => {
                bytes.shrink_to_fit();
                Boxed { bytes, entities: entities.into(), blobs: blobs.into(), ..Boxed::default() }
            }
            (Err(problem), _) => {
                Boxed { problem: Some(problem.to_string().into()), ..Boxed::default() }
            }
        }
    }

    fn set_boxed(&mut self, slot: Slot, key: Key, mut new: Boxed, enabled: bool) {
        let old = self.columns[key].boxed.remove(&slot).unwrap_or_default();
        let mut what = if old.entities == new.entities { 0 } else { REFERENCES };
        if what != 0 {
            self.count(slot, key, &old.entities, false);
            self.count(slot, key, &new.entities, true);
        }
        if old.bytes == new.bytes {
            new.patch = old.patch;
        } else if old.bytes.len() >= LARGE && self.columns[key].get(slot).0.since(self.now - 1) == 0
        {
            patch::make(&old.bytes, &new.bytes, &mut new.patch);
            what |= BYTES;
        } else {
            what = ALL;
        }
        self.columns[key].boxed.insert(slot, Boxed { rewritten: old.rewritten, ..new });
        self.mark_boxed(slot, key, enabled, what);
    }

    fn mark_boxed(&mut self, slot: Slot, key: Key, enabled: bool, what: u16) {
        let (column, state) =
            (&mut self.columns[key], if enabled { BOXED } else { BOXED | DISABLED });
        if what & !REFERENCES != 0 || column.get(slot).0.state != state {
            column.boxed.entry(slot).and_modify(|boxed| boxed.rewritten = self.now);
        }
        if column.set(slot, state, self.now, |_| what) != 0 {
            self.touch(slot, key);
        }
    }

    fn unbox(&mut self, slot: Slot, key: Key) {
        if self.columns[key].get(slot).0.state & BOXED != 0 {
            let old = self.columns[key].boxed.remove(&slot).unwrap_or_default();
            self.count(slot, key, &old.entities, false);
        }
    }

    fn clear(&mut self, slot: Slot, key: Key) {
        if self.columns[key].get(slot).0.state != 0 {
            self.unbox(slot, key);
            self.columns[key].set(slot, 0, self.now, |_| ALL);
            self.touch(slot, key);
        }
    }

    /// Adds what a part refers to, or takes it away.
    fn count(&mut self, slot: Slot, key: Key, entities: &[Entity], add: bool) {
        for entity in entities {
            let entry = (slot_of(*entity), entity.generation(), slot, key);
            _ = if add { self.referrers.insert(entry) } else { self.referrers.remove(&entry) };
        }
    }
}
