//! A world's tables, and the order in which they iterate: that in which they last became non-empty.
//!
//! That order is a linked list of the non-empty tables. Each gets a fresh stamp on joining it, and each that
//! leaves is noted. So a query catches up at the cost of what has changed, and an empty table costs it nothing.

#![forbid(unsafe_code)]

use std::collections::VecDeque;
use std::iter;
use std::ops::{Index, IndexMut};

use super::{Member, Sketch, Table, TableId};
use crate::base::{Config, Map};
use crate::component::ComponentInfo;

#[derive(Clone, Copy, Default)]
struct Link {
    /// 0 while the table is empty.
    stamp: u64,
    previous: Option<TableId>,
    next: Option<TableId>,
}

#[derive(Default)]
pub(crate) struct Tables {
    pub(crate) all: Vec<Table>,
    links: Vec<Link>,
    sketches: Vec<Sketch>,
    ids: Map<Box<[Member]>, TableId>,
    first: Option<TableId>,
    last: Option<TableId>,
    epoch: u64,
    reset: u64,
    /// The last tables to have left the list, each with the epoch at which it did.
    left: VecDeque<(u64, TableId)>,
    /// The epoch of the last one that `left` has forgotten.
    forgotten: u64,
    /// The tables with a shared value that have been added since empty ones were last dropped.
    new_shared: usize,
}

impl Tables {
    /// Grows whenever the list changes. No stamp is greater.
    #[inline]
    pub(crate) fn epoch(&self) -> u64 {
        self.epoch
    }

    /// The epoch before which whatever was worked out about a table is void.
    pub(crate) fn reset(&self) -> u64 {
        self.reset
    }

    /// Voids it.
    pub(crate) fn start_over(&mut self) {
        self.epoch += 1;
        self.reset = self.epoch;
    }

    /// The stamp of the table with this id, or 0 if it is empty or gone.
    #[inline]
    pub(crate) fn stamp(&self, id: TableId) -> u64 {
        self.links.get(id as usize).map_or(0, |link: &Link| link.stamp)
    }

    /// Whether a table may have all of some types. That is far quicker to ask than the table is.
    #[inline]
    pub(crate) fn may_have(&self, id: TableId, types: Sketch) -> bool {
        self.sketches[id as usize].covers(types)
    }

    /// The non-empty tables that joined the list after `epoch`, in order.
    pub(crate) fn since(&self, epoch: u64) -> impl Iterator<Item = TableId> {
        let backward =
            iter::successors(self.last, |id: &TableId| self.links[*id as usize].previous);
        let first: Option<TableId> = match epoch {
            0 => self.first,
            _ => backward.take_while(|id: &TableId| self.stamp(*id) > epoch).last(),
        };
        iter::successors(first, |id: &TableId| self.links[*id as usize].next)
    }

    /// The tables that left the list after `epoch`, if it still knows them all.
    pub(crate) fn left_since(&self, epoch: u64) -> Option<impl Iterator<Item = TableId>> {
        let recent = self.left.iter().rev().take_while(move |(at, _)| *at > epoch);
        (epoch >= self.forgotten).then(|| recent.map(|(_, id)| *id))
    }

    /// Whether shared values have made enough tables to pay for dropping those that are empty.
    #[inline(always)]
    pub(crate) fn is_littered(&self) -> bool {
        self.new_shared > 64 + self.all.len() / 2
    }

    /// The non-empty tables, in order.
    pub(crate) fn occupied(&self) -> impl Iterator<Item = &Table> {
        self.since(0).map(|id: TableId| &self[id])
    }

    pub(crate) fn empty(&self) -> impl Iterator<Item = &Table> {
        self.all.iter().filter(|table: &&Table| table.is_empty())
    }

    /// The table with just these members, which may come in any order. Of two for one component,
    /// the first counts.
    pub(crate) fn find_or_add(&mut self, mut members: Vec<Member>, config: &Config) -> TableId {
        members.sort_by_key(|member: &Member| member.info.id());
        members.dedup_by_key(|member: &mut Member| member.info.id());
        match self.ids.get(&members[..]) {
            Some(id) => *id,
            None => {
                self.new_shared +=
                    usize::from(members.iter().any(|member| member.shared.is_some()));
                self.add(Table::new(members, config))
            }
        }
    }

    fn add(&mut self, mut table: Table) -> TableId {
        let id: TableId = self.all.len() as TableId;
        table.id = id;
        self.ids.insert(table.members().collect(), id);
        self.sketches.push(Sketch::of(table.components().filter_map(|info| info.type_id)));
        self.all.push(table);
        self.links.push(Link::default());
        self.left.reserve((64 + self.all.len()).saturating_sub(self.left.len()));
        id
    }

    /// Must follow every change that may have filled an empty table, or emptied one.
    #[inline]
    pub(crate) fn resized(&mut self, id: TableId) {
        if self[id].is_empty() != (self.links[id as usize].stamp == 0) {
            self.toggle(id);
        }
    }

    /// `order` has each table that is not empty, whatever the list says.
    pub(crate) fn reorder(&mut self, order: &[TableId]) {
        let listed: Vec<TableId> = self.since(0).collect();
        let same: usize =
            listed.iter().zip(order).take_while(|(a, b): &(&TableId, &TableId)| a == b).count();
        listed[same..].iter().chain(&order[same..]).for_each(|id: &TableId| self.toggle(*id));
    }

    #[inline(never)]
    fn toggle(&mut self, id: TableId) {
        self.epoch += 1;
        let link: Link = self.links[id as usize];
        if link.stamp == 0 {
            self.links[id as usize].stamp = self.epoch;
            self.join(self.last, Some(id));
            self.join(Some(id), None);
        } else {
            self.links[id as usize] = Link::default();
            self.join(link.previous, link.next);
            if self.left.len() == self.left.capacity() {
                self.forgotten = self.left.pop_front().map_or(0, |(at, _)| at);
            }
            self.left.push_back((self.epoch, id));
        }
    }

    /// Makes two tables neighbours, where `None` is an end of the list.
    fn join(&mut self, previous: Option<TableId>, next: Option<TableId>) {
        match previous {
            Some(id) => self.links[id as usize].next = next,
            None => self.first = next,
        }
        match next {
            Some(id) => self.links[id as usize].previous = previous,
            None => self.last = previous,
        }
    }

    /// Forgets the tables that have no slabs, and returns the new id for each old one. The others keep their
    /// order and get fresh stamps.
    pub(crate) fn drop_unused(&mut self) -> Vec<TableId> {
        let spare = self.empty().filter(|table| table.capacity() > 0).map(|table| table.id);
        let order: Vec<TableId> = self.since(0).chain(spare).collect();
        let fresh = Tables { epoch: self.epoch + 1, reset: self.epoch + 1, ..Tables::default() };
        let mut old: Vec<_> = std::mem::replace(self, fresh).all.into_iter().map(Some).collect();
        let mut new_ids = vec![TableId::MAX; old.len()];
        for id in order {
            new_ids[id as usize] =
                self.add(old[id as usize].take().expect("a table is listed once"));
            self.resized(new_ids[id as usize]);
        }
        new_ids
    }

    /// Gives a component its enable bits, in every table.
    #[inline]
    pub(crate) fn make_switchable(&mut self, info: &ComponentInfo) {
        if !info.is_switchable() {
            info.set_switchable();
            self.all.iter_mut().for_each(Table::refit);
            self.start_over();
        }
    }
}

impl Index<TableId> for Tables {
    type Output = Table;

    #[inline]
    fn index(&self, id: TableId) -> &Table {
        &self.all[id as usize]
    }
}

impl IndexMut<TableId> for Tables {
    #[inline]
    fn index_mut(&mut self, id: TableId) -> &mut Table {
        &mut self.all[id as usize]
    }
}
