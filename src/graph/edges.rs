//! The edges of one kind of relation, outside the tables.
//!
//! An edge is two neighbouring *halves*. Each is in a list of one end, and names the other end. An
//! entity has a list of its targets and one of its sources, which for a symmetric kind are the same.
//! The order of each list is state; the numbers of the halves never show.
//!
//! Every entity that is given to it must be alive, because it goes by the slot alone.

#![forbid(unsafe_code)]

use std::collections::TryReserveError;
use std::iter::repeat_n;
use std::sync::{Arc, Weak};

use foldhash::fast::FixedState;

use super::Members;
use super::paged::Paged;
use crate::base::{Error, Map, Set};
use crate::id::Entity;

/// In place of a half.
pub(crate) const NONE: u32 = u32::MAX;

/// What a kind allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    pub(crate) symmetric: bool,
    pub(crate) one_target: bool,
    pub(crate) acyclic: bool,
    /// Whether a source is despawned with its target.
    pub(crate) dependent: bool,
}

impl std::fmt::Display for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Rules { acyclic: true, .. } => "a tree",
            Rules { symmetric: false, one_target: true, .. } => "one target",
            Rules { symmetric: false, .. } => "many targets",
            Rules { one_target: true, .. } => "pairs",
            _ => "symmetric",
        })?;
        f.write_str(if self.dependent { ", despawning sources" } else { "" })
    }
}

/// One of an entity's two lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The entities that its edges lead to.
    Targets,
    /// The entities whose edges lead to it.
    Sources,
}

#[derive(Clone, Copy)]
pub(crate) struct Half {
    pub(crate) other: Entity,
    /// Of the first in a list, the last. Of the odd half of a free edge, `NONE`.
    pub(super) previous: u32,
    /// Of a free edge, the next free one.
    pub(crate) next: u32,
}

pub struct Graph {
    pub(crate) name: &'static str,
    pub(crate) rules: Rules,
    /// It grows with each change, and never goes back.
    pub(crate) edition: u64,
    /// For each slot, the first half of each list.
    pub(super) firsts: Paged<[u32; 2]>,
    /// If a source has one target: for each of those slots, the slot of that.
    pub(crate) targets: Paged<u32>,
    /// The source's half of an edge is even.
    pub(crate) halves: Paged<Half>,
    pub(super) first_free: u32,
    pub(super) len: usize,
    /// If a source can have many targets, the half in its list for each. A symmetric edge is here
    /// once, from the lower slot.
    pub(super) by_slots: Map<(u32, u32), u32>,
    pub(super) journals: Vec<Journal>,
}

/// What has changed since one reader last asked.
#[derive(Clone)]
pub(super) struct Journal {
    reader: Weak<()>,
    /// The sources that gained or lost an edge, unless it has the edges themselves.
    slots: Members,
    edges: Option<Set<(Entity, Entity)>>,
}

impl Graph {
    pub(crate) const fn new(name: &'static str, rules: Rules) -> Graph {
        Graph {
            name,
            rules,
            edition: 0,
            firsts: Paged::new(),
            targets: Paged::new(),
            halves: Paged::new(),
            first_free: NONE,
            len: 0,
            by_slots: Map::with_hasher(FixedState::with_seed(0)),
            journals: Vec::new(),
        }
    }

    /// The number of edges.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn bytes(&self) -> usize {
        self.firsts.capacity() * size_of::<[u32; 2]>()
            + self.targets.capacity() * size_of::<u32>()
            + self.halves.capacity() * size_of::<Half>()
            + self.by_slots.capacity() * (size_of::<[u32; 3]>() + 1)
    }

    /// No slot from this one on has an edge.
    pub(crate) fn slots(&self) -> u32 {
        self.firsts.len() as u32
    }

    #[inline(always)]
    fn list(&self, side: Side) -> usize {
        usize::from(side == Side::Sources && !self.rules.symmetric)
    }

    #[inline(always)]
    pub(crate) fn first(&self, slot: u32, side: Side) -> u32 {
        self.firsts_of(side)(slot)
    }

    /// The same for any slot, with what it needs in registers.
    #[inline(always)]
    pub(super) fn firsts_of(&self, side: Side) -> impl Fn(u32) -> u32 {
        let (all, list) = (&*self.firsts, self.list(side));
        move |slot| all.get(slot as usize).map_or(NONE, |firsts| firsts[list])
    }

    /// The entity whose list has this half.
    #[inline(always)]
    pub(crate) fn owner(&self, half: u32) -> Entity {
        self.halves[half as usize ^ 1].other
    }

    #[inline(always)]
    pub(crate) fn has(&self, entity: Entity, side: Side) -> bool {
        self.first(entity.index(), side) != NONE
    }

    /// The first of its targets.
    #[inline(always)]
    pub(crate) fn target(&self, source: Entity) -> Option<Entity> {
        Some(self.halves.get(self.first(source.index(), Side::Targets) as usize)?.other)
    }

    #[inline]
    pub(crate) fn contains(&self, source: Entity, target: Entity) -> bool {
        self.find(source, target).is_some()
    }

    /// The key of an edge, and 1 if that has the ends the other way round.
    pub(super) fn key(&self, source: Entity, target: Entity) -> ((u32, u32), u32) {
        match self.rules.symmetric && source.index() > target.index() {
            true => ((target.index(), source.index()), 1),
            false => ((source.index(), target.index()), 0),
        }
    }

    /// The edge's half in the list of `source`.
    #[inline]
    fn find(&self, source: Entity, target: Entity) -> Option<u32> {
        if self.rules.one_target {
            let half: u32 = self.first(source.index(), Side::Targets);
            return (self.halves.get(half as usize)?.other == target).then_some(half);
        }
        let (key, flip): ((u32, u32), u32) = self.key(source, target);
        Some(self.by_slots.get(&key)? ^ flip)
    }

    /// The half for `other` in a list of `owner`.
    pub(crate) fn half_of(&self, owner: Entity, side: Side, other: Entity) -> Option<u32> {
        match side {
            Side::Sources if !self.rules.symmetric => Some(self.find(other, owner)? ^ 1),
            _ => self.find(owner, other),
        }
    }

    /// Makes room for `count` more edges between slots below `slots`.
    #[inline]
    pub(crate) fn reserve(&mut self, slots: usize, count: usize) -> Result<(), Error> {
        let has_room: bool = slots <= self.firsts.len()
            && count <= self.halves.capacity().min(NONE as usize) / 2 - self.len
            && (self.rules.one_target || count <= self.by_slots.capacity() - self.len);
        if has_room { Ok(()) } else { self.grow(slots, count) }
    }

    #[cold]
    fn grow(&mut self, slots: usize, count: usize) -> Result<(), Error> {
        if count > NONE as usize / 2 - self.len {
            return Err(Error::TooManyEdges { relation: self.name.into() });
        }
        let full = |_: TryReserveError| -> Error { Error::heap_is_full::<[Half; 2]>(count) };
        let halves: usize = (2 * (self.len + count)).saturating_sub(self.halves.len());
        self.halves.try_reserve(halves).map_err(full)?;
        if !self.rules.one_target {
            self.by_slots.try_reserve(count).map_err(full)?;
        }
        // Slots often come one by one.
        let slots: usize = slots.saturating_add(255) & !255;
        let more: usize = slots.min(u32::MAX as usize).saturating_sub(self.firsts.len());
        let full = |_: TryReserveError| -> Error { Error::heap_is_full::<[u32; 2]>(more) };
        self.firsts.try_reserve(more).map_err(full)?;
        if self.rules.one_target {
            self.targets.try_reserve(more).map_err(full)?;
            self.targets.extend(repeat_n(NONE, more));
        }
        self.firsts.extend(repeat_n([NONE; 2], more));
        Ok(())
    }

    /// Adds an edge at the end of both lists. There is room for it, and the rules allow it.
    #[inline]
    pub(crate) fn add(&mut self, source: Entity, target: Entity) {
        let halves: [Half; 2] =
            [target, source].map(|other: Entity| Half { other, previous: NONE, next: NONE });
        let half: u32 = match self.first_free {
            NONE => {
                self.halves.extend(halves);
                self.halves.len() as u32 - 2
            }
            free => {
                self.first_free = self.halves[free as usize].next;
                [self.halves[free as usize], self.halves[free as usize + 1]] = halves;
                free
            }
        };
        self.append(source, Side::Targets, half);
        self.append(target, Side::Sources, half + 1);
        self.len += 1;
        if !self.rules.one_target {
            let (key, flip): ((u32, u32), u32) = self.key(source, target);
            self.by_slots.insert(key, half ^ flip);
        } else {
            self.aim([source, target], [target.index(), source.index()]);
        }
        self.note((source, target), false);
    }

    /// Removes an edge, and returns whether it was there.
    #[inline]
    pub(crate) fn remove(&mut self, source: Entity, target: Entity) -> bool {
        let Some(half) = self.find(source, target) else { return false };
        self.detach(source, Side::Targets, half);
        self.detach(target, Side::Sources, half ^ 1);
        self.halves[half as usize & !1].next = std::mem::replace(&mut self.first_free, half & !1);
        self.halves[half as usize | 1].previous = NONE;
        self.len -= 1;
        if !self.rules.one_target {
            self.by_slots.remove(&self.key(source, target).0);
        } else {
            self.aim([source, target], [NONE; 2]);
        }
        self.note((source, target), false);
        true
    }

    #[inline(always)]
    fn aim(&mut self, [source, target]: [Entity; 2], [forth, back]: [u32; 2]) {
        self.targets[source.index() as usize] = forth;
        if self.rules.symmetric {
            self.targets[target.index() as usize] = back;
        }
    }

    /// Removes every edge of an entity.
    #[inline]
    pub(crate) fn isolate(&mut self, entity: Entity) {
        while let Some(target) = self.target(entity) {
            self.remove(entity, target);
        }
        while let Some(source) = self.neighbours(entity, Side::Sources).next() {
            self.remove(source, entity);
        }
    }

    /// Moves `other` in a list of `owner`: in front of `before`, or to the end. Both are in that list,
    /// and they differ.
    pub(crate) fn place(
        &mut self,
        owner: Entity,
        side: Side,
        other: Entity,
        before: Option<Entity>,
    ) {
        let half_of = |other| self.half_of(owner, side, other).expect("the caller found the edge");
        let (half, next): (u32, Option<u32>) = (half_of(other), before.map(half_of));
        self.note(if side == Side::Targets { (owner, other) } else { (other, owner) }, true);
        self.detach(owner, side, half);
        let Some(next) = next else { return self.append(owner, side, half) };
        let previous: u32 = std::mem::replace(&mut self.halves[next as usize].previous, half);
        self.halves[half as usize] = Half { other, previous, next };
        let list: usize = self.list(side);
        match &mut self.firsts[owner.index() as usize][list] {
            first if *first == next => *first = half,
            _ => self.halves[previous as usize].next = half,
        }
    }

    /// Puts a half that is in no list at the end of one.
    #[inline(always)]
    fn append(&mut self, owner: Entity, side: Side, half: u32) {
        let list: usize = self.list(side);
        let first: &mut u32 = &mut self.firsts[owner.index() as usize][list];
        let previous: u32 = if *first == NONE {
            *first = half;
            half
        } else {
            let last: u32 = std::mem::replace(&mut self.halves[*first as usize].previous, half);
            self.halves[last as usize].next = half;
            last
        };
        let own: &mut Half = &mut self.halves[half as usize];
        (own.previous, own.next) = (previous, NONE);
    }

    #[inline(always)]
    fn detach(&mut self, owner: Entity, side: Side, half: u32) {
        let list: usize = self.list(side);
        let first: &mut u32 = &mut self.firsts[owner.index() as usize][list];
        let Half { previous, next, .. }: Half = self.halves[half as usize];
        if *first == half {
            *first = next;
        } else {
            self.halves[previous as usize].next = next;
        }
        let after: u32 = if next == NONE { *first } else { next };
        if after != NONE {
            self.halves[after as usize].previous = previous;
        }
    }

    /// An edge has come or gone, or else it has only moved in a list.
    #[inline(always)]
    fn note(&mut self, edge: (Entity, Entity), has_only_moved: bool) {
        self.edition += 1;
        if !self.journals.is_empty() {
            self.note_in_journals(edge, has_only_moved);
        }
    }

    fn note_in_journals(&mut self, edge: (Entity, Entity), has_only_moved: bool) {
        for journal in &mut self.journals {
            match &mut journal.edges {
                // One whose reader has gone would grow for ever.
                Some(edges) if journal.reader.strong_count() > 0 => _ = edges.insert(edge),
                None if !has_only_moved => journal.slots.insert(edge.0),
                _ => {}
            }
        }
    }

    /// The reader's journal, if it has anything. The first call starts it.
    fn journal(&mut self, reader: &Arc<()>, has_edges: bool) -> Option<&mut Journal> {
        let is_own = |journal: &Journal| journal.reader.as_ptr() == Arc::as_ptr(reader);
        match self.journals.iter().find(|journal| is_own(journal)) {
            Some(own)
                if own.slots.list.is_empty() && own.edges.as_ref().is_none_or(Set::is_empty) =>
            {
                return None;
            }
            Some(_) => {}
            None => self.journals.push(Journal {
                reader: Arc::downgrade(reader),
                slots: Members::default(),
                edges: has_edges.then(Set::default),
            }),
        }
        self.journals.retain(|journal| journal.reader.strong_count() > 0);
        self.edition += 1;
        self.journals.iter_mut().find(|journal| is_own(journal))
    }

    /// Adds an id from each slot that has gained or lost a target since the reader's last call.
    #[cfg(feature = "glam")]
    pub(crate) fn read_sources(&mut self, reader: &Arc<()>, changed: &mut Vec<Entity>) {
        if let Some(Journal { slots, .. }) = self.journal(reader, false) {
            changed.extend(&slots.list);
            slots.clear();
        }
    }

    /// Adds each edge that has come, gone or moved since the reader's last call, in the order of the ids.
    pub(crate) fn read_edges(&mut self, reader: &Arc<()>, changed: &mut Vec<(Entity, Entity)>) {
        let (start, edges) =
            (changed.len(), self.journal(reader, true).and_then(|it| it.edges.as_mut()));
        changed.extend(edges.map(std::mem::take).unwrap_or_default());
        changed[start..].sort_unstable();
    }

    /// It keeps its room.
    pub(crate) fn clear(&mut self) {
        self.edition += 1;
        self.firsts.whole().fill([NONE; 2]);
        self.targets.whole().fill(NONE);
        self.halves.whole().clear();
        self.by_slots.clear();
        (self.first_free, self.len) = (NONE, 0);
        self.journals.iter_mut().for_each(|journal: &mut Journal| journal.slots.clear());
    }

    /// Frees the room that no edge uses.
    pub(crate) fn shrink(&mut self) {
        let mut packed: Vec<Half> = Vec::with_capacity(2 * self.len);
        let mut numbers: Vec<u32> = vec![0; self.halves.len() / 2];
        let mut free: u32 = std::mem::replace(&mut self.first_free, NONE);
        while let Some(half) = self.halves.get(free as usize) {
            (numbers[free as usize / 2], free) = (NONE, half.next);
        }
        for (number, edge) in numbers.iter_mut().zip(self.halves.chunks(2)) {
            if *number != NONE {
                *number = packed.len() as u32;
                packed.extend_from_slice(edge);
            }
        }
        let links =
            packed.iter_mut().flat_map(|half: &mut Half| [&mut half.previous, &mut half.next]);
        for half in
            links.chain(self.firsts.whole().iter_mut().flatten()).chain(self.by_slots.values_mut())
        {
            if *half != NONE {
                *half = numbers[*half as usize / 2] | *half & 1;
            }
        }
        *self.halves.whole() = packed;
        while self.firsts.whole().pop_if(|firsts: &mut [u32; 2]| *firsts == [NONE; 2]).is_some() {}
        self.firsts.whole().shrink_to_fit();
        self.targets.whole().truncate(self.firsts.len());
        self.targets.whole().shrink_to_fit();
        self.by_slots.shrink_to_fit();
    }

    /// Panics unless the lists are whole, name only live entities, and obey the rules.
    pub(crate) fn check(&self, is_alive: impl Fn(Entity) -> bool) {
        let (name, mut halves): (&str, usize) = (self.name, 0);
        for (slot, firsts) in (0..).zip(&*self.firsts) {
            let target =
                self.halves.get(firsts[0] as usize).map_or(NONE, |half| half.other.index());
            assert!(
                !self.rules.one_target || self.targets[slot as usize] == target,
                "`{name}` has a stale target"
            );
            assert!(!self.rules.symmetric || firsts[1] == NONE, "`{name}` has a second list");
            for (list, first) in
                firsts.iter().enumerate().filter(|(_, first): &(usize, &u32)| **first != NONE)
            {
                let (mut half, mut last): (u32, u32) = (*first, *first);
                while let Some(own) = self.halves.get(half as usize) {
                    let owner: Entity = self.owner(half);
                    assert!(owner.index() == slot && is_alive(owner), "`{name}` names {owner}");
                    assert!(half == *first || own.previous == last, "a list of `{name}` is broken");
                    assert!(
                        list == 1 || self.find(owner, own.other) == Some(half),
                        "`{name}` lost an edge"
                    );
                    (last, half, halves) = (half, own.next, halves + 1);
                }
                assert_eq!(self.halves[*first as usize].previous, last, "`{name}` lost an end");
            }
        }
        assert_eq!(halves, 2 * self.len, "`{name}` has a half that is in no list");
        assert_eq!(self.by_slots.len(), if self.rules.one_target { 0 } else { self.len });
        if self.rules.acyclic {
            let reached: usize =
                self.roots().map(|root: Entity| self.depth_first(root).count()).sum();
            assert_eq!(reached, self.len, "`{name}` has a cycle");
        }
    }
}
